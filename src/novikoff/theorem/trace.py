"""`trace`: every update of a run, beside the quantities of the convergence proof."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from novikoff._base.budget import Budget
from novikoff._base.shown import Shown
from novikoff._base.words import count, count_above, figure_above, figure_below
from novikoff.proofs.decide import decide
from novikoff.proofs.margin import length_above, squared_radius
from novikoff.proofs.numbers import float_above, float_below, root_bracket
from novikoff.rows.block import Block
from novikoff.rows.inputs import as_source
from novikoff.rows.tasks import Task, two_class_task
from novikoff.theorem.bounds import Geometry
from novikoff.theorem.rule import Rule
from novikoff.theorem.runs import Entry, Run, exact_epochs, float_epochs, run_rule
from novikoff.theorem.step_table import PROOF_COLUMNS, step_table

ROUNDING = 2.0**-48  # keeps an inequality true in floats where it is an equality


@dataclass(frozen=True)
class Step:
    """One update. The last three are None on inseparable data, which has no u.

    Attributes
    ----------
    step, epoch : int
        From 1.
    rows : list of int
        The rows that were added, from 0.
    score : float or Fraction
        w·x + intercept before the update; for the batch rule, the perceptron criterion.
    intercept, coef
        The weights after it.
    norm, norm_ceiling : float
        ‖w‖, and the most that it can be.
    alignment, alignment_floor : float
        w·u, for the widest unit separator u, and the least that it can be.
    distance : float
        ‖w − αu‖, whose square falls by at least (ηR)² with each update.
    """

    step: int
    epoch: int
    rows: list[int]
    score: Any
    intercept: Any
    coef: list[Any]
    norm: float
    norm_ceiling: float
    alignment: float | None
    alignment_floor: float | None
    distance: float | None


class Trace(Shown):
    """The answer of `trace`.

    Attributes
    ----------
    steps : list of Step
        Every update; of a long run, the first and the last few ten thousand.
    n_updates, n_epochs : int
        The epochs include the last, clean one.
    mistakes_per_epoch : list of int
    coef, intercept
        The final weights: floats, or Fractions if the run was exact.
    stop_reason : {"separated", "cycle", "max_iter", "rounding"}
        "rounding" means that floats went round in a cycle although the data is separable.
    period, period_epochs : int or None
        The updates and the epochs in one lap of a cycle.
    radius, margin, bound : float or None
        R, γ, and the most updates for this start, step and rule. The last two need a separator.
    """

    n_updates: int
    n_epochs: int
    mistakes_per_epoch: list[int]
    stop_reason: str
    period: int | None
    period_epochs: int | None
    _rows: Task
    _rule: Rule
    _batch: bool
    _block: Block
    _run: Run

    def __init__(
        self, task: Task, rule: Rule, kind: str, ties: str, exact: bool, max_iter: int,
        budget: Budget,
    ) -> None:  # fmt: skip
        if kind not in ("single", "batch") or ties not in ("mistake", "negative"):
            raise ValueError("rule is 'single' or 'batch', and ties is 'mistake' or 'negative'.")
        if not isinstance(max_iter, Integral) or max_iter < 1:
            raise ValueError(f"max_iter must be a whole number from 1 up, not {max_iter!r}.")
        task.in_memory()
        self._rows, self._rule, self._batch = task, rule, kind == "batch"
        self._block = block = task.sample(len(task))
        self._measure(budget)
        epochs = exact_epochs if exact else float_epochs
        self._run = run = run_rule(
            *epochs(task, block, rule, self._batch, ties == "negative"), max_iter, budget
        )
        self.n_updates, self.n_epochs = run.updates, len(run.mistakes)
        self.mistakes_per_epoch = run.mistakes
        *self.coef, self.intercept = run.w.tolist()
        self.stop_reason = "rounding" if run.period and self._u is not None else run.reason
        self.period, self.period_epochs = run.period or (None, None)

    def _measure(self, budget: Budget) -> None:
        rows, rule = self._rows, self._rule
        self.radius = float_above(root_bracket(squared_radius(rows))[1])
        self.margin = self.bound = self._u = None
        self._start = np.array(rule.start, dtype=np.float64)
        verdict = decide(rows, budget)
        if verdict.vector is not None:
            geometry = Geometry.of(rows, verdict, budget)
            vector, length = geometry.margin.vector, length_above(geometry.margin.vector)
            self._u = np.array([float(vector.get(j, 0) / length) for j in range(len(self._start))])
            # A batch step is at worst n single steps, taken on a row n times as long.
            square = geometry.squared_radius * (len(rows) if self._batch else 1)
            self._alpha = float_above((rule.eta * square + rule.margin) / geometry.margin.lower)
            self.margin = float_below(geometry.margin.lower)
            self.bound = float_above(Geometry(square, geometry.margin).bound_for(rule))

    def _ceiling(self, corrections: Any, squared_sizes: Any) -> Any:
        eta, margin = float(self._rule.eta), float(self._rule.margin)
        growth = np.hypot(
            eta * self.radius * np.sqrt(squared_sizes), np.sqrt(2 * eta * margin * corrections)
        )
        return np.hypot(math.hypot(*self._start), growth) * (1 + ROUNDING)

    def _floor(self, corrections: Any) -> Any:
        assert self._u is not None and self.margin is not None
        start, gain = self._start @ self._u, float(self._rule.eta) * self.margin * corrections
        return start + gain - ROUNDING * (abs(start) + gain)

    def _steps_of(self, entry: Entry) -> Iterator[Step]:
        (places, scores, weights), u = entry.chunk, self._u
        index, size = self._block.index, places.shape[1]
        for k, exact in enumerate(weights.tolist()):
            corrections, w = entry.corrections + (k + 1) * size, np.array(exact, dtype=np.float64)
            ceiling = float(self._ceiling(corrections, entry.squared_sizes + (k + 1) * size**2))
            norm = math.hypot(*w)
            toward: tuple[Any, Any, Any] = (None, None, None)
            if u is not None:
                with np.errstate(invalid="ignore"):
                    distance = math.hypot(*(w - self._alpha * u))
                alignment = min(float(w @ u), norm)  # rounding may not lift it where w lies along u
                toward = alignment, float(self._floor(corrections)), distance
            rows = [int(index[place]) for place in places[k]]
            yield Step(
                entry.updates + k + 1, entry.epoch, rows, scores.item(k), exact[-1], exact[:-1],
                norm, ceiling, *toward,
            )  # fmt: skip

    @cached_property
    def steps(self) -> list[Step]:
        return [
            step for entry in (*self._run.head, *self._run.tail) for step in self._steps_of(entry)
        ]

    @property
    def _names(self) -> list[str]:
        return [self._rows.source.schema.feature_name(j) for j in range(self._rows.n_features)]

    def _table(self) -> list[list[Any]]:
        return step_table(self, self.steps[:99], int)

    def to_frame(self) -> Any:
        """The steps as a pandas frame, with a column for each weight, the intercept first."""
        import pandas as pd

        records = [
            [s.step, s.epoch, s.rows, s.score, s.intercept, *s.coef]
            + [getattr(s, name) for name in PROOF_COLUMNS]
            for s in self.steps
        ]
        ours = ["step", "epoch", "rows", "score", "intercept"]
        names = [f"w[{name}]" if name in (*ours, *PROOF_COLUMNS) else name for name in self._names]
        return pd.DataFrame(records, columns=[*ours, *names, *PROOF_COLUMNS])

    def __repr__(self) -> str:
        took = f"{count(self.n_updates, 'update')} in {count(self.n_epochs, 'epoch')}"
        lap = f"{count(self.period or 0, 'update')} ({count(self.period_epochs or 0, 'epoch')})"
        ending = {
            "separated": f"Separated after {took}.",
            "cycle": f"A cycle, proved after {took}: the weights repeat every {lap}.",
            "rounding": f"Rounding trapped the weights after {took}; run it in exact fractions.",
            "max_iter": f"Stopped at the limit after {took}, which proves nothing.",
        }[self.stop_reason]
        if self.margin is None or self.bound is None:
            return f"{ending} The data is not separable; R = {figure_above(self.radius)}."
        return (
            f"{ending} With γ = {figure_below(self.margin)} and R = {figure_above(self.radius)}, "
            f"the theorem allows {count_above(self.bound)} updates."
        )


def trace(
    X: Any,
    y: Any,
    rule: str = "single",
    *,
    coef_init: Any = None,
    intercept_init: Any = None,
    eta0: Any = 1,
    update_margin: Any = 0,
    ties: str = "mistake",
    exact: bool = False,
    max_iter: int = 10_000,
    fit_intercept: bool = True,
    numbers: str = "auto",
    time_limit: float | None = None,
) -> Trace:
    """Run the perceptron in the order of the rows, and record each update.

    Parameters
    ----------
    rule : {"single", "batch"}
        Update after each mistake, or once an epoch with the sum of its mistakes.
    coef_init, intercept_init
        The start; by default, zero.
    eta0, update_margin
        The step size, and the score up to which a row counts as a mistake.
    ties : {"mistake", "negative"}
        "negative" is the textbooks' 0/1 form, in which a negative row with score 0 passes.
    exact : bool
        Compute in fractions, not floats.
    max_iter : int
        The most epochs.
    X, y, fit_intercept, numbers, time_limit
        As in `separability`.

    Examples
    --------
    >>> trace([[1], [2]], [0, 1])
    Separated after 13 updates in 9 epochs. With γ = 0.27735 and R = 2.23607, the theorem allows 65 updates.
    """  # noqa: E501
    budget, rows = Budget(time_limit), two_class_task(as_source(X, y, numbers), fit_intercept)
    checked = Rule.of(rows, coef_init, intercept_init, eta0, update_margin, numbers == "auto")
    return Trace(rows, checked, rule, ties, exact, max_iter, budget)
