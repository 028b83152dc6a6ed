"""The verdict on one task: floats propose, and a rigorous bound or exact arithmetic decides."""

from dataclasses import dataclass, replace

import numpy as np

from novikoff._base.budget import Budget
from novikoff._base.types import Array
from novikoff.checker import Json
from novikoff.proofs.conflict import (
    Conflict,
    confirm_conflict,
    conflict_entry,
    known_conflict,
    twin_pairs,
)
from novikoff.proofs.exact_solver import exact_nearest_point, worst_rows
from novikoff.proofs.hyperplane import SideTest, Vector, plane_entry, vector_of
from novikoff.proofs.rounding import score_error
from novikoff.rows.block import Block
from novikoff.rows.constraints import Constraints
from novikoff.solvers.chart import Chart
from novikoff.solvers.nearest import Proposal, nearest_point, pool_size
from novikoff.solvers.wide import first_pool, nearest_point_wide


@dataclass(frozen=True)
class Verdict:
    """A proved separator or a proved conflict."""

    vector: Vector | None
    conflict: Conflict | None
    pool: Block | None = None  # the rows nearest the separator: a warm start for the margin

    def without_pool(self) -> "Verdict":
        """For keeping, since a pool may be large."""
        return replace(self, pool=None)

    def entry(self, n_features: int) -> Json:
        """As a certificate stores it."""
        if self.conflict is not None:
            return {"kind": "conflict", **conflict_entry(self.conflict)}
        assert self.vector is not None
        return {"kind": "separable", "hyperplane": plane_entry(self.vector, n_features)}


def confirm_separator(constraints: Constraints, proposal: Proposal) -> Vector | None:
    w = proposal.w
    if w is None or not np.isfinite(w).all():
        return None
    error = score_error(w, constraints.peaks)
    if proposal.least > error:
        return vector_of(w)
    if np.isfinite(proposal.least) and proposal.least < -error:
        return None
    vector = vector_of(w)
    return (
        None
        if len(worst_rows(constraints, SideTest.of(constraints, vector), strict=True))
        else vector
    )


def exact_start(constraints: Constraints, proposal: Proposal) -> tuple[Block, int]:
    """A pool small enough for exact arithmetic, led by the floats' support, heaviest first."""
    pool = proposal.pool
    support = proposal.support[np.argsort(-proposal.weights, kind="stable")]
    others = np.setdiff1d(np.arange(len(pool)), support)
    if proposal.w is not None:
        others = others[
            np.argsort(pool.scores(constraints.sides, proposal.w)[others], kind="stable")
        ]
    return pool.take(np.r_[support, others[: 30 + min(constraints.n_features, 100)]]), len(support)


def _weighty(proposal: Proposal) -> Array:
    """The support, less the rows on which only rounding left weight: those below the widest gap."""
    order = np.argsort(proposal.weights)
    shares = np.maximum(proposal.weights[order] / proposal.weights.max(), 1e-16)
    if not shares[0] < 1e-11:
        return proposal.support
    gaps = (shares[1:] / shares[:-1])[shares[:-1] < 1e-8]
    return proposal.support[order[gaps.argmax() + 1 :]]


def _twins(constraints: Constraints) -> Verdict | None:
    pairs = twin_pairs(constraints, most=1)
    return Verdict(None, Conflict(list(pairs[0]), [1, 1])) if pairs else None


def decide(
    constraints: Constraints, budget: Budget, pool: Block | None = None, prefer_twins: bool = True
) -> Verdict:
    """Whether some w makes every inequality strict. There must be no equalities.

    `prefer_twins` spends one more scan to answer with two identical rows where it can.
    """
    verdict = _decide(constraints, budget, pool, prefer_twins)
    if verdict.conflict is not None:
        constraints.source.check_unrounded(verdict.conflict.rows)
    return verdict


def _decide(
    constraints: Constraints, budget: Budget, pool: Block | None, prefer_twins: bool
) -> Verdict:
    budget.spend()
    if constraints.wide and (twins := _twins(constraints)):
        return twins
    if pool is None:
        pool = (
            first_pool(constraints)
            if constraints.wide
            else constraints.sample(pool_size(constraints))
        )
    chart = Chart.balanced(constraints, pool)
    solve = nearest_point_wide if constraints.wide else nearest_point
    proposal = solve(constraints, chart, pool, 0.5, budget)
    if vector := confirm_separator(constraints, proposal):
        return Verdict(vector, None, proposal.pool)
    if prefer_twins and not constraints.wide and (twins := _twins(constraints)):
        return twins
    if proposal.w is None and len(proposal.support):
        real = _weighty(proposal)
        if conflict := confirm_conflict(constraints, proposal.pool.take(real), budget):
            return Verdict(None, conflict)
    outcome = exact_nearest_point(constraints, chart, *exact_start(constraints, proposal), budget)
    if outcome.vector is None:
        return Verdict(None, known_conflict(outcome.support, outcome.weights))
    return Verdict(outcome.vector, None, outcome.pool)
