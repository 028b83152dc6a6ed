"""A source whose blocks are read afresh on each pass, here or on Dask's workers."""

import copy
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import accumulate, chain
from operator import add
from typing import Any, TypeVar

import numpy as np

from novikoff._base.budget import report_progress
from novikoff._base.types import Array
from novikoff.rows.block import Block, is_dense
from novikoff.rows.profile import Profile, hash_block, profile_block
from novikoff.rows.source import Lowest, Source, lowest_among, merge_lowest
from novikoff.tables.schema import Schema, Table

R = TypeVar("R")
Transform = Callable[[Block], Block]
Job = Callable[[Any], Any]


class Here:
    """Runs a job on each shard in turn, in this process."""

    distributed = False

    def bind(self, function: Callable[..., Any], *args: Any) -> Any:
        """function(*args), evaluated where a shard among the arguments lies."""
        return function(*args)

    def run(self, jobs: Sequence[Job], shards: Sequence[Any], bulky: bool = False) -> Iterable[Any]:
        """`bulky` results are large, so that only a few may be held at a time."""
        for k, (job, shard) in enumerate(zip(jobs, shards)):
            report_progress(f"block {k + 1:,} of {len(shards):,}")
            yield job(shard)


@dataclass(frozen=True)
class Visit:
    """A job that applies a function to each block of a shard."""

    start: int
    transforms: tuple[Transform, ...]
    function: Callable[..., Any]
    args: tuple[Any, ...]

    def blocks(self, shard: Any) -> Iterator[tuple[Block, Table]]:
        start = self.start
        for table in shard.tables():
            block = Block(table.X, table.codes, range(start, start + len(table.codes)))
            start += len(block)
            for transform in self.transforms:
                block = transform(block)
            yield block, table

    def __call__(self, shard: Any) -> list[Any]:
        return [self.function(block, *self.args) for block, _ in self.blocks(shard)]


@dataclass(frozen=True)
class Steps:
    """An increasing sequence, stored by the places where it does not just count up."""

    places: Array
    values: Array

    @classmethod
    def of(cls, values: Array) -> "Steps":
        places = np.flatnonzero(np.diff(values, prepend=-2) != 1)
        return cls(places, values[places])

    def __getitem__(self, place: int) -> int:
        k = np.searchsorted(self.places, place, side="right") - 1
        return int(self.values[k] + place - self.places[k])


@dataclass(frozen=True)
class Look:
    """What the first pass learns of one block, apart from its profile."""

    size: int
    n_input: int
    digest: int
    sparse: bool
    positions: Steps
    lines: Steps | None
    part: str


class FirstLook(Visit):
    def __call__(self, shard: Any) -> Any:
        n_classes, binary = self.args
        looks, profile = [], None
        for block, table in self.blocks(shard):
            kept = np.arange(len(block)) if table.positions is None else table.positions
            lines = None if table.lines is None else Steps.of(table.lines)
            facts = (
                len(block),
                len(block) + table.reading.n_missing,
                hash_block(block),
                not is_dense(block.X),
            )
            looks.append(Look(*facts, Steps.of(kept), lines, shard.part))
            seen = profile_block(block, n_classes, binary or table.binary)
            profile = seen if profile is None else profile + seen
        return looks, profile


def _quota_of_lowest(block: Block, sides: Array, w: Array, k: int, share: float) -> Lowest:
    return lowest_among(block, block.scores(sides, w), min(k, 16 + int(share * len(block))))


def _size(block: Block) -> int:
    return len(block)


def _itself(block: Block) -> Block:
    return block


class PartedSource(Source):
    """Each shard has `tables()` and a name, `part`. `sizes` counts their rows, if that is known."""

    def __init__(
        self,
        shards: Sequence[Any],
        sizes: Sequence[int] | None,
        schema: Schema,
        binary: bool,
        runner: Here,
    ) -> None:
        self.shards, self.schema, self.binary, self.runner = shards, schema, binary, runner
        self.transforms: tuple[Transform, ...] = ()
        self.distributed = runner.distributed
        self.starts = [0] * len(shards)
        sizes = [sum(part) for part in self._visit(Visit, _size)] if sizes is None else sizes
        *self.starts, self.n_rows = accumulate(sizes, initial=0)

    @cached_property
    def _first_look(self) -> tuple[list[Look], Profile]:
        """One pass, made only when something needs it: training on Dask may not."""
        looks: list[Look] = []
        profiles: list[Profile] = []
        for more, profile in self._visit(FirstLook, _size, len(self.schema.classes), self.binary):
            looks += more
            profiles = [reduce(add, [*profiles, profile])] if more else profiles
        return looks, self._checked(profiles[0])

    @property
    def looks(self) -> list[Look]:
        return self._first_look[0]

    @cached_property
    def profile(self) -> Profile:
        return self._first_look[1]

    @cached_property
    def digest(self) -> int:
        return sum(look.digest for look in self.looks) % 2**64

    @property
    def sparse(self) -> bool:  # type: ignore[override]
        return any(look.sparse for look in self.looks)

    @cached_property
    def _offsets(self) -> tuple[list[int], list[int]]:
        """Where each block starts among the rows used, and among those of the input."""
        sizes, inputs = zip(*((look.size, look.n_input) for look in self.looks))
        return list(accumulate(sizes, initial=0)), list(accumulate(inputs, initial=0))

    @property
    def n_dropped(self) -> int:
        return self._offsets[1][-1] - self.n_rows

    def _visit(
        self, kind: type[Visit], function: Any, *args: Any, bulky: bool = False
    ) -> Iterable[Any]:
        jobs = [kind(start, self.transforms, function, args) for start in self.starts]
        return self.runner.run(jobs, self.shards, bulky)

    def map(self, function: Callable[..., R], *args: Any) -> Iterator[R]:
        if self.distributed:
            return chain.from_iterable(self._visit(Visit, function, *args))
        return (function(block, *args) for block in self.blocks())

    def blocks(self) -> Iterator[Block]:
        if self.distributed:
            return chain.from_iterable(self._visit(Visit, _itself, bulky=True))
        return (block for blocks in self._visit(_Lazily, _itself) for block, _ in blocks)

    def lowest(self, sides: Array, w: Array, k: int) -> Lowest:
        """The very lowest row, and about the k lowest: each block sends a bit over its share."""
        kept: list[Lowest] = []
        for part in self.map(_quota_of_lowest, sides, w, k, 1.5 * k / self.n_rows):
            kept.append(part)
            if sum(len(part.scores) for part in kept) > 2 * k:
                kept = [merge_lowest(kept, k)]
        return merge_lowest(kept, k)

    def transformed(self, transform: Transform, classes: tuple[Any, ...] = ()) -> "PartedSource":
        """Other values, or fewer rows, at the same positions. Its profile is taken anew."""
        other = copy.copy(self)
        other.transforms = (*self.transforms, transform)
        other.schema = replace(self.schema, classes=classes or self.schema.classes)
        for name in ("_first_look", "profile", "decimals", "class_counts"):
            vars(other).pop(name, None)
        return other

    def _find(self, row: int) -> tuple[int, Look, int]:
        k = bisect_right(self._offsets[0], row) - 1
        return k, self.looks[k], row - self._offsets[0][k]

    def position(self, row: int) -> int:
        """In the whole input, where rows with missing values also count."""
        k, look, place = self._find(row)
        return self._offsets[1][k] + look.positions[place]

    def location(self, row: int) -> str:
        _, look, place = self._find(row)
        return ", ".join(
            filter(None, [look.part, f"line {look.lines[place]}" if look.lines else ""])
        )


class _Lazily(Visit):
    def __call__(self, shard: Any) -> Any:
        return self.blocks(shard)
