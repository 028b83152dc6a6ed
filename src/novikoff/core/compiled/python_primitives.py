"""The row operations in NumPy, for loops that run as Python. See `primitives` for each."""

from typing import Any

import numpy as np

from novikoff.core.types import Array


def _row(X: Any, i: int) -> tuple[Any, Array]:
    """(columns, values)"""
    if isinstance(X, tuple):
        data, indices, indptr = X
        cells = slice(indptr[i], indptr[i + 1])
        return indices[cells], data[cells]
    return slice(X.shape[1]), X[i]


def span(X: Any, i: int) -> Any:
    if isinstance(X, tuple):
        return int(X[2][i]), int(X[2][i + 1])
    return 0, X.shape[1]


def entry(X: Any, i: int, k: int) -> Any:
    if isinstance(X, tuple):
        return int(X[1][k]), X[0][k]
    return k, X[i, k]


def dot(X: Any, i: int, w: Array, coming: int = 0) -> Any:
    columns, values = _row(X, i)
    return values.dot(w[columns])


def serial_vector_dot(u: Array, v: Array) -> Any:
    if len(u) == 0:
        return np.float64(0)
    # Unlike `sum`, `accumulate` adds from left to right. A sum that starts at 0 is never -0.
    return 0.0 + np.add.accumulate(u * v)[-1]


def vector_dot(u: Array, v: Array) -> Any:
    return serial_vector_dot(u, v)


def serial_dot(X: Any, i: int, w: Array) -> Any:
    columns, values = _row(X, i)
    return serial_vector_dot(values, w[columns])


def steady_dot(X: Any, i: int, w: Array) -> Any:
    return serial_dot(X, i, w)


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


def serial_squared_norm(X: Any, i: int) -> Any:
    _, values = _row(X, i)
    return serial_vector_dot(values, values)


def squared_norm(X: Any, i: int) -> Any:
    return serial_squared_norm(X, i)


def squared_distance(u: Array, v: Array) -> Any:
    difference = u - v[: len(u)]
    return difference.dot(difference)


def prefetch_row(X: Any, i: int) -> None:
    pass


def prefetch_beside_dot(X: Any, i: int) -> None:
    pass


def prefetch_tail(X: Any, i: int, part: int, parts: int) -> None:
    pass


def prefetch_span(X: Any, i: int) -> None:
    pass
