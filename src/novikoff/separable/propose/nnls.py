"""The point of a cone nearest to a target, for a working set that may change between calls.

This is non-negative least squares (Lawson and Hanson) on a QR factorisation that is only updated.
The first k rows of Q are an orthonormal basis of the k active rows, which equal RᵀQ.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from novikoff.core.budget import Budget
from novikoff.core.compiled.jit import compiled, compiled_unless_small, inlined
from novikoff.core.compiled.primitives import axpy, frozen, steady_dot, vector_dot
from novikoff.core.compiled.scan import signed_scores
from novikoff.core.compiled.size import if_rows_are_short
from novikoff.core.types import Array


class ActiveSet(NamedTuple):
    Q: Array
    R: Array
    ids: Array  # of the active rows
    weights: Array  # theirs, all positive
    projection: Array  # Q·target
    residual: Array  # the target less its projection
    trial: Array  # scratch


@inlined
def _length(matrix: Array, i: int) -> float:
    length: float = np.sqrt(steady_dot(matrix, i, matrix[i]))
    return length


@compiled
def _append(state: ActiveSet, k: int, rows: Array, i: int) -> bool:
    """Extend the factorisation by row i, unless floats cannot tell it from the span."""
    Q, R = state.Q, state.R
    for j in range(Q.shape[1]):
        Q[k, j] = rows[i, j]
    for a in range(k):
        R[a, k] = 0.0
    original = length = _length(Q, k)
    for _ in range(3):  # Gram-Schmidt again, while cancellation has been heavy
        before = length
        for a in range(k):
            overlap = steady_dot(Q, a, Q[k])
            axpy(Q, a, -overlap, Q[k])
            R[a, k] += overlap
        length = _length(Q, k)
        if length > 0.3 * before:
            break
    if not length > 1e-14 * original:
        return False
    for j in range(Q.shape[1]):
        Q[k, j] /= length
    R[k, k] = length
    state.projection[k] = steady_dot(Q, k, state.residual)
    return bool(state.projection[k] > 0)


@inlined
def _rotate(upper: Array, lower: Array, cosine: float, sine: float) -> None:
    for j in range(len(upper)):
        a, b = upper[j], lower[j]
        upper[j], lower[j] = cosine * a + sine * b, cosine * b - sine * a


@compiled
def _remove(state: ActiveSet, k: int, gone: int) -> None:
    """Delete one column of R, and restore its triangle with Givens rotations."""
    Q, R, projection = state.Q, state.R, state.projection
    for a in range(k):
        tail = R[a, max(gone, a - 1) : k]
        for j in range(len(tail) - 1):
            tail[j] = tail[j + 1]
    for a in range(gone, k - 1):
        state.ids[a], state.weights[a] = state.ids[a + 1], state.weights[a + 1]
        length = np.hypot(R[a, a], R[a + 1, a])
        cosine, sine = R[a, a] / length, R[a + 1, a] / length
        _rotate(R[a, a : k - 1], R[a + 1, a : k - 1], cosine, sine)
        _rotate(Q[a], Q[a + 1], cosine, sine)
        _rotate(projection[a : a + 1], projection[a + 1 : a + 2], cosine, sine)
    axpy(Q, k - 1, projection[k - 1], state.residual)


@compiled
def _settle(state: ActiveSet, k: int) -> int:
    """Walk toward the least-squares weights, dropping each row whose weight reaches zero."""
    R, weights, trial = state.R, state.weights, state.trial
    while True:
        step, gone = 1.0, -1
        for a in range(k - 1, -1, -1):
            known = vector_dot(R[a, a + 1 : k], trial[a + 1 : k])
            trial[a] = (state.projection[a] - known) / R[a, a]
            if trial[a] <= 0:
                reach = weights[a] / (weights[a] - trial[a]) if weights[a] > 0 else 0.0
                if reach <= step:
                    step, gone = reach, a
        for a in range(k):
            weights[a] = trial[a] if gone < 0 else weights[a] + step * (trial[a] - weights[a])
        if gone < 0:
            return k
        _remove(state, k, gone)
        k -= 1


@compiled
def _purify(state: ActiveSet, k: int) -> float:
    """Clear the residual of what rounding left along the active rows. Returns its square."""
    for a in range(k):
        overlap = steady_dot(state.Q, a, state.residual)
        axpy(state.Q, a, -overlap, state.residual)
        state.projection[a] += overlap
    return vector_dot(state.residual, state.residual)


def _cost(state: ActiveSet, k: int, rows: Array, *_: object) -> float:
    """Each row that is brought in takes a product with all the others, and some with Q."""
    return if_rows_are_short(rows, 2 * len(state.Q) * (len(rows) + 4 * len(state.Q)))


@compiled_unless_small(_cost)
def nnls_steps(
    state: ActiveSet, k: int, rows: Array, ids: Array, least_gain: float, most_steps: int
) -> tuple[int, int]:
    """Bring in the rows that best reduce the residual. Returns (k, the number brought in)."""
    pure = vector_dot(state.residual, state.residual)
    steps = 0
    while steps < most_steps and k < len(state.Q):
        best, gain = -1, least_gain
        for i in range(len(rows)):
            if ids[i] >= 0:
                candidate = steady_dot(rows, i, state.residual)
                if candidate > gain:
                    best, gain = i, candidate
        if best < 0:
            break
        state.ids[k], state.weights[k] = ids[best], 0.0
        ids[best] = -1
        if not _append(state, k, rows, best):
            continue
        axpy(state.Q, k, -state.projection[k], state.residual)
        k = _settle(state, k + 1)
        steps += 1
        if vector_dot(state.residual, state.residual) < 0.01 * pure:
            pure = _purify(state, k)
    _purify(state, k)
    return k, steps


_ONE_SIDE = np.ones(1, dtype=np.int8)


class Projector:
    """Minimises ‖target − Σ weightᵢ·rowᵢ‖ over weights ≥ 0, keeping its factorisation warm."""

    def __init__(self, target: Array, most_rows: int) -> None:
        size = min(len(target), most_rows)
        self.target_length = float(np.linalg.norm(target))
        self.state = ActiveSet(
            Q=np.empty((size, len(target))),
            R=np.empty((size, size)),
            ids=np.empty(size, dtype=np.int64),
            weights=np.empty(size),
            projection=np.empty(size),
            residual=target.astype(np.float64),
            trial=np.empty(size),
        )
        self.size = 0
        self.steps = 0

    @property
    def ids(self) -> Array:
        """Where the rows with positive weight stand in the working set. Writable, to renumber."""
        return self.state.ids[: self.size]

    @property
    def weights(self) -> Array:
        return self.state.weights[: self.size]

    @property
    def residual(self) -> Array:
        return self.state.residual

    @property
    def distance(self) -> float:
        return float(np.linalg.norm(self.residual))

    @property
    def reached(self) -> bool:
        """Whether the target lies in the cone, as far as floats can tell."""
        return not self.distance > 1e-14 * (self.target_length + self.weights.sum())

    def run(self, working_set: Array, allowed: Callable[[], float], budget: Budget) -> int:
        """Work until no row has row·residual above `allowed()`. Returns the rows brought in."""
        width = working_set.shape[1]
        batch = max(48, width // 6)
        gains, codes = (
            np.empty(len(working_set)),
            frozen(np.zeros(len(working_set), dtype=np.int32)),
        )
        before, stalls = self.steps, 0
        while not self.reached and stalls < 4:
            distance = self.distance
            least = max(allowed(), 1e-15 * distance)
            signed_scores(frozen(working_set), codes, _ONE_SIDE, frozen(self.residual), 0.0, gains)
            gains[self.ids] = 0
            best = np.flatnonzero(gains > least)
            if len(best) > batch:
                best = best[np.argpartition(gains[best], -batch)[-batch:]]
            if not len(best):
                break
            # Once a batch has given its best, pricing every row again pays better.
            least = max(least, 0.1 * gains[best].min())
            self.size, steps = nnls_steps(
                self.state, self.size, working_set[best], best, least, batch
            )
            self.steps += steps
            budget.spend(working_set.size + steps * width * (batch + 4 * self.size))
            if not steps:
                break
            if not self.distance < distance:
                stalls += 1
        return self.steps - before
