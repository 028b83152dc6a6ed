"""A run as a GIF."""

import os
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from novikoff._base.atomic import atomic_write
from novikoff.plot import style
from novikoff.plot.scene import Scene, chord, frame
from novikoff.theorem.trace import Trace


def animate(
    trace: Trace, path: str | os.PathLike[str], *, ax: Any = None, fps: float = 3, frames: int = 60
) -> Any:
    """Write a GIF with a frame for each update, or for `frames` of them, evenly spaced.

    In one or two columns the hyperplane moves. In more, the rows move about a fixed hyperplane.
    """
    if not trace.steps or not (fps > 0 and frames > 1):
        raise ValueError("An animation needs a run with an update, fps above 0, and 2 frames.")
    picks = np.unique(np.linspace(0, len(trace.steps) - 1, frames).round().astype(int))
    steps, rows = [trace.steps[k] for k in picks], trace._rows
    ax, scene = style.new_axes(ax), Scene.of(rows, [step.rows[0] for step in steps], most=500)
    if flat := rows.n_features <= 2:
        points, x_name, y_name = scene.own_axes()
    else:
        points = np.c_[np.resize([-1, 1], len(scene.block)), scene.heights()]
        x_name, y_name = "score, as a share of the largest", "direction of widest spread"
    classes, box = scene.scatter(ax, points), frame(ax)
    line = style.named(ax.plot([], [], color=style.ink())[0], "hyperplane", "hyperplane")
    rings = ax.scatter([], [], s=130, facecolors="none", edgecolors=style.ink(), zorder=3)
    style.named(rings, "marked", "rows added")
    canvas, images = ax.figure.canvas, []
    agg = FigureCanvasAgg(ax.figure)
    try:
        for step in steps:
            coef, intercept = np.array(step.coef, dtype=float), float(step.intercept)
            normal, level = (
                (np.append(coef, 0)[:2], -intercept) if flat else (np.array([1.0, 0]), 0)
            )
            if not flat:
                scores = scene.X @ coef + intercept
                points[:, 0] = scores / (np.abs(scores).max() or 1)
            for marks, side in zip(classes, (-1, 1)):
                marks.set_offsets(points[scene.sides == side])
            line.set_data(*chord(box, normal, level).T)
            rings.set_offsets(points[np.isin(scene.block.positions, step.rows)])
            title = f"Update {step.step:,} of {trace.n_updates:,}, epoch {step.epoch:,}"
            style.finish(ax, title, x_name, y_name, scene.note)
            agg.draw()
            images.append(Image.fromarray(np.array(agg.buffer_rgba())).convert("RGB"))
    finally:
        ax.figure.set_canvas(canvas)
    durations = [1000 / fps] * (len(images) - 1) + [2000]
    with atomic_write(path) as file:
        images[0].save(
            file, "GIF", save_all=True, append_images=images[1:], duration=durations, loop=0
        )
    return ax
