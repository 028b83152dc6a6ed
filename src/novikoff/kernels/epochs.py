"""Whole epochs of the perceptron: the order of the rows, and the test of progress."""

from typing import Any

import numpy as np

from novikoff._base.types import Array
from novikoff.kernels.jit import kernel
from novikoff.kernels.perceptron import sweep
from novikoff.kernels.screen import build_screen, largest, plan_screen, screened_sweep


@kernel
def close_epoch(rules: Array, models: Array, active: Array, n_rows: int) -> bool:
    """Apply scikit-learn's test of progress. Returns whether some model has cause to stop."""
    rule, stop = rules[0], False
    for m in active:
        model = models[m]
        mean = model.loss / n_rows
        model.stalls = model.stalls + 1 if mean > model.best_loss - rule.tol else 0
        model.best_loss = min(model.best_loss, mean)
        model.last_mistakes, model.last_loss = model.mistakes, mean
        model.mistakes, model.loss = 0, 0.0
        model.epochs += 1
        stop |= 0 < model.patience <= model.stalls
        stop |= rule.stop_when_clean and not model.last_mistakes
    return stop


@kernel
def run_epochs(X: Any, codes: Array, weights: Array, orders: Array, permutation: Array,
               rules: Array, models: Array, active: Array, W: Array, lagged: Array,
               ceilings: Array, cursors: Array, anchor: Array, slack: Array, shortlist: Array,
               last_epoch: int, quota: int) -> bool:  # fmt: skip
    """Present up to `quota` rows. Returns True after `last_epoch`, or on a cause to stop.

    `orders` has two rows, which take turns when each epoch applies `permutation` to the order.
    An empty `slack` turns the screen off.
    """
    rule, cursor, first = rules[0], cursors[0], models[active[0]]
    n_rows = orders.shape[1]
    while quota > 0:
        order = orders[(first.epochs + 1) % len(orders)]
        if cursor.position == 0:
            previous = orders[first.epochs % len(orders)]
            for k in range(len(permutation)):
                order[k] = previous[permutation[k]]
            if len(slack) and len(active) == 1 and plan_screen(cursor, first, n_rows):
                build_screen(X, codes, rule, first, W[active[0]], anchor, slack)
                cursor.reads, cursor.built = 0, first.epochs
        part = order[cursor.position : cursor.position + quota]
        if cursor.screened:
            m = active[0]
            screened_sweep(
                X, codes, weights, part, rule, first, W[m], lagged[m], cursor, anchor, slack,
                shortlist,
            )  # fmt: skip
            ceilings[m] = largest(W[m])
        else:
            sweep(X, codes, weights, part, rules, models, active, W, lagged, ceilings, cursors)
        if cursor.fault:
            return True
        quota -= len(part)
        cursor.position += len(part)
        if cursor.position == n_rows:
            cursor.position, cursor.measured = 0, True
            if close_epoch(rules, models, active, n_rows) or first.epochs >= last_epoch:
                return True
    return False


@kernel
def shuffle_in_place(order: Array, seed: int) -> None:
    """scikit-learn's shuffle: forward Fisher-Yates on xorshift32, reduced modulo 2³¹."""
    state = np.uint32(seed if seed else 1)
    for i in range(len(order) - 1):
        state = np.uint32(state ^ np.uint32(state << np.uint32(13)))
        state = np.uint32(state ^ (state >> np.uint32(17)))
        state = np.uint32(state ^ np.uint32(state << np.uint32(5)))
        j = i + np.int64(np.uint32(state & np.uint32(0x7FFFFFFF)) % np.uint32(len(order) - i))
        order[i], order[j] = order[j], order[i]
