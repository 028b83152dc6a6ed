"""The solution region, for two weights."""

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.patches import Polygon

from novikoff.plot import style
from novikoff.plot.scene import Scene, chord, clipped, frame
from novikoff.theorem.trace import trace


def solution_region(
    X: Any,
    y: Any,
    *,
    ax: Any = None,
    margin: float = 1.0,
    fit_intercept: bool = True,
    numbers: str = "auto",
    **run: Any,
) -> Any:
    """Draw weight space: a wall for each signed row, the cone Zw > 0, and the perceptron's path.

    The data must have two weights: one column and an intercept, or two columns and none.

    Parameters
    ----------
    margin : float
        Also shade the smaller region Zw ≥ margin, unless it is 0.
    **run
        Arguments for `trace`, such as `coef_init` or `update_margin`.
    """
    path = trace(X, y, fit_intercept=fit_intercept, numbers=numbers, **run)
    rows = path._rows
    if rows.n_features + fit_intercept != 2:
        raise ValueError(
            f"Weight space can be drawn for two weights, not {rows.n_features + fit_intercept}; "
            "give one column, or two with fit_intercept=False."
        )
    ax, scene = style.new_axes(ax), Scene.of(rows, most=200)
    points = np.array([path._start, *([*s.coef, s.intercept] for s in path.steps)], float)[:, :2]
    (line,) = ax.plot(*points.T, ".-", color=style.ink(), linewidth=0.8, markersize=4, zorder=3)
    style.named(line, "path", "path")
    style.named(
        ax.scatter(*points[-1], marker="*", s=130, color=style.ink(), zorder=4),
        "end",
        "last weights",
    )
    reach = np.abs(points).max() or 1
    ax.update_datalim([[-0.25 * reach] * 2, [0.25 * reach] * 2, 1.5 * points[-1]])
    if path._u is not None and path.margin:
        ax.update_datalim([path._u[:2] * 1.5 * margin / path.margin])
    box = frame(ax)
    for k, side in enumerate((-1, 1)):
        walls = [
            chord(box, z, 0) for z in rows.matrix(scene.block)[scene.sides == side, :2] if z.any()
        ]
        lines = LineCollection(
            walls, colors=style.COLOURS[k], linewidths=0.9, linestyles=["-", "--"][k]
        )
        label = "walls of " + style.short(rows.names[k], 14)
        style.named(ax.add_collection(lines, autolim=False), f"walls-{k}", label)
    Z = np.unique(rows.matrix(rows.sample(len(rows)))[:, :2], axis=0)
    regions = [("cone", 0.0, 0.2), ("margin", margin, 0.45)][: 1 + (margin > 0)]
    for gid, level, alpha in regions if path.margin is not None else ():
        region = box
        for _ in Z:  # only the few walls that cut the region matter
            worst = (region @ Z.T).min(axis=0, initial=np.inf)
            if worst.min() >= level - 1e-12 * np.abs(Z).max() * np.abs(box).max():
                break
            region = clipped(region, Z[worst.argmin()], level)
        if len(region):
            patch = Polygon(region, facecolor=style.GREEN, alpha=alpha, linewidth=0)
            style.named(ax.add_patch(patch), gid, f"Zw ≥ {level:g}" if level else "Zw > 0")
    y_name = "intercept" if fit_intercept else f"weight of {scene.column_name(1)}"
    title = "The solution region" + " is empty" * (path.margin is None)
    return style.finish(ax, title, f"weight of {scene.column_name(0)}", y_name, scene.note)
