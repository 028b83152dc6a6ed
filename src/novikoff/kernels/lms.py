"""The Widrow-Hoff rule."""

from typing import Any

from novikoff._base.types import Array
from novikoff.kernels.jit import kernel
from novikoff.kernels.primitives import axpy, dot, prefetch_row


@kernel
def lms_sweep(X: Any, signs: Array, weights: Array, order: Array, eta: float, constant: float,
              w: Array) -> float:  # fmt: skip
    """One step a row toward its label; w ends with the intercept. Returns the squared errors."""
    loss = 0.0
    for place in range(len(order)):
        if place + 6 < len(order):
            prefetch_row(X, order[place + 6])
        i = order[place]
        error = signs[i] - (dot(X, i, w) + w[-1])
        pull = error * weights[i] if len(weights) else error
        loss += pull * error
        axpy(X, i, eta * pull, w)
        w[-1] += eta * pull * constant
    return loss
