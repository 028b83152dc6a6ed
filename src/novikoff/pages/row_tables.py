"""Tables of a file's rows, with the values as the file has them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from novikoff.core.rows.source import Source
from novikoff.core.schema import Locator, Schema
from novikoff.core.words import count
from novikoff.pages.page import Section
from novikoff.pages.table import PageTable
from novikoff.reading.coding.survey import ID_NAME
from novikoff.reading.formats.cells import is_number
from novikoff.reading.formats.sheet import match_name
from novikoff.separable.names import row_name

NAME_OF_ROW = re.compile(r"(row|sample|full)?[ _.]?names?|subject|patient|uuid|Unnamed: 0", re.I)
MOST_LISTED = 1000  # rows, unless a conflict has more
MOST_VALUES = 6000  # in one table, past its first rows
FEWEST_ROWS = 3  # that show their values, however many columns there are
MOST_COLUMNS, MOST_LETTERS = 5000, 2000


@dataclass(frozen=True)
class Input:
    """What a page knows of the file."""

    name: str
    locator: Locator
    source: Source
    own_rows: Callable[[list[int]], pl.DataFrame]  # by position in the file
    used: Schema | None = None  # names the file's columns, where a formula has made others of them


def _spelled(cell: object) -> str:
    text = "" if cell is None else str(cell)
    if isinstance(cell, float):
        return text.removesuffix(".0")
    if len(text) > MOST_LETTERS:
        return f"{text[:MOST_LETTERS]}… ({len(text) - MOST_LETTERS:,} more characters)"
    return text


def _used_columns(data: Input, cells: pl.DataFrame) -> list[str]:
    schema, present = data.used or data.locator.schema, set(cells.columns)
    if schema.columns is None:
        return cells.columns
    names = [column.name for column in schema.columns]
    found = (name if name in present else match_name(name, cells.columns) for name in names)
    return [name for name in found if name is not None]


def _identifiers(cells: pl.DataFrame, others: list[str]) -> list[str]:
    """Among the other columns: those that are named as one, or else the first, if it is words."""
    named = [name for name in others if ID_NAME.search(name) or NAME_OF_ROW.fullmatch(name)]
    first = cells.to_series()
    is_words = first.dtype == pl.String and not any(map(is_number, first.drop_nulls()))
    if not named and first.name in others and is_words and first.n_unique() == len(first):
        return [first.name]
    return named[:2]


def rows_section(
    title: str,
    data: Input,
    rows: list[int],
    meaning: str = "",
    extra: Mapping[str, Sequence[str]] | None = None,
    most_values: int = MOST_VALUES,
) -> Section:
    """`extra` has more columns, by their headings. Whatever is cut is said to be."""
    locator, extra = data.locator, extra or {}
    listed = rows[: max(MOST_LISTED, data.source.n_features + 2)]
    block = data.source.take(listed)
    codes = block.codes[np.searchsorted(block.positions, listed)]
    cells = data.own_rows([locator.position(row) for row in listed])
    target = locator.schema.target
    response = target and match_name(target, cells.columns)
    columns = [name for name in _used_columns(data, cells) if name != response]
    identifiers = _identifiers(cells, [n for n in cells.columns if n not in {response, *columns}])
    labels = [locator.schema.class_names[code] for code in codes]
    if response:
        labels = list(map(_spelled, cells[response]))
    shown = columns[:MOST_COLUMNS]
    values = cells[shown].head(max(FEWEST_ROWS, most_values // max(1, len(shown)))).rows()

    lines = []
    for k, row in enumerate(listed):
        line = [row_name(locator, row), *(_spelled(cells[name][k]) for name in identifiers)]
        line += [labels[k], *(column[k] for column in extra.values())]
        lines.append(line + [_spelled(cell) for cell in (values[k] if k < len(values) else ())])

    notes = [meaning] if meaning else []
    if len(listed) < len(rows):
        notes.append(f"These are the first {len(listed):,} of the {len(rows):,} rows.")
    if shown and len(values) < len(listed):
        notes.append(
            f"With {count(len(shown), 'column')}, only the first {len(values):,} rows "
            "show their values."
        )
    if len(shown) < len(columns):
        notes.append(f"These are the first {len(shown):,} of the {len(columns):,} columns.")
    table = PageTable(
        ["", *identifiers, target or "label", *extra, *shown], lines, 2 + len(identifiers)
    )
    return Section(title, paragraphs=notes, table=table)
