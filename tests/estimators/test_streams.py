import copy
import pickle
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from river import datasets, evaluate, feature_extraction, metrics, preprocessing
from scipy import sparse

import novikoff
from novikoff import MulticlassPerceptron, Perceptron

LEARNERS = [
    Perceptron(shuffle=False),
    Perceptron(shuffle=False, average=True, update_margin=1),
    Perceptron(shuffle=False, penalty="l2"),
    MulticlassPerceptron(),
    MulticlassPerceptron(step="constant", average=False),
]
each_learner = pytest.mark.parametrize("blank", LEARNERS, ids=repr)


def rows(n=80, d=30):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n, d)) * (rng.random((n, d)) < 0.15)
    X[0] = 0
    return X, rng.integers(4, size=n), rng.integers(3, size=n) / 2


def as_dict(x):
    return {f"w{j}": x[j] for j in np.flatnonzero(x)[::-1]}


@each_learner
def test_every_form_of_row_learns_the_same(blank):
    X, y, weights = rows()
    forms = np.array, as_dict, lambda x: sparse.csr_array([x]), sparse.coo_array
    models = [copy.deepcopy(blank) for _ in forms]
    for k, (x, label, weight) in enumerate(zip(X, y, weights)):
        assert len({model.predict_one(form(x)) for model, form in zip(models, forms)}) == 1
        for model, form in zip(models, forms):
            model.learn_one(form(x), label, weight)
        if k % 30 == 29:  # which publishes the weights
            models[1] = pickle.loads(pickle.dumps(models[1]))
    whole, named, *others = models
    columns = [int(name[1:]) for name in named.feature_names_in_]
    assert named.n_features_in_ == len(columns) == X.any(axis=0).sum()
    np.testing.assert_allclose(named.coef_, whole.coef_[:, columns], atol=1e-12)
    for model in others:
        np.testing.assert_allclose(model.coef_, whole.coef_, atol=1e-12)
    assert [named.predict_one(as_dict(x)) for x in X] == whole.predict(X).tolist()


@each_learner
def test_a_stream_goes_on_as_a_batch_does(blank):
    X, y, weights = rows()
    by_batch, by_row = (copy.deepcopy(blank).partial_fit(X, y, [0, 1, 2, 3]) for _ in range(2))
    by_batch.partial_fit(X, y, sample_weight=weights + 1)
    for x, label, weight in zip(X, y, weights):
        by_row.learn_one(sparse.csr_matrix(x), label, w=weight + 1)
    np.testing.assert_allclose(by_row.decision_function(X), by_batch.decision_function(X), 1e-9)
    assert np.array_equal(by_row.n_updates_, by_batch.n_updates_)


@pytest.mark.parametrize("blank", [Perceptron(average=True), MulticlassPerceptron()], ids=repr)
def test_a_row_does_not_touch_the_whole_model(blank):
    model = copy.deepcopy(blank).learn_one({}, 0).learn_one({}, 1)
    learner = model._learner
    with mock.patch.object(learner, "resize", wraps=learner.resize) as resize:
        for k in range(2000):
            model.predict_one({k: 1})
            model.learn_one({k: 1}, k % 2)
    assert resize.call_count <= 12 and "coef_" not in vars(model)
    assert model.coef_.shape == (1, 2000) and model.feature_names_in_[-1] == 1999


@each_learner
@pytest.mark.parametrize("first", [{"a": 1, "b": 2}, {}])
@pytest.mark.parametrize(
    ("x", "y", "w", "message"),
    [
        ({"a": 1, "b": np.nan}, 0, 1, "'b' is NaN"),
        ({"new": 1, "b": np.inf}, 5, 1, "'b' is infinity"),
        ({"new": "red"}, 5, 1, "'new' is 'red'"),
        ({"new": None}, 5, 1, "'new' is 'None'"),
        ({"new": 1}, 5, -1, "weight w is -1"),
        ({"new": 1}, None, 1, r"no label \(y is None"),
        ({"new": 1}, np.nan, 1, r"no label \(y is nan"),
        ({"new": 1}, [0], 1, "not one value"),
        (["lost", "card"], 0, 1, "a dict of them"),
        ({"new": 1}, "text", 1, "no order"),
    ],
)
def test_a_bad_row_changes_nothing(blank, first, x, y, w, message):
    model, twin = (
        copy.deepcopy(blank).learn_one(first, 0).learn_one({"a": 2, "b": 1}, 1) for _ in range(2)
    )
    with pytest.raises(ValueError, match=message):
        model.learn_one(x, y, w)
    assert model.feature_names_in_.tolist() == ["a", "b"] and model.classes_.tolist() == [0, 1]
    assert np.array_equal(model.coef_, twin.coef_)


@each_learner
def test_an_open_stream_saves_and_sees_what_is_set(blank, tmp_path):
    model = copy.deepcopy(blank).learn_one({}, "no").learn_one({"a": 1}, "yes")
    novikoff.save(model.learn_one({"b": 1}, "no"), tmp_path / "model.nvk")
    assert novikoff.load(tmp_path / "model.nvk").predict_one({"a": 9, "c": 1}) == "yes"
    model.learn_one({"b": 1}, "no").coef_ = np.array([[-9.0, 0]])
    assert model.predict_one({"a": 9}) == "no"
    novikoff.save(model.learn_one({("a", "pair"): 1}, "no"), tmp_path / "model.nvk")
    names = novikoff.load(tmp_path / "model.nvk").feature_names_in_
    assert names.tolist() == ["a", "b", ("a", "pair")]
    with pytest.raises(ValueError, match="cannot hold the feature b'raw'"):
        novikoff.save(model.learn_one({b"raw": 1}, "no"), tmp_path / "model.nvk")
    assert model.learn_one({}, "no").fit([[0], [1]], [0, 1]).n_features_in_ == 1


@pytest.mark.parametrize("blank", [Perceptron(), MulticlassPerceptron()], ids=repr)
def test_in_rivers_pipeline_and_evaluation(blank):
    texts = [("good day", "hello"), ("bye now", "goodbye"), ("", "silence"), ("help me", "help")]
    pipeline = feature_extraction.BagOfWords() | novikoff.to_river(copy.deepcopy(blank))
    stream = [(text, label, {"w": 2.0}) for text, label in texts * 50]
    assert evaluate.progressive_val_score(stream, pipeline, metrics.Accuracy()).get() > 0.9
    assert pipeline.predict_proba_one("help me")["help"] > 0.9
    assert pipeline.clone().predict_one("help") is None


@pytest.mark.parametrize("blank", [Perceptron(), MulticlassPerceptron()], ids=repr)
@pytest.mark.parametrize(
    ("data", "is_scaled", "most"),  # the limits are the log losses of River's own PA, rounded up
    [
        (datasets.Phishing(), False, 0.38),
        (datasets.Phishing(), True, 0.38),
        (datasets.ImageSegments(), True, 0.9),
    ],
    ids=["raw", "scaled", "seven classes"],
)
def test_rivers_probabilities_are_graded(blank, data, is_scaled, most):
    model = novikoff.to_river(copy.deepcopy(blank))
    model, losses = preprocessing.StandardScaler() | model if is_scaled else model, []
    assert model.predict_proba_one({}) == {}
    for x, y in data.take(1250):
        if y in (found := model.predict_proba_one(x)):
            assert sum(found.values()) == pytest.approx(1)
            assert found[model.predict_one(x)] == pytest.approx(max(found.values()))
            losses.append(-np.log(found[y]))
        model.learn_one(x, y)
    assert np.mean(losses) < most


@pytest.mark.parametrize("blank", [Perceptron(), MulticlassPerceptron()], ids=repr)
def test_a_model_that_was_fitted_on_large_values_is_graded_too(blank):
    X, y = zip(*datasets.Phishing())
    frame = pd.DataFrame(X) * 1000
    model = copy.deepcopy(blank).fit(frame[:600], y[:600])
    rows, wrapped = frame[600:].to_dict("records"), novikoff.to_river(model)
    found = [wrapped.predict_proba_one(x)[label] for x, label in zip(rows, y[600:])]
    assert -np.log(found).mean() < 0.5
    assert model.decision_one(rows[0]) == pytest.approx(
        [0, *model.decision_function(frame[600:601])]
    )


def test_to_river_names_what_is_missing():
    with pytest.raises(ValueError, match="does not learn a row at a time"):
        novikoff.to_river(novikoff.Adaline())
    with (
        mock.patch("novikoff.core.extras.find_spec", return_value=None),
        pytest.raises(ModuleNotFoundError, match=r"\.\[river\]"),
    ):
        novikoff.to_river(Perceptron())
