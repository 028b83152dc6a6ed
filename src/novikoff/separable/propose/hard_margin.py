"""The widest separator when the intercept is left out of the norm, as the SVM has it."""

import numpy as np

from novikoff.core.budget import Budget
from novikoff.core.rows.block import Block, dense
from novikoff.core.rows.constraints import Constraints
from novikoff.core.types import Array
from novikoff.separable.propose.nearest import Proposal, nearest_point
from novikoff.separable.propose.preconditioner import Preconditioner

CHEAP_INTERCEPT = 5  # its column is 2^5 times the data's reach, so its share of the norm is small


def widest_separator(constraints: Constraints, working_set: Block, budget: Budget) -> Proposal:
    """Solve for γ about a centre, move the centre on to that separator, and repeat.

    About a point of the answer the intercept is zero, and then the two margins are the same.
    Each round takes about three digits off the distance to it.
    """
    X = dense(working_set.X)
    centre = X.mean(axis=0)
    reach = float(np.abs(X - centre).max() * np.sqrt(X.shape[1]))
    shifts = np.append(np.full(len(centre), -np.frexp(reach)[1] - CHEAP_INTERCEPT), 0)
    last = np.inf
    while True:
        preconditioner = Preconditioner(np.append(centre, 0), shifts)
        proposal = nearest_point(constraints, preconditioner, working_set, 1e-10, budget)
        if proposal.w is None or not proposal.least > 0:
            return proposal
        length = _length(proposal.w[:-1])
        normal = proposal.w[:-1] / length
        offset = normal @ centre + proposal.w[-1] / length
        if not 1e-8 * reach < abs(offset) < last / 2:
            return proposal
        centre, last = centre - offset * normal, abs(offset)
        scores = proposal.working_set.scores(constraints.sides, proposal.w)
        nearest = np.argsort(scores, kind="stable")
        working_set = proposal.working_set.take(nearest[: 2 * len(proposal.support) + 50])


def _length(v: Array) -> float:
    return float(np.hypot.reduce(v, initial=0))
