"""Scores of new rows."""

from collections.abc import Callable

import numpy as np

from novikoff._base.types import Array, Matrix
from novikoff.kernels.primitives import frozen, operand
from novikoff.kernels.scan import settle_near_ties
from novikoff.rows.block import check_finite, row_range


def linear_scores(X: Matrix, W: Array, intercepts: Array) -> Array:
    """XWᵀ + b. Near ties are summed as training sums them, so that both see one sign."""
    with np.errstate(all="ignore"):
        scores = np.ascontiguousarray(X @ W.T + intercepts)
    if X.dtype != np.float64 or W.dtype != np.float64:
        check_finite(X)
        return scores
    W, intercepts = frozen(np.ascontiguousarray(W)), np.array(intercepts, dtype=np.float64)
    if not settle_near_ties(operand(X), W, np.abs(W).max(axis=1), intercepts, scores):
        check_finite(X)
    return scores


def in_blocks(score: Callable[[Matrix], Array], X: Matrix, cells_per_row: int) -> Array:
    """score(X), a few megabytes of working memory at a time."""
    check_finite(X)
    n_rows, step = X.shape[0], max(2, 2**20 // max(cells_per_row, 1))
    return np.vstack(
        [score(row_range(X, i, min(i + step, n_rows))) for i in range(0, n_rows, step)]
    )
