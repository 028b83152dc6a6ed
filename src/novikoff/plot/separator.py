"""`boundary`: which separator to draw, for whatever model a caller gives."""

from fractions import Fraction
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from novikoff.core.budget import Budget
from novikoff.core.rows.augmented import AugmentedRows
from novikoff.core.rows.block import is_dense
from novikoff.core.rows.tasks import Task, two_class_task
from novikoff.plot.plane import draw_plane
from novikoff.plot.regions import draw_regions
from novikoff.plot.widest import draw_widest, find_widest
from novikoff.reading.inputs import as_source
from novikoff.separable.propose.squared_hinge import minimise_squared_hinge
from novikoff.separable.prove.decide import decide
from novikoff.separable.prove.hyperplane import Hyperplane, Vector, vector_of
from novikoff.separable.prove.margin import Geometry

MOST_FITTED_ROWS = 20_000


def _is_linear_estimator(model: Any) -> bool:
    """Whether `coef_` is one hyperplane in the columns as given. A wrapper may recode them."""
    return hasattr(model, "coef_") and model.coef_.shape[0] == 1 and not hasattr(model, "estimator")


def _check_width(n_weights: int, task: Task) -> None:
    if n_weights != task.n_features:
        raise ValueError(f"The model is not one for {task.n_features} columns.")


def _estimator_vector(model: Any, task: Task) -> Vector:
    coef = model.coef_ if is_dense(model.coef_) else model.coef_.toarray()
    _check_width(coef.shape[1], task)
    return vector_of(np.append(coef, model.intercept_))


def _hyperplane_vector(hyperplane: Hyperplane, task: Task) -> Vector:
    _check_width(len(hyperplane.coef), task)
    weights = [*hyperplane.coef, hyperplane.intercept]
    return {j: Fraction(weight) for j, weight in enumerate(weights)}


def _draw_model(ax: Axes | None, task: Task, vector: Vector, model: object) -> Axes:
    title = type(model).__name__
    removed = getattr(model, "removed_rows", None)
    if removed:
        return draw_plane(
            ax, task, vector, title, show_margin=False, marked=removed, marked_label="removed rows"
        )
    support = getattr(model, "support_", ())
    return draw_plane(
        ax, task, vector, title, show_margin=True, marked=support, marked_label="support rows"
    )


def _least_squared_hinge(task: Task) -> Vector:
    block = task.sample(MOST_FITTED_ROWS)
    signs = task.sides[block.codes].astype(float)
    ones = np.ones(len(block))
    design = AugmentedRows(block.X, task.fit_intercept, ones)
    w, _, _ = minimise_squared_hinge(design, signs, ones, b=1, tol=1e-8, max_iter=50)
    return vector_of(w)


def _draw_best(ax: Axes | None, task: Task) -> Axes:
    verdict = decide(task, Budget())
    if verdict.conflict is None:
        return draw_widest(ax, task, find_widest(task, Geometry.of(task, verdict, Budget())))
    return draw_plane(
        ax,
        task,
        _least_squared_hinge(task),
        "Not separable",
        show_margin=False,
        marked=verdict.conflict.rows,
        marked_label="conflict",
    )


def boundary(
    X: Any,
    y: Any,
    model: Any = None,
    *,
    ax: Axes | None = None,
    fit_intercept: bool = True,
    numbers: str = "auto",
) -> Axes:
    """Draw the data, a hyperplane, its margin band and its support rows.

    In more than two columns one axis is the hyperplane's normal, so that no row changes sides.

    Parameters
    ----------
    X : array, sparse matrix or frame of shape (n_rows, n_features)
        The rows. Of more than 2,000, a sample is drawn. A frame's text columns are one-hot coded.
    y : array of shape (n_rows,)
        Two distinct labels, of which the larger is the positive class. With a fitted model in one
        or two columns, there may be more.
    model : estimator or result, default=None
        A fitted estimator, or a result with a hyperplane. One that is not linear is drawn as its
        regions. None stands for the widest separator or, if none exists, the plane of least
        squared hinge loss.
    ax : matplotlib.axes.Axes, default=None
        Where to draw. None makes a new figure.
    fit_intercept : bool, default=True
        If false, the hyperplane passes through the origin.
    numbers : {"auto", "binary"}, default="auto"
        "auto" reads a column as decimals where all its values spell short ones, so that
        0.1 + 0.2 = 0.3. "binary" takes every float at its exact binary value.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    See Also
    --------
    conflict : For data that has no separator.
    """
    source = as_source(X, y, numbers)
    linear = _is_linear_estimator(model)
    if hasattr(model, "predict") and not linear:
        return draw_regions(ax, source, X, model)

    task = two_class_task(source, fit_intercept)
    if linear:
        return _draw_model(ax, task, _estimator_vector(model, task), model)
    hyperplane = getattr(model, "hyperplane", model)  # a result holds one, unless none exists
    if hyperplane is not None:
        return _draw_model(ax, task, _hyperplane_vector(hyperplane, task), model)
    return _draw_best(ax, task)
