"""Newton's method on the inequality criterion Σ max(0, b − z·v)², for many dense columns.

Nearly all its work is matrix products. Each step updates the Gram matrix by the rows that entered
or left the active set, factorises it, and searches the line exactly.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import LinAlgError, blas, cho_factor, cho_solve, lapack

from novikoff.core.budget import MATRIX_WORK, Budget, report_progress
from novikoff.core.rows.block import Block
from novikoff.core.rows.constraints import Constraints
from novikoff.core.types import Array
from novikoff.separable.propose.squared_hinge import SquaredHinge

MOST_STEPS = 60
WEAK = 1e-10  # a column with less than this share of its square outside the others' span
PRODUCT_CELLS = 2**22  # in one product, so that a time limit and Ctrl-C get their turn


def add_squares(gram: Array, Z: Array, rows: Array, factor: float, budget: Budget) -> None:
    """gram += factor·Z[rows]ᵀZ[rows], in place in the upper triangle of a Fortran-ordered array."""
    step = max(256, PRODUCT_CELLS // Z.shape[1])
    for start in range(0, len(rows), step):
        chosen = rows[start : start + step]
        is_run = chosen[-1] - chosen[0] + 1 == len(chosen)
        part = Z[chosen[0] : chosen[-1] + 1] if is_run else Z[chosen]
        budget.spend(MATRIX_WORK * part.size * Z.shape[1] / 2)
        blas.dsyrk(factor, part.T, beta=1.0, c=gram, overwrite_c=True)


@dataclass(frozen=True)
class DenseRows:
    """Products by SciPy's BLAS. NumPy has its own, whose idle threads would spin against it."""

    Z: Array

    def times(self, v: Array) -> Array:
        return np.asarray(blas.dgemv(1.0, self.Z.T, v, trans=1))

    def transposed_times(self, values: Array) -> Array:
        return np.asarray(blas.dgemv(1.0, self.Z.T, values))


def scaled_matrix(constraints: Constraints, block: Block, shifts: Array) -> Array:
    """Z with each column times a power of two."""
    Z = np.empty((len(block), constraints.n_features + 1))
    scales, signs = np.ldexp(1.0, shifts), constraints.sides[block.codes].astype(np.float64)
    step = max(1, 2**16 // Z.shape[1])  # so that the second product finds its rows in the cache
    for start in range(0, len(block), step):
        part = block.slice(start, start + step)
        rows = Z[start : start + step]
        rows[:, :-1] = part.X if isinstance(part.X, np.ndarray) else part.X.toarray()
        rows[:, -1] = constraints.fit_intercept
        rows *= scales
        rows *= signs[start : start + step, None]
    return Z


class GramNewton(SquaredHinge):
    """The criterion from v = 0, with the Gram matrix of its active rows."""

    def __init__(self, Z: Array, budget: Budget) -> None:
        super().__init__(DenseRows(Z), np.zeros(Z.shape[1]))
        self.Z, self.budget = Z, budget
        self.gram = np.zeros((Z.shape[1], Z.shape[1]), order="F")
        self.in_gram = np.zeros(len(Z), dtype=bool)
        self.factor = np.empty_like(self.gram)
        self.factored_with: Array | None = None  # what was added to the diagonal, if it is current

    def activate(self, active: Array) -> None:
        entering, leaving = active & ~self.in_gram, self.in_gram & ~active
        if not (entering.any() or leaving.any()):
            return
        if entering.sum() + leaving.sum() > active.sum():
            self.gram[:] = 0
            entering, leaving = active, np.zeros_like(active)
        add_squares(self.gram, self.Z, np.flatnonzero(entering), 1.0, self.budget)
        add_squares(self.gram, self.Z, np.flatnonzero(leaving), -1.0, self.budget)
        self.in_gram, self.factored_with = active, None

    def factorise(self, added: Array) -> None:
        if self.factored_with is not None and np.array_equal(added, self.factored_with):
            return
        self.budget.spend(MATRIX_WORK * len(added) ** 3 / 3)
        self.factor[:] = self.gram
        self.factor[np.diag_indices(len(added))] += added
        cho_factor(self.factor, overwrite_a=True, check_finite=False)
        self.factored_with = added

    def step(self, damping: Array) -> bool:
        """Returns whether the active set stayed the same, which makes v the minimum."""
        self.activate(self.active())
        self.factorise(damping + self.ridge)
        self.budget.spend(self.Z.size / 2)
        self.move(cho_solve((self.factor, False), self.downhill(), check_finite=False))
        return bool(np.array_equal(self.active(), self.in_gram))


@dataclass(frozen=True)
class Mixes:
    """For each column that the others almost span: the combination that leaves only its rest."""

    columns: Array
    vectors: Array  # one a row, with 1 in its own column and 0 in the other such columns

    @classmethod
    def of(cls, gram: Array, budget: Budget) -> "Mixes":
        sizes = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1))
        budget.spend(MATRIX_WORK * len(sizes) ** 3)
        factor, pivots, rank, _ = lapack.dpstrf(gram / sizes / sizes[:, None], tol=WEAK)
        strong, weak = pivots[:rank] - 1, pivots[rank:] - 1
        vectors = np.zeros((len(weak), len(sizes)))
        vectors[:, strong] = -blas.dtrsm(1.0, factor[:rank, :rank], factor[:rank, rank:]).T
        vectors[np.arange(len(weak)), weak] = 1
        return cls(weak, vectors / sizes * sizes[weak, None])

    @classmethod
    def none(cls, width: int) -> "Mixes":
        return cls(np.empty(0, dtype=np.intp), np.empty((0, width)))

    def take(self, keep: Array) -> "Mixes":
        return Mixes(self.columns[keep], self.vectors[keep])


@dataclass(frozen=True)
class DualWeights:
    """Weights under which the rows of a block seem to cancel."""

    weights: Array  # zero on the rows that take no part
    shifts: Array  # the power of two by which each column was scaled
    mixes: Mixes  # in those scaled columns
    dependent: Mixes  # likewise, for the columns that seem to have no rest at all


def _weak_columns(solver: GramNewton, damping: Array) -> Mixes:
    """Normalised embeddings have some: only their rounding keeps them out of a subspace."""
    solver.factorise(damping)
    if (solver.factor.diagonal() ** 2 > WEAK * 100 * solver.gram.diagonal()).all():
        return Mixes.none(len(damping))
    return Mixes.of(solver.gram, solver.budget)


def _set_aside(solver: GramNewton, weak: Mixes, damping: Array) -> Array:
    """A separator should not lean on rounding noise, so weak columns wait until they must come.

    Returns their rests. A mix from the Gram matrix lacks half its digits, so it is refined.
    """
    Z = solver.Z
    rests = blas.dgemm(1.0, Z.T, weak.vectors.T, trans_a=1)
    Z[:, weak.columns] = 0
    solver.gram[weak.columns] = 0
    solver.gram[:, weak.columns] = 0
    solver.factored_with = None
    solver.factorise(damping)
    errors = cho_solve((solver.factor, False), blas.dgemm(1.0, Z.T, rests), check_finite=False)
    weak.vectors[:] -= errors.T
    return np.asarray(rests - blas.dgemm(1.0, Z.T, errors, trans_a=1))


def _descend(solver: GramNewton, damping: Array) -> bool:
    """Until the rows are separated or v is the minimum. False if neither came."""
    for step in range(MOST_STEPS):
        report_progress(f"Newton step {step + 1}, {int(solver.in_gram.sum()):,} rows active")
        is_minimum = solver.step(damping)
        if solver.scores.min() > 1e-3:
            return True
        if is_minimum and solver.step(damping):  # which refines it, with the same factor
            return True
    return False


def _bring_in(solver: GramNewton, mixes: Mixes, rests: Array) -> Array:
    """Put each weak column's rest in its place, as large as the others. Returns their factors."""
    factors = np.sqrt(solver.gram.diagonal().mean() / (rests**2).sum(axis=0))
    solver.Z[:, mixes.columns] = rests * factors
    solver.gram[:], solver.in_gram = 0, np.zeros_like(solver.in_gram)
    return np.asarray(factors)


def _through_every_row(Z: Array, budget: Budget) -> Array:
    """With no more rows than columns: the shortest v that gives each row a score of 1."""
    gram = np.zeros((len(Z), len(Z)), order="F")
    add_squares(gram, np.ascontiguousarray(Z.T), np.arange(Z.shape[1]), 1.0, budget)
    gram[np.diag_indices(len(Z))] *= 1 + 1e-12
    factor = cho_factor(gram, overwrite_a=True, check_finite=False)
    return DenseRows(Z).transposed_times(cho_solve(factor, np.ones(len(Z)), check_finite=False))


def _solve(Z: Array, shifts: Array, budget: Budget) -> Array | DualWeights | None:
    solver = GramNewton(Z, budget)
    solver.activate(np.ones(len(Z), dtype=bool))
    damping = 1e-13 * np.where(solver.gram.diagonal() > 0, solver.gram.diagonal(), 1)
    weak = _weak_columns(solver, damping)
    rests = _set_aside(solver, weak, damping) if len(weak.columns) else None
    if not _descend(solver, damping):
        return None
    mixes, dependent, factors = weak, weak, np.empty(0)
    if rests is not None and solver.scores.min() <= 0:
        has_rest = np.abs(rests).max(axis=0) > 1e-13 * np.abs(weak.vectors).sum(axis=1)
        mixes, dependent = weak.take(has_rest), weak.take(~has_rest)
        if has_rest.any():
            factors = _bring_in(solver, mixes, rests[:, has_rest])
            if not _descend(solver, damping):
                return None
    if solver.scores.min() <= 0:
        scaled = Mixes(mixes.columns, mixes.vectors * factors[:, None])
        return DualWeights(solver.misses(solver.scores), shifts, scaled, dependent)
    v = solver.v.copy()
    v[weak.columns] = 0
    return v + (solver.v[mixes.columns] * factors) @ mixes.vectors if len(factors) else v


def separator_or_dual_weights(
    constraints: Constraints, block: Block, budget: Budget
) -> Array | DualWeights | None:
    """A likely separator, or weights that seem to cancel the rows. None if floats find neither."""
    shifts = np.clip(-np.frexp(constraints.peaks)[1], -1000, 1000)
    Z = scaled_matrix(constraints, block, shifts)
    try:
        found = _through_every_row(Z, budget) if len(Z) <= Z.shape[1] else _solve(Z, shifts, budget)
    except LinAlgError:
        return None
    if not isinstance(found, np.ndarray):
        return found
    with np.errstate(over="ignore"):  # no proof accepts an infinite weight
        return np.asarray(np.ldexp(found, shifts))


def widest(
    constraints: Constraints, block: Block, shift: int, budget: Budget
) -> tuple[Array, Array] | None:
    """The widest separator and the rows' multipliers, by an augmented Lagrangian.

    Each round minimises the criterion with a smaller ridge, and raises the targets by the gaps.
    """
    Z = scaled_matrix(constraints, block, np.full(constraints.n_features + 1, shift))
    solver, gaps = GramNewton(Z, budget), np.zeros(len(Z))
    solver.activate(np.ones(len(Z), dtype=bool))
    typical = float(solver.gram.diagonal().mean())
    solver.ridge, no_damping = typical / 100, np.zeros(Z.shape[1])
    for round_number in range(40):
        report_progress(f"margin, round {round_number + 1}")
        solver.targets = 1 + gaps
        try:
            for _ in range(MOST_STEPS if round_number > 2 else 3):
                if solver.step(no_damping):
                    break
        except LinAlgError:
            return None
        gaps = solver.misses(solver.scores)
        lower = solver.scores.min() / np.linalg.norm(solver.v)
        if lower * gaps.sum() > (1 - 1e-8) * np.linalg.norm(solver.rows.transposed_times(gaps)):
            break
        if solver.ridge > 1e-11 * typical:
            solver.ridge, gaps = solver.ridge / 10, gaps / 10
    return np.ldexp(solver.v, shift), gaps
