"""The questions of `Analysis`, for contests.

The cone of a sample of the constraints holds the whole cone. So a coefficient that is finite in the
sample is finite, and only the others are decided on all the rows: most often, none.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from novikoff.core.budget import Budget
from novikoff.core.rows.block import dense
from novikoff.core.types import Array
from novikoff.regression.contests.weights import Part, cancelling_weights
from novikoff.regression.directions.analysis import Analysis, Problem, fates_in_floats
from novikoff.regression.directions.coefficients import blamed_terms
from novikoff.regression.directions.near_ties import NearTies
from novikoff.regression.families.contests import Contests
from novikoff.regression.fixed_effects.constraints import Grouped
from novikoff.regression.fixed_effects.peeling import peel_grouped
from novikoff.regression.fixed_effects.signs import GroupedDirections
from novikoff.regression.fixed_effects.ties import absorbed_near_ties
from novikoff.separable.prove.peeling import Peeled

LEAST_SAMPLE, SAMPLE_A_COLUMN = 200, 12  # pairs of constraints
RARE = 20  # pairs more, for a column whose values are nearly all one


@dataclass(frozen=True)
class _Rows:
    """The coefficients' columns, with the contests that they are in."""

    X: Array  # by row of the table
    decimals: Array
    cone: Contests

    def part(self, constraints: Array, columns: list[int], budget: Budget) -> Part:
        cone = self.cone
        contests = np.unique(cone.contests[constraints], return_inverse=True)[1]
        X = self.X[np.ix_(cone.rows[constraints], np.array(columns, dtype=np.intp))]
        rows = Grouped.of(X, [contests], cone.signs[constraints], self.decimals[columns])
        return Part(constraints, rows, peel_grouped(rows, budget))

    def sample(self, size: int) -> Array:
        """Each constraint that is drawn comes with two that it is compared with."""
        cone, random = self.cone, np.random.default_rng(0)
        drawn = [random.integers(len(cone.rows), size=size)]
        first = self.X[cone.rows[drawn[0]]]
        for j, usual in enumerate(np.median(first, axis=0)):
            if np.count_nonzero(first[:, j] != usual) < 5 * RARE:
                is_unusual = (self.X[:, j] != usual)[cone.rows]
                for side in (cone.signs >= 0, cone.signs < 0):
                    drawn.append(random.permutation(np.flatnonzero(is_unusual & side))[:RARE])
        chosen = np.concatenate(drawn)
        for side in (cone.signs >= 0, cone.signs < 0):
            members = np.flatnonzero(side & np.isin(cone.contests, cone.contests[chosen]))
            members = members[np.argsort(cone.contests[members], kind="stable")]
            first, stop = (
                np.searchsorted(cone.contests[members], cone.contests[chosen], end)
                for end in ("left", "right")
            )
            drawn.append(members[random.integers(first[first < stop], stop[first < stop])])
        return np.unique(np.concatenate(drawn))

    def varying(self, columns: list[int]) -> Array:
        """The mask of the constraints in whose contests the rows differ in these columns."""
        cone = self.cone
        anyone = np.zeros(cone.contests.max() + 1, dtype=np.intp)
        anyone[cone.contests] = cone.rows
        differs = np.zeros(len(anyone), dtype=bool)
        for j in columns:
            values = np.ascontiguousarray(self.X[:, j])
            differs[cone.contests[values[cone.rows] != values[anyone][cone.contests]]] = True
        return np.asarray(differs[cone.contests])


def _one_of_each_sign(cone: Contests) -> Array:
    """In one contest: the least that can show that a column does not vary."""
    members = np.flatnonzero(cone.contests == cone.contests[0])
    return np.sort(members[np.unique(cone.signs[members], return_index=True)[1]])


def _open_columns(sample: Part, tolerances: Array, budget: Budget) -> list[int]:
    """Those that the sample leaves free to move, exactly or to within rounding."""
    every, span = list(range(len(tolerances))), sample.found.span
    if span is None:
        return every
    near = None
    if tolerances.any():
        near = absorbed_near_ties(sample.rows, sample.found, tolerances, budget)
    if near is not None and near.aliased:
        return every
    return sorted({*span.moving_covariates, *(near.moving if near else ())})


class ContestAnalysis(Analysis):
    """`part` has the open columns, on the contests in which they vary."""

    def __init__(self, problem: Problem, peeled: Peeled, part: Part, columns: list[int]) -> None:
        super().__init__(problem, peeled)
        self.part, self.columns = part, columns
        self._grouped_directions: GroupedDirections | None = None

    @classmethod
    def of(cls, problem: Problem, budget: Budget) -> "ContestAnalysis":
        cone, named = problem.cone, list(problem.names)
        assert isinstance(cone, Contests)
        X = problem.model.table.X
        is_leading = named == list(range(len(named)))  # which spares a copy
        X = dense(X[:, : len(named)] if is_leading else X[:, named])
        rows, open_columns = _Rows(X, problem.source.decimals[named], cone), list(range(len(named)))
        size, sample = LEAST_SAMPLE + SAMPLE_A_COLUMN * len(named), None
        if len(cone.rows) > 4 * size and named:
            sample = rows.part(rows.sample(size), open_columns, budget)
            open_columns = _open_columns(sample, problem.tolerances[named], budget)
        varies = rows.varying(open_columns)
        constraints = np.flatnonzero(varies) if varies.any() else _one_of_each_sign(cone)
        part = rows.part(constraints, open_columns, budget)
        columns, found = [named[k] for k in open_columns], part.found.peeled
        vector = {j: found.vector[k] for k, j in enumerate(columns) if k in found.vector}
        if len(columns) == len(named):
            sample = None
        weights = partial(cancelling_weights, problem, varies, part, sample)
        peeled = Peeled(part.spread(found.separated, len(cone.rows)), vector, weights)
        return cls(problem, peeled, part, columns)

    def _grouped_cone(self, budget: Budget) -> GroupedDirections:
        if self._grouped_directions is None:
            rows, found = self.part.rows, self.part.found
            separated = found.peeled.separated
            self._grouped_directions = GroupedDirections.of(rows, separated, found.span, budget)
        return self._grouped_directions

    def aliased(self, budget: Budget) -> list[int]:
        return [self.columns[k] for k in self._grouped_cone(budget).aliased]

    def fates(self, budget: Budget) -> dict[int, str]:
        fates = dict.fromkeys(self.problem.names, "finite")
        return fates | dict(zip(self.columns, self._grouped_cone(budget).fates(budget)))

    def near_fates(self, budget: Budget) -> dict[int, str]:
        near = self.near_ties(budget)
        return self.fates(budget) if near is None else fates_in_floats(self.problem, near)

    def blamed(self, budget: Budget) -> list[str]:
        places = {j: k for k, j in enumerate(self.columns)}
        terms = {
            name: [places[j] for j in term.columns if j in places]
            for name, term in self.problem.model.terms.items()
        }
        thresholds = [len(self.columns)]
        return blamed_terms(self._grouped_cone(budget), terms, thresholds, budget)

    def near_ties(self, budget: Budget) -> NearTies | None:
        part, tolerances = self.part, self.problem.tolerances[self.columns]
        if not tolerances.any():
            return None
        if (found := absorbed_near_ties(part.rows, part.found, tolerances, budget)) is None:
            return None
        aliased, moving = ([self.columns[k] for k in ks] for ks in (found.aliased, found.moving))
        return NearTies(part.spread(found.separated, len(self.problem.cone.rows)), aliased, moving)
