"""The questions of `Analysis`, for a regression whose factors stay sparse."""

from collections import defaultdict
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np

from novikoff.core.budget import Budget
from novikoff.core.rows.block import dense
from novikoff.core.types import Array
from novikoff.regression.directions.analysis import Analysis, Problem
from novikoff.regression.directions.coefficients import FATE_BY_SIGNS, blamed_terms
from novikoff.regression.directions.near_ties import NearTies
from novikoff.regression.fixed_effects.constraints import Grouped
from novikoff.regression.fixed_effects.peeling import GroupedPeeled, peel_grouped
from novikoff.regression.fixed_effects.signs import GroupedDirections
from novikoff.regression.fixed_effects.ties import absorbed_near_ties
from novikoff.regression.model import MOST_COLUMNS, NO_COLUMN, Regression
from novikoff.separable.prove.hyperplane import Vector
from novikoff.separable.prove.peeling import Peeled, Weights


def is_worth_absorbing(problem: Problem) -> bool:
    model = problem.model
    if not model.factors or problem.cone.sides is None:
        return False
    return model.has_absorbed or len(model.names) >= 2 * len(model.covariates) or _is_wide(model)


def _is_wide(model: Regression) -> bool:
    return model.table.schema.n_features > MOST_COLUMNS


def _model_vector(vector: Vector, model: Regression, rows: Grouped) -> Vector:
    """A reference level has no column, so its weight moves to whatever holds the constant."""
    covariates = model.covariates
    weights: Vector = defaultdict(
        Fraction, {j: vector[k] for k, j in enumerate(covariates) if k in vector}
    )
    constant, start = Fraction(0), len(covariates)
    for factor, levels in zip(model.factors, rows.levels.T):
        n_levels = int(levels.max()) + 1 + len(covariates) - start
        columns = factor.columns.tolist()
        base = vector.get(start, 0) if columns[0] == NO_COLUMN else 0
        for k, j in enumerate(columns[:n_levels]):
            if j != NO_COLUMN and (base or start + k in vector):
                weights[j] = vector.get(start + k, Fraction(0)) - base
        constant, start = constant + base, start + n_levels
    if constant:
        full: list[int] = next(
            (f.columns.tolist() for f in model.factors if f.columns[0] != NO_COLUMN), []
        )
        for j in [model.table.X.shape[1]] if model.intercept else full:
            weights[j] += constant
    return {j: weight for j, weight in weights.items() if weight}


def _model_weights(peeled: Peeled, positions: Array, budget: Budget) -> Weights:
    weights = peeled.exact_weights(budget)
    return replace(weights, extra={int(positions[k]): v for k, v in weights.extra.items()})


class AbsorbedAnalysis(Analysis):
    def __init__(self, problem: Problem, positions: Array, rows: Grouped, found: GroupedPeeled):
        self.problem, self.positions, self.rows, self.found = problem, positions, rows, found
        self._grouped_directions: GroupedDirections | None = None
        vector = _model_vector(found.peeled.vector, problem.model, rows)
        weights = partial(_model_weights, found.peeled, positions)
        super().__init__(problem, Peeled(self._spread(found.peeled.separated), vector, weights))

    @classmethod
    def of(cls, problem: Problem, budget: Budget) -> "AbsorbedAnalysis":
        model, sides = problem.model, problem.cone.sides
        assert sides is not None
        positions = np.flatnonzero(problem.cone.constraints.takes_part[: len(sides)])
        covariates = model.covariates
        rows = Grouped.of(
            dense(model.table.X[:, covariates])[positions],
            [factor.codes[model.used[positions]] for factor in model.factors],
            sides[positions],
            problem.source.decimals[covariates],
        )
        return cls(problem, positions, rows, peel_grouped(rows, budget))

    def _spread(self, mask: Array) -> Array:
        spread = np.zeros(len(self.problem.cone.rows), dtype=bool)
        spread[self.positions] = mask
        return spread

    def _grouped_cone(self, budget: Budget) -> GroupedDirections:
        if self._grouped_directions is None:
            separated, span = self.found.peeled.separated, self.found.span
            self._grouped_directions = GroupedDirections.of(self.rows, separated, span, budget)
        return self._grouped_directions

    def _level_fates(self, budget: Budget) -> dict[int, str] | None:
        """Where one factor's groups of one outcome are all the separation there is."""
        model, cone = self.problem.model, self._grouped_cone(budget)
        if len(model.factors) > 1 or cone.aliased or cone.moving:
            return None
        columns = model.factors[0].columns.tolist()
        signs: list[set[int] | None] = [None] * len(columns)
        sides = self.rows.sides * self.found.peeled.separated
        levels, firsts = np.unique(self.rows.levels[:, 0], return_index=True)
        for level, side in zip(levels.tolist(), sides[firsts].tolist()):
            signs[level] = {side} - {0}
        fates, reference = {}, set[int]()
        if model.intercept:
            if signs[0] is None:
                return None
            reference = signs[0]
            fates[self.problem.source.n_features] = FATE_BY_SIGNS[frozenset(reference)]
        for j, own in zip(columns, signs):
            taken = frozenset({*(own or ()), *(-sign for sign in reference)})
            fates[j] = "aliased" if own is None else FATE_BY_SIGNS[taken]
        return fates

    def fates(self, budget: Budget) -> dict[int, str]:
        model = self.problem.model
        of_levels = None if model.has_absorbed else self._level_fates(budget)
        if of_levels is None and not (model.has_absorbed or _is_wide(model)):
            return super().fates(budget)
        fates = dict(zip(model.covariates, self._grouped_cone(budget).fates(budget)))
        fates |= of_levels or {}
        return {j: fates.get(j, "absorbed") for j in self.problem.names}

    def are_new(self, aliased: list[int], budget: Budget) -> bool:
        covariates = self.problem.model.covariates
        return not set(aliased) <= {covariates[k] for k in self._grouped_cone(budget).aliased}

    def blamed(self, budget: Budget) -> list[str]:
        model = self.problem.model
        places = {j: k for k, j in enumerate(model.covariates)}
        of_factors = {f.name: [len(places) + k] for k, f in enumerate(model.factors)}
        terms = {
            name: of_factors.get(name) or [places[j] for j in term.columns if j in places]
            for name, term in model.terms.items()
        }
        return blamed_terms(self._grouped_cone(budget), terms, [], budget)

    def near_ties(self, budget: Budget) -> NearTies | None:
        covariates = self.problem.model.covariates
        tolerances = self.problem.tolerances[covariates]
        found = absorbed_near_ties(self.rows, self.found, tolerances, budget)
        if found is None:
            return None
        aliased, moving = ([covariates[k] for k in ks] for ks in (found.aliased, found.moving))
        return NearTies(self._spread(found.separated), aliased, moving)
