"""Work on just the columns that sparse rows use. Hashing leaves most of them empty."""

import mmap
from typing import Any

import numpy as np

from novikoff.core.rows.block import check_finite, is_dense
from novikoff.core.types import Array, Matrix
from novikoff.perceptron.online import Models

CELLS_PER_COLUMN = 4  # with more, the weights cost little beside one pass over the rows


def _has_few_cells(X: Any) -> bool:
    """So few that sorting them is cheaper than a table with an entry for each column."""
    return bool(X.nnz < X.shape[1] // 100)


def columns_worth_keeping(X: Matrix) -> Array | None:
    """Those that hold a cell, if they are at most half of all. None says to keep every one."""
    width = X.shape[1]
    if is_dense(X) or not 0 < X.nnz < CELLS_PER_COLUMN * width:
        return None
    if _has_few_cells(X):
        return np.unique(X.indices)
    is_used = np.zeros(width, dtype=bool)
    is_used[X.indices] = True
    columns = np.flatnonzero(is_used)
    return columns if len(columns) <= width // 2 else None


def narrowed(X: Any, columns: Array) -> Matrix:
    """CSR rows on sorted columns which include all that they use."""
    check_finite(X)  # while a message can still name the column
    if _has_few_cells(X):
        indices = np.searchsorted(columns, X.indices).astype(X.indices.dtype)
    else:
        renumbered = np.empty(X.shape[1], dtype=X.indices.dtype)
        renumbered[columns] = np.arange(len(columns))
        indices = renumbered[X.indices]
    return type(X)((X.data, indices, X.indptr), shape=(X.shape[0], len(columns)))


def spread(W: Array, columns: Array, width: int) -> Array:
    """In Fortran order, on small pages, so that the empty columns never get any memory."""
    pages = mmap.mmap(-1, width * len(W) * W.itemsize, access=mmap.ACCESS_COPY)
    by_column = np.frombuffer(pages, dtype=W.dtype).reshape(width, len(W))
    by_column[columns] = W.T
    return by_column.T


def widened(models: Models, columns: Array, width: int) -> Models:
    """Models of narrowed rows, with weights of zero for the other columns."""
    lagged = spread(models.lagged, columns, width) if models.lagged.size else models.lagged
    return Models(models.records, spread(models.W, columns, width), lagged)


def part_of(models: Models, columns: Array) -> Models:
    """A copy, for narrowed rows."""
    lagged = models.lagged[:, columns] if models.lagged.size else models.lagged
    return Models(models.records, models.W[:, columns], lagged).copy()


def put_back(part: Models, models: Models, columns: Array) -> None:
    models.records[:] = part.records
    models.W[:, columns] = part.W
    if models.lagged.size:
        models.lagged[:, columns] = part.lagged
