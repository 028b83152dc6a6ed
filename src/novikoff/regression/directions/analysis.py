"""What is asked about a regression's cone of directions, when every column is written out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from novikoff.core.budget import Budget
from novikoff.core.rows.block import dense
from novikoff.core.rows.source import MemorySource
from novikoff.core.types import Array
from novikoff.regression.directions.coefficients import (
    FATE_BY_SIGNS,
    Directions,
    blamed_terms,
    directions_of,
    signed_fates,
)
from novikoff.regression.directions.computed import rounding_tolerances
from novikoff.regression.directions.near_ties import NearTies, near_ties
from novikoff.regression.directions.null_space import null_space
from novikoff.regression.families.family import Cone
from novikoff.regression.model import Regression, distinct_names
from novikoff.separable.prove.peeling import Peeled, peel


@dataclass(frozen=True)
class Problem:
    model: Regression
    source: MemorySource  # of the model's table
    cone: Cone

    @cached_property
    def own_constant(self) -> int | None:
        """A column of ones, which then stands for the intercept."""
        if self.model.has_absorbed or (self.model.intercept and self.source.schema.from_formula):
            return None
        profile, X = self.source.profile, self.model.table.X
        for j in self.model.covariates:
            if profile.peaks[j] == 1 and X[0, j] == 1 and (dense(X[:, [j]]) == 1).all():
                return j
        return None

    @property
    def constant(self) -> int | None:
        """The model's column that is 1 on every row."""
        if self.own_constant is None and self.model.intercept:
            return self.source.n_features
        return self.own_constant

    def in_every_block(self, columns: list[int]) -> list[int]:
        width = self.source.n_features + 1
        return [block * width + j for block in range(len(self.cone.blocks)) for j in columns]

    @cached_property
    def names(self) -> dict[int, str]:
        """Of the coefficients, by their place in a weight vector, in the order of the model."""
        names = self.model.names
        if self.constant is not None and self.own_constant is None:
            is_taken = "Intercept" in names.values()
            names = {self.constant: "(Intercept)" if is_taken else "Intercept", **names}
        blocks = self.cone.blocks
        spelled = [
            f"{block}: {name}" if block else name for block in blocks for name in names.values()
        ]
        return dict(zip(self.in_every_block(list(names)), distinct_names(spelled)))

    @cached_property
    def columns(self) -> list[int]:
        """Those of the coefficients. Of two that depend on each other, the later is aliased."""
        first = [] if self.constant is None else self.in_every_block([self.constant])
        return list(dict.fromkeys([*first, *self.names]))

    @property
    def faint_columns(self) -> list[int]:
        """Computed columns so small beside the others that they may hold nothing but rounding."""
        is_faint = self.source.profile.peaks < 16 * self.tolerances.max(initial=0)
        return list(np.flatnonzero(is_faint & (self.tolerances > 0)).tolist())

    @cached_property
    def tolerances(self) -> Array:
        """By column of the table."""
        return rounding_tolerances(self.source, self.model.table.binary, self.model.covariates)


def fates_in_floats(problem: Problem, near: NearTies) -> dict[int, str]:
    fates = dict.fromkeys(problem.names, "finite") | dict.fromkeys(near.aliased, "aliased")
    for j in near.moving:
        fates[j] = FATE_BY_SIGNS[frozenset([near.signs[j]] if near.signs else [1, -1])]
    return fates


class Analysis:
    """The verdict is reached at once. Each method may raise `Undecided`."""

    def __init__(self, problem: Problem, peeled: Peeled) -> None:
        self.problem, self.peeled = problem, peeled
        self._aliased: list[int] | None = [] if peeled.independent_columns else None
        self._directions: Directions | None = None

    @classmethod
    def of(cls, problem: Problem, budget: Budget) -> "Analysis":
        return cls(problem, peel(problem.cone.constraints, budget))

    def aliased(self, budget: Budget) -> list[int]:
        if self._aliased is None:
            basis = null_space(self.problem.cone.constraints, self.problem.columns, budget).basis
            self._aliased = list(basis)
        return self._aliased

    def are_new(self, aliased: list[int], budget: Budget) -> bool:
        """Whether any of these columns is aliased only to within rounding."""
        return not set(aliased) <= set(self.aliased(budget))

    def _cone(self, budget: Budget) -> Directions:
        if self._directions is None:
            aliased = set(self.aliased(budget))
            kept = [j for j in self.problem.columns if j not in aliased]
            constraints = self.problem.cone.constraints
            self._directions = directions_of(constraints, self.peeled.separated, kept, budget)
        return self._directions

    def fates(self, budget: Budget) -> dict[int, str]:
        fates = dict.fromkeys(self.problem.names, "finite")
        fates |= dict.fromkeys(self.aliased(budget), "aliased")
        if self.peeled.separated.any():
            fates |= signed_fates(self._cone(budget), budget)
        return fates

    def near_fates(self, budget: Budget) -> dict[int, str]:
        """As a fit in floats would see them. Only a lone direction has its signs worked out."""
        near = Analysis.near_ties(self, budget)
        return Analysis.fates(self, budget) if near is None else fates_in_floats(self.problem, near)

    def blamed(self, budget: Budget) -> list[str]:
        problem = self.problem
        constant = [] if problem.constant is None else [problem.constant]
        terms = {
            name: problem.in_every_block(term.columns)
            for name, term in problem.model.terms.items()
            if term.columns != constant
        }
        return blamed_terms(self._cone(budget), terms, problem.in_every_block(constant), budget)

    def near_ties(self, budget: Budget) -> NearTies | None:
        problem = self.problem
        constraints = problem.cone.constraints
        tolerances = np.resize(np.append(problem.tolerances, 0), constraints.n_features + 1)
        tolerances[-1] = 0
        return near_ties(constraints, self.peeled, problem.columns, tolerances, budget)
