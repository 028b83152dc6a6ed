"""What the convergence proof says of a run: a ceiling over ‖w‖, and a floor under w·u."""

import math
from dataclasses import dataclass

import numpy as np

from novikoff.core.budget import Budget
from novikoff.core.rows.tasks import Task
from novikoff.core.types import Array
from novikoff.separable.prove.decide import decide
from novikoff.separable.prove.margin import Geometry, length_above, squared_radius
from novikoff.separable.prove.numbers import float_above, float_below, root_bracket
from novikoff.theorem.bounds import bound_for
from novikoff.theorem.rule import Rule

ROUNDING = 2.0**-48  # keeps an inequality true in floats where it is an equality


@dataclass(frozen=True, eq=False)
class Widest:
    """The widest separator, and what follows from it for one rule."""

    u: Array  # of length 1, with the intercept last
    margin: float  # γ, from below
    alpha: float  # every update brings w nearer to αu
    bound: float  # the most updates


@dataclass(frozen=True, eq=False)
class Envelope:
    start: Array  # with the intercept last
    eta: float
    update_margin: float
    radius: float  # R, from above
    widest: Widest | None  # None if the data is not separable

    def ceiling(self, corrections: Array | float, squared_sizes: Array | float) -> Array:
        """The most that ‖w‖ can be. The arguments are those of `runs.Totals`."""
        from_rows = self.eta * self.radius * np.sqrt(squared_sizes)
        from_margin = np.sqrt(2 * self.eta * self.update_margin * corrections)
        growth = np.hypot(from_rows, from_margin)
        return np.asarray(np.hypot(math.hypot(*self.start), growth) * (1 + ROUNDING))

    def floor(self, corrections: Array | float) -> Array:
        """The least that w·u can be, once so many rows have been added. It needs a separator."""
        assert self.widest is not None
        at_start = self.start @ self.widest.u
        gain = self.eta * self.widest.margin * corrections
        return np.asarray(at_start + gain - ROUNDING * (abs(at_start) + gain))


def _widest(task: Task, rule: Rule, batch: bool, budget: Budget) -> Widest | None:
    verdict = decide(task, budget)
    if verdict.vector is None:
        return None
    geometry = Geometry.of(task, verdict, budget)
    margin, square = geometry.margin, geometry.squared_radius
    if batch:  # its step is at worst n single steps, taken on a row n times as long
        square *= len(task)
    length = length_above(margin.vector)
    return Widest(
        u=np.array([float(margin.vector.get(j, 0) / length) for j in range(len(rule.start))]),
        margin=float_below(margin.lower),
        alpha=float_above((rule.eta * square + rule.margin) / margin.lower),
        bound=float_above(bound_for(Geometry(square, margin), rule)),
    )


def find_envelope(task: Task, rule: Rule, *, batch: bool, budget: Budget) -> Envelope:
    _, radius_above = root_bracket(squared_radius(task))
    return Envelope(
        start=np.array(rule.start, dtype=np.float64),
        eta=float(rule.eta),
        update_margin=float(rule.margin),
        radius=float_above(radius_above),
        widest=_widest(task, rule, batch, budget),
    )
