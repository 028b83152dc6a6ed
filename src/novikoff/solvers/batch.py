"""The batch rule: gradient descent on the perceptron criterion."""

from collections.abc import Iterator

import numpy as np

from novikoff._base.types import Array
from novikoff.solvers.design import Design
from novikoff.solvers.online import OverflowInTraining


def due_an_update(signs: Array, scores: Array, margin: object, ties_negative: bool) -> Array:
    """A tie is a mistake, except that the 0/1 form lets a negative row pass on one."""
    signed = signs * scores
    return (signed < margin) | ((signed == margin) & ((signs > 0) | (not ties_negative)))


def batch_steps(
    design: Design, signs: Array, weights: Array, w: Array, eta: float, margin: float,
    inverse: bool = False, ties_negative: bool = False,
) -> Iterator[tuple[Array, float]]:  # fmt: skip
    """Moves w in place. Yields the mistakes, and the criterion before the step; ends on none."""
    k = 0
    while True:
        with np.errstate(all="ignore"):
            scores = design.times(w)
            wrong = due_an_update(signs, scores, margin, ties_negative) & (weights > 0)
            k += 1
            w += (eta / k if inverse else eta) * design.transposed_times(signs * weights * wrong)
            criterion = float((weights * wrong) @ (margin - signs * scores))
        if not (np.isfinite(scores).all() and np.isfinite(w).all()):
            raise OverflowInTraining
        if not wrong.any():
            return
        yield np.flatnonzero(wrong), criterion
