"""Epochs of the single-sample rule that hand over every update."""

from collections.abc import Iterator

import numpy as np

from novikoff.core.compiled.primitives import frozen, operand
from novikoff.core.rows.block import cell_count
from novikoff.core.types import Array, Matrix
from novikoff.perceptron.compiled.logged import PlainRule, Updates, logged_sweep
from novikoff.perceptron.online import OverflowInTraining
from novikoff.perceptron.orders import rows_per_call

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
