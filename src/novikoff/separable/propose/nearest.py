"""The working-set solver: solve on a few rows, scan all of them for violators, repeat."""

from dataclasses import dataclass

import numpy as np

from novikoff.core.budget import Budget, report_progress
from novikoff.core.rows.block import Block, union
from novikoff.core.rows.constraints import Constraints
from novikoff.core.types import Array
from novikoff.separable.propose.nnls import Projector
from novikoff.separable.propose.preconditioner import Preconditioner


@dataclass(frozen=True)
class Proposal:
    """What floats suggest. Nothing in it is proved."""

    working_set: Block  # the rows that came closest to mattering
    support: Array  # the indices in the working set of the rows with positive weight
    weights: Array  # theirs
    w: Array | None  # a separator, or None if the support looks like a conflict
    least: float = -np.inf  # the lowest float score of w over all rows


def working_set_size(constraints: Constraints) -> int:
    """Clarkson's √(n·d), at which a few scans suffice, within the memory that a solver may use."""
    width = constraints.n_features + 1
    wanted = max(int(2 * np.sqrt(len(constraints) * width)), 4 * width, 500)
    return max(min(wanted, constraints.source.working_set_cells // width), 2 * width)


def nearest_point(
    constraints: Constraints,
    preconditioner: Preconditioner,
    working_set: Block,
    slack: float,
    budget: Budget,
) -> Proposal:
    """The point of the signed rows' hull nearest to the origin: a separator, or else zero.

    That is the projection of (0, 1) on the cone of the rows (z, 1). The search ends once the
    margin is within a fraction `slack` of the widest.
    """
    target = np.zeros(constraints.n_features + 2)
    target[-1] = 1
    return _project(constraints, preconditioner, working_set, target, slack, budget)


def nearest_in_cone(
    constraints: Constraints,
    preconditioner: Preconditioner,
    working_set: Block,
    target: Array,
    budget: Budget,
) -> Proposal:
    """Weights that sum the signed rows to `target`, or else w with Zw ≥ 0 > target·w."""
    image = preconditioner.forward(target)
    with np.errstate(invalid="ignore"):
        image = np.nan_to_num(image / (np.abs(image).max() or 1))
    return _project(constraints, preconditioner, working_set, np.append(image, 0.0), 0.0, budget)


def _project(
    constraints: Constraints,
    preconditioner: Preconditioner,
    working_set: Block,
    target: Array,
    slack: float,
    budget: Budget,
) -> Proposal:
    height, size = target[-1], working_set_size(constraints)
    solver = Projector(target, len(constraints))
    least, scans = -np.inf, 0

    def allowed() -> float:
        return slack * solver.residual[-1] if height else 1e-13 * solver.distance

    while True:
        image = np.empty((len(working_set), len(target)))
        image[:, :-1] = preconditioner.forward(constraints.matrix(working_set))
        image[:, -1] = height
        steps = solver.run(image, allowed, budget)
        w = None if solver.reached else preconditioner.weights(-solver.residual[:-1])
        if w is None or (scans and not steps):
            break
        lowest = constraints.lowest(w, size if len(working_set) < len(constraints) else 1)
        least, scans = float(lowest.scores[0]), scans + 1
        budget.spend(len(constraints) * len(w))
        report_progress(f"scan {scans}, {solver.size:,} rows active")
        level = height * solver.residual[-1]
        # A verdict needs only some margin, and another scan costs far more than it would add.
        enough = level / 1024 if slack >= 0.5 else level - 2 * allowed()
        if least >= enough or len(working_set) == len(constraints) or not np.isfinite(least):
            break
        # The worst rows all lie one way. Without the near ones of before, w would overshoot.
        near = np.argsort(working_set.scores(constraints.sides, w))[: size // 4]
        kept = np.r_[solver.ids, np.setdiff1d(near, solver.ids)]
        working_set = union(working_set.take(kept), lowest.block)
        solver.ids[:] = np.arange(solver.size)
    if w is not None and not steps and scans:  # the last call may have polished w since its scan
        least = float(constraints.lowest(w, 1).scores[0])
    return Proposal(working_set, solver.ids.copy(), solver.weights.copy(), w, least)
