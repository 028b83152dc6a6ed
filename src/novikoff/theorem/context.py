"""How much a verdict says: against chance, and against the precision of the data.

These are remarks, worked out in floats. No verdict depends on them.
"""

import math
from contextlib import suppress

import numpy as np

from novikoff._base.budget import Budget
from novikoff._base.errors import Undecided
from novikoff._base.types import Array
from novikoff.proofs.decide import Verdict, decide
from novikoff.proofs.hyperplane import SideTest
from novikoff.rows.constraints import Constraints
from novikoff.solvers.design import Design
from novikoff.solvers.nearest import pool_size
from novikoff.solvers.squared_hinge import minimise_squared_hinge

WORK = 1e9
ROUNDING = 0.51  # of a unit in the last place: just over half, so that values one unit apart cross


def chance_of_separating(constraints: Constraints) -> float:
    """Cover's probability that random labels separate as many rows in general position."""
    categories = sum(c.kind == "category" for c in constraints.source.schema.columns or ())
    redundant = max(
        0, categories + constraints.fit_intercept - 1
    )  # each category's levels sum to 1
    n, p = len(constraints), int(np.count_nonzero(constraints.peaks)) - redundant
    if n > 4000:
        return 0.5 * math.erfc((n - 2 * p) / math.sqrt(2 * (n - 1)))
    return sum(math.comb(n - 1, k) for k in range(min(n, p))) / 2 ** (n - 1)


def _separable(Z: Array, budget: Budget) -> bool:
    rows = Constraints.on_rows(Z)
    return decide(rows, budget, prefer_twins=False).vector is not None


def hangs_on_last_digit(constraints: Constraints, verdict: Verdict, budget: Budget) -> bool:
    """Whether values that round to those given could overturn the verdict. Integers are exact."""
    decimals = constraints.source.decimals
    inexact = np.append(constraints.source.profile.fewest_decimals > 0, False)
    if constraints.wide or not inexact.any() or constraints.peaks.max() > 1e150:
        return False
    unit = np.append(np.where(decimals > 0, 10.0 ** -decimals.astype(int), 0), 0)
    doubt, budget = (
        inexact * np.maximum(ROUNDING * unit, constraints.peaks * 2.0**-52),
        budget.limited_to(WORK),
    )
    with suppress(Undecided, np.linalg.LinAlgError), np.errstate(all="ignore"):
        if verdict.vector is not None and verdict.pool is not None:
            Z, w = constraints.matrix(verdict.pool), SideTest.of(constraints, verdict.vector).w
            if (Z @ w).min() > doubt @ np.abs(w):
                return False
            # With w = w⁺ − w⁻, surviving every rounding is itself a question of separability.
            both = np.c_[Z - doubt, -Z - doubt]
            return not _separable(np.vstack([both, np.eye(both.shape[1])]), budget)
        if not decimals.any() or constraints.n_features > 200:
            return False
        Z = constraints.matrix(constraints.sample(pool_size(constraints)))
        ones = np.ones(len(Z))
        lean = np.sign(
            minimise_squared_hinge(Design(Z, False, ones), ones, ones, 1, 1e-6, 12)[0][:-1]
        )
        if _separable(Z + doubt * lean, budget):
            fits = (
                constraints.at_hand
                and len(constraints) * constraints.n_features <= constraints.source.pool_cells
            )
            return fits and _separable(
                constraints.matrix(constraints.sample(len(constraints))) + doubt * lean, budget
            )
    return False
