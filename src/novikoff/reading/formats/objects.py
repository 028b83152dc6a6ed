"""A column of Python objects, typed by what they are."""

import datetime
from collections.abc import Iterator, Sequence
from decimal import Context, Decimal
from fractions import Fraction
from typing import Any

import numpy as np
import polars as pl

from novikoff.core.words import quoted
from novikoff.reading.formats.counted_times import (
    FARTHEST,
    TOO_FAR,
    UNIX_EPOCH,
    micros_in,
    parsed_instants,
)
from novikoff.reading.formats.dates import parse_dates
from novikoff.reading.formats.sheet import TypedColumn, check_width

_NUMBERS = (int, float, Decimal, Fraction, np.integer, np.floating, np.bool_)
_VECTORS = (list, tuple, np.ndarray)
_ISO_DATE = r"^\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,9})?)?(Z|[+-]\d\d:?\d\d)?)?$"


def _digits(number: Any) -> str:
    if isinstance(number, Fraction):
        return str(Context(prec=60).divide(number.numerator, number.denominator))
    if isinstance(number, int | np.integer | np.bool_):
        return str(Decimal(int(number)))  # which has no limit on digits
    if isinstance(number, Decimal | np.longdouble):
        return str(number)
    return repr(float(number))


def exact_numbers(digits: pl.Series) -> TypedColumn:
    """Numbers that are given exactly, as text."""
    return TypedColumn(digits.cast(pl.Float64), digits)


def _numbers(name: str, cells: Sequence[Any], kinds: set[type]) -> TypedColumn:
    if kinds <= {bool, np.bool_}:
        truths = [None if cell is None else bool(cell) for cell in cells]
        return TypedColumn(pl.Series(name, truths, dtype=pl.Boolean))
    if kinds == {float}:
        return TypedColumn(pl.Series(name, cells, dtype=pl.Float64))
    if kinds == {int} and all(cell is None or abs(cell) < 2**63 for cell in cells):
        return TypedColumn(pl.Series(name, cells, dtype=pl.Int64))
    digits = [None if cell is None else _digits(cell) for cell in cells]
    return exact_numbers(pl.Series(name, digits, dtype=pl.String))


def _micros(cell: Any) -> int:
    """Since 1970 in UTC, or since midnight. pandas 2 would refuse a date past 2262."""
    if isinstance(cell, datetime.timedelta):
        return micros_in(cell)
    if isinstance(cell, datetime.time):
        cell = datetime.datetime.combine(UNIX_EPOCH, cell, tzinfo=None)
    elif not isinstance(cell, datetime.datetime):
        cell = datetime.datetime.combine(cell, datetime.time())
    offset = cell.utcoffset() or datetime.timedelta()
    return micros_in(cell.replace(tzinfo=None) - UNIX_EPOCH - offset)


def _times(name: str, cells: Sequence[Any], kinds: set[type]) -> TypedColumn:
    if all(issubclass(kind, datetime.time) for kind in kinds):
        return TypedColumn(pl.Series(name, cells, dtype=pl.Time))
    are_instants = all(issubclass(kind, datetime.date) for kind in kinds)
    if any(getattr(cell, "unit", None) == "ns" for cell in cells):  # pandas' own types
        import pandas as pd

        given = pd.Series(cells, dtype=object)
        if not are_instants:
            return TypedColumn(numpy_times(name, pd.to_timedelta(given).to_numpy()))
        in_utc = pd.to_datetime(given, utc=True).dt.tz_convert(None)
        return TypedColumn(numpy_times(name, in_utc.to_numpy()))
    micros = [None if cell is None else _micros(cell) for cell in cells]
    if any(abs(count or 0) > FARTHEST for count in micros):
        return TypedColumn.refused(name, len(cells), TOO_FAR)
    kind = pl.Datetime("us") if are_instants else pl.Duration("us")
    return TypedColumn(pl.Series(name, micros, dtype=pl.Int64).cast(kind))


def with_iso_dates(column: TypedColumn) -> TypedColumn:
    """For formats that have no type for dates, and write them in ISO 8601."""
    text = column.values
    if text.dtype != pl.String or not text.str.contains(_ISO_DATE).all():
        return column
    times = parse_dates(text, "dmy")
    if times.micros.null_count() > text.null_count():
        return column
    return parsed_instants(text.name, times)


def numpy_times(name: str, values: Any) -> pl.Series:
    """polars has no unit coarser than milliseconds."""
    if np.datetime_data(values.dtype)[0] not in ("ms", "us", "ns"):
        values = values.astype(f"{values.dtype.kind}8[us]")
    return pl.Series(name, values)


def _levels(name: str, cells: Sequence[Any]) -> TypedColumn:
    given = [cell for cell in cells if cell is not None]
    words = [cell for cell in given if not isinstance(cell, _NUMBERS)]
    if len(words) <= len(given) / 2:
        return TypedColumn.refused(name, len(cells), f"{quoted(words[0])} among numbers")
    texts = [None if cell is None else str(cell) for cell in cells]
    strings = {cell for cell in given if isinstance(cell, str)}
    for cell in given:
        if not isinstance(cell, str) and str(cell) in strings:
            return TypedColumn.refused(name, len(cells), f"both {cell} and the text {quoted(cell)}")
    return TypedColumn(pl.Series(name, texts, dtype=pl.String))


def scalar_column(name: str, cells: Sequence[Any]) -> TypedColumn:
    """None stands for a missing value."""
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {str}:
        return TypedColumn(pl.Series(name, cells, dtype=pl.String))
    if all(issubclass(kind, _NUMBERS) for kind in kinds):
        return _numbers(name, cells, kinds)
    for family in (datetime.date, datetime.time, datetime.timedelta):
        if all(issubclass(kind, family) for kind in kinds):
            return _times(name, cells, kinds)
    for kind in kinds:
        if issubclass(kind, (dict, set, complex, list, np.ndarray)):
            return TypedColumn.refused(name, len(cells), f"values of type {kind.__name__}")
    return _levels(name, cells)


def entry_names(name: str, length: int) -> list[str]:
    check_width(length)
    return [f"{name}[{j}]" for j in range(length)]


def object_columns(name: str, cells: Sequence[Any]) -> Iterator[TypedColumn]:
    """One column, or for vectors of numbers one for each entry."""
    given = [cell for cell in cells if cell is not None]
    are_vectors = bool(given) and all(isinstance(cell, _VECTORS) for cell in given)
    if not are_vectors or not all(isinstance(entry, (*_NUMBERS, type(None))) for entry in given[0]):
        yield scalar_column(name, cells)
    elif len(set(map(len, given))) > 1 or not len(given[0]):
        yield TypedColumn.refused(name, len(cells), "vectors that are empty or differ in length")
    else:
        for j, entry in enumerate(entry_names(name, len(given[0]))):
            column = scalar_column(entry, [None if cell is None else cell[j] for cell in cells])
            yield TypedColumn(column.values, column.spelled, column.unreadable, entry_of=name)
