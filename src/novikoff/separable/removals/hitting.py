"""Lower bounds on removals: every conflict must lose a row."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from novikoff.checker import Json
from novikoff.core.budget import Budget
from novikoff.separable.prove.conflict import Conflict, conflict_entry

CAPACITY = 2**20  # the total share that a row may carry in a fractional packing


@dataclass(frozen=True)
class Packing:
    """Conflicts with shares that load no row past CAPACITY, so each removal covers that at most."""

    shares: tuple[tuple[Conflict, int], ...] = ()

    @property
    def bound(self) -> int:
        return math.ceil(Fraction(sum(share for _, share in self.shares), CAPACITY))

    def entry(self) -> Json:
        conflicts = [{**conflict_entry(c), "share": share} for c, share in self.shares]
        return {"conflicts": conflicts, "capacity": CAPACITY, "lower_bound": self.bound}


def disjoint(conflicts: list[Conflict]) -> Packing:
    return Packing(tuple((conflict, CAPACITY) for conflict in conflicts))


def fractional(conflicts: list[Conflict], budget: Budget) -> Packing:
    """A linear program proposes the shares, and integers decide that they fit."""
    from scipy import sparse
    from scipy.optimize import linprog

    rows = np.concatenate([conflict.rows for conflict in conflicts])
    owners = np.repeat(np.arange(len(conflicts)), [len(c.rows) for c in conflicts])
    loads = sparse.csr_array(
        (np.ones(len(rows), np.int64), (np.unique(rows, return_inverse=True)[1], owners))
    )
    options = {"time_limit": min(budget.seconds_left, 2.0)}
    result = linprog(-np.ones(len(conflicts)), loads, np.ones(loads.shape[0]), options=options)
    if result.x is None:
        return Packing()
    shares = np.floor(np.maximum(result.x, 0) * CAPACITY).astype(np.int64)
    shares = shares * CAPACITY // max(CAPACITY, (loads @ shares).max())
    return Packing(tuple((c, share) for c, share in zip(conflicts, shares.tolist()) if share))


def _fewest_to_meet(masks: list[int]) -> float:
    """A lower bound: disjoint sets each need a row of their own, and nothing meets an empty one."""
    if 0 in masks:
        return math.inf
    n_disjoint = taken = 0
    for mask in masks:
        if not mask & taken:
            n_disjoint, taken = n_disjoint + 1, taken | mask
    return n_disjoint


class HittingSearch:
    """Exhaustive search, in integers, for a small set of rows that meets every conflict.

    `oracle(removed)` gives a conflict among the other rows, or None if they are separable.
    """

    def __init__(self, oracle: Callable[[list[int]], Conflict | None]) -> None:
        self.oracle = oracle
        self.conflicts: dict[int, Conflict] = {}  # by their rows, as bit masks
        self.bits: dict[int, int] = {}
        self.rows: list[int] = []

    def add(self, conflict: Conflict) -> int:
        for row in conflict.rows:
            if row not in self.bits:
                self.bits[row] = len(self.rows)
                self.rows.append(row)
        mask = sum(1 << self.bits[row] for row in conflict.rows)
        self.conflicts.setdefault(mask, conflict)
        return mask

    def within(self, size: int) -> Iterator[bool]:
        """Yields False at each node, and True on success. Running out proves `size` too few."""
        stack: list[tuple[tuple[int, ...], int]] = [((), 0)]
        while stack:
            removed, spared = stack.pop()
            gone = sum(1 << bit for bit in removed)
            unmet = sorted((m & ~spared for m in self.conflicts if not m & gone), key=int.bit_count)
            if len(removed) + _fewest_to_meet(unmet) <= size:
                if not unmet:
                    conflict = self.oracle([self.rows[bit] for bit in removed])
                    if conflict is None:
                        yield True
                        return
                    unmet = [self.add(conflict) & ~spared]
                mask = unmet[0] if len(removed) < size else 0
                while mask:  # each later branch spares the rows of the earlier ones
                    bit = mask.bit_length() - 1
                    stack.append(((*removed, bit), spared))
                    mask, spared = mask ^ (1 << bit), spared | (1 << bit)
            yield False
