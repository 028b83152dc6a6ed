"""The separated rows, once others are proved to cancel: the cone lies in their null space.

That space has few dimensions, so the exact solver is quick there, however long its numbers are.
"""

from fractions import Fraction

import numpy as np

from novikoff.core.budget import Budget, report_progress
from novikoff.core.rows.block import dense, distinct_rows
from novikoff.core.rows.constraints import Constraints
from novikoff.core.types import Array
from novikoff.separable.prove.elimination import integer_product, null_vectors
from novikoff.separable.prove.exact_solver import float_start, project
from novikoff.separable.prove.hyperplane import Vector
from novikoff.separable.prove.numbers import integer_columns


def _signed_rows(constraints: Constraints, columns: Array) -> Array:
    """Those that take no part are zero."""
    whole, is_feature = constraints.in_memory().whole, columns < constraints.n_features
    Z = np.ones((len(whole), len(columns)))
    Z[:, is_feature] = dense(whole.X[:, columns[is_feature]])
    return np.asarray(Z * constraints.sides[whole.codes][:, None])


def _evened(basis: Array, M: Array) -> tuple[Array, Array]:
    """The basis and the rows' scores on it, with powers of two that make its columns alike."""
    scores = integer_product(M, basis)
    bits = [int(peak).bit_length() for peak in np.abs(scores).max(axis=0)]
    used = np.flatnonzero(bits)
    scales = np.array([1 << (max(bits) - bits[k]) for k in used], dtype=object)
    return basis[:, used] * scales, scores[:, used] * scales


def peel_in_null_space(
    constraints: Constraints, cancelling: Array, columns: Array, budget: Budget
) -> list[tuple[Vector, Array]]:
    """Vectors, each with the mask of the rows that it takes. The space lies in these columns."""
    distinct, kinds = distinct_rows(_signed_rows(constraints, columns))
    M, units = integer_columns(distinct, constraints.decimals[columns])
    tight = M[np.unique(kinds[cancelling])]
    vectors = list(null_vectors(integer_product(tight.T, tight), budget).values())
    if not vectors:
        return []
    basis, scores = _evened(np.array(vectors, dtype=object).T, M)
    live, rounds = np.flatnonzero(scores.any(axis=1)), []
    while len(live):
        report_progress(f"exact arithmetic on {len(live):,} rows")
        A = scores[live]
        target = (-A.sum(axis=0)).tolist()
        residual = project(A, target, float_start(A, target, budget), budget).residual
        if not any(residual):
            break
        direction = -np.array(residual, dtype=object)
        is_taken = (A @ direction > 0).astype(bool)
        weights = zip(columns.tolist(), basis @ direction, units)
        vector = {j: Fraction(weight) / unit for j, weight, unit in weights if weight}
        rounds.append((vector, np.isin(kinds, live[is_taken])))
        live = live[~is_taken]
    return rounds
