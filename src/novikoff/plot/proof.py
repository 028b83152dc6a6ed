"""The convergence proof as a picture."""

from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from novikoff._base.words import count_above
from novikoff.plot import style
from novikoff.theorem.trace import Trace

MOST_STEPS = 1500


def _thinned(length: int) -> Any:
    """Every early place, and later ones ever more sparsely, as a log axis shows them."""
    if length <= MOST_STEPS:
        return np.arange(length)
    return np.unique(np.geomspace(1, length, MOST_STEPS).round().astype(int)) - 1


def _mistakes_panel(ax: Any, mistakes: list[int]) -> None:
    """Takes the lower part of the room that `ax` has."""
    if place := ax.get_subplotspec():
        gap = None if ax.figure.get_layout_engine() else 0.5
        upper, lower = place.subgridspec(2, 1, height_ratios=(3, 1), hspace=gap)
        ax.set_subplotspec(upper)
        panel = ax.figure.add_subplot(lower)
    else:
        panel = ax.inset_axes((0.68, 0.15, 0.3, 0.2))
    epochs = np.unique(np.linspace(0, len(mistakes) - 1, MOST_STEPS).round().astype(int))
    marker = "o" if len(epochs) <= 40 else ""
    (line,) = panel.plot(
        epochs + 1, np.array(mistakes)[epochs], marker=marker, color=style.PURPLE, clip_on=False
    )
    style.named(line, "mistakes")
    panel.set(xlabel="epoch", ylabel="mistakes", ylim=(0, 1.1 * max(mistakes) or 1))
    panel.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    panel.yaxis.set_major_locator(MaxNLocator(3, integer=True))
    panel.spines[["top", "right"]].set_visible(False)


def convergence(trace: Trace, *, ax: Any = None) -> Any:
    """Draw ‖w‖ under its √K ceiling and w·u over its linear floor, and the mistakes of each epoch.

    Since w·u ≤ ‖w‖, the run must end before the floor crosses the ceiling, at K = (R/γ)².
    """
    ax, steps = style.new_axes(ax), [trace.steps[k] for k in _thinned(len(trace.steps))]
    separable, K = trace.margin is not None, np.array([step.step for step in steps])
    plain = separable and not trace._batch and not trace._start.any()
    bound = trace.bound if plain and trace.bound and trace.bound < 1e300 else None

    def column(name: str) -> list[float]:
        return [getattr(step, name) for step in steps]

    def draw(x: Any, y: Any, gid: str, label: str, colour: str, form: str) -> None:
        (line,) = ax.plot(x, y, form, color=colour, linewidth=1.4, markersize=4)
        style.named(line, gid, label)

    marks = len(steps) <= 60
    span = np.geomspace(1, 2 * bound, 100) if bound else K
    ceiling = trace._ceiling(span, span) if bound else column("norm_ceiling")
    draw(span, ceiling, "ceiling", "ceiling of ‖w‖", style.BLUE, "--")
    draw(K, column("norm"), "norm", "‖w‖", style.BLUE, "-" + "o" * marks)
    if separable:
        floor = trace._floor(span) if bound else column("alignment_floor")
        draw(span, floor, "floor", "floor of w·u", style.ORANGE, ":")
        draw(K, column("alignment"), "alignment", "w·u", style.ORANGE, "-" + "^" * marks)
    if bound:
        meeting = ax.scatter(
            bound, trace._floor(bound), marker="*", s=110, color=style.ink(), zorder=3
        )
        style.named(meeting, "bound", f"bound {count_above(bound, 4)}")
        ax.set(xscale="log", yscale="log")
    else:
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    _mistakes_panel(ax, trace.mistakes_per_epoch)
    title = "Why the run must end" if separable else "No separator, so no floor"
    return style.finish(ax, title, "updates K", "length")
