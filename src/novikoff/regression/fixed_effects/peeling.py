"""The separated rows of constraints with levels, whose columns stay sparse.

Rows that cancel are *tight*: zero throughout the cone, like the equalities, and like any row in
their span. Floats propose tight rows until the others have a separator. `Span` proves each step.
"""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

import numpy as np

from novikoff.core.budget import Budget
from novikoff.core.types import Array
from novikoff.regression.fixed_effects.constraints import Grouped
from novikoff.regression.fixed_effects.forest import TooEntangled
from novikoff.regression.fixed_effects.span import Direction, RowWeights, Span
from novikoff.separable.prove.hyperplane import Vector
from novikoff.separable.prove.numbers import IntegerColumns, as_floats
from novikoff.separable.prove.one_signed import Round, peel_one_signed
from novikoff.separable.prove.peeling import Peeled, Weights, folded, peel

MOST_WRITTEN_OUT = 2000  # columns, up to which the dense method can take over
LIGHTEST = 1e-7  # a float weight that can stand the exact correction
MOST_ATTEMPTS = 6


@dataclass(frozen=True)
class GroupedPeeled:
    peeled: Peeled
    span: Span | None  # of the tight rows; None if the dense method took over


@dataclass(frozen=True)
class _Conflict:
    weights: RowWeights
    rows: Array  # the inequalities that it proved tight


def _one_signed_rounds(rows: Grouped, budget: Budget) -> tuple[list[Round], Array]:
    """A group with one outcome goes at once, and may leave others so. Also gives the rows left."""
    rounds, left = peel_one_signed(rows.signs(), budget)
    return rounds, left[left < len(rows)]  # without the equalities' second copies


def _with_rounds(
    direction: Direction, rounds: list[Round], rows: Grouped, columns: IntegerColumns
) -> Direction:
    """A round's columns are zero on the rows of later ones, so it can outweigh them on its own."""
    for step in reversed(rounds):
        peeled = rows.take(step.rows)
        scores = direction.scores(peeled, columns)
        weight = 2 * max(np.abs(scores).max(), np.abs(direction.levels).max()) + 1
        covariates, levels = np.split(step.signs.astype(object), [rows.n_covariates])
        direction = Direction(
            direction.covariates + weight * covariates, direction.levels + weight * levels
        )
    return direction


def _as_vector(direction: Direction, columns: IntegerColumns) -> Vector:
    pairs = enumerate(zip(direction.covariates, columns.units))
    vector = {j: weight / unit for j, (weight, unit) in pairs if weight}
    first = len(direction.covariates)
    levels = np.flatnonzero(direction.levels).tolist()
    return vector | {first + g: Fraction(direction.levels[g]) for g in levels}


def sharpened(rows: Grouped, span: Span) -> Grouped:
    """The same problem to within rounding, on covariates that are far from dependent."""
    axes = span.covariate_axes(in_turn=True)
    X = np.column_stack([as_floats(axis.scores(rows, span.columns))[0] for axis in axes])
    return replace(rows, X=X)


def _confirm_conflict(
    rows: Grouped, residuals: Array, columns: IntegerColumns, budget: Budget
) -> tuple[_Conflict, Span] | None:
    """Round the floats' weights to integers, and cancel what they leave on a sparse basis."""
    from novikoff.regression.fixed_effects.newton import fit_grouped  # SciPy is slow to import

    held = np.arange(len(rows))
    for attempt in range(MOST_ATTEMPTS):
        sides = rows.sides[held]
        is_weighty = (residuals * sides > LIGHTEST) | (sides == 0)
        held, residuals = held[is_weighty], residuals[is_weighty]
        support = rows.take(held)
        inequalities = np.flatnonzero(support.sides)
        if not len(inequalities):
            return None
        span = Span(support, columns, budget)
        scale = min(2.0**40, 2.0**60 / np.abs(residuals).sum())
        rounded = np.rint(residuals * scale).astype(np.int64)
        correction = span.cancelling(support, rounded)
        weights = RowWeights(rounded + correction.whole, correction.extra)
        if (weights.signed_floors(support.sides)[inequalities] > 0).all():
            return _Conflict(weights.spread(held, len(rows)), held[inequalities]), span
        if attempt and rows.n_covariates:
            support = sharpened(support, span)
        residuals = fit_grouped(support, budget).residuals
    return None


class _Search:
    """On rows that no one-signed column separates."""

    def __init__(self, rows: Grouped, columns: IntegerColumns, budget: Budget) -> None:
        self.rows, self.columns, self.budget = rows, columns, budget
        self.held = rows.sides == 0  # the span's own rows
        self.tight = self.held.copy()  # those, and the others that lie in it
        self.span = Span(rows.take(np.flatnonzero(self.held)), columns, budget)
        self.conflicts: list[_Conflict] = []

    def run(self) -> Direction:
        """Ends with a direction that is zero on the tight rows, and separates all the others."""
        from novikoff.regression.fixed_effects.newton import fit_grouped  # SciPy is slow to import

        rows = self.rows
        while True:
            if self.held.any():
                undecided = np.flatnonzero(~self.tight)
                self.tight[undecided] = self.span.holds(rows.take(undecided))
            if self.tight.all():
                return Direction(
                    np.zeros(rows.n_covariates, object), np.zeros(rows.n_levels, object)
                )
            kept = np.flatnonzero(self.held | ~self.tight)
            problem = replace(rows, sides=rows.sides * ~self.held).take(kept)
            fit = fit_grouped(problem, self.budget)
            open_rows = np.flatnonzero(problem.sides)
            if ((fit.scores * problem.sides)[open_rows] > 0.5).all():
                direction, others = self.span.normal_near(fit.w), problem.take(open_rows)
                if (direction.scores(others, self.columns) * others.sides > 0).all():
                    return direction
            confirmed = _confirm_conflict(problem, fit.residuals, self.columns, self.budget)
            if confirmed is None:
                raise TooEntangled
            found, self.span = confirmed
            conflict = _Conflict(found.weights.spread(kept, len(rows)), kept[found.rows])
            self.conflicts.append(conflict)
            self.held[conflict.rows] = self.tight[conflict.rows] = True

    def weights(self, positions: Array, budget: Budget) -> Weights:
        """Under which all the tight rows cancel. Each conflict outweighs the later ones."""
        sides, self.span.budget = self.rows.sides, budget
        inside = np.flatnonzero(self.tight & ~self.held)
        ones = sides[inside].astype(np.int64)
        total = self.span.cancelling(self.rows.take(inside), ones)
        total = total.spread(np.flatnonzero(self.held), len(sides))
        total.whole[inside] = ones
        for conflict in reversed(self.conflicts):
            have = total.signed_floors(sides)[conflict.rows]
            gain = conflict.weights.signed_floors(sides)[conflict.rows]
            times = max(0, int((-have // gain).max())) + 1
            extra = dict(total.extra)
            for row, value in conflict.weights.extra.items():
                extra[row] = extra.get(row, 0) + times * value
            total = RowWeights(total.whole + times * conflict.weights.whole.astype(object), extra)
        signs = np.where(sides < 0, -1, 1)
        extra = {int(positions[row]): value * int(signs[row]) for row, value in total.extra.items()}
        return Weights(extra, (total.whole * signs)[self.tight].tolist())


def _by_spans(rows: Grouped, budget: Budget) -> GroupedPeeled:
    columns = IntegerColumns.of(rows.X, rows.decimals)
    rounds, left = _one_signed_rounds(rows, budget)
    search = _Search(rows.take(left), columns, budget)
    direction = _with_rounds(search.run(), rounds, rows, columns)
    separated = np.ones(len(rows), dtype=bool)
    separated[left[search.tight]] = False
    peeled = Peeled(separated, _as_vector(direction, columns), partial(search.weights, left))
    return GroupedPeeled(peeled, search.span)


def can_be_written_out(rows: Grouped) -> bool:
    return rows.n_covariates + len(np.unique(rows.levels)) <= MOST_WRITTEN_OUT


def peel_grouped(rows: Grouped, budget: Budget) -> GroupedPeeled:
    try:
        return _by_spans(rows, budget)
    except TooEntangled:
        if not can_be_written_out(rows):
            raise
    constraints, places = rows.written_out()
    peeled = folded(peel(constraints, budget), rows.sides)
    vector = {int(places[j]): value for j, value in peeled.vector.items()}
    return GroupedPeeled(replace(peeled, vector=vector), None)
