"""The single passes of `scan` in NumPy, with the same bits. `bincount` adds from left to right."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from novikoff.core.compiled.size import n_cells
from novikoff.core.types import Array

POWERS_OF_TEN = np.array([float(10**k) for k in range(23)])  # all exact
BINARY = len(POWERS_OF_TEN)  # more places than any decimal reading has


CELLS_AT_ONCE = 1 << 16  # which bounds the memory taken


def _pieces(X: Any, n_rows: int) -> Iterator[tuple[slice, Array, Array, Array]]:
    """Runs of rows, each with the (row within the run, column, value) of its non-zero cells."""
    length = max(1, CELLS_AT_ONCE * n_rows // max(1, n_cells(X)))
    for start in range(0, n_rows, length):
        stop = min(start + length, n_rows)
        if isinstance(X, tuple):
            data, indices, indptr = X
            ends = indptr[start : stop + 1].astype(np.intp)
            rows = np.repeat(np.arange(stop - start), np.diff(ends))
            stored = slice(ends[0], ends[-1])
            kept = data[stored] != 0
            rows, columns, values = rows[kept], indices[stored][kept], data[stored][kept]
        else:
            rows, columns = np.nonzero(X[start:stop])
            values = X[start:stop][rows, columns]
        yield slice(start, stop), rows, columns.astype(np.intp), values.astype(np.float64)


def signed_scores(X: Any, codes: Array, sides: Array, w: Array, b: float, out: Array) -> None:
    if isinstance(X, tuple):
        for run, rows, columns, values in _pieces(X, len(out)):
            out[run] = np.bincount(rows, values * w[columns], minlength=run.stop - run.start)
    else:
        out[:] = 0
        for column, weight in zip(X.T, w):
            out += column * weight
    scores = out + b
    side = sides[codes]
    out[:] = np.where(side == 0, np.inf, side * scores + (scores - scores))


def squared_norms(X: Any, out: Array) -> None:
    for run, rows, _, values in _pieces(X, len(out)):
        out[run] = np.bincount(rows, values * values, minlength=run.stop - run.start)


def column_peaks(X: Any, n_rows: int, peak_bits: Array) -> None:
    for _, _, columns, values in _pieces(X, n_rows):
        np.maximum.at(peak_bits, columns, np.abs(values).view(np.int64))


def _raise_decimals(columns: Array, values: Array, decimals: Array) -> None:
    """Each round adds a place to every column with a miss, and goes on from its first miss."""
    kept = decimals[columns] < BINARY
    while kept.any():
        columns, values = columns[kept], values[kept]
        powers = POWERS_OF_TEN[decimals[columns]]
        misses = np.flatnonzero(np.rint(values * powers) / powers != values)
        first_miss = np.full(len(decimals), len(values))
        np.minimum.at(first_miss, columns[misses], misses)

        raised = np.flatnonzero(first_miss < len(values))
        decimals[raised] += 1
        raised = raised[decimals[raised] < BINARY]
        whole = np.abs(values[first_miss[raised]]) * POWERS_OF_TEN[decimals[raised]]
        decimals[raised[~(whole < 1e15)]] = BINARY
        kept = (np.arange(len(values)) >= first_miss[columns]) & (decimals[columns] < BINARY)


def count_decimals(X: Any, n_rows: int, decimals: Array, powers: Array) -> None:
    for _, _, columns, values in _pieces(X, n_rows):
        _raise_decimals(columns, values, decimals)


def _mix(x: Any) -> Any:
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


def hash_rows(X: Any, codes: Array, first_row: int) -> Any:
    step = np.uint64(0x9E3779B97F4A7C15)
    total = np.uint64(0)
    for run, rows, columns, values in _pieces(X, len(codes)):
        numbers = np.arange(run.start, run.stop, dtype=np.uint64) + np.uint64(first_row + 1)
        hashes = _mix(numbers * step) + codes[run].astype(np.uint64)
        cells = _mix(values.view(np.uint64) + (columns + 1).astype(np.uint64) * step)
        np.add.at(hashes, rows, cells)
        total += _mix(hashes).sum()
    return total
