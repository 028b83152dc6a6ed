"""The search for the fewest removals. It holds a proved answer from its first step on."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice

import numpy as np

from novikoff.checker import Json
from novikoff.core.budget import Budget, report_progress
from novikoff.core.errors import Undecided
from novikoff.core.rows.augmented import AugmentedRows
from novikoff.core.rows.block import cell_count
from novikoff.core.rows.constraints import Constraints
from novikoff.core.types import Array
from novikoff.perceptron.online import OverflowInTraining
from novikoff.separable.prove.conflict import Conflict, contradictory_pairs
from novikoff.separable.prove.decide import decide
from novikoff.separable.prove.hyperplane import SideTest, Vector, plane_entry, row_signs, vector_of
from novikoff.separable.prove.numbers import integer_columns
from novikoff.separable.prove.peeling import outweigh
from novikoff.separable.removals.few_errors import (
    error_count,
    pocket_planes,
    reweighted_planes,
    soft_margin_planes,
)
from novikoff.separable.removals.hitting import HittingSearch, Packing, disjoint, fractional

FIRST_SHARE = 0.2  # of the time left, for the first verdict and for each start
FEW_CELLS, HEAD_START = 20_000, 0.5  # a small file gets this share to be settled before the starts


@dataclass(frozen=True)
class RemovalWitness:
    vector: Vector
    removed: list[int]  # the rows that it gets wrong
    packing: Packing

    def entry(self, n_features: int) -> Json:
        plane = plane_entry(self.vector, n_features)
        return {
            "kind": "removals",
            "hyperplane": plane,
            "removed": self.removed,
            **self.packing.entry(),
        }


class RemovalSearch:
    """Of two identical rows with opposite labels one must go, so the search leaves both aside."""

    def __init__(self, constraints: Constraints, budget: Budget) -> None:
        self.constraints, self.budget = constraints, budget
        self.whole = constraints.in_memory().whole
        self.signs = constraints.sides[self.whole.codes].astype(np.float64)
        self.pairs = [Conflict(list(pair), [1, 1]) for pair in contradictory_pairs(constraints)]
        self.unpaired = self.signs != 0
        self.unpaired[[row for pair in self.pairs for row in pair.rows]] = False
        self.on_unpaired = constraints.subset(self.unpaired)
        self.vector: Vector = {}
        self.removed = self.unpaired.copy()
        self.packing, self.exhausted = Packing(), 0  # no fewer than `exhausted` will do
        self.search = HittingSearch(self._conflict_without)
        self.random = np.random.default_rng(0)
        if constraints.fit_intercept:
            for sign in (1, -1):
                self._offer({constraints.n_features: Fraction(sign)})

    @property
    def lower(self) -> int:
        return max(self.packing.bound, self.exhausted)

    @property
    def upper(self) -> int:
        return int(self.removed.sum())

    def _offer(self, vector: Vector) -> None:
        wrong = row_signs(self.on_unpaired, vector) <= 0
        if wrong.sum() <= self.upper:
            self.vector, self.removed = vector, wrong

    def _conflict_among(self, keep: Array, budget: Budget | None = None) -> Conflict | None:
        """A separator, if that is what turns up, is offered as an answer."""
        if not keep.any():
            return None
        verdict = decide(self.constraints.subset(keep), budget or self.budget, prefer_pair=False)
        if verdict.conflict:
            self.search.add(verdict.conflict)
        elif verdict.vector:
            self._offer(verdict.vector)
        return verdict.conflict

    def _offer_packing(self, packing: Packing) -> None:
        if packing.bound > self.packing.bound:
            self.packing = packing

    def _conflict_without(self, removed: list[int]) -> Conflict | None:
        keep = self.unpaired.copy()
        keep[removed] = False
        return self._conflict_among(keep)

    def _propose(self, rows: AugmentedRows, weights: Array) -> None:
        with np.errstate(all="ignore"), suppress(np.linalg.LinAlgError):
            for w in reweighted_planes(rows, self.signs, weights, self.budget):
                if np.isfinite(w).all():
                    self._offer(vector_of(w))

    def _start(self) -> None:
        """From the best of a pocket perceptron and a soft margin, so as never to do worse."""
        constraints = self.constraints
        block = constraints.sample(len(constraints))
        for planes in (pocket_planes, soft_margin_planes):
            if self.upper == self.lower or not self.budget.seconds_left:
                return
            failures = Undecided, OverflowInTraining, np.linalg.LinAlgError
            with np.errstate(all="ignore"), suppress(*failures):
                for w in planes(constraints, block, self.budget.share(FIRST_SHARE)):
                    n_errors = error_count(block, constraints.sides, w) - len(self.pairs)
                    if n_errors < self.upper and np.isfinite(w).all():
                        self._offer(vector_of(w))
                    if self.upper == self.lower:
                        break

    def _nearest_first(self) -> list[int]:
        removed = np.flatnonzero(self.removed)
        scores = SideTest.of(self.constraints, self.vector).scores(self.whole.take(removed))
        return [int(row) for row in removed[np.argsort(-scores, kind="stable")]]

    def _restore_and_pack(self) -> Iterator[None]:
        """Put back each row that fits. Each that does not gives a conflict with one removed row."""
        packed, free = [], self.unpaired.copy()
        for row in self._nearest_first()[::-1]:
            keep = free & ~self.removed
            keep[row] = True
            if conflict := self._conflict_among(keep):
                packed.append(conflict)
                free[conflict.rows] = False
                self._offer_packing(disjoint(packed))
            yield
        for row in self._nearest_first():
            if self.removed[row]:
                self._conflict_without(np.setdiff1d(np.flatnonzero(self.removed), row).tolist())
                yield
        while conflict := self._conflict_among(free):
            packed.append(conflict)
            free[conflict.rows] = False
            self._offer_packing(disjoint(packed))
            yield

    def _improve(self) -> Iterator[None]:
        """Ever more rounds on the upper bound and the packing."""
        with np.errstate(all="ignore"):
            rows = AugmentedRows(
                self.whole.X, self.constraints.fit_intercept, self.unpaired.astype(np.float64)
            )
        self._propose(rows, self.unpaired.astype(np.float64))
        while True:
            yield
            yield from self._restore_and_pack()
            conflicts = list(self.search.conflicts.values())[-3000:]
            self._offer_packing(fractional(conflicts, self.budget))
            for _ in range(12):  # start again, leaning on a random part of the best answer
                is_drawn = self.random.random(len(self.unpaired)) < 0.8
                lean = np.where(self.removed & is_drawn, 0.01, 1)
                self._propose(rows, self.unpaired * lean * self.random.exponential(size=len(lean)))
                yield

    def _exhaust(self) -> Iterator[None]:
        while True:
            size = self.lower
            for n_nodes, found in enumerate(self.search.within(size)):
                if n_nodes % 8 == 0:
                    self.budget.spend()
                    yield
                if found:
                    self.exhausted = size
                    break
            else:
                self.exhausted = size + 1
            yield

    def _rounds(self) -> Iterator[None]:
        """Until the bounds meet or time is up."""
        with suppress(Undecided):
            improve, exhaust = self._improve(), self._exhaust()
            while self.lower < self.upper:
                self.budget.spend()
                next(improve)
                if 0 < self.upper - self.lower <= 12:  # a wider gap is past any exhaustive search
                    for _ in islice(exhaust, 4):
                        if self.lower == self.upper:
                            break
                report_progress(
                    f"{self.lower + len(self.pairs)} to {self.upper + len(self.pairs)} rows"
                )
                yield

    def run(self) -> None:
        with suppress(Undecided):
            if first := self._conflict_among(self.unpaired, self.budget.share(FIRST_SHARE)):
                self.packing = disjoint([first])
        rounds = self._rounds()
        if cell_count(self.whole.X) <= FEW_CELLS:  # the starts would have to be compiled
            head_start = self.budget.share(HEAD_START)
            for _ in rounds:
                if not head_start.seconds_left:
                    break
        self._start()
        for _ in rounds:
            pass

    def answer(self) -> RemovalWitness:
        """For all the rows, the pairs included."""
        constraints, vector = self.constraints, self.vector
        firsts = [pair.rows[0] for pair in self.pairs]
        while True:
            signs = row_signs(constraints, vector)
            tied = next((row for row in firsts if not signs[row]), None)
            if tied is None:
                packing = Packing(disjoint(self.pairs).shares + self.packing.shares)
                return RemovalWitness(vector, np.flatnonzero(signs <= 0).tolist(), packing)
            # On the plane both rows of a pair would count as wrong, so tilt it toward one.
            z = constraints.matrix(self.whole.take([tied]))
            M, units = integer_columns(z, constraints.decimals)
            tilt = {j: int(M[0, j]) * units[j] for j in np.flatnonzero(M[0]).tolist()}
            vector = outweigh(constraints.subset(signs > 0), vector, tilt)
