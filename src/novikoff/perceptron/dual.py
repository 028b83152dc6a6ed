"""Kernel functions, and the perceptron in dual form, which keeps every row's score current."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from novikoff.core.compiled.jit import compiled_unless_small
from novikoff.core.compiled.primitives import axpy
from novikoff.core.rows.block import dense, is_dense, row_range
from novikoff.core.types import Array, Matrix
from novikoff.perceptron.loop import Ending, train
from novikoff.perceptron.online import OverflowInTraining
from novikoff.perceptron.orders import all_rows, orders
from novikoff.perceptron.stopping import until_clean


class DualState(NamedTuple):
    """The first five have an entry for each training row."""

    steps: Array  # y·weight
    scores: Array
    counts: Array  # of its mistakes
    dates: Array  # the sum of the times of its mistakes, from which the average follows
    slots: Array  # where `cache` holds its row of the kernel matrix, or -1
    cache: Array


@compiled_unless_small(lambda state, order, start, seen: 20 + len(order) - start)
def dual_sweep(state: DualState, order: Array, start: int, seen: int) -> int:
    """From `start` on. Returns the offset of a mistake whose kernel row is missing, or the end.

    `seen` counts the rows of the earlier epochs.
    """
    steps, scores, counts, dates, slots, cache = state
    for offset in range(start, len(order)):
        i = order[offset]
        signed = scores[i] if steps[i] > 0 else -scores[i]
        if steps[i] != 0 and not signed > 0:  # a tie is a mistake
            if slots[i] < 0:
                return offset
            axpy(cache, slots[i], steps[i], scores)
            counts[i] += 1
            dates[i] += seen + offset
    return len(order)


KERNELS = ("linear", "poly", "rbf", "precomputed")
CANCELLED = 2.0**-10  # a result below this share of its terms has lost too many digits
CELLS_AT_ONCE = 2**22

KernelFunction: TypeAlias = Callable[[Matrix, Matrix], Matrix]


def _squares(X: Matrix) -> Array:
    squares: Array = np.einsum("ij,ij->i", X, X) if is_dense(X) else X.multiply(X).sum(axis=1)
    return squares


def products(A: Matrix, B: Matrix) -> Array:
    """ABᵀ, dense."""
    return dense(B @ A.T).T if A.shape[0] < B.shape[0] else dense(A @ B.T)


def squared_distances(A: Matrix, B: Matrix) -> Array:
    """‖a − b‖² for each pair of rows, to a small relative error however close they are."""
    if is_dense(A) and is_dense(B):
        from scipy.spatial.distance import cdist

        return np.asarray(cdist(A, B, "sqeuclidean"))
    # ‖a‖² + ‖b‖² − 2a·b is fast on sparse rows, but close pairs need their differences.
    sizes = _squares(A)[:, None] + _squares(B)
    squares: Array = sizes - 2 * products(A, B)
    trusted = np.isfinite(squares) & (squares >= CANCELLED * sizes)
    in_a, in_b = np.nonzero(~trusted)
    step = max(1, CELLS_AT_ONCE // (_longest_row(A) + _longest_row(B) + 1))
    for start in range(0, len(in_a), step):
        a, b = in_a[start : start + step], in_b[start : start + step]
        squares[a, b] = _squares(A[a] - B[b])
    return squares


def _longest_row(X: Matrix) -> int:
    return int(X.shape[1] if is_dense(X) else np.diff(X.indptr).max(initial=0))


def _variance(X: Matrix) -> float:
    """Of all the cells, from their deviations, since mean(x²) − mean(x)² cancels."""
    if is_dense(X):
        return float(X.var())
    cells = X.shape[0] * X.shape[1]
    mean = X.data.sum() / cells
    stored, unstored = ((X.data - mean) ** 2).sum(), (cells - X.nnz) * mean**2
    return float((stored + unstored) / cells)


def resolve_gamma(gamma: float | str, X: Matrix) -> float:
    """'auto' is one over the columns, and 'scale' divides that by the variance of the cells."""
    if not isinstance(gamma, str):
        return float(gamma)
    n_features: int = X.shape[1]
    if gamma == "auto":
        return 1 / n_features
    variance = _variance(X)
    return 1 / (n_features * variance) if variance > 0 else 1.0


@dataclass(frozen=True)
class Kernel:
    kind: str | KernelFunction  # one of KERNELS, or a function of two matrices
    degree: int
    gamma: float
    coef0: float

    def __call__(self, A: Matrix, B: Matrix) -> Array:
        """k(a, b) for each pair of rows, before the constant 1 is added."""
        with np.errstate(all="ignore"):
            values = self._values(A, B)
        if values.shape != (A.shape[0], B.shape[0]):
            raise ValueError(
                f"The kernel gave shape {values.shape}; it must give one value for each pair of "
                f"rows, {(A.shape[0], B.shape[0])}."
            )
        if not np.isfinite(values).all():
            raise ValueError("The kernel gave NaN or an overflow; scale the columns down.")
        return values

    def _values(self, A: Matrix, B: Matrix) -> Array:
        if callable(self.kind):
            values = self.kind(A, B)
            return dense(values if hasattr(values, "toarray") else np.asarray(values))
        if self.kind == "linear":
            return products(A, B)
        if self.kind == "poly":
            return (self.gamma * products(A, B) + self.coef0) ** self.degree
        return np.exp(-self.gamma * squared_distances(A, B))


class KernelCache:
    """As many rows of the kernel matrix, plus 1, as fit in so many megabytes."""

    def __init__(self, X: Matrix, kernel: Kernel, megabytes: float) -> None:
        n_rows = X.shape[0]
        size = int(np.clip(megabytes * 2**20 // (8 * n_rows), 1, n_rows))
        self.X = X
        self.kernel = kernel
        self.filled = 0
        self.values = np.empty((size, n_rows))
        self.slots = np.full(n_rows, -1)  # where `values` holds each row
        self.owners = np.full(size, -1)  # the row in each slot
        self.random = np.random.default_rng(0)

    def load(self, i: int) -> None:
        slot = self.filled
        if self.filled >= len(self.values):
            # Rows come round in a cycle, where dropping the least recent would never give a hit.
            slot = int(self.random.integers(len(self.values)))
            self.slots[self.owners[slot]] = -1
        row = row_range(self.X, i, i + 1)
        values = dense(row) if self.kernel.kind == "precomputed" else self.kernel(row, self.X)
        self.values[slot] = values[0] + 1
        self.slots[i] = slot
        self.owners[slot] = i
        self.filled += 1


@dataclass(frozen=True)
class DualRun:
    counts: Array
    mean_counts: Array  # over the rows seen
    ending: Ending


def train_dual(
    cache: KernelCache, steps: Array, permutation: Array | None, max_iter: int
) -> DualRun:
    """`steps` is y·weight for each row."""
    n_rows = len(steps)
    state = DualState(
        steps=steps,
        scores=np.zeros(n_rows),
        counts=np.zeros(n_rows, dtype=np.int64),
        dates=np.zeros(n_rows),
        slots=cache.slots,
        cache=cache.values,
    )

    def epochs() -> Iterator[int]:
        for done, order in enumerate(orders(all_rows(n_rows), permutation)):
            mistakes_before = state.counts.sum()
            offset = 0
            while (offset := dual_sweep(state, order, offset, done * n_rows)) < n_rows:
                cache.load(int(order[offset]))
            if not np.isfinite(state.scores).all():
                raise OverflowInTraining
            yield state.counts.sum() - mistakes_before

    ending = train(epochs(), max_iter, until_clean)
    mean_counts = state.counts - state.dates / (ending.epochs * n_rows)
    return DualRun(state.counts, mean_counts, ending)
