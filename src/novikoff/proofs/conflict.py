"""Conflicts: rows with positive weights whose signed sum is zero, so that no separator exists."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial

import numpy as np
from flint import fmpz_mat, nmod_mat

from novikoff._base.budget import Budget
from novikoff._base.shown import worded
from novikoff._base.types import Array
from novikoff.checker import Json
from novikoff.proofs.exact_solver import integer_matrix
from novikoff.proofs.numbers import as_integers, integer_columns
from novikoff.proofs.rounding import TINY, relative_error
from novikoff.rows.block import Block, dense, used_columns
from novikoff.rows.constraints import Constraints
from novikoff.rows.source import MemorySource

PRIME = 2**61 - 1


class Conflict:
    """Rows that no hyperplane separates, though it would without any one of them.

    With the weights, their signed rows sum to zero. Given an intercept, that is a point in the
    convex hulls of both classes.

    Attributes
    ----------
    rows : list of int
        Positions in the input, from 0, in order.
    """

    def __init__(
        self, rows: list[int], weights: list[int] | Callable[[], list[int] | None]
    ) -> None:
        self.rows = rows
        self._weights = weights

    def _integer_weights(self) -> list[int]:
        if callable(self._weights):
            solved = self._weights()
            assert solved is not None, "the enclosure proved that positive weights exist"
            self._weights = solved
        return self._weights

    @property
    def weights(self) -> list[Fraction]:
        """Positive fractions that sum to 1, one for each row. Computed on first use."""
        integers = self._integer_weights()
        total = sum(integers)
        return [Fraction(weight, total) for weight in integers]

    def __repr__(self) -> str:
        return worded(self)


def renumbered(conflict: Conflict, rows: list[int]) -> Conflict:
    """The same weights, on the rows that these stand for."""
    return Conflict(rows, conflict._weights)


def conflict_entry(conflict: Conflict) -> Json:
    """A conflict as a certificate stores it."""
    return {"rows": list(conflict.rows), "weights": [hex(w) for w in conflict._integer_weights()]}


def known_conflict(block: Block, weights: list[Fraction]) -> Conflict:
    positions, ordered = zip(*sorted(zip(block.positions.tolist(), weights)))
    return Conflict(list(positions), as_integers(ordered))


def pivot_columns(M: Array) -> list[int]:
    """Columns that are independent modulo a prime, and so independent. There may be more."""
    reduced, rank = nmod_mat(integer_matrix(M), PRIME).rref()
    pivots, column = [], 0
    for row in range(rank):
        while not reduced[row, column]:
            column += 1
        pivots.append(column)
    return pivots


def _exact_weights(Z: Array, decimals: Array) -> list[int] | None:
    """The positive weights that cancel the rows, if they exist and are unique up to scale."""
    M, k = integer_columns(Z, decimals)[0], len(Z)
    if k == 1:
        return None if M.any() else [1]
    pivots = pivot_columns(M[:-1])
    if len(pivots) < k - 1:
        return None
    square = integer_matrix(M[:-1, pivots].T)
    numerators, last = square.solve(integer_matrix(-M[-1:, pivots].T)).numer_denom()
    weights = [*map(int, numerators.entries()), int(last)]
    if min(weights) <= 0 or not (fmpz_mat(1, k, weights) * integer_matrix(M)).is_zero():
        return None
    return weights


def _weights_are_positive(Z: Array) -> bool:
    """Prove, in floats, that the square system Zᵀλ = 0, Σλ = 1 has one solution, and λ > 0.

    For any R, if α = ‖I − RB‖ < 1 then B is regular and ‖λ − x‖ ≤ ‖R(e − Bx)‖ / (1 − α).
    """
    k = len(Z)
    B = np.vstack([np.ldexp(Z, -np.frexp(np.abs(Z).max(axis=0))[1]).T, np.ones(k)])
    with np.errstate(all="ignore"):
        try:
            R = np.linalg.inv(B)
        except np.linalg.LinAlgError:
            return False
        x, size = R[:, -1], np.abs(R)
        doubt = np.abs(B) * relative_error(k) + TINY  # the scaling above may have underflowed
        grow, floor = 1 + 2 * relative_error(k), 2 * k * k * TINY
        alpha = (np.abs(np.eye(k) - R @ B).sum(axis=1) + size @ doubt.sum(axis=1)).max()
        residual = np.abs(np.eye(1, k, k - 1)[0] - B @ x) + doubt @ np.abs(x) + floor
        error = 2 * ((size @ residual).max() * grow + floor)
        return bool(alpha * grow + floor < 0.5 and x.min() > error)


def confirm_conflict(constraints: Constraints, block: Block, budget: Budget) -> Conflict | None:
    """The conflict, if exactly these rows are a minimal one."""
    block = block.take(np.argsort(block.positions))
    columns = used_columns(block.X)
    Z, decimals = dense(block.X[:, columns]), constraints.source.decimals[columns]
    if constraints.fit_intercept:
        Z, decimals = np.c_[Z, np.ones(len(Z))], np.append(decimals, np.int8(0))
    Z *= constraints.sides[block.codes][:, None]
    solve = partial(_exact_weights, Z, decimals)
    budget.spend(len(Z) ** 3)
    if len(Z) == Z.shape[1] + 1 > 8 and _weights_are_positive(Z):
        return Conflict(block.positions.tolist(), solve)
    budget.spend(50 * len(Z) ** 2 * Z.shape[1])
    weights = solve()
    return None if weights is None else Conflict(block.positions.tolist(), weights)


def twin_pairs(constraints: Constraints, most: int | None = None) -> list[tuple[int, int]]:
    """Disjoint pairs of identical rows with opposite labels: the smallest conflicts there are."""
    source = constraints.source
    if not isinstance(source, MemorySource):
        return []
    w = np.random.default_rng(0).uniform(1, 2, constraints.n_features + 1)
    w = np.ldexp(w, np.minimum(-np.frexp(constraints.peaks)[1], 1000))
    side = constraints.sides[source.whole.codes]
    keys = source.scores(np.abs(constraints.sides), w)  # equal rows get equal keys
    shared = np.intersect1d(keys[side > 0], keys[side < 0])
    suspects = np.flatnonzero(np.isin(keys, shared))
    waiting: dict[tuple[bytes, int], list[int]] = {}
    pairs: list[tuple[int, int]] = []
    for row in suspects.tolist():
        x = source.whole.X[[row]]
        columns = used_columns(x)
        cells = columns.tobytes() + dense(x[:, columns]).tobytes()
        if partners := waiting.get((cells, -side[row])):
            pairs.append((partners.pop(), row))
            if len(pairs) == most:
                break
        else:
            waiting.setdefault((cells, side[row]), []).append(row)
    if constraints.fit_intercept:
        return pairs
    # Without an intercept a zero row is a conflict by itself, so a pair of them is not minimal.
    return [pair for pair in pairs if len(used_columns(source.whole.X[[pair[0]]]))]
