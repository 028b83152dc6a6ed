"""The epochs of two-class perceptrons on rows in memory: shuffle, sweep, and count.

They pause after a bounded piece of work, so that Ctrl-C and budgets get their turn. A pause yields
True when a review is due: after the group's `last_epoch`, or after one that gives cause to stop.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from novikoff.core.compiled.jit import is_compiled
from novikoff.core.rows.block import is_dense
from novikoff.core.types import Array, Matrix
from novikoff.perceptron.compiled_epochs import Orders, close_epoch, run_epochs
from novikoff.perceptron.online import Examples, Models, make_rule
from novikoff.perceptron.orders import ROW, WORK_PER_CALL, all_rows, orders, pieces, rows_per_call
from novikoff.perceptron.perceptrons import Perceptrons
from novikoff.perceptron.records import CURSOR
from novikoff.perceptron.screen import Screen

CALL_WORK = 10**5  # what Python takes over one call, in multiply-adds
SHORTLIST = 512  # rows that the screen sifts at a time


@dataclass(eq=False)
class Group:
    """Models that keep step, and share each pass over the rows."""

    perceptrons: Perceptrons
    active: Array  # the indices of those that have not stopped
    last_epoch: int = 0  # before the next review

    @classmethod
    def of_one(cls, positive: int, n_features: int, fit_intercept: bool) -> "Group":
        """The perceptron of the theorem: η = 1, from zero."""
        models = Models.zeros([positive], n_features, np.float64)
        perceptron = Perceptrons(make_rule(constant=float(fit_intercept)), models)
        return cls(perceptron, np.zeros(1, dtype=np.int64))

    def close_epoch(self, n_rows: int) -> bool:
        """Returns whether a review is due."""
        rule, records = self.perceptrons.rule, self.perceptrons.models.records
        has_cause = close_epoch(rule, records, self.active, n_rows)
        return bool(has_cause or records["epochs"][self.active[0]] >= self.last_epoch)


def epochs(
    group: Group, examples: Examples, permutation: Array | None, held_out: Array | None = None
) -> Iterator[bool]:
    """With any rule. `held_out` flags rows that are shuffled with the others, but not presented."""
    perceptrons = group.perceptrons
    row_work = perceptrons.row_work(examples, group.active)
    work_since_pause = 0
    for order in orders(all_rows(len(examples.codes)), permutation):
        if held_out is not None:
            order = order[~held_out[order]]
        for piece in pieces(order, row_work * len(order)):
            if work_since_pause >= WORK_PER_CALL:
                work_since_pause = 0
                yield False
            perceptrons.present(examples, piece, group.active)
            work_since_pause += max(row_work * len(piece), CALL_WORK)
        if group.close_epoch(len(order)):
            work_since_pause = 0
            yield True


def compiled_epochs(group: Group, examples: Examples, permutation: Array | None) -> Iterator[bool]:
    """`epochs` for the plain sweep, many to a call: a small table's takes under a microsecond."""
    perceptrons, n_rows = group.perceptrons, len(examples.codes)
    rows, ceilings = examples.labelled(), perceptrons.models.ceilings()
    both_orders, screen = _orders(n_rows, permutation), _screen(examples.X)
    cursor = np.zeros(1, dtype=CURSOR)
    while True:
        quota = rows_per_call(1, perceptrons.row_work(examples, group.active))
        if not is_compiled(run_epochs):  # one epoch may be small, and may be all that is needed
            quota = min(quota, n_rows)
        learners = perceptrons.learners(group.active, ceilings)
        is_due = run_epochs(rows, both_orders, learners, cursor, screen, group.last_epoch, quota)
        examples.check_fault(cursor["fault"][0])
        yield is_due


def _orders(n_rows: int, permutation: Array | None) -> Orders:
    if permutation is None:
        return Orders(np.empty(0, dtype=ROW), all_rows(n_rows)[None])
    buffers = np.empty((2, n_rows), dtype=ROW)
    buffers[0] = all_rows(n_rows)
    return Orders(permutation, buffers)


def _screen(X: Matrix) -> Screen:
    """Only dense float64 rows are screened."""
    shortlist = np.empty(SHORTLIST, dtype=ROW)
    if is_dense(X) and X.dtype == np.float64:
        return Screen(np.empty(X.shape[1] + 1), np.empty(X.shape[0], dtype=np.float32), shortlist)
    return Screen(np.empty(0), np.empty(0, dtype=np.float32), shortlist)
