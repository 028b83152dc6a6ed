"""Verdicts on many dense columns. A conflict is proved at once, and its rows found on demand."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from novikoff.core.budget import Budget
from novikoff.core.rows.block import Block, union
from novikoff.core.rows.constraints import Constraints
from novikoff.core.rows.source import MemorySource
from novikoff.core.types import Array
from novikoff.separable.propose.nearest import working_set_size
from novikoff.separable.propose.newton import DualWeights, separator_or_dual_weights
from novikoff.separable.propose.reduction import reduced_support
from novikoff.separable.prove.conflict import (
    Conflict,
    enclosed_conflict,
    renumbered,
    weights_are_positive,
)
from novikoff.separable.prove.dual_weights import confirm_dual_weights, independent_image
from novikoff.separable.prove.verdict import Verdict, confirm_separator

OnWorkingSet = Callable[[Constraints, Budget, Block | None], Verdict]


@dataclass(frozen=True)
class Cancelling:
    """A copy of rows that are proved to cancel, which outlasts any change to the caller's X."""

    constraints: Constraints  # on them alone
    positions: Array  # theirs in the input
    dual: DualWeights

    @property
    def block(self) -> Block:
        return self.constraints.in_memory().whole

    def _reduced(self, budget: Budget) -> Block | None:
        Z = independent_image(self.constraints, self.block, self.dual)[0]
        A = np.column_stack([Z, np.ones(len(Z))])  # which keeps the sum of the weights
        del Z
        support = reduced_support(A, self.dual.weights, budget)
        return None if support is None else self.block.take(np.sort(support))

    def minimal_conflict(self, on_working_set: OnWorkingSet, budget: Budget) -> Conflict:
        support, conflict = self._reduced(budget), None
        if support is not None:
            Z, errors = independent_image(self.constraints, support, self.dual)
            budget.spend()
            if len(Z) == Z.shape[1] + 1 and weights_are_positive(Z, errors):
                conflict = enclosed_conflict(self.constraints, support)
        if conflict is None:
            working_set = None if support is None else union(support, self.block)
            conflict = on_working_set(self.constraints, budget, working_set).conflict
        assert conflict is not None, "the rows were proved to cancel"
        return renumbered(conflict, self.positions[conflict.rows].tolist())


def _cancelling(constraints: Constraints, block: Block, dual: DualWeights) -> Cancelling:
    weighted = np.flatnonzero(dual.weights)
    held = block.take(weighted)
    source = MemorySource(replace(held, index=range(len(held))), constraints.source.schema, True)
    source.decimals = constraints.source.decimals
    alone = Constraints(source, constraints.sides, constraints.fit_intercept)
    return Cancelling(alone, held.positions, replace(dual, weights=dual.weights[weighted]))


def by_newton(constraints: Constraints, budget: Budget) -> Verdict | Cancelling | None:
    """A proved separator, or rows that are proved to cancel. None if floats gave neither."""
    block = constraints.sample(len(constraints))
    found = separator_or_dual_weights(constraints, block, budget)
    if isinstance(found, DualWeights):
        rows = _cancelling(constraints, block, found)
        return rows if confirm_dual_weights(constraints, rows.block, rows.dual, budget) else None
    if found is None:
        return None
    nearest = constraints.lowest(found, min(working_set_size(constraints), 2 * len(found)))
    vector = confirm_separator(constraints, found, float(nearest.scores[0]))
    return None if vector is None else Verdict(vector, None, nearest.block)
