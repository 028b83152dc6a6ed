"""Arrays, sparse matrices and label vectors from a caller, checked and brought to one form."""

from dataclasses import replace
from typing import Any

import numpy as np

from novikoff.checker import Spellings
from novikoff.core.forks import polars_is_inherited
from novikoff.core.schema import OtherData, Schema, Table
from novikoff.core.types import Array, Matrix
from novikoff.core.words import quoted
from novikoff.reading.formats.losses import Losses, inexact_integer


def is_frame(X: Any) -> bool:
    return hasattr(X, "collect_schema") or (hasattr(X, "columns") and hasattr(X, "dtypes"))


def safe_after_fork(X: Any) -> Any:
    """In a forked child, a polars frame as a pandas one: making it an array would use the pool."""
    if not (polars_is_inherited() and hasattr(X, "get_columns")):
        return X
    import pandas as pd

    return pd.DataFrame({column.name: column.to_numpy() for column in X.get_columns()})


def is_dask(X: Any) -> bool:
    return hasattr(X, "__dask_graph__")


def refuse_dask(X: Any, what: str = "This") -> None:
    if is_dask(X):
        raise ValueError(
            f"{what} has no distributed form, and will not gather a Dask collection; "
            "call .compute() on the data if it fits in memory."
        )


def _as_floats(values: Array, locate: Any) -> Array:
    """float32 and float64 as they are, and other numbers as float64 if that changes none."""
    kind = values.dtype.kind
    if kind == "f" and values.itemsize <= 8:
        return values.astype(np.float64 if values.itemsize == 8 else np.float32, copy=False)
    if kind not in "biufO":
        raise ValueError(
            f"X holds values of type {values.dtype}; pass real numbers, or a frame for text."
        )
    if kind == "O":
        for k, value in enumerate(values.flat):
            if value is not None and not isinstance(value, int | float | np.number | np.bool_):
                raise ValueError(
                    f"X holds {quoted(value)} in {locate(k)}; pass floats, or a frame for text."
                )
    try:
        floats = values.astype(np.float64)
    except OverflowError:
        raise ValueError("X holds an integer beyond the range of floats; rescale it.") from None
    if kind in "iuO" and values.itemsize >= 8:
        position = Losses(values.flat, floats.ravel()).rounded_integer()
        if position is not None:
            raise inexact_integer(values.flat[position], f"X, in {locate(position)},")
    if kind == "f" and len(lost := np.flatnonzero((floats != values) & np.isfinite(values))):
        raise ValueError(f"X has more digits than float64 in {locate(lost[0])}; convert it first.")
    return floats


def canonical_csr(X: Any) -> Any:
    """Sorted and free of duplicates, sharing the caller's arrays if they already are."""
    from scipy import sparse

    canonical = X.format == "csr" and X.has_canonical_format
    X = sparse.csr_array(X, copy=not canonical)
    if not canonical:
        X.sum_duplicates()
    X.data, X.indices = np.ascontiguousarray(X.data), np.ascontiguousarray(X.indices)
    return X


def numeric_matrix(X: Any) -> Matrix:
    refuse_dask(X)
    if hasattr(X, "tocsr") and X.ndim == 2:
        X = canonical_csr(X)
        X.data = _as_floats(X.data, lambda k: f"column {X.indices[k]}")
        return X
    if np.ma.is_masked(X):
        row, column = np.argwhere(np.atleast_2d(X.mask))[0]
        raise ValueError(f"X is masked in row {row}, column {column}; drop the row or fill it in.")
    try:
        values = np.asarray(safe_after_fork(X))
    except ValueError:
        raise ValueError("The rows of X differ in length; give each the same columns.") from None
    if values.ndim != 2:
        if values.shape == (0,):
            return np.empty((0, 0))
        raise ValueError(
            f"X must have two dimensions, not {values.ndim}; for one column use reshape(-1, 1)."
        )
    if isinstance(X, list | tuple) and values.dtype.kind == "f" and (abs(values) >= 2**53).any():
        values = np.array(X, dtype=object)  # NumPy has just rounded any large integers
    width = values.shape[1]
    return np.ascontiguousarray(
        _as_floats(values, lambda k: f"row {k // width}, column {k % width}")
    )


def _is_missing(label: Any) -> bool:
    return label is None or str(type(label).__name__) in ("NAType", "NaTType") or label != label


def label_vector(y: Any, n_rows: int) -> Array:
    labels = np.asarray(safe_after_fork(y))
    if isinstance(y, list | tuple) and labels.dtype.kind == "U":
        labels = np.array(y, dtype=object)  # or NaN would become the label 'nan'
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(f"y must hold one label for each row, but has shape {labels.shape}.")
    if len(labels) != n_rows:
        raise ValueError(f"X has {n_rows:,} rows and y has {len(labels):,}; give one label a row.")
    return labels


def missing_labels(labels: Array) -> Array:
    if labels.dtype.kind == "O":
        return np.fromiter(map(_is_missing, labels), bool, len(labels))
    return ~np.isfinite(labels) if labels.dtype.kind == "f" else labels != labels


def encode_labels(labels: Array, first_row: int = 0) -> tuple[Array, Array]:
    """The sorted classes, and each row's place among them."""
    missing = missing_labels(labels)
    if missing.any():
        row = int(missing.argmax())
        kind = "infinity" if labels.dtype.kind == "f" and np.isinf(labels[row]) else "NaN"
        raise ValueError(
            f"y has no label in row {first_row + row} ({kind}); drop that row or label it."
        )
    if labels.dtype.kind in "biu" and len(labels) and 0 <= labels.min() <= labels.max() < 2**16:
        small = labels.astype(np.intp, copy=False)
        present = np.bincount(small) > 0
        codes = (np.cumsum(present, dtype=np.int32) - 1)[small]
        return np.flatnonzero(present).astype(labels.dtype), codes
    try:
        classes = np.array(sorted(set(labels)), object) if labels.dtype == object else None
    except TypeError:
        raise ValueError("y mixes labels that have no order; make them all text.") from None
    classes = np.unique(labels) if classes is None else classes
    return classes, np.searchsorted(classes, labels).astype(np.int32)


def recode(codes: Array, classes: Any, like: Schema) -> Array:
    """Class codes as an earlier table had them."""
    spellings = Spellings(like.class_names, like.case_sensitive)
    known = [spellings.find(str(label)) for label in classes]
    if None in known:
        raise OtherData(f"The label {quoted(classes[known.index(None)])} is new.")
    return np.array(known, dtype=np.int32)[codes]


def name_of(y: Any) -> str | None:
    name = getattr(y, "name", None)
    return name if name and isinstance(name, str) else None


def labelled(X: Matrix, y: Any, like: Schema | None = None) -> Table:
    classes, codes = encode_labels(label_vector(y, X.shape[0]))
    schema = Schema(X.shape[1], tuple(classes.tolist()), None, name_of(y), {"case_sensitive": True})
    if like is not None:
        codes, schema = recode(codes, schema.classes, like), replace(schema, classes=like.classes)
    return Table(X, codes, schema, binary=bool(X.dtype == np.float32))
