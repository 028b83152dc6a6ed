"""The rows with one hyperplane."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Polygon

from novikoff.core.rows.tasks import Task
from novikoff.core.types import Array
from novikoff.core.words import figure_below
from novikoff.plot import style
from novikoff.plot.geometry import chord, clipped, fix_view
from novikoff.plot.scene import Line, Positions, Scene, View
from novikoff.separable.prove.hyperplane import SideTest, Vector

THINNEST_MARGIN = 60  # a margin so many times below the largest score cannot be seen
MOST_TICKS = 2  # on each side of a logarithmic axis


def _unit_weights(task: Task, vector: Vector) -> Array:
    """In floats, and scaled so that a score is a distance. The intercept is last."""
    w = SideTest.of(task, vector).w
    length = float(np.hypot.reduce(w[:-1], initial=0))
    return w / (length or 1)


def reach_of(task: Task, vector: Vector) -> float:
    """The distance from a hyperplane to the nearest row; negative if that is on the wrong side."""
    return float(task.lowest(_unit_weights(task, vector), 1).scores[0])


def _use_log_scale(ax: Axes, margin: float, largest: float) -> None:
    """Make the axis of scores linear up to about the margin, and logarithmic beyond it."""
    threshold = 10.0 ** np.ceil(np.log10(margin))
    ax.set_xscale("symlog", linthresh=threshold)
    decades = np.arange(np.log10(threshold), np.log10(largest) + 1e-9)
    stride = max(1, math.ceil(len(decades) / MOST_TICKS))
    positive = 10.0 ** decades[::-stride]  # from the largest down
    if len(positive) > 1 and positive[-1] == threshold:  # its label would touch that of 0
        positive = positive[:-1]
    ticks = [*-positive, 0, *positive]
    ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks], size="small")


def _edge_on_view(ax: Axes, scene: Scene, w: Array, margin: float) -> View:
    """The first axis is the hyperplane's normal, so that no row changes sides."""
    scores = scene.X @ w[:-1] + w[-1]
    largest = np.abs(scores).max()
    x_name = "distance from the hyperplane"
    if 0 < margin < largest / THINNEST_MARGIN:
        _use_log_scale(ax, margin, largest)
        x_name += ", log scale"
    points = np.c_[scores, scene.heights(across=w[:-1])]
    return View(points, x_name, "widest spread along the hyperplane")


def _draw_band(ax: Axes, box: Array, line: Line, margin: float) -> None:
    above_lower_edge = clipped(box, line.normal, line.level - margin)
    band = clipped(above_lower_edge, -line.normal, -line.level - margin)
    if len(band) > 0:
        patch = Polygon(band, facecolor=style.GREY, alpha=0.22, linewidth=0, zorder=1)
        style.tag(ax.add_patch(patch), "margin", f"margin ±{figure_below(margin, 4)}")


def draw_plane(
    ax: Axes | None,
    task: Task,
    vector: Vector,
    title: str,
    *,
    show_margin: bool,
    marked: Positions = (),
    marked_label: str = "",
) -> Axes:
    """The `marked` rows get rings. A margin is drawn only if every row is on its own side."""
    ax = style.new_axes(ax)
    scene = Scene.of(task, marked)
    w = _unit_weights(task, vector)
    margin = reach_of(task, vector) if show_margin else 0.0
    if scene.flat:
        view = scene.own_view()
        line = Line.in_own_view(w[:-1], w[-1])
    else:
        view = _edge_on_view(ax, scene, w, margin)
        line = Line.at_zero_score()

    scene.scatter(ax, view.points)
    scene.ring(ax, view.points, marked_label)
    box = fix_view(ax)
    x, y = chord(box, line.normal, line.level).T
    (hyperplane,) = ax.plot(x, y, color=style.ink(), linewidth=1.2, zorder=1.5)
    style.tag(hyperplane, "hyperplane", "hyperplane")
    if margin > 0:
        _draw_band(ax, box, line, margin)
    return scene.finish(ax, title, view)
