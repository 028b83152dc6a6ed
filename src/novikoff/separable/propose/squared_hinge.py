"""The inequality criterion Σ max(0, b − z·w)², by conjugate gradients (Polak and Ribière)."""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from novikoff.core.budget import report_progress
from novikoff.core.rows.augmented import AugmentedRows
from novikoff.core.types import Array


def exact_step(gaps: Array, rates: Array, weights: Array) -> float:
    """The least t ≥ 0 that minimises Σ weight·max(0, gap − t·rate)²."""
    active = (gaps > 0) | ((gaps == 0) & (rates < 0))
    crossing = np.flatnonzero(np.where(active, rates > 0, rates < 0))
    crossing = crossing[np.argsort(gaps[crossing] / rates[crossing])]
    knots = np.r_[0, gaps[crossing] / rates[crossing], np.inf]
    # Between knots the slope is t·curve − pull; each knot adds a row's terms or takes them away.
    change = np.where(active[crossing], -1, 1)

    def by_piece(terms: Array) -> Array:
        return np.cumsum(np.r_[terms[active].sum(), change * terms[crossing]])

    pull = by_piece(weights * rates * gaps)
    curve = by_piece(weights * rates * rates)
    rising = knots[1:-1] * curve[:-1] >= pull[:-1] - 1e-15 * abs(pull[0])
    piece = int(rising.argmax()) if rising.any() else len(crossing)
    best = pull[piece] / curve[piece] if curve[piece] > 1e-15 * curve[0] else knots[piece]
    return float(np.clip(best, knots[piece], knots[piece + 1]))


def _preconditioner(rows: AugmentedRows, active_weights: Array) -> Callable[[Array], Array]:
    """The inverse curvature of the current piece, where that is affordable."""
    if not rows.narrow:
        return lambda gradient: gradient
    values, V = np.linalg.eigh(rows.gram(active_weights))
    kept = values > 1e-13 * values[-1]
    # Flat directions matter again as soon as other rows become active.
    inverse = 1 / np.where(kept, values, values[-1] or 1)
    return lambda gradient: V @ (inverse * (gradient @ V))


def hinge_steps(
    rows: AugmentedRows, signs: Array, weights: Array, b: float, v: Array
) -> Iterator[float]:
    """Moves v in place, in the rows' coordinates, yielding the gradient's size first."""
    shares = weights / weights.sum()
    restart_every = 4 if rows.narrow else min(rows.width, 200)
    direction = previous = np.zeros(rows.width)
    slope = 1.0
    for step in itertools.count():
        gaps = b - signs * rows.times(v)
        downhill = rows.transposed_times(signs * shares * np.maximum(gaps, 0))
        yield float(np.abs(downhill).max())
        restart = step % restart_every == 0 or not slope
        if restart:
            precondition = _preconditioner(rows, shares * (gaps > 0))
        scaled = precondition(downhill)
        carry = 0.0 if restart else max(0.0, float(scaled @ (downhill - previous) / slope))
        direction = scaled + carry * direction
        previous = downhill
        slope = float(scaled @ downhill)
        v += exact_step(gaps, signs * rows.times(direction), shares) * direction


class HingeMinimum(NamedTuple):
    w: Array  # on the data's own columns, with the intercept last
    steps: int
    converged: bool


def minimise_squared_hinge(
    rows: AugmentedRows, signs: Array, weights: Array, b: float, tol: float, max_iter: int
) -> HingeMinimum:
    """Descend from zero until the gradient falls below tol·b, or for `max_iter` steps."""
    v = np.zeros(rows.width)
    gradients = hinge_steps(rows, signs, weights, b, v)
    for step, gradient in zip(range(max_iter + 1), gradients):
        report_progress(f"step {step:,}")
        if gradient <= tol * b:
            return HingeMinimum(rows.raw(v), max(step, 1), converged=True)
    return HingeMinimum(rows.raw(v), max_iter, converged=False)
