"""A run of either rule, in floats or in fractions, with a bounded record and a watch for cycles."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from novikoff._base.budget import Budget, report_progress
from novikoff._base.types import Array
from novikoff.proofs.numbers import exact_values
from novikoff.rows.block import Block, dense
from novikoff.rows.tasks import Task
from novikoff.solvers.batch import batch_steps, due_an_update
from novikoff.solvers.design import Design
from novikoff.solvers.logged import LoggedRule
from novikoff.solvers.online import ROW
from novikoff.theorem.rule import Rule

KEPT_VALUES = 2**20  # at each end of a run's record, and among the states watched for a cycle


class Chunk(NamedTuple):
    """Consecutive updates of one epoch."""

    rows: Array  # one line of places for each update
    scores: Array
    weights: Array


class Entry(NamedTuple):
    chunk: Chunk
    epoch: int
    updates: int  # these three count what came before the chunk
    corrections: int
    squared_sizes: int


Epoch = Callable[[], Iterator[Chunk]]


def float_epochs(
    task: Task, block: Block, rule: Rule, batch: bool, ties_negative: bool
) -> tuple[Array, Epoch]:
    X, signs = block.X.astype(np.float64, copy=False), task.sides[block.codes].astype(np.float64)
    w, eta, margin = np.array(rule.start, dtype=np.float64), float(rule.eta), float(rule.margin)
    if batch:
        design, ones = Design(X, task.fit_intercept), np.ones(len(signs))
        steps = batch_steps(design, signs, ones, w, eta, margin, False, ties_negative)
        return w, lambda: (
            Chunk(wrong[None], np.array([loss]), w[None].copy()) for wrong, loss in islice(steps, 1)
        )
    logged = LoggedRule(X, eta * signs, w, task.fit_intercept, margin, ties_negative, True)
    order = np.arange(len(signs), dtype=ROW)
    return w, lambda: (Chunk(u.places[:, None], u.scores, u.weights) for u in logged.epoch(order))


def exact_epochs(
    task: Task, block: Block, rule: Rule, batch: bool, ties_negative: bool
) -> tuple[Array, Epoch]:
    X = exact_values(dense(block.X), task.source.decimals)
    constant = np.full((len(X), 1), Fraction(task.fit_intercept), dtype=object)
    A = np.hstack([X, constant])
    signs, w = task.sides[block.codes].astype(object), np.array(rule.start, dtype=object)
    groups = [np.arange(len(A))] if batch else np.arange(len(A))[:, None]

    def epoch() -> Iterator[Chunk]:
        for group in groups:
            scores = A[group] @ w
            wrong = due_an_update(signs[group], scores, rule.margin, ties_negative).astype(bool)
            if wrong.any():
                places, scores = group[wrong], scores[wrong]
                w[:] += rule.eta * (signs[places] @ A[places])
                score = (rule.margin - signs[places] * scores).sum() if batch else scores[0]
                yield Chunk(places[None], np.array([score]), w[None].copy())

    return w, epoch


@dataclass
class Run:
    """The first and the last updates of a run, and how it ended."""

    w: Array
    head: list[Entry] = field(default_factory=list)
    tail: deque[Entry] = field(default_factory=deque)
    mistakes: list[int] = field(default_factory=list)  # by epoch
    updates: int = 0
    corrections: int = 0  # rows added to w, which for the batch rule exceed the updates
    squared_sizes: int = 0
    reason: str = "max_iter"
    period: tuple[int, int] | None = None  # updates and epochs
    _kept: list[int] = field(default_factory=lambda: [0, 0])

    def record(self, chunk: Chunk) -> None:
        counts = self.updates, self.corrections, self.squared_sizes
        at_end = self._kept[0] >= KEPT_VALUES
        (self.tail if at_end else self.head).append(Entry(chunk, len(self.mistakes), *counts))
        self._kept[at_end] += _cost(chunk)
        while self._kept[1] > KEPT_VALUES and len(self.tail) > 1:
            self._kept[1] -= _cost(self.tail.popleft().chunk)
        self.updates += len(chunk.rows)
        self.corrections += chunk.rows.size
        self.squared_sizes += chunk.rows.size * chunk.rows.shape[1]
        self.mistakes[-1] += chunk.rows.size


def _cost(chunk: Chunk) -> int:
    return chunk.weights.size + chunk.rows.size + 24 * len(chunk.rows)


def run_rule(w: Array, epoch: Epoch, max_iter: int, budget: Budget) -> Run:
    """The same weights at the start of two epochs, with an update between, prove a cycle."""
    run = Run(w)
    states: dict[Any, tuple[int, int]] = {tuple(w.tolist()): (0, 0)}
    for number in range(1, max_iter + 1):
        run.mistakes.append(0)
        for chunk in epoch():
            run.record(chunk)
        budget.spend()
        if not run.mistakes[-1]:
            run.reason = "separated"
            break
        state = tuple(w.tolist())
        if state in states:
            run.reason = "cycle"
            run.period = run.updates - states[state][0], number - states[state][1]
            break
        # Once memory is spent, a state at each power of two still finds any cycle (Brent).
        if len(states) * (len(w) + 8) < KEPT_VALUES // 2 or number.bit_count() == 1:
            states[state] = run.updates, number
        if number % 256 == 0:
            report_progress(f"epoch {number:,}")
    return run
