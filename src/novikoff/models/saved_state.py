"""Which fitted values each model stores, and the checks that make them safe to use again.

This is the one place that reads and writes a model's attributes from outside, through `vars`.
The names are part of the file format. Kernels trust array shapes, so each one is checked.
"""

from itertools import filterfalse
from typing import Any, TypeAlias, get_args

import numpy as np
from scipy import sparse

from novikoff.core.rows.block import is_dense
from novikoff.core.types import Matrix
from novikoff.estimators.base import Classifier, per_class
from novikoff.estimators.multiclass import published_machine
from novikoff.estimators.sequence import SequencePerceptron
from novikoff.estimators.training import parameters as allow
from novikoff.estimators.training.data import positive_classes
from novikoff.estimators.training.state import published_weights
from novikoff.estimators.training.stopping import StopReason
from novikoff.models.table_model import Coding, TableModel
from novikoff.perceptron.compiled.argmax import RUN
from novikoff.perceptron.linear_machine import LinearMachine
from novikoff.perceptron.online import ROW, Models
from novikoff.reading.coding.arrays import encode_labels
from novikoff.separable.prove.conflict import Conflict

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
_PAIRS = ["transitions_", "seen_transitions_", "allowed_transitions_"]
SEQUENCE = ["classes_", "coef_", *_PAIRS, *_RUN, "n_updates_"]
MOSTLY_ZERO = ["coef", "run_weights", "run_lagged"]  # of a linear machine
RECORDS = ["intercept", "lagged_intercept", "positive", "updates", "seen"]  # of a perceptron's run

# What a value may be, if it is no array. Those of PER_MODEL come once for each two-class model.
VALUES = {
    "n_features_in": allow.WHOLE,
    "n_iter": allow.WHOLE,
    "n_updates": allow.WHOLE,
    "n_mistakes": allow.WHOLE,
    "stop_reason": allow.one_of(*get_args(StopReason), "precision"),
    "conflict": allow.NONE | allow.Allowed("a conflict", lambda v: isinstance(v, Conflict)),
    "geometric_margin": allow.Allowed("a length", lambda v: isinstance(v, float) and v >= 0),
    "t": allow.POSITIVE,
    "gamma": allow.NON_NEGATIVE,
    "largest_square": allow.NON_NEGATIVE,
}
PER_MODEL = ["n_updates", "stop_reason", "conflict", "geometric_margin"]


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
        state["run_log_square"] = machine.run["log_square"][0]
    if models := _attributes(estimator).get("_models"):
        for name in RECORDS:
            state[f"run_{name}"] = models.records[name].copy()
        state["run_weights"] = models.W
        state["run_lagged"] = models.lagged
    return state


def _require(holds: object, name: str) -> None:
    if not holds:
        raise ValueError(f"{name} has a value of the wrong kind")


def _expect(array: Any, shape: tuple[int, ...], kinds: str = "f") -> None:
    if not isinstance(array, np.ndarray) or array.shape != shape or array.dtype.kind not in kinds:
        raise ValueError("its arrays do not fit together")
    if kinds == "f" and not (array.dtype.itemsize in (4, 8) and array.dtype.isnative):
        raise ValueError("its weights are not float32 or float64")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise ValueError("its arrays hold NaN or infinity")


def _expect_matrix(matrix: Any, shape: tuple[int, int]) -> None:
    """Dense or sparse."""
    if sparse.issparse(matrix) and matrix.shape == shape:
        _expect(matrix.data, matrix.indices.shape)
    else:
        _expect(matrix, shape)


def _expect_indices(array: Any, length: int, limit: float = np.inf) -> None:
    _expect(array, (length,), "iu")
    if ((array < 0) | (array >= limit)).any():
        raise ValueError("its counts or positions are out of range")


def _check_values(state: State, n_models: int) -> None:
    """Each of VALUES that the model has."""
    for name in filter(state.__contains__, VALUES):
        values = [state[name]]
        if name in PER_MODEL and n_models > 1:
            _require(isinstance(state[name], list | np.ndarray), name)
            _require(len(state[name]) == n_models, name)
            values = state[name]
        _require(all(map(VALUES[name].holds, values)), name)


def _check_labels(classes: Any, kinds: str) -> None:
    _expect(classes, (max(len(classes), 1),), kinds)
    _require(len(encode_labels(classes)[0]) == len(classes), "classes")


def _running_models(state: State, n_models: int, width: int) -> Models:
    W, lagged = state["run_weights"], state["run_lagged"]
    _expect(W, (n_models, width))
    _expect(lagged, (n_models, width if lagged.size else 0))
    records = Models.zeros([0] * n_models, 0, W.dtype).records
    for name in RECORDS:
        if records[name].dtype.kind == "f":
            _expect(state[f"run_{name}"], (n_models,))
        else:
            _expect_indices(state[f"run_{name}"], n_models)
        records[name] = state[f"run_{name}"]
    return Models(records, np.ascontiguousarray(W), np.ascontiguousarray(lagged, float))


def _running_machine(state: State, n_classes: int, width: int) -> LinearMachine:
    W, lagged, intercepts = state["run_weights"], state["run_lagged"], state["run_intercepts"]
    _expect(W, (width, n_classes))
    _expect(lagged, (width if state["run_averages"] else 0, n_classes))
    _expect(intercepts, (2, n_classes))
    log_square = state.get("run_log_square", 0)  # from version 3
    _require(allow.REAL.holds(log_square) and abs(log_square) < 709, "run_log_square")
    _require(allow.NON_NEGATIVE.holds(state["run_seen"]), "run_seen")
    _require(allow.FLAG.holds(state["run_averages"]), "run_averages")
    run = np.zeros(1, RUN)
    run["seen"], run["updates"] = state["run_seen"], state["n_updates"]
    run["mistakes"], run["log_square"] = state["n_mistakes"], log_square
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
    state.setdefault("allowed_transitions", state["seen_transitions"])  # before version 3
    _attributes(tagger).update({name: state[name.strip("_")] for name in SEQUENCE})
    tagger.vocabulary_ = {name: j for j, name in enumerate(state["features"])}
    n_tags = len(state["classes"])
    _check_labels(state["classes"], "O")
    _check_values(state, n_models=1)
    _require(isinstance(state["features"], list), "features")
    _require(all(isinstance(name, str) for name in state["features"]), "features")
    _expect(state["coef"], (n_tags, len(state["features"])))
    _expect(state["coef"], (n_tags, len(tagger.vocabulary_)))
    _expect(state["transitions"], (n_tags + 1, n_tags + 1))
    _expect(state["seen_transitions"], (n_tags + 1, n_tags + 1), "b")
    _expect(state["allowed_transitions"], (n_tags + 1, n_tags + 1), "b")


def _check_votes(state: State, n_models: int) -> None:
    logs = zip(range(n_models), state["columns"], state["steps"], state["votes"], strict=True)
    for _, columns, steps, votes in logs:
        _expect_indices(columns, len(steps), limit=len(state["support"]))
        _expect(steps, (len(steps),), "f")
        _expect_indices(votes, len(steps))
        _require(columns.dtype == ROW, "columns")
        _require(votes.dtype.isnative and votes.sum() > 0, "votes")


def _check_support(state: State, n_models: int, is_precomputed: bool) -> None:
    n_support, width = len(state["support"]), state["n_features_in"]
    _expect_indices(state["support"], n_support, limit=width if is_precomputed else np.inf)
    _expect_matrix(state["support_vectors"], (0, 0) if is_precomputed else (n_support, width))
    if "dual_coef" in state:
        _expect(state["dual_coef"], (n_models, n_support))
    if "alpha" in state:
        n_rows = state["alpha"].shape[-1]
        _expect(state["alpha"], (n_models, n_rows) if n_models > 1 else (n_rows,), "iu")


def restore(estimator: Classifier, state: State) -> None:
    """Make a new estimator the fitted one that `state_of` saw."""
    kind, attributes = type(estimator).__name__, _attributes(estimator)
    if kind == "MulticlassPerceptron":
        state |= {name: state[name].toarray() for name in MOSTLY_ZERO if not is_dense(state[name])}
    for name in COMMON + ATTRIBUTES[kind]:
        attributes[name] = state[name.strip("_")]
    n_classes, width = len(state["classes"]), state["n_features_in"]
    n_models = n_classes if n_classes > 2 else 1
    _check_labels(state["classes"], "biufUSOMm")
    _check_values(state, 1 if kind == "MulticlassPerceptron" else n_models)
    if state["feature_names_in"] is not None:
        _expect(state["feature_names_in"], (width,), "O")
        _require(all(map(_is_storable, state["feature_names_in"])), "feature_names_in")
        attributes["feature_names_in_"] = state["feature_names_in"]
    if "coef_" in attributes:
        _expect_matrix(state["coef"], (n_models, width))
        _expect(state["intercept"], (n_models,))
    if "support_" in attributes:
        _check_support(state, n_models, attributes.get("kernel") == "precomputed")
    if kind == "VotedPerceptron":
        _check_votes(state, n_models)
    if kind == "MulticlassPerceptron":
        attributes["_machine"] = _running_machine(state, n_classes, width)
        attributes["_published"] = published_machine(attributes["_machine"])
    if kind == "Perceptron":
        models = _running_models(state, n_models, width)
        _require(models.records["positive"].tolist() == positive_classes(n_classes), "run_positive")
        attributes["_models"] = models
        attributes["_published"] = published_weights(models, attributes["average"])
        attributes["n_updates_"] = per_class(models.records["updates"])
