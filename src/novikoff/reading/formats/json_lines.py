"""JSON lines: an object on each line, and a column for each key."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np

from novikoff.reading.formats.input_file import InputFile
from novikoff.reading.formats.long_numbers import has_long_numbers
from novikoff.reading.formats.objects import object_columns, with_iso_dates
from novikoff.reading.formats.options import ReadOptions
from novikoff.reading.formats.sheet import Origin, Sheet, TypedColumn, check_width


def looks_like_json(lines: list[str]) -> bool:
    start = "".join(lines[:20]).lstrip()
    return re.match(r'(\[\s*)?\{\s*"([^"\\]|\\.)*"\s*:', start) is not None


def _records(text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    exact = has_long_numbers(text.encode())
    decoder = json.JSONDecoder(parse_float=Decimal if exact else float)
    for line, content in enumerate(text.split("\n"), 1):
        if not content.strip():
            continue
        try:
            record = decoder.decode(content)
        except (ValueError, ArithmeticError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise ValueError(
                f"Line {line} is not one JSON object; save the table as JSON lines, "
                "with a whole record on each line."
            )
        yield line, record


def _without_markers(cells: list[Any], markers: list[str]) -> list[Any]:
    """R and others write "NA" among numbers. Among text it is a value like any other."""
    texts = {cell for cell in cells if isinstance(cell, str)}
    has_numbers = any(isinstance(cell, int | float | Decimal) for cell in cells)
    if texts and has_numbers and texts <= set(markers):
        return [None if isinstance(cell, str) else cell for cell in cells]
    return cells


def read(file: InputFile, options: ReadOptions) -> Sheet:
    lines, records = zip(*_records(file.text(options.encoding)))
    names = dict.fromkeys(name for record in records for name in record)
    check_width(len(names))
    columns: list[TypedColumn] = []
    for name in names:
        cells = _without_markers([record.get(name) for record in records], options.markers)
        columns += map(with_iso_dates, object_columns(name, cells))
    return replace(Sheet.of(columns, Origin.TYPED_FILE), lines=np.array(lines))
