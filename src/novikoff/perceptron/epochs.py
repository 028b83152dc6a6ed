"""The fastest driver: many epochs in one kernel call, for rows in memory and no penalty.

Python owns the outer loop, so that Ctrl-C and budgets get their turn.
"""

import numpy as np

from novikoff.core.compiled.jit import is_compiled
from novikoff.core.rows.block import cell_count, is_dense
from novikoff.core.types import Array, Matrix
from novikoff.perceptron.compiled.epochs import Orders, run_epochs
from novikoff.perceptron.compiled.records import CURSOR
from novikoff.perceptron.compiled.screen import Screen
from novikoff.perceptron.online import ROW, WORK_PER_CALL, Examples
from novikoff.perceptron.perceptrons import Perceptrons

SHORTLIST = 512  # rows that the screen sifts at a time


def _orders(n_rows: int, permutation: Array | None) -> Orders:
    if permutation is None:
        orders = Orders(np.empty(0, dtype=ROW), np.empty((1, n_rows), dtype=ROW))
    else:
        orders = Orders(permutation, np.empty((2, n_rows), dtype=ROW))
    orders.buffers[0] = np.arange(n_rows, dtype=ROW)
    return orders


def _screen(X: Matrix) -> Screen:
    """Only dense float64 rows are screened."""
    shortlist = np.empty(SHORTLIST, dtype=ROW)
    if is_dense(X) and X.dtype == np.float64:
        return Screen(np.empty(X.shape[1] + 1), np.empty(X.shape[0], dtype=np.float32), shortlist)
    return Screen(np.empty(0), np.empty(0, dtype=np.float32), shortlist)


class Epochs:
    """Repeated passes over rows in memory, for a group of models that keep step."""

    def __init__(
        self,
        examples: Examples,
        perceptrons: Perceptrons,
        active: Array,
        permutation: Array | None = None,
    ) -> None:
        n_rows = len(examples.codes)
        self.examples = examples
        self.perceptrons = perceptrons
        self.active = active
        self.rows = examples.for_kernels()
        self.orders = _orders(n_rows, permutation)
        self.screen = _screen(examples.X)
        self.cursor = np.zeros(1, dtype=CURSOR)
        self.ceilings = perceptrons.models.ceilings()
        self.row_work = max(8, cell_count(examples.X) // n_rows)

    def advance(self, last_epoch: int) -> bool:
        """Do a bounded piece of work. True at the end of `last_epoch`, or on a cause to stop."""
        quota = max(1, WORK_PER_CALL // (self.row_work * len(self.active)))
        if not is_compiled(run_epochs):  # one epoch may be small, and may be all that is needed
            quota = min(quota, len(self.examples.codes))
        learners = self.perceptrons.learners(self.active, self.ceilings)
        paused = run_epochs(
            self.rows, self.orders, learners, self.cursor, self.screen, last_epoch, quota
        )
        self.examples.check_fault(self.cursor["fault"][0])
        return paused
