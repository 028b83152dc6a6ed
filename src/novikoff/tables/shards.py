"""A large file, a folder or a glob, cut into shards that can each be read alone."""

import glob
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from novikoff._base.words import listing, quoted
from novikoff.tables import limits, parquet
from novikoff.tables.delimited import parse_text
from novikoff.tables.dialect import Dialect, NoRows
from novikoff.tables.files import DataFile
from novikoff.tables.schema import ReadOptions, Schema
from novikoff.tables.sheet import Sheet

TEXT_SHARE = 3  # a byte of text can become several of values
_NOT_DATA = (".md", ".json", ".crc", ".html", ".nvk")


def has_parts(data: str) -> bool:
    return os.path.isdir(data) or (not os.path.exists(data) and any(c in data for c in "*?["))


def _natural_order(path: str) -> list[tuple[int, str]]:
    """part-2 before part-10."""
    return [(int(run), "") if run.isdecimal() else (-1, run) for run in re.split(r"(\d+)", path)]


def part_paths(data: str) -> list[str]:
    """A folder's files, less hidden ones and markers such as _SUCCESS; or a glob's; or one file."""
    if not has_parts(data):
        return [data]
    if os.path.isdir(data):
        found = glob.glob(os.path.join(glob.escape(data), "**"), recursive=True)
        found = [p for p in found if not (Path(p).name.startswith("_") or p.endswith(_NOT_DATA))]
        folders = [p for p in found if os.path.isdir(p) and not os.path.samefile(p, data)]
        if keyed := [p for p in folders if "=" in Path(p).name]:
            raise ValueError(
                f"The folder {keyed[0]} holds a column in its name, which is not read; "
                "write the parts with that column in them, or name them with a glob."
            )
    else:
        found = glob.glob(data, recursive=True)
    if not (paths := sorted(filter(os.path.isfile, found), key=_natural_order)):
        raise ValueError(f"No file matches {data}; check the path.")
    return paths


@contextmanager
def naming(part: str) -> Iterator[None]:
    """Put the part's name on an error that lacks it."""
    try:
        yield
    except ValueError as error:
        if not part or part in str(error):
            raise
        raise type(error)(f"In {part}: {error}") from None


@dataclass(frozen=True)
class Shard:
    file: DataFile
    part: str  # the file's name, if the input has several
    block_bytes: int
    span: tuple[int, int] | None = None  # of row groups in Parquet, of bytes in text; None for all
    dialect: Dialect | None = None  # for a span of text, with the line on which the span starts

    def _read(self) -> Iterator[Sheet]:
        file = self.file
        if self.span is None:
            yield from file.sheets(self.block_bytes // TEXT_SHARE)
        elif self.dialect is None:
            with file.named_failures():
                yield from parquet.read_groups(file.source, *self.span, self.block_bytes)
        else:
            with file.named_failures(), file.open_bytes() as raw:
                raw.seek(self.span[0])
                text = raw.read(self.span[1]).decode().replace("\r\n", "\n").replace("\r", "\n")
                yield parse_text(
                    text, self.dialect, self.dialect.first_line, file.text_columns(self.dialect)
                )

    def sheets(self) -> Iterator[Sheet]:
        with naming(self.part):
            for sheet in self._read():
                yield replace(sheet, part=self.part)


def _text_spans(
    file: DataFile, dialect: Dialect, size: int
) -> Iterator[tuple[tuple[int, int], Dialect]]:
    with file.open_bytes() as raw:
        for _ in range(dialect.first_line - 1):
            raw.readline()
        while piece := raw.read(size) + raw.readline(limits.LINE_LENGTH):
            quotes, rest = piece.count(b'"'), b""
            while quotes % 2 and len(rest) < limits.CELL_LENGTH and (line := raw.readline(2**20)):
                quotes, rest = quotes + line.count(b'"'), rest + line
            piece += rest
            yield (raw.tell() - len(piece), len(piece)), dialect
            lines = piece.count(b"\n") + piece.count(b"\r") - piece.count(b"\r\n")
            dialect = replace(dialect, first_line=dialect.first_line + lines)


def _cut(file: DataFile, part: str, size: int) -> tuple[list[Shard], list[str]]:
    """A file's shards, and the names of its columns."""
    if file.magic == b"PAR1":
        with file.named_failures():
            names, runs = parquet.group_runs(file.source, size)
        return [Shard(file, part, size, run) for run in runs], names
    dialect, seekable = file.dialect()
    names = [name for name in dialect.names if name is not None]
    if not seekable:
        return [Shard(file, part, size)], names
    spans = _text_spans(file, dialect, size // TEXT_SHARE)
    return [Shard(file, part, size, *span) for span in spans], names


def plan_shards(
    data: str, options: ReadOptions, like: Schema | None, block_bytes: int
) -> tuple[list[Shard], list[str]]:
    """All the shards, in order, and the columns that every part must have."""
    paths = part_paths(data)
    files, marks = [], set()
    for path in paths:
        file, part = DataFile(path, options, like), path * has_parts(data)
        with naming(part), suppress(NoRows):
            if not file.streams():
                raise ValueError(
                    f"{file.title} is not a CSV or Parquet file, so it cannot be read in blocks."
                )
            marks.add(file.dialect()[0].spelling.mark if file.is_text else None)
            files.append((file, part))
    if len(marks := marks - {None}) > 1:
        raise ValueError("The parts differ in their decimal mark; save them all with the same one.")
    shards: list[Shard] = []
    columns: list[str] = []
    for file, part in files:
        # One part's evidence settles another's ambiguous numbers. Workers may start elsewhere.
        file.options = replace(options, decimal=next(iter(marks), None))
        file.source = Path(file.title).absolute()
        with naming(part):
            cut, names = _cut(file, part, block_bytes)
        if odd := sorted(set(names) ^ set(columns or names)):
            raise ValueError(
                f"{part} and {files[0][1]} differ in the columns {listing(map(quoted, odd))}; "
                "give every part the same ones."
            )
        shards, columns = shards + cut, columns or names
    if not shards:
        raise ValueError(f"{data} has no rows; give a table with at least one row of each class.")
    return shards, columns
