"""Hyperplanes with few errors, by reweighting the squared hinge toward a count."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from novikoff._base.budget import Budget
from novikoff._base.types import Array
from novikoff.solvers.design import Design
from novikoff.solvers.squared_hinge import hinge_steps

POWERS = (0, 1, 1, 1, 1, 1.5, 1.5, 2, 2, 2, 2, 2.5, 2.5, 3, 3, 3, 4, 4)  # of 1/gap, round by round


def reweighted_planes(
    design: Design, signs: Array, weights: Array, budget: Budget
) -> Iterator[Array]:
    """Weights of 1/gap turn the square into the hinge, and 1/gap² on into nearly a count."""
    v, gaps = np.zeros(design.width), np.ones(len(signs))
    steps_per_round = 5 if design.narrow else 40
    for power in POWERS:
        emphasis = weights / (1 + np.maximum(gaps, 0)) ** power
        for _ in islice(hinge_steps(design, signs, emphasis, 1, v), steps_per_round):
            budget.spend()
        gaps = 1 - signs * design.times(v)
        yield design.raw(v)
