"""A traced run, in floats or in fractions, with a bounded record and a watch for cycles."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from novikoff.core.budget import Budget
from novikoff.core.rows.augmented import AugmentedRows
from novikoff.core.rows.block import Block, dense
from novikoff.core.rows.tasks import Task
from novikoff.core.types import Array
from novikoff.perceptron.batch import batch_steps, due_an_update
from novikoff.perceptron.logged import LoggedRule
from novikoff.perceptron.loop import train
from novikoff.perceptron.orders import all_rows
from novikoff.perceptron.stopping import StopReason, until_clean
from novikoff.separable.prove.numbers import exact_values
from novikoff.theorem.rule import Rule


class Chunk(NamedTuple):
    """Consecutive updates of one epoch. Each array has one line for each update."""

    indices: Array  # of the rows that it added, within the block
    scores: Array  # before it
    weights: Array  # after it, with the intercept last


class Learner(NamedTuple):
    """Each call of `epoch` passes over the rows once, and moves `w` in place."""

    w: Array
    epoch: Callable[[], Iterator[Chunk]]


def float_learner(
    task: Task, block: Block, rule: Rule, *, batch: bool, ties_negative: bool
) -> Learner:
    X = block.X.astype(np.float64, copy=False)
    signs = task.sides[block.codes].astype(np.float64)
    w = np.array(rule.start, dtype=np.float64)
    eta, margin = float(rule.eta), float(rule.margin)

    if batch:
        design, ones = AugmentedRows(X, task.fit_intercept), np.ones(len(signs))
        steps = batch_steps(
            design, signs, ones, w, eta=eta, margin=margin, ties_negative=ties_negative
        )

        def batch_epoch() -> Iterator[Chunk]:
            wrong, criterion = next(steps)
            if len(wrong):  # a clean epoch has no step
                yield Chunk(wrong[None], np.array([criterion]), w[None].copy())

        return Learner(w, batch_epoch)

    logged = LoggedRule(
        X,
        eta * signs,
        w,
        constant=task.fit_intercept,
        margin=margin,
        ties_negative=ties_negative,
        keep_weights=True,
    )
    order = all_rows(len(signs))

    def single_epoch() -> Iterator[Chunk]:
        for indices, scores, weights in logged.epoch(order):
            yield Chunk(indices[:, None], scores, weights)

    return Learner(w, single_epoch)


def exact_learner(
    task: Task, block: Block, rule: Rule, *, batch: bool, ties_negative: bool
) -> Learner:
    X = exact_values(dense(block.X), task.source.decimals)
    constant = np.full((len(X), 1), Fraction(task.fit_intercept), dtype=object)
    A = np.hstack([X, constant])
    signs = task.sides[block.codes].astype(object)
    w = np.array(rule.start, dtype=object)
    # The rows that are scored between two updates: all of them, or one.
    groups = np.arange(len(A))[None] if batch else np.arange(len(A))[:, None]

    def epoch() -> Iterator[Chunk]:
        for group in groups:
            scores = A[group] @ w
            wrong = due_an_update(signs[group], scores, rule.margin, ties_negative).astype(bool)
            if not wrong.any():
                continue
            indices, scores = group[wrong], scores[wrong]
            w[:] += rule.eta * (signs[indices] @ A[indices])
            score = (rule.margin - signs[indices] * scores).sum() if batch else scores[0]
            yield Chunk(indices[None], np.array([score]), w[None].copy())

    return Learner(w, epoch)


KEPT_VALUES = 2**20  # at each end of a run's record, and among the states watched for a cycle
# What the Python objects around the numbers cost, counted in values.
_UPDATE_OVERHEAD = 24
_STATE_OVERHEAD = 8


class Totals(NamedTuple):
    """Sums over the updates so far. For the single-sample rule all three are equal."""

    updates: int = 0
    corrections: int = 0  # rows added to w
    squared_sizes: int = 0  # the squares of how many rows each update added

    def after(self, n_updates: int, size: int) -> "Totals":
        """With more updates, of `size` rows each."""
        return Totals(
            updates=self.updates + n_updates,
            corrections=self.corrections + n_updates * size,
            squared_sizes=self.squared_sizes + n_updates * size**2,
        )


class Entry(NamedTuple):
    chunk: Chunk
    epoch: int
    before: Totals


class Duration(NamedTuple):
    updates: int
    epochs: int


def _cost(chunk: Chunk) -> int:
    return chunk.weights.size + chunk.indices.size + _UPDATE_OVERHEAD * len(chunk.indices)


class Record:
    """The first and the last entries of a run. Those between are dropped."""

    def __init__(self) -> None:
        self._head: list[Entry] = []
        self._tail: deque[Entry] = deque()
        self._head_cost = 0
        self._tail_cost = 0

    def add(self, entry: Entry) -> None:
        if self._head_cost < KEPT_VALUES:
            self._head.append(entry)
            self._head_cost += _cost(entry.chunk)
            return
        self._tail.append(entry)
        self._tail_cost += _cost(entry.chunk)
        while self._tail_cost > KEPT_VALUES and len(self._tail) > 1:
            self._tail_cost -= _cost(self._tail.popleft().chunk)

    @property
    def entries(self) -> list[Entry]:
        return [*self._head, *self._tail]


@dataclass
class Run:
    """What a learner did, and how it ended."""

    w: Array
    record: Record = field(default_factory=Record)
    mistakes: list[int] = field(default_factory=list)  # by epoch
    totals: Totals = Totals()
    reason: str = "max_iter"
    period: Duration | None = None  # of one lap of a cycle

    def add(self, chunk: Chunk) -> None:
        """More updates of the current epoch."""
        self.record.add(Entry(chunk, epoch=len(self.mistakes), before=self.totals))
        n_updates, size = chunk.indices.shape
        self.totals = self.totals.after(n_updates, size)
        self.mistakes[-1] += chunk.indices.size


def _epochs(learner: Learner, run: Run, budget: Budget) -> Iterator[int]:
    """The mistakes of each."""
    while True:
        run.mistakes.append(0)
        for chunk in learner.epoch():
            run.add(chunk)
        budget.spend()
        yield run.mistakes[-1]


def run_to_end(learner: Learner, max_iter: int, budget: Budget) -> Run:
    """The same weights at the start of two epochs, with an update between, prove a cycle."""
    w = learner.w
    run = Run(w)
    seen_after: dict[tuple[float | Fraction, ...], Duration] = {tuple(w.tolist()): Duration(0, 0)}

    def until_cycle() -> StopReason | None:
        state, now = tuple(w.tolist()), Duration(run.totals.updates, len(run.mistakes))
        if earlier := seen_after.get(state):
            run.period = Duration(now.updates - earlier.updates, now.epochs - earlier.epochs)
            return "no_improvement"
        # Once memory is spent, a state at each power of two still finds any cycle (Brent).
        has_room = len(seen_after) * (len(w) + _STATE_OVERHEAD) < KEPT_VALUES // 2
        if has_room or now.epochs.bit_count() == 1:
            seen_after[state] = now
        return None

    def review(mistakes: int) -> StopReason | None:
        return until_clean(mistakes) or until_cycle()

    ending = train(_epochs(learner, run, budget), max_iter, review)
    run.reason = "cycle" if run.period else ending.reason
    return run
