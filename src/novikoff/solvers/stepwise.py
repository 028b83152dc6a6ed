"""One perceptron, an epoch at a time: for runs with a penalty, or with rows held out."""

import numpy as np

from novikoff._base.types import Array, Matrix
from novikoff.kernels.epochs import close_epoch
from novikoff.kernels.penalised import PENALTY, penalised_sweep
from novikoff.kernels.primitives import frozen, operand
from novikoff.rows.block import cell_count
from novikoff.solvers.online import ROW, WORK_PER_CALL, Models, raise_fault, sweep_once


class Penalty:
    """The state of a penalty on model m. Until `settle`, its row of W lacks the factor `scale`."""

    def __init__(self, alpha: float, l1_ratio: float, models: Models, m: int) -> None:
        self.models, self.m = models, m
        w = models.W[m].astype(np.float64)
        self.is_live = w != 0
        self.live = np.argsort(~self.is_live, kind="stable")
        start = (alpha, l1_ratio, 1.0, 0.0, (w * w).sum(), np.abs(w).sum(), self.is_live.sum())
        self.record = np.array([start], dtype=PENALTY)
        self.paid = np.zeros(len(w))
        lagged = models.lagged[m]
        self.total = models.records["seen"][m] * w[: len(lagged)] - lagged

    @property
    def scale(self) -> float:
        return float(self.record["scale"][0])

    def sweep(self, X: Matrix, codes: Array, weights: Array, order: Array, rule: Array) -> int:
        m, order = self.m, order.astype(ROW, copy=False)
        return penalised_sweep(
            operand(X), frozen(codes), frozen(weights), order, rule, self.models.records[m : m + 1],
            self.record, self.models.W[m], self.total, self.paid, self.live, self.is_live,
        )  # fmt: skip

    def settle(self) -> None:
        models, w = self.models, self.models.W[self.m]
        w *= self.scale
        models.lagged[self.m] = models.records["seen"][self.m] * w[: len(self.total)] - self.total


class Stepwise:
    """The interface of `online.Epochs`, pausing after every epoch."""

    def __init__(
        self, X: Matrix, codes: Array, rule: Array, models: Models, active: Array, weights: Array,
        permutation: Array | None, held_out: Array | None, penalty: Penalty | None,
    ) -> None:  # fmt: skip
        self.X, self.codes, self.weights, self.rule = X, codes, weights, rule
        self.models, self.active, self.penalty = models, active, penalty
        self.permutation, self.held_out = permutation, held_out
        self.order = self.training = np.arange(len(codes))
        self.pending = self.order[:0]
        self.row_work = 8 + cell_count(X) // len(codes)

    def advance(self, last_epoch: int) -> bool:
        if not len(self.pending):
            if self.permutation is not None:
                self.order = self.order[self.permutation]
            order, held_out = self.order, self.held_out
            self.training = self.pending = order if held_out is None else order[~held_out[order]]
        penalty, work = self.penalty, self.row_work
        if penalty and (penalty.record["l1_ratio"][0] or len(penalty.total)):
            work += self.X.shape[1]
        part, self.pending = np.split(self.pending, [max(1, WORK_PER_CALL // (4 * work))])
        if penalty is None:
            sweep_once(self.X, self.codes, self.weights, part, self.rule, self.models, self.active)
        elif fault := penalty.sweep(self.X, self.codes, self.weights, part, self.rule):
            raise_fault(self.X, fault - 1)
        if not len(self.pending):
            close_epoch(self.rule, self.models.records, self.active, len(self.training))
        return not len(self.pending)
