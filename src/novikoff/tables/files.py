"""The one reader: recognises a file by its content, and yields its sheets."""

import codecs
import gzip
import io
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import IO

import polars as pl

from novikoff._base.words import count, listing, quoted
from novikoff.tables import archives, limits, parquet
from novikoff.tables.coding import code_sheet
from novikoff.tables.delimited import parse_path, parse_text
from novikoff.tables.dialect import Dialect, sniff
from novikoff.tables.libsvm import looks_like_libsvm, read_libsvm
from novikoff.tables.schema import ReadOptions, Schema, Table, match_name
from novikoff.tables.sheet import Sheet

GZIP = b"\x1f\x8b"
SAMPLE_LINES, SAMPLE_CHARACTERS = 1000, 2**19


@cache
def _piped(name: str) -> bytes:
    """A pipe can be read only once."""
    return sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()


class DataFile:
    """A file, or '-' for standard input. `like` is the coding of an earlier table."""

    def __init__(
        self, name: str, options: ReadOptions, like: Schema | None = None, keep_text: bool = False
    ) -> None:
        self.title = "Standard input" if name == "-" else name
        self.options, self.like, self.keep_text = options, like, keep_text
        regular = name != "-" and Path(name).is_file()
        self.source: Path | bytes = Path(name) if regular else _piped(name)
        with self.open_bytes() as file:
            self.magic = file.read(4)

    def open_bytes(self) -> IO[bytes]:
        return io.BytesIO(self.source) if isinstance(self.source, bytes) else self.source.open("rb")

    @property
    def size(self) -> int:
        return len(self.source) if isinstance(self.source, bytes) else self.source.stat().st_size

    @property
    def is_text(self) -> bool:
        return self.magic not in (b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

    @contextmanager
    def named_failures(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise ValueError(
                f"{self.title} is not {self.options.encoding or 'UTF-8'} text; "
                "name its encoding with --encoding, such as cp1252 or utf-16."
            ) from None
        except (
            EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, NotImplementedError,
            pl.exceptions.PolarsError, pl.exceptions.PanicException,
        ) as error:  # fmt: skip
            cause = str(error).split("\n")[0][:100]
            raise ValueError(f"{self.title} is damaged ({cause}); save it again.") from None

    def _text(self, whole: bool = True) -> IO[str]:
        encoding = self.options.encoding or "utf-8"
        file = self.open_bytes()
        if self.magic[:2] == GZIP:
            with gzip.open(self.open_bytes()) as probe:  # count first, keeping nothing
                size = 0
                while whole and (piece := probe.read(2**24)):
                    size += len(piece)
                    limits.check_unpacked(size, self.size, self.title)
            file = gzip.open(file)  # type: ignore[assignment]  # noqa: SIM115
        try:
            utf8 = codecs.lookup(encoding).name == "utf-8"
            return io.TextIOWrapper(file, "utf-8-sig" if utf8 else encoding)
        except LookupError:
            raise ValueError(f"{quoted(encoding)} is not an encoding; check --encoding.") from None

    def _line(self, text: IO[str]) -> str:
        line = text.readline(limits.LINE_LENGTH + 1)
        if len(line) > limits.LINE_LENGTH:
            raise ValueError(
                f"{self.title} has a line over the limit of {limits.LINE_LENGTH:,} characters; "
                "check that it is a table."
            )
        if "\0" in line:
            raise UnicodeError
        return line

    def _head(self, text: IO[str]) -> list[str]:
        lines: list[str] = []
        size = quotes = 0
        while len(lines) < 20 or (len(lines) < SAMPLE_LINES and size < SAMPLE_CHARACTERS):
            if not (line := self._line(text)):
                break
            lines.append(line)
            size, quotes = size + len(line), quotes + line.count('"')
        return lines + self._rest_of_cell(text, quotes)

    def _rest_of_cell(self, text: IO[str], quotes: int) -> list[str]:
        """The lines that close an open quote."""
        lines: list[str] = []
        size = 0
        while quotes % 2 and size < limits.CELL_LENGTH and (line := self._line(text)):
            lines.append(line)
            size, quotes = size + len(line), quotes + line.count('"')
        return lines

    def is_libsvm(self) -> bool:
        if not self.is_text or self.options.separator:
            return False
        with self.named_failures(), self._text(whole=False) as text:
            return looks_like_libsvm(self._head(text))

    def streams(self) -> bool:
        """Whether it is a regular file in a format that can be read in blocks."""
        table = self.magic == b"PAR1" or (self.is_text and not self.is_libsvm())
        return table and isinstance(self.source, Path)

    def _expected_names(self) -> list[str]:
        like = self.like
        columns = (like and like.columns) or ()
        target = self.options.target or (like and like.target)
        return [name for name in (target, *(c.name for c in columns[:20])) if name]

    def text_columns(self, dialect: Dialect) -> set[str]:
        """Those whose spelling matters, even where they hold numbers."""
        names, like = [name for name in dialect.names if name is not None], self.like
        wanted = [self.options.target or (like and like.target) or ""]
        wanted += [c.name for c in (like and like.columns) or () if c.kind != "number"]
        wanted += [p for entry in self.options.categorical for p in (entry, *entry.split(","))]
        return set(names) if self.keep_text else {match_name(name, names) or "" for name in wanted}

    def _is_plain(self, text: IO[str]) -> bool:
        """Whether lines of the text are lines of the file's bytes, judging by its head."""
        decoded = self.magic[:2] == GZIP or self.options.encoding or not self.is_text
        return isinstance(self.source, Path) and not decoded and text.newlines in ("\n", "\r\n")  # type: ignore[attr-defined]

    def dialect(self) -> tuple[Dialect, bool]:
        """Also whether the rows can be read from any byte at which one starts."""
        with self.named_failures(), self._text(whole=False) as text:
            dialect = sniff(self._head(text), self.options, self._expected_names())
            return dialect, self._is_plain(text)

    def _text_sheets(
        self, text: IO[str], options: ReadOptions, block_bytes: int | None
    ) -> Iterator[Sheet]:
        head = self._head(text)
        dialect = sniff(head, options, self._expected_names())
        as_text = self.text_columns(dialect)
        direct = self._is_plain(text) and dialect.separator != " " and not block_bytes
        if direct and (sheet := parse_path(Path(str(self.source)), dialect, as_text)):
            yield sheet
            return
        line, piece = dialect.first_line, "".join(head[dialect.first_line - 1 :])
        while piece := piece + text.read(block_bytes or -1) + self._line(text):
            piece += "".join(self._rest_of_cell(text, piece.count('"')))
            yield parse_text(piece, dialect, line, as_text)
            line, piece = line + piece.count("\n"), ""

    def sheets(self, block_bytes: int | None = None) -> Iterator[Sheet]:
        """The whole table as one sheet, or its text in blocks of about so many bytes."""
        with self.named_failures():
            if self.is_text:
                with self._text(whole=not block_bytes) as text:
                    yield from self._text_sheets(text, self.options, block_bytes)
            elif self.magic == b"PAR1":
                yield parquet.read_whole(self.source, self.size, self.title)
            elif self.magic[:2] == b"PK":
                yield from self._archive_sheets()
            else:
                raise ValueError(f"{self.title} is in an old Excel format; save it as .xlsx.")

    def _archive_sheets(self) -> Iterator[Sheet]:
        with self.open_bytes() as file, zipfile.ZipFile(file) as archive:
            archives.check_archive(archive, self.title)
            if any(member.endswith(".npy") for member in archive.namelist()):
                sheet, self.options = archives.read_npz(archive, self.options)
                yield sheet
            elif "xl/workbook.xml" in archive.namelist():
                source = self.source if isinstance(self.source, bytes) else self.source.read_bytes()
                text = archives.workbook_as_text(archive, source, self.options.sheet)
                options = replace(self.options, separator="\t")
                yield from self._text_sheets(io.StringIO(text), options, None)
            else:
                raise ValueError(
                    f"{self.title} is a zip file but not xlsx or npz; unpack it first."
                )

    def sheet(self) -> Sheet:
        (sheet,) = self.sheets()
        return sheet

    def text(self) -> str:
        with self.named_failures(), self._text() as text:
            return text.read()

    def table(self, labelled: bool = True, allow_unseen: bool = False) -> Table:
        if self.is_libsvm():
            return read_libsvm(self.text(), self.options, self.like, labelled)
        sheet = self.sheet()
        return code_sheet(sheet, self.options, self.like, labelled, allow_unseen)


def describe_table(n_rows: int, schema: Schema, left_out: tuple[str, ...]) -> str:
    """One line on what was read."""
    columns = schema.columns or ()
    parts = [
        f"Read {count(n_rows, 'row')} and {count(len(columns) or schema.n_features, 'column')}"
    ]
    if text := [column for column in columns if column.kind == "category"]:
        names = listing((quoted(column.name) for column in text), 3)
        parts.append(f"one-hot coded {names} as {count(sum(c.width for c in text), 'column')}")
    for kind, unit in (("date", "days"), ("datetime", "seconds")):
        if dated := [quoted(column.name) for column in columns if column.kind == kind]:
            parts.append(f"coded {listing(dated, 3)} as {unit} since 1970")
    if left_out:
        parts.append(f"left out {listing(left_out)}")
    return "; ".join(parts) + "."
