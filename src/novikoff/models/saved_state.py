"""Which fitted values each model stores, and the checks that make them safe to use again.

This is the one place that reads and writes a model's attributes from outside, through `vars`.
The names are part of the file format. Kernels trust array shapes, so each one is checked.
"""

from itertools import filterfalse
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from novikoff._base.types import Array, Matrix
from novikoff.estimators.base import Classifier, per_class
from novikoff.estimators.multiclass import published_machine
from novikoff.estimators.sequence import SequencePerceptron
from novikoff.kernels.argmax import RUN
from novikoff.models.table_model import Coding, TableModel
from novikoff.rows.block import is_dense
from novikoff.solvers.linear_machine import LinearMachine
from novikoff.solvers.online import ROW, Models
from novikoff.training.state import published_weights

State: TypeAlias = dict[str, Any]  # attributes, by their names without outer underscores

COMMON = ["classes_", "n_features_in_"]
_LINEAR = ["coef_", "intercept_"]
_RUN = ["stop_reason_", "n_iter_"]
_SUPPORT = ["support_", "support_vectors_"]
ATTRIBUTES = {
    "Perceptron": [*_LINEAR, *_RUN, "n_updates_", "t_", "conflict_"],
    "MulticlassPerceptron": [*_LINEAR, *_RUN, "n_updates_", "n_mistakes_", "conflict_"],
    "BatchPerceptron": [*_LINEAR, *_RUN, "n_updates_"],
    "SquaredHingeClassifier": [*_LINEAR, *_RUN],
    "LeastSquaresClassifier": _LINEAR,
    "HoKashyap": [*_LINEAR, *_RUN, "conflict_"],
    "Adaline": [*_LINEAR, *_RUN, "_largest_square"],
    "MaxMarginClassifier": [*_LINEAR, *_SUPPORT, "dual_coef_", "geometric_margin_", "stop_reason_"],
    "KernelPerceptron": [*_RUN, *_SUPPORT, "dual_coef_", "alpha_", "n_updates_", "_gamma"],
    "VotedPerceptron": [*_RUN, *_SUPPORT, "votes_", "n_updates_", "_columns", "_steps"],
}
SEQUENCE = ["classes_", "coef_", "transitions_", "seen_transitions_", *_RUN, "n_updates_"]
MOSTLY_ZERO = ["coef", "run_weights", "run_lagged"]  # of a linear machine
RECORDS = ["intercept", "lagged_intercept", "positive", "updates", "seen"]  # of a perceptron's run


def _attributes(model: object) -> dict[str, Any]:
    return vars(model)


def coding_of(model: TableModel) -> Coding:
    attributes = _attributes(model)
    return Coding(attributes["_schema"], attributes["_scaler"])


def take_feature_names(estimator: Classifier) -> list[str]:
    """Remove them, so that the estimator takes plain arrays without a warning."""
    return [str(name) for name in _attributes(estimator).pop("feature_names_in_", ())]


def _packed(weights: Matrix) -> Matrix:
    """A rare feature has a weight in few of many classes."""
    if is_dense(weights) and np.count_nonzero(weights) < weights.size / 2:
        return sparse.csr_array(weights)
    return weights


def _is_storable(name: object) -> bool:
    if isinstance(name, tuple):
        return all(map(_is_storable, name))
    return isinstance(name, str | int | float | np.integer)


def state_of(estimator: Classifier) -> State:
    names = COMMON + ATTRIBUTES[type(estimator).__name__]
    state = {name.strip("_"): getattr(estimator, name) for name in names}
    state["feature_names_in"] = _attributes(estimator).get("feature_names_in_")
    given_names = () if state["feature_names_in"] is None else state["feature_names_in"]
    for name in filterfalse(_is_storable, given_names):
        raise ValueError(
            f"A model file cannot hold the feature {name!r}; name features by text, numbers or "
            "tuples of those."
        )
    if machine := _attributes(estimator).get("_machine"):
        state["run_seen"], state["run_averages"] = machine.run["seen"][0], machine.averages
        state["run_weights"], state["run_lagged"] = machine.W, machine.lagged
        state |= {name: _packed(state[name]) for name in MOSTLY_ZERO}
        state["run_intercepts"] = machine.intercepts
    if models := _attributes(estimator).get("_models"):
        for name in RECORDS:
            state[f"run_{name}"] = models.records[name].copy()
        state["run_weights"] = models.W
        state["run_lagged"] = models.lagged
    return state


def _expect(array: Array, shape: tuple[int, ...], kinds: str = "f") -> None:
    if array.shape != shape or array.dtype.kind not in kinds:
        raise ValueError("its arrays do not fit together")
    if kinds == "f" and not (array.dtype.itemsize in (4, 8) and array.dtype.isnative):
        raise ValueError("its weights are not float32 or float64")


def _running_models(state: State, n_models: int, width: int) -> Models:
    W, lagged = state["run_weights"], state["run_lagged"]
    _expect(W, (n_models, width))
    _expect(lagged, (n_models, width if lagged.size else 0))
    records = Models.zeros([0] * n_models, 0, W.dtype).records
    for name in RECORDS:
        records[name] = state[f"run_{name}"]
    return Models(records, np.ascontiguousarray(W), np.ascontiguousarray(lagged, float))


def _running_machine(state: State, n_classes: int, width: int) -> LinearMachine:
    W, lagged, intercepts = state["run_weights"], state["run_lagged"], state["run_intercepts"]
    _expect(W, (width, n_classes))
    _expect(lagged, (width if state["run_averages"] else 0, n_classes))
    _expect(intercepts, (2, n_classes))
    run = np.zeros(1, RUN)
    run["seen"], run["updates"] = state["run_seen"], state["n_updates"]
    run["mistakes"] = state["n_mistakes"]
    lagged, intercepts = (np.ascontiguousarray(array, float) for array in (lagged, intercepts))
    return LinearMachine(
        run, np.ascontiguousarray(W), lagged, intercepts, bool(state["run_averages"])
    )


def sequence_state(tagger: SequencePerceptron) -> State:
    state = {name.strip("_"): getattr(tagger, name) for name in SEQUENCE}
    if not all(isinstance(tag, str | int | float | np.generic) for tag in tagger.classes_):
        raise ValueError("A model file holds only tags that are text or numbers.")
    return state | {"features": list(tagger.vocabulary_)}


def restore_sequence(tagger: SequencePerceptron, state: State) -> None:
    _attributes(tagger).update({name: state[name.strip("_")] for name in SEQUENCE})
    tagger.vocabulary_ = {name: j for j, name in enumerate(state["features"])}
    n_tags = len(state["classes"])
    _expect(state["classes"], (max(n_tags, 1),), "O")
    _expect(state["coef"], (n_tags, len(state["features"])))
    _expect(state["coef"], (n_tags, len(tagger.vocabulary_)))
    _expect(state["transitions"], (n_tags + 1, n_tags + 1))
    _expect(state["seen_transitions"], (n_tags + 1, n_tags + 1), "b")


def _check_votes(state: State, n_models: int) -> None:
    logs = zip(range(n_models), state["columns"], state["steps"], state["votes"], strict=True)
    for _, columns, steps, votes in logs:
        _expect(columns, (len(steps),), "u")
        _expect(steps, (len(steps),), "f")
        _expect(votes, (len(steps),), "i")
        if columns.dtype != ROW or columns.max() >= len(state["support"]):
            raise ValueError("an update names a row that is not stored")


def restore(estimator: Classifier, state: State) -> None:
    """Make a new estimator the fitted one that `state_of` saw."""
    kind, attributes = type(estimator).__name__, _attributes(estimator)
    if kind == "MulticlassPerceptron":
        state |= {name: state[name].toarray() for name in MOSTLY_ZERO if not is_dense(state[name])}
    for name in COMMON + ATTRIBUTES[kind]:
        attributes[name] = state[name.strip("_")]
    n_classes, width = len(state["classes"]), int(state["n_features_in"])
    n_models = n_classes if n_classes > 2 else 1
    _expect(state["classes"], (max(n_classes, 1),), "biufUSOMm")
    if state["feature_names_in"] is not None:
        _expect(state["feature_names_in"], (width,), "O")
        attributes["feature_names_in_"] = state["feature_names_in"]
    if "coef_" in attributes:
        _expect(state["coef"], (n_models, width))
        _expect(state["intercept"], (n_models,))
    if "support_" in attributes and attributes.get("kernel") != "precomputed":
        _expect(state["support_vectors"], (len(state["support"]), width))
    if "dual_coef_" in attributes:
        _expect(state["dual_coef"], (n_models, len(state["support"])))
    if kind == "VotedPerceptron":
        _check_votes(state, n_models)
    if kind == "MulticlassPerceptron":
        attributes["_machine"] = _running_machine(state, n_classes, width)
        attributes["_published"] = published_machine(attributes["_machine"])
    if kind == "Perceptron":
        models = _running_models(state, n_models, width)
        attributes["_models"] = models
        attributes["_published"] = published_weights(models, attributes["average"])
        attributes["n_updates_"] = per_class(models.records["updates"])
