"""Checks on the state in a model file. Compiled loops trust shapes, so each one is checked."""

from typing import Any, get_args

import numpy as np
from scipy import sparse

from novikoff.estimators.training import parameters as allow
from novikoff.perceptron.stopping import StopReason
from novikoff.reading.coding.arrays import encode_labels
from novikoff.separable.prove.conflict import Conflict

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


def is_storable(name: object) -> bool:
    if isinstance(name, tuple):
        return all(map(is_storable, name))
    return isinstance(name, str | int | float | np.integer)


def require(holds: object, name: str) -> None:
    if not holds:
        raise ValueError(f"{name} has a value of the wrong kind")


def expect(array: Any, shape: tuple[int, ...], kinds: str = "f") -> None:
    if not isinstance(array, np.ndarray) or array.shape != shape or array.dtype.kind not in kinds:
        raise ValueError("its arrays do not fit together")
    if kinds == "f" and not (array.dtype.itemsize in (4, 8) and array.dtype.isnative):
        raise ValueError("its weights are not float32 or float64")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise ValueError("its arrays hold NaN or infinity")


def expect_matrix(matrix: Any, shape: tuple[int, int]) -> None:
    """Dense or sparse."""
    if sparse.issparse(matrix) and matrix.shape == shape:
        expect(matrix.data, matrix.indices.shape)
    else:
        expect(matrix, shape)


def expect_indices(array: Any, length: int, limit: float = np.inf) -> None:
    expect(array, (length,), "iu")
    if ((array < 0) | (array >= limit)).any():
        raise ValueError("its counts or positions are out of range")


def check_values(state: dict[str, Any], n_models: int) -> None:
    """Each of VALUES that the model has."""
    for name in filter(state.__contains__, VALUES):
        values = [state[name]]
        if name in PER_MODEL and n_models > 1:
            require(isinstance(state[name], list | np.ndarray), name)
            require(len(state[name]) == n_models, name)
            values = state[name]
        require(all(map(VALUES[name].holds, values)), name)


def check_labels(classes: Any, kinds: str) -> None:
    expect(classes, (max(len(classes), 1),), kinds)
    require(len(encode_labels(classes)[0]) == len(classes), "classes")


def check_support(state: dict[str, Any], n_models: int, is_precomputed: bool) -> None:
    n_support, width = len(state["support"]), state["n_features_in"]
    expect_indices(state["support"], n_support, limit=width if is_precomputed else np.inf)
    expect_matrix(state["support_vectors"], (0, 0) if is_precomputed else (n_support, width))
    if "dual_coef" in state:
        expect(state["dual_coef"], (n_models, n_support))
    if "alpha" in state:
        n_rows = state["alpha"].shape[-1]
        expect(state["alpha"], (n_models, n_rows) if n_models > 1 else (n_rows,), "iu")
