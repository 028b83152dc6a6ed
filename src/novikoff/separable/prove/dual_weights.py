"""Proves that rows cancel under positive weights, without finding the exact weights.

Let λ ≥ 0 leave the residual r = Zᵀλ, and let B be some of the rows, each times its weight. If B's
least singular value exceeds ‖r‖, then r = Bᵀδ with every |δ| < 1, and λ∘(1 − δ) cancels exactly.
A Cholesky factorisation of BᵀB − cI that runs to its end bounds that value from below (Rump 2006,
"Verification of positive definiteness").
"""

from fractions import Fraction

import numpy as np
from scipy.linalg import blas, lapack

from novikoff.core.budget import MATRIX_WORK, Budget, report_progress
from novikoff.core.rows.block import Block, used_columns
from novikoff.core.rows.constraints import Constraints
from novikoff.core.types import Array
from novikoff.separable.propose.newton import (
    DenseRows,
    DualWeights,
    Mixes,
    add_squares,
    scaled_matrix,
)
from novikoff.separable.prove.hyperplane import row_signs
from novikoff.separable.prove.numbers import power_of_two
from novikoff.separable.prove.rounding import TINY, relative_error

FEW_MIXES = 16  # for which extended precision is affordable


def _mixed_columns(Z: Array, mixes: Mixes) -> tuple[Array, Array]:
    """Z times each mix, and for each a bound on the error of any entry. No |z| is above 1."""
    sizes = np.abs(mixes.vectors).sum(axis=1)
    if len(sizes) > FEW_MIXES:
        values = blas.dgemm(1.0, Z.T, mixes.vectors.T, trans_a=1)
        return values, sizes * relative_error(Z.shape[1])
    vectors = mixes.vectors.T.astype(np.longdouble)
    values = np.vstack([part @ vectors for part in np.array_split(Z, len(Z) // 64 + 1)])
    of_sum = (Z.shape[1] + 4) * float(np.finfo(np.longdouble).eps)
    return values.astype(np.float64), sizes * (of_sum + 2.0**-51)  # and the reading as decimals


def independent_image(
    constraints: Constraints, block: Block, dual: DualWeights
) -> tuple[Array, Array]:
    """Z in columns that seem independent, and by column a bound on the error of any entry.

    A mix takes the place of its own column, so the map can be undone. Dependent columns and empty
    ones are left out.
    """
    Z = scaled_matrix(constraints, block, dual.shifts)
    errors = np.full(Z.shape[1], 2.0**-52)  # from reading a value as a decimal, or from underflow
    if len(dual.mixes.columns):
        columns = dual.mixes.columns
        Z[:, columns], errors[columns] = _mixed_columns(Z, dual.mixes)
    keep = np.zeros(Z.shape[1], dtype=bool)
    keep[used_columns(block.X)], keep[-1] = True, constraints.fit_intercept
    keep[dual.dependent.columns] = False
    return (Z, errors) if keep.all() else (np.ascontiguousarray(Z[:, keep]), errors[keep])


def _depend_exactly(constraints: Constraints, dual: DualWeights, budget: Budget) -> bool:
    """As a category's levels and the intercept do: with weights that are simple fractions."""
    dependent, shifts = dual.dependent, dual.shifts.tolist()
    for own, mix in zip(dependent.columns.tolist(), dependent.vectors):
        if not constraints.peaks[own]:
            continue
        budget.spend()
        vector = {}
        for j in np.flatnonzero(np.abs(mix) > 1e-7).tolist():
            weight = Fraction(mix[j]) * power_of_two(shifts[j] - shifts[own])
            vector[j] = weight.limit_denominator(10**4)
        if row_signs(constraints, vector)[constraints.takes_part].any():
            return False
    return True


def _least_singular_value_exceeds(
    Z: Array, weights: Array, errors: Array, bound: float, budget: Budget
) -> bool:
    """That of B = diag(weights)·Z, for every Z within `errors` of this one. Z is overwritten."""
    n_rows, width = Z.shape
    Z *= weights[:, None]
    gram = np.zeros((width, width), order="F")
    add_squares(gram, Z, np.arange(n_rows), 1.0, budget)
    trace = float(gram.trace())
    # A singular value moves by no more than the Frobenius norm of a change.
    moved = np.linalg.norm(weights) * np.linalg.norm(errors) + np.sqrt(trace) * 2.0**-52
    of_products = trace * (relative_error(n_rows) + relative_error(width)) + 1e-300
    shift = 2 * ((bound + moved) ** 2 + of_products)
    gram[np.diag_indices(width)] -= shift
    budget.spend(MATRIX_WORK * width**3 / 3)
    factor, failure = lapack.dpotrf(gram, overwrite_a=True, clean=False)
    return bool(not failure and np.isfinite(shift) and (factor.diagonal() > 0).all())


def confirm_dual_weights(
    constraints: Constraints, block: Block, dual: DualWeights, budget: Budget
) -> bool:
    """Whether exact weights near these cancel the block's rows, which must all have some."""
    report_progress(f"proving that {len(block):,} rows cancel")
    in_range = (np.ldexp(constraints.peaks, dual.shifts) <= 1).all()
    if not in_range or not _depend_exactly(constraints, dual, budget):
        return False
    Z, errors = independent_image(constraints, block, dual)
    if not 0 < Z.shape[1] < len(Z):
        return False
    weights = dual.weights / dual.weights.max()
    peaks = np.maximum(Z.max(axis=0), -Z.min(axis=0))
    doubt = weights.sum() * (errors + peaks * relative_error(len(Z))) + len(Z) * TINY
    sums = DenseRows(Z).transposed_times(weights)
    residual = 2 * float(np.linalg.norm(np.abs(sums) + doubt))
    heaviest = np.sort(np.argsort(-weights)[: 3 * Z.shape[1] // 2])
    if len(heaviest) < len(Z) and _least_singular_value_exceeds(
        Z[heaviest], weights[heaviest], errors, residual, budget
    ):
        return True
    return _least_singular_value_exceeds(Z, weights, errors, residual, budget)
