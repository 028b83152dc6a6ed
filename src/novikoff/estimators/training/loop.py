"""One call of `Perceptron.fit`: advance the runners, review each model, and repeat."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from novikoff.core.budget import report_progress
from novikoff.core.threads import thread_map
from novikoff.core.words import count
from novikoff.estimators.training.checkpoints import Checkpoint
from novikoff.estimators.training.notices import Notice
from novikoff.estimators.training.runner import Runner, TrainingRows
from novikoff.estimators.training.settings import Settings
from novikoff.estimators.training.stopping import Stopping, StopReason
from novikoff.perceptron.online import Models
from novikoff.perceptron.perceptrons import Perceptrons
from novikoff.separable.prove.conflict import Conflict

THREADED_CELLS = 20_000  # below this, an epoch is too short to be worth a thread
RUNNERS_PER_TURN = 4  # for each thread: a bounded amount of work between looks at Ctrl-C


@dataclass(frozen=True)
class Outcome:
    """The lists have an entry for each two-class model."""

    models: Models
    n_rows: int
    reasons: list[StopReason | None]
    conflicts: list[Conflict | None]
    notices: list[Notice | None]


def train(
    settings: Settings, rows: TrainingRows, models: Models, checkpoint: Checkpoint | None = None
) -> Outcome:
    """Move the models, in place, until each has a reason to stop."""
    perceptrons = Perceptrons(settings.rule(), models, settings.penalties(models))
    stopping = Stopping(settings, rows, perceptrons)
    progress = stopping.progress
    if checkpoint and checkpoint.path.exists():
        checkpoint.restore(perceptrons, progress)
        for m, entry in enumerate(progress):
            if entry.asked:
                stopping.ask_for_proof(m)

    threads = settings.threads() if rows.cells > THREADED_CELLS else 1
    runners = rows.runners(perceptrons, np.flatnonzero([not entry.reason for entry in progress]))
    while runners := [runner for runner in runners if len(runner.active)]:
        for runner in _advance(runners, stopping, threads):
            _review(runner, stopping)
        report_progress(f"epoch {models.records['epochs'].max():,}")
        if checkpoint:
            checkpoint.save(perceptrons, progress)
    perceptrons.settle()
    models.check_finite()

    notices = [stopping.notice(m) for m in range(len(progress))]
    for m, entry in enumerate(progress):
        if entry.pocket:
            models.W[m], models.records["intercept"][m] = entry.pocket
    return Outcome(
        models=models,
        n_rows=rows.n_rows,
        reasons=[entry.reason for entry in progress],
        conflicts=[entry.conflict for entry in progress],
        notices=notices,
    )


def _advance_share(stopping: Stopping, share: list[Runner]) -> list[Runner]:
    return [runner for runner in share if runner.advance(stopping.next_review(runner.active[0]))]


def _advance(runners: list[Runner], stopping: Stopping, threads: int) -> list[Runner]:
    """Give the first few runners a turn. Returns those that are then due a review."""
    turn = runners[: RUNNERS_PER_TURN * threads]
    shares = [turn[k::threads] for k in range(min(threads, len(turn)))]
    by_share = thread_map(partial(_advance_share, stopping), shares)
    return [runner for due in by_share for runner in due]


def _review(runner: Runner, stopping: Stopping) -> None:
    """Look at each of a runner's models after an epoch, and drop those that stop."""
    settings, progress = stopping.settings, stopping.progress
    for m in runner.active:
        if settings.verbose:
            record = stopping.records[m]
            print(f"-- Epoch {record['epochs']}: {count(record['last_mistakes'], 'update')}")
        if settings.pocket:
            _pocket_if_best(m, stopping)
        progress[m].reason = stopping.review(m)
    runner.active = runner.active[[not progress[m].reason for m in runner.active]]


def _pocket_if_best(m: int, stopping: Stopping) -> None:
    progress = stopping.progress[m]
    weights = stopping.perceptrons.weights(m)
    errors = stopping.rows.errors(stopping.records[m], weights).weighted
    if errors <= progress.fewest_errors:
        progress.fewest_errors = errors
        progress.pocket = weights
