"""Rows that fix the weights of most levels, one after another, given those of a few free levels."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from novikoff._base.errors import Undecided
from novikoff._base.types import Array, Matrix
from novikoff.kernels.levels import express_levels, order_levels
from novikoff.rows.grouped import Grouped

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
