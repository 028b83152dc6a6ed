"""A kernel matrix in floats, with a bound on the error of each entry.

The errors are measured against the exact kernel of the numbers that the rows stand for, so they
include reading a column as decimals. Like those of `prove.rounding` they are about twice what is
needed, which covers their own rounding, and an overflow leaves inf or NaN.
"""

import sys
from dataclasses import dataclass

import numpy as np

from novikoff.core.compiled.scan import POWERS_OF_TEN
from novikoff.core.rows.block import dense, is_dense, used_columns
from novikoff.core.rows.constraints import WIDE
from novikoff.core.types import Array, Matrix
from novikoff.perceptron.dual import CANCELLED, Kernel, products, squared_distances
from novikoff.separable.prove.rounding import TINY, relative_error, sum_error

FUNCTION_ERROR = 8 * 2.0**-52  # twice the 4 units in the last place allowed to exp and pow


@dataclass(frozen=True)
class Enclosure:
    """Each true value is within its error of the value here."""

    values: Array
    errors: Array


def kernel_matrix(kernel: Kernel, X: Matrix, decimals: Array) -> Enclosure:
    """k(a, b) for each pair of rows. `decimals` is the reading of the columns, as in `Source`."""
    if kernel.kind not in ("rbf", "poly"):
        return _given(dense(X) if kernel.kind == "precomputed" else dense(kernel(X, X)))
    columns = used_columns(X)
    X, decimals = X[:, columns], decimals[columns]
    if len(columns) <= WIDE:
        X = dense(X)
    with np.errstate(all="ignore"):
        return _rbf(kernel, X, decimals) if kernel.kind == "rbf" else _polynomial(kernel, X)


def _given(K: Array) -> Enclosure:
    """The caller's values define the kernel, up to their asymmetry and a reading as decimals."""
    if K.shape != (len(K), len(K)) or not np.allclose(K, K.T):
        raise ValueError("The kernel matrix must be square and symmetric.")
    return Enclosure(K, 2 * np.abs(K - K.T) + relative_error(0) * np.abs(K))


def _polynomial(kernel: Kernel, X: Matrix) -> Enclosure:
    K = kernel(X, X)
    if kernel.degree == 0:
        return Enclosure(K, np.zeros_like(K))
    # Terms may cancel, so the error of the base goes by their sizes and not by its own.
    base_errors = kernel.gamma * sum_error(products(abs(X), abs(X)), X.shape[1] + 2)
    base_errors += sum_error(abs(kernel.coef0), 1)
    # The base behind K and this one are each within `base_errors` of the true one.
    largest_base = np.abs(kernel.gamma * products(X, X) + kernel.coef0) + 2 * base_errors
    steepest_slope = kernel.degree * (largest_base ** (kernel.degree - 1) + TINY)
    return Enclosure(K, steepest_slope * base_errors + FUNCTION_ERROR * np.abs(K) + 8 * TINY)


def _rbf(kernel: Kernel, X: Matrix, decimals: Array) -> Enclosure:
    squares = _squared_distances_as_read(X, decimals)
    # The terms are the columns and the groups of columns. Sparse rows may cancel up to a limit.
    terms = X.shape[1] + len(np.unique(decimals)) + 2
    share = relative_error(terms) if is_dense(X) else relative_error(terms) * 2 / CANCELLED
    underflow = 4 * terms * TINY
    least = np.maximum(np.minimum(squares, sys.float_info.max) * (1 - share) - underflow, 0)
    most = squares * (1 + share) + underflow
    # exp magnifies the error in its argument, so it is taken at both ends.
    high = np.exp(-kernel.gamma * least)
    low = np.exp(-kernel.gamma * most) if kernel.gamma else high
    return Enclosure((low + high) / 2, (high - low) + FUNCTION_ERROR * high + 8 * TINY)


def _squared_distances_as_read(X: Matrix, decimals: Array) -> Array:
    """Decimals are subtracted as whole numbers, since their floats' errors would not cancel."""
    squares = np.zeros((X.shape[0], X.shape[0]))
    for k in np.unique(decimals).tolist():
        part = X[:, np.flatnonzero(decimals == k)] * POWERS_OF_TEN[k]
        if k:
            values = part if is_dense(part) else part.data
            np.rint(values, out=values)
        squares += squared_distances(part, part) / float(10 ** (2 * k))
    return squares
