"""A conflict: its rows, their hulls, and the point that the hulls share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Polygon

from novikoff.core.budget import Budget
from novikoff.core.rows.block import dense
from novikoff.core.rows.tasks import Task, two_class_task
from novikoff.core.types import Array
from novikoff.plot import style
from novikoff.plot.geometry import fix_view, outline
from novikoff.plot.labels import label_points
from novikoff.plot.scene import SIDES, Scene, View, main_directions
from novikoff.reading.inputs import as_source
from novikoff.separable.prove.conflict import Conflict
from novikoff.separable.prove.decide import decide

MOST_NUMBERED = 12


def _linear_view(scene: Scene, indices: Array) -> View:
    """Any linear map keeps a shared point shared. This one spreads out the rows at `indices`."""
    task, X = scene.task, scene.X
    if task.n_features == 1:
        return View(np.c_[dense(X), np.zeros(len(scene.block))], scene.column_name(0), "")
    if scene.flat:
        return scene.own_view()
    if not task.source.sparse:
        peaks = task.peaks[:-1]
        X = X / np.where(peaks > 0, peaks, 1)
    spanning = X[indices] if len(indices) > 2 else X  # two rows have only one direction
    points = X @ main_directions(spanning, count=2)
    return View(points, "first direction of spread", "second direction of spread")


def _draw_hull(ax: Axes, corners: Array, k: int, *, with_origin: bool) -> None:
    """The conflict's rows of the k-th side, and their hull."""
    colour = style.colour(k)
    x, y = corners.T
    ax.scatter(x, y, s=30, marker=style.marker(k), linewidths=0, color=colour, zorder=2.5)
    if with_origin:
        corners = np.vstack([corners, [0, 0]])
    if len(corners) > 1:
        hull = Polygon(outline(corners), linewidth=1.4, linestyle=style.LINE_STYLES[k], zorder=1)
        hull.set(edgecolor=colour, facecolor=(colour, 0.12))
        style.tag(ax.add_patch(hull), f"hull-{k}")


def _draw_shared_point(ax: Axes, corners: Array, sides: Array, found: Conflict) -> None:
    weights = np.array([float(weight) for weight in found.weights])
    # The two totals differ only without an intercept, where the origin takes up the difference.
    total = max(weights[sides > 0].sum(), weights[sides < 0].sum())
    x, y = np.where(sides > 0, weights, 0) @ corners / total
    star = ax.scatter(
        x, y, s=420, marker="*", facecolors="none", edgecolors=style.ink(), zorder=1.9
    )
    star.set_linewidth(0.9)
    style.tag(star, "shared", "shared point")


def draw_conflict(
    ax: Axes | None, task: Task, found: Conflict, name: Callable[[int], int] = int
) -> Axes:
    """`name` numbers a row for the reader."""
    ax = style.new_axes(ax)
    scene = Scene.of(task, found.rows)
    in_input_order = np.argsort(scene.block.positions[scene.marked])  # as the conflict lists them
    indices = np.flatnonzero(scene.marked)[in_input_order]
    view = _linear_view(scene, indices)
    if task.n_features == 1:
        ax.set_yticks([])

    scene.scatter(ax, view.points, faint=len(view.points) > 2 * len(indices))
    corners, sides = view.points[indices], scene.sides[indices]
    for k, side in enumerate(SIDES):
        _draw_hull(ax, corners[sides == side], k, with_origin=not task.fit_intercept)
    scene.ring(ax, view.points, "conflict")
    _draw_shared_point(ax, corners, sides, found)
    fix_view(ax)
    scene.finish(ax, "The hulls of the two classes meet", view)
    if len(indices) <= MOST_NUMBERED:
        label_points(ax, corners, [str(name(row)) for row in found.rows])
    return ax


def conflict(
    X: Any, y: Any, *, ax: Axes | None = None, fit_intercept: bool = True, numbers: str = "auto"
) -> Axes:
    """Draw a conflict's rows, numbered from 0, and the point that both classes' hulls share.

    In more than two columns, the axes are the directions in which those rows spread most.

    Parameters
    ----------
    X : array, sparse matrix or frame of shape (n_rows, n_features)
        The rows. A frame's text columns are one-hot coded.
    y : array of shape (n_rows,)
        Two distinct labels. The larger is the positive class.
    ax : matplotlib.axes.Axes, default=None
        Where to draw. None makes a new figure.
    fit_intercept : bool, default=True
        If false, a separator must pass through the origin, which is then a corner of both hulls.
    numbers : {"auto", "binary"}, default="auto"
        "auto" reads a column as decimals where all its values spell short ones, so that
        0.1 + 0.2 = 0.3. "binary" takes every float at its exact binary value.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Raises
    ------
    ValueError
        If the data is separable, and so has no conflict.

    See Also
    --------
    boundary : For data that has a separator.
    """
    task = two_class_task(as_source(X, y, numbers), fit_intercept)
    found = decide(task, Budget()).conflict
    if found is None:
        raise ValueError("The data is separable, so it has no conflict; use plot.boundary.")
    return draw_conflict(ax, task, found)
