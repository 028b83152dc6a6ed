"""Refuses a table in which rounding to floats could make a conflict that the data does not have."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal

import numpy as np
import polars as pl

from novikoff.core.notes import Note, Rounded
from novikoff.core.types import Array
from novikoff.reading.coding.numbers import Floats
from novikoff.reading.formats.long_numbers import Harm, find_rounding, rounding_refusal
from novikoff.reading.formats.sheet import Sheet

Where = Callable[[int, str], str]  # names a cell, by its row and its column


def _twins(rows: list[int], digits: pl.Series, numbers: Array, codes: Array | None) -> list[int]:
    """Two rows that only the spelling of one float tells apart, if their labels may differ."""
    alike = defaultdict(list)
    for row in rows:
        alike[numbers[row].tobytes()].append(row)
    for first, *others in alike.values():
        for row in others:
            labels_differ = codes is None or codes[first] != codes[row]
            if labels_differ and Decimal(digits[first]) != Decimal(digits[row]):
                return [first, row]
    return []


def check_rounding(
    columns: list[Floats], where: Where, numbers: Array, codes: Array | None
) -> list[Note]:
    """`numbers` holds all the table's floats, and `codes` its labels, if those are known."""
    notes: list[Note] = []
    for column in columns:
        name, digits = column.values.name, column.digits
        rounding = None if digits is None else find_rounding(column.values, digits)
        if rounding is None or digits is None:
            continue
        harmed = rounding.rows[:2]
        # 9999-12-31 23:59:59.999999 stands for "never", and becomes a whole second.
        is_far_time = rounding.harm is Harm.SHORTENED and column.are_microseconds
        if rounding.harm is Harm.NONE or is_far_time:
            harmed = []
            notes.append(Rounded(name))
        elif rounding.harm is Harm.MERGED_PRINTS:
            shared = column.values.is_in(column.values.gather(rounding.rows).to_list())
            rows = np.flatnonzero(shared.fill_null(False).to_numpy()).tolist()
            harmed = _twins(rows, digits, numbers, codes)
        if harmed:
            raise rounding_refusal(where(harmed[0], name), *digits.gather(harmed))
    return notes


def check_rounding_among(
    sheet: Sheet, columns: list[Floats], keep: Array, rows: list[int] | slice
) -> None:
    """Only in some rows, which count among those that are kept."""
    positions = np.flatnonzero(keep)[rows]
    if sheet.check_rounding is not None:
        sheet.check_rounding(positions.tolist())

    def where(row: int, name: str) -> str:
        return sheet.where(int(positions[row]), name)

    for column in columns:
        if column.digits is not None:
            values, digits = column.values.gather(positions), column.digits.gather(positions)
            taken = replace(column, values=values, digits=digits)
            check_rounding([taken], where, np.zeros((len(positions), 1)), None)
