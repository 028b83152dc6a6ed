"""Freund and Schapire's bound (1999), which needs no separator."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from novikoff.core.budget import Budget
from novikoff.core.rows.augmented import AugmentedRows
from novikoff.core.rows.constraints import Constraints
from novikoff.core.rows.tasks import two_class_task
from novikoff.core.shown import Shown
from novikoff.core.types import Array
from novikoff.core.words import count_above, figure, figure_above
from novikoff.reading.inputs import as_source
from novikoff.separable.prove.hyperplane import vector_of
from novikoff.separable.prove.margin import length_above, squared_radius
from novikoff.separable.prove.numbers import float_above, root_bracket
from novikoff.separable.prove.rounding import relative_error, score_error
from novikoff.theorem.rule import exact_vector


@dataclass(frozen=True, repr=False)
class OnePassBound(Shown):
    """The answer of `one_pass_bound`.

    Attributes
    ----------
    radius : float
        R = max ‖z‖, from above.
    margin : float
        The margin g that the rows are measured against.
    deviation : float
        D, by how much they fall short of it.
    bound : float
        ((R + D)/g)², from above.
    """

    radius: float
    margin: float
    deviation: float
    bound: float

    def __repr__(self) -> str:
        return (
            f"At most {count_above(self.bound)} mistakes in one pass, "
            f"from R = {figure_above(self.radius)}, g = {figure(self.margin)} "
            f"and D = {figure_above(self.deviation)}."
        )


def _best_vector(constraints: Constraints, radius: float, budget: Budget) -> Array:
    """With v = u/g, the root of the bound is R‖v‖ + ‖max(0, 1 − Zv)‖, which is convex."""
    from scipy.optimize import minimize

    block = constraints.in_memory().whole
    rows, signs = (
        AugmentedRows(block.X, constraints.fit_intercept),
        constraints.sides[block.codes],
    )

    def root_and_gradient(v: Array) -> tuple[float, Array]:  # v is in units of 1/R
        budget.spend()
        gaps = np.maximum(1 - signs * rows.times(v / radius), 0)
        length, deviation = np.linalg.norm(v), np.linalg.norm(gaps)
        pull = rows.transposed_times(signs * gaps / (deviation or 1)) / radius
        return float(length + deviation), v / (length or 1) - pull

    start = rows.transposed_times(signs / len(signs)) / radius
    v = minimize(root_and_gradient, start, jac=True, method="L-BFGS-B").x
    if not v.any():
        v[0] = 1e-9  # any direction will do
    return np.asarray(v / radius)


def one_pass_bound(
    X: Any,
    y: Any,
    *,
    coef: Any = None,
    intercept: Any = None,
    margin: float | None = None,
    fit_intercept: bool = True,
    numbers: str = "auto",
    time_limit: float | None = None,
) -> OnePassBound:
    """Bound the mistakes of one pass from zero, in any order, on data that need not be separable.

    For a unit vector u and a margin g > 0 they number at most ((R + D)/g)², where
    D² = Σ max(0, g − z·u)².

    Parameters
    ----------
    X : array, sparse matrix or frame of shape (n_rows, n_features)
        The rows. A frame's text columns are one-hot coded.
    y : array of shape (n_rows,)
        Two distinct labels. The larger is the positive class.
    coef : array of shape (n_features,), default=None
        The direction of u. If neither it nor `margin` is given, the best pair is searched for.
    intercept : float, default=None
        The last entry of that direction. None stands for zero.
    margin : float, default=None
        g, which must be given with a direction.
    fit_intercept : bool, default=True
        If false, hyperplanes pass through the origin.
    numbers : {"auto", "binary"}, default="auto"
        "auto" reads a column as decimals where all its values spell short ones, so that
        0.1 + 0.2 = 0.3. "binary" takes every float at its exact binary value.
    time_limit : float, default=None
        Seconds, after which `Undecided` is raised. None sets no limit.

    Returns
    -------
    OnePassBound
        R, g, D and the bound.

    See Also
    --------
    mistake_bound : The bound for any number of passes over separable data.

    References
    ----------
    Y. Freund and R. E. Schapire, "Large margin classification using the perceptron algorithm",
    Machine Learning 37, 1999.

    Examples
    --------
    >>> round(one_pass_bound([[-3], [1], [3]], [0, 0, 1], coef=[1], margin=3).bound, 3)
    5.7
    """
    budget, task = Budget(time_limit), two_class_task(as_source(X, y, numbers), fit_intercept)
    radius = root_bracket(squared_radius(task))[1]
    if coef is None and margin is None and intercept is None:
        v = _best_vector(task, float_above(radius) or 1.0, budget)
    else:
        u = np.array(exact_vector(task, coef, intercept, False), dtype=np.float64)
        if margin is None or not (0 < margin < np.inf and u.any()):
            raise ValueError("Give both a direction that is not zero and a margin above 0.")
        v = u / np.hypot.reduce(u) / margin
    gaps = 1 - task.in_memory().scores(task.sides, v)
    gaps = np.maximum(gaps + (score_error(v, task.peaks) + relative_error(0) * np.abs(gaps)), 0)
    squares = float(gaps @ gaps) * (1 + relative_error(len(gaps)))
    if not (np.isfinite(squares) and np.isfinite(v).all() and v.any()):
        raise ValueError("The scores overflow; scale the columns, or choose another margin.")
    length, hinge = length_above(vector_of(v)), root_bracket(Fraction(squares))[1]
    figures = radius, 1 / length, hinge / length, (radius * length + hinge) ** 2
    return OnePassBound(*map(float_above, figures))
