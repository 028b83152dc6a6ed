"""Novikoff's bound in a kernel's feature space."""

from fractions import Fraction
from typing import Any

import numpy as np

from novikoff._base.budget import Budget
from novikoff._base.errors import NotSeparable, Undecided
from novikoff._base.types import Array
from novikoff.proofs.conflict import Conflict
from novikoff.proofs.decide import decide
from novikoff.proofs.margin import Margin
from novikoff.proofs.numbers import exact_values, root_bracket
from novikoff.proofs.rounding import relative_error, sum_error
from novikoff.rows.block import dense, used_columns
from novikoff.rows.inputs import as_source
from novikoff.rows.signed import SignedRows, two_class_task
from novikoff.solvers.dual import KERNELS, Kernel, resolve_gamma
from novikoff.solvers.nnls import Projector
from novikoff.theorem.bounds import Geometry, MistakeBound, bound_result, mistake_bound

MOST_ROWS = 5000


def _bracket(G: Array, doubt: float, budget: Budget) -> Margin | None:
    """γ from the Gram matrix of the signed rows, whose entries are right to within `doubt`."""
    values, vectors = np.linalg.eigh(G / G.diagonal().max())
    if values[0] < -1e-8 * values[-1]:
        raise ValueError("The kernel is not positive semi-definite, so it has no feature space.")
    image = np.c_[vectors * np.sqrt(np.maximum(values, 0)), np.ones(len(G))]
    solver = Projector(np.eye(1, len(G) + 1, len(G))[0], len(G))
    solver.run(np.ascontiguousarray(image), lambda: 1e-10 * solver.residual[-1], budget)
    weights, part = solver.weights, G[:, solver.ids]
    errors = sum_error(np.abs(part) @ weights, len(weights)) + 2 * doubt * weights.sum()
    low, high = part @ weights - errors, part @ weights + errors
    if not low.min() > 0:
        return None
    pairs = zip(weights.tolist(), high[solver.ids].tolist())
    length = root_bracket(sum((Fraction(a) * Fraction(b) for a, b in pairs), Fraction(0)))[1]
    return Margin(Fraction(low.min()) / length, length / sum(map(Fraction, weights.tolist())), {})


def _holds_unrounded(conflict: Conflict, rows: SignedRows, kernel: Kernel) -> bool:
    """Whether a conflict in the computed kernel matrix is also one in the feature space."""
    if kernel.kind not in ("rbf", "poly"):
        return True  # the caller's own values define the kernel
    block = rows.in_memory().whole.take(np.array(conflict.rows))
    columns = used_columns(block.X)
    X = dense(block.X[:, columns]).astype(np.float64)
    if kernel.kind == "rbf":  # distinct rows have independent images
        return kernel.gamma == 0 or bool((X[0] == X).all())
    exact = exact_values(X, rows.source.places[columns])
    K = (
        Fraction(kernel.gamma) * (exact @ exact.T) + Fraction(float(kernel.coef0))
    ) ** kernel.degree
    return not (K @ (np.array(conflict.weights) * rows.sides[block.codes].astype(object))).any()


def kernel_mistake_bound(
    X: Any,
    y: Any,
    *,
    kernel: Any = "rbf",
    degree: int = 3,
    gamma: float | str = "scale",
    coef0: float = 0.0,
    fit_intercept: bool = True,
    numbers: str = "auto",
    time_limit: float | None = None,
) -> MistakeBound:
    """`mistake_bound` for a `KernelPerceptron` with these parameters, on up to 5,000 rows.

    The bound holds if the kernel is positive semi-definite and its computed values are right to
    rounding. `fit_intercept=False` leaves out the constant 1.

    Raises
    ------
    NotSeparable
        If no separator exists. A precomputed or callable kernel is taken at the values it gives.
    Undecided
        If the rounding of the kernel matrix hides the margin or the conflict.

    Examples
    --------
    >>> xor = [[-1, -1], [-1, 1], [1, -1], [1, 1]], [0, 1, 1, 0]
    >>> round(kernel_mistake_bound(*xor, kernel="poly", degree=2, gamma=1, coef0=1).bound, 6)
    5.0
    """
    if not callable(kernel) and kernel not in KERNELS:
        raise ValueError(f"kernel must be one of {KERNELS} or a function, not {kernel!r}.")
    if kernel == "linear":
        return mistake_bound(
            X, y, fit_intercept=fit_intercept, numbers=numbers, time_limit=time_limit
        )
    budget, rows = Budget(time_limit), two_class_task(as_source(X, y, numbers), fit_intercept)
    block = rows.in_memory().whole
    if len(block) > MOST_ROWS:
        raise ValueError(f"A kernel's bound takes up to {MOST_ROWS:,} rows, not {len(block):,}.")
    data = block.X.astype(np.float64)
    function = Kernel(kernel, degree, resolve_gamma(gamma, data), coef0)
    K = dense(data) if kernel == "precomputed" else function(data, data)
    if K.shape != (len(K), len(K)) or not np.allclose(K, K.T):
        raise ValueError("The kernel matrix must be square and symmetric.")
    signs = rows.sides[block.codes]
    G = (K + fit_intercept) * np.outer(signs, signs)
    doubt = np.abs(G).max() * relative_error(rows.n_features) * (degree + 1) + np.abs(K - K.T).max()
    margin = _bracket(G, doubt, budget) if G.any() else None
    if margin is None:
        # Weights cancel the signed rows of K exactly when they cancel them in feature space.
        conflict = decide(two_class_task(as_source(K, y, numbers), fit_intercept), budget).conflict
        if conflict and _holds_unrounded(conflict, rows, function):
            raise NotSeparable(conflict)
        raise Undecided("Undecided: the margin is below the rounding of the kernel's values.")
    geometry = Geometry(Fraction(G.diagonal().max()) + Fraction(2 * doubt), margin)
    return bound_result(geometry, geometry.bound, "Both are measured in the kernel's feature space")
