"""A new pickle names nothing private, and those that earlier releases wrote still open."""

import copy
import json
import pickle
import pickletools

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from support import FIXTURES, IRIS, planted

import novikoff
from novikoff.models.catalogue import ESTIMATORS, estimator_named

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*feature names", "ignore::sklearn.exceptions.ConvergenceWarning"
)

FOLDER = FIXTURES / "pickles-v1"
SCORES = json.loads((FOLDER / "scores.json").read_text())
FRAME = pd.read_csv(IRIS)
X, y = FRAME.drop(columns="species"), FRAME["species"]


def unpickled(name):
    return pickle.loads((FOLDER / f"{name}.pkl").read_bytes())


def assert_scores(model, expected):
    np.testing.assert_allclose(model.decision_function(X[::50]), expected, 1e-9, 1e-9)


@pytest.mark.parametrize("name", SCORES)
def test_it_predicts_and_can_be_saved(name, tmp_path):
    model = unpickled(name)
    assert_scores(model, SCORES[name]["loaded"])
    novikoff.save(model, tmp_path / "model")
    assert_scores(novikoff.load(tmp_path / "model"), SCORES[name]["loaded"])


@pytest.mark.parametrize("name", ["perceptron", "adaline", "table"])
def test_it_resumes_as_that_release_did(name):
    assert_scores(unpickled(name).partial_fit(X[::7], y[::7]), SCORES[name]["resumed"])


def stored_cases():
    """Each has a `pickle`, and the answers of the release that wrote it."""
    for version in (1, 2, 3):
        cases = pickle.loads((FIXTURES / f"pickles-v{version}" / "cases.pkl").read_bytes())
        yield from (pytest.param(case, id=f"{version}-{name}") for name, case in cases.items())


def repickled(model):
    """Protocol 3 spells out each module and name in one opcode."""
    content = pickle.dumps(model, protocol=3)
    names = {name for code, name, _ in pickletools.genops(content) if code.name == "GLOBAL"}
    foreign = ("numpy", "scipy", "builtins")
    assert {name for name in names if not name.startswith(foreign)} == {"novikoff unpickle"}
    return pickle.loads(content)


@pytest.mark.parametrize("case", list(stored_cases()))
def test_a_stored_pickle_is_whole_and_so_is_its_new_form(case):
    stored = pickle.loads(case["pickle"])
    rows = pd.DataFrame(case["X"]) if isinstance(case["X"], dict) else case["X"]
    for model in (repickled(stored), stored):
        if "rows" in case:
            assert model.conflict_.rows == case["rows"]
            assert model.conflict_.weights == case["weights"]
        if "label" in case:
            assert model.predict_one({"a": 1}) == case["label"]
        if "probabilities" in case:
            assert model.predict_proba_one({"a": 1}) == pytest.approx(case["probabilities"])
        if "scores" in case:
            np.testing.assert_allclose(model.decision_function(rows), case["scores"], 1e-9)
        if "resumed" in case:
            model.partial_fit(rows, case["y"])
            np.testing.assert_allclose(model.decision_function(rows), case["resumed"], 1e-9)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_every_learner_keeps_what_a_user_has_set(name):
    model = estimator_named(name)(**{"C": 1.0} if name == "max-margin" else {})
    assert vars(repickled(model)) == vars(model)
    model.fit(X, y).note = "mine"
    model.itself = model
    for again in (repickled(model), copy.deepcopy(model)):
        assert vars(again).keys() == vars(model).keys() and again.itself is again
        assert again.note == "mine" and again.get_params() == model.get_params()
        assert np.array_equal(again.decision_function(X), model.decision_function(X))


@pytest.mark.parametrize("kind", [novikoff.Perceptron, novikoff.MulticlassPerceptron])
def test_weights_and_parameters_that_were_set_are_kept(kind):
    model = kind(average=False).fit(X, y).set_params(average=True)
    model.coef_ = np.eye(3, 4)
    again = repickled(model.sparsify())
    assert sparse.issparse(again.coef_)
    assert np.array_equal(again.partial_fit(X, y).coef_, model.partial_fit(X, y).coef_)


def test_a_tagger():
    tagger = novikoff.SequencePerceptron().fit([[["a"], ["b"]]], [["B", "I"]])
    assert repickled(tagger).predict([[["a"], ["b"]]]) == [["B", "I"]]


def test_a_conflict_whose_rows_are_not_yet_known():
    conflict = novikoff.separability(*planted(700, 110, noise=0.2)).conflict
    assert repickled(conflict).rows == conflict.rows


class Subclass(novikoff.Perceptron):
    def fit(self, X, y):
        self.n_rows_ = len(X)
        return super().fit(X, y)


def inner_products(A, B):
    return A @ B.T


def test_a_users_subclass_and_kernel():
    for model in (novikoff.KernelPerceptron(kernel=inner_products), Subclass()):
        again = pickle.loads(pickle.dumps(model.fit(X, y)))
        assert type(again) is type(model) and (again.predict(X) == model.predict(X)).all()
    assert again.n_rows_ == 150


def test_a_newer_pickle_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("novikoff.estimators.stored.VERSION", 99)
        content = pickle.dumps(novikoff.Perceptron())
    with pytest.raises(ValueError, match="upgrade novikoff"):
        pickle.loads(content)
