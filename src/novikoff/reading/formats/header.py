"""Where a table starts among the first rows of a text file or a worksheet, and its names."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from novikoff.checker import label_key
from novikoff.core.notes import Layout
from novikoff.core.words import quoted
from novikoff.reading.formats.cells import is_number
from novikoff.reading.formats.options import ReadOptions
from novikoff.reading.formats.sheet import (
    INDEX_NAMES,
    NoRows,
    Sheet,
    check_names,
    check_width,
    match_name,
)

NO_HEADER = ("0", "none", "no", "false")
_SOME_HEADER = ("yes", "true")


class Record(NamedTuple):
    line: int  # on which it starts, from 1
    cells: list[str]


@dataclass(frozen=True)
class Header:
    names: list[str | None]  # None for a column that is left out
    n_named: int  # the columns past these must be empty
    records: tuple[Record, ...]  # the names, and any lines of header below them
    likely_lines: tuple[int, ...]  # the header's, if words follow it where numbers belong
    skips_repeats: bool
    last_line_above: int  # that holds anything, and is not data
    layout: Layout


def known_names(options: ReadOptions) -> list[str]:
    """Those that a header is expected to have, the target's first."""
    return [name for name in (options.target, *options.expected) if name]


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _used_width(cells: list[str]) -> int:
    return next(j for j in range(len(cells), 0, -1) if cells[j - 1])


def _ambiguous(line: int) -> ValueError:
    return ValueError(
        f"It is ambiguous whether line {line} holds column names or data; "
        f"give --header {line} or --header none."
    )


def _column(body: list[list[str]], j: int, options: ReadOptions) -> list[str]:
    gaps = {*options.markers, "?"}
    return [row[j] for row in body if j < len(row) and row[j] not in gaps]


def _mostly_numbers(cells: list[str]) -> bool:
    return 2 * sum(map(is_number, cells[:40])) > len(cells[:40])


def _holds_names(record: Record, body: list[list[str]], options: ReadOptions) -> bool:
    cells, known = record.cells, known_names(options)
    if len(body) and len(cells) == len(body[0]) - 1:  # R leaves out the name of its row names
        body = [row[1:] for row in body]
    as_names = as_data = 0
    for j, cell in enumerate(cells[:500]):
        below = _column(body[:60], j, options)
        below = below if _mostly_numbers(below) else _column(body, j, options)
        if cell in (*options.markers, "?") or not below:
            continue
        if _mostly_numbers(below):
            as_names += not is_number(cell)
            as_data += is_number(cell)
        elif label_key(cell) in set(map(label_key, below)):
            as_data += 1
        elif not is_number(cell) and match_name(cell, known):
            return True
    has_known_name = any(match_name(name, cells) and not is_number(name) for name in known)
    is_repeated = len(cells) > 1 and cells in body
    if has_known_name and (as_names or is_repeated or not body):
        return True
    given = [cell for cell in cells if cell]
    counts_up = len(given) > 2 and given[:-1] == [str(k) for k in range(len(given) - 1)]
    if (as_names and as_data) or (counts_up and (len(given) > 3 or given[-1] == "2")):
        raise _ambiguous(record.line)
    has_numbers = any(map(is_number, cells))
    if not as_names and not as_data and body and not has_numbers:
        if any(map(is_number, known)):  # a column by number, and no evidence
            raise _ambiguous(record.line)
        return True
    return bool(as_names) or not (body or has_numbers)


def given_lines(options: ReadOptions) -> list[int]:
    given = (options.header or "").lower().replace(" ", "")
    if given in ("", *NO_HEADER, *_SOME_HEADER):
        return []
    if not re.fullmatch(r"[0-9]{1,9}(,[0-9]{1,9})*", given):
        raise ValueError(
            "--header takes a line number, several with commas between, or 'none', "
            f"not {quoted(options.header)}."
        )
    return sorted(map(int, given.split(",")))


def _usual_shape(records: list[Record]) -> tuple[int, int]:
    """How many cells a row of the table has, and how many of them are filled."""
    tail = [cells for _, cells in records[len(records) // 2 :][:100]]
    width = Counter(map(len, tail)).most_common(1)[0][0]
    return width, Counter(map(_filled, tail)).most_common(1)[0][0]


def _is_title(cells: list[str], width: int, filled: int) -> bool:
    if cells[0].startswith(("#", "//")) and cells[0] != "#N/A":
        return True
    if cells[0] and is_number(cells[0]) and _filled(cells) > 1:
        return False
    short = len(cells) < width - 1 or _filled(cells) < min(filled - 1, max(2, filled // 2 + 1))
    return short or (_filled(cells) == 1 < filled and bool(cells[0]))


def _is_like(cells: list[str], row: list[str], options: ReadOptions) -> bool:
    """Whether a line that could be a title, as #ff0000 or empty cells make it, fits a row."""
    if len(cells) != len(row):
        return False
    if options.fitted and not options.fitted.has_names:  # the model knows which columns are numbers
        numeric = set(options.features) - set(options.categorical)
        given = [cell for j, cell in enumerate(cells, 1) if str(j) in numeric]
        return all(is_number(cell) or cell in options.markers for cell in given)
    if cells[0].startswith(("# ", "// ")) or _filled(cells) == 1 < len(cells):
        return False
    pairs = [(ours, theirs) for ours, theirs in zip(cells, row) if ours and theirs]
    return all(is_number(ours) == is_number(theirs) for ours, theirs in pairs)


def _past_wide_titles(records: list[Record], start: int, width: int, name: str) -> int:
    """A title may be as wide as the table, and then a known name shows where the header is."""
    for k, (_, cells) in enumerate(records[: start + 10]):
        if k > start and sum(map(is_number, records[k - 1].cells)) > 1:
            break
        if match_name(name, cells) and len(cells) >= width - 1 > 0 and _filled(cells) > 1:
            return k
    return start


def _find_start(records: list[Record], options: ReadOptions) -> tuple[int, bool]:
    """The place in `records` where the table starts, and whether it starts with names."""
    if lines := given_lines(options):
        for place, record in enumerate(records):
            if record.line == lines[0]:
                return place, True
        raise ValueError(f"Line {lines[0]} holds no column names; check --header.")
    given, known = (options.header or "").lower(), known_names(options)
    width, filled = _usual_shape(records)
    start = next((k for k, r in enumerate(records) if not _is_title(r.cells, width, filled)), 0)
    alike = [k for k in range(start) if _is_like(records[k].cells, records[-1].cells, options)]
    if given in NO_HEADER:
        return min(alike, default=start), False
    if known and not is_number(known[0]):
        start = _past_wide_titles(records, start, width, known[0])
    body = [cells for _, cells in records[start + 1 :]]
    if given or _holds_names(records[start], body, options):
        return start, True
    if with_numbers := [k for k in alike if any(map(is_number, records[k].cells))]:
        return with_numbers[0], False
    if start and records[start - 1].cells[0].startswith("#"):  # as numpy.savetxt writes a header
        above = records[start - 1].cells
        if len(above) == width or (above[0] == "#" and len(above) == width + 1):
            return start - 1, True
    return start, False


def _lines_of_words(below: list[Record], options: ReadOptions) -> list[int]:
    """The first lines under a header, if they have words where the later ones have numbers."""
    body = [cells for _, cells in below[:20]]
    numeric = [
        j for j in range(min(len(body[0]), 50)) if _mostly_numbers(_column(body, j, options))
    ]
    lines = []
    for line, cells in below[:3]:
        found = [cell for j in numeric for cell in _column([cells], j, options)]
        if not found or any(map(is_number, found)):
            break
        lines.append(line)
    return lines


def _header_records(records: list[Record], options: ReadOptions) -> list[Record]:
    """The first record, and those right under it that --header also lists."""
    header, listed = records[:1], given_lines(options)
    for record in records[1:]:
        if record.line not in listed:
            break
        if 2 * sum(map(is_number, record.cells)) >= _filled(record.cells):
            raise ValueError(f"Line {record.line} holds data, not a header; check --header.")
        header.append(record)
    return header


def _tidied_names(cells: list[str], body: list[list[str]], options: ReadOptions) -> list[str]:
    names, width = list(cells), max(map(len, body))
    used = set(map(_used_width, body))
    if names[0].startswith("# ") and not match_name(names[0], known_names(options)):
        names[0] = names[0].lstrip("# ")
    if names[0] == "#" and len(names) > width:
        del names[0]
    one_longer = {len(row) for row in body} == {len(names) + 1} and len(names) + 1 in used
    if one_longer and len({row[0] for row in body}) == len(body):
        names.insert(0, "")  # R's row names
    while names and not names[-1] and len(names) > max(used):
        names.pop()
    return names


def _column_names(given: list[str], body: list[list[str]]) -> list[str | None]:
    names: list[str | None] = [name or str(j + 1) for j, name in enumerate(given)]
    fractional = any(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", row[0]) for row in body)
    if given and given[0] in (*INDEX_NAMES, "__index_level_0__") and not fractional:
        names[0] = None
    check_names([name for name in names if name is not None])
    return names + [None] * (max(map(len, body)) - len(names))


def find_header(records: list[Record], options: ReadOptions) -> tuple[Header, list[Record]]:
    """From records that are not empty, with their cells stripped. Also returns those of data."""
    if not records:
        raise NoRows("The file has no rows; give a table with at least one row of each class.")
    check_width(max(len(cells) for _, cells in records))
    start, has_names = _find_start(records, options)
    header = _header_records(records[start:], options) if has_names else []
    n_above = start + len(header)
    below = records[n_above:]
    if not below:
        raise NoRows("The file has no rows below its header; add at least one of each class.")
    body = [cells for _, cells in below]
    likely_lines = []
    if header:
        given = _tidied_names(header[0].cells, body, options)
        if wordy := _lines_of_words(below, options):
            likely_lines = [record.line for record in header] + wordy
    else:
        width = max(map(_used_width, body))
        given = [str(j + 1) for j in range(width)]
    names = _column_names(given, body)
    layout = Layout(start, len(header[1:]), unnamed_index=names[0] is None)
    if options.keep_text and names[0] is None and "index" not in names:  # to be carried along
        names[0], layout = "index", replace(layout, unnamed_index=False, index_columns=("index",))
    found = Header(
        names,
        n_named=len(given),
        records=tuple(header),
        likely_lines=tuple(likely_lines),
        skips_repeats=len(given_lines(options)) > 1,
        last_line_above=records[n_above - 1].line if n_above else 0,
        layout=layout,
    )
    return found, below


def _rows_equal_to(sheet: Sheet, header: Header, cells: list[str]) -> list[int]:
    cells = cells if len(cells) >= header.n_named else ["", *cells]  # R's row names
    kinds = sheet.frame.schema
    wanted = {name: cell for name, cell in zip(header.names, cells) if name and cell}
    texts = [name for name in wanted if kinds[name] == pl.String]
    numbers_fit = all(is_number(wanted[name]) for name in wanted if name not in texts)
    if len(wanted) < 2 or not texts or not numbers_fit:
        return []
    rows = sheet.frame[texts[-1]].str.contains(wanted[texts[-1]], literal=True).arg_true()
    same = [pl.col(name).str.strip_chars(' \t"\ufeff') == wanted[name] for name in texts]
    return rows.filter(sheet.frame[rows].select(pl.all_horizontal(same)).to_series()).to_list()


def without_repeats(sheet: Sheet, header: Header, options: ReadOptions) -> Sheet:
    """Files that were joined end to end repeat their header, whose names would pass for levels."""
    if options.rules.repeated_header_is_data or not header.records:
        return sheet
    assert sheet.lines is not None
    repeats = [
        row for record in header.records for row in _rows_equal_to(sheet, header, record.cells)
    ]
    if not repeats:
        return sheet
    if not header.skips_repeats:
        first, again = header.records[0].line, sheet.lines[repeats[0]]
        lines = ",".join(map(str, header.likely_lines or (first, again)))
        raise ValueError(f"Line {again} repeats the header; give --header {lines} to skip repeats.")
    keep = np.ones(len(sheet), dtype=bool)
    keep[repeats] = False
    skipped = sheet.layout.extra_header_lines + len(repeats)
    return replace(sheet.filtered(keep), layout=replace(sheet.layout, extra_header_lines=skipped))
