"""The rows of a regression with overlap, without any one of which it would be separated.

If the rows cancel under positive weights λ, such a row has a leverage of at least ½ in diag(λ)·Z,
whatever the λ. Floats use that to name suspects, and each is then tried exactly.
"""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from novikoff.core.budget import Budget
from novikoff.core.errors import Undecided
from novikoff.core.types import Array
from novikoff.regression.directions.analysis import Analysis
from novikoff.separable.propose.choice import Solver, choose_solver
from novikoff.separable.prove.peeling import Peeled, Weights, peel

MOST_TRIALS, MOST_FOUND, WORK, MOST_CELLS = 40, 3, 2e9, 2e7


@dataclass(frozen=True)
class LoneRow:
    row: int  # of the table
    n_separated: int  # rows of the input, without it


def _leverages(Z: Array, peeled: Peeled, kept: Array, budget: Budget) -> tuple[Array, int]:
    """By constraint, and the rank of those that are kept."""
    weights = kept.astype(np.float64)
    for row, extra in peeled.exact_weights(budget).extra.items():
        weights[row] += float(extra) if extra < 1e100 else 1e100
    weighted = Z * weights[:, None]
    weighted /= np.maximum(np.linalg.norm(weighted, axis=0), 1e-300)
    variances, axes = np.linalg.eigh(weighted.T @ weighted)
    used = variances > 1e-13
    leverages = ((weighted @ (axes[:, used] / np.sqrt(variances[used]))) ** 2).sum(axis=1)
    return leverages, int(used.sum())


def lone_rows(analysis: Analysis, budget: Budget) -> list[LoneRow]:
    """As many as a bounded search finds."""
    problem, found = analysis.problem, list[LoneRow]()
    if problem.cone.written_out is None:
        return []
    constraints, owners = problem.cone.constraints, problem.model.used[problem.cone.rows]
    too_large = len(owners) * constraints.n_features > MOST_CELLS
    if problem.model.factors or too_large or choose_solver(constraints) is Solver.NEWTON:
        return []
    Z, in_task = constraints.matrix(constraints.in_memory().whole), constraints.takes_part
    Z /= np.maximum(constraints.peaks, 1e-300)
    budget = budget.limited_to(WORK)
    least = 0.9 / (1 + np.bincount(owners).max())  # a row of the input may be several constraints

    def without(rows: Array) -> tuple[Peeled, Array]:
        budget.spend(WORK / MOST_TRIALS)
        kept = in_task & ~np.isin(owners, rows)
        if not kept.any():
            return Peeled(kept, {}, Weights({})), kept
        return peel(constraints.subset(kept), budget), kept

    with suppress(Undecided):
        leverages, rank = _leverages(Z, analysis.peeled, in_task, budget)
        suspects = np.flatnonzero(np.bincount(owners, leverages) > least)
        # Most often the data can spare all the suspects at once. Else halve them.
        groups = [suspects]
        while groups and len(found) < MOST_FOUND:
            group = np.intersect1d(groups.pop(), suspects)
            if not len(group):
                continue
            peeled, kept = without(group)
            if peeled.separated.any() and len(group) == 1:
                row = int(np.flatnonzero(problem.model.used == group[0])[0])
                found.append(LoneRow(row, len(np.unique(owners[peeled.separated]))))
                continue
            if kept.any() and not peeled.separated.any():
                leverages, new_rank = _leverages(Z, peeled, kept, budget)
                if new_rank == rank:
                    suspects = suspects[np.bincount(owners, leverages)[suspects] > least]
                    continue
            if len(group) > 1:
                groups += np.array_split(group, 2)[::-1]
    return found
