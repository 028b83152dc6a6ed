"""The columns that a formula uses, from a caller's frame and from the caller's own names."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from novikoff.migrations import Rules
from novikoff.reading.coding.frames import frame_options, refuse_lazy
from novikoff.reading.coding.fresh_process import with_polars
from novikoff.reading.coding.numbers import read_floats
from novikoff.reading.coding.roles import Roles
from novikoff.reading.coding.rounding import check_rounding
from novikoff.reading.coding.settling import settle
from novikoff.reading.coding.survey import check_readable, survey
from novikoff.reading.formats import limits
from novikoff.reading.formats.frames import pandas_columns, polars_columns
from novikoff.reading.formats.sheet import Origin, Sheet, TypedColumn, check_names
from novikoff.regression.families.response import declares_order
from novikoff.regression.formulas import earlier
from novikoff.regression.formulas.columns import FormulaColumn, as_given, in_one_unit, sheet_columns
from novikoff.regression.formulas.evaluating import RESERVED, Variables
from novikoff.regression.formulas.operators import is_text
from novikoff.regression.formulas.terms import (
    factors_of,
    formula_columns,
    mentioned,
    parse,
    used_together,
)
from novikoff.regression.formulas.text import FormulaText, words_in


def _no_file_holds(column: Any, sheet: Sheet, name: str) -> bool:
    """Such as lists, the intervals of pd.cut, or more levels than a file may have."""
    if name in sheet.vectors or name in sheet.unreadable:
        return True
    if isinstance(column.dtype, pd.CategoricalDtype) and not is_text(column):
        return True
    is_levels = sheet.frame[name].dtype in (pl.String, pl.Categorical, pl.Enum)
    return is_levels and sheet.frame[name].n_unique() > limits.LEVELS


def _has_zone(times: Any) -> bool:
    first = next((time for time in times if not pd.isna(time)), None)
    return getattr(first, "tzinfo", None) is not None


def _as_from_a_file(
    given: dict[str, Any], bare: list[str], together: list[list[str]]
) -> dict[str, FormulaColumn]:
    typed: list[TypedColumn] = []
    for name, column in given.items():
        is_polars = isinstance(column, pl.Series)
        typed += polars_columns(column) if is_polars else pandas_columns(name, column)
    sheet, options = replace(Sheet.of(typed, Origin.PYTHON), first_row=0), frame_options(None)
    check_readable(sheet, bare)
    odd = {name: as_given(c) for name, c in given.items() if _no_file_holds(c, sheet, name)}
    roles = Roles(None, [name for name in given if name not in odd], set())
    columns = list(settle(survey(sheet, roles, options), roles, options)[0].columns or ())
    floats = [read_floats(sheet, c.name, c, options) for c in columns if c.is_one_number]
    check_rounding(floats, sheet.where, np.zeros((len(sheet), 1)), None)
    found = sheet_columns(sheet, in_one_unit(sheet, columns, together), options)
    for name, column in found.items():
        if column.clock and _has_zone(given[name]):  # which a sheet does not keep
            found[name] = replace(column, clock=replace(column.clock, is_zoned=True))
    return odd | found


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
    text: FormulaText, data: Any, rules: Rules, known: Mapping[str, Any]
) -> Variables:
    refuse_lazy(data)
    if not isinstance(data, pl.DataFrame):
        data = pd.DataFrame(data)
    context = _own_names(text, data, known)
    if not isinstance(data, pl.DataFrame):
        data = data.reset_index(drop=True).set_axis(list(map(str, data.columns)), axis=1)
    names = list(data.columns)
    outside = {name: value for name, value in context.items() if _is_column(value, len(data))}
    used = formula_columns(text, names, rules, outside)
    check_names(used)
    parsed = parse(text, names)
    terms = [*parsed.lhs, *parsed.rhs]
    bare = factors_of(terms, "lookup")
    given = {name: data[name] for name in used}
    for name in {*bare, *text.absorbed_columns} & set(outside):
        given[name] = pd.Series(outside[name], name=name)
    computed = {name: given[name] for name in mentioned(terms, list(given), rules)}
    if not rules.has_two_paths:
        columns = with_polars(_as_from_a_file, computed, bare, used_together(terms, names))
    else:
        columns = {
            name: with_polars(earlier.callers_column, column, name, rules)
            for name, column in computed.items()
        }
    # The others are only absorbed, so that any values will do.
    columns = {name: columns.get(name) or as_given(column) for name, column in given.items()}
    for name, column in given.items():
        columns[name] = replace(columns[name], is_ordered=declares_order(column))
    return Variables(columns, names, len(data), rules, context=context)
