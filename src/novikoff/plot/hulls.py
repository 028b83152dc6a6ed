"""A conflict: its rows, their hulls, and the point that the hulls share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.patches import Polygon
from matplotlib.transforms import Bbox
from scipy.spatial import ConvexHull, QhullError

from novikoff._base.budget import Budget
from novikoff._base.types import Array
from novikoff.plot import style
from novikoff.plot.scene import Scene, frame, main_directions
from novikoff.proofs.conflict import Conflict
from novikoff.proofs.decide import decide
from novikoff.rows.block import dense
from novikoff.rows.inputs import as_source
from novikoff.rows.tasks import Task, two_class_task

MOST_NUMBERED = 12


def _outline(points: Array) -> Array:
    try:
        return points[ConvexHull(points).vertices]
    except QhullError:  # they lie on one line
        return points[np.lexsort(points.T)[[0, -1]]]


def _number(ax: Any, points: Array, labels: list[str]) -> None:
    """Put each label on a side of its point where it covers no hull edge, marked point or label."""
    ax.figure.draw_without_rendering()
    dots = ax.figure.dpi / 72
    taken = [Bbox([p - 5 * dots, p + 5 * dots]) for p in ax.transData.transform(points)]
    edges = [patch.get_transform().transform_path(patch.get_path()) for patch in ax.patches]
    sides = [(1, 1), (-1, 1), (1, -1), (-1, -1), (1.5, 0), (-1.5, 0), (0, 1.5), (0, -1.5)]
    for point, label in zip(points, labels):
        for dx, dy in [(x * far, y * far) for far in (6, 12, 20) for x, y in sides]:
            text = ax.annotate(
                label, point, (dx, dy), textcoords="offset points", fontsize="small",
                ha=["center", "left", "right"][int(np.sign(dx))],
                va=["center", "bottom", "top"][int(np.sign(dy))],
            )  # fmt: skip
            box = text.get_window_extent()
            crossed = any(edge.intersects_bbox(box, filled=False) for edge in edges)
            if not (crossed or box.count_overlaps(taken)) and all(
                ax.bbox.contains(*c) for c in box.corners()
            ):
                taken.append(box)
                break
            text.remove()


def draw_conflict(ax: Any, task: Task, found: Conflict, name: Callable[[int], int] = int) -> Any:
    ax, scene = style.new_axes(ax), Scene.of(task, found.rows)
    places = np.flatnonzero(scene.marked)[np.argsort(scene.block.positions[scene.marked])]
    if task.n_features <= 2:
        points, x_name, y_name = scene.own_axes()
        if task.n_features == 1:
            points, y_name = np.c_[dense(scene.X), np.zeros(len(points))], ""
            ax.set_yticks([])
    else:  # any linear map keeps a shared point shared
        peaks = np.where(task.peaks[:-1] > 0, task.peaks[:-1], 1)
        X = scene.X / peaks if not task.source.sparse else scene.X
        points = X @ main_directions(X[places] if len(places) > 2 else X, count=2)
        x_name, y_name = "first direction of spread", "second direction of spread"
    scene.scatter(ax, points, faint=len(points) > 2 * len(places))
    sides, weights = scene.sides[places], np.array([float(w) for w in found.weights])
    for k, side in enumerate((-1, 1)):
        corners = points[places[sides == side]]
        look = {"color": style.COLOURS[k], "zorder": 2.5}
        ax.scatter(*corners.T, s=30, marker=style.MARKERS[k], linewidths=0, **look)
        corners = corners if task.fit_intercept else np.vstack([corners, [0, 0]])
        if len(corners) > 1:
            hull = Polygon(_outline(corners), linewidth=1.4, linestyle=["-", "--"][k], zorder=1)
            hull.set(edgecolor=style.COLOURS[k], facecolor=(style.COLOURS[k], 0.12))
            style.named(ax.add_patch(hull), f"hull-{k}")
    scene.ring(ax, points, "conflict")
    total = max(weights[sides > 0].sum(), weights[sides < 0].sum())
    shared = (weights * (sides > 0)) @ points[places] / total
    star = ax.scatter(*shared, s=110, marker="*", color=style.ink(), linewidths=0, zorder=4)
    style.named(star, "shared", "shared point")
    frame(ax)
    style.finish(ax, "The hulls of the two classes meet", x_name, y_name, scene.note)
    if len(places) <= MOST_NUMBERED:
        _number(ax, points[places], [str(name(row)) for row in found.rows])
    return ax


def conflict(
    X: Any, y: Any, *, ax: Any = None, fit_intercept: bool = True, numbers: str = "auto"
) -> Any:
    """Draw a conflict's rows, numbered from 0, and the point that both classes' hulls share."""
    rows = two_class_task(as_source(X, y, numbers), fit_intercept)
    found = decide(rows, Budget()).conflict
    if found is None:
        raise ValueError("The data is separable, so it has no conflict; use plot.boundary.")
    return draw_conflict(ax, rows, found)
