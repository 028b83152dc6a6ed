"""The weights under which all the tight constraints of some contests cancel."""

import math
from dataclasses import dataclass
from fractions import Fraction
from operator import truediv

import numpy as np

from novikoff.core.budget import Budget
from novikoff.core.rows.block import dense
from novikoff.core.rows.constraints import Constraints, Relation
from novikoff.core.types import Array
from novikoff.regression.directions.analysis import Problem
from novikoff.regression.families.contests import Contests
from novikoff.regression.fixed_effects.constraints import Grouped
from novikoff.regression.fixed_effects.peeling import GroupedPeeled
from novikoff.regression.fixed_effects.span import Span
from novikoff.separable.prove.hyperplane import Vector
from novikoff.separable.prove.numbers import IntegerColumns, exact_values, over_one_denominator
from novikoff.separable.prove.peeling import Weights, column_sums


@dataclass(frozen=True)
class Part:
    """Some of the constraints, on some of the columns, and their own verdict."""

    constraints: Array
    rows: Grouped
    found: GroupedPeeled

    def spread(self, mask: Array, n_constraints: int) -> Array:
        spread = np.zeros(n_constraints, dtype=bool)
        spread[self.constraints] = mask
        return spread

    @property
    def tight(self) -> Array:
        """Among its own rows."""
        return np.flatnonzero(~self.found.peeled.separated)

    def weights(self, budget: Budget) -> tuple[Array, dict[int, Fraction]]:
        """A whole number for each tight constraint, and fractions by place in the whole cone."""
        weights = self.found.peeled.exact_weights(budget)
        multiples = weights.multiples or np.abs(self.rows.sides[self.tight]).tolist()
        extra = {int(self.constraints[row]): value for row, value in weights.extra.items()}
        return np.array(multiples, dtype=object), extra


def _balanced(cone: Contests, is_plain: Array) -> Array:
    """For these constraints: each side of a contest weighs as many rows as the other has."""
    is_below = cone.signs < 0
    n_above, n_below = (
        np.bincount(cone.contests, is_plain & side).astype(np.int64)[cone.contests]
        for side in (~is_below, is_below)
    )
    return np.asarray(np.where(is_below, n_above, n_below) * is_plain)


def _column_sums(problem: Problem, whole: Array, extra: dict[int, Fraction]) -> list[Fraction]:
    """Of the signed rows under these weights, for the coefficients' columns."""
    cone, source, named = problem.cone, problem.source, list(problem.names)
    assert isinstance(cone, Contests)
    signs, places = np.where(cone.signs < 0, -1, 1), np.array(list(extra), dtype=np.intp)
    values = exact_values(dense(source.whole.X[cone.rows[places]]), source.decimals)
    sums = (np.array(list(extra.values()), dtype=object) * signs[places]) @ values[:, named]
    by_row = np.zeros(source.n_rows, dtype=whole.dtype)
    np.add.at(by_row, cone.rows, whole * signs)
    codes, sizes = np.where(by_row < 0, 0, 2), np.abs(by_row)
    for bit in range(int(sizes.max()).bit_length()):  # since rows are summed only with ±1
        rows = source.recoded(np.where((sizes >> bit) & 1, codes, 1), tuple(Relation))
        total = column_sums(Constraints(rows, np.array([-1, 0, 1, 0], dtype=np.int8), False))[0]
        sums += np.array([total[j] * 2**bit for j in named], dtype=object)
    return list(sums)


def _correction(cone: Contests, sums: list[Fraction], sample: Part, budget: Budget) -> Vector:
    """Weights on the sample that cancel these sums. Its own keep them from going below 0."""
    columns = IntegerColumns.of(sample.rows.X, sample.rows.decimals)
    span = Span(sample.rows.take(sample.tight), columns, budget)
    integers, denominator = over_one_denominator(map(truediv, sums, columns.units))
    places = sample.constraints[sample.tight].tolist()
    needed = dict.fromkeys(places, Fraction(0))
    no_levels = np.zeros(sample.rows.n_levels, dtype=np.int64)
    for k, value in span.cancelling_sums(no_levels, np.array(integers, object)).extra.items():
        needed[places[k]] = value / denominator * (int(span.rows.sides[k]) or 1)
    multiples, more = sample.weights(budget)
    own = {k: multiple + more.get(k, Fraction(0)) for k, multiple in zip(places, multiples)}
    times = max([0, *(math.ceil(-needed[k] / own[k]) for k in places if cone.signs[k])])
    return {k: needed[k] + times * own[k] for k in places}


def cancelling_weights(
    problem: Problem, varies: Array, part: Part, sample: Part | None, budget: Budget
) -> Weights:
    """`part` cancels the open columns where they vary, and the `sample` any other columns."""
    cone = problem.cone
    assert isinstance(cone, Contests)
    whole, (multiples, extra) = _balanced(cone, ~varies), part.weights(budget)
    if np.abs(multiples).max(initial=0) >= 2**32:  # a row's sum might overflow
        whole = whole.astype(object)
    whole[part.constraints[part.tight]] += multiples.astype(whole.dtype)
    if sample is not None:
        sums = _column_sums(problem, whole, extra)
        for k, weight in _correction(cone, sums, sample, budget).items():
            extra[k] = extra.get(k, 0) + weight
    is_tight = ~part.spread(part.found.peeled.separated, len(cone.rows))
    return Weights({k: v for k, v in extra.items() if v}, whole[is_tight].tolist())
