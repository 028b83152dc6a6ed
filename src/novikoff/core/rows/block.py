"""A run of rows held in memory."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from novikoff.core.compiled import scan
from novikoff.core.compiled.primitives import frozen, operand
from novikoff.core.threads import core_count, thread_map
from novikoff.core.types import Array, Matrix

SHARED_PRODUCT = 10**7  # multiplications


def is_dense(X: Matrix) -> bool:
    return isinstance(X, np.ndarray)


def distinct_rows(X: Array) -> tuple[Array, Array]:
    """In order of appearance, with each row's place among them. `np.unique` takes far longer."""
    places: dict[bytes, int] = {}
    rows = X + 0.0  # so that -0.0 has the bytes of 0.0
    kinds = np.array([places.setdefault(row.tobytes(), len(places)) for row in rows], np.intp)
    return X[np.unique(kinds, return_index=True)[1]], kinds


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
    bad = np.flatnonzero(~np.isfinite(values))
    if len(bad) == 0:  # only the sum overflowed
        return
    offset = int(bad[0])
    if is_dense(X):
        row, column = divmod(offset, X.shape[1])
    else:
        row = int(np.searchsorted(X.indptr, offset, side="right")) - 1
        column = X.indices[offset]
    raise not_finite(values.flat[offset], first_row + row, column)


def used_columns(X: Matrix) -> Array:
    """The columns that are not zero throughout."""
    if is_dense(X):
        return np.flatnonzero(X.any(axis=0))
    return np.unique(X.indices[X.data != 0])


def row_range(X: Matrix, start: int, stop: int) -> Matrix:
    """X[start:stop] without a copy, which SciPy would make."""
    if is_dense(X):
        return X[start:stop]
    part = type(X)((stop - start, X.shape[1]), dtype=X.dtype)
    first, last = X.indptr[start], X.indptr[stop]
    part.data, part.indices = X.data[first:last], X.indices[first:last]
    part.indptr = X.indptr[start : stop + 1] - first
    return part


def product(X: Matrix, W: Array) -> Array:
    """X @ W. SciPy uses one core, so many sparse rows are shared out, to the same bits."""
    if is_dense(X) or X.nnz * W.shape[1] < SHARED_PRODUCT:
        return np.asarray(X @ W)
    W, step = np.ascontiguousarray(W), X.shape[0] // core_count() + 1
    spans = [(start, min(start + step, X.shape[0])) for start in range(0, X.shape[0], step)]
    return np.vstack(thread_map(lambda span: row_range(X, *span) @ W, spans))


def stack(parts: Sequence[Matrix]) -> Matrix:
    if all(map(is_dense, parts)):
        return np.concatenate(parts)
    from scipy import sparse

    return sparse.vstack([sparse.csr_array(part) for part in parts], format="csr")


@dataclass(frozen=True, eq=False)
class Block:
    """Rows with their classes. A position counts in the whole input, and an index in the block."""

    X: Matrix
    codes: Array  # the class of each row, as int32
    index: Array | range  # their positions, which a range holds in no memory

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def positions(self) -> Array:
        if isinstance(self.index, range):
            return np.arange(self.index.start, self.index.stop)
        return self.index

    def take(self, indices: ArrayLike) -> "Block":
        """The rows at these indices within the block."""
        indices = np.asarray(indices, dtype=np.intp)
        own = self.index
        positions = own.start + indices if isinstance(own, range) else own[indices]
        return Block(self.X[indices], self.codes[indices], positions)

    def select(self, positions: Array) -> "Block":
        """Those of the rows at these positions in the whole input that the block holds."""
        own = self.index
        if isinstance(own, range):
            inside = positions[(positions >= own.start) & (positions < own.stop)]
            return self.take(inside - own.start)
        return self.take(np.flatnonzero(np.isin(own, positions)))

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
