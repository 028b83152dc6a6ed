"""`near_ties` for rows with levels. Those are eliminated exactly, and the covariates judged."""

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from novikoff.core.budget import Budget
from novikoff.core.types import Array
from novikoff.regression.directions.flat import Flat, flat_of
from novikoff.regression.directions.near_ties import NearTies, near_ties, scaled_tolerances
from novikoff.regression.fixed_effects.constraints import Grouped
from novikoff.regression.fixed_effects.peeling import (
    GroupedPeeled,
    can_be_written_out,
    peel_grouped,
)
from novikoff.regression.fixed_effects.span import Direction, Span
from novikoff.separable.prove.numbers import IntegerColumns, as_floats, power_of_two
from novikoff.separable.prove.peeling import Peeled, peel

ALONG_A_PATH = 4  # eliminating a level adds the rounding of a few more rows


@dataclass(frozen=True)
class _Remainders:
    """What is left of each covariate once a span's levels are eliminated, scaled as `Flat` asks."""

    columns: IntegerColumns
    axes: list[Direction]
    scales: Array
    tolerances: Array

    @classmethod
    def of(cls, span: Span, peaks: Array, tolerances: Array) -> "_Remainders":
        scales, relative = scaled_tolerances(tolerances, peaks)
        return cls(
            span.columns, span.covariate_axes(in_turn=False), scales, ALONG_A_PATH * relative
        )

    def on(self, rows: Grouped) -> Array:
        values = np.empty(rows.X.shape)
        for j, (axis, unit) in enumerate(zip(self.axes, self.columns.units)):
            scores, exponent = as_floats(axis.scores(rows, self.columns))
            factor = unit * Fraction(self.scales[j]) / axis.covariates[j] / power_of_two(exponent)
            values[:, j] = scores * float(factor)
        return values


def _nearly_flat(span: Span, peaks: Array, tolerances: Array, budget: Budget) -> Flat | None:
    """None unless more covariates are dependent to within rounding than are so exactly."""
    remainders = _Remainders.of(span, peaks, tolerances)
    for rows in (span.rows.take(span.working_set), span.rows):
        flat = flat_of(remainders.on(rows), remainders.tolerances, budget)
        if len(flat.free) <= len(span.dependent_covariates):
            return None
    return flat


def _stay_separated(rows: Grouped, peeled: Peeled, tolerances: Array) -> bool:
    """Whether the separated rows are so by far more than rounding."""
    if not any(tolerances[j] for j in peeled.vector if j < rows.n_covariates):
        return True
    w, scale = np.zeros(rows.n_covariates + rows.n_levels), max(map(abs, peeled.vector.values()))
    w[list(peeled.vector)] = [float(value / scale) for value in peeled.vector.values()]
    covariates, levels = np.split(w, [rows.n_covariates])
    scores = (rows.X @ covariates + levels[rows.levels].sum(axis=1)) * rows.sides
    return bool((scores[peeled.separated] > 100 * tolerances @ np.abs(covariates)).all())


def _written_out(rows: Grouped, tolerances: Array, budget: Budget) -> NearTies | None:
    constraints, places = rows.written_out()
    n_covariates = rows.n_covariates
    padded = np.r_[tolerances, np.zeros(len(places) - n_covariates + 1)]
    levels_first = [*range(n_covariates, len(places)), *range(n_covariates)]
    found = near_ties(constraints, peel(constraints, budget), levels_first, padded, budget)
    if found is None:
        return None
    aliased, moving = ([j for j in js if j < n_covariates] for js in (found.aliased, found.moving))
    return NearTies(found.separated[: len(rows)], aliased, moving)


def absorbed_near_ties(
    rows: Grouped, found: GroupedPeeled, tolerances: Array, budget: Budget
) -> NearTies | None:
    """Its columns are the covariates. None if the exact answer plainly stands."""
    if found.span is None:
        return _written_out(rows, tolerances, budget)
    peaks = np.abs(rows.X).max(axis=0)
    if not found.span.dependent_covariates and not _nearly_flat(
        found.span, peaks, tolerances, budget
    ):
        return None
    whole = Span(rows, found.span.columns, budget)
    if near := _nearly_flat(whole, peaks, tolerances, budget):
        aliased = near.free
        kept = [j for j in range(rows.n_covariates) if j not in aliased]
        fewer = rows.with_covariates(kept)
        without = peel_grouped(fewer, budget)
        ties = absorbed_near_ties(fewer, without, tolerances[kept], budget) if kept else None
        if ties is None:
            moving = without.span.moving_covariates if without.span else []
            ties = NearTies(without.peeled.separated, [], moving)
        return NearTies(ties.separated, aliased, [kept[j] for j in ties.moving])
    near = _nearly_flat(found.span, peaks, tolerances, budget)
    if near is None and _stay_separated(rows, found.peeled, tolerances):
        return None
    if near is None and can_be_written_out(rows):
        return _written_out(rows, tolerances, budget)
    # Make the flat directions into covariates that are exactly zero wherever they nearly are.
    remainders = _Remainders.of(found.span, peaks, tolerances)
    flat = flat_of(remainders.on(found.span.rows), remainders.tolerances, budget)
    X, decimals = rows.X.copy(), rows.decimals.copy()
    X[:, flat.free], decimals[flat.free] = flat.scores(remainders.on(rows)), 0
    snapped = peel_grouped(replace(rows, X=X, decimals=decimals), budget)
    return NearTies(snapped.peeled.separated, whole.dependent_covariates, flat.moving)
