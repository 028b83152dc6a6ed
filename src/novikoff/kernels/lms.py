"""The Widrow-Hoff rule."""

from typing import NamedTuple

from novikoff._base.types import Array
from novikoff.kernels.jit import kernel
from novikoff.kernels.primitives import LOOKAHEAD, Operand, axpy, dot, prefetch_row


class SignedRows(NamedTuple):
    X: Operand
    signs: Array
    weights: Array  # empty for ones


@kernel
def lms_sweep(rows: SignedRows, order: Array, eta: float, constant: float, w: Array) -> float:
    """One step a row toward its label; w ends with the intercept. Returns the squared errors."""
    X, signs, weights = rows
    loss = 0.0
    for offset in range(len(order)):
        if offset + LOOKAHEAD < len(order):
            prefetch_row(X, order[offset + LOOKAHEAD])
        i = order[offset]
        error = signs[i] - (dot(X, i, w) + w[-1])
        pull = error * weights[i] if len(weights) else error
        loss += pull * error
        axpy(X, i, eta * pull, w)
        w[-1] += eta * pull * constant
    return loss
