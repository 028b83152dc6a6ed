"""The plain rule of the theorem, run within a small budget: file order, η = 1, from zero."""

from dataclasses import dataclass, replace

import numpy as np

from novikoff.core.budget import Budget, report_progress
from novikoff.core.errors import Undecided
from novikoff.core.rows.block import Block, cell_count
from novikoff.core.rows.source import MemorySource
from novikoff.core.rows.standardising import standardised
from novikoff.core.rows.tasks import Task
from novikoff.perceptron.epochs import Group, compiled_epochs
from novikoff.perceptron.online import Examples, OverflowInTraining

WORK = 4 * 10**8  # values read, at most; some tenths of a second
MOST_EPOCHS = 100_000


@dataclass(frozen=True)
class PlainRun:
    finished: bool
    updates: int
    epochs: int  # with the last, clean one
    overflowed: bool = False


def _epoch_budget(cells: int, work: int) -> int:
    """A round number of epochs that fits in the work."""
    epochs = max(1, min(MOST_EPOCHS, work // max(cells, 1)))
    unit = 10 ** (len(str(epochs)) - 1)
    return int(epochs // unit * unit)


def rescaled(task: Task) -> Task:
    """The task on standardised columns. Floats round them, so this is other data."""
    block = task.sample(len(task))
    whole = Block(standardised(block.X, task.fit_intercept), block.codes, range(len(block)))
    return replace(task, source=MemorySource(whole, task.source.schema, binary=True))


def _in_memory(task: Task, group: Group, budget: Budget, work: int) -> None:
    block = task.sample(len(task))
    X = block.X.astype(np.float64, copy=False)
    group.last_epoch = _epoch_budget(cell_count(X) + 4 * len(block), work)
    pauses = compiled_epochs(group, Examples(X, block.codes), permutation=None)
    while not next(pauses):
        budget.spend()
        report_progress(f"perceptron, epoch {group.perceptrons.models.records['epochs'][0]:,}")


def _one_pass(task: Task, group: Group, budget: Budget) -> None:
    for block in task.source.blocks():
        examples = Examples(block.X.astype(np.float64, copy=False), block.codes)
        group.perceptrons.present(examples, np.flatnonzero(task.sides[block.codes]), group.active)
        budget.spend()
    group.close_epoch(len(task))


def plain_run(task: Task, budget: Budget, work: int = WORK) -> PlainRun:
    """A stream that is too large to hold gets one epoch."""
    group = Group.of_one(task.positive, task.n_features, task.fit_intercept)
    record = group.perceptrons.models.records[0]
    try:
        if task.at_hand:
            _in_memory(task, group, budget, work)
        else:
            _one_pass(task, group, budget)
    except (OverflowInTraining, Undecided) as stop:
        finished, overflowed = False, isinstance(stop, OverflowInTraining)
    else:
        finished, overflowed = not record["last_mistakes"], False
    return PlainRun(finished, int(record["updates"]), int(record["epochs"]), overflowed)
