"""Peeling by one-signed columns.

A large enough weight on a column of one sign makes all its rows positive and harms no other. So
those rows are separated, and are in no conflict. Without them, more columns may have one sign.
"""

from dataclasses import dataclass

import numpy as np

from novikoff.core.budget import Budget
from novikoff.core.rows.block import cell_count, is_dense
from novikoff.core.types import Array, Matrix

MOST_ROUNDS = 100  # each is a pass, and makes the weights grow; solvers take what is left


@dataclass(frozen=True)
class Round:
    """Its columns are zero on the rows of later rounds, and on those that are left."""

    signs: Array  # by column: +1 or -1 if that was its only sign, and else 0
    rows: Array  # the indices of those that these columns separate


def _only_signs(Z: Matrix) -> Array:
    if is_dense(Z):
        has_negative, has_positive = (Z < 0).any(axis=0), (Z > 0).any(axis=0)
    else:
        slots = 2 * Z.indices.astype(np.intp) + (Z.data > 0)
        occurs = np.bincount(slots, minlength=2 * Z.shape[1]) > 0
        has_negative, has_positive = occurs[::2], occurs[1::2]
    return np.asarray(has_positive.astype(np.int8) - has_negative)


def _uses(Z: Matrix, columns: Array) -> Array:
    """The mask of the rows that are not zero on a mask of columns."""
    if is_dense(Z):
        return np.asarray(Z[:, columns].any(axis=1))
    return np.asarray(abs(Z) @ columns.astype(np.float64) > 0)


def peel_one_signed(Z: Matrix, budget: Budget) -> tuple[list[Round], Array]:
    """The rounds, and the indices of the rows that are left.

    Z holds signed rows, or only their signs: dense, or as CSR with no stored zeros. An equality
    stands twice, as z and as −z, and so is always left.
    """
    rounds, left = list[Round](), np.arange(Z.shape[0])
    while len(left) and len(rounds) < MOST_ROUNDS:
        budget.spend(4 * cell_count(Z) + Z.shape[1])
        signs = _only_signs(Z)
        if not signs.any():
            break
        separated = _uses(Z, signs != 0)
        rounds.append(Round(signs, left[separated]))
        Z, left = Z[~separated], left[~separated]
    return rounds, left
