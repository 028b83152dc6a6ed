"""The matrix (X, 1) as an operator, optionally in standardised coordinates. X is never copied."""

from collections.abc import Iterator

import numpy as np

from novikoff.core.rows.constraints import WIDE
from novikoff.core.rows.standardising import Scaler, dense_pieces, scaler_of_weighted_rows
from novikoff.core.types import Array, Matrix


class AugmentedRows:
    """Vectors end with the intercept. Given row weights, columns are centred and scaled."""

    def __init__(self, X: Matrix, fit_intercept: bool, weights: Array | None = None) -> None:
        self.X = X
        self.constant = float(fit_intercept)
        self.width: int = X.shape[1] + 1
        self.narrow: bool = X.shape[1] <= WIDE  # whether a square matrix of the columns is cheap
        if weights is None:
            self.scaler = Scaler.identity(X.shape[1])
        else:
            self.scaler = scaler_of_weighted_rows(X, weights, centred=fit_intercept)

    def raw(self, v: Array) -> Array:
        """The weights on X's own columns."""
        coef = v[:-1] / self.scaler.spread
        return np.append(coef, self.constant * v[-1] - coef @ self.scaler.centre)

    def times(self, v: Array) -> Array:
        w = self.raw(v)
        scores: Array = self.X @ w[:-1] + w[-1]
        return scores

    def transposed_times(self, values: Array) -> Array:
        total = values.sum()
        by_column = (values @ self.X - total * self.scaler.centre) / self.scaler.spread
        return np.append(by_column, self.constant * total)

    def _blocks(self) -> Iterator[tuple[slice, Array]]:
        for rows, piece in dense_pieces(self.X):
            yield rows, np.c_[self.scaler(piece), np.full(len(piece), self.constant)]

    def gram(self, weights: Array) -> Array:
        total = np.zeros((self.width, self.width))
        for rows, block in self._blocks():
            counted = weights[rows] > 0
            block = block[counted] * np.sqrt(weights[rows][counted, None])
            total += block.T @ block
        return total

    def triangle(self, weights: Array) -> Array:
        """R of a QR factorisation: slower than `gram`, but it does not square the condition."""
        R = np.empty((0, self.width))
        for rows, block in self._blocks():
            stacked = np.vstack([R, block * np.sqrt(weights[rows, None])])
            R = np.asarray(np.linalg.qr(stacked, mode="r"))
        return R
