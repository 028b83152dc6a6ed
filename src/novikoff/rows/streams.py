"""Sheets in shards, with one coding settled over all of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any

from novikoff.rows.parted import Here, PartedSource
from novikoff.tables.coding import Coder, adopt, roles_for
from novikoff.tables.schema import ReadOptions, Schema, Table
from novikoff.tables.sheet import Roles, Sheet
from novikoff.tables.survey import Tally, settle, survey

Surveyed = tuple[int, dict[str, Tally], tuple[str, ...]]  # rows, evidence, and what was left out


def _numbered(shard: Any, first_row: int) -> Iterator[Sheet]:
    for sheet in shard.sheets():
        yield replace(sheet, first_row=first_row)
        first_row += len(sheet.frame)


def _merged(total: Surveyed, more: Surveyed) -> Surveyed:
    for name, tally in more[1].items():
        total[1].setdefault(name, Tally()).add(tally)
    return total[0] + more[0], total[1], total[2] or more[2]


def _survey_shard(roles: Roles | None, first_row: int, shard: Any) -> Surveyed:
    total: Surveyed = 0, {}, ()
    for sheet in _numbered(shard, first_row):
        total = _merged(
            total, (len(sheet.frame), survey(sheet, roles) if roles else {}, sheet.left_out)
        )
    return total


@dataclass(frozen=True)
class CodedShard:
    shard: Any
    coder: Coder
    first_row: int
    most_cells: int  # one-hot coding can make a sheet far larger

    @property
    def part(self) -> str:
        return self.shard.part

    def tables(self) -> Iterator[Table]:
        step = max(1, self.most_cells // min(self.coder.schema.n_features + 1, 2048))
        for sheet in _numbered(self.shard, self.first_row):
            for start in range(0, max(len(sheet.frame), 1), step):
                yield self.coder.code(sheet.rows(start, step))


@dataclass(frozen=True)
class Stream:
    shards: list[Any]  # each gives `tables()`
    sizes: list[int]  # their rows, before any are dropped
    coder: Coder
    left_out: tuple[str, ...]
    notes: list[str]
    runner: Here

    def source(self, binary: bool) -> PartedSource:
        sizes = None if self.coder.options.missing == "drop" else self.sizes
        return PartedSource(self.shards, sizes, self.coder.schema, binary, self.runner)


def open_stream(
    shards: Sequence[Any], names: list[str], options: ReadOptions, like: Schema | None,
    runner: Here, *, most_cells: int = 2**62, labelled: bool = True, allow_unseen: bool = False,
    first_row: int = 1,
) -> Stream:  # fmt: skip
    """One pass counts the rows and settles what each column is. Shards give `sheets()`."""
    roles, unknown = roles_for(names, options, like, labelled), like is None or like.columns is None

    def look(firsts: list[int]) -> tuple[list[int], Surveyed]:
        jobs = [partial(_survey_shard, roles if unknown else None, first) for first in firsts]
        sizes, total = [], (0, {}, ())  # type: list[int], Surveyed
        for surveyed in runner.run(jobs, shards):
            sizes.append(surveyed[0])
            total = _merged(total, surveyed)
        return sizes, total

    sizes, (_, tallies, left_out) = look([first_row] * len(shards))
    firsts = list(accumulate(sizes, initial=first_row))[:-1]
    try:
        found, notes = settle(tallies, roles, options) if unknown else (None, [])
    except ValueError:  # only now can the message number the row as in the whole input
        found, notes = settle(look(firsts)[1][1], roles, options)
    schema = adopt(like, found) if like else found
    assert schema is not None
    coder = Coder(schema, roles, options, allow_unseen)
    coded = [
        runner.bind(partial(CodedShard, coder=coder, first_row=f, most_cells=most_cells), s)
        for s, f in zip(shards, firsts)
    ]
    return Stream(coded, sizes, coder, (*left_out, *roles.left_out), notes, runner)
