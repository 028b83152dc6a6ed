"""The squared-error criterion ‖Zw − b‖²: solved outright, by Ho and Kashyap, and by descent."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse.linalg import LinearOperator, lsqr

from novikoff.core.compiled.jit import compiled
from novikoff.core.compiled.primitives import (
    LOOKAHEAD,
    Operand,
    axpy,
    dot,
    frozen,
    operand,
    prefetch_row,
)
from novikoff.core.rows.augmented import AugmentedRows
from novikoff.core.rows.block import cell_count
from novikoff.core.types import Array, Matrix
from novikoff.perceptron.orders import all_rows, orders, pieces


class SignedRows(NamedTuple):
    X: Operand
    signs: Array
    weights: Array  # empty for ones


@compiled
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


class LeastSquares:
    """Factorises once, then gives the shortest best-fitting weights for any targets."""

    def __init__(self, X: Matrix, fit_intercept: bool, weights: Array) -> None:
        self.plain = AugmentedRows(X, fit_intercept)
        self.weights = weights
        if not self.plain.narrow:
            return
        self.design = AugmentedRows(X, fit_intercept, weights)
        _, sizes, V = np.linalg.svd(self.design.triangle(weights))
        rank = np.count_nonzero(sizes > 1e-13 * sizes[0])
        self.whitener = V[:rank].T / sizes[:rank]
        idle = np.array([self.design.raw(v) for v in V[rank:]]).reshape(-1, len(V))
        U, lengths, _ = np.linalg.svd(idle.T, full_matrices=False)
        # Without an intercept, its direction is among the idle ones, and has no length.
        n_idle = len(lengths) if fit_intercept else len(lengths) - 1
        self.idle = U[:, :n_idle]  # directions that move no score

    def solve(self, targets: Array) -> Array:
        if not self.plain.narrow:
            return self._solve_iteratively(targets)
        v = np.zeros(self.plain.width)
        v += self._correction(targets)
        v += self._correction(targets - self.design.times(v))  # one step of refinement
        w = self.design.raw(v)
        shortest: Array = w - self.idle @ (w @ self.idle)
        return shortest

    def _correction(self, residual: Array) -> Array:
        downhill = self.design.transposed_times(self.weights * residual)
        correction: Array = self.whitener @ (downhill @ self.whitener)
        return correction

    def _solve_iteratively(self, targets: Array) -> Array:
        root, plain = np.sqrt(self.weights), self.plain
        operator = LinearOperator(
            (len(targets), plain.width),
            matvec=lambda v: root * plain.times(v),
            rmatvec=lambda residual: plain.transposed_times(root * residual),
            dtype=float,
        )
        w: Array = lsqr(operator, root * targets, atol=1e-13, btol=1e-13, conlim=1e14)[0]
        return w


class HoKashyapStep(NamedTuple):
    w: Array
    separates: bool
    removable_share: float  # the largest error that raising b could remove, over the largest


def ho_kashyap(solver: LeastSquares, signs: Array, eta: float) -> Iterator[HoKashyapStep]:
    """Solve for the targets b, raise those that were exceeded, and repeat without end."""
    b = np.ones(len(signs))
    counted = solver.weights > 0
    while True:
        w = solver.solve(signs * b)
        scores = signs * solver.plain.times(w)
        error = (scores - b) * counted
        share = max(error.max(), 0) / (np.abs(error).max() or 1)
        yield HoKashyapStep(w, bool((scores[counted] > 0).all()), share)
        b += eta * (error + np.abs(error))


def batch_descent(
    design: AugmentedRows, signs: Array, weights: Array, eta: float | None, w: Array
) -> Iterator[float]:
    """Moves w in place, yielding each step's mean loss. With no eta, the best step is taken."""
    shares = weights / weights.sum()
    while True:
        error = signs - design.times(w)
        downhill = design.transposed_times(shares * error)
        if eta is not None:
            w += eta * downhill
        elif size := np.abs(downhill).max():
            unit = downhill / size
            w += downhill * (unit @ unit) / (shares @ design.times(unit) ** 2)
        yield float(shares @ error**2)


def online_descent(
    X: Matrix,
    signs: Array,
    weights: Array,
    w: Array,
    *,
    eta: float,
    constant: float,
    permutation: Array | None,
) -> Iterator[float]:
    """Moves w in place, yielding each epoch's mean loss. Empty `weights` stand for ones."""
    rows = SignedRows(operand(X), frozen(signs), frozen(weights))
    total_weight = weights.sum() if len(weights) else len(signs)
    for order in orders(all_rows(len(signs)), permutation):
        loss = 0.0
        for piece in pieces(order, cell_count(X)):
            loss += lms_sweep(rows, piece, eta, constant, w)
        yield loss / total_weight
