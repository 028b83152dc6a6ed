"""The running state of an argmax learner, and its epoch."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import DTypeLike

from novikoff.core.compiled.primitives import Operand, frozen, operand
from novikoff.core.rows.block import cell_count, check_finite
from novikoff.core.types import Array, Matrix
from novikoff.perceptron.compiled.argmax import RUN, argmax_sweep
from novikoff.perceptron.online import UNWEIGHTED, OverflowInTraining
from novikoff.perceptron.orders import pieces


@dataclass(frozen=True)
class LinearMachine:
    """See `argmax_sweep`. Pickled estimators name this class by its module."""

    run: Array  # one RUN
    W: Array  # features by classes
    lagged: Array  # no rows unless the rule averages
    intercepts: Array
    averages: bool

    @classmethod
    def zeros(
        cls, width: int, n_classes: int, dtype: DTypeLike = np.float64, average: bool = False
    ) -> "LinearMachine":
        W, lagged = np.zeros((width, n_classes), dtype), np.zeros((width * average, n_classes))
        return cls(np.zeros(1, RUN), W, lagged, np.zeros((2, n_classes)), bool(average))

    def set_rule(self, largest_step: float | None, fit_intercept: bool) -> None:
        """With None the steps are constant, and else passive-aggressive."""
        self.run["largest_step"], self.run["constant"] = largest_step or 0, fit_intercept

    def reshaped(self, width: int, n_classes: int, places: Array | slice) -> "LinearMachine":
        """A copy that is cut or padded to a width, with the present classes at these places."""
        new = LinearMachine.zeros(width, n_classes, self.W.dtype, self.averages)
        for target, source in ((new.W, self.W), (new.lagged, self.lagged)):
            target[: len(source), places] = source[:width]
        new.intercepts[:, places] = self.intercepts
        return replace(new, run=self.run.copy())

    def resized(self, width: int) -> "LinearMachine":
        return self.reshaped(width, self.W.shape[1], slice(None))

    def weights(self, features: Array | slice = slice(None)) -> tuple[Array, Array]:
        """Those that predict, with the intercepts: the mean after each row seen, if it averages."""
        if not self.averages:
            return self.W[features], self.intercepts[0]
        share = -1 / max(1, int(self.run["seen"][0]))
        mean = self.lagged[features] * share
        mean += self.W[features]
        intercepts = self.intercepts[0] + share * self.intercepts[1]
        return mean.astype(self.W.dtype, copy=False), intercepts

    def present(self, rows: Operand, codes: Array, weights: Array, order: Array) -> None:
        scores = np.empty(self.W.shape[1], dtype=self.W.dtype)
        state = self.run, self.W, self.lagged, self.intercepts, scores
        if argmax_sweep(rows, codes, weights, order, *state):
            raise OverflowInTraining()

    def epoch(self, X: Matrix, codes: Array, order: Array, weights: Array = UNWEIGHTED) -> int:
        """Returns its mistakes. It comes back to Python often enough to hear Ctrl-C."""
        before, work = int(self.run["mistakes"][0]), cell_count(X) * self.W.shape[1]
        self.run["least_lead"] = np.inf
        try:
            for piece in pieces(order, work // 4):
                self.present(operand(X), frozen(codes), weights, piece)
        except OverflowInTraining:
            check_finite(X)
            raise
        return int(self.run["mistakes"][0]) - before
