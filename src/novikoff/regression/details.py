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

    @property
    def n_rows(self) -> int:
        """Of the input, that take part."""
        return len(self.table_rows(self.problem.cone.constraints.takes_part))

    def kind_of(self, separated: Array) -> str:
        if not separated.any():
            return "overlap"
        is_all = np.array_equal(separated, self.problem.cone.constraints.takes_part)
        return "complete" if is_all else "quasi-complete"

    def table_rows(self, mask: Array) -> Array:
        """One for each row of the input that has a constraint in the mask."""
        rows = self.problem.cone.rows[mask]
        return np.asarray(rows[np.unique(self.model.used[rows], return_index=True)[1]])

    def positions(self, mask: Array) -> list[int]:
        positions = self.model.table.positions
        rows = self.table_rows(mask)
        return list((rows if positions is None else positions[rows]).tolist())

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
