"""The signs that covariates' coefficients take beside factors, and the columns to blame."""

from dataclasses import dataclass

import numpy as np

from novikoff.core.budget import Budget
from novikoff.core.types import Array
from novikoff.regression.directions.coefficients import FATE_BY_SIGNS
from novikoff.regression.fixed_effects.constraints import Grouped
from novikoff.regression.fixed_effects.peeling import peel_grouped
from novikoff.regression.fixed_effects.span import Span
from novikoff.separable.prove.numbers import IntegerColumns


@dataclass(frozen=True)
class GroupedDirections:
    """The cone as `Directions` has it. Its columns are the covariates, and then the factors."""

    rows: Grouped  # the separated rows, and as equalities a few that span the others
    aliased: list[int]
    moving: list[int]

    @classmethod
    def of(
        cls, rows: Grouped, separated: Array, tight: Span | None, budget: Budget
    ) -> "GroupedDirections":
        """`tight` spans the rows that are not separated, if that is at hand."""
        columns, aliased = IntegerColumns.of(rows.X, rows.decimals), list[int]()
        tight = tight or Span(rows.take(np.flatnonzero(~separated)), columns, budget)
        inequalities = rows.take(np.flatnonzero(separated))
        equalities = tight.rows.take(tight.spanning)
        few = Grouped(
            np.r_[inequalities.X, equalities.X],
            np.r_[inequalities.levels, equalities.levels],
            rows.n_levels,
            np.r_[inequalities.sides, 0 * equalities.sides],
            rows.decimals,
        )
        if tight.dependent_covariates:
            aliased = Span(few, columns, budget).dependent_covariates
        kept = [j for j in range(rows.n_covariates) if j not in aliased]
        if aliased:
            tight = Span(equalities.with_covariates(kept), columns.take(kept), budget)
        return cls(few, aliased, [kept[k] for k in tight.moving_covariates])

    @property
    def columns(self) -> list[int]:
        first = self.rows.n_covariates
        return [*self.moving, *range(first, first + self.rows.levels.shape[1])]

    def all_strict_on(self, columns: set[int], budget: Budget) -> bool:
        rows = self.rows
        covariates = [j for j in self.moving if j in columns]
        factors = [
            codes for k, codes in enumerate(rows.levels.T) if rows.n_covariates + k in columns
        ]
        fewer = Grouped.of(rows.X[:, covariates], factors, rows.sides, rows.decimals[covariates])
        return bool(peel_grouped(fewer, budget).peeled.separated[rows.sides != 0].all())

    def _takes_sign(self, k: int, sign: int, budget: Budget) -> bool:
        """Two more rows, in levels of their own, differ by that coefficient alone."""
        rows = self.rows.with_covariates(self.moving)
        probes, n_factors = np.zeros((2, rows.n_covariates)), rows.levels.shape[1]
        probes[-1, k] = 1
        own_levels = np.tile(rows.n_levels + np.arange(n_factors, dtype=np.int32), (2, 1))
        probed = Grouped(
            np.r_[rows.X, probes],
            np.r_[rows.levels, own_levels],
            rows.n_levels + n_factors,
            np.r_[rows.sides, 0, sign].astype(np.int8),
            rows.decimals,
        )
        return bool(peel_grouped(probed, budget).peeled.separated[-1])

    def fates(self, budget: Budget) -> list[str]:
        """By covariate."""
        fates = [
            "aliased" if j in self.aliased else "finite" for j in range(self.rows.n_covariates)
        ]
        for k, j in enumerate(self.moving):
            signs = frozenset(sign for sign in (1, -1) if self._takes_sign(k, sign, budget))
            fates[j] = FATE_BY_SIGNS[signs]
        return fates
