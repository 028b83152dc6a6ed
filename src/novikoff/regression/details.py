"""All that is known about a regression's separation. Most of it is worked out on first use."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from novikoff.core.budget import Leftover
from novikoff.core.types import Array
from novikoff.regression.directions.analysis import Analysis, Problem
from novikoff.regression.directions.lone_rows import LoneRow, lone_rows
from novikoff.regression.directions.near_ties import NearTies
from novikoff.regression.families.family import Family
from novikoff.regression.model import Regression


@dataclass(frozen=True)
class SeparationDetails:
    """Masks are over the constraints of the problem's cone."""

    family: Family
    analysis: Analysis
    time: Leftover

    @property
    def problem(self) -> Problem:
        return self.analysis.problem

    @property
    def model(self) -> Regression:
        return self.problem.model

    @property
    def separated(self) -> Array:
        return self.analysis.peeled.separated

    @property
    def practically_separated(self) -> Array:
        """What a fit in floats will see."""
        return self.separated if self.near_ties is None else self.near_ties.separated

    @cached_property
    def n_rows(self) -> int:
        """Of the input, that take part."""
        cone = self.problem.cone
        return int(np.count_nonzero(np.bincount(self.model.used[cone.rows[cone.takes_part]])))

    @property
    def has_firth(self) -> bool:
        """firthmodels has only the logit, and a Cox model with nothing but its stop times."""
        model = self.model
        is_plain = set(model.roles) == {"stop"} and (model.offset is None or not model.offset.any())
        return self.family.has_firth and model.link is None and (is_plain or not model.roles)

    def kind_of(self, separated: Array) -> str:
        if not separated.any():
            return "overlap"
        return "complete" if self.problem.cone.is_complete(separated) else "quasi-complete"

    def _once_each(self, rows: Array) -> Array:
        """One row of the table for each row of the input."""
        return np.asarray(rows[np.unique(self.model.used[rows], return_index=True)[1]])

    def table_rows(self, separated: Array) -> Array:
        return self._once_each(self.problem.cone.separated_rows(separated))

    def positions_of(self, rows: Array) -> list[int]:
        positions = self.model.table.positions
        return list((rows if positions is None else positions[rows]).tolist())

    def positions(self, separated: Array) -> list[int]:
        return self.positions_of(self.table_rows(separated))

    @property
    def fitted_positions(self) -> list[int]:
        """Of the limiting model's rows, for a family that loses whole rows."""
        cone = self.problem.cone
        rows = cone.rows[cone.takes_part & ~self.practically_separated]
        return self.positions_of(self._once_each(rows))

    @cached_property
    def near_ties(self) -> NearTies | None:
        """The practical answer, if rounding has made the exact one another."""
        if not self.problem.tolerances.any():
            return None
        with self.time.spending() as budget:
            found = self.analysis.near_ties(budget)
            if found is None or not np.array_equal(found.separated, self.separated):
                return found
            return found if found.aliased and self.analysis.are_new(found.aliased, budget) else None

    @cached_property
    def lone_rows(self) -> list[LoneRow]:
        if self.separated.any() or self.near_ties is not None:
            return []
        with self.time.spending() as budget:
            return lone_rows(self.analysis, budget)
