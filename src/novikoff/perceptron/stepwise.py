"""The driver for runs with a penalty, or with rows held out: one epoch at a time, in memory."""

import numpy as np

from novikoff.core.rows.block import cell_count
from novikoff.core.types import Array
from novikoff.perceptron.online import WORK_PER_CALL, Examples
from novikoff.perceptron.perceptrons import Perceptrons


def _row_work(examples: Examples, perceptrons: Perceptrons) -> int:
    work = 8 + cell_count(examples.X) // len(examples.codes)
    # After each row, L1 shrinkage and a penalised average both visit every weight.
    if any(state.record["l1_ratio"][0] or len(state.total) for state in perceptrons.penalties):
        work += examples.X.shape[1]
    return work


class Stepwise:
    """Passes over rows in memory for the one model in `active`, with a pause after each."""

    def __init__(
        self,
        examples: Examples,
        perceptrons: Perceptrons,
        active: Array,
        permutation: Array | None,
        held_out: Array | None,
    ) -> None:
        self.examples = examples
        self.perceptrons = perceptrons
        self.active = active
        self.permutation = permutation
        self.held_out = held_out
        self.quota = max(1, WORK_PER_CALL // (4 * _row_work(examples, perceptrons)))
        self.order = np.arange(len(examples.codes))  # of all the rows
        self.training_order = self.order  # of those that are not held out
        self.offset = 0  # within `training_order`

    def _begin_epoch(self) -> None:
        if self.permutation is not None:
            self.order = self.order[self.permutation]
        self.training_order = self.order
        if self.held_out is not None:
            self.training_order = self.order[~self.held_out[self.order]]

    def advance(self, last_epoch: int) -> bool:
        """Do a bounded piece of work. True at the end of every epoch."""
        if self.offset == 0:
            self._begin_epoch()
        part = self.training_order[self.offset : self.offset + self.quota]
        self.perceptrons.present(self.examples, part, self.active)
        self.offset += len(part)
        if self.offset < len(self.training_order):
            return False
        self.perceptrons.close_epoch(self.active, len(self.training_order))
        self.offset = 0
        return True
