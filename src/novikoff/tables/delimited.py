"""Parses text tables with polars, given their dialect."""

import csv
import io
from pathlib import Path

import numpy as np
import polars as pl

from novikoff.tables import limits
from novikoff.tables.dialect import Dialect, split_lines
from novikoff.tables.sheet import Sheet


def _parse(source: Path | bytes, skip: int, separator: str, typed: list[bool]) -> pl.DataFrame:
    schema = {f"c{j}": pl.Float64 if t else pl.String for j, t in enumerate(typed)}
    if isinstance(source, bytes):  # polars takes the width of the table from its first line
        source = (separator.join(schema) + "\n").encode() + source
    frame = pl.read_csv(
        source,
        has_header=not isinstance(source, Path),
        skip_lines=skip,
        separator=separator,
        schema=schema,
        null_values="NA" if isinstance(source, bytes) and any(typed) else None,
        glob=False,
    )
    large = (pl.col(pl.Float64).abs() >= 2.0**53).any()
    if any(typed) and any(frame.select(large).row(0)):
        raise pl.exceptions.ComputeError("only the text can tell if an integer was rounded")
    return frame


def _too_many_cells(line: int, dialect: Dialect) -> ValueError:
    return ValueError(
        f"Line {line} has more cells than the table's {dialect.n_named} columns; "
        "quote any cell that holds the separator, or give --separator or --header."
    )


def _rewritten(text: str, dialect: Dialect, first_line: int) -> bytes:
    """Strict CSV, line for line, from text with runs of blanks, stray quotes or ragged ends."""
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    for line, cells in split_lines(io.StringIO(text).readlines(), dialect.separator, first_line):
        if any(cell.strip() for cell in cells[dialect.n_named :]):
            raise _too_many_cells(line, dialect)
        writer.writerow(cells[: dialect.n_named])
    return out.getvalue().encode()


def _typed(dialect: Dialect, as_text: set[str]) -> list[bool]:
    return [
        numeric and dialect.spelling.plain and name is not None and name not in as_text
        for name, numeric in zip(dialect.names, dialect.numeric)
    ]


def _sheet(frame: pl.DataFrame, dialect: Dialect, first_line: int) -> Sheet:
    text = pl.col(pl.String)
    lines = np.arange(first_line, first_line + len(frame))
    texts = frame.select(text)
    if texts.width and len(frame):
        breaks = texts.select(pl.sum_horizontal(text.str.count_matches("\n", literal=True)))
        lines[1:] += np.cumsum(breaks.to_numpy()[:-1, 0], dtype=np.int64)
        longest = texts.select(pl.max_horizontal(text.str.len_bytes())).to_series()
        for row in (longest > limits.CELL_LENGTH).arg_true()[:1]:
            raise ValueError(
                f"Line {lines[row]} has a cell over the limit of {limits.CELL_LENGTH:,} "
                "characters; shorten it, or close its quote."
            )
    given = text.str.strip_chars().str.len_bytes().fill_null(0) > 0
    if spare := frame.columns[dialect.n_named :]:
        for row in frame[spare].select(pl.any_horizontal(given)).to_series().arg_true()[:1]:
            raise _too_many_cells(lines[row], dialect)
    names = {old: new for old, new in zip(frame.columns, dialect.names) if new is not None}
    frame = frame[list(names)].rename(names)
    sheet = Sheet(frame, lines, spelling=dialect.spelling, left_out=dialect.left_out)
    if any(not column.null_count() for column in frame.select(pl.col(pl.Float64))):
        return sheet
    filled = pl.any_horizontal(given, pl.col(pl.Float64).is_not_null())
    return sheet.filtered(frame.select(filled).to_series().to_numpy())


def parse_text(text: str, dialect: Dialect, first_line: int, as_text: set[str]) -> Sheet:
    """Whole lines from below the header. The columns in `as_text` keep their spelling."""
    typed = _typed(dialect, as_text)
    plain = [False] * len(typed)
    # polars would take the quotes after a space for part of the cell.
    if dialect.separator != " " and f'{dialect.separator} "' not in text:
        raw = text.encode()
        for kinds in [typed, plain][not any(typed) :]:
            try:
                return _sheet(_parse(raw, 0, dialect.separator, kinds), dialect, first_line)
            except pl.exceptions.PolarsError:
                continue
    return _sheet(_parse(_rewritten(text, dialect, first_line), 0, ",", plain), dialect, first_line)


def parse_path(path: Path, dialect: Dialect, as_text: set[str]) -> Sheet | None:
    """The fast way, for a clean UTF-8 file. None if it needs `parse_text`."""
    try:
        frame = _parse(path, dialect.first_line - 1, dialect.separator, _typed(dialect, as_text))
    except pl.exceptions.PolarsError:
        return None
    odd = pl.any_horizontal(False, pl.col(pl.String).str.contains('^ +"|\r'))
    return None if frame.select(odd.any()).item() else _sheet(frame, dialect, dialect.first_line)
