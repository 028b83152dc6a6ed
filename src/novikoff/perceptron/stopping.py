"""When training stops, and why. A review looks at the epoch just made, and may give a reason.

The theorem promises a clean epoch only if the rows are separable. So when progress stalls, a review
may ask whether they are. That question is answered above this folder, and handed in.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol, TypeAlias

import numpy as np

from novikoff.core.words import count
from novikoff.perceptron.compiled_epochs import note_loss
from novikoff.perceptron.linear_machine import LinearMachine
from novikoff.perceptron.perceptrons import Perceptrons, Weights
from novikoff.perceptron.records import Record
from novikoff.perceptron.settings import Settings

StopReason: TypeAlias = Literal[
    "separated", "not_separable", "no_improvement", "max_iter", "converged", "precision"
]

AUTO_TOL = 1e-3  # scikit-learn's default, which here only says when to ask for a proof
LEAST_GAIN = 0.01  # in the mean hinge loss of held-out rows, which starts at 1
ENOUGH_LEAD = 0.5  # passive-aggressive steps only ever approach a lead of 1


def until_clean(mistakes: int) -> StopReason | None:
    """The textbook's review."""
    return None if mistakes else "separated"


@dataclass
class Patience:
    """It runs out after so many epochs in a row that fail to lower the best loss by `tol`."""

    epochs: int = 5
    tol: float | None = 1  # which suits a count of mistakes; with None it never runs out
    best_loss: float = np.inf
    last_loss: float = np.inf
    stalls: int = 0

    def review(self, loss: float) -> StopReason | None:
        note_loss(self, loss, -np.inf if self.tol is None else self.tol)
        return "no_improvement" if self.stalls >= self.epochs else None


class MachineStopping:
    """Decides for a linear machine. `has_conflict` is asked once, with the epochs made so far.

    With a `held_out_loss`, the first epoch that hardly lowers it is the last.
    """

    def __init__(
        self,
        machine: LinearMachine,
        max_iter: int,
        gets_all_right: Callable[[], bool],
        has_conflict: Callable[[int], bool],
        held_out_loss: Callable[[LinearMachine], float] | None = None,
        epochs: int = 0,  # that were made before a checkpoint
    ) -> None:
        self.machine = machine
        self.run = machine.run[0]
        self.max_iter = max_iter
        self.gets_all_right = gets_all_right
        self.has_conflict = has_conflict
        self.patience = Patience()
        self.epochs = epochs
        self.held_out_loss = held_out_loss
        self.held_out_patience = Patience(epochs=1, tol=LEAST_GAIN)
        if epochs:
            self._review_held_out()
        self.has_asked = self.is_inseparable = False
        # Weights of classes trade some mistakes for more of others, so a stall is not the end.
        self.ends_at_proof = len(set(machine.class_weights)) < 2

    def _review_held_out(self) -> StopReason | None:
        if self.held_out_loss is None:
            return None
        return self.held_out_patience.review(self.held_out_loss(self.machine))

    def review(self, mistakes: int) -> StopReason | None:
        self.epochs += 1
        if reason := self._review_held_out():
            return reason
        if not mistakes and not self.run["largest_step"]:  # constant steps move only on a mistake
            return "separated"
        may_end = self.epochs == self.max_iter or self.run["least_lead"] >= ENOUGH_LEAD
        if may_end and self.gets_all_right():
            return "separated"
        if self.patience.review(mistakes) and mistakes and not self.has_asked:
            self.has_asked = True
            self.is_inseparable = self.has_conflict(self.epochs)
        if self.is_inseparable and (self.ends_at_proof or self.epochs == self.max_iter):
            return "not_separable"
        return None


class Errors(NamedTuple):
    """Among the rows that have weight."""

    weighted: float
    wrong: int  # as `predict` sees it
    due: int  # rows on which the rule would still update


class TrainingRows(Protocol):
    """A `record` is a model's entry of MODEL, with its positive class and its class weights."""

    def errors(self, record: Record, weights: Weights) -> Errors:
        """On the rows that the model trains on."""
        ...

    def validation_score(self, record: Record, weights: Weights) -> float | None:
        """The accuracy on the rows that are held out; None if none are."""
        ...


@dataclass
class Progress:
    """What is known about one model's run."""

    patience: Patience  # with the score on the rows that are held out
    reason: StopReason | None = None
    asked: int = 0  # the epoch in which a proof was asked for
    is_separable: bool | None = None  # None until that proof comes
    fewest_errors: float = np.inf
    pocket: Weights | None = None  # the weights that made them


class Stopping:
    """Decides for each of a `Perceptron`'s two-class models, named by its index m.

    For speed, the compiled `close_epoch` watches for clean and stalled epochs, so that many can
    pass without a review. A new rule goes in `_reason`, and if it must see each epoch, it says so
    in `reviews_every_epoch`. `is_separable` takes m and the epochs made, and may answer None.
    """

    def __init__(
        self,
        settings: Settings,
        perceptrons: Perceptrons,
        rows: TrainingRows,
        is_separable: Callable[[int, int], bool | None],
    ) -> None:
        self.settings = settings
        self.perceptrons = perceptrons
        self.rows = rows
        self.is_separable = is_separable
        self.records = perceptrons.models.records
        self.on_proof = settings.tol == "auto"
        self.tol = AUTO_TOL if isinstance(settings.tol, str) else settings.tol
        self.progress = [
            Progress(Patience(settings.n_iter_no_change, self.tol)) for _ in self.records
        ]
        # With tol=None the epochs after a clean one change nothing, and are only counted.
        self.skips_clean_epochs = self.tol is None and settings.penalty is None
        self.reviews_every_epoch = settings.pocket or settings.verbose or settings.early_stopping
        self._instruct_close_epoch()

    def _instruct_close_epoch(self) -> None:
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
        if self.settings.verbose:
            record = self.records[m]
            print(f"-- Epoch {record['epochs']}: {count(record['last_mistakes'], 'update')}")
        if self.settings.pocket:
            self._pocket_if_best(m)
        self.progress[m].reason = self._reason(m)
        return self.progress[m].reason

    def _pocket_if_best(self, m: int) -> None:
        progress, weights = self.progress[m], self.perceptrons.weights(m)
        errors = self.rows.errors(self.records[m], weights).weighted
        if errors <= progress.fewest_errors:
            progress.fewest_errors = errors
            progress.pocket = weights

    def _reason(self, m: int) -> StopReason | None:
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

    def rows_due(self, m: int) -> int:
        return self.rows.errors(self.records[m], self.perceptrons.weights(m)).due

    def _is_clean(self, m: int) -> bool:
        if self.records["last_mistakes"][m]:
            return False
        # A penalty moves the weights even in an epoch with no mistake.
        return self.settings.penalty is None or not self.rows_due(m)

    def _count_remaining_epochs(self, m: int) -> None:
        record, max_iter = self.records[m], self.settings.max_iter
        rows_per_epoch = record["seen"] // record["epochs"]
        record["seen"] += rows_per_epoch * (max_iter - record["epochs"])
        record["epochs"] = max_iter

    def _is_stalled(self, m: int) -> bool:
        """By the score on the rows held out, if there are any, and else by the training loss."""
        record = self.records[m]
        # Like scikit-learn, this scores the weights without a penalty's pending scale.
        unscaled = Weights(self.perceptrons.models.W[m], record["intercept"])
        score = self.rows.validation_score(record, unscaled)
        if score is None:
            return bool(0 < record["patience"] <= record["stalls"])
        return bool(self.progress[m].patience.review(-score))

    def _consult_proof(self, m: int, stalled: bool, spent: bool) -> StopReason | None:
        progress, record = self.progress[m], self.records[m]
        if spent and not self.rows_due(m):
            return "separated"
        if not progress.asked:
            progress.asked = int(record["epochs"])
            progress.is_separable = self.is_separable(m, progress.asked)
        if progress.is_separable is None:
            if not self.rows_due(m):
                return "separated"
            return "no_improvement" if stalled else "max_iter"
        if not progress.is_separable and stalled:
            return "not_separable"
        record["patience"] = 0  # the theorem promises an end, so stalls mean nothing
        return "max_iter" if spent else None
