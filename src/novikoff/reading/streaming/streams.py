"""Sheets in shards, with one coding settled over all of them."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import polars as pl

from novikoff.core.notes import Layout, Note, Reading
from novikoff.core.schema import Ngrams, Schema, Table
from novikoff.core.types import Matrix
from novikoff.migrations import Rules
from novikoff.reading.coding.coding import Coder, adopt, learns_fills, needs_survey
from novikoff.reading.coding.gaps import Gaps
from novikoff.reading.coding.numbers import Floats
from novikoff.reading.coding.roles import Roles, roles_for
from novikoff.reading.coding.rounding import check_rounding
from novikoff.reading.coding.settling import settle
from novikoff.reading.coding.survey import Tally, survey
from novikoff.reading.coding.texts import (
    code_column,
    dtype_for,
    frequencies_in,
    in_parts,
    lacking_ngrams,
    settle_ngrams,
)
from novikoff.reading.coding.vocabulary import Frequencies
from novikoff.reading.export import own_cells
from novikoff.reading.formats.options import ReadOptions
from novikoff.reading.formats.sheet import Heading, Origin, Sheet
from novikoff.reading.streaming.parted import PartedSource
from novikoff.reading.streaming.runner import ShardRunner
from novikoff.reading.streaming.spool import spooled

CELLS_A_BYTE = 2  # of text, once it is n-grams


class Shard(Protocol):
    """Rows that can be read alone."""

    @property
    def part(self) -> str: ...

    def sheets(self, keep_text: bool = False) -> Iterator[Sheet]: ...


def _numbered(shard: Shard, first_row: int, keep_text: bool = False) -> Iterator[Sheet]:
    for sheet in shard.sheets(keep_text):
        yield replace(sheet, first_row=first_row)
        first_row += len(sheet)


@dataclass
class Surveyed:
    """What the first pass learns. It adds up over sheets and shards."""

    n_rows: int = 0
    tallies: dict[str, Tally] = field(default_factory=dict)
    layout: Layout | None = None
    may_round: bool = False  # whether some cells hold more than floats can

    def add(self, other: "Surveyed") -> None:
        for name, tally in other.tallies.items():
            self.tallies.setdefault(name, Tally()).add(tally)
        self.n_rows += other.n_rows
        self.layout = self.layout or other.layout
        self.may_round |= other.may_round


def _survey_shard(roles: Roles | None, options: ReadOptions, first: int, shard: Shard) -> Surveyed:
    total = Surveyed()
    for sheet in _numbered(shard, first):
        has_times = any(kind.is_temporal() for kind in sheet.frame.dtypes)
        may_round = sheet.origin is Origin.TEXT or bool(sheet.spelled) or has_times
        tallies = survey(sheet, roles, options) if roles else {}
        total.add(Surveyed(len(sheet), tallies, sheet.layout, may_round))
    return total


def _gaps_in_shard(coder: Coder, first: int, origin: int, shard: Shard) -> Gaps:
    """`origin` is what the whole input calls its first row."""
    total = Gaps()
    for sheet in _numbered(shard, first):
        total.add(coder.parse(sheet).evidence(sheet.first_row - origin))
    return total


def _add_up(by_block: Iterable[dict[str, Frequencies]]) -> dict[str, Frequencies]:
    total: dict[str, Frequencies] = {}
    for by_name in by_block:
        for name, more in by_name.items():
            total[name] = total[name] + more if name in total else more
    return total


def _frequencies_in_shard(
    names: list[str], rules: Rules, most_cells: int, shard: Shard
) -> dict[str, Frequencies]:
    sheets = (sheet for sheet in shard.sheets() if len(sheet))
    parts = (part for sheet in sheets for part in in_parts(sheet, most_cells // CELLS_A_BYTE))
    return _add_up({name: frequencies_in(part, name, rules) for name in names} for part in parts)


@dataclass(frozen=True)
class CodedShard:
    shard: Shard
    coder: Coder
    first_row: int
    most_cells: int  # one-hot coding can make a sheet far larger
    spool: Path | None = None  # a folder for coded text, if there will be many passes
    text_dtype: type = np.float64

    @property
    def part(self) -> str:
        return self.shard.part

    @property
    def _ngrams(self) -> dict[str, Ngrams]:
        columns = zip(self.coder.roles.features, self.coder.schema.columns or ())
        return {name: column.ngrams for name, column in columns if column.ngrams is not None}

    def sheets(self) -> Iterator[Sheet]:
        width = self.coder.schema.n_features - sum(map(len, self._ngrams.values()))
        step = max(1, self.most_cells // min(width + 1, 2048))
        for sheet in _numbered(self.shard, self.first_row):
            for start in range(0, max(len(sheet), 1), step):
                rows = sheet.rows(start, step)
                yield from (
                    in_parts(rows, self.most_cells // CELLS_A_BYTE) if self._ngrams else [rows]
                )

    def _coded_texts(self, sheet: Sheet) -> dict[str, Matrix]:
        coded, rules = {}, self.coder.schema.rules
        for j, (name, ngrams) in enumerate(self._ngrams.items()):
            code = partial(code_column, sheet, name, ngrams, rules, self.text_dtype)
            key = f"{sheet.first_row}-{len(sheet)}-{j}"
            coded[name] = spooled(self.spool / key, code) if self.spool else code()
        return coded

    def tables(self) -> Iterator[Table]:
        for sheet in self.sheets():
            parsed = self.coder.parse(sheet)
            yield self.coder.table(sheet, parsed, texts=self._coded_texts(sheet))


def _exact_cells(rows: list[int], coded: CodedShard) -> list[pl.DataFrame]:
    """Each number in some rows, which count from the shard's first, as a float and as text."""
    found = []
    for sheet in _numbered(coded.shard, 0, keep_text=True):
        keep = np.isin(np.arange(len(sheet)) + sheet.first_row, rows)
        numbers = np.flatnonzero(keep) + sheet.first_row + coded.first_row
        for floats in coded.coder.floats(sheet.filtered(keep), every_column=True):
            values = floats.values
            digits = values.cast(pl.String) if floats.digits is None else floats.digits
            cells = pl.DataFrame({"row": numbers, "value": values, "digits": digits})
            found.append(cells.with_columns(column=pl.lit(values.name)))
    return found


def _own_rows(rows: list[int], coded: CodedShard) -> list[pl.DataFrame]:
    """Some rows, which count from the shard's first, as the file spells them."""
    found = []
    for sheet in _numbered(coded.shard, 0, keep_text=True):
        found.append(
            own_cells(sheet).filter(np.isin(np.arange(len(sheet)) + sheet.first_row, rows))
        )
    return found


@dataclass(frozen=True)
class CodedShards:
    shards: list[Any]  # each is a CodedShard, where the runner evaluates it
    sizes: list[int]  # their rows, before any are dropped
    coder: Coder
    reading: Reading
    may_round: bool
    runner: ShardRunner
    kept: list[int] | None  # their rows that are used, if that is known yet

    def source(self, binary: bool) -> PartedSource:
        source = PartedSource(
            self.shards, self.kept, self.coder.schema, binary=binary, runner=self.runner
        )
        source.rounding_check = lambda rows: self.check_unrounded(map(source.position, rows))
        return source

    def _from_shards(
        self, read: Callable[[list[int], CodedShard], list[pl.DataFrame]], positions: Iterable[int]
    ) -> list[pl.DataFrame]:
        """Only the shards that hold these rows are read."""
        starts, wanted = list(accumulate(self.sizes, initial=0)), defaultdict(list)
        for position in positions:
            k = bisect_right(starts, position) - 1
            wanted[k].append(position - starts[k])
        jobs = [partial(read, rows) for rows in wanted.values()]
        found = self.runner.run(jobs, [self.shards[k] for k in wanted])
        return [part for parts in found for part in parts]

    def own_rows(self, positions: list[int]) -> pl.DataFrame:
        """As the files spell them, in the order asked for."""
        in_order = sorted(set(positions))
        cells = pl.concat(self._from_shards(_own_rows, in_order), how="diagonal_relaxed")
        return cells[np.searchsorted(in_order, positions)]

    def check_unrounded(self, positions: Iterable[int]) -> None:
        """No block sees another's values, so the rows of a conflict are read again, together."""
        options = self.coder.options
        if not self.may_round or options.rules.overlooks_rounding:
            return
        cells = self._from_shards(_exact_cells, positions)
        for column in pl.concat(cells).partition_by("column") if cells else ():
            floats = Floats(column["value"].alias(column["column"][0]), column["digits"])
            where = partial(_cell_name, column["row"])
            check_rounding([floats], where, np.zeros((len(column), 1)), None)


def _cell_name(row_numbers: pl.Series, row: int, column: str) -> str:
    return f"Row {row_numbers[row]}, column {column!r},"


@dataclass(frozen=True)
class Opening:
    """Shards that are about to be read, and how."""

    shards: Sequence[Any]  # each is a Shard, where the runner evaluates it
    heading: Heading
    options: ReadOptions
    runner: ShardRunner
    first_row: int = 1
    most_cells: int = 2**62
    most_weights: int = 2**62  # of a model of text, over all its classes
    new_spool: Callable[[], Path] | None = None

    def _survey(self, roles: Roles | None, firsts: list[int]) -> tuple[list[int], Surveyed]:
        jobs = [partial(_survey_shard, roles, self.options, first) for first in firsts]
        sizes, total = [], Surveyed()
        for surveyed in self.runner.run(jobs, self.shards):
            sizes.append(surveyed.n_rows)
            total.add(surveyed)
        return sizes, total

    def _gaps(self, coder: Coder, firsts: list[int]) -> tuple[list[int], Gaps]:
        """Also counts each shard's labelled rows."""
        jobs = [partial(_gaps_in_shard, coder, first, self.first_row) for first in firsts]
        sizes, total = [], Gaps()
        for gaps in self.runner.run(jobs, self.shards, bulky=True):
            sizes.append(gaps.n_labelled)
            total.add(gaps)
        return sizes, total

    def _with_ngrams(self, coder: Coder, names: list[str]) -> tuple[Coder, type]:
        """Also the type of the coded text."""
        schema, features = coder.schema, coder.roles.features
        job = partial(_frequencies_in_shard, names, schema.rules, self.most_cells)
        total = _add_up(self.runner.run([job for _ in self.shards], self.shards, bulky=True))
        most = max(1, self.most_weights // (2 * len(names) * max(2, len(schema.classes))))
        found = {name: total[name].ngrams(most) for name in names}
        dtype = dtype_for(total[names[0]], self.options.rounds_text and len(features) == 1)
        return replace(coder, schema=settle_ngrams(schema, features, found)), dtype

    def stream(self, like: Schema | None, labelled: bool, predicting: bool = False) -> CodedShards:
        """One pass counts the rows and settles each column. Others learn fills and n-grams."""
        options, roles = self.options, roles_for(self.heading, self.options, like, labelled)
        unsettled = roles if needs_survey(like) else None
        sizes, total = self._survey(unsettled, [self.first_row] * len(self.shards))
        firsts = list(accumulate(sizes, initial=self.first_row))[:-1]
        found, notes = None, list[Note]()
        if unsettled:
            try:
                found, notes = settle(total.tallies, roles, options)
            except ValueError:  # only now can the message number the row as in the whole input
                found, notes = settle(self._survey(roles, firsts)[1].tallies, roles, options)
        coder = Coder(adopt(like, found), roles, options, predicting)
        kept = None if coder.imputes or coder.drops_incomplete_rows else sizes
        filled = Counter[str]() if coder.imputes else None
        if total.n_rows and learns_fills(options, like):
            kept, gaps = self._gaps(coder, firsts)
            coder = coder.with_fills(gaps)
            filled = +Counter({name: gaps.counts[name] for name in coder.roles.features})
        make = partial(CodedShard, most_cells=self.most_cells)
        texts = lacking_ngrams(coder.schema, coder.roles.features)
        if texts and total.n_rows and options.text_in_blocks:
            coder, dtype = self._with_ngrams(coder, texts)
            make = partial(make, text_dtype=dtype, spool=self.new_spool and self.new_spool())
        coded = []
        for shard, first in zip(self.shards, firsts):
            coded.append(self.runner.bind(partial(make, coder=coder, first_row=first), shard))
        reading = Reading(
            total.layout or Layout(),
            roles.target,
            roles.unused,
            notes=tuple(notes),
            filled=filled,
            empty_columns=coder.roles.empty,
        )
        return CodedShards(coded, sizes, coder, reading, total.may_round, self.runner, kept)
