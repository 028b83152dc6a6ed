"""Epochs of the single-sample rule that hand over every update."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from novikoff._base.types import Array, Matrix
from novikoff.kernels.logged import logged_sweep
from novikoff.kernels.primitives import frozen, operand
from novikoff.rows.block import cell_count
from novikoff.solvers.online import WORK_PER_CALL, OverflowInTraining


class Updates(NamedTuple):
    places: Array  # in the epoch's order
    scores: Array  # w·x + b, before the update
    weights: Array  # after it; no columns unless they were asked for


class LoggedRule:
    """`steps` is η·y for each row. w ends with the intercept, and is moved in place."""

    def __init__(
        self, X: Matrix, steps: Array, w: Array, constant: float, margin: float = 0.0,
        ties_negative: bool = False, keep_weights: bool = False,
    ) -> None:  # fmt: skip
        self.data, self.w = (operand(X), frozen(steps)), w
        self.rule = float(constant), float(margin), ties_negative
        width = len(w) * keep_weights
        size = max(1, min(len(steps), 2**18 // (width + 1)))
        self.log = np.empty(size, dtype=np.int64), np.empty(size), np.empty((size, width))
        self.quota = max(1, WORK_PER_CALL * len(steps) // (4 * cell_count(X) + 1))

    def epoch(self, order: Array) -> Iterator[Updates]:
        start, (places, scores, history) = 0, self.log
        while start < len(order):
            part = order[start : start + self.quota]
            shown, k = logged_sweep(*self.data, part, *self.rule, self.w, *self.log)
            if shown < 0:
                raise OverflowInTraining
            if k:
                yield Updates(start + places[:k], scores[:k].copy(), history[:k].copy())
            start += shown
