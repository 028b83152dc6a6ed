"""Runs the perceptron's epochs, and decides for each class when and why to stop."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from novikoff._base.budget import Budget, report_progress
from novikoff._base.errors import Undecided
from novikoff._base.threads import core_count, thread_map
from novikoff._base.types import Array
from novikoff._base.words import count, figure
from novikoff.estimators.base import TrainingData, counted_rows, linear_scores
from novikoff.proofs.decide import Verdict, decide
from novikoff.rows.block import cell_count
from novikoff.rows.signed import SignedRows
from novikoff.solvers.online import Epochs, Models
from novikoff.solvers.stepwise import Penalty, Stepwise
from novikoff.theorem.bounds import Geometry

AUTO_TOL = 1e-3  # scikit-learn's default, which here only says when to ask for a proof
LEAST_PROOF_WORK, PROOF_SHARE = 2e9, 4  # multiply-adds; and times the work of the epochs so far
CACHED_CELLS = 2**20  # data this small is cheap to read once for each class


@dataclass
class Progress:
    """What is known about one class's run."""

    penalty: Penalty | None
    reason: str | None = None
    asked: bool = False
    verdict: Verdict | None = None
    best_score: float = -np.inf
    stalls: int = 0
    fewest_errors: float = np.inf
    pocket: tuple[Array, float] | None = None


@dataclass
class Training:
    """One call of `Perceptron.fit`. `settings` is the estimator, read for its parameters."""

    settings: Any
    data: TrainingData
    models: Models
    rule: Array
    permutation: Array | None
    held_out: Array | None
    progress: list[Progress] = field(init=False)

    def __post_init__(self) -> None:
        settings = self.settings
        self.auto = isinstance(settings.tol, str)
        self.tol = AUTO_TOL if self.auto else settings.tol
        self.progress = [
            Progress(settings._penalty(self.models, m)) for m in range(len(self.models.W))
        ]
        self.source = self.data.source()
        self.rule["tol"] = self.tol or 0.0
        # With tol=None the epochs after a clean one change nothing, and are only counted.
        self.skips = self.tol is None and settings.penalty is None
        self.rule["stop_when_clean"] = self.auto or self.skips
        tracked = self.tol is not None and self.held_out is None
        self.models.records["patience"] = settings.n_iter_no_change if tracked else 0

    def _runners(self) -> list[Epochs | Stepwise]:
        data, settings, everyone = self.data, self.settings, np.arange(len(self.progress))
        shared = data.X, data.codes, self.rule, self.models
        if settings.penalty or self.held_out is not None:
            rest = data.weights, self.permutation, self.held_out
            return [
                Stepwise(*shared, everyone[[m]], *rest, self.progress[m].penalty) for m in everyone
            ]
        alone = cell_count(data.X) <= CACHED_CELLS and len(data.codes) * len(everyone) <= 2**22
        groups = np.array_split(
            everyone, len(everyone) if alone else min(self._threads(), len(everyone))
        )
        return [Epochs(*shared, group, data.weights, self.permutation) for group in groups]

    def _threads(self) -> int:
        n_jobs = self.settings.n_jobs or -1
        return min(n_jobs, core_count()) if n_jobs > 0 else max(1, core_count() + 1 + n_jobs)

    def run(self) -> None:
        settings, epochs = self.settings, self.models.records["epochs"]

        def advance(runner: Epochs | Stepwise) -> bool:
            watched = settings.pocket or settings.verbose
            return runner.advance(
                int(epochs[runner.active[0]] + 1 if watched else settings.max_iter)
            )

        def advance_all(share: list[Epochs | Stepwise]) -> list[Epochs | Stepwise]:
            return [runner for runner in share if advance(runner)]

        runners = self._runners()
        threads = self._threads() if cell_count(self.data.X) > 20_000 else 1
        while runners := [runner for runner in runners if len(runner.active)]:
            turn = runners[: 4 * threads]  # a bounded amount of work between looks at Ctrl-C
            shares = [turn[k::threads] for k in range(min(threads, len(turn)))]
            for runner in (r for paused in thread_map(advance_all, shares) for r in paused):
                for m in runner.active:
                    self.progress[m].reason = self._review(m)
                runner.active = runner.active[[not self.progress[m].reason for m in runner.active]]
            report_progress(f"epoch {epochs.max():,}")
        for progress in self.progress:
            if progress.penalty:
                progress.penalty.settle()
                progress.penalty = None
        self.models.check_finite()

    def _weights(self, m: int) -> tuple[Array, float]:
        penalty = self.progress[m].penalty
        return self.models.W[m] * (penalty.scale if penalty else 1), self.models.records[
            "intercept"
        ][m]

    def _row_weights(self, m: int) -> Array:
        record, data = self.models.records[m], self.data
        positive = data.codes == record["positive"]
        weights = np.where(positive, record["positive_weight"], record["negative_weight"])
        return weights * data.full_weights * (1 if self.held_out is None else ~self.held_out)

    def _scores(self, m: int, w: Array, intercept: float) -> tuple[Array, Array]:
        scores = linear_scores(self.data.X, w[None], np.array([intercept], w.dtype))[:, 0]
        return scores, self.data.signs(self.models.records["positive"][m])

    def _wrong(self, m: int, w: Array, intercept: float) -> Array:
        scores, signs = self._scores(m, w, intercept)
        return (scores > 0) != (signs > 0)

    def _mistakes_left(self, m: int) -> int:
        """The rows on which the rule would still update."""
        scores, signs = self._scores(m, *self._weights(m))
        due = signs * scores <= self.settings.update_margin
        return int(np.count_nonzero(due & (self._row_weights(m) > 0)))

    def _stalled_on_held_out(self, m: int) -> bool:
        assert self.held_out is not None
        progress, held = self.progress[m], self.held_out
        # Like scikit-learn, this scores the weights without a penalty's pending scale.
        wrong = self._wrong(m, self.models.W[m], self.models.records["intercept"][m])[held]
        score = float(np.average(~wrong, weights=self.data.full_weights[held]))
        worse = self.tol is not None and score < progress.best_score + self.tol
        progress.stalls = progress.stalls + 1 if worse else 0
        progress.best_score = max(progress.best_score, score)
        return progress.stalls >= self.settings.n_iter_no_change

    def _review(self, m: int) -> str | None:
        """After an epoch: the reason to stop, if there is one."""
        settings, record, progress = self.settings, self.models.records[m], self.progress[m]
        if settings.verbose:
            print(f"-- Epoch {record['epochs']}: {count(record['last_mistakes'], 'update')}")
        if settings.pocket:
            w, intercept = self._weights(m)
            errors = self._row_weights(m)[self._wrong(m, w, intercept)].sum()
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
        if self.held_out is not None:
            stalled = self._stalled_on_held_out(m)
        else:
            stalled = 0 < record["patience"] <= record["stalls"]
        spent = record["epochs"] >= settings.max_iter
        if self.auto and self.held_out is None and (stalled or spent):
            return self._consult_proof(m, stalled, spent)
        if stalled or spent:
            return "separated" if clean else "no_improvement" if stalled else "max_iter"
        return None

    def _rows(self, m: int) -> SignedRows:
        positive = int(self.models.records["positive"][m])
        return counted_rows(
            self.source, positive, self.settings.fit_intercept, self._row_weights(m) > 0
        )

    def _proof_budget(self, m: int) -> Budget:
        work = int(self.models.records["epochs"][m]) * cell_count(self.data.X)
        return Budget(work=max(LEAST_PROOF_WORK, PROOF_SHARE * work))

    def _consult_proof(self, m: int, stalled: bool, spent: bool) -> str | None:
        progress = self.progress[m]
        if spent and not self._mistakes_left(m):
            return "separated"
        if not progress.asked:
            progress.asked = True
            try:
                progress.verdict = decide(self._rows(m), self._proof_budget(m), prefer_twins=False)
            except Undecided:
                if not self._mistakes_left(m):
                    return "separated"
                return "no_improvement" if stalled else "max_iter"
        if progress.verdict and progress.verdict.conflict and stalled:
            return "not_separable"
        self.models.records["patience"][m] = (
            0  # the theorem promises an end, so stalls mean nothing
        )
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
        wrong = self._wrong(m, *(progress.pocket or self._weights(m))) & (self._row_weights(m) > 0)
        left = f"{count(int(wrong.sum()), 'error')} left"
        if not wrong.any():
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
            f"is {figure(bound, 3)} updates. Scale the columns, raise max_iter, "
            f"{'weaken the penalty, ' if settings.penalty else ''}or take the separator from "
            "novikoff.separability(X, y).hyperplane."
        )
