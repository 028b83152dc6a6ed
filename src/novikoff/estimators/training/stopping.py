"""When training stops, and why. A new stopping rule goes in `Stopping.review`.

For speed, the kernel `close_epoch` counts clean and stalled epochs, so that a runner can go on
for many epochs without a review. A rule that must see each one says so in `reviews_every_epoch`.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from novikoff.core.budget import Budget
from novikoff.core.errors import Undecided
from novikoff.estimators.training import notices
from novikoff.estimators.training.runner import TrainingRows
from novikoff.estimators.training.settings import Settings
from novikoff.perceptron.perceptrons import Perceptrons, Weights
from novikoff.separable.prove.conflict import Conflict
from novikoff.separable.prove.decide import decide, find_conflict
from novikoff.separable.prove.margin import Geometry

StopReason: TypeAlias = Literal[
    "separated", "not_separable", "no_improvement", "max_iter", "converged", "precision"
]

AUTO_TOL = 1e-3  # scikit-learn's default, which here only says when to ask for a proof
LEAST_PROOF_WORK = 2e9  # multiply-adds
PROOF_SHARE = 4  # times the work of the epochs so far
DESCENT_PATIENCE = 5


@dataclass
class Progress:
    """What is known about one model's run."""

    reason: StopReason | None = None
    asked: int = 0  # the epoch in which a proof was asked for
    is_decided: bool = False  # whether that proof came; with no conflict, the rows are separable
    conflict: Conflict | None = None
    best_score: float = -np.inf  # on the rows that are held out
    stalls: int = 0  # of that score
    fewest_errors: float = np.inf
    pocket: Weights | None = None  # the weights that made them


class Stopping:
    """Decides for each of the perceptron's two-class models, named by its index m."""

    def __init__(self, settings: Settings, rows: TrainingRows, perceptrons: Perceptrons) -> None:
        self.settings = settings
        self.rows = rows
        self.perceptrons = perceptrons
        self.records = perceptrons.models.records
        self.progress = [Progress() for _ in self.records]
        self.on_proof = settings.tol == "auto"
        self.tol = AUTO_TOL if isinstance(settings.tol, str) else settings.tol
        # With tol=None the epochs after a clean one change nothing, and are only counted.
        self.skips_clean_epochs = self.tol is None and settings.penalty is None
        self.reviews_every_epoch = bool(settings.pocket or settings.verbose)
        self._instruct_kernel()

    def _instruct_kernel(self) -> None:
        rule = self.perceptrons.rule
        rule["tol"] = self.tol or 0.0
        rule["stop_when_clean"] = self.on_proof or self.skips_clean_epochs
        tracks_loss = self.tol is not None and not self.settings.early_stopping
        self.records["patience"] = self.settings.n_iter_no_change if tracks_loss else 0

    def next_review(self, m: int) -> int:
        """The latest epoch after which model m must be reviewed."""
        if self.reviews_every_epoch:
            return int(self.records["epochs"][m]) + 1
        return int(self.settings.max_iter)

    def review(self, m: int) -> StopReason | None:
        """After an epoch: the reason to stop, if there is one."""
        clean = self._is_clean(m)
        if clean and self.skips_clean_epochs:
            self._count_remaining_epochs(m)
            return "separated"
        if clean and self.on_proof:
            return "separated"
        stalled = self._is_stalled(m)
        spent = self.records["epochs"][m] >= self.settings.max_iter
        if not (stalled or spent):
            return None
        if self.on_proof and not self.settings.early_stopping:
            return self._consult_proof(m, stalled, spent)
        if clean:
            return "separated"
        return "no_improvement" if stalled else "max_iter"

    def _rows_due(self, m: int) -> int:
        return self.rows.errors(self.records[m], self.perceptrons.weights(m)).due

    def _is_clean(self, m: int) -> bool:
        if self.records["last_mistakes"][m]:
            return False
        # A penalty moves the weights even in an epoch with no mistake.
        return self.settings.penalty is None or not self._rows_due(m)

    def _count_remaining_epochs(self, m: int) -> None:
        record, max_iter = self.records[m], self.settings.max_iter
        rows_per_epoch = record["seen"] // record["epochs"]
        record["seen"] += rows_per_epoch * (max_iter - record["epochs"])
        record["epochs"] = max_iter

    def _is_stalled(self, m: int) -> bool:
        """By the score on the rows held out, if there are any, and else by the training loss."""
        record, progress = self.records[m], self.progress[m]
        # Like scikit-learn, this scores the weights without a penalty's pending scale.
        unscaled = Weights(self.perceptrons.models.W[m], record["intercept"])
        score = self.rows.validation_score(record, unscaled)
        if score is None:
            return bool(0 < record["patience"] <= record["stalls"])
        worse = self.tol is not None and score < progress.best_score + self.tol
        progress.stalls = progress.stalls + 1 if worse else 0
        progress.best_score = max(progress.best_score, score)
        return progress.stalls >= self.settings.n_iter_no_change

    def _proof_budget(self, m: int) -> Budget:
        work_so_far = self.progress[m].asked * self.rows.cells
        return Budget(work=max(LEAST_PROOF_WORK, PROOF_SHARE * work_so_far))

    def ask_for_proof(self, m: int) -> None:
        """Leaves the question open if the budget runs out."""
        constraints = self.rows.constraints(self.records[m])
        with suppress(Undecided):
            self.progress[m].conflict = find_conflict(constraints, self._proof_budget(m))
            self.progress[m].is_decided = True

    def _consult_proof(self, m: int, stalled: bool, spent: bool) -> StopReason | None:
        progress, record = self.progress[m], self.records[m]
        if spent and not self._rows_due(m):
            return "separated"
        if not progress.asked:
            progress.asked = int(record["epochs"])
            self.ask_for_proof(m)
        if not progress.is_decided:
            if not self._rows_due(m):
                return "separated"
            return "no_improvement" if stalled else "max_iter"
        if progress.conflict and stalled:
            return "not_separable"
        record["patience"] = 0  # the theorem promises an end, so stalls mean nothing
        return "max_iter" if spent else None

    def _errors_left(self, m: int) -> notices.ErrorsLeft:
        kept = self.progress[m].pocket or self.perceptrons.weights(m)
        wrong = self.rows.errors(self.records[m], kept).wrong
        return notices.ErrorsLeft(wrong, due=None if wrong else self._rows_due(m))

    def notice(self, m: int) -> notices.Notice | None:
        """What the user should hear about the way that model m stopped."""
        progress, max_iter = self.progress[m], self.settings.max_iter
        if progress.reason in ("separated", "not_separable"):
            return None
        if not progress.asked:
            spent = self.records["epochs"][m] == max_iter
            return notices.StillImproving(max_iter) if spent and self.tol is not None else None
        left = self._errors_left(m)
        if not progress.is_decided:
            return notices.SeparabilityUndecided(left)
        if progress.conflict:
            return notices.UnfinishedOnInseparable(max_iter, left)
        constraints = self.rows.constraints(self.records[m])
        try:
            verdict = decide(constraints, self._proof_budget(m), prefer_pair=False)
        except Undecided:
            return notices.SeparabilityUndecided(left)
        bound = Geometry.of(constraints, verdict, self._proof_budget(m)).bound
        penalised = self.settings.penalty is not None
        return notices.UnfinishedOnSeparable(max_iter, left, bound, penalised)


class Descent(NamedTuple):
    reason: StopReason
    epochs: int
    last_loss: float
    best_loss: float


def descend(losses: Iterator[float], tol: float | None, max_iter: int) -> Descent:
    """For a smooth loss: draw epochs until five in a row fail to lower the best one by `tol`."""
    best, stalls = np.inf, 0
    for epoch, loss in zip(range(1, max_iter + 1), losses):
        stalled = tol is not None and loss > best - tol
        stalls = stalls + 1 if stalled else 0
        best = min(best, loss)
        if stalls == DESCENT_PATIENCE:
            return Descent("no_improvement", epoch, loss, best)
    return Descent("max_iter", max_iter, loss, best)
