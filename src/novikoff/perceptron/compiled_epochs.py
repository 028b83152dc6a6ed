"""Whole epochs of the perceptron: the order of the rows, and the test of progress."""

from typing import Any, NamedTuple

import numpy as np

from novikoff.core.compiled.jit import compiled_unless_small, inlined
from novikoff.core.compiled.size import visit_cost
from novikoff.core.types import Array
from novikoff.perceptron.records import LabelledRows, Learners, Record
from novikoff.perceptron.rule import sweep
from novikoff.perceptron.screen import Screen, build_screen, largest, plan_screen, screened_sweep


class Orders(NamedTuple):
    """Each epoch applies `permutation` to the order of the last one."""

    permutation: Array  # empty if the order never changes
    buffers: Array  # then one row; else two, which take turns


@inlined
def note_loss(watch: Record, loss: float, tol: float) -> None:
    """scikit-learn's test of progress, for a model's record or for a `Patience`."""
    watch.stalls = watch.stalls + 1 if loss > watch.best_loss - tol else 0
    watch.best_loss = min(watch.best_loss, loss)
    watch.last_loss = loss


@compiled_unless_small(lambda rules, models, active, n_rows: 30 * len(active))
def close_epoch(rules: Array, models: Array, active: Array, n_rows: int) -> bool:
    """Start the counts afresh. Returns whether some model has cause to stop."""
    rule, stop = rules[0], False
    for m in active:
        model = models[m]
        note_loss(model, model.loss / n_rows, rule.tol)
        model.last_mistakes = model.mistakes
        model.mistakes, model.loss = 0, 0.0
        model.epochs += 1
        stop |= 0 < model.patience <= model.stalls
        stop |= rule.stop_when_clean and not model.last_mistakes
    return stop


def _cost(rows: LabelledRows, orders: Orders, learners: Learners, *others: Any) -> float:
    quota: int = others[-1]
    return 100 + quota * len(learners.active) * visit_cost(rows.X)


@compiled_unless_small(_cost)
def run_epochs(
    rows: LabelledRows,
    orders: Orders,
    learners: Learners,
    cursors: Array,
    screen: Screen,
    last_epoch: int,
    quota: int,
) -> bool:
    """Present up to `quota` rows. Returns True after `last_epoch`, or on a cause to stop."""
    permutation, buffers = orders
    rules, models, active, W, _, ceilings = learners
    cursor = cursors[0]
    m = active[0]
    first = models[m]  # the active models keep step, and only a lone one is screened
    may_screen = len(screen.slack) > 0 and len(active) == 1
    n_rows = buffers.shape[1]
    while quota > 0:
        order = buffers[(first.epochs + 1) % len(buffers)]
        if cursor.offset == 0:
            previous = buffers[first.epochs % len(buffers)]
            for k in range(len(permutation)):
                order[k] = previous[permutation[k]]
            if may_screen and plan_screen(cursor, first, n_rows):
                build_screen(rows, rules[0], first, W[m], screen)
                cursor.reads = 0
                cursor.built = first.epochs
        part = order[cursor.offset : cursor.offset + quota]
        if cursor.screened:
            screened_sweep(rows, part, learners, cursor, screen)
            ceilings[m] = largest(W[m])
        else:
            sweep(rows, part, learners, cursors)
        if cursor.fault:
            return True
        quota -= len(part)
        cursor.offset += len(part)
        if cursor.offset == n_rows:
            cursor.offset = 0
            cursor.measured = True
            if close_epoch(rules, models, active, n_rows) or first.epochs >= last_epoch:
                return True
    return False


@compiled_unless_small(lambda order, seed: 5 * len(order))
def shuffle_in_place(order: Array, seed: int) -> None:
    """scikit-learn's shuffle: forward Fisher-Yates on xorshift32, reduced modulo 2³¹."""
    state = np.uint32(seed if seed else 1)
    for i in range(len(order) - 1):
        state = np.uint32(state ^ np.uint32(state << np.uint32(13)))
        state = np.uint32(state ^ (state >> np.uint32(17)))
        state = np.uint32(state ^ np.uint32(state << np.uint32(5)))
        j = i + np.int64(np.uint32(state & np.uint32(0x7FFFFFFF)) % np.uint32(len(order) - i))
        order[i], order[j] = order[j], order[i]
