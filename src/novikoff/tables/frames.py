"""pandas and polars frames, coded as a file of the same cells would be."""

from typing import Any

import numpy as np
import polars as pl

from novikoff._base.types import Array, Matrix
from novikoff.tables.arrays import refuse_dask
from novikoff.tables.coding import code_sheet
from novikoff.tables.schema import Column, ReadOptions, Schema
from novikoff.tables.sheet import Sheet, check_names


def _from_pandas(name: str, column: Any) -> pl.Series:
    """Through NumPy, because polars' own conversion refuses columns of mixed objects."""
    kind = column.dtype
    if getattr(kind, "tz", None) is not None:
        column = column.dt.tz_convert(None)
    elif kind.kind == "c":
        raise ValueError(f"Column {name!r} holds complex numbers; pass real ones.")
    if kind.kind in "Mm":
        return pl.Series(name, column.to_numpy().astype(f"{kind.kind}8[us]"))
    if kind.kind in "biuf":
        plain = getattr(kind, "numpy_dtype", getattr(kind, "subtype", kind))
        values = column.to_numpy(dtype=plain, na_value=0) if kind != plain else column.to_numpy()
        values = values.astype(np.float32) if values.dtype == np.float16 else values
        return pl.Series(name, values).scatter(np.flatnonzero(column.isna()), None)
    cells = [None if gap else str(cell) for cell, gap in zip(column.tolist(), column.isna())]
    text = pl.Series(name, cells, dtype=pl.String)
    return text.cast(pl.Categorical) if str(kind) == "category" else text


def frame_sheet(frame: Any) -> Sheet:
    refuse_dask(frame)
    if not isinstance(frame, pl.DataFrame):
        names = [str(name) for name in frame.columns]
        check_names(names)
        frame = pl.DataFrame([_from_pandas(name, frame.iloc[:, j]) for j, name in enumerate(names)])
    return Sheet(frame, first_row=0, in_python=True)


def code_frame(
    frame: Any, like: Schema | None, allow_unseen: bool = False
) -> tuple[Matrix, tuple[Column, ...], Array | bool]:
    """The matrix, its columns, and which of them came as float32."""
    table = code_sheet(frame_sheet(frame), ReadOptions(), like, False, allow_unseen)
    return table.X, table.schema.columns or (), table.binary
