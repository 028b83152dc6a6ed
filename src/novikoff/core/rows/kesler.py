"""Kesler's construction, which turns many classes into one question of separability."""

import numpy as np

from novikoff.core.types import Array, Matrix


def kesler_rows(
    X: Matrix, classes: Array, rivals: Array, n_classes: int, fit_intercept: bool
) -> Matrix:
    """As CSR: for each row, (x, 1) in the block of its class and −(x, 1) in that of its rival."""
    from scipy import sparse

    constant = sparse.csr_array(np.full((X.shape[0], 1), float(fit_intercept)))
    rows = sparse.hstack([sparse.csr_array(X), constant], format="csr", dtype=np.float64)
    n_rows, width = rows.shape

    def in_blocks(blocks: Array) -> Matrix:
        columns = rows.indices + np.repeat(blocks.astype(np.int64) * width, np.diff(rows.indptr))
        cells = rows.data, columns, rows.indptr
        return sparse.csr_array(cells, shape=(n_rows, n_classes * width))

    Z = in_blocks(classes) - in_blocks(rivals)
    Z.sort_indices()
    return Z
