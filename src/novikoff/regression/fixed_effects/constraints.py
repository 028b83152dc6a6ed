"""Constraints whose rows hold a few covariates, and one level of each of some factors.

A weight vector lists the covariates and then the levels. The levels' 0/1 columns are never dense.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from novikoff.core.rows.constraints import Constraints
from novikoff.core.types import Array, Matrix


@dataclass(frozen=True, eq=False)
class Grouped:
    X: Array
    levels: Array  # a column for each factor; levels are numbered on from one factor to the next
    n_levels: int
    sides: Array  # by row: +1 asks for x·w ≥ 0, -1 for x·w ≤ 0, and 0 for x·w = 0
    decimals: Array  # by covariate, as in `Constraints`

    @classmethod
    def of(cls, X: Array, factors: list[Array], sides: Array, decimals: Array) -> "Grouped":
        """Each factor's codes count from 0. With no factor, one level serves as an intercept."""
        factors = factors or [np.zeros(len(X), dtype=np.intp)]
        starts = np.cumsum([0, *(codes.max(initial=0) + 1 for codes in factors)])
        levels = np.column_stack([codes + start for codes, start in zip(factors, starts)])
        return cls(X, levels.astype(np.int32), int(starts[-1]), sides.astype(np.int8), decimals)

    def __len__(self) -> int:
        return len(self.sides)

    @property
    def n_covariates(self) -> int:
        return int(self.X.shape[1])

    def take(self, rows: Array) -> "Grouped":
        return replace(self, X=self.X[rows], levels=self.levels[rows], sides=self.sides[rows])

    def with_covariates(self, columns: list[int]) -> "Grouped":
        return replace(self, X=self.X[:, columns], decimals=self.decimals[columns])

    @cached_property
    def indicators(self) -> Matrix:
        """The levels' columns, as CSR of integers."""
        from scipy import sparse

        size, n_factors = self.levels.size, self.levels.shape[1]
        starts = np.arange(0, size + 1, n_factors)
        cells = np.ones(size, dtype=np.int64), self.levels.ravel(), starts
        return sparse.csr_array(cells, shape=(len(self), self.n_levels))

    def level_counts(self, mask: Array) -> Array:
        """By level: how many of the rows in a mask have it."""
        return np.bincount(self.levels[mask].ravel(), minlength=self.n_levels)

    def signs(self) -> Matrix:
        """Those of the signed rows, as CSR. An equality stands as x in place, and as -x last."""
        from scipy import sparse

        sides = np.where(self.sides < 0, -1, 1).astype(np.int8)[:, None]
        of_levels = np.ones(self.levels.shape, dtype=np.int8)
        values = np.hstack([np.sign(self.X).astype(np.int8), of_levels]) * sides
        covariates = np.broadcast_to(np.arange(self.n_covariates, dtype=np.int32), self.X.shape)
        columns = np.hstack([covariates, self.n_covariates + self.levels])
        starts = np.arange(0, values.size + 1, values.shape[1])
        shape = len(self), self.n_covariates + self.n_levels
        Z = sparse.csr_array((values.ravel(), columns.ravel(), starts), shape=shape)
        Z.eliminate_zeros()
        return sparse.vstack([Z, -Z[self.sides == 0]], format="csr")

    def written_out(self) -> tuple[Constraints, Array]:
        """With a column for each level that occurs. Also gives those columns' places in w."""
        from scipy import sparse

        present = np.unique(self.levels)
        parts = [sparse.csr_array(self.X), self.indicators[:, present]]
        X = sparse.hstack(parts, format="csr", dtype=np.float64)
        decimals = np.r_[self.decimals, np.zeros(len(present), dtype=np.int8)]
        places = np.r_[np.arange(self.n_covariates), self.n_covariates + present]
        return Constraints.by_sides(X, self.sides, decimals, fit_intercept=False), places
