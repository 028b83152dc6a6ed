"""A sheet's columns as a formula sees them. A file and a caller's frame both come this way."""

from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from novikoff.checker import label_key
from novikoff.core.schema import Column, plain_label, plain_labels
from novikoff.reading.coding.levels import code_levels, declared_levels, is_untyped
from novikoff.reading.coding.numbers import in_own_unit, read_floats
from novikoff.reading.formats.options import ReadOptions
from novikoff.reading.formats.sheet import Sheet
from novikoff.regression.families.response import declared_order

_ZONE_AFTER_A_TIME = r"(?i):\d.*(z|utc|[+-]\d)"


@dataclass(frozen=True)
class Labelled:
    """The two readings of a column whose levels stand for numbers."""

    codes: pd.Series
    labels: pd.Series


@dataclass(frozen=True)
class Clock:
    """How a column of dates counts from 1970."""

    unit: str  # days or seconds
    is_zoned: bool  # whether its times came with a zone, and so count in UTC


@dataclass(frozen=True)
class FormulaColumn:
    values: pd.Series  # as a bare term: floats, truths, text, or a Categorical
    order: list[Any] | None = None  # of its labels as a response, if that is not their sorted one
    labelled: Labelled | None = None
    clock: Clock | None = None
    is_ordered: bool = False  # whether the caller said that `order` means something


def as_given(column: Any) -> FormulaColumn:
    """A caller's column that is not coded, in a type that formulaic knows."""
    order = declared_order(column)
    if isinstance(column, pl.Series):
        if column.dtype.is_integer() and column.null_count():
            return FormulaColumn(pd.Series(column.to_list(), dtype="Int64"))
        cells = column.to_numpy()
        column = pd.Series(pd.Categorical(cells, order) if column.dtype == pl.Enum else cells)
    if isinstance(column.dtype, pd.StringDtype | pd.ArrowDtype) and column.dtype.kind in "OU":
        column = column.astype(object).where(column.notna(), None)
    labelled = None
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.categories.dtype.kind in "iuf":
        labelled = Labelled(column.astype(np.float64), column)
    return FormulaColumn(column, order, labelled)


def as_integers(values: pd.Series) -> pd.Series:
    """Floats that are all whole, so that a level is spelled 2 wherever it came from."""
    if values.dtype.kind != "f":
        return values
    given = values.dropna()
    if not (given.abs() < 2.0**63).all() or (given % 1).any():
        return values
    return values.astype("Int64" if values.hasnans else np.int64)


def in_one_unit(sheet: Sheet, columns: list[Column], together: list[list[str]]) -> list[Column]:
    """A date counts seconds, and not days, if one expression holds it and a column of seconds."""
    kinds = sheet.frame.schema
    seconds = {c.name for c in columns if c.kind == "datetime" or kinds[c.name] == pl.Duration}
    beside = {name for names in together if seconds.intersection(names) for name in names}
    changed = [column for column in columns if column.kind == "date" and column.name in beside]
    return [replace(c, kind="datetime") if c in changed else c for c in columns]


def _are_truths(cells: pl.Series, values: pd.Series) -> bool:
    """A cell with no value may still be text, such as NA."""
    if cells.dtype.is_numeric() or cells.dtype.is_temporal():
        return False
    words = cells.filter(values.notna().to_numpy()).unique().cast(pl.String)
    return {word.strip().lower() for word in words} <= {"true", "false"} and len(words) > 0


def _labelled(sheet: Sheet, name: str, labels: pd.Series) -> Labelled:
    codes = sheet.frame[name].cast(pl.Float64).to_numpy()
    return Labelled(pd.Series(codes, name=name), labels.rename(name))


def _clock(cells: pl.Series, column: Column) -> Clock | None:
    if not (unit := {"date": "days", "datetime": "seconds"}.get(column.kind)):
        return None
    if isinstance(cells.dtype, pl.Datetime):
        return Clock(unit, cells.dtype.time_zone is not None)
    return Clock(unit, cells.cast(pl.String).str.contains(_ZONE_AFTER_A_TIME).any())


def _numbers(sheet: Sheet, column: Column, options: ReadOptions) -> FormulaColumn:
    name, cells = column.name, sheet.frame[column.name]
    values = pd.Series(in_own_unit(read_floats(sheet, name, column, options), column).to_numpy())
    if not options.rules.widens_float32 and cells.dtype == pl.Float32:
        values = values.astype(np.float32)
    if not options.rules.truths_are_numbers and _are_truths(cells, values):
        values = values.astype("boolean" if values.hasnans else bool)
    if name in sheet.value_labels:  # on only some of its values
        labels = pd.Series(sheet.exact(name).to_numpy(), dtype=object)
        return FormulaColumn(values, labelled=_labelled(sheet, name, labels))
    return FormulaColumn(values, clock=_clock(cells, column))


def _levels(sheet: Sheet, column: Column, options: ReadOptions) -> FormulaColumn:
    name, cells = column.name, sheet.exact(column.name)
    as_coded = options.rules.ignores_declared_order
    levels = list(column.levels if as_coded else declared_levels(column.levels, cells))
    found = code_levels(sheet, name, levels, options)
    spell_numbers = all(isinstance(label_key(level), Decimal) for level in levels)
    are_numbers = spell_numbers and (cells.dtype.is_numeric() or is_untyped(sheet, name, options))
    levels = plain_labels(levels) if are_numbers else levels
    is_declared = isinstance(cells.dtype, pl.Enum)
    values = pd.Series(pd.Categorical.from_codes(found.codes, pd.Index(levels), is_declared))
    if isinstance(cells.dtype, pl.Enum) and not options.rules.has_two_paths and not are_numbers:
        levels = cells.dtype.categories.to_list()  # a level with no rows still has its place
        values = values.cat.set_categories(levels)
    if name in sheet.value_labels:
        return FormulaColumn(values, levels, _labelled(sheet, name, values))
    if are_numbers:
        return FormulaColumn(values, levels, Labelled(values.astype(float), values))
    if is_declared or spell_numbers or as_coded:
        return FormulaColumn(values, levels)
    if options.rules.sorts_levels_as_labels:
        return FormulaColumn(values.cat.reorder_categories(sorted(levels, key=plain_label)), levels)
    # Where spellings were merged, letter case cannot say which label is the larger.
    return FormulaColumn(values.astype(object), levels if found.merged else None)


def sheet_columns(
    sheet: Sheet, columns: list[Column], options: ReadOptions
) -> dict[str, FormulaColumn]:
    """Each has gaps of its own only: x > x.median() must see the rows that lack another column."""
    found = {}
    for column in columns:
        read = _levels if column.levels else _numbers
        found[column.name] = read(sheet, column, options)
    return found
