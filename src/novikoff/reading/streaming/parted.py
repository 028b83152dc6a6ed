"""A source whose blocks are read afresh on each pass, here or on Dask's workers."""

import copy
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import accumulate, chain
from typing import NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from novikoff.core.rows.block import Block, cell_count, is_dense
from novikoff.core.rows.profile import Profile, hash_block, profile_block
from novikoff.core.rows.source import Lowest, Source, lowest_among, merge_lowest
from novikoff.core.schema import Schema, Table
from novikoff.core.types import Array
from novikoff.reading.streaming.runner import Handle, ShardRunner

R = TypeVar("R")
Transform = Callable[[Block], Block]


class TableShard(Protocol):
    """Coded rows that can be read alone."""

    @property
    def part(self) -> str:
        """The name of its file, if the input has several."""

    def tables(self) -> Iterator[Table]: ...


@dataclass(frozen=True)
class Increasing:
    """An increasing sequence of integers, stored only where it does not just count up."""

    jumps: Array  # the indices at which it does not
    values: Array  # at those indices

    @classmethod
    def of(cls, values: Array) -> "Increasing":
        jumps = np.flatnonzero(np.diff(values, prepend=-2) != 1)  # -2 makes the first a jump
        return cls(jumps, values[jumps])

    def __getitem__(self, index: int) -> int:
        k = np.searchsorted(self.jumps, index, side="right") - 1
        return int(self.values[k] + index - self.jumps[k])


@dataclass(frozen=True)
class Look:
    """What the first pass learns of one block, apart from its profile."""

    size: int
    n_input: int  # its rows, and those that were dropped from among them
    digest: int
    n_cells: int
    sparse: bool
    dtype: DTypeLike
    offsets: Increasing  # of each row among those n_input
    lines: Increasing | None  # of each row in its file
    part: str

    @classmethod
    def at(cls, block: Block, table: Table, part: str) -> "Look":
        offsets = np.arange(len(block)) if table.positions is None else table.positions
        return cls(
            size=len(block),
            n_input=len(block) + table.reading.n_missing,
            digest=hash_block(block),
            n_cells=cell_count(block.X),
            sparse=not is_dense(block.X),
            dtype=block.X.dtype,
            offsets=Increasing.of(offsets),
            lines=None if table.lines is None else Increasing.of(table.lines),
            part=part,
        )


class FirstLook(NamedTuple):
    looks: list[Look]  # one for each block
    profile: Profile | None  # of them all; None if there are none


@dataclass(frozen=True)
class Visit:
    """How one shard becomes blocks. Its public methods are jobs for a runner."""

    start: int  # the position of the shard's first row
    transforms: tuple[Transform, ...]

    def _read(self, shard: TableShard) -> Iterator[tuple[Block, Table]]:
        start = self.start
        for table in shard.tables():
            block = Block(table.X, table.codes, range(start, start + len(table.codes)))
            start += len(block)
            for transform in self.transforms:
                block = transform(block)
            yield block, table

    def blocks(self, shard: TableShard) -> Iterator[Block]:
        """Read as they are asked for, which only a runner in this process can do."""
        return (block for block, _ in self._read(shard))

    def apply(
        self, shard: TableShard, function: Callable[..., R], args: tuple[object, ...]
    ) -> list[R]:
        """function(block, *args) for each block."""
        return [function(block, *args) for block in self.blocks(shard)]

    def fold(self, function: Callable[..., R], shard: TableShard, state: R, shared: object) -> R:
        for block in self.blocks(shard):
            state = function(block, state, shared)
        return state

    def first_look(self, shard: TableShard, n_classes: int, binary: bool) -> FirstLook:
        looks = []
        total: Profile | None = None
        for block, table in self._read(shard):
            looks.append(Look.at(block, table, shard.part))
            profile = profile_block(block, n_classes, binary or table.binary)
            total = profile if total is None else total + profile
        return FirstLook(looks, total)


def _quota_of_lowest(block: Block, sides: Array, w: Array, k: int, share: float) -> Lowest:
    quota = min(k, 16 + int(share * len(block)))
    return lowest_among(block, block.scores(sides, w), quota)


def _itself(block: Block) -> Block:
    return block


class PartedSource(Source):
    """Each shard is a `TableShard` where the runner evaluates it.

    `sizes` counts their rows. If that is not known, a pass counts them.
    """

    def __init__(
        self,
        shards: Sequence[Handle],
        sizes: Sequence[int] | None,
        schema: Schema,
        *,
        binary: bool,
        runner: ShardRunner,
    ) -> None:
        self.shards = shards
        self.schema = schema
        self.binary: bool = binary
        self.runner = runner
        self.distributed = runner.distributed
        self.transforms: tuple[Transform, ...] = ()
        if sizes is None:
            count_rows = partial(Visit(start=0, transforms=()).apply, function=len, args=())
            by_shard = runner.run([count_rows for _ in shards], shards)
            sizes = [sum(by_block) for by_block in by_shard]
        *self.starts, self.n_rows = accumulate(sizes, initial=0)

    def _visits(self) -> list[Visit]:
        return [Visit(start, self.transforms) for start in self.starts]

    @cached_property
    def _first_look(self) -> tuple[list[Look], Profile]:
        """One pass, made only when something needs it: training on Dask may not."""
        jobs = [
            partial(visit.first_look, n_classes=len(self.schema.classes), binary=self.binary)
            for visit in self._visits()
        ]
        looks: list[Look] = []
        total: Profile | None = None
        for seen in self.runner.run(jobs, self.shards):
            looks += seen.looks
            if seen.profile is not None:
                total = seen.profile if total is None else total + seen.profile
        assert total is not None
        return looks, self._checked(total)

    @property
    def looks(self) -> list[Look]:
        looks, _ = self._first_look
        return looks

    @cached_property
    def profile(self) -> Profile:
        _, profile = self._first_look
        return profile

    @cached_property
    def digest(self) -> int:
        return sum(look.digest for look in self.looks) % 2**64

    @property
    def sparse(self) -> bool:  # type: ignore[override]
        return any(look.sparse for look in self.looks)

    @property
    def n_cells(self) -> int:
        return sum(look.n_cells for look in self.looks)

    @property
    def dtype(self) -> DTypeLike:
        return np.result_type(*(look.dtype for look in self.looks))

    @cached_property
    def _block_starts(self) -> list[int]:
        """Where each block starts among the rows that are used, and then their number."""
        return list(accumulate((look.size for look in self.looks), initial=0))

    @cached_property
    def _input_starts(self) -> list[int]:
        """Likewise among the rows of the input, which include those that were dropped."""
        return list(accumulate((look.n_input for look in self.looks), initial=0))

    @property
    def n_dropped(self) -> int:
        return self._input_starts[-1] - self.n_rows

    def _map_on_workers(
        self, function: Callable[..., R], args: tuple[object, ...], *, bulky: bool
    ) -> Iterator[R]:
        jobs = [partial(visit.apply, function=function, args=args) for visit in self._visits()]
        return chain.from_iterable(self.runner.run(jobs, self.shards, bulky=bulky))

    def map(self, function: Callable[..., R], *args: object) -> Iterator[R]:
        if self.distributed:
            return self._map_on_workers(function, args, bulky=False)
        return (function(block, *args) for block in self.blocks())

    def blocks(self) -> Iterator[Block]:
        if self.distributed:
            return self._map_on_workers(_itself, (), bulky=True)
        jobs = [visit.blocks for visit in self._visits()]
        return chain.from_iterable(self.runner.run(jobs, self.shards))

    def fold(
        self, function: Callable[..., R], start: R, shared: object, lanes: list[list[int]]
    ) -> list[R]:
        """state = function(block, state, shared), through each lane's shards. The last states."""
        steps = list(zip([partial(visit.fold, function) for visit in self._visits()], self.shards))
        return self.runner.fold([[steps[k] for k in lane] for lane in lanes], start, shared)

    def lowest(self, sides: Array, w: Array, k: int) -> Lowest:
        """The very lowest row, and about the k lowest: each block sends a bit over its share."""
        share = 1.5 * k / self.n_rows
        kept: list[Lowest] = []
        for sent in self.map(_quota_of_lowest, sides, w, k, share):
            kept.append(sent)
            if sum(len(lowest.scores) for lowest in kept) > 2 * k:
                kept = [merge_lowest(kept, k)]
        return merge_lowest(kept, k)

    def transformed(self, transform: Transform, classes: tuple[object, ...] = ()) -> "PartedSource":
        """Other values, or fewer rows, at the same positions. Its profile is taken anew."""
        other = copy.copy(self)
        other.transforms = (*self.transforms, transform)
        other.schema = replace(self.schema, classes=classes or self.schema.classes)
        for cached in ("_first_look", "profile", "decimals", "class_counts"):
            vars(other).pop(cached, None)
        return other

    def _find(self, row: int) -> tuple[int, int]:
        """Which block holds a row, and the row's index within it."""
        k = bisect_right(self._block_starts, row) - 1
        return k, row - self._block_starts[k]

    def position(self, row: int) -> int:
        """In the whole input, where rows with missing values also count."""
        k, index = self._find(row)
        return self._input_starts[k] + self.looks[k].offsets[index]

    def location(self, row: int) -> str:
        k, index = self._find(row)
        look = self.looks[k]
        if look.lines is None:
            return look.part
        line = f"line {look.lines[index]}"
        return f"{look.part}, {line}" if look.part else line
