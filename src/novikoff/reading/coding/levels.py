"""Columns of levels and of labels: which cells are one value, and in what order they stand."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import polars as pl

from novikoff.checker import Spellings, label_key
from novikoff.core.notes import LookAlike, Merged, Note
from novikoff.core.types import Array
from novikoff.reading.formats.options import ReadOptions
from novikoff.reading.formats.sheet import Origin, Sheet

MISSING, UNSEEN = -1, -2


def is_untyped(sheet: Sheet, name: str, options: ReadOptions) -> bool:
    """Whether a column's text may stand for something else."""
    return sheet.origin_of(name) is Origin.TEXT or options.rules.guesses_at_typed_text


def as_labels(values: pl.Series, sheet: Sheet, options: ReadOptions) -> pl.Series:
    """Any column as text, with null where a value is missing."""
    is_text = not (values.dtype.is_numeric() or values.name in sheet.spelled)
    if values.dtype.is_float():
        values = values.fill_nan(None)
    if values.dtype == pl.Duration:
        values = values.dt.to_string()
    text = pl.first().cast(pl.String)
    if is_untyped(sheet, values.name, options):
        text = text.str.strip_chars().str.replace(r"^−([0-9])", "-${1}")
        markers = options.markers
        if sheet.spelling.mark == "," and is_text:
            text = text.str.replace(r"^([+-]?[0-9]+),([0-9]+)$", "${1}.${2}")
    else:
        markers = [*(options.na_values or ())] if is_text else ["NaN"]
    is_missing = text.is_in(markers) | text.cast(pl.Float64, strict=False).is_in(
        options.numeric_markers
    ).fill_null(False)
    return values.to_frame().select(pl.when(~is_missing).then(text)).to_series()


def _sort_key(level: str) -> tuple[bool, Decimal | str, str]:
    key = label_key(level)
    return not isinstance(key, Decimal), key, level


def _look_alikes(name: str, levels: list[str]) -> list[Note]:
    by_letters = defaultdict(list)
    for level in levels:
        key = label_key(level)
        if isinstance(key, str) and (letters := key.strip(" .,;:!'\"")):
            by_letters[" ".join(letters.split())].append(level)
    alike = [group for group in by_letters.values() if len(group) > 1]
    return [LookAlike(name, tuple(alike[0]))] if alike else []


def distinct_levels(
    name: str, spellings: Counter[str], case_sensitive: bool
) -> tuple[list[str], list[Note]]:
    """In order. Where several spellings mean one value, the commonest stands for it."""
    if case_sensitive:
        return sorted(spellings, key=_sort_key), []
    groups: dict[Decimal | str, list[str]] = defaultdict(list)
    for level in sorted(spellings, key=lambda level: (-spellings[level], len(level), level)):
        groups[label_key(level)].append(level)
    levels = [group[0] for group in groups.values()]
    notes = _look_alikes(name, levels)
    if merged := tuple(tuple(group) for group in groups.values() if len(group) > 1):
        notes.insert(0, Merged(name, merged))
    return sorted(levels, key=_sort_key), notes


def declared_levels(levels: tuple[str, ...], column: pl.Series) -> tuple[str, ...]:
    """In an Enum's own order, or else as they are."""
    if not isinstance(column.dtype, pl.Enum):
        return levels
    rank = {level: k for k, level in enumerate(column.dtype.categories)}
    return tuple(sorted(levels, key=lambda level: rank.get(level, len(rank))))


@dataclass(frozen=True)
class LevelCodes:
    codes: Array  # each cell's place among the levels, or MISSING, or UNSEEN
    unseen: tuple[str, ...]
    merged: tuple[tuple[str, ...], ...]


def code_levels(sheet: Sheet, name: str, levels: list[str], options: ReadOptions) -> LevelCodes:
    values = sheet.exact(name)
    if not (values.dtype.is_numeric() or values.dtype == pl.Duration):
        values = values.cast(pl.String)
    distinct = values.unique()
    spellings = Spellings(levels, options.case_sensitive)
    all_numbers = all(isinstance(label_key(level), Decimal) for level in levels)
    found, by_code = [], defaultdict(set)
    for text in as_labels(distinct, sheet, options):
        code = MISSING if text is None or (text == "?" and all_numbers) else spellings.find(text)
        found.append(UNSEEN if code is None else code)
        by_code[found[-1]].add(text)
    by_code.pop(MISSING, None)
    unseen = tuple(sorted(by_code.pop(UNSEEN, ())))
    merged = tuple(sorted(tuple(sorted(texts)) for texts in by_code.values() if len(texts) > 1))
    codes = values.replace_strict(distinct, pl.Series(found, dtype=pl.Int32), default=MISSING)
    return LevelCodes(codes.fill_null(MISSING).to_numpy().astype(np.int32), unseen, merged)
