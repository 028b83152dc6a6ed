"""Standardising: one map from columns to centred, scaled columns, and the ways to measure it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from novikoff._base.types import Array, Matrix
from novikoff.rows.block import Block, dense, is_dense, row_range
from novikoff.rows.constraints import WIDE
from novikoff.rows.source import Source

LEAST_FLOAT = 5e-324


@dataclass(frozen=True)
class Scaler:
    """x ↦ (x − centre) / spread, column by column."""

    centre: Array
    spread: Array

    @classmethod
    def identity(cls, n_features: int) -> "Scaler":
        return cls(np.zeros(n_features), np.ones(n_features))

    def __call__(self, X: Matrix) -> Matrix:
        """A float64 copy. Sparse rows stay sparse unless some column is centred."""
        if is_dense(X) or self.centre.any():
            scaled = (X if is_dense(X) else X.toarray()) - self.centre
            scaled /= self.spread
            return scaled
        scaled = X.astype(np.float64)
        scaled.data /= self.spread[scaled.indices]
        return scaled


def _positive_or_one(spread: Array) -> Array:
    """A constant column is left at its size."""
    return np.where(spread > 0, spread, 1)


def _first_row(block: Block) -> Matrix:
    return block.X[:1].copy()


def _add_moments(block: Block, origin: Array, sums: Array) -> Array:
    """Sums and sums of squares, strictly in row order, so that block boundaries change no bit."""
    with np.errstate(over="ignore", invalid="ignore"):
        if not is_dense(block.X):
            total: Array = sums + np.array([block.X.sum(axis=0), (block.X * block.X).sum(axis=0)])
            return total
        step = max(1, 2**18 // (len(origin) + 1))
        for start in range(0, len(block), step):
            X = block.X[start : start + step] - origin
            terms = np.stack([X, X * X], axis=1)
            sums = np.vstack([sums[None], terms]).cumsum(axis=0)[-1]
    return sums


def scaler_of_source(source: Source, centred: bool) -> Scaler:
    """Unit variance. Sparse columns are not centred, and so are scaled to unit mean square."""
    centred = centred and not source.sparse
    origin = np.zeros(source.n_features)
    if centred:  # sums about a row of the data do not cancel
        origin = dense(next(row for row in source.map(_first_row) if len(row)))[0]
    sums = np.zeros((2, source.n_features))
    if source.distributed:
        sums = np.sum(list(source.map(_add_moments, origin, sums)), axis=0)
    else:
        for block in source.blocks():
            sums = _add_moments(block, origin, sums)
    if not np.isfinite(sums).all():
        raise ValueError("A column is too large to scale, since its squares overflow.")
    mean, mean_square = sums / source.class_counts.sum()
    shift = mean if centred else np.zeros(source.n_features)
    spread = np.sqrt(np.maximum(mean_square - shift**2, 0))
    return Scaler(origin + shift, _positive_or_one(spread))


def dense_pieces(X: Matrix) -> Iterator[tuple[slice, Array]]:
    """The rows of a narrow matrix, a few megabytes at a time."""
    n_rows, width = X.shape[0], X.shape[1] + 1
    step = max(2**20 // width, 4 * width)
    for start in range(0, n_rows, step):
        stop = min(start + step, n_rows)
        yield slice(start, stop), dense(row_range(X, start, stop))


def scaler_of_weighted_rows(X: Matrix, weights: Array, centred: bool) -> Scaler:
    """Unit weighted variance, with no copy of X. A wide matrix is never centred."""
    shares = weights / weights.sum()
    centre = np.zeros(X.shape[1])
    if X.shape[1] > WIDE:
        squares = shares @ (X * X if is_dense(X) else X.multiply(X))
    else:
        if centred:
            centre = shares @ X
        squares = sum(shares[rows] @ (piece - centre) ** 2 for rows, piece in dense_pieces(X))
    spread = np.sqrt(squares)
    varies = spread > 1e-14 * np.abs(centre)  # or the spread is the centre's rounding
    return Scaler(centre, np.where(varies, spread, _positive_or_one(np.abs(centre))))


def standardised(X: Matrix, centred: bool) -> Matrix:
    """Unit spread, for values of any size. Sparse columns are only scaled, to a peak of 1."""
    peaks = dense(abs(X).max(axis=0)).ravel()
    scaled = Scaler(np.zeros(len(peaks)), np.maximum(peaks, LEAST_FLOAT))(X)
    if not is_dense(X):
        return scaled
    if centred:
        scaled -= scaled.mean(axis=0)
    scaled /= _positive_or_one(np.sqrt(np.einsum("ij,ij->j", scaled, scaled) / len(scaled)))
    return scaled
