"""The perceptron rule with a record of each update, and the vote that such a record allows."""

from typing import NamedTuple

import numpy as np

from novikoff.core.compiled.jit import compiled_unless_small
from novikoff.core.compiled.primitives import Operand, axpy, serial_dot
from novikoff.core.types import Array


class PlainRule(NamedTuple):
    steps: Array  # what a mistake on each row adds of it, sign included
    constant: float  # the value appended to each row; 0 without an intercept
    margin: float
    ties_negative: bool  # whether a negative row passes on a tie


class Updates(NamedTuple):
    indices: Array  # of the rows, within the order in which they were presented
    scores: Array  # w·x + b, before the update
    weights: Array  # after it; no columns unless they were asked for


@compiled_unless_small(lambda X, order, rule, w, log: len(order) * (8 + len(w) / 4))
def logged_sweep(
    X: Operand, order: Array, rule: PlainRule, w: Array, log: Updates
) -> tuple[int, int]:
    """Present rows until the log is full. w ends with the intercept.

    Returns (rows presented, updates), or (-1, 0) on overflow.
    """
    steps, constant, margin, ties_negative = rule
    logged = 0
    for offset in range(len(order)):
        i = order[offset]
        score = serial_dot(X, i, w) + w[-1]
        if not np.isfinite(score):
            return -1, 0
        signed = score if steps[i] > 0 else -score
        passes = signed > margin or (ties_negative and steps[i] < 0 and signed == margin)
        if steps[i] != 0 and not passes:
            axpy(X, i, steps[i], w)
            w[-1] += steps[i] * constant
            log.indices[logged] = offset
            log.scores[logged] = score
            for j in range(log.weights.shape[1]):
                log.weights[logged, j] = w[j]
            logged += 1
            if logged == len(log.indices):
                return offset + 1, logged
    return len(order), logged


@compiled_unless_small(lambda products, columns, *_: len(products) * len(columns))
def count_votes(products: Array, columns: Array, steps: Array, votes: Array, out: Array) -> None:
    """Replay the updates on each row's products with the stored rows, summing the votes."""
    for i in range(len(products)):
        score, total = 0.0, 0
        for k in range(len(steps)):
            score += steps[k] * products[i, columns[k]]
            total += votes[k] if score > 0 else -votes[k]
        out[i] = total
