"""Single passes over the rows."""

import numpy as np

from novikoff.core.compiled import numpy_scan
from novikoff.core.compiled.jit import compiled_unless_small, inlined
from novikoff.core.compiled.numpy_scan import BINARY as BINARY
from novikoff.core.compiled.numpy_scan import POWERS_OF_TEN as POWERS_OF_TEN
from novikoff.core.compiled.primitives import (
    Operand,
    absolute_sum,
    entry,
    float_bits,
    serial_dot,
    span,
    squared_norm,
    steady_dot,
)
from novikoff.core.compiled.size import if_rows_are_short, n_cells
from novikoff.core.types import Array


def _scan_cost(X: Operand, *_: object) -> float:
    return 100 + n_cells(X) / 20


def _scoring_cost(X: Operand, *_: object) -> float:
    return if_rows_are_short(X, 30 + n_cells(X) / (50 if isinstance(X, tuple) else 200))


def _norms_cost(X: Operand, *_: object) -> float:
    return if_rows_are_short(X, _scan_cost(X))


def _ties_cost(X: Operand, W: Array, ceilings: Array, intercepts: Array, scores: Array) -> float:
    return 3 * len(scores) + scores.size + n_cells(X) / 200


@compiled_unless_small(_scoring_cost, numpy_scan.signed_scores)
def signed_scores(X: Operand, codes: Array, sides: Array, w: Array, b: float, out: Array) -> None:
    """z·w for each row; +inf for rows outside the task, and NaN where the sum overflowed."""
    for i in range(len(out)):
        side = sides[codes[i]]
        if side == 0:
            out[i] = np.inf
        else:
            score = steady_dot(X, i, w) + b
            out[i] = side * score + (score - score)  # ∞ − ∞ is NaN


@compiled_unless_small(_ties_cost)
def settle_near_ties(
    X: Operand, W: Array, ceilings: Array, intercepts: Array, scores: Array
) -> bool:
    """Redo with the serial sum each score whose sign is in doubt. False if X is not finite."""
    for i in range(len(scores)):
        size = absolute_sum(X, i)
        if not size < np.inf:
            return False
        for m in range(len(W)):
            if abs(scores[i, m]) <= size * ceilings[m] * ((W.shape[1] + 4) * 2.0**-50):
                scores[i, m] = serial_dot(X, i, W[m]) + intercepts[m]
    return True


@compiled_unless_small(_norms_cost, numpy_scan.squared_norms)
def squared_norms(X: Operand, out: Array) -> None:
    for i in range(len(out)):
        out[i] = squared_norm(X, i)


@compiled_unless_small(_scan_cost, numpy_scan.column_peaks)
def column_peaks(X: Operand, n_rows: int, peak_bits: Array) -> None:
    """max |x| by column, on the bit patterns, in which NaN outranks infinity and so survives."""
    for i in range(n_rows):
        start, stop = span(X, i)
        for k in range(start, stop):
            j, value = entry(X, i, k)
            peak_bits[j] = max(peak_bits[j], np.int64(float_bits(abs(np.float64(value)))))


@inlined
def _has_decimals(value: float, power: float) -> bool:
    return bool(np.rint(value * power) / power == value)


@compiled_unless_small(_scan_cost, numpy_scan.count_decimals)
def count_decimals(X: Operand, n_rows: int, decimals: Array, powers: Array) -> None:
    """Raise decimals[j] until each value is the float nearest to some m/10^k, or to BINARY.

    Below 10^15 the rounded product is m, and IEEE division gives the nearest float to m/10^k.
    `powers` is scratch space.
    """
    open_columns = 0
    for j in range(len(decimals)):
        open_columns += decimals[j] < BINARY
        powers[j] = POWERS_OF_TEN[decimals[j]] if decimals[j] < BINARY else 0.0
    for i in range(n_rows):
        if not open_columns:
            return
        start, stop = span(X, i)
        misses = 0
        for k in range(start, stop):
            j, value = entry(X, i, k)
            misses += (powers[j] != 0) & (not _has_decimals(value, powers[j]))
        if not misses:
            continue
        for k in range(start, stop):
            j, value = entry(X, i, k)
            while powers[j] and not _has_decimals(value, powers[j]):
                decimals[j] += 1
                if decimals[j] < BINARY and abs(value) * POWERS_OF_TEN[decimals[j]] < 1e15:
                    powers[j] = POWERS_OF_TEN[decimals[j]]
                else:
                    decimals[j], powers[j] = BINARY, 0.0
                    open_columns -= 1


@inlined
def _mix(x: np.uint64) -> np.uint64:
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@compiled_unless_small(_scan_cost, numpy_scan.hash_rows)
def hash_rows(X: Operand, codes: Array, first_row: int) -> np.uint64:
    """The sum of `checker.row_hash` over the rows, modulo 2^64."""
    step = np.uint64(0x9E3779B97F4A7C15)
    total = np.uint64(0)
    for i in range(len(codes)):
        row = _mix(np.uint64(first_row + i + 1) * step) + np.uint64(codes[i])
        start, stop = span(X, i)
        for k in range(start, stop):
            j, value = entry(X, i, k)
            cell = _mix(float_bits(np.float64(value)) + (np.uint64(j) + np.uint64(1)) * step)
            row += cell if value != 0 else np.uint64(0)
        total += _mix(row)
    return total
