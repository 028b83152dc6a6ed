"""A run as a GIF."""

import os

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.patches import Polygon
from PIL import Image

from novikoff.core.atomic import atomic_write
from novikoff.plot import style
from novikoff.plot.geometry import chord, clipped, fix_view
from novikoff.plot.moments import Moment, moment_of, wrong_sentence
from novikoff.plot.scene import SIDES, SPREAD_AXIS, Line, Scene, View
from novikoff.theorem.steps import Step
from novikoff.theorem.trace import Trace

MOST_POINTS = 500
LAST_FRAME_MILLISECONDS = 2000


class _Stage:
    """The rows, the hyperplane, its sides and the marks, drawn once and then moved."""

    def __init__(self, ax: Axes, scene: Scene) -> None:
        self.scene = scene
        if scene.flat:
            self.view = scene.own_view()
        else:
            extremes = np.resize([-1, 1], len(scene.block))  # so that the view fits any step
            points = np.c_[extremes, scene.heights()]
            self.view = View(points, "score, as a share of the largest", SPREAD_AXIS)
        self.classes = scene.scatter(ax, self.view.points)
        self.box = fix_view(ax)
        (self.hyperplane,) = ax.plot([], [], color=style.ink())
        style.tag(self.hyperplane, "hyperplane", "hyperplane")
        self.rings = ax.scatter([], [], s=190, facecolors="none", edgecolors=style.ink(), zorder=3)
        style.tag(self.rings, "marked", "last mistake")
        size = 70 if len(scene.block) < 60 else 30
        self.crosses = ax.scatter([], [], s=size, marker="x", c=style.RED, linewidths=1, zorder=2.5)
        style.tag(self.crosses, "wrong", "now wrong")
        self.tints = []
        for k, name in enumerate(("negative", "positive")):
            tint = Polygon(self.box, facecolor=style.colour(k), alpha=0.15, linewidth=0, zorder=0)
            style.tag(ax.add_patch(tint), f"{name}-side")
            self.tints.append(tint)

    def move_to(self, step: Step, moment: Moment) -> None:
        scene, points = self.scene, self.view.points
        coef, intercept = np.array(step.coef, dtype=float), float(step.intercept)
        if not scene.flat:
            scores = scene.X @ coef + intercept
            points[:, 0] = scores / (np.abs(scores).max() or 1)
        has_own_line = scene.flat or not coef.any()
        line = Line.in_own_view(coef, intercept) if has_own_line else Line.at_zero_score()
        for marks, tint, side in zip(self.classes, self.tints, SIDES):
            marks.set_offsets(points[scene.sides == side])
            corners = clipped(self.box, side * line.normal, side * line.level)
            tint.set_xy(corners)
            is_tied = not coef.any() and not intercept
            tint.set_visible(len(corners) > 2 and not is_tied)
        self.hyperplane.set_data(*chord(self.box, line.normal, line.level).T)
        self.rings.set_offsets(points[scene.mask_of(step.rows)])
        self.crosses.set_offsets(points[moment.wrong])


def _title(trace: Trace, step: Step, moment: Moment, scene: Scene) -> str:
    """Always of three lines, so that the frames keep one layout."""
    title = f"Update {step.step:,} of {trace.n_updates:,}, epoch {step.epoch:,}"
    if moment.is_in_cycle:
        title += ", in a cycle that never ends"
    sight = moment.sight.value or "Each side has the tint of its predicted class."
    return f"{title}\n{wrong_sentence(moment, scene)}\n{sight}"


def _write_gif(path: str | os.PathLike[str], images: list[Image.Image], fps: float) -> None:
    first, *later = images
    durations = [1000 / fps] * len(later) + [LAST_FRAME_MILLISECONDS]
    with atomic_write(path) as file:
        first.save(file, "GIF", save_all=True, append_images=later, duration=durations, loop=0)


def animate(
    trace: Trace,
    path: str | os.PathLike[str],
    *,
    ax: Axes | None = None,
    fps: float = 3,
    frames: int = 60,
) -> Axes:
    """Write a run as a GIF, with a frame for each update.

    In one or two columns the hyperplane moves. In more, the rows move about a fixed hyperplane.
    Each side has the tint of the class that is predicted there, and wrong rows are crossed out.

    Parameters
    ----------
    trace : Trace
        A run with at least one update, from `novikoff.trace`.
    path : str or path-like
        The file to write.
    ax : matplotlib.axes.Axes, default=None
        Where to draw. None makes a new figure.
    fps : float, default=3
        Frames a second. The last frame stays for two seconds.
    frames : int, default=60
        The most frames, from 2 up. Those of a longer run are evenly spaced over its steps.

    Returns
    -------
    matplotlib.axes.Axes
        The axes, which show the last frame.

    See Also
    --------
    novikoff.trace : Makes the run.
    convergence : The run beside the proof.
    """
    if not trace.steps or not (fps > 0 and frames > 1):
        raise ValueError("An animation needs a run with an update, fps above 0, and 2 frames.")
    picks = np.unique(np.linspace(0, len(trace.steps) - 1, frames).round().astype(int))
    steps = [trace.steps[k] for k in picks]
    ax = style.new_axes(ax)
    scene = Scene.of(trace.details.task, [step.rows[0] for step in steps], most=MOST_POINTS)
    stage = _Stage(ax, scene)

    figure = style.figure_of(ax)
    own_canvas = figure.canvas
    camera = FigureCanvasAgg(figure)  # which takes the place of the figure's canvas
    images = []
    try:
        for step in steps:
            moment = moment_of(trace, scene, stage.box, step.step, [*step.coef, step.intercept])
            stage.move_to(step, moment)
            scene.finish(ax, _title(trace, step, moment, scene), stage.view)
            camera.draw()
            images.append(Image.fromarray(np.array(camera.buffer_rgba())).convert("RGB"))
    finally:
        figure.set_canvas(own_canvas)
    _write_gif(path, images, fps)
    return ax
