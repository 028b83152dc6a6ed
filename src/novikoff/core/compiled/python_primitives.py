"""The row operations in NumPy, for kernels that are interpreted. See `primitives` for each.

Each spends the steps of a call, and of the lines of a kernel that usually surround one.
"""

from typing import Any

import numpy as np

from novikoff.core.compiled.allowance import bodies
from novikoff.core.types import Array

STEPS_PER_CALL = 3
STEPS_PER_VISIT = 25  # a sweep prefetches once a row, and its records are slow to read
CELLS_PER_STEP = 200


def _row(X: Any, i: int) -> tuple[Any, Array]:
    """(columns, values)"""
    columns: Any
    if isinstance(X, tuple):
        data, indices, indptr = X
        cells = slice(indptr[i], indptr[i + 1])
        columns, values = indices[cells], data[cells]
    else:
        columns, values = slice(X.shape[1]), X[i]
    bodies.spend(STEPS_PER_CALL + len(values) / CELLS_PER_STEP)
    return columns, values


def span(X: Any, i: int) -> Any:
    if isinstance(X, tuple):
        return int(X[2][i]), int(X[2][i + 1])
    return 0, X.shape[1]


def entry(X: Any, i: int, k: int) -> Any:
    bodies.spend(STEPS_PER_CALL)
    if isinstance(X, tuple):
        return int(X[1][k]), X[0][k]
    return k, X[i, k]


def dot(X: Any, i: int, w: Array) -> Any:
    columns, values = _row(X, i)
    return values.dot(w[columns])


def serial_dot(X: Any, i: int, w: Array) -> Any:
    columns, values = _row(X, i)
    if len(values) == 0:
        return np.float64(0)
    # Unlike `sum`, `cumsum` adds from left to right. A sum that starts at 0 is never -0.
    return 0.0 + (values * w[columns]).cumsum()[-1]


def axpy(X: Any, i: int, step: float, w: Array) -> None:
    columns, values = _row(X, i)
    terms = values * w.dtype.type(step)
    if isinstance(X, tuple):
        np.add.at(w, columns, terms)
    else:
        w[columns] += terms


def absolute_sum(X: Any, i: int) -> Any:
    _, values = _row(X, i)
    return np.abs(values).sum()


def squared_norm(X: Any, i: int) -> Any:
    _, values = _row(X, i)
    return values.dot(values)


def vector_dot(u: Array, v: Array) -> Any:
    bodies.spend(STEPS_PER_CALL + len(u) / CELLS_PER_STEP)
    return u.dot(v[: len(u)])


def squared_distance(u: Array, v: Array) -> Any:
    difference = u - v[: len(u)]
    return vector_dot(difference, difference)


def prefetch_row(X: Any, i: int) -> None:
    bodies.spend(STEPS_PER_VISIT)


def prefetch_tail(X: Any, i: int, part: int, parts: int) -> None:
    bodies.spend(STEPS_PER_CALL)


def prefetch_span(X: Any, i: int) -> None:
    bodies.spend(STEPS_PER_CALL)
