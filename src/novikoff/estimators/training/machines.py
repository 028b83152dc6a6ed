"""Training a linear machine, and deciding when to stop."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from novikoff.core.budget import Budget, report_progress
from novikoff.core.errors import Undecided
from novikoff.core.rows.block import cell_count
from novikoff.core.rows.tasks import Task
from novikoff.core.types import Array
from novikoff.estimators.training.data import TrainingData
from novikoff.estimators.training.stopping import LEAST_PROOF_WORK, StopReason
from novikoff.perceptron.linear_machine import LinearMachine
from novikoff.separable.prove.conflict import Conflict
from novikoff.separable.prove.machine import machine_by_learning

PATIENCE = 5  # epochs with no fewer mistakes, after which a proof is asked for
ENOUGH_LEAD = 0.5  # passive-aggressive steps only ever approach a lead of 1


@dataclass(frozen=True)
class MachineOutcome:
    reason: StopReason
    n_epochs: int
    conflict: Conflict | None = None


def _gets_all_right(machine: LinearMachine, data: TrainingData, rows: Array) -> bool:
    """By the running weights. It stops at the first part with an error."""
    for part in np.array_split(rows, len(rows) * machine.W.shape[1] // 2**16 + 1):
        scores = data.X[part] @ machine.W + machine.intercepts[0]
        own = np.arange(len(part)), data.codes[part]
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
    rows, run = np.flatnonzero(data.full_weights), machine.run[0]
    is_constant, fewest, last_gain, has_asked = not run["largest_step"], np.inf, 0, False
    for epoch in range(1, max_iter + 1):
        order = rows if random is None else random.permutation(rows)
        mistakes = machine.epoch(data.X, data.codes, order, data.weights)
        report_progress(f"epoch {epoch:,}, {mistakes:,} mistakes")
        if is_constant and not mistakes:
            return MachineOutcome("separated", epoch)
        may_end = epoch == max_iter or run["least_lead"] >= ENOUGH_LEAD
        if may_end and _gets_all_right(machine, data, rows):
            return MachineOutcome("separated", epoch)
        if mistakes < fewest:
            fewest, last_gain = mistakes, epoch
        if mistakes and epoch - last_gain >= PATIENCE and not has_asked:
            has_asked, work = True, epoch * cell_count(data.X) * data.n_classes
            if conflict := _conflict(data, rows, bool(run["constant"]), work):
                return MachineOutcome("not_separable", epoch, conflict)
    return MachineOutcome("max_iter", max_iter)
