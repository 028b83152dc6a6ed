"""Which fitted values each estimator stores, and the checks that make them safe to use again.

The names are part of the file format. Kernels trust array shapes, so each one is checked.
"""

from typing import Any

import numpy as np

from novikoff.solvers.online import ROW, Models

_LINEAR, _RUN = ["coef_", "intercept_"], ["stop_reason_", "n_iter_"]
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
COMMON = ["classes_", "n_features_in_"]
RECORDS = ["intercept", "lagged_intercept", "positive", "updates", "seen"]


def state_of(estimator: Any) -> dict[str, Any]:
    names = COMMON + ATTRIBUTES[type(estimator).__name__]
    state = {name.strip("_"): getattr(estimator, name) for name in names}
    state["feature_names_in"] = getattr(estimator, "feature_names_in_", None)
    if models := getattr(estimator, "_models", None):
        state.update({f"run_{name}": models.records[name].copy() for name in RECORDS})
        state.update(run_weights=models.W, run_lagged=models.lagged)
    return state


def _expect(array: Any, shape: tuple[int, ...], kinds: str = "f") -> None:
    if array.shape != shape or array.dtype.kind not in kinds:
        raise ValueError("its arrays do not fit together")
    if kinds == "f" and not (array.dtype.itemsize in (4, 8) and array.dtype.isnative):
        raise ValueError("its weights are not float32 or float64")


def _restore_run(estimator: Any, state: dict[str, Any], size: int, width: int) -> None:
    W, lagged = state["run_weights"], state["run_lagged"]
    _expect(W, (size, width))
    _expect(lagged, (size, width if lagged.size else 0))
    records = Models.zeros([0] * size, 0, W.dtype).records
    for name in RECORDS:
        records[name] = state[f"run_{name}"]
    stored = estimator.coef_, estimator.intercept_
    estimator._publish(
        Models(records, np.ascontiguousarray(W), np.ascontiguousarray(lagged, float))
    )
    estimator.coef_, estimator.intercept_ = stored


def restore(estimator: Any, state: dict[str, Any]) -> None:
    kind = type(estimator).__name__
    for name in COMMON + ATTRIBUTES[kind]:
        setattr(estimator, name, state[name.strip("_")])
    n_classes, width = len(estimator.classes_), int(estimator.n_features_in_)
    size = n_classes if n_classes > 2 else 1
    _expect(estimator.classes_, (max(n_classes, 1),), "biufUSOMm")
    if state["feature_names_in"] is not None:
        _expect(state["feature_names_in"], (width,), "O")
        estimator.feature_names_in_ = state["feature_names_in"]
    if "coef" in state:
        _expect(estimator.coef_, (size, width))
        _expect(estimator.intercept_, (size,))
    if "support" in state and getattr(estimator, "kernel", "") != "precomputed":
        _expect(estimator.support_vectors_, (len(estimator.support_), width))
    if "dual_coef" in state:
        _expect(estimator.dual_coef_, (size, len(estimator.support_)))
    if kind == "Perceptron":
        _restore_run(estimator, state, size, width)
    if kind == "VotedPerceptron":
        logs = range(size), estimator._columns, estimator._steps, estimator.votes_
        for _, columns, steps, votes in zip(*logs, strict=True):
            for array, kinds in ((columns, "u"), (steps, "f"), (votes, "i")):
                _expect(array, (len(steps),), kinds)
            if columns.dtype != ROW or columns.max() >= len(estimator.support_):
                raise ValueError("an update names a row that is not stored")
