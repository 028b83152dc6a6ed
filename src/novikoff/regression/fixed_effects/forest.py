"""Rows that fix the weights of most levels, one after another, given those of a few free levels."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from novikoff.core.compiled.jit import compiled_unless_small
from novikoff.core.errors import Undecided
from novikoff.core.types import Array, Matrix
from novikoff.regression.fixed_effects.constraints import Grouped

LARGEST_ENTRY = 2**24  # so that the sums made from such entries stay within 64 bits


@compiled_unless_small(lambda levels, starts, *_: 2 * levels.size + 5 * len(starts))
def order_levels(
    levels: Array,
    starts: Array,
    members: Array,
    by_size: Array,
    scratch: Array,
    order: Array,
    pivot_rows: Array,
    depths: Array,
) -> None:
    """Order the levels so that most have a pivot: a row whose other levels all come earlier.

    Where no row is ready, a level is left free, with -1 as its pivot. On two factors this grows a
    spanning forest. Level g is in the rows members[starts[g] : starts[g + 1]]. `depths` comes in as
    -1, and `scratch` has three rows as long as `levels`.
    """
    n_rows, n_factors = levels.shape
    n_open, ready, nearly_ready = scratch[0], scratch[1], scratch[2]
    n_ready = n_nearly = next_ready = next_nearly = next_largest = 0
    for i in range(n_rows):
        n_open[i] = n_factors
        if n_factors == 1:
            ready[n_ready] = i
            n_ready += 1
    for turn in range(len(order)):
        while next_ready < n_ready and n_open[ready[next_ready]] != 1:
            next_ready += 1
        while next_nearly < n_nearly and n_open[nearly_ready[next_nearly]] != 2:
            next_nearly += 1
        level, pivot, depth = -1, -1, 0
        if next_ready < n_ready:
            pivot = ready[next_ready]
            for g in levels[pivot]:
                if depths[g] < 0:
                    level = g
                depth = max(depth, depths[g] + 1)
        elif next_nearly < n_nearly:  # freeing the larger of its two levels readies the most rows
            size = -1
            for g in levels[nearly_ready[next_nearly]]:
                if depths[g] < 0 and starts[g + 1] - starts[g] > size:
                    level, size = g, starts[g + 1] - starts[g]
        else:
            while depths[by_size[next_largest]] >= 0:
                next_largest += 1
            level = by_size[next_largest]
        order[turn], pivot_rows[level] = level, pivot
        depths[level] = depth if pivot < 0 else max(depth, 1)
        for k in range(starts[level], starts[level + 1]):
            i = members[k]
            n_open[i] -= 1
            if n_open[i] == 1:
                ready[n_ready] = i
                n_ready += 1
            elif n_open[i] == 2:
                nearly_ready[n_nearly] = i
                n_nearly += 1


def _expressing_cost(levels: Array, *others: Array) -> float:
    room = len(others[-1])
    return float(levels.shape[1] * room)


@compiled_unless_small(_expressing_cost)
def express_levels(
    levels: Array,
    order: Array,
    pivot_rows: Array,
    turns: Array,
    sums: Array,
    starts: Array,
    columns: Array,
    values: Array,
) -> int:
    """Write each level's weight as a sum of the free levels', such that every pivot row scores 0.

    The result is CSR, with a row for each turn of `order`, and `turns` is its inverse. `sums` comes
    in as zeros. Returns the number of entries, -1 if there is no room, or -2 if one is too large.
    """
    size = 0
    for turn in range(len(order)):
        level = order[turn]
        pivot = pivot_rows[level]
        starts[turn] = size
        if pivot < 0:
            if size == len(columns):
                return -1
            columns[size], values[size] = level, 1
            size += 1
            continue
        for g in levels[pivot]:
            if g != level:
                for k in range(starts[turns[g]], starts[turns[g] + 1]):
                    sums[columns[k]] -= values[k]
        for g in levels[pivot]:
            if g != level:
                for k in range(starts[turns[g]], starts[turns[g] + 1]):
                    free = columns[k]
                    if sums[free] == 0:
                        continue
                    if size == len(columns):
                        return -1
                    if abs(sums[free]) > LARGEST_ENTRY:
                        return -2
                    columns[size], values[size] = free, sums[free]
                    sums[free] = 0
                    size += 1
    starts[len(order)] = size
    return size


MOST_ENTRIES = 2**25


class TooEntangled(Undecided):
    """The sparse method has no room for this problem, or floats cannot guide it."""

    def __init__(self) -> None:
        super().__init__(
            "Undecided: the factors are too loosely linked, or the covariates too nearly "
            "dependent, for an exact answer at this size; drop a factor or a covariate."
        )


@dataclass(frozen=True)
class Forest:
    levels: Array  # of the rows
    order: Array
    pivot_rows: Array  # by level; -1 for a free one
    depths: Array  # by level: its pivot row's other levels are all less deep

    @classmethod
    def of(cls, rows: Grouped) -> "Forest":
        by_level = rows.indicators.tocsc()
        starts, members = by_level.indptr.astype(np.int64), by_level.indices.astype(np.int32)
        by_size = np.argsort(-np.diff(starts), kind="stable")
        order, pivot_rows, depths = np.full((3, rows.n_levels), -1, dtype=np.int64)
        scratch = np.empty((3, len(rows)), dtype=np.int32)
        levels = np.ascontiguousarray(rows.levels)
        order_levels(levels, starts, members, by_size, scratch, order, pivot_rows, depths)
        return cls(levels, order, pivot_rows, depths)

    @cached_property
    def bound_levels(self) -> Array:
        """Those that have a pivot, the least deep first."""
        bound = np.flatnonzero(self.pivot_rows >= 0)
        return bound[np.argsort(self.depths[bound], kind="stable")]

    @cached_property
    def pivots(self) -> Array:
        return np.asarray(self.pivot_rows[self.bound_levels])

    @cached_property
    def dependence(self) -> Matrix:
        """Levels by levels, as CSR: the weights that follow from a weight of 1 on a free level."""
        from scipy import sparse

        n_levels = len(self.order)
        turns, room, size = np.argsort(self.order), 2 * n_levels, -1
        while size == -1 and room <= MOST_ENTRIES:
            room *= 4
            sums, starts = np.zeros(n_levels, np.int64), np.zeros(n_levels + 1, np.int64)
            columns, values = np.empty((2, room), dtype=np.int64)
            size = express_levels(
                self.levels, self.order, self.pivot_rows, turns, sums, starts, columns, values
            )
        if size < 0:
            raise TooEntangled
        cells = values[:size], columns[:size], starts
        return sparse.csr_array(cells, shape=(n_levels, n_levels))[turns]

    @cached_property
    def _layers(self) -> list[slice]:
        """Of the bound levels and their pivots: those of each depth."""
        depths = self.depths[self.bound_levels]
        edges = [0, *(np.flatnonzero(np.diff(depths)) + 1).tolist(), len(depths)]
        return [slice(start, stop) for start, stop in pairwise(edges)]

    def fill(self, weights: Array, pivot_scores: Array) -> None:
        """Set the bound levels' weights, which are 0 so far, so that they cancel these scores."""
        for layer in self._layers:
            others = weights[self.levels[self.pivots[layer]]].sum(axis=1)
            weights[self.bound_levels[layer]] = -(pivot_scores[layer] + others)

    def cancelling(self, sums: Array) -> Array:
        """Weights for the pivot rows that bring these sums, by level, to 0 on the bound levels."""
        sums, weights = sums.astype(object), np.zeros(len(self.pivots), dtype=object)
        for layer in reversed(self._layers):
            weights[layer] = -sums[self.bound_levels[layer]]
            np.add.at(sums, self.levels[self.pivots[layer]], weights[layer, None])
        return weights
