"""The columns of training data that floats may have rounded, under the policy of `losses`.

They are kept as given, to be compared with the rows of any conflict.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from novikoff.core.rows.block import is_dense
from novikoff.core.types import Array, Matrix
from novikoff.core.words import quoted
from novikoff.estimators.training.notices import GivenCell
from novikoff.reading.coding.arrays import canonical_csr, is_frame
from novikoff.reading.formats.losses import Losses, exact, is_large
from novikoff.separable.prove.numbers import exact_values

REMEDY = (
    "Subtract an offset from that column or rescale it; "
    "or, if the lost digits do not matter, convert it to floats yourself."
)


@dataclass(frozen=True)
class GivenColumn:
    """The cells of one column as the caller gave them, and the floats that they became."""

    number: int
    name: str
    positions: Array
    values: Array
    floats: Array

    def check(self) -> None:
        """Raise if a value became zero, or the same float as a different value."""
        losses = Losses(self.values, self.floats)
        if (vanished := losses.vanished()) is not None:
            raise ValueError(
                f"Column {self.name} holds {self._cell(vanished)}, which becomes 0 as a "
                f"{self.floats.dtype}. {REMEDY}"
            )
        if merged := losses.merged():
            one, other = merged
            raise ValueError(
                f"Column {self.name} holds {self._cell(one)} and {self._cell(other)}, which "
                f"become the same {self.floats.dtype}. {REMEDY}"
            )

    def first_rounded(self, positions: list[int], decimals: int) -> GivenCell | None:
        """A cell of these rows that a proof reads as another number than was given."""
        cells = np.flatnonzero(np.isin(self.positions, positions))
        floats = self.floats[cells].astype(np.float64)
        read = exact_values(floats[:, None], np.array([decimals]))[:, 0]
        for cell, as_float, as_read in zip(cells.tolist(), floats.tolist(), read):
            value = self.values[cell]
            # A float that came through unchanged stands for whatever it is read as.
            unchanged = isinstance(value, float | np.floating) and exact(value) == as_float
            if not unchanged and exact(value) != as_read:
                return GivenCell(self.name, int(self.positions[cell]), self._spelling(cell))
        return None

    def _spelling(self, cell: int) -> str:
        value = self.values[cell]
        shown = str(value) if isinstance(value, np.generic) else repr(value)
        return shown.strip()

    def _cell(self, cell: int) -> str:
        return f"{self._spelling(cell)} in row {self.positions[cell]}"


def _is_float(dtype: Any) -> bool:
    """Whether a NumPy, pandas or polars type is a float of at most 64 bits."""
    if hasattr(dtype, "is_float"):
        return bool(dtype.is_float())
    return getattr(dtype, "kind", None) == "f" and getattr(dtype, "itemsize", 8) <= 8


def _may_be_rounded(values: Array, floats: Array) -> bool:
    """A quick test, which spares ordinary data the sorting."""
    if values.dtype.kind in "biu":
        return bool(is_large(np.array([floats.min(initial=0), floats.max(initial=0)])).any())
    if values.dtype.kind == "f":
        return not _is_float(values.dtype) and bool((values != floats).any())
    return not set(map(type, values.flat)) <= {float, np.float64, np.float32}


def _unrounded_array(given: Any, X: Array) -> Array:
    values = np.asarray(given)
    if values.dtype.kind in "mM":
        return values.astype(np.int64)
    # To give a list one type, NumPy rounds its large integers or spells its numbers as text.
    if isinstance(given, list | tuple) and (values.dtype.kind in "SU" or is_large(X).any()):
        return values if values.dtype.kind in "iu" else np.array(given, dtype=object)
    return values


def _series_values(frame: Any, number: int) -> Array:
    """One column on its own, since a whole frame is rounded to the type its columns share."""
    if hasattr(frame, "iloc"):
        series = frame.iloc[:, number]
        if series.dtype.kind in "mM":
            series = series.astype("int64")
        return np.asarray(series.to_numpy())
    series = frame.to_series(number)
    if str(series.dtype) in ("Int128", "UInt128"):  # NumPy has no such types
        return np.array(series.to_list(), dtype=object)
    if series.dtype.is_temporal():
        series = series.to_physical()
    return np.asarray(series.to_numpy())


def _frame_columns(frame: Any, X: Matrix) -> Iterator[GivenColumn]:
    positions = np.arange(X.shape[0])
    for number, (name, dtype) in enumerate(zip(frame.columns, frame.dtypes)):
        if _is_float(dtype):
            continue
        values = _series_values(frame, number)
        floats = X[:, number] if is_dense(X) else values.astype(X.dtype)
        if _may_be_rounded(values, floats):
            yield GivenColumn(number, quoted(name), positions, values, floats)


def _sparse_columns(given: Any, X: Matrix) -> Iterator[GivenColumn]:
    by_row = canonical_csr(given)
    if not _may_be_rounded(by_row.data, by_row.data.astype(X.dtype)):
        return
    by_column = by_row.tocsc()
    for number in np.unique(by_row.indices).tolist():
        cells = slice(by_column.indptr[number], by_column.indptr[number + 1])
        values = by_column.data[cells]
        floats = values.astype(X.dtype)
        if _may_be_rounded(values, floats):
            yield GivenColumn(number, str(number), by_column.indices[cells], values, floats)


def _array_columns(given: Any, X: Array) -> Iterator[GivenColumn]:
    values = _unrounded_array(given, X)
    if not _may_be_rounded(values, X):
        return
    positions = np.arange(len(X))
    for number in range(X.shape[1]):
        if _may_be_rounded(values[:, number], X[:, number]):
            yield GivenColumn(number, str(number), positions, values[:, number], X[:, number])


def check_conversion(given: Any, X: Matrix) -> tuple[GivenColumn, ...]:
    """Raise if X merges values that `given` tells apart. Returns the columns it may round."""
    if is_frame(given):
        columns = tuple(_frame_columns(given, X))
    elif _is_float(getattr(given, "dtype", None)):
        return ()
    elif sparse.issparse(given):
        columns = tuple(_sparse_columns(given, X))
    else:
        columns = tuple(_array_columns(given, X))
    for column in columns:
        column.check()
    return columns
