"""Perceptrons in training. `present` picks the plain, interleaved or penalised sweep."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from novikoff.core.rows.block import cell_count
from novikoff.core.types import Array
from novikoff.perceptron.interleaved import interleaved_sweep
from novikoff.perceptron.online import Examples, Models
from novikoff.perceptron.orders import ROW
from novikoff.perceptron.penalised import PENALTY, PenaltyState, penalised_sweep
from novikoff.perceptron.records import CURSOR, Learners
from novikoff.perceptron.rule import sweep


class Weights(NamedTuple):
    """Of one two-class model."""

    coef: Array
    intercept: float


def start_penalty(models: Models, m: int, alpha: float, l1_ratio: float) -> PenaltyState:
    """The state of a penalty that begins at model m's present weights."""
    w = models.W[m].astype(np.float64)
    is_live = w != 0
    record = np.zeros(1, dtype=PENALTY)
    record["alpha"] = alpha
    record["l1_ratio"] = l1_ratio
    record["scale"] = 1.0
    record["squares"] = (w * w).sum()
    record["magnitudes"] = np.abs(w).sum()
    record["listed"] = is_live.sum()
    lagged = models.lagged[m]
    return PenaltyState(
        record=record,
        paid=np.zeros(len(w)),
        total=models.records["seen"][m] * w[: len(lagged)] - lagged,
        live=np.argsort(~is_live, kind="stable"),
        is_live=is_live,
    )


@dataclass
class Perceptrons:
    """A rule, the models that follow it, and a penalty for each model or for none.

    Until `settle`, a penalised model's row of W lacks its penalty's factor `scale`.
    """

    rule: Array
    models: Models
    penalties: list[PenaltyState] = field(default_factory=list)
    interleaved: bool = False  # for many models on sparse rows; W must be in Fortran order

    def learners(self, active: Array, ceilings: Array) -> Learners:
        models = self.models
        return Learners(self.rule, models.records, active, models.W, models.lagged, ceilings)

    def present(self, examples: Examples, order: Array, active: Array) -> None:
        """Show some rows once to the active models, without ending an epoch."""
        rows, models = examples.labelled(), self.models
        order = order.astype(ROW, copy=False)
        if self.penalties:
            for m in active.tolist():
                record, penalty = models.records[m : m + 1], self.penalties[m]
                fault = penalised_sweep(rows, order, self.rule, record, models.W[m], penalty)
                examples.check_fault(fault)
        elif self.interleaved:
            learners = self.learners(active, np.empty(0))._replace(W=models.W.T)
            scores = np.empty(active[-1] - active[0] + 1, dtype=models.W.dtype)
            examples.check_fault(interleaved_sweep(rows, order, learners, scores))
        else:
            cursor = np.zeros(1, dtype=CURSOR)
            sweep(rows, order, self.learners(active, models.ceilings()), cursor)
            examples.check_fault(cursor["fault"][0])

    def row_work(self, examples: Examples, active: Array) -> int:
        """About the multiply-adds that it takes to present one row."""
        work = max(8, cell_count(examples.X) // len(examples.codes))
        if self.penalties:
            # After each row, L1 shrinkage and a penalised average both visit every weight.
            penalty = self.penalties[active[0]]
            if penalty.record["l1_ratio"][0] or len(penalty.total):
                work += examples.X.shape[1]
            work *= 4
        return work * len(active)

    def _scale(self, m: int) -> float:
        return float(self.penalties[m].record["scale"][0]) if self.penalties else 1.0

    def weights(self, m: int) -> Weights:
        """A copy of model m's true weights."""
        return Weights(self.models.W[m] * self._scale(m), self.models.records["intercept"][m])

    def settle(self) -> None:
        """End the penalties, so that `models` holds the true weights and their average."""
        models = self.models
        for m, penalty in enumerate(self.penalties):
            w = models.W[m]
            w *= self._scale(m)
            models.lagged[m] = models.records["seen"][m] * w[: len(penalty.total)] - penalty.total
        self.penalties = []
