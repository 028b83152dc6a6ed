"""The matrix (X, 1) as an operator, optionally in standardised coordinates. X is never copied."""

from collections.abc import Iterator

import numpy as np

from novikoff._base.types import Array, Matrix
from novikoff.rows.block import dense, is_dense, row_range
from novikoff.rows.constraints import WIDE


class Design:
    """Vectors end with the intercept. Given row weights, columns are centred and scaled."""

    def __init__(self, X: Matrix, fit_intercept: bool, weights: Array | None = None) -> None:
        self.X, self.constant, self.width = X, float(fit_intercept), X.shape[1] + 1
        self.narrow = X.shape[1] <= WIDE  # whether a square matrix of the columns is cheap
        self.centre, self.scale = np.zeros(X.shape[1]), np.ones(X.shape[1])
        if weights is None:
            return
        shares = weights / weights.sum()
        if self.narrow:
            self.centre = self.constant * (shares @ X)
            squares = sum(shares[rows] @ block[:, :-1] ** 2 for rows, block in self._blocks())
        else:
            squares = shares @ (X * X if is_dense(X) else X.multiply(X))
        spread = np.sqrt(squares)
        varies = spread > 1e-14 * np.abs(self.centre)  # or the spread is the centre's rounding
        self.scale = np.where(varies, spread, np.where(self.centre, np.abs(self.centre), 1))

    def raw(self, v: Array) -> Array:
        """The weights on X's own columns."""
        coef = v[:-1] / self.scale
        return np.append(coef, self.constant * v[-1] - coef @ self.centre)

    def times(self, v: Array) -> Array:
        w = self.raw(v)
        return self.X @ w[:-1] + w[-1]

    def transposed_times(self, values: Array) -> Array:
        total = values.sum()
        return np.append(
            (values @ self.X - total * self.centre) / self.scale, self.constant * total
        )

    def _blocks(self) -> Iterator[tuple[slice, Array]]:
        n_rows, step = self.X.shape[0], max(2**20 // self.width, 4 * self.width)
        for start in range(0, n_rows, step):
            rows = slice(start, min(start + step, n_rows))
            block = (dense(row_range(self.X, start, rows.stop)) - self.centre) / self.scale
            yield rows, np.c_[block, np.full(len(block), self.constant)]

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
