"""The perceptron rule with a record of each update, and the vote that such a record allows."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from novikoff.core.compiled.jit import compiled_unless_small
from novikoff.core.compiled.primitives import Operand, axpy, frozen, operand, serial_dot
from novikoff.core.rows.block import cell_count
from novikoff.core.types import Array, Matrix
from novikoff.perceptron.online import OverflowInTraining
from novikoff.perceptron.orders import rows_per_call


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


LOGGED_VALUES = 2**18  # held at a time


class LoggedRule:
    """`steps` is η·y for each row. w ends with the intercept, and is moved in place."""

    def __init__(
        self,
        X: Matrix,
        steps: Array,
        w: Array,
        constant: float,
        margin: float = 0.0,
        ties_negative: bool = False,
        keep_weights: bool = False,
    ) -> None:
        self.X = operand(X)
        self.w = w
        self.rule = PlainRule(frozen(steps), float(constant), float(margin), ties_negative)
        width = len(w) if keep_weights else 0
        size = max(1, min(len(steps), LOGGED_VALUES // (width + 1)))
        self.log = Updates(np.empty(size, dtype=np.int64), np.empty(size), np.empty((size, width)))
        self.quota = rows_per_call(len(steps), 4 * cell_count(X))

    def epoch(self, order: Array) -> Iterator[Updates]:
        """The updates of one pass, some at a time. Their indices are within `order`."""
        log = self.log
        offset = 0
        while offset < len(order):
            part = order[offset : offset + self.quota]
            presented, logged = logged_sweep(self.X, part, self.rule, self.w, log)
            if presented < 0:
                raise OverflowInTraining
            if logged:
                yield Updates(
                    indices=offset + log.indices[:logged],
                    scores=log.scores[:logged].copy(),
                    weights=log.weights[:logged].copy(),
                )
            offset += presented
