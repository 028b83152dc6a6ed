"""Proposals for wide sparse data, where the rows that matter are too many to factorise densely."""

from dataclasses import replace

import numpy as np

from novikoff.core.budget import Budget, report_progress
from novikoff.core.compiled.primitives import operand
from novikoff.core.errors import Undecided
from novikoff.core.rows.block import Block, union
from novikoff.core.rows.constraints import Constraints
from novikoff.core.types import Array
from novikoff.separable.propose.coordinate import hildreth_passes
from novikoff.separable.propose.nearest import Proposal
from novikoff.separable.propose.nnls import Projector
from novikoff.separable.propose.preconditioner import Preconditioner

MOST_PASSES_FOR_A_VERDICT = 512
MARGIN_WORK = 1e10  # multiply-adds that coordinate ascent may spend on a margin
MOST_SUPPORT_CELLS = 3e7


class SparseRows:
    """A working set's signed rows, preconditioned, without the columns that it leaves empty."""

    def __init__(
        self, constraints: Constraints, preconditioner: Preconditioner, working_set: Block
    ) -> None:
        Z = constraints.sparse_matrix(working_set)
        Z.data = np.ldexp(Z.data, preconditioner.shifts[Z.indices])
        self.columns = np.flatnonzero(np.bincount(Z.indices, minlength=Z.shape[1]))
        self.Z = Z[:, self.columns]
        self.rows, self.preconditioner, self.working_set = constraints, preconditioner, working_set

    def proposal(self, multipliers: Array, v: Array | None) -> Proposal:
        support, w = np.flatnonzero(multipliers > 0), None
        if v is not None:
            w = np.zeros(self.rows.n_features + 1)
            w[self.columns] = v
            w = self.preconditioner.weights(w)
        return Proposal(self.working_set, support, multipliers[support], w)

    def ascend(self, slack: float, most_work: float, budget: Budget) -> tuple[Proposal, bool]:
        """Coordinate ascent. Says whether it came within `slack` of the widest margin."""
        Z = self.Z
        norms = Z.multiply(Z).sum(axis=1)
        multipliers, v, scores = np.zeros(Z.shape[0]), np.zeros(Z.shape[1]), np.zeros(Z.shape[0])
        lengths, passes, work, done = np.diff(Z.indptr), 2, 0.0, False
        while not done and work < most_work and norms.all():
            visit = np.flatnonzero((multipliers > 0) | (scores < 1.05))
            cells = int(lengths[visit].sum()) + len(visit)
            hildreth_passes(operand(Z), norms, visit, multipliers, v, passes, np.inf)
            scores = Z @ v
            budget.spend(passes * cells + Z.nnz)
            work += passes * cells + Z.nnz
            passes = max(1, min(passes + passes // 2, 256, 10**8 // (cells + 1)))
            # γ lies between min z·v / ‖v‖ and ‖v‖ / Σ multipliers.
            done = scores.min() * multipliers.sum() > (1 - slack) * (v * v).sum()
        return self.proposal(multipliers, v), bool(done)

    def simplex(self, budget: Budget) -> Proposal | None:
        """Maximise Σλ ≤ 1 subject to Zᵀλ = 0, λ ≥ 0. At 0, the duals are a separator."""
        from scipy.optimize import linprog

        n, width = self.Z.shape
        step_work = 20 * (n + width)
        budget.spend(100 * self.Z.nnz)
        options = {
            "time_limit": budget.seconds_left,
            "maxiter": int(min(budget.work / step_work, 2**31 - 1)),
        }
        program = -np.ones(n), np.ones((1, n)), [1], self.Z.T, np.zeros(width)
        result = budget.watch(lambda: linprog(*program, options=options))
        budget.spend(result.nit * step_work)
        if result.status == 1:
            raise Undecided("Undecided: the limit ran out during the linear program.")
        if result.status != 0:
            return None
        return self.proposal(result.x, None if result.fun < -0.5 else -result.eqlin.marginals)

    def polish(self, rough: Proposal, slack: float, budget: Budget) -> Proposal:
        """Finish with the active-set solver, on the near rows rotated into their own span."""
        from scipy.linalg import eigh

        assert rough.w is not None
        scores = self.working_set.scores(self.rows.sides, rough.w)
        near = np.argsort(scores)[: int(1.5 * len(rough.support)) + 200]
        if len(near) ** 2 > MOST_SUPPORT_CELLS:
            return rough
        Z = self.Z[near]
        values, vectors = eigh((Z @ Z.T).toarray())
        image = np.c_[vectors * np.sqrt(np.maximum(values, 0)), np.ones(len(near))]
        solver = Projector(np.eye(1, len(near) + 1, len(near))[0], len(near))
        solver.run(np.ascontiguousarray(image), lambda: slack * solver.residual[-1], budget)
        multipliers = np.zeros(len(scores))
        multipliers[near[solver.ids]] = solver.weights
        return self.proposal(multipliers, self.Z.T @ multipliers)


def nearest_point_wide(
    constraints: Constraints,
    preconditioner: Preconditioner,
    working_set: Block,
    slack: float,
    budget: Budget,
) -> Proposal:
    """As `nearest_point`. With slack ≥ 0.5 any separator will do, and a conflict is looked for."""
    while True:
        report_progress(f"{len(working_set):,} sparse rows")
        problem = SparseRows(constraints, preconditioner, working_set)
        if slack >= 0.5:
            work = MOST_PASSES_FOR_A_VERDICT * problem.Z.nnz
            proposal, done = problem.ascend(0.999, work, budget)
            if not done:
                proposal = problem.simplex(budget) or proposal
        else:
            proposal, done = problem.ascend(slack, min(MARGIN_WORK, 2e4 * problem.Z.nnz), budget)
            if not done:
                proposal = problem.polish(proposal, slack, budget)
        if proposal.w is None:
            return proposal
        is_whole = len(working_set) == len(constraints)
        lowest = constraints.lowest(proposal.w, 1 if is_whole else 20_000)
        in_working_set = working_set.scores(constraints.sides, proposal.w).min()
        enough = in_working_set * (1e-3 if slack >= 0.5 else 1 - slack)
        grown = union(working_set, lowest.block) if lowest.scores[0] < enough else working_set
        if len(grown) == len(working_set):
            return replace(proposal, least=float(lowest.scores[0]))
        working_set = grown
