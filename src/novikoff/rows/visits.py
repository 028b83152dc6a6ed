"""What a pass over a parted source does at one shard, wherever that shard lies."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from novikoff._base.types import Array
from novikoff.rows.block import Block, is_dense
from novikoff.rows.profile import Profile, hash_block, profile_block
from novikoff.tables.schema import Table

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
    sparse: bool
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
            sparse=not is_dense(block.X),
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

    def first_look(self, shard: TableShard, n_classes: int, binary: bool) -> FirstLook:
        looks = []
        total: Profile | None = None
        for block, table in self._read(shard):
            looks.append(Look.at(block, table, shard.part))
            profile = profile_block(block, n_classes, binary or table.binary)
            total = profile if total is None else total + profile
        return FirstLook(looks, total)
