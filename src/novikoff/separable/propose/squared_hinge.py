"""The inequality criterion Σ max(0, b − z·w)², and its minimum by conjugate gradients.

The Newton solvers, for many dense columns and for rows with levels, build on `SquaredHinge` too.
"""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

import numpy as np

from novikoff.core.budget import report_progress
from novikoff.core.rows.augmented import AugmentedRows
from novikoff.core.types import Array


class Operator(Protocol):
    """Rows that are known only by their products."""

    def times(self, v: Array) -> Array: ...

    def transposed_times(self, values: Array) -> Array: ...


class SquaredHinge:
    """½Σ weight·max(0, target − sign·x·v)² + ½·ridge·‖v‖², at a point v that moves in place.

    An equality has no max, since it may miss its target on either side.
    """

    def __init__(
        self,
        rows: Operator,
        v: Array,
        signs: Array | float = 1.0,
        targets: Array | float = 1.0,
        weights: Array | float = 1.0,
        is_equality: Array | np.bool_ = np.False_,
    ) -> None:
        self.rows, self.v, self.signs, self.weights = rows, v, signs, weights
        self.targets, self.is_equality, self.ridge = targets, is_equality, 0.0
        self._least_miss = np.where(is_equality, -np.inf, 0.0)
        self.scores = signs * rows.times(v)

    def active(self) -> Array:
        """The mask of the rows that add to the criterion."""
        return np.asarray((self.scores < self.targets) | self.is_equality)

    def misses(self, scores: Array) -> Array:
        """What the criterion squares, if the rows had these scores."""
        return np.asarray(np.maximum(self.targets - scores, self._least_miss))

    def residuals(self) -> Array:
        """Weights for the rows x. At a minimum with no ridge, they cancel the rows."""
        return np.asarray(self.signs * self.weights * self.misses(self.scores))

    def downhill(self) -> Array:
        """Minus the gradient."""
        downhill = self.rows.transposed_times(self.residuals())
        return downhill - self.ridge * self.v if self.ridge else downhill

    def move(self, direction: Array) -> None:
        """As far that way as the line search says."""
        rates = self.signs * self.rows.times(direction)
        length = self.line_search(direction, rates)
        self.v += length * direction
        self.scores += length * rates

    def line_search(self, direction: Array, rates: Array) -> float:
        """The least t ≥ 0 that minimises the criterion, as each gap becomes gap − t·rate."""
        gaps = self.targets - self.scores
        active = self.active() | ((gaps == 0) & (rates < 0))
        crossing = np.flatnonzero(np.where(active, rates > 0, rates < 0) & ~self.is_equality)
        crossing = crossing[np.argsort(gaps[crossing] / rates[crossing])]
        knots = np.r_[0, gaps[crossing] / rates[crossing], np.inf]
        # Between knots the slope is t·curve − pull; each knot adds a row's terms or removes them.
        change = np.where(active[crossing], -1, 1)

        def by_piece(terms: Array) -> Array:
            return np.cumsum(np.r_[terms[active].sum(), change * terms[crossing]])

        pull = by_piece(self.weights * rates * gaps)
        curve = by_piece(self.weights * rates * rates)
        if self.ridge:
            pull -= self.ridge * (self.v * direction).sum()
            curve += self.ridge * (direction**2).sum()
        rising = knots[1:-1] * curve[:-1] >= pull[:-1] - 1e-15 * abs(pull[0])
        piece = int(rising.argmax()) if rising.any() else len(crossing)
        best = pull[piece] / curve[piece] if curve[piece] > 1e-15 * curve[0] else knots[piece]
        return float(np.clip(best, knots[piece], knots[piece + 1]))


def _inverse_curvature(rows: AugmentedRows, active_weights: Array) -> Callable[[Array], Array]:
    """That of the current piece, where it is affordable."""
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
    """Polak and Ribière's steps. Each yields the gradient's size, and then moves v in place."""
    shares = weights / weights.sum()
    restart_every = 4 if rows.narrow else min(rows.width, 200)
    direction = previous = np.zeros(rows.width)
    slope = 1.0
    for step in itertools.count():
        criterion = SquaredHinge(rows, v, signs, b, shares)  # anew, so that no rounding builds up
        downhill = criterion.downhill()
        yield float(np.abs(downhill).max())
        restart = step % restart_every == 0 or not slope
        if restart:
            precondition = _inverse_curvature(rows, shares * criterion.active())
        scaled = precondition(downhill)
        carry = 0.0 if restart else max(0.0, float(scaled @ (downhill - previous) / slope))
        direction = scaled + carry * direction
        previous = downhill
        slope = float(scaled @ downhill)
        criterion.move(direction)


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
