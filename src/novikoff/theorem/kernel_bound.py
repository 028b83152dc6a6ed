"""Novikoff's bound in a kernel's feature space."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from novikoff.core.budget import Budget
from novikoff.core.errors import NotSeparable, Undecided
from novikoff.core.rows.block import dense, used_columns
from novikoff.core.rows.tasks import Task, two_class_task
from novikoff.core.types import Matrix
from novikoff.perceptron.dual import KERNELS, Kernel, resolve_gamma
from novikoff.reading.inputs import as_source
from novikoff.separable.propose.nnls import Projector
from novikoff.separable.prove.conflict import Conflict
from novikoff.separable.prove.decide import decide
from novikoff.separable.prove.margin import Geometry, Margin
from novikoff.separable.prove.numbers import exact_values, root_bracket
from novikoff.separable.prove.rounding import relative_error, sum_error
from novikoff.theorem.bounds import MistakeBound, bound_result, mistake_bound
from novikoff.theorem.kernel_values import Enclosure, kernel_matrix

MOST_ROWS = 5000


def _checked_kernel(
    kind: str | Callable[..., Matrix], degree: int, gamma: float | str, coef0: float, X: Matrix
) -> Kernel:
    """The error bounds hold for the parameters that `KernelPerceptron` allows."""
    if kind not in ("rbf", "poly"):
        return Kernel(kind, degree=1, gamma=1.0, coef0=0.0)
    resolved = resolve_gamma(gamma, X)
    if not 0 <= resolved < np.inf:
        raise ValueError(f"gamma must be a finite number from 0 up, not {resolved}.")
    if kind == "rbf":
        return Kernel(kind, degree=1, gamma=resolved, coef0=0.0)
    if not (degree >= 0 and float(degree).is_integer()):
        raise ValueError(f"degree must be a whole number from 0 up, not {degree!r}.")
    return Kernel(kind, int(degree), resolved, float(coef0))


def _gram_matrix(K: Enclosure, task: Task) -> Enclosure:
    """The products of the signed rows in feature space."""
    signs = task.sides[task.in_memory().whole.codes]
    G = (K.values + float(task.fit_intercept)) * np.outer(signs, signs)
    return Enclosure(G, K.errors + np.abs(G) * 2.0**-52)


def _bracket(gram: Enclosure, budget: Budget) -> Margin | None:
    """γ for every Gram matrix within the enclosure, or None if it might be 0."""
    G, scale = gram.values, np.abs(gram.values).max()
    if not gram.errors.max() < np.inf or not scale:
        return None
    values, vectors = np.linalg.eigh(G / scale)
    with np.errstate(over="ignore"):
        eigenvalue_error = gram.errors.sum(axis=1).max() / scale
    if values[0] < -1e-8 * values[-1] - eigenvalue_error:
        raise ValueError("The kernel is not positive semi-definite, so it has no feature space.")
    image = np.c_[vectors * np.sqrt(np.maximum(values, 0)), np.ones(len(G))]
    solver = Projector(np.eye(1, len(G) + 1, len(G))[0], len(G))
    solver.run(np.ascontiguousarray(image), lambda: 1e-10 * solver.residual[-1], budget)
    weights, part = solver.weights, G[:, solver.ids]
    with np.errstate(over="ignore", invalid="ignore"):
        inherited = gram.errors[:, solver.ids] @ weights * (1 + relative_error(len(weights)))
        errors = sum_error(np.abs(part) @ weights, len(weights)) + inherited
        low, high = part @ weights - errors, part @ weights + errors
    if not (low.min() > 0 and high.max() < np.inf):
        return None
    pairs = zip(weights.tolist(), high[solver.ids].tolist())
    length = root_bracket(sum((Fraction(a) * Fraction(b) for a, b in pairs), Fraction(0)))[1]
    return Margin(Fraction(low.min()) / length, length / sum(map(Fraction, weights.tolist())), {})


def _holds_unrounded(conflict: Conflict, task: Task, kernel: Kernel) -> bool:
    """Whether a conflict in the computed kernel matrix is also one in the feature space."""
    if kernel.kind not in ("rbf", "poly"):
        return True  # the caller's own values define the kernel
    block = task.in_memory().whole.take(np.array(conflict.rows))
    columns = used_columns(block.X)
    X = dense(block.X[:, columns]).astype(np.float64)
    if kernel.kind == "rbf":  # distinct rows have independent images
        return kernel.gamma == 0 or bool((X[0] == X).all())
    exact = exact_values(X, task.source.decimals[columns])
    K = (Fraction(kernel.gamma) * (exact @ exact.T) + Fraction(kernel.coef0)) ** kernel.degree
    return not (K @ (np.array(conflict.weights) * task.sides[block.codes].astype(object))).any()


def kernel_mistake_bound(
    X: Any,
    y: Any,
    *,
    kernel: str | Callable[..., Matrix] = "rbf",
    degree: int = 3,
    gamma: float | str = "scale",
    coef0: float = 0.0,
    fit_intercept: bool = True,
    numbers: str = "auto",
    time_limit: float | None = None,
) -> MistakeBound:
    """`mistake_bound` for a `KernelPerceptron` with these parameters, on up to 5,000 rows.

    The bound holds if the kernel is positive semi-definite, as "rbf" always is and "poly" is with
    `coef0` ≥ 0. For these two, R and γ allow for all the rounding in the kernel's values: they
    hold for the exact kernel of the rows as `numbers` reads them, with `gamma` and `coef0` at
    their float values. A precomputed or callable kernel is taken at the values it gives.

    Parameters
    ----------
    X : array, sparse matrix or frame of shape (n_rows, n_features)
        The rows. A frame's text columns are one-hot coded.
    y : array of shape (n_rows,)
        Two distinct labels. The larger is the positive class.
    kernel : {"rbf", "linear", "poly", "precomputed"} or callable, default="rbf"
        exp(−gamma·‖a − b‖²); a·b; (gamma·a·b + coef0)^degree; X itself as the kernel matrix; or
        a function of two matrices that gives a value for each pair of their rows.
    degree : int, default=3
        The power of "poly".
    gamma : float, "scale" or "auto", default="scale"
        The factor in "rbf" and "poly". "auto" is 1/n_features, and "scale" that over X's variance.
    coef0 : float, default=0.0
        The constant in "poly".
    fit_intercept : bool, default=True
        Whether 1 is added to the kernel, as `KernelPerceptron` adds it.
    numbers : {"auto", "binary"}, default="auto"
        "auto" reads a column as decimals where all its values spell short ones, so that
        0.1 + 0.2 = 0.3. "binary" takes every float at its exact binary value.
    time_limit : float, default=None
        Seconds, after which `Undecided` is raised. None sets no limit.

    Returns
    -------
    MistakeBound
        R, γ and the bound, in the kernel's feature space.

    Raises
    ------
    NotSeparable
        If no separator exists.
    Undecided
        If the rounding of the kernel matrix hides the margin or the conflict.

    See Also
    --------
    mistake_bound : The bound in the rows' own space.
    KernelPerceptron : The learner that it bounds.

    References
    ----------
    M. A. Aizerman, E. M. Braverman and L. I. Rozonoer, "Theoretical foundations of the potential
    function method in pattern recognition learning", Automation and Remote Control 25, 1964.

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
    budget, task = Budget(time_limit), two_class_task(as_source(X, y, numbers), fit_intercept)
    block = task.in_memory().whole
    if len(block) > MOST_ROWS:
        raise ValueError(f"A kernel's bound takes up to {MOST_ROWS:,} rows, not {len(block):,}.")
    data, decimals = block.X.astype(np.float64), task.source.decimals
    function = _checked_kernel(kernel, degree, gamma, coef0, data)
    K = kernel_matrix(function, data, decimals)
    gram = _gram_matrix(K, task)
    margin = _bracket(gram, budget)
    if margin is None:
        # Weights cancel the signed rows of K exactly when they cancel them in feature space.
        images = task.source if kernel == "precomputed" else as_source(K.values, y, numbers)
        conflict = decide(two_class_task(images, fit_intercept), budget).conflict
        if conflict and _holds_unrounded(conflict, task, function):
            raise NotSeparable(conflict)
        raise Undecided("Undecided: the margin is below the rounding of the kernel's values.")
    diagonal = zip(gram.values.diagonal().tolist(), gram.errors.diagonal().tolist())
    geometry = Geometry(max(Fraction(value) + Fraction(error) for value, error in diagonal), margin)
    return bound_result(geometry, geometry.bound, facts=None)
