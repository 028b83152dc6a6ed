"""The columns that a formula uses, as formulaic wants them: from a caller's frame or a file."""

import warnings
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from pandas.api.types import infer_dtype

from novikoff._base.words import quoted
from novikoff.checker import label_key
from novikoff.formats.frames import frame_sheet
from novikoff.formats.options import ReadOptions
from novikoff.formats.sheet import Sheet
from novikoff.regression.evaluating import RESERVED, Variables
from novikoff.regression.formula_text import FormulaText, words_in
from novikoff.regression.model import level_codes
from novikoff.regression.response import declared_order
from novikoff.regression.terms import factors_of, formula_columns, mentioned, parse
from novikoff.rows.block import dense
from novikoff.tables.frames import refuse_lazy
from novikoff.tables.fresh_process import with_polars
from novikoff.tables.numbers import read_floats
from novikoff.tables.rounding import check_rounding
from novikoff.tables.schema import Column, Table, plain_labels
from novikoff.tables.survey import check_readable

NUMBERS = ("integer", "floating", "mixed-integer-float")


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


def _plain(column: Any) -> Any:
    """With types that formulaic knows, and integers wide enough for a product."""
    if not isinstance(column, pd.Series):
        column = pd.Series(column)
    if isinstance(column.dtype, pd.StringDtype | pd.ArrowDtype) and column.dtype.kind in "OU":
        return column.astype(object).where(column.notna(), None)
    if column.dtype.kind in "iu" and not column.hasnans:
        return column.astype(f"{column.dtype.kind}8")
    return column


def _aligned(value: Any, index: Any, n_rows: int) -> Any:
    """A caller's own column, numbered as the rows of the frame will be."""
    if not isinstance(value, pd.Series) or len(value) != n_rows:
        return value
    if index is not None and not value.index.equals(index):
        if not (index.is_unique and index.isin(value.index).all()):
            raise ValueError(
                "A Series in the formula has another index than the data; make it a column."
            )
        value = value.reindex(index)
    return value.reset_index(drop=True)


def _own_names(text: FormulaText, data: Any, known: Mapping[str, Any]) -> dict[str, Any]:
    index = data.index if isinstance(data, pd.DataFrame) else None
    words = {*words_in(text.for_formulaic()), *text.absorbed_columns}
    words -= {*RESERVED, *map(str, data.columns)}
    return {word: _aligned(known[word], index, len(data)) for word in words if word in known}


def _is_column(value: Any, n_rows: int) -> bool:
    is_sequence = isinstance(value, list | np.ndarray | pd.Series | pd.Categorical | pl.Series)
    return is_sequence and np.shape(value) == (n_rows,)


def frame_variables(
    text: FormulaText, data: Any, version: int, known: Mapping[str, Any]
) -> Variables:
    """Times become seconds, and exact numbers floats. All else stays as the caller has it."""
    refuse_lazy(data)
    if not isinstance(data, pl.DataFrame):
        data = pd.DataFrame(data)
    context = _own_names(text, data, known)
    if not isinstance(data, pl.DataFrame):
        data = data.reset_index(drop=True).set_axis(list(map(str, data.columns)), axis=1)
    names = list(data.columns)
    outside = {name: value for name, value in context.items() if _is_column(value, len(data))}
    used = formula_columns(text, names, version, outside)
    parsed = parse(text, names)
    terms = [*parsed.lhs, *parsed.rhs]
    given = {name: data[name] for name in used}
    for name in {*factors_of(terms, "lookup"), *text.absorbed_columns} & set(outside):
        given[name] = pd.Series(outside[name], name=name)
    computed, columns, orders = mentioned(terms, list(given), version), {}, {}
    for name, column in given.items():
        if version == 1 and isinstance(column.dtype, pd.DatetimeTZDtype):
            column = column.dt.tz_localize(None)  # the time on the wall
        if name in computed:
            columns[name] = _plain(with_polars(_variable, column, name, version))
        else:  # only absorbed, so that any values will do
            columns[name] = _from_polars(column) if isinstance(column, pl.Series) else column
        if order := declared_order(column):
            orders[name] = order
    frame = pd.DataFrame(columns, index=pd.RangeIndex(len(data)))
    for name in dict.fromkeys(factors_of(parsed.rhs, "lookup")):
        if frame[name].dtype == object and infer_dtype(frame[name]) in NUMBERS:
            warnings.warn(
                f"Column {quoted(name)} holds numbers as objects, which a formula takes as levels; "
                f"convert it with astype(float), or write C({name}) if levels are meant.",
                stacklevel=5,
            )
    return Variables(frame, names, len(data), orders, version, context=context)


def _table_columns(table: Table, sheet: Sheet) -> dict[str, pd.Series]:
    """A file's coded columns, as pandas would have read them."""
    columns, start = {}, 0
    positions = np.arange(len(sheet)) if table.positions is None else table.positions
    is_current = table.schema.version > 1
    for column in table.schema.columns or ():
        part, start = table.X[:, start : start + column.width], start + column.width
        values: Any
        if column.levels:
            values = pd.Categorical.from_codes(level_codes(part), plain_labels(column.levels))
            if is_current and _is_plain_text(sheet, column):
                values = values.reorder_categories(sorted(values.categories))
        else:
            is_single = is_current and sheet.frame[column.name].dtype == pl.Float32
            values = np.ravel(dense(part)).astype(np.float32 if is_single else np.float64)
        columns[column.name] = pd.Series(values, index=positions)
    return columns


def _is_plain_text(sheet: Sheet, column: Column) -> bool:
    is_numbers = all(isinstance(label_key(level), Decimal) for level in column.levels)
    return sheet.exact(column.name).dtype != pl.Enum and not is_numbers


def _other_type(column: pd.Series, sheet: Sheet, name: str) -> type | None:
    if column.dtype.kind != "f" or column.hasnans or (column % 1).any():
        return None
    return bool if str(sheet.frame[name].drop_nulls()[0]).lower() in ("true", "false") else int


def table_variables(tables: list[Table], sheet: Sheet, outcomes: list[str]) -> Variables:
    """Each table holds some of the columns, on the rows in which those have no gap.

    The `outcomes` keep the order of their labels, in which the last is success.
    """
    columns = {name: c for table in tables for name, c in _table_columns(table, sheet).items()}
    frame, orders = pd.DataFrame(columns).sort_index(), {}
    complete = frame.dropna()
    for column in (column for table in tables for column in table.schema.columns or ()):
        if column.levels and column.name in outcomes:
            orders[column.name] = plain_labels(column.levels)
        elif column.levels:
            occurring = complete[column.name].cat.remove_unused_categories().cat.categories
            frame[column.name] = frame[column.name].cat.set_categories(occurring)
    types = {name: kind for name in frame if (kind := _other_type(frame[name], sheet, name))}
    version = tables[0].schema.version
    return Variables(frame, list(frame), len(sheet), orders, version, sheet.first_row, {}, types)
