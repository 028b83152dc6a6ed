"""Lines of text as cells. Well-formed quoting is followed, and any other quotation mark is text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from mmap import mmap

import numpy as np

from novikoff.core.words import quoted
from novikoff.reading.formats.header import Record

BLANKS = " "  # as a separator: any run of spaces and tabs
_CHUNK = 2**22


def given_quote(text: str | None) -> str | None:
    if text is None:
        return '"'
    if text.lower() == "none":
        return None
    if len(text.encode()) != 1 or text.isspace():
        raise ValueError(f"--quote takes one character, or 'none', not {quoted(text)}.")
    return text


def open_before(lines: list[str], quote: str | None) -> list[bool]:
    """For each line, whether it starts inside a quoted cell. The marks of a comment open none."""
    found, is_open = [], False
    for line in lines:
        found.append(is_open)
        if quote and (is_open or not line.startswith("#")):
            is_open ^= line.count(quote) % 2 == 1
    return found


@dataclass(frozen=True)
class Splitter:
    separator: str
    quote: str | None = '"'

    @cached_property
    def _cell(self) -> re.Pattern[str]:
        """Its groups are the inside of a quoted cell, or else a plain cell; and what ends it."""
        separator, quote = re.escape(self.separator), re.escape(self.quote or "")
        enclosed = f"{quote}((?:[^{quote}]++|{quote}{quote})*+){quote}"
        if self.separator == BLANKS:
            return re.compile(rf"(?:{enclosed}|([^ \n]*))( +|\n)")
        return re.compile(rf" *+(?:{enclosed} *|([^{separator}\n]*))({separator}|\n)")

    def _plain_cells(self, line: str) -> list[str]:
        if self.separator == BLANKS:
            return [cell for cell in line.replace("\t", " ").strip().split(" ") if cell]
        line = line.rstrip("\n")
        return [cell.lstrip(" ") for cell in line.split(self.separator)] if line else []

    def _record_at(self, text: str, start: int) -> tuple[list[str], int, bool]:
        """Its cells, where the next record starts, and whether it has a stray quotation mark."""
        stop = text.index("\n", start) + 1
        if self.quote is None or text.find(self.quote, start, stop) < 0:
            return self._plain_cells(text[start:stop]), stop, False
        cells, has_stray, ending = [], False, ""
        while ending != "\n":
            match = self._cell.match(text, start)
            assert match is not None, "a plain cell always matches"
            inside, plain, ending = match.groups()
            if plain is None:
                cells.append(inside.replace(2 * self.quote, self.quote))
            else:
                cells.append(plain)
                has_stray = has_stray or self.quote in plain
            start = match.end()
        return cells, start, has_stray

    def _split(self, lines: list[str], first_line: int) -> tuple[list[Record], bool]:
        """Also whether the quoting is well-formed throughout."""
        if self.separator == BLANKS:
            lines = [line.replace("\t", " ").strip() for line in lines]
        text = "".join(line.rstrip("\n") + "\n" for line in lines)
        records, is_well_formed, start, line = [], True, 0, first_line
        while start < len(text):
            cells, stop, has_stray = self._record_at(text, start)
            records.append(Record(line, cells))
            is_well_formed = is_well_formed and not has_stray
            start, line = stop, line + text.count("\n", start, stop)
        return records, is_well_formed

    def records(self, lines: list[str], first_line: int = 1) -> list[Record]:
        """As the quoting has them. `rows` also knows how wide the table is."""
        return self._split(lines, first_line)[0]

    def filled_records(self, lines: list[str]) -> list[Record]:
        """Those that are not empty, with their cells stripped."""
        records = self.records(lines)
        stripped = [Record(line, [cell.strip() for cell in cells]) for line, cells in records]
        return [record for record in stripped if any(record.cells)]

    def lines_are_rows(self, lines: Iterable[str], width: int) -> bool:
        """Whether they make a whole table if quotation marks mean nothing."""
        return all(_is_whole(self._plain_cells(line), width) for line in lines)

    def _unquoted(self, cell: str) -> str:
        return self._record_at(cell + "\n", 0)[0][0] if cell else cell

    def _may_be_rows(self, record: Record, lines: list[str], first_line: int, width: int) -> bool:
        """Whether a record has several lines, each of which would be a whole row by itself."""
        n_lines = 1 + sum(cell.count("\n") for cell in record.cells)
        if n_lines == 1:
            return False
        start = record.line - first_line
        alone = [self.records([line])[0].cells for line in lines[start : start + n_lines]]
        return all(_is_whole(cells, width) for cells in alone)

    def rows(self, lines: list[str], first_line: int, width: int) -> list[Record]:
        """Two stray marks can pass for a cell of several lines, and must not join rows."""
        records, is_well_formed = self._split(lines, first_line)
        doubtful = [r for r in records if self._may_be_rows(r, lines, first_line, width)]
        if not self.lines_are_rows(lines, width):
            if doubtful and not is_well_formed:
                raise self._ambiguous(doubtful[0].line)
            return records
        joins_lines = len(records) < len(lines)
        if joins_lines and is_well_formed and all(_is_whole(r.cells, width) for r in records):
            raise self._ambiguous(next(r.line for r in records if "\n" in "".join(r.cells)))
        plain = replace(self, quote=None).records(lines, first_line)
        return [Record(line, list(map(self._unquoted, cells))) for line, cells in plain]

    def _ambiguous(self, line: int) -> ValueError:
        return ValueError(
            f"It is ambiguous whether the quotation mark on line {line} is text, or opens a cell "
            "of several lines; give --quote none if it is text, and else --quote '\"'."
        )

    def is_strict(self, content: bytes | mmap, start: int = 0) -> bool:
        """Whether each quotation mark opens a cell, closes one, or is doubled inside one."""
        if self.quote is None or content.find(self.quote.encode(), start) < 0:
            return True
        data = np.frombuffer(content, np.uint8, offset=start)
        is_edge = np.zeros(256, dtype=bool)
        is_edge[list(f"{self.separator}{self.quote}\r\n".encode())] = True
        n_marks = 0
        for first in range(0, len(data), _CHUNK):
            marks = first + np.flatnonzero(data[first : first + _CHUNK] == ord(self.quote))
            opening, closing = marks[n_marks % 2 :: 2], marks[1 - n_marks % 2 :: 2]
            # At either end of the text a mark is its own neighbour, and so passes.
            outside = np.clip(np.r_[opening - 1, closing + 1], 0, len(data) - 1)
            if not is_edge[data[outside]].all():
                return False
            n_marks += len(marks)
        return n_marks % 2 == 0


def _is_whole(cells: list[str], width: int) -> bool:
    """An empty line may stand in any table."""
    if not any(cell.strip() for cell in cells):
        return True
    return len(cells) >= width and not any(cell.strip() for cell in cells[width:])
