"""Independent columns, and an orthogonal basis for them, in which any fitter does well."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from novikoff.core.types import Array

DEPENDENT = 1e-9  # the share of a centred column, beside the earlier ones, that counts as none


def _centres(X: Array) -> Array:
    """Zeros, unless the first column is all ones. A year less another year is exact."""
    if not (X[:, 0] == 1).all():
        return np.zeros(X.shape[1])
    middle = np.partition(X, len(X) // 2, axis=0)[len(X) // 2]
    return np.asarray(np.r_[0, middle[1:]])


def independent(X: Array, n_certain: int, tolerances: Array) -> list[int]:
    """The first columns, which are known to be independent, and those others that add to them."""
    R, kept = np.asarray(np.linalg.qr(X - _centres(X), mode="r")), []
    noise = np.sqrt(len(X)) * np.maximum(tolerances, 4 * np.spacing(np.abs(X).max(axis=0)))
    basis = np.empty((len(R), 0))
    for j in range(X.shape[1]):
        rest = R[:, j] - basis @ (basis.T @ R[:, j])
        rest -= basis @ (basis.T @ rest)
        least = 0 if j < n_certain else max(DEPENDENT * np.linalg.norm(R[:, j]), noise[j])
        if np.linalg.norm(rest) > least:
            kept.append(j)
            basis = np.c_[basis, rest / np.linalg.norm(rest)]
    return kept


@dataclass(frozen=True)
class Basis:
    """Orthogonal columns of unit size, with the span of a design's."""

    columns: Array
    back: Array  # times the coefficients of these columns, it gives the design's

    @classmethod
    def of(cls, X: Array) -> "Basis":
        centres, size = _centres(X), np.sqrt(len(X))
        Q, R = np.linalg.qr(X - centres)
        back = solve_triangular(R, size * np.eye(len(R)))
        back[0] -= centres @ back
        return cls(size * Q, back)

    def led_by(self, j: int) -> "Basis":
        """Turned so that the design's coefficient j is a positive multiple of the first."""
        turn, R = np.linalg.qr(self.back[[j]].T / np.abs(self.back[j]).max(), mode="complete")
        turn = turn * np.sign(R[0, 0])
        return Basis(self.columns @ turn, self.back @ turn)

    def standard_errors(self, covariance: Array) -> Array:
        peaks = np.abs(self.back).max(axis=1)  # or the squares of extreme units would overflow
        rows = self.back / peaks[:, None]
        return np.asarray(peaks * np.sqrt(((rows @ covariance) * rows).sum(axis=1)))
