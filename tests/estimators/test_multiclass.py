import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning
from support import FIXTURES, IRIS, SQUARE, XOR, arrays, grids

import novikoff
from novikoff import MulticlassPerceptron, mistake_bound


def by_the_book(X, y, step, C, weights, n_epochs):
    """The last weights, their mean, and the mistakes. The intercept is the last column."""
    W, history, mistakes = np.zeros((max(y) + 1, X.shape[1] + 1)), [], 0
    for x, own, weight in list(zip(np.c_[X, np.ones(len(X))], y, weights)) * n_epochs:
        if not weight:
            continue
        scores = W @ x
        rival = max((k for k in range(len(W)) if k != own), key=lambda k: scores[k])
        lead = scores[own] - scores[rival]
        mistakes += lead <= 0
        if step == "pa":
            size = min(C * weight, max(0, 1 - lead) / (2 * x @ x))
        else:
            size = weight * (lead <= 0)
        W[own] += size * x
        W[rival] -= size * x
        history.append(W.copy())
    return W, np.mean(history, axis=0), mistakes


def weights_of(model):
    return np.c_[model.coef_, model.intercept_]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("step", ["pa", "constant"])
@pytest.mark.parametrize("average", [False, True])
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_against_the_rule_written_out(step, average, form):
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((60, 7)) * (rng.random((60, 7)) < 0.8), rng.integers(4, size=60)
    weights = rng.integers(3, size=60) / 2
    model = MulticlassPerceptron(step=step, C=0.2, average=average, max_iter=3, shuffle=False)
    model.fit(form(X), y, sample_weight=weights)
    last, mean, mistakes = by_the_book(X, y, step, 0.2, weights, 3)
    np.testing.assert_allclose(weights_of(model), mean if average else last, atol=1e-12)
    assert (model.n_mistakes_, model.stop_reason_, model.n_iter_) == (mistakes, "max_iter", 3)


@given(
    grids(most_rows=10, classes=3),
    st.sampled_from([None, 0.01, 1.0]),
    st.booleans(),
    st.integers(0, 99),
)
def test_the_bound_holds_and_every_stop_is_true(data, C, intercept, seed):
    X, y = data
    if seed % 2:  # labels that some machine gives, if it has no ties
        y = (X @ np.random.default_rng(seed).standard_normal((X.shape[1], 3))).argmax(axis=1)
        y[0] += len(set(y)) == 1
    step = "constant" if C is None else "pa"
    model = MulticlassPerceptron(step=step, C=C or 1, average=False, fit_intercept=intercept)
    model.set_params(max_iter=10**5, random_state=seed)
    try:
        bound = mistake_bound(X, y, multiclass=True, C=C, fit_intercept=intercept).bound
    except novikoff.NotSeparable as error:
        assert model.fit(X, y).stop_reason_ == "not_separable"
        for rows in (error.conflict.rows, model.conflict_.rows):
            with pytest.raises(novikoff.NotSeparable):  # with the other classes still as rivals
                more = [*rows, *np.unique(y, return_index=True)[1]]
                mistake_bound(X[more], y[more], multiclass=True, fit_intercept=intercept)
        return
    assert model.fit(X, y).n_mistakes_ <= bound
    assert (model.stop_reason_, model.score(X, y), model.conflict_) == ("separated", 1, None)


def test_the_bound_on_unit_vectors():
    """Each class's weights are (2, -1, -1)/3 in its own order, for a lead of 1."""
    found = mistake_bound(np.eye(3), [0, 1, 2], multiclass=True, fit_intercept=False)
    assert (found.radius**2, found.margin**-2, found.bound) == pytest.approx((2, 2, 4), rel=1e-5)
    capped = mistake_bound(np.eye(3), [0, 1, 2], multiclass=True, fit_intercept=False, C=0.1)
    assert capped.bound == pytest.approx(20, rel=1e-5)
    with pytest.raises(ValueError, match="multiclass=True"):
        mistake_bound(SQUARE, XOR, C=1)


def test_constant_steps_separate_digits():
    X, y = load_digits(return_X_y=True)
    model = MulticlassPerceptron(step="constant", average=False, max_iter=1000).fit(X, y)
    assert (model.stop_reason_, model.score(X, y)) == ("separated", 1)


def test_running_out_warns_only_without_an_average(recwarn):
    X, y = arrays(IRIS, "species")
    MulticlassPerceptron(max_iter=2).fit(X, y)
    assert not recwarn
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        MulticlassPerceptron(max_iter=2, average=False).fit(X, y)


def test_hashed_columns_change_nothing():
    X, y = arrays(IRIS, "species")
    narrow = sparse.csr_array(X)
    wide = sparse.csr_array((narrow.data, narrow.indices * 1000, narrow.indptr), (150, 4000))
    first, second = (MulticlassPerceptron().fit(Z, y).partial_fit(Z, y) for Z in (narrow, wide))
    assert np.array_equal(second.coef_[:, ::1000], first.coef_)


def test_partial_fit_takes_new_classes_and_resumes_from_a_file(tmp_path):
    X, y = arrays(IRIS, "species")
    model = MulticlassPerceptron().partial_fit(X[140:], y[140:])
    assert model.predict(X[:1]).tolist() == ["virginica"]
    model.partial_fit(X[::-3][:30], y[::-3][:30])
    assert model.classes_.tolist() == ["versicolor", "virginica"]
    novikoff.save(model, tmp_path / "model.nvk")
    copies = [model, novikoff.load(tmp_path / "model.nvk"), pickle.loads(pickle.dumps(model))]
    order = np.random.default_rng(0).integers(150, size=1500)
    for copy in copies:
        copy.partial_fit(X[order], y[order])
        assert np.array_equal(copy.coef_, model.coef_) and copy.score(X, y) > 0.9


def test_training_goes_on_from_weights_that_were_set():
    model = MulticlassPerceptron(step="constant", average=False).fit([[1], [-1]], [1, 0])
    model.coef_, model.intercept_ = np.array([[-4.0]]), np.array([0.0])
    assert weights_of(model.partial_fit([[1]], [1])).tolist() == [[-2, 2]]


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [([[np.nan, 0]], [7], "NaN"), ([[1e200, 1e200]], [7], "overflow"), ([[1, 1]], ["a"], "order")],
)
def test_a_bad_batch_changes_nothing(X, y, message):
    model = MulticlassPerceptron(step="constant").fit(SQUARE, [0, 0, 1, 2])
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match=message):
        model.partial_fit(X, y)
    assert pickle.dumps(model) == before


def test_the_stored_model_opens():
    model = novikoff.load(FIXTURES / "models-v2" / "multiclass.nvk")
    assert model.partial_fit(SQUARE, list("aabc")).predict(SQUARE).tolist() == list("aabc")
