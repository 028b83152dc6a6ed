"""Which fitted values each model stores, and the checks that make them safe to use again.

This is the one place that reads and writes a model's attributes from outside, through `vars`.
The names are part of the file format. Kernels trust array shapes, so each one is checked.
"""

from typing import Any, TypeAlias

import numpy as np

from novikoff._base.types import Array
from novikoff.estimators.base import Classifier, per_class
from novikoff.models.table_model import Coding, TableModel
from novikoff.solvers.online import ROW, Models
from novikoff.training.state import published_weights

State: TypeAlias = dict[str, Any]  # attributes, by their names without outer underscores

COMMON = ["classes_", "n_features_in_"]
_LINEAR = ["coef_", "intercept_"]
_RUN = ["stop_reason_", "n_iter_"]
_SUPPORT = ["support_", "support_vectors_"]
ATTRIBUTES = {
    "Perceptron": [*_LINEAR, *_RUN, "n_updates_", "t_", "conflict_"],
    "BatchPerceptron": [*_LINEAR, *_RUN, "n_updates_"],
    "SquaredHingeClassifier": [*_LINEAR, *_RUN],
    "LeastSquaresClassifier": _LINEAR,
    "HoKashyap": [*_LINEAR, *_RUN, "conflict_"],
    "Adaline": [*_LINEAR, *_RUN, "_largest_square"],
    "MaxMarginClassifier": [*_LINEAR, *_SUPPORT, "dual_coef_", "geometric_margin_", "stop_reason_"],
    "KernelPerceptron": [*_RUN, *_SUPPORT, "dual_coef_", "alpha_", "n_updates_", "_gamma"],
    "VotedPerceptron": [*_RUN, *_SUPPORT, "votes_", "n_updates_", "_columns", "_steps"],
}
RECORDS = ["intercept", "lagged_intercept", "positive", "updates", "seen"]  # of a perceptron's run


def _attributes(model: object) -> dict[str, Any]:
    return vars(model)


def coding_of(model: TableModel) -> Coding:
    attributes = _attributes(model)
    return Coding(attributes["_schema"], attributes["_scaler"])


def take_feature_names(estimator: Classifier) -> list[str]:
    """Remove them, so that the estimator takes plain arrays without a warning."""
    return [str(name) for name in _attributes(estimator).pop("feature_names_in_", ())]


def state_of(estimator: Classifier) -> State:
    names = COMMON + ATTRIBUTES[type(estimator).__name__]
    state = {name.strip("_"): getattr(estimator, name) for name in names}
    state["feature_names_in"] = _attributes(estimator).get("feature_names_in_")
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
    if kind == "Perceptron":
        models = _running_models(state, n_models, width)
        attributes["_models"] = models
        attributes["_published"] = published_weights(models, attributes["average"])
        attributes["n_updates_"] = per_class(models.records["updates"])
