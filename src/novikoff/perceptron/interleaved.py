"""The driver for many models on sparse rows, whose weights are stored column by column."""

import numpy as np

from novikoff.core.rows.block import cell_count
from novikoff.core.types import Array
from novikoff.perceptron.compiled.epochs import close_epoch
from novikoff.perceptron.compiled.interleaved import interleaved_sweep
from novikoff.perceptron.online import ROW, WORK_PER_CALL, Examples
from novikoff.perceptron.perceptrons import Perceptrons


class Interleaved:
    """Repeated passes for a run of neighbouring models. Their W must be in Fortran order."""

    def __init__(
        self, examples: Examples, perceptrons: Perceptrons, active: Array, permutation: Array | None
    ) -> None:
        n_rows = len(examples.codes)
        self.examples = examples
        self.perceptrons = perceptrons
        self.active = active
        self.permutation = permutation
        self.rows = examples.for_kernels()
        self.order = np.arange(n_rows, dtype=ROW)
        self.offset = 0  # within the epoch
        self.row_work = max(8, cell_count(examples.X) // n_rows)

    def advance(self, last_epoch: int) -> bool:
        """Do a bounded piece of work. True at the end of `last_epoch`, or on a cause to stop."""
        rule, models, active = self.perceptrons.rule, self.perceptrons.models, self.active
        learners = self.perceptrons.learners(active, np.empty(0))._replace(W=models.W.T)
        scores = np.empty(active[-1] - active[0] + 1, dtype=models.W.dtype)
        quota = max(1, WORK_PER_CALL // (self.row_work * len(scores)))
        while quota > 0:
            if self.offset == 0 and self.permutation is not None:
                self.order = self.order[self.permutation]
            part = self.order[self.offset : self.offset + quota]
            self.examples.check_fault(interleaved_sweep(self.rows, part, learners, scores))
            quota -= len(part)
            self.offset = (self.offset + len(part)) % len(self.order)
            if self.offset == 0:
                has_cause = close_epoch(rule, models.records, active, len(self.order))
                if has_cause or models.records["epochs"][active[0]] >= last_epoch:
                    return True
        return False
