"""Weka's ARFF, through liac-arff."""

import datetime
import re
from typing import Any

import polars as pl

from novikoff.core.extras import require_extra
from novikoff.core.words import quoted
from novikoff.reading.formats.counted_times import parsed_instants
from novikoff.reading.formats.dates import parse_dates
from novikoff.reading.formats.input_file import Damaged, InputFile
from novikoff.reading.formats.objects import exact_numbers, scalar_column
from novikoff.reading.formats.options import ReadOptions
from novikoff.reading.formats.sheet import Origin, Sheet, TypedColumn, first_true

_NUMBER_OR_DATE = re.compile(
    r"""\s*@attribute\s+("[^"]*"|'[^']*'|\S+)\s+(numeric|real|integer|date)\b(.*)""", re.IGNORECASE
)
_JAVA_DATE_PARTS = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMM": "%b",
    "MM": "%m",
    "dd": "%d",
    "HH": "%H",
    "mm": "%M",
    "ss": "%S",
    "SSS": "%f",
    "XXX": "%z",
    "Z": "%z",
    "'": "",
}


def looks_like_arff(lines: list[str]) -> bool:
    content = (text for line in lines if (text := line.strip()) and not text.startswith("%"))
    return re.match(r"@relation\s", next(content, ""), re.IGNORECASE) is not None


def _declared_as_text(lines: list[str]) -> tuple[list[str], dict[int, str | None]]:
    """Also returns the attributes that are numbers (None) or dates (their pattern), by position.

    The library knows no dates, and would cut 1.5 to 1 in an INTEGER, which to Weka is any number.
    """
    changed, typed, n_attributes = list(lines), dict[int, str | None](), 0
    for k, line in enumerate(lines):
        keyword = line.strip().lower()
        if keyword.startswith("@data"):
            break
        if match := _NUMBER_OR_DATE.match(line):
            is_date = match[2].lower() == "date"
            typed[n_attributes] = match[3].strip().strip("\"'") if is_date else None
            changed[k] = f"@attribute {match[1]} string"
        elif keyword.startswith(("@attribute", "@relation")):
            changed[k] = re.sub(r"^\s*(@\w+)\s+", r"\1 ", line)  # the library wants a space
        n_attributes += keyword.startswith("@attribute")
    return changed, typed


def _dates(text: pl.Series, java_pattern: str, options: ReadOptions) -> TypedColumn:
    if not java_pattern:  # ISO 8601
        times = parse_dates(text, "dmy")
        if (row := first_true(text.is_not_null() & times.micros.is_null())) is not None:
            return TypedColumn.refused(text.name, len(text), f"{quoted(text[row])} among dates")
        times = times.to_micros(nearest=False) if options.rules.libraries_convert_times else times
        return parsed_instants(text.name, times)
    pattern = re.sub("|".join(_JAVA_DATE_PARTS), lambda m: _JAVA_DATE_PARTS[m[0]], java_pattern)
    try:
        cells = [cell and datetime.datetime.strptime(cell, pattern) for cell in text]
    except ValueError:
        holds = f"dates that cannot be read as {quoted(java_pattern)}"
        return TypedColumn.refused(text.name, len(text), holds)
    return scalar_column(text.name, cells)


def _numbers(text: pl.Series) -> TypedColumn:
    row = first_true(text.is_not_null() & text.cast(pl.Float64, strict=False).is_null())
    if row is not None:
        return TypedColumn.refused(text.name, len(text), f"{quoted(text[row])} among numbers")
    return exact_numbers(text)


def _decode(lines: list[str]) -> Any:
    require_extra("formats", only="arff")
    import arff

    try:
        return arff.load(lines)
    except arff.ArffException as error:
        raise Damaged(error.message.replace("%d", str(error.line))) from None
    except (ValueError, TypeError, IndexError) as error:
        raise Damaged(error) from None


def read(file: InputFile, options: ReadOptions) -> Sheet:
    lines, typed = _declared_as_text(file.text(options.encoding).split("\n"))
    document, columns = _decode(lines), []
    for j, (name, declared) in enumerate(document["attributes"]):
        text = pl.Series(name, [row[j] for row in document["data"]], dtype=pl.String)
        if j not in typed:
            is_nominal = isinstance(declared, list)
            columns.append(TypedColumn(text.cast(pl.Categorical) if is_nominal else text))
        elif (date_pattern := typed[j]) is None:
            columns.append(_numbers(text))
        else:
            columns.append(_dates(text, date_pattern, options))
    return Sheet.of(columns, Origin.TYPED_FILE)
