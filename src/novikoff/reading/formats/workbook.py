"""Excel's xlsx. Numbers, dates and truths keep their types; only cells of text are parsed."""

import datetime
import io
import re
import zipfile
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from novikoff.core.words import listing, quoted
from novikoff.reading.formats import limits, serial_times
from novikoff.reading.formats.cells import Spelling, parse_numbers, tidy
from novikoff.reading.formats.dialect import find_spelling
from novikoff.reading.formats.header import Record, find_header, without_repeats
from novikoff.reading.formats.input_file import Damaged, InputFile
from novikoff.reading.formats.objects import exact_numbers, scalar_column
from novikoff.reading.formats.options import ReadOptions
from novikoff.reading.formats.sheet import Origin, Sheet, TypedColumn, first_true, match_name

SAMPLE_ROWS = 1000
EXCEL_DAY_ZERO = datetime.date(1899, 12, 31)


def _check_extent(archive: zipfile.ZipFile) -> None:
    """The Excel reader allocates the whole rectangle that a sheet's cells span."""
    for member in archive.namelist():
        if member.startswith("xl/worksheets/") and member.endswith(".xml"):
            xml = archive.read(member)
            letters = set(re.findall(rb'<(?:\w+:)?c [^>]*?r="([A-Z]{1,3})', xml))
            widest = max(letters, key=lambda name: (len(name), name), default=b"A")
            width = sum((letter - 64) * 26**k for k, letter in enumerate(reversed(widest)))
            rows = re.findall(rb'<(?:\w+:)?row [^>]*?r="([0-9]{1,9})', xml)
            height = max(map(int, rows), default=0)
            if width * height > limits.SHEET_CELLS:
                raise ValueError(
                    f"A sheet spans {height:,} × {width:,} cells, over the limit of "
                    f"{limits.SHEET_CELLS:,}; delete the stray cells, or save it as CSV."
                )


def _sheet_name(book: Any, wanted: str | None) -> str:
    names: list[str] = book.sheet_names
    if wanted is None:
        filled = [name for name in names if book.get_sheet_by_name(name).height]
        if len(filled) > 1:
            raise ValueError(
                f"The workbook has the sheets {listing(map(quoted, filled))}; "
                "choose one with --sheet."
            )
        return (filled or names)[0]
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    name = match_name(wanted, names) or by_number.get(wanted)
    if name is None:
        known = listing(map(quoted, names))
        raise ValueError(f"There is no sheet {quoted(wanted)}; choose from {known}.")
    return name


def _value(cell: Any, options: ReadOptions) -> Any:
    if isinstance(cell, str):
        return cell.replace("\n", " ").replace("\r", " ").strip() or None
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    if options.rules.cuts_times and isinstance(cell, datetime.time):
        return datetime.datetime.combine(EXCEL_DAY_ZERO, cell)
    return cell


def _cells(content: bytes, options: ReadOptions) -> list[list[Any]]:
    """From the sheet's first row and its first column in use."""
    import python_calamine

    try:
        book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheet = book.get_sheet_by_name(_sheet_name(book, options.sheet))
        rows, first_column = sheet.to_python(skip_empty_area=False), (sheet.start or (0, 0))[1]
    except (python_calamine.CalamineError, OverflowError) as error:
        raise Damaged(error) from None
    return [row[first_column:] for row in rows]


def _cells_as_stored(archive: zipfile.ZipFile, options: ReadOptions) -> list[list[Any]]:
    """One reading says which cells are times, and another what numbers they hold."""
    rows = _cells(serial_times.with_clocks_as_durations(archive), options)
    if not any(isinstance(cell, serial_times.TIMES) for row in rows for cell in row):
        return rows
    from_1904 = serial_times.counts_from_1904(archive)
    for row, numbers in zip(rows, _cells(serial_times.without_styles(archive), options)):
        for j, (cell, days) in enumerate(zip(row, numbers)):
            if isinstance(cell, serial_times.TIMES) and _is_number(days):
                is_duration = isinstance(cell, datetime.timedelta)
                row[j] = serial_times.stored_time(days, is_duration, from_1904)
    return rows


def _rows(file: InputFile, options: ReadOptions) -> list[list[Any]]:
    """With None in empty cells."""
    content = file.content()
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        limits.check_archive(archive, file.title)
        _check_extent(archive)
        if not options.rules.libraries_convert_times and serial_times.STYLES in archive.namelist():
            rows = _cells_as_stored(archive, options)
        else:
            rows = _cells(content, options)
    return [[_value(cell, options) for cell in row] for row in rows]


def _shown(cell: Any) -> str | None:
    """Dates in ISO 8601, which has only one reading."""
    if isinstance(cell, bool):
        return str(cell).lower()
    return None if cell is None else str(cell)


def _is_number(cell: Any) -> bool:
    return isinstance(cell, int | float) and not isinstance(cell, bool)


def _numbers_and_text(
    name: str, cells: list[Any], spelling: Spelling, markers: list[str]
) -> TypedColumn | None:
    """A column of numbers of which some are stored as text. None if any text is no number."""
    text = pl.Series([cell if isinstance(cell, str) else None for cell in cells], dtype=pl.String)
    text = tidy(text, [*markers, "?"])
    values, digits = parse_numbers(text, spelling)
    if values.null_count() > text.null_count():
        return None
    if (row := first_true(values.is_nan())) is not None:
        holds = f"the text {quoted(text[row])}, whose mark only --decimal can settle"
        return TypedColumn.refused(name, len(cells), holds)
    typed = pl.Series([repr(cell) if _is_number(cell) else None for cell in cells], dtype=pl.String)
    return exact_numbers(typed.fill_null(digits).alias(name))


def _as_duration(cell: Any) -> Any:
    if isinstance(cell, datetime.time):
        return datetime.datetime.combine(datetime.date.min, cell) - datetime.datetime.min
    return cell


def _column(name: str, cells: list[Any], spelling: Spelling, options: ReadOptions) -> TypedColumn:
    markers = options.markers
    kinds = {type(cell) for cell in cells if cell is not None and cell not in markers}
    if kinds == {datetime.time, datetime.timedelta} and not options.rules.libraries_convert_times:
        cells = list(map(_as_duration, cells))
    if kinds and str not in kinds and bool not in kinds:
        column = scalar_column(name, [None if isinstance(cell, str) else cell for cell in cells])
        if column.values.dtype != pl.String:
            return column
    if str in kinds and kinds - {str} and kinds <= {str, int, float}:
        numbers = _numbers_and_text(name, cells, spelling, markers)
        if numbers is not None:
            return numbers
    if bool in kinds and float in kinds:
        return TypedColumn.refused(name, len(cells), "both truths and numbers")
    return TypedColumn(pl.Series(name, list(map(_shown, cells)), dtype=pl.String))


def read(file: InputFile, options: ReadOptions) -> Sheet:
    rows = _rows(file, options)
    filled = [k for k, row in enumerate(rows) if any(cell is not None for cell in row)]
    records = [Record(k + 1, [_shown(c) or "" for c in rows[k]]) for k in filled[:SAMPLE_ROWS]]
    header, body = find_header(records, options)
    kept = [k for k in filled if k + 1 >= body[0].line]
    if options.keep_empty_rows:
        kept = list(range(header.last_line_above or kept[0], kept[-1] + 1))
    for k in kept:
        if any(cell is not None for cell in rows[k][header.n_named :]):
            raise ValueError(
                f"Line {k + 1} has a cell past the table's last column; name that too."
            )
    cells = {name: [rows[k][j] for k in kept] for j, name in enumerate(header.names) if name}
    texts = {
        name: [cell for cell in column[:SAMPLE_ROWS] if isinstance(cell, str)]
        for name, column in cells.items()
    }
    spelling = find_spelling(texts, options, semicolons=False)
    columns = [_column(name, column, spelling, options) for name, column in cells.items()]
    sheet = replace(
        Sheet.of(columns, Origin.TEXT),
        lines=np.array(kept) + 1,
        spelling=spelling,
        layout=header.layout,
        likely_header_lines=header.likely_lines,
    )
    return without_repeats(sheet, header, options)
