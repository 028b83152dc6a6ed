"""A run as a GIF."""

import os

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from novikoff._base.atomic import atomic_write
from novikoff.plot import style
from novikoff.plot.geometry import chord, fix_view
from novikoff.plot.scene import SIDES, SPREAD_AXIS, Line, Scene, View
from novikoff.theorem.steps import Step
from novikoff.theorem.trace import Trace

MOST_POINTS = 500
LAST_FRAME_MILLISECONDS = 2000


class _Stage:
    """The rows, the hyperplane and the rings, drawn once and then moved for each step."""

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
        self.rings = ax.scatter([], [], s=130, facecolors="none", edgecolors=style.ink(), zorder=3)
        style.tag(self.rings, "marked", "rows added")

    def move_to(self, step: Step) -> None:
        scene, points = self.scene, self.view.points
        coef, intercept = np.array(step.coef, dtype=float), float(step.intercept)
        if scene.flat:
            line = Line.in_own_view(coef, intercept)
        else:
            line = Line.at_zero_score()
            scores = scene.X @ coef + intercept
            points[:, 0] = scores / (np.abs(scores).max() or 1)
        for marks, side in zip(self.classes, SIDES):
            marks.set_offsets(points[scene.sides == side])
        self.hyperplane.set_data(*chord(self.box, line.normal, line.level).T)
        self.rings.set_offsets(points[scene.mask_of(step.rows)])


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
            stage.move_to(step)
            title = f"Update {step.step:,} of {trace.n_updates:,}, epoch {step.epoch:,}"
            scene.finish(ax, title, stage.view)
            camera.draw()
            images.append(Image.fromarray(np.array(camera.buffer_rgba())).convert("RGB"))
    finally:
        figure.set_canvas(own_canvas)
    _write_gif(path, images, fps)
    return ax
