"""How a formula saw its columns in versions 1 and 2, whose certificates are still verified."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from novikoff.core.schema import Column
from novikoff.migrations import Rules
from novikoff.reading.coding.numbers import read_floats
from novikoff.reading.coding.rounding import check_rounding
from novikoff.reading.formats.frames import frame_sheet
from novikoff.reading.formats.options import ReadOptions
from novikoff.regression.formulas.columns import FormulaColumn, as_given


def callers_column(column: Any, name: str, rules: Rules) -> FormulaColumn:
    """Dates are seconds, and numbers floats. All else stays as the caller has it."""
    if rules.times_are_on_the_wall and isinstance(column.dtype, pd.DatetimeTZDtype):
        column = column.dt.tz_localize(None)
    sheet = frame_sheet(column.to_frame())
    kind = sheet.frame.schema.get(name)
    is_integers = kind is not None and kind.is_integer()
    if not (is_integers or kind in (pl.Date, pl.Datetime) or name in sheet.spelled):
        return as_given(column)
    floats = read_floats(sheet, name, Column(name), ReadOptions(rules=rules))
    if not rules.checks_only_conflicts:
        check_rounding([floats], sheet.where, np.zeros((len(sheet), 1)), None)
    if is_integers and isinstance(column, pd.Series) and column.dtype == object:
        return as_given(column)
    return FormulaColumn(pd.Series(floats.values.to_numpy()))


def file_columns(
    columns: dict[str, FormulaColumn], outcomes: list[str]
) -> dict[str, FormulaColumn]:
    """A predictor has the levels that occur in rows with no gap at all."""
    complete = pd.DataFrame({name: column.values for name, column in columns.items()}).dropna()
    found = dict(columns)
    for name, column in columns.items():
        if isinstance(column.values.dtype, pd.CategoricalDtype) and name not in outcomes:
            levels = complete[name].cat.remove_unused_categories().cat.categories
            values = column.values.cat.set_categories(levels)
            labelled = column.labelled and replace(column.labelled, labels=values)
            found[name] = replace(column, values=values, labelled=labelled)
    return found
