"""Runs the perceptron's epochs, and decides for each class when and why to stop."""

from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from novikoff._base.budget import Budget, report_progress
from novikoff._base.errors import Undecided
from novikoff._base.threads import core_count, thread_map
from novikoff._base.types import Array, Matrix
from novikoff._base.words import count, count_above
from novikoff.estimators.scores import linear_scores
from novikoff.proofs.decide import Verdict, decide
from novikoff.rows.constraints import Constraints
from novikoff.rows.source import Source
from novikoff.solvers.online import Models
from novikoff.solvers.stepwise import Penalty
from novikoff.theorem.bounds import Geometry

AUTO_TOL = 1e-3  # scikit-learn's default, which here only says when to ask for a proof
LEAST_PROOF_WORK, PROOF_SHARE = 2e9, 4  # multiply-adds; and times the work of the epochs so far


class Errors(NamedTuple):
    """Among the rows that have weight."""

    weighted: float
    wrong: int  # as `predict` sees it
    due: int  # rows on which the rule would still update


def row_weights(codes: Array, weights: Any, record: Any) -> Array:
    by_class = record["positive_weight"], record["negative_weight"]
    return np.where(codes == record["positive"], *by_class) * weights


def count_errors(
    X: Matrix, codes: Array, weights: Any, record: Any, margin: float, w: Array, intercept: float
) -> Errors:
    scores = linear_scores(X, w[None], np.array([intercept], w.dtype))[:, 0]
    positive, weights = codes == record["positive"], row_weights(codes, weights, record)
    wrong, due = (scores > 0) != positive, np.where(positive, scores, -scores) <= margin
    return Errors(
        float(weights[wrong].sum()), *(int((weights[rows] > 0).sum()) for rows in (wrong, due))
    )


@dataclass
class Progress:
    """What is known about one class's run."""

    penalty: Penalty | None
    reason: str | None = None
    asked: int = 0  # the epoch in which a proof was asked for
    verdict: Verdict | None = None
    best_score: float = -np.inf
    stalls: int = 0
    fewest_errors: float = np.inf
    pocket: tuple[Array, float] | None = None


class Training(ABC):
    """One call of `Perceptron.fit`. `settings` is the estimator, read for its parameters."""

    cells: int  # the values that one epoch reads

    def __init__(self, settings: Any, source: Source, models: Models) -> None:
        self.settings, self.source, self.models = settings, source, models
        self.auto = isinstance(settings.tol, str)
        self.tol = AUTO_TOL if self.auto else settings.tol
        self.progress = [Progress(settings._penalty(models, m)) for m in range(len(models.W))]
        # With tol=None the epochs after a clean one change nothing, and are only counted.
        self.skips = self.tol is None and settings.penalty is None
        self.rule = settings._rule()
        self.rule["tol"], self.rule["stop_when_clean"] = self.tol or 0.0, self.auto or self.skips
        tracked = self.tol is not None and not settings.early_stopping
        models.records["patience"] = settings.n_iter_no_change if tracked else 0

    @abstractmethod
    def _runners(self) -> list[Any]:
        """Each has the interface of `online.Epochs`."""

    @abstractmethod
    def _errors(self, m: int, w: Array, intercept: float) -> Errors: ...

    @abstractmethod
    def _rows(self, m: int) -> Constraints: ...

    def _after_epochs(self) -> None:
        report_progress(f"epoch {self.models.records['epochs'].max():,}")

    def _threads(self) -> int:
        n_jobs = self.settings.n_jobs or -1
        return min(n_jobs, core_count()) if n_jobs > 0 else max(1, core_count() + 1 + n_jobs)

    def run(self) -> None:
        settings, epochs = self.settings, self.models.records["epochs"]

        def advance(runner: Any) -> bool:
            watched = settings.pocket or settings.verbose
            return runner.advance(
                int(epochs[runner.active[0]] + 1 if watched else settings.max_iter)
            )

        def advance_all(share: list[Any]) -> list[Any]:
            return [runner for runner in share if advance(runner)]

        runners = self._runners()
        threads = self._threads() if self.cells > 20_000 else 1
        while runners := [runner for runner in runners if len(runner.active)]:
            turn = runners[: 4 * threads]  # a bounded amount of work between looks at Ctrl-C
            shares = [turn[k::threads] for k in range(min(threads, len(turn)))]
            for runner in (r for paused in thread_map(advance_all, shares) for r in paused):
                for m in runner.active:
                    self.progress[m].reason = self._review(m)
                runner.active = runner.active[[not self.progress[m].reason for m in runner.active]]
            self._after_epochs()
        for progress in self.progress:
            if progress.penalty:
                progress.penalty.settle()
                progress.penalty = None
        self.models.check_finite()

    def _weights(self, m: int) -> tuple[Array, float]:
        penalty, models = self.progress[m].penalty, self.models
        return models.W[m] * (penalty.scale if penalty else 1), models.records["intercept"][m]

    def _mistakes_left(self, m: int) -> int:
        return self._errors(m, *self._weights(m)).due

    def _stalled(self, m: int) -> bool:
        record = self.models.records[m]
        return bool(0 < record["patience"] <= record["stalls"])

    def _review(self, m: int) -> str | None:
        """After an epoch: the reason to stop, if there is one."""
        settings, record, progress = self.settings, self.models.records[m], self.progress[m]
        if settings.verbose:
            print(f"-- Epoch {record['epochs']}: {count(record['last_mistakes'], 'update')}")
        if settings.pocket:
            w, intercept = self._weights(m)
            errors = self._errors(m, w, intercept).weighted
            if errors <= progress.fewest_errors:
                progress.fewest_errors, progress.pocket = errors, (w, intercept)
        clean = not record["last_mistakes"] and not (progress.penalty and self._mistakes_left(m))
        if clean and (self.auto or self.skips):
            if self.skips:
                record["seen"] += (
                    record["seen"] // record["epochs"] * (settings.max_iter - record["epochs"])
                )
                record["epochs"] = settings.max_iter
            return "separated"
        stalled, spent = self._stalled(m), record["epochs"] >= settings.max_iter
        if not (stalled or spent):
            return None
        if self.auto and not settings.early_stopping:
            return self._consult_proof(m, stalled, spent)
        return "separated" if clean else "no_improvement" if stalled else "max_iter"

    def _proof_budget(self, m: int) -> Budget:
        return Budget(work=max(LEAST_PROOF_WORK, PROOF_SHARE * self.progress[m].asked * self.cells))

    def _ask(self, m: int) -> None:
        with suppress(Undecided):
            verdict = decide(self._rows(m), self._proof_budget(m), prefer_twins=False)
            self.progress[m].verdict = verdict

    def _consult_proof(self, m: int, stalled: bool, spent: bool) -> str | None:
        progress, record = self.progress[m], self.models.records[m]
        if spent and not self._mistakes_left(m):
            return "separated"
        if not progress.asked:
            progress.asked = int(record["epochs"])
            self._ask(m)
        if progress.verdict is None:
            unfinished = "no_improvement" if stalled else "max_iter"
            return unfinished if self._mistakes_left(m) else "separated"
        if progress.verdict.conflict and stalled:
            return "not_separable"
        record["patience"] = 0  # the theorem promises an end, so stalls mean nothing
        return "max_iter" if spent else None

    def warning(self, m: int) -> str | None:
        """What the user should hear about one class's run."""
        progress, settings = self.progress[m], self.settings
        limit = f"max_iter={settings.max_iter} ended the run"
        if not progress.asked:
            spent = self.models.records["epochs"][m] == settings.max_iter
            unfinished = spent and self.tol is not None and progress.reason != "separated"
            return f"{limit} before convergence; raise max_iter." if unfinished else None
        if progress.reason in ("separated", "not_separable"):
            return None
        errors = self._errors(m, *(progress.pocket or self._weights(m)))
        left = f"{count(errors.wrong, 'error')} left"
        if not errors.wrong:
            left += f", but {count(self._mistakes_left(m), 'row')} still due an update"
        if progress.verdict is None:
            return (
                f"Training stopped with {left}, and separability is undecided: the proof's budget "
                "ran out. novikoff.separability(X, y) settles it."
            )
        if progress.verdict.conflict:
            return f"{limit} with {left}. The data is not separable; see conflict_."
        bound = Geometry.of(self._rows(m), progress.verdict, self._proof_budget(m)).bound
        return (
            f"{limit} with {left}, though the data is separable: the plain rule's mistake bound "
            f"is {count_above(bound, 3)} updates. Scale the columns, raise max_iter, "
            f"{'weaken the penalty, ' if settings.penalty else ''}or take the separator from "
            "novikoff.separability(X, y).hyperplane."
        )
