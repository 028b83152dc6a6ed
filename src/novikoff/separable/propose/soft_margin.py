"""The soft margin: brings rows to the form that the interior point method needs, and back."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsmr

from novikoff.core.types import Array, Matrix
from novikoff.separable.propose.interior_point import HingeProblem, Point, minimise

MOST_SPARSE_COLUMNS = 1000  # beyond this, the normal equations cost more than sparse rows do
MOST_DENSE_CELLS = 20_000_000  # of a dense copy of sparse rows
FEW_CELLS = 1_000_000
TIE = 1e-12  # sums of prices that are this close, as a share, are equal


class SoftMargin(NamedTuple):
    w: Array  # with the intercept last
    multipliers: Array  # one for each row
    steps: int
    converged: bool


def is_narrow(X: Matrix) -> bool:
    """Whether sparse rows use so few columns that `soft_margin` is quick."""
    return len(np.unique(X.indices)) <= MOST_SPARSE_COLUMNS


def fits_densely(X: Matrix) -> bool:
    """Whether there is room for the dense copy that sparse rows need if they are not narrow."""
    return bool(X.shape[0] * len(np.unique(X.indices)) <= MOST_DENSE_CELLS)


def soft_margin(X: Matrix, signs: Array, prices: Array) -> SoftMargin:
    """Minimise ½‖coef‖² + Σ prices·max(0, 1 − signs·(X·coef + intercept)), for positive prices."""
    if not sparse.issparse(X):
        return _of_dense(X, signs, prices)
    used = np.unique(X.indices)
    rows = sparse.csr_array(X[:, used])
    if len(used) > MOST_SPARSE_COLUMNS or len(signs) * len(used) <= FEW_CELLS:
        found = _of_dense(rows.toarray(), signs, prices)
    else:
        found = _solve(rows, signs, prices)
    w = np.zeros(X.shape[1] + 1)
    w[used], w[-1] = found.w[:-1], found.w[-1]
    return found._replace(w=w)


def _of_dense(X: Array, signs: Array, prices: Array) -> SoftMargin:
    """A shift of the rows changes only the intercept, and a rotation only turns the answer."""
    centre = np.quantile(X, 0.5, axis=0, method="lower") if X.size else np.zeros(0)
    centred = X - centre
    if X.shape[1] <= len(X):
        found = _solve(centred, signs, prices)
        coef = found.w[:-1]
    else:
        # With the largest columns first, their rounding errors do not swamp the smallest.
        order = np.argsort(-abs(centred).max(axis=0))
        basis, triangle = np.linalg.qr(centred.T[order])
        found = _solve(triangle.T, signs, prices)
        coef = (basis @ found.w[:-1])[np.argsort(order)]
    return found._replace(w=np.append(coef, found.w[-1] - coef @ centre))


def _solve(X: Matrix, signs: Array, prices: Array) -> SoftMargin:
    if sparse.issparse(X):
        units = np.maximum(1, abs(X).max(axis=0).toarray().ravel())
        rows = sparse.hstack([X @ sparse.diags_array(1 / units), np.ones((len(signs), 1))])
        Z = sparse.csr_array(sparse.diags_array(signs) @ rows)
    else:
        units = abs(X).max(axis=0, initial=1)
        Z = np.column_stack([X / units, np.ones(len(signs))])
        Z *= signs[:, None]
    problem = HingeProblem(Z, np.append(units**-2.0, 0), prices)
    point, steps, converged = minimise(problem)
    coef = point.w[:-1] / units
    w = np.append(coef, _best_intercept(X @ coef, signs, prices))
    return SoftMargin(w, _multipliers(problem, point), steps, converged)


def _best_intercept(scores: Array, signs: Array, prices: Array) -> float:
    """Where a range of intercepts has the least loss, its middle, as in LIBSVM."""
    corners = signs - scores  # at each, the slope of the loss rises by that row's price
    order = np.argsort(corners)
    risen, level = np.cumsum(prices[order]), prices[signs > 0].sum()
    ends = np.searchsorted(risen, [level * (1 - TIE), level * (1 + TIE)])
    return float(corners[order].take(ends, mode="clip").mean())


def _multipliers(problem: HingeProblem, point: Point) -> Array:
    """An interior point only nears its bounds. Put it on them, and let the other rows make up."""
    prices = problem.prices
    is_clear = point.multipliers / np.minimum(prices, point.multipliers.max()) < point.surplus
    is_short = point.room / prices < point.loss
    multipliers = np.select([is_clear, is_short], [0, prices], point.multipliers)
    on_margin = np.flatnonzero(~is_clear & ~is_short)
    if len(on_margin):
        dual_residual = problem.penalties * point.w - problem.Z.T @ multipliers
        with np.errstate(all="ignore"):
            change = lsmr(problem.Z[on_margin].T, dual_residual, atol=0, btol=0)[0]
        multipliers[on_margin] += np.nan_to_num(change)
    clipped: Array = np.clip(multipliers, 0, prices)
    return clipped
