"""The batch rule: gradient descent on the perceptron criterion."""

import itertools
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from novikoff.core.rows.augmented import AugmentedRows
from novikoff.core.types import Array
from novikoff.perceptron.online import OverflowInTraining


def due_an_update(
    signs: Array, scores: Array, margin: float | Fraction, ties_negative: bool
) -> Array:
    """A tie is a mistake, except that the 0/1 form lets a negative row pass on one."""
    signed = signs * scores
    tied = signed == margin
    if ties_negative:
        tied &= signs > 0
    due: Array = (signed < margin) | tied
    return due


def batch_steps(
    design: AugmentedRows,
    signs: Array,
    weights: Array,
    w: Array,
    eta: float,
    margin: float,
    inverse: bool = False,
    ties_negative: bool = False,
) -> Iterator[tuple[Array, float]]:
    """Moves w in place. Yields each epoch's mistakes, and the criterion before its step."""
    for k in itertools.count(1):
        step = eta / k if inverse else eta
        with np.errstate(all="ignore"):
            scores = design.times(w)
            wrong = due_an_update(signs, scores, margin, ties_negative) & (weights > 0)
            w += step * design.transposed_times(signs * weights * wrong)
            criterion = float((weights * wrong) @ (margin - signs * scores))
        if not (np.isfinite(scores).all() and np.isfinite(w).all()):
            raise OverflowInTraining
        yield np.flatnonzero(wrong), criterion
