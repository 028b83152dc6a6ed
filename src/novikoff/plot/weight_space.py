"""The solution region, for two weights."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Polygon

from novikoff.core.types import Array
from novikoff.plot import style
from novikoff.plot.geometry import chord, clipped, fix_view
from novikoff.plot.scene import SIDES, Scene
from novikoff.theorem.trace import Trace, trace

MOST_WALLS = 200


def _draw_path(ax: Axes, path: Array) -> None:
    (line,) = ax.plot(*path.T, ".-", color=style.ink(), linewidth=0.8, markersize=4, zorder=3)
    style.tag(line, "path", "path")
    x, y = path[-1]
    star = ax.scatter(x, y, marker="*", s=130, color=style.ink(), zorder=4)
    style.tag(star, "end", "last weights")


def _widen_view(ax: Axes, path: Array, run: Trace, margin: float) -> None:
    """Take in some room about the origin, and a point well inside the region Zw ≥ margin."""
    room = 0.25 * (np.abs(path).max() or 1)
    ax.update_datalim([[-room, -room], [room, room], 1.5 * path[-1]])
    widest = run.details.envelope.widest
    if widest is not None and widest.margin > 0:
        ax.update_datalim([widest.u[:2] * 1.5 * margin / widest.margin])


def _draw_walls(ax: Axes, box: Array, scene: Scene) -> None:
    Z = scene.task.matrix(scene.block)[:, :2]
    for k, side in enumerate(SIDES):
        walls = [chord(box, z, 0) for z in Z[scene.sides == side] if z.any()]
        lines = LineCollection(
            walls, colors=style.colour(k), linewidths=0.9, linestyles=style.LINE_STYLES[k]
        )
        ax.add_collection(lines, autolim=False)
        style.tag(lines, f"walls-{k}", f"walls of {scene.class_labels[k]}")


def _region(box: Array, Z: Array, level: float) -> Array:
    """The part of the box where Zw ≥ level. Only the few walls that cut it are visited."""
    tolerance = 1e-12 * np.abs(Z).max() * np.abs(box).max()
    region = box
    for _ in range(len(Z)):
        lowest_by_wall = (region @ Z.T).min(axis=0, initial=np.inf)
        if lowest_by_wall.min() >= level - tolerance:
            break
        region = clipped(region, Z[lowest_by_wall.argmin()], level)
    return region


def _shade(ax: Axes, region: Array, *, gid: str, label: str, alpha: float) -> None:
    if len(region) > 0:
        patch = Polygon(region, facecolor=style.GREEN, alpha=alpha, linewidth=0)
        style.tag(ax.add_patch(patch), gid, label)


def solution_region(
    X: Any,
    y: Any,
    *,
    ax: Axes | None = None,
    margin: float = 1.0,
    fit_intercept: bool = True,
    numbers: str = "auto",
    **run: Any,
) -> Axes:
    """Draw weight space: a wall for each signed row, the cone Zw > 0, and the perceptron's path.

    Parameters
    ----------
    X : array, sparse matrix or frame of shape (n_rows, n_features)
        Rows that have two weights: one column and an intercept, or two columns and none.
    y : array of shape (n_rows,)
        Two distinct labels. The larger is the positive class.
    ax : matplotlib.axes.Axes, default=None
        Where to draw. None makes a new figure.
    margin : float, default=1.0
        Also shade the smaller region Zw ≥ margin, unless it is 0.
    fit_intercept : bool, default=True
        Whether the second weight is the intercept.
    numbers : {"auto", "binary"}, default="auto"
        "auto" reads a column as decimals where all its values spell short ones, so that
        0.1 + 0.2 = 0.3. "binary" takes every float at its exact binary value.
    **run : dict
        Further arguments for `novikoff.trace`, which makes the path, such as `coef_init` or
        `update_margin`.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    See Also
    --------
    boundary : A separator among the rows, and not among the weights.

    References
    ----------
    R. O. Duda, P. E. Hart and D. G. Stork (2001). Pattern Classification, 2nd edition, chapter 5.
    Wiley.
    """
    traced = trace(X, y, fit_intercept=fit_intercept, numbers=numbers, **run)
    task = traced.details.task
    n_weights = task.n_features + 1 if fit_intercept else task.n_features
    if n_weights != 2:
        raise ValueError(
            f"Weight space can be drawn for two weights, not {n_weights}; "
            "give one column, or two with fit_intercept=False."
        )
    ax = style.new_axes(ax)
    scene = Scene.of(task, most=MOST_WALLS)
    path = traced.details.path(traced.steps)[:, :2]
    _draw_path(ax, path)
    _widen_view(ax, path, traced, margin)
    box = fix_view(ax)
    _draw_walls(ax, box, scene)

    separable = traced.margin is not None
    if separable:
        every_row = task.sample(len(task))
        Z = np.unique(task.matrix(every_row)[:, :2], axis=0)
        _shade(ax, _region(box, Z, 0.0), gid="cone", label="Zw > 0", alpha=0.2)
        if margin > 0:
            _shade(ax, _region(box, Z, margin), gid="margin", label=f"Zw ≥ {margin:g}", alpha=0.45)

    return style.finish(
        ax,
        "The solution region" if separable else "The solution region is empty",
        x_name=f"weight of {scene.column_name(0)}",
        y_name="intercept" if fit_intercept else f"weight of {scene.column_name(1)}",
        note=scene.note,
    )
