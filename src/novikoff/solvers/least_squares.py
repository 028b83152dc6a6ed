"""The squared-error criterion ‖Zw − b‖²: solved outright, by Ho and Kashyap, and by descent."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse.linalg import LinearOperator, lsqr

from novikoff._base.types import Array, Matrix
from novikoff.kernels.lms import lms_sweep
from novikoff.kernels.primitives import frozen, operand
from novikoff.rows.block import cell_count
from novikoff.solvers.design import Design
from novikoff.solvers.online import ROW, WORK_PER_CALL


class LeastSquares:
    """Factorises once, then gives the shortest best-fitting weights for any targets."""

    def __init__(self, X: Matrix, fit_intercept: bool, weights: Array) -> None:
        self.plain, self.weights = Design(X, fit_intercept), weights
        if self.plain.narrow:
            self.design = Design(X, fit_intercept, weights)
            _, sizes, V = np.linalg.svd(self.design.triangle(weights))
            rank = np.count_nonzero(sizes > 1e-13 * sizes[0])
            self.whitener = V[:rank].T / sizes[:rank]
            idle = np.array([self.design.raw(v) for v in V[rank:]]).reshape(-1, len(V))
            U, lengths, _ = np.linalg.svd(idle.T, full_matrices=False)
            self.idle = U[:, : len(lengths) - (not fit_intercept)]  # directions that move no score

    def solve(self, targets: Array) -> Array:
        if not self.plain.narrow:
            root, plain = np.sqrt(self.weights), self.plain
            operator = LinearOperator(
                (len(targets), plain.width),
                lambda v: root * plain.times(v),
                lambda r: plain.transposed_times(root * r),
                dtype=float,
            )
            return lsqr(operator, root * targets, atol=1e-13, btol=1e-13, conlim=1e14)[0]
        design, v, residual = self.design, np.zeros(self.plain.width), targets
        for refinement in (False, True):
            residual = targets - design.times(v) if refinement else residual
            v += self.whitener @ (design.transposed_times(self.weights * residual) @ self.whitener)
        w = design.raw(v)
        return w - self.idle @ (w @ self.idle)


def ho_kashyap(
    solver: LeastSquares, signs: Array, eta: float
) -> Iterator[tuple[Array, bool, float]]:
    """Yields w, whether it separates, and the share of the error that raising b could remove."""
    b, counted = np.ones(len(signs)), solver.weights > 0
    while True:
        w = solver.solve(signs * b)
        scores = signs * solver.plain.times(w)
        error = (scores - b) * counted
        share = max(error.max(), 0) / (np.abs(error).max() or 1)
        yield w, bool((scores[counted] > 0).all()), share
        b += eta * (error + np.abs(error))


def batch_descent(
    design: Design, signs: Array, weights: Array, eta: float | None, w: Array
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
    X: Matrix, signs: Array, weights: Array, eta: float, constant: float, w: Array,
    permutation: Array | None,
) -> Iterator[float]:  # fmt: skip
    """Moves w in place, yielding each epoch's mean loss. Empty `weights` stand for ones."""
    order, total = np.arange(len(signs), dtype=ROW), weights.sum() if len(weights) else len(signs)
    step = max(1, WORK_PER_CALL * len(signs) // (cell_count(X) + 1))
    data = operand(X), frozen(signs), frozen(weights)
    while True:
        order = order if permutation is None else order[permutation]
        parts = (order[start : start + step] for start in range(0, len(order), step))
        yield sum(lms_sweep(*data, part, eta, constant, w) for part in parts) / total
