"""The perceptron rule with a record of each update, and the vote that such a record allows."""

from typing import Any

import numpy as np

from novikoff._base.types import Array
from novikoff.kernels.jit import kernel
from novikoff.kernels.primitives import axpy, serial_dot


@kernel
def logged_sweep(X: Any, steps: Array, order: Array, constant: float, margin: float,
                 ties_negative: bool, w: Array, places: Array, scores: Array,
                 history: Array) -> tuple[int, int]:  # fmt: skip
    """Present rows until the log is full. Returns (rows presented, updates); (-1, 0) on overflow.

    steps[i] is what a mistake on row i adds of it, sign included. w ends with the intercept.
    """
    logged = 0
    for place in range(len(order)):
        i = order[place]
        score = serial_dot(X, i, w) + w[-1]
        if not np.isfinite(score):
            return -1, 0
        signed = score if steps[i] > 0 else -score
        passes = signed > margin or (ties_negative and steps[i] < 0 and signed == margin)
        if steps[i] != 0 and not passes:
            axpy(X, i, steps[i], w)
            w[-1] += steps[i] * constant
            places[logged], scores[logged] = place, score
            for j in range(history.shape[1]):
                history[logged, j] = w[j]
            logged += 1
            if logged == len(places):
                return place + 1, logged
    return len(order), logged


@kernel
def count_votes(products: Array, columns: Array, steps: Array, votes: Array, out: Array) -> None:
    """Replay the updates on each row's products with the stored rows, summing the votes."""
    for i in range(len(products)):
        score, total = 0.0, 0
        for k in range(len(steps)):
            score += steps[k] * products[i, columns[k]]
            total += votes[k] if score > 0 else -votes[k]
        out[i] = total
