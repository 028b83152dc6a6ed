import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn import linear_model
from support import IRIS, arrays, planted

from novikoff import Perceptron


def state(model):
    return model.coef_.tolist(), model.intercept_.tolist(), model.t_


@pytest.mark.parametrize("size", [1, 7, 100])
@pytest.mark.parametrize("parameters", [{}, {"penalty": "elasticnet"}, {"class_weight": {1: 3}}])
def test_partial_fit_matches_scikit_learn(size, parameters):
    X, y = planted(200, 5, noise=0.1)
    ours, theirs = Perceptron(**parameters), linear_model.Perceptron(**parameters)
    for start in range(0, 200, size):
        for model in (ours, theirs):
            model.partial_fit(X[start : start + size], y[start : start + size], classes=[0, 1])
    assert state(ours) == state(theirs)


@pytest.mark.parametrize("flip", [0, 1])
@pytest.mark.parametrize("average", [False, True])
def test_learn_one_is_one_epoch(flip, average):
    X, y = planted(80, 3, noise=0.1)
    y = np.array(["no", "yes"])[y ^ flip]
    by_array, by_name = Perceptron(average=average), Perceptron(average=average)
    assert by_name.predict_one({"a": 1}) is None
    for k, (x, label) in enumerate(zip(X, y)):
        by_array.learn_one(x, label)
        by_name.learn_one(dict(list(zip("abc", x))[:: -1 if k % 2 else 1]), str(label))
        by_name = pickle.loads(pickle.dumps(by_name))
    whole = Perceptron(average=average, tol=None, max_iter=1, shuffle=False).fit(X, y)
    assert state(by_array) == state(by_name) == state(whole)
    assert by_name.n_updates_ == whole.n_updates_
    assert [by_name.predict_one(dict(zip("abc", x))) for x in X] == whole.predict(X).tolist()


def test_classes_as_they_come():
    X, y = arrays(IRIS, "species")
    model = Perceptron().learn_one(X[149], y[149])
    assert model.predict_one(X[0]) == model.predict(X[:1])[0] == "virginica"
    order = [0, 148, 1, 60, *np.random.default_rng(0).permutation(150)]
    for i in order:
        model.learn_one(X[i], y[i])
    known = Perceptron(shuffle=False).partial_fit(X[[149, *order]], y[[149, *order]], np.unique(y))
    assert model.classes_.tolist() == known.classes_.tolist()
    assert (model.coef_[[0, 2]] == known.coef_[[0, 2]]).all()


def test_follows_changed_weights_and_parameters():
    model = Perceptron().partial_fit([[1.0]], [1], classes=[0, 1])
    model.coef_ = np.array([[-5.0]])
    assert model.set_params(eta0=2).learn_one([1.0], 1).coef_.tolist() == [[-3]]
    assert model.sparsify().partial_fit(sparse.csr_array([[2.0]]), [1]).coef_.tolist() == [[1]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.partial_fit([[1, 1], [1, np.nan]], [0, 1]), "NaN in row 1"),
        (lambda m: m.partial_fit([[1, 1], [1, 2]], [0, 7]), "unseen label '7'"),
        (lambda m: m.partial_fit([[1e200, 0]] * 4, [0, 1] * 2), "overflow"),
        (lambda m: m.partial_fit([[1, 2, 3]], [0]), "features"),
        (lambda m: m.partial_fit([[1, 2]], [0], classes=[0, 2]), "classes differs"),
        (lambda m: m.learn_one([np.inf, 0], 0), "infinity"),
        (lambda m: m.learn_one([np.nan, 0], 5), "NaN"),
        (lambda m: m.learn_one([1e308, 1e308], 0), "overflow"),
        (lambda m: m.learn_one([1], 0), "2 features"),
        (lambda m: m.learn_one([1, 1], "text"), "no order"),
        (lambda m: m.learn_one({"a": 1}, 0), "without feature names"),
    ],
)
def test_a_failed_call_changes_nothing(call, message):
    model = Perceptron().partial_fit([[1, 2]], [1], classes=[0, 1])
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match=message):
        call(model)
    assert pickle.dumps(model) == before


def test_a_weightless_batch_changes_nothing():
    model = Perceptron(penalty="l2", average=True).partial_fit([[1, 2]], [1], classes=[0, 1])
    before = state(model)
    assert state(model.partial_fit([[1, 2]] * 2, [0, 0], sample_weight=[0, 0])) == before


def test_an_absent_key_is_zero_and_a_new_one_a_feature():
    model = Perceptron().learn_one({"a": 1, "b": 2}, 0).learn_one({"a": 1, "c": 2}, 1)
    assert dict(zip(model.feature_names_in_, model.coef_[0])) == {"a": 0, "b": -2, "c": 2}
