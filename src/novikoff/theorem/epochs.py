"""The single-sample rule and the batch rule, in floats or in fractions, an epoch at a time."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from novikoff.core.rows.augmented import AugmentedRows
from novikoff.core.rows.block import Block, dense
from novikoff.core.rows.tasks import Task
from novikoff.core.types import Array
from novikoff.perceptron.batch import batch_steps, due_an_update
from novikoff.perceptron.logged import LoggedRule
from novikoff.perceptron.orders import all_rows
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
