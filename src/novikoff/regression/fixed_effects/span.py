"""The exact span of rows with levels: what lies in it, how to cancel that, and its normals.

A forest eliminates most levels. What is left of a row is its *reduced* form: a few integers, on the
free levels and the covariates. A small working set spans all of those, and only it is dense.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from novikoff.core.budget import Budget
from novikoff.core.types import Array, Matrix
from novikoff.regression.fixed_effects.constraints import Grouped
from novikoff.regression.fixed_effects.forest import Forest, TooEntangled
from novikoff.separable.prove.elimination import nearest_combination, null_vectors, pivot_columns
from novikoff.separable.prove.numbers import IntegerColumns, over_one_denominator

MOST_REDUCED_COLUMNS, MOST_PRODUCTS = 4000, 2e9
ROWS_AT_A_TIME = 2**15  # whose values become Python's integers
SMALL = 2**20  # a normal's entries, up to which 64 bits hold its products with a reduced row


@dataclass(frozen=True)
class Direction:
    """Weights as Python's integers. Those of the covariates are for their `IntegerColumns`."""

    covariates: Array
    levels: Array

    def scores(self, rows: Grouped, columns: IntegerColumns) -> Array:
        used = np.flatnonzero(self.covariates)
        scores = np.zeros(len(rows), dtype=object)
        for start in range(0, len(rows), ROWS_AT_A_TIME):
            part = slice(start, start + ROWS_AT_A_TIME)
            scores[part] = self.levels[rows.levels[part]].sum(axis=1)
            if len(used):
                integers = columns.take(used).integers(rows.X[part][:, used])
                scores[part] += integers @ self.covariates[used]
        return scores


@dataclass(frozen=True)
class RowWeights:
    """A whole number for each row, and a fraction more for a few."""

    whole: Array
    extra: dict[int, Fraction]

    def signed_floors(self, sides: Array) -> Array:
        """The weights times their sides, rounded down."""
        floors: Array = self.whole * sides
        if self.extra:
            floors = floors.astype(object)
        for row, value in self.extra.items():
            floors[row] += math.floor(value * int(sides[row]))
        return floors

    def spread(self, positions: Array, n_rows: int) -> "RowWeights":
        """For more rows, among which these have their positions."""
        whole = np.zeros(n_rows, dtype=self.whole.dtype)
        whole[positions] = self.whole
        return RowWeights(whole, {int(positions[k]): value for k, value in self.extra.items()})


class Span:
    """A reduced row's columns are the `linked` free levels, and then the covariates."""

    def __init__(self, rows: Grouped, columns: IntegerColumns, budget: Budget) -> None:
        self.rows, self.columns, self.budget = rows, columns, budget
        self.forest = Forest.of(rows)
        level_parts = self._level_parts(rows)
        self.linked = np.flatnonzero(np.bincount(level_parts.indices, minlength=rows.n_levels))
        self.width = len(self.linked) + rows.n_covariates
        if self.width > MOST_REDUCED_COLUMNS:
            raise TooEntangled
        level_parts = level_parts[:, self.linked]
        random = np.random.default_rng(0)
        self.working_set = self._first_working_set(level_parts, random)
        while True:
            budget.spend(len(self.working_set) * self.width**2)
            self.reduced = self._reduced_rows(self.working_set, level_parts)
            self.normals = null_vectors(self.reduced, budget)
            if len(self.working_set) == len(rows) or not len(strays := self._strays(level_parts)):
                break
            more = random.permutation(strays)[: 4 * len(self.normals) + 8]
            witnesses = self._witnesses(level_parts, strays)
            self.working_set = np.union1d(self.working_set, np.r_[more, witnesses])

    def _level_parts(self, rows: Grouped) -> Matrix:
        """The reduced rows, on the levels alone."""
        dependence = self.forest.dependence
        n_products = np.diff(dependence.indptr)[rows.levels].sum()
        if n_products > MOST_PRODUCTS:
            raise TooEntangled
        self.budget.spend(n_products)
        reduced = rows.indicators @ dependence
        reduced.eliminate_zeros()
        return reduced

    def _first_working_set(self, level_parts: Matrix, random: np.random.Generator) -> Array:
        others = np.ones(len(self.rows), dtype=bool)
        others[self.forest.pivots] = False
        candidates = np.flatnonzero(others)
        size = min(len(candidates), self.width + self.rows.n_covariates + 20)
        sample = random.choice(candidates, size, replace=False)
        by_level = level_parts.tocsc()
        return np.union1d(sample, by_level.indices[by_level.indptr[:-1]]).astype(np.intp)

    def _witnesses(self, level_parts: Matrix, strays: Array) -> Array:
        """For each linked level, one of these rows whose reduced form has it."""
        by_level = level_parts[strays].tocsc()
        firsts = by_level.indptr[:-1][np.diff(by_level.indptr) > 0]
        return np.asarray(strays[by_level.indices[firsts]])

    @cached_property
    def _effects(self) -> Array:
        """Levels by covariates: the weights that follow from a weight of 1 on a covariate."""
        effects = np.zeros((self.rows.n_levels, self.rows.n_covariates), dtype=object)
        if self.rows.n_covariates:
            self.forest.fill(effects, self.columns.integers(self.rows.X[self.forest.pivots]))
        return effects

    def _reduced_rows(self, working_set: Array, level_parts: Matrix) -> Array:
        effects = self._effects[self.rows.levels[working_set]].sum(axis=1)
        covariates = self.columns.integers(self.rows.X[working_set]) + effects
        return np.hstack([level_parts[working_set].toarray().astype(object), covariates])

    def direction(self, on_reduced: Array, on_levels: Array | None = None) -> Direction:
        """Zero on the pivot rows. `on_levels` gives the weights of the free levels not linked."""
        weights = np.zeros(self.rows.n_levels, dtype=object)
        if on_levels is not None:
            weights[self._unlinked] = on_levels[self._unlinked]
        weights[self.linked], covariates = np.split(on_reduced, [len(self.linked)])
        alone = Direction(covariates, np.zeros_like(weights))
        self.forest.fill(weights, alone.scores(self.rows.take(self.forest.pivots), self.columns))
        return Direction(covariates, weights)

    @cached_property
    def _unlinked(self) -> Array:
        mask: Array = self.forest.pivot_rows < 0
        mask[self.linked] = False
        return mask

    def _off_normals(self, rows: Grouped, level_parts: Matrix, any_will_do: bool) -> Array:
        """The mask of the rows on which some normal is not zero."""
        from scipy import sparse

        n_linked, is_off, small = len(self.linked), np.zeros(len(rows), dtype=bool), []
        for column, normal in self.normals.items():
            if column < n_linked and np.abs(normal).max() < SMALL:
                small.append(normal[:n_linked].astype(np.int64))
            elif not (any_will_do and is_off.any()):
                self.budget.spend(20 * rows.X.size)
                is_off |= self.direction(normal).scores(rows, self.columns) != 0
        if small:
            scores = level_parts @ sparse.csr_array(np.transpose(small))
            is_off[scores.nonzero()[0]] = True
        return is_off

    def _strays(self, level_parts: Matrix) -> Array:
        return np.flatnonzero(self._off_normals(self.rows, level_parts, any_will_do=True))

    def holds(self, rows: Grouped) -> Array:
        """The mask of the rows that lie in the span."""
        level_parts = self._level_parts(rows)
        inside = np.diff(level_parts[:, np.flatnonzero(self._unlinked)].indptr) == 0
        kept = np.flatnonzero(inside)
        linked_parts = level_parts[kept][:, self.linked]
        inside[kept] = ~self._off_normals(rows.take(kept), linked_parts, any_will_do=False)
        return np.asarray(inside)

    @property
    def spanning(self) -> Array:
        """Few of the rows, with the same span."""
        return np.asarray(np.union1d(self.forest.pivots, self.working_set))

    @property
    def dependent_covariates(self) -> list[int]:
        """Those that, on these rows, depend on the levels and on earlier covariates."""
        return [column - len(self.linked) for column in self.normals if column >= len(self.linked)]

    @property
    def moving_covariates(self) -> list[int]:
        """Those with a weight in some direction that is normal to every row."""
        on_covariates = [normal[len(self.linked) :] for normal in self.normals.values()]
        return [j for j in range(self.rows.n_covariates) if any(v[j] for v in on_covariates)]

    def normal_near(self, w: Array) -> Direction:
        """A direction that is exactly normal to the rows, given floats that nearly are."""
        n_covariates = self.rows.n_covariates
        scale = Fraction(2**30)
        on_levels = np.array([round(v) for v in (w[n_covariates:] * 2.0**30).tolist()], object)
        pairs = zip(w[:n_covariates].tolist(), self.columns.units)
        wanted = [*on_levels[self.linked], *(Fraction(v) * unit * scale for v, unit in pairs)]
        shares = [Fraction(wanted[column]) / v[column] for column, v in self.normals.items()]
        multiples, denominator = over_one_denominator(shares)
        on_reduced = np.zeros(self.width, dtype=object)
        for multiple, normal in zip(multiples, self.normals.values()):
            on_reduced += multiple * normal
        return self.direction(on_reduced, on_levels * denominator)

    def covariate_axes(self, in_turn: bool) -> list[Direction]:
        """For each covariate, what is left of it once the levels are eliminated.

        `in_turn` eliminates the earlier covariates too, which leaves no near dependence.
        """
        n_linked, axes = len(self.linked), []
        for column in range(n_linked, self.width):
            earlier = [k for k in range(column if in_turn else n_linked) if k not in self.normals]
            rows = pivot_columns(self.reduced[:, earlier].T, self.budget)
            on_reduced = np.zeros(self.width, dtype=object)
            square = self.reduced[rows][:, [*earlier, column]]
            on_reduced[[*earlier, column]] = null_vectors(square, self.budget)[len(earlier)]
            axes.append(self.direction(on_reduced))
        return axes

    def _working_set_weights(
        self, level_sums: Array, covariate_sums: Array
    ) -> tuple[dict[int, int], int]:
        """For the working set, over one denominator: weights that cancel a reduced sum."""
        used = [column for column in range(self.width) if column not in self.normals]
        if not used:
            return {}, 1
        present = np.flatnonzero(level_sums)
        sums = level_sums[present].astype(object)
        by_level = self.forest.dependence[present][:, self.linked].tocsc()
        on_levels = [
            by_level.data[start:stop].astype(object) @ sums[by_level.indices[start:stop]]
            for start, stop in zip(by_level.indptr, by_level.indptr[1:])
        ]
        target = np.array([*on_levels, *(covariate_sums + sums @ self._effects[present])], object)
        rows = pivot_columns(self.reduced[:, used].T, self.budget)
        solved = nearest_combination(self.reduced[rows][:, used], -target[used], self.budget)
        if solved is None or len(rows) < len(used):  # the prime divided a determinant
            raise TooEntangled
        return dict(zip(self.working_set[rows].tolist(), solved[0])), solved[1]

    def cancelling(self, rows: Grouped, weights: Array) -> RowWeights:
        """Weights for the span's own rows that cancel a sum of rows that lie in it."""
        covariate_sums = self.columns.weighted_sums(weights, rows.X)
        return self.cancelling_sums(weights @ rows.indicators, covariate_sums)

    def cancelling_sums(self, level_sums: Array, covariate_sums: Array) -> RowWeights:
        on_working_set, below = self._working_set_weights(level_sums, covariate_sums)
        from_working_set, pivots = np.zeros(len(level_sums), dtype=object), self.forest.pivots
        for row, weight in on_working_set.items():
            from_working_set[self.rows.levels[row]] += weight
        on_paths = self.forest.cancelling(from_working_set)
        extra = on_working_set | {int(pivots[k]): on_paths[k] for k in np.flatnonzero(on_paths)}
        on_pivots = self.forest.cancelling(level_sums)
        fits = np.abs(on_pivots).max(initial=0) < 2**61
        whole = np.zeros(len(self.rows), dtype=np.int64 if fits else object)
        whole[pivots] = on_pivots
        return RowWeights(whole, {row: Fraction(v, below) for row, v in extra.items() if v})
