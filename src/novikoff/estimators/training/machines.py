"""Training a linear machine, with the looks at the rows that its stopping rule asks for."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

import numpy as np

from novikoff.core.budget import Budget
from novikoff.core.errors import Undecided
from novikoff.core.rows.block import cell_count, product
from novikoff.core.rows.tasks import Task
from novikoff.core.types import Array, Matrix
from novikoff.estimators.training.data import TrainingData
from novikoff.estimators.training.outcome import LEAST_PROOF_WORK
from novikoff.perceptron.linear_machine import LinearMachine
from novikoff.perceptron.loop import train
from novikoff.perceptron.orders import orders
from novikoff.perceptron.stopping import MachineStopping, StopReason
from novikoff.separable.prove.conflict import Conflict
from novikoff.separable.prove.machine import machine_by_learning

HeldOutLoss: TypeAlias = Callable[[LinearMachine], float]
NO_WEIGHT = "class_weight leaves no row any weight; make at least one positive."

_seeks_proofs = ContextVar("seeks_proofs", default=True)
held_out_loss: ContextVar[HeldOutLoss | None] = ContextVar("held_out_loss", default=None)


@contextmanager
def stopping_early(loss: HeldOutLoss | None) -> Iterator[None]:
    """For a run on rows from which its caller has held some out."""
    token = held_out_loss.set(loss)
    try:
        yield
    finally:
        held_out_loss.reset(token)


@contextmanager
def without_proofs() -> Iterator[None]:
    """For a run whose reason for stopping nobody will read."""
    token = _seeks_proofs.set(False)
    try:
        yield
    finally:
        _seeks_proofs.reset(token)


@dataclass(frozen=True)
class MachineOutcome:
    reason: StopReason
    n_epochs: int
    conflict: Conflict | None = None


def gets_all_right(machine: LinearMachine, X: Matrix, codes: Array, rows: Array) -> bool:
    """By the running weights. It stops at the first part with an error."""
    for part in np.array_split(rows, len(rows) * machine.W.shape[1] // 2**16 + 1):
        scores = product(X[part], machine.W) + machine.intercepts[0]
        own = np.arange(len(part)), codes[part]
        own_scores = scores[own]
        scores[own] = -np.inf
        if not (own_scores > scores.max(axis=1)).all():
            return False
    return True


def _conflict(data: TrainingData, rows: Array, fit_intercept: bool, work: float) -> Conflict | None:
    """Proves that no linear machine exists. None if one does, or if the work runs out."""
    present, codes = np.unique(data.codes[rows], return_inverse=True)
    if len(present) < 2:
        return None
    X = data.X if len(rows) == len(data.codes) else data.X[rows]
    source = replace(data, X=X, codes=codes.astype(np.int32), n_classes=len(present)).source()
    with suppress(Undecided):
        task = Task.of(source, 0, None, fit_intercept)
        found = machine_by_learning(task, set(), Budget(work=max(LEAST_PROOF_WORK, work)))
        return None if found.conflict is None else found.conflict_among(rows)
    return None


def train_machine(
    machine: LinearMachine, data: TrainingData, max_iter: int, random: np.random.RandomState | None
) -> MachineOutcome:
    """`random` shuffles the rows."""
    rows = machine.counted(data.codes, data.weights)
    if not len(rows):
        raise ValueError(NO_WEIGHT)
    conflict: Conflict | None = None

    def epoch(order: Array) -> int:
        return machine.epoch(data.X, data.codes, order, data.weights)

    def has_conflict(epochs: int) -> bool:
        nonlocal conflict
        if not _seeks_proofs.get():
            return False
        work = epochs * cell_count(data.X) * data.n_classes
        conflict = _conflict(data, rows, bool(machine.run["constant"][0]), work)
        return bool(conflict)

    is_all_right = partial(gets_all_right, machine, data.X, data.codes, rows)
    stopping = MachineStopping(machine, max_iter, is_all_right, has_conflict, held_out_loss.get())
    mistakes = map(epoch, orders(rows, random, afresh=True))
    ending = train(mistakes, max_iter, stopping.review, "epoch {epoch:,}, {result:,} mistakes")
    return MachineOutcome(ending.reason, ending.epochs, conflict)
