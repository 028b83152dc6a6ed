"""CSV and its kin: the one format whose cells have no types."""

import csv
import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from novikoff.core.types import Array
from novikoff.reading.formats import limits
from novikoff.reading.formats.dialect import Dialect, sniff
from novikoff.reading.formats.header import without_repeats
from novikoff.reading.formats.input_file import InputFile
from novikoff.reading.formats.long_numbers import has_long_numbers, suspect_columns
from novikoff.reading.formats.options import ReadOptions
from novikoff.reading.formats.quoting import BLANKS, Splitter, given_quote
from novikoff.reading.formats.sheet import Origin, Sheet, first_true

SAMPLE_LINES, SAMPLE_CHARACTERS = 1000, 2**19


def _read_line(text: IO[str]) -> str:
    line = text.readline(limits.LINE_LENGTH + 1)
    if len(line) > limits.LINE_LENGTH:
        raise ValueError(
            f"The file has a line over the limit of {limits.LINE_LENGTH:,} characters; "
            "check that it is a table."
        )
    return line


def _rest_of_cell(text: IO[str], before: str, quote: str | None) -> list[str]:
    """The lines that close a quote which is open after `before`."""
    if quote is None:
        return []
    lines: list[str] = []
    size, quotes = 0, before.count(quote)
    while quotes % 2 and size < limits.CELL_LENGTH and (line := _read_line(text)):
        lines.append(line)
        size, quotes = size + len(line), quotes + line.count(quote)
    return lines


def first_lines(text: IO[str], options: ReadOptions) -> list[str]:
    lines: list[str] = []
    size = 0
    while len(lines) < 20 or (len(lines) < SAMPLE_LINES and size < SAMPLE_CHARACTERS):
        if not (line := _read_line(text)):
            break
        lines.append(line)
        size += len(line)
    return lines + _rest_of_cell(text, "".join(lines), given_quote(options.quote))


def _parse(
    source: Path | bytes,
    dialect: Dialect,
    floats: list[bool],
    markers: list[str] | None = None,
    only: list[int] | None = None,
) -> pl.DataFrame:
    """A path is the whole file, and bytes are lines of data."""
    schema = {f"c{j}": pl.Float64 if is_float else pl.String for j, is_float in enumerate(floats)}
    if isinstance(source, bytes):  # polars takes the width of the table from its first line
        source = (dialect.splitter.separator.join(schema) + "\n").encode() + source
    lazy = pl.scan_csv(
        source,
        has_header=isinstance(source, bytes),
        skip_lines=0 if isinstance(source, bytes) else dialect.first_line - 1,
        separator=dialect.splitter.separator,
        quote_char=dialect.splitter.quote,
        schema=schema,
        null_values=markers,
        glob=False,
    )
    return (lazy if only is None else lazy.select(f"c{j}" for j in only)).collect()


def _parse_marked(raw: bytes, dialect: Dialect, markers: list[str]) -> pl.DataFrame:
    """Markers are nulls only among floats, since in a sentence NA is a word."""
    frame = _parse(raw, dialect, dialect.floats, markers)
    gaps = [j for j, column in enumerate(frame) if column.dtype == pl.String and column.has_nulls()]
    if not gaps:
        return frame
    return frame.with_columns(_parse(raw, dialect, [False] * frame.width, only=gaps))


def _suspects(source: Path | bytes, frame: pl.DataFrame, dialect: Dialect) -> list[int]:
    """The columns of floats whose text must be kept, since rounding may have done them harm."""
    floats = [j for j, kind in enumerate(frame.dtypes) if kind == pl.Float64 and dialect.in_use[j]]
    if not floats or not len(frame) or not has_long_numbers(source):
        return []
    suspects = set(suspect_columns(frame[:, floats]))
    return [j for j in floats if frame.columns[j] in suspects or dialect.too_precise[j]]


def _past_exact_integers(frame: pl.DataFrame) -> list[int]:
    large = frame.select((pl.col(pl.Float64).abs() >= 2.0**53).any())
    return [int(column.name.removeprefix("c")) for column in large if column[0]]


def _too_many_cells(line: int, dialect: Dialect) -> ValueError:
    return ValueError(
        f"Line {line} has more cells than the table's {dialect.header.n_named} columns; "
        "quote any cell that holds the separator, or give --separator or --header."
    )


def _rewritten(text: str, dialect: Dialect, options: ReadOptions) -> bytes:
    """Strict CSV, line for line, from text with runs of blanks, stray quotes or ragged ends."""
    out, width = io.StringIO(), dialect.header.n_named
    writer = csv.writer(out, lineterminator="\n")
    lines = io.StringIO(text).readlines()
    if options.quote:
        records = dialect.splitter.records(lines, dialect.first_line)
    else:
        records = dialect.splitter.rows(lines, dialect.first_line, width)
    for line, cells in records:
        if any(cell.strip() for cell in cells[width:]):
            raise _too_many_cells(line, dialect)
        writer.writerow(cells[:width])
    return out.getvalue().encode()


def _line_numbers(frame: pl.DataFrame, first_line: int) -> Array:
    text = pl.col(pl.String)
    lines, texts = np.arange(first_line, first_line + len(frame)), frame.select(text)
    if not texts.width or not len(frame):
        return lines
    breaks = texts.select(pl.sum_horizontal(text.str.count_matches("\n", literal=True)))
    lines[1:] += np.cumsum(breaks.to_numpy()[:-1, 0], dtype=np.int64)
    longest = texts.select(pl.max_horizontal(text.str.len_bytes())).to_series()
    if (row := first_true(longest > limits.CELL_LENGTH)) is not None:
        raise ValueError(
            f"Line {lines[row]} has a cell over the limit of {limits.CELL_LENGTH:,} "
            "characters; close its quote, or save the table as Parquet."
        )
    return lines


def _sheet(
    source: Path | bytes, frame: pl.DataFrame, dialect: Dialect, options: ReadOptions, whole: bool
) -> Sheet:
    """In a block, only large integers are looked at twice: see `PartedSource.check_unrounded`."""
    header, lines = dialect.header, _line_numbers(frame, dialect.first_line)
    if spare := frame.columns[header.n_named :]:
        row = first_true(pl.Series(~Sheet(frame[spare], Origin.TEXT).empty_rows()))
        if row is not None:
            raise _too_many_cells(lines[row], dialect)
    checked = whole and not options.rules.overlooks_rounding
    suspects = _suspects(source, frame, dialect) if checked else _past_exact_integers(frame)
    spelled = {}
    if suspects:
        texts = _parse(source, dialect, [False] * frame.width, only=suspects)
        spelled = {header.names[j] or "": t.str.strip_chars() for j, t in zip(suspects, texts)}
    names = {old: new for old, new in zip(frame.columns, header.names) if new is not None}
    sheet = Sheet(
        frame[list(names)].rename(names),
        Origin.TEXT,
        lines,
        spelling=dialect.spelling,
        layout=header.layout,
        spelled=spelled,
        likely_header_lines=header.likely_lines,
    )
    return without_repeats(sheet, header, options)


def _quotes_may_be_text(frame: pl.DataFrame, lines: Iterable[str], dialect: Dialect) -> bool:
    """Whether they enclose a separator or a line's end, though the table is whole without them."""
    encloses = pl.col(pl.String).str.contains_any([dialect.splitter.separator, "\n"])
    if not frame.select(pl.any_horizontal(False, encloses).any()).item():
        return False
    return dialect.splitter.lines_are_rows(lines, dialect.header.n_named)


def _parse_strictly(raw: bytes, dialect: Dialect, options: ReadOptions) -> pl.DataFrame | None:
    """None for text that polars would refuse or misread."""
    if dialect.splitter.separator == BLANKS or not dialect.splitter.is_strict(raw):
        return None
    if any(dialect.floats):
        with suppress(pl.exceptions.PolarsError):
            return _parse_marked(raw, dialect, options.markers)
    with suppress(pl.exceptions.PolarsError):
        return _parse(raw, dialect, [False] * len(dialect.floats))
    return None


def _parse_leniently(text: str, dialect: Dialect, options: ReadOptions, whole: bool) -> Sheet:
    raw = text.encode()
    frame = _parse_strictly(raw, dialect, options)
    if frame is None or _quotes_may_be_text(frame, map(bytes.decode, io.BytesIO(raw)), dialect):
        raw = _rewritten(text, dialect, options)
        dialect = replace(dialect, splitter=Splitter(","))
        frame = _parse(raw, dialect, [False] * len(dialect.floats))
    return _sheet(raw, frame, dialect, options, whole)


def parse_text(text: str, dialect: Dialect, options: ReadOptions, whole: bool = False) -> Sheet:
    """Lines of data, of which the first is the dialect's `first_line`.

    An empty line is no row, unless the table has one column. A line of empty cells is a row only
    for those who keep empty rows.
    """
    one_column = dialect.header.n_named == 1
    sheet = _parse_leniently(text.rstrip("\n") + "\n" if whole else text, dialect, options, whole)
    skipped = sheet.empty_rows()
    if not skipped.any():
        return sheet
    assert sheet.lines is not None
    lines, separator = text.split("\n"), dialect.splitter.separator
    for row in np.flatnonzero(skipped):
        line = lines[sheet.lines[row] - dialect.first_line]
        has_cells = separator != BLANKS and separator in line
        is_row = options.keep_empty_rows and (one_column or has_cells)
        holds_markers = bool(
            line.strip(f" \t{dialect.splitter.quote or ''}{separator}")
        )  # now nulls
        skipped[row] = not (is_row or holds_markers)
    return sheet.filtered(~skipped)


def _parse_path(path: Path, dialect: Dialect, options: ReadOptions) -> Sheet | None:
    """The fast way, for a clean UTF-8 file. None if it needs `parse_text`."""
    with path.open("rb") as raw:
        start = sum(map(len, islice(raw, dialect.first_line - 1)))
        if not dialect.splitter.is_strict(mmap(raw.fileno(), 0, access=ACCESS_READ), start):
            return None
        try:
            frame = _parse(path, dialect, dialect.floats)
        except pl.exceptions.PolarsError:
            return None
        has_returns = pl.any_horizontal(False, pl.col(pl.String).str.contains("\r", literal=True))
        if frame.select(has_returns.any()).item():
            return None
        if _quotes_may_be_text(frame, map(bytes.decode, raw), dialect):
            return None
    sheet = _sheet(path, frame, dialect, options, whole=True)
    empty = sheet.empty_rows()
    return None if options.keep_empty_rows and empty.any() else sheet.filtered(~empty)


def read_dialect(file: InputFile, options: ReadOptions) -> tuple[Dialect, bool]:
    """Also whether the rows can be read from any byte of the file at which one starts."""
    with file.open_text(options.encoding) as text:
        dialect = sniff(first_lines(text, options), options)
        usual_ends = text.newlines in ("\n", "\r\n")
    return dialect, usual_ends and file.plain_path is not None and not options.encoding


def read(file: InputFile, options: ReadOptions) -> Sheet:
    file.check_unpacked_size()
    dialect, is_plain = read_dialect(file, options)
    has_early_gap = options.keep_empty_rows and dialect.header.n_named == 1
    if file.plain_path and is_plain and dialect.splitter.separator != BLANKS and not has_early_gap:
        sheet = _parse_path(file.plain_path, dialect, options)
        if sheet is not None:
            return sheet
    with file.open_text(options.encoding) as text:
        for _ in range(dialect.first_line - 1):
            text.readline()
        return parse_text(text.read(), dialect, options, whole=True)


def read_blocks(
    file: InputFile, dialect: Dialect, options: ReadOptions, size: int
) -> Iterator[Sheet]:
    """From the start of the file, in blocks of about so many characters."""
    with file.open_text(options.encoding) as text:
        for _ in range(dialect.first_line - 1):
            text.readline()
        while piece := text.read(size) + _read_line(text):
            piece += "".join(_rest_of_cell(text, piece, dialect.splitter.quote))
            yield parse_text(piece, dialect, options)
            dialect = replace(dialect, first_line=dialect.first_line + piece.count("\n"))


def block_spans(file: InputFile, dialect: Dialect, size: int) -> Iterator[tuple[range, Dialect]]:
    """Runs of whole rows of about so many bytes, each with the line on which it starts."""
    quote = (dialect.splitter.quote or "").encode()
    with file.open_bytes() as raw:
        for _ in range(dialect.first_line - 1):
            raw.readline()
        while piece := raw.read(size) + raw.readline(limits.LINE_LENGTH):
            quotes, rest = piece.count(quote) if quote else 0, bytearray()
            while quotes % 2 and len(rest) < limits.CELL_LENGTH and (line := raw.readline(2**20)):
                quotes += line.count(quote)
                rest += line
            piece += rest
            yield range(raw.tell() - len(piece), raw.tell()), dialect
            lines = piece.count(b"\n") + piece.count(b"\r") - piece.count(b"\r\n")
            dialect = replace(dialect, first_line=dialect.first_line + lines)


def read_span(file: InputFile, span: range, dialect: Dialect, options: ReadOptions) -> Sheet:
    with file.open_bytes() as raw:
        raw.seek(span.start)
        content = raw.read(len(span))
    try:
        text = content.decode("utf-8-sig")
    except UnicodeError:
        raise file.not_text(None) from None
    return parse_text(text.replace("\r\n", "\n").replace("\r", "\n"), dialect, options)
