"""Where rows come from. Algorithms send small functions to the blocks, wherever those lie."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import add
from typing import Any, TypeVar

import numpy as np

from novikoff.core.notes import Reading
from novikoff.core.rows.block import Block, cell_count, dense, is_dense, join, not_finite
from novikoff.core.rows.profile import Profile, hash_block, profile_block
from novikoff.core.schema import Schema
from novikoff.core.threads import core_count, thread_map
from novikoff.core.types import Array
from novikoff.core.words import quoted

R = TypeVar("R")
CELLS_PER_THREAD = 300_000  # below this, handing work to a thread costs more than it saves


@dataclass(frozen=True)
class Lowest:
    """The rows with the lowest scores, lowest first. Scores that overflowed count as -inf."""

    block: Block
    scores: Array


def _lowest_indices(scores: Array, k: int) -> Array:
    scores[np.isnan(scores)] = -np.inf
    cutoff = np.partition(scores, k - 1)[k - 1] if k < len(scores) else np.inf
    indices = np.flatnonzero(scores <= cutoff if cutoff < np.inf else scores < np.inf)
    return indices[np.argsort(scores[indices], kind="stable")[:k]]


def lowest_among(block: Block, scores: Array, k: int) -> Lowest:
    indices = _lowest_indices(scores, k)
    return Lowest(block.take(indices), scores[indices])


def merge_lowest(parts: list[Lowest], k: int) -> Lowest:
    scores = np.concatenate([part.scores for part in parts])
    return lowest_among(join([part.block for part in parts]), scores, k)


def _first_not_finite(block: Block, column: int) -> tuple[int, float] | None:
    values = dense(block.X[:, [column]])[:, 0]
    bad = np.flatnonzero(~np.isfinite(values))
    return (int(block.index[bad[0]]), float(values[bad[0]])) if len(bad) else None


class Source(ABC):
    """Coded rows with class labels, in blocks."""

    schema: Schema
    n_rows: int
    sparse: bool
    binary: Array | bool = False  # the columns that stand for their binary values in any case
    distributed: bool = False  # whether the blocks lie on Dask's workers
    working_set_cells: int = 2**23  # how many values a solver may keep at hand
    reading: Reading = Reading()
    rounding_check: Callable[[list[int]], None] | None = None  # where it was not made on reading

    @abstractmethod
    def map(self, function: Callable[..., R], *args: Any) -> Iterable[R]:
        """function(block, *args) for each block, in order."""

    @property
    def n_features(self) -> int:
        return self.schema.n_features

    @cached_property
    def profile(self) -> Profile:
        return self._checked(
            reduce(add, self.map(profile_block, len(self.schema.classes), self.binary))
        )

    def _checked(self, profile: Profile) -> Profile:
        if not np.isfinite(profile.peaks).all():
            column = int(np.isfinite(profile.peaks).argmin())
            row, value = next(filter(None, self.map(_first_not_finite, column)))
            name = quoted(self.schema.feature_name(column)) if self.schema.columns else column
            raise not_finite(value, row, name)
        return profile

    @cached_property
    def class_counts(self) -> Array:
        return self.profile.class_counts

    @cached_property
    def decimals(self) -> Array:
        return self.profile.decimals()

    @cached_property
    def digest(self) -> int:
        return sum(self.map(hash_block)) % 2**64

    @abstractmethod
    def lowest(self, sides: Array, w: Array, k: int) -> Lowest: ...

    def check_unrounded(self, rows: list[int]) -> None:
        """Refuse a conflict among these rows if rounding to floats could have made it."""
        if self.rounding_check is not None and rows:
            self.rounding_check(rows)

    def take(self, positions: Iterable[int]) -> Block:
        """These rows, in the order of the input."""
        return join(list(self.map(Block.select, np.array(sorted(positions), dtype=np.int64))))

    def blocks(self) -> Iterator[Block]:
        return iter(self.map(lambda block: block))


class MemorySource(Source):
    def __init__(self, whole: Block, schema: Schema, binary: Array | bool = False) -> None:
        self.whole, self.schema, self.binary = whole, schema, binary
        self.n_rows, self.sparse = len(whole), not is_dense(whole.X)
        cells = cell_count(whole.X)
        parts = min(core_count(), cells // max(CELLS_PER_THREAD, 4 * self.n_features))
        size = math.ceil(self.n_rows / max(1, parts)) or 1
        self._blocks = [whole.slice(i, i + size) for i in range(0, self.n_rows or 1, size)]

    def map(self, function: Callable[..., R], *args: Any) -> list[R]:
        return thread_map(lambda block: function(block, *args), self._blocks)

    def scores(self, sides: Array, w: Array) -> Array:
        return np.concatenate(self.map(Block.scores, sides, w))

    def lowest(self, sides: Array, w: Array, k: int) -> Lowest:
        return lowest_among(self.whole, self.scores(sides, w), k)

    def recoded(self, codes: Array, meanings: tuple[object, ...]) -> "MemorySource":
        """The same values, and the same reading of them, under other codes."""
        schema = replace(self.schema, classes=meanings)
        other = MemorySource(replace(self.whole, codes=codes.astype(np.int32)), schema)
        other.profile = replace(
            self.profile,
            class_counts=np.bincount(codes, minlength=len(meanings)),
            squared_radii=np.full(len(meanings), np.nan),
        )
        other.decimals = self.decimals
        return other
