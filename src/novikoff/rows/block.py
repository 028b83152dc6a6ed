"""A run of rows held in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from novikoff._base.types import Array, Matrix
from novikoff.kernels import scan
from novikoff.kernels.primitives import frozen, operand


def is_dense(X: Matrix) -> bool:
    return isinstance(X, np.ndarray)


def dense(X: Matrix) -> Array:
    return np.asarray(X if is_dense(X) else X.toarray(), dtype=np.float64)


def cell_count(X: Matrix) -> int:
    return int(X.size if is_dense(X) else X.nnz)


def not_finite(value: float, row: int, column: object) -> ValueError:
    kind = "NaN" if np.isnan(value) else "infinity"
    return ValueError(f"X holds {kind} in row {row}, column {column}; drop the row or fill it in.")


def check_finite(X: Matrix, first_row: int = 0) -> None:
    values = X if is_dense(X) else X.data
    with np.errstate(all="ignore"):
        if np.isfinite(values.sum()):
            return
    for k in np.flatnonzero(~np.isfinite(values))[:1].tolist():
        if is_dense(X):
            row, column = divmod(k, X.shape[1])
        else:
            row, column = int(np.searchsorted(X.indptr, k, side="right")) - 1, X.indices[k]
        raise not_finite(values.flat[k], first_row + row, column)


def used_columns(X: Matrix) -> Array:
    """The columns that are not zero throughout."""
    return np.flatnonzero(X.any(axis=0)) if is_dense(X) else np.unique(X.indices[X.data != 0])


def row_range(X: Matrix, start: int, stop: int) -> Matrix:
    """X[start:stop] without a copy, which SciPy would make."""
    if is_dense(X):
        return X[start:stop]
    part = type(X)((stop - start, X.shape[1]), dtype=X.dtype)
    first, last = X.indptr[start], X.indptr[stop]
    part.data, part.indices = X.data[first:last], X.indices[first:last]
    part.indptr = X.indptr[start : stop + 1] - first
    return part


def stack(parts: Sequence[Matrix]) -> Matrix:
    if all(map(is_dense, parts)):
        return np.concatenate(parts)
    from scipy import sparse

    return sparse.vstack([sparse.csr_array(part) for part in parts], format="csr")


@dataclass(frozen=True, eq=False)
class Block:
    X: Matrix
    codes: Array  # the class of each row, as int32
    index: Array | range  # the position of each row in the whole input

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def positions(self) -> Array:
        index = self.index
        return np.arange(index.start, index.stop) if isinstance(index, range) else index

    def take(self, rows: Any) -> "Block":
        """The rows at these places within the block."""
        rows = np.asarray(rows, dtype=np.intp)
        index = self.index
        positions = rows + index.start if isinstance(index, range) else index[rows]
        return Block(self.X[rows], self.codes[rows], positions)

    def select(self, positions: Array) -> "Block":
        """Those of the rows at these positions in the whole input that the block holds."""
        index = self.index
        if isinstance(index, range):
            inside = positions[(positions >= index.start) & (positions < index.stop)]
            return self.take(inside - index.start)
        return self.take(np.flatnonzero(np.isin(index, positions)))

    def slice(self, start: int, stop: int) -> "Block":
        stop = min(stop, len(self))
        return Block(row_range(self.X, start, stop), self.codes[start:stop], self.index[start:stop])

    def scores(self, sides: Array, w: Array) -> Array:
        """z·w in floats, with the intercept last in w. See `signed_scores`."""
        out = np.empty(len(self))
        scan.signed_scores(operand(self.X), frozen(self.codes), sides, frozen(w[:-1]), w[-1], out)
        return out

    def squared_norms(self) -> Array:
        out = np.empty(len(self))
        scan.squared_norms(operand(self.X), out)
        return out


def join(blocks: Sequence[Block]) -> Block:
    if len(blocks) == 1:
        return blocks[0]
    return Block(
        stack([block.X for block in blocks]),
        np.concatenate([block.codes for block in blocks]),
        np.concatenate([block.positions for block in blocks]),
    )


def union(first: Block, second: Block) -> Block:
    """`first`, then the rows of `second` that it lacks."""
    new = np.flatnonzero(~np.isin(second.positions, first.positions))
    return join([first, second.take(new)])
