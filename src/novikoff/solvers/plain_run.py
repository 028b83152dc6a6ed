"""The plain rule of the theorem, run within a small budget: file order, η = 1, from zero."""

from dataclasses import dataclass, replace

import numpy as np

from novikoff._base.budget import Budget, report_progress
from novikoff._base.errors import Undecided
from novikoff._base.types import Array
from novikoff.kernels.epochs import close_epoch
from novikoff.rows.block import Block, cell_count
from novikoff.rows.source import MemorySource
from novikoff.rows.tasks import Task
from novikoff.solvers import online
from novikoff.solvers.standardising import standardised

WORK = 4 * 10**8  # values read, at most; some tenths of a second
MOST_EPOCHS = 100_000
_ONLY = np.zeros(1, dtype=np.int64)  # the one active model


@dataclass(frozen=True)
class PlainRun:
    finished: bool
    updates: int
    epochs: int  # with the last, clean one
    overflowed: bool = False


def _epoch_budget(cells: int) -> int:
    """A round number of epochs that fits in WORK."""
    epochs = max(1, min(MOST_EPOCHS, WORK // max(cells, 1)))
    unit = 10 ** (len(str(epochs)) - 1)
    return int(epochs // unit * unit)


def rescaled(task: Task) -> Task:
    """The task on standardised columns. Floats round them, so this is other data."""
    block = task.sample(len(task))
    whole = Block(standardised(block.X, task.fit_intercept), block.codes, range(len(block)))
    return replace(task, source=MemorySource(whole, task.source.schema, binary=True))


def _in_memory(task: Task, rule: Array, models: online.Models, budget: Budget) -> None:
    block = task.sample(len(task))
    X = block.X.astype(np.float64, copy=False)
    run = online.Epochs(X, block.codes, rule, models, _ONLY)
    while not run.advance(_epoch_budget(cell_count(X) + 4 * len(block))):
        budget.spend()
        report_progress(f"perceptron, epoch {models.records['epochs'][0]:,}")


def _one_pass(task: Task, rule: Array, models: online.Models, budget: Budget) -> None:
    for block in task.source.blocks():
        X, order = block.X.astype(np.float64, copy=False), np.flatnonzero(task.sides[block.codes])
        online.sweep_once(X, block.codes, online.UNWEIGHTED, order, rule, models, _ONLY)
        budget.spend()
    close_epoch(rule, models.records, _ONLY, len(task))


def plain_run(task: Task, budget: Budget) -> PlainRun:
    """A stream that is too large to hold gets one epoch."""
    rule = online.make_rule(constant=float(task.fit_intercept))
    models = online.Models.zeros([task.positive], task.n_features, np.dtype(np.float64))
    record = models.records[0]
    try:
        (_in_memory if task.at_hand else _one_pass)(task, rule, models, budget)
    except (online.OverflowInTraining, Undecided) as stop:
        overflowed = not isinstance(stop, Undecided)
        return PlainRun(False, int(record["updates"]), int(record["epochs"]), overflowed)
    return PlainRun(not record["last_mistakes"], int(record["updates"]), int(record["epochs"]))
