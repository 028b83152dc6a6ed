"""The columns that a formula uses, as formulaic wants them: from a caller's frame or a file."""

from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from novikoff.formats.frames import frame_sheet
from novikoff.formats.options import ReadOptions
from novikoff.formats.sheet import Sheet
from novikoff.regression.formula import Variables, formula_columns
from novikoff.regression.model import declared_order
from novikoff.rows.block import dense
from novikoff.tables.frames import refuse_lazy
from novikoff.tables.fresh_process import with_polars
from novikoff.tables.numbers import read_floats
from novikoff.tables.rounding import check_rounding
from novikoff.tables.schema import Column, Table, plain_labels
from novikoff.tables.survey import check_readable


def _from_polars(column: pl.Series) -> Any:
    if column.dtype.is_integer() and column.null_count():
        return pd.array(column.to_list(), dtype="Int64")
    if isinstance(column.dtype, pl.Enum):
        return pd.Categorical(column.to_numpy(), declared_order(column))
    return column.to_numpy()


def _as_floats(sheet: Sheet, name: str, version: int) -> Any:
    """None for a column that formulaic can take as it is."""
    kind = sheet.frame.schema.get(name)
    if kind is None or not (kind.is_integer() or kind.is_temporal() or name in sheet.spelled):
        return None
    floats = read_floats(sheet, name, Column(name), ReadOptions(version=version))
    if version > 1:
        check_rounding([floats], sheet.where, np.zeros((len(sheet), 1)), None)
    keeps_its_type = kind.is_integer() or kind in (pl.Duration, pl.Time)
    return None if keeps_its_type else floats.values.to_numpy()


def _variable(column: Any, name: str, version: int) -> Any:
    sheet = frame_sheet(column.to_frame())
    if isinstance(column, pl.Series):
        check_readable(sheet, list(sheet.unreadable))
    if (floats := _as_floats(sheet, name, version)) is not None:
        return floats
    return _from_polars(column) if isinstance(column, pl.Series) else column


def frame_variables(formula: str, data: Any, version: int) -> Variables:
    """Times become seconds, and exact numbers floats. All else stays as the caller has it."""
    refuse_lazy(data)
    if not isinstance(data, pl.DataFrame):
        data = pd.DataFrame(data).reset_index(drop=True)
        data = data.set_axis(list(map(str, data.columns)), axis=1)
    names = list(data.columns)
    used = formula_columns(formula, names)
    columns, orders = {}, {}
    for name in used:
        column = data[name]
        if version == 1 and isinstance(column.dtype, pd.DatetimeTZDtype):
            column = column.dt.tz_localize(None)  # the time on the wall
        columns[name] = with_polars(_variable, column, name, version)
        if order := declared_order(column):
            orders[name] = order
    frame = pd.DataFrame(columns, index=pd.RangeIndex(len(data)))
    return Variables(frame, names, len(data), orders)


def table_variables(table: Table, sheet: Sheet) -> Variables:
    """From a file's coded columns: numbers, and categories with their levels."""
    columns, orders, start = dict[str, Any](), {}, 0
    for column in table.schema.columns or ():
        part, start = table.X[:, start : start + column.width], start + column.width
        if not column.levels:
            columns[column.name] = np.ravel(dense(part))
            continue
        levels = plain_labels(column.levels)
        coded = pd.Categorical.from_codes(np.ravel(part.argmax(axis=1)), levels)
        columns[column.name] = coded.remove_unused_categories()
        if sheet.exact(column.name).dtype == pl.Enum:
            orders[column.name] = levels
    positions = np.arange(len(sheet)) if table.positions is None else table.positions
    frame = pd.DataFrame(columns, index=positions)
    return Variables(frame, list(columns), len(sheet), orders, sheet.first_row)
