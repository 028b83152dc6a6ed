"""The convergence proof as a picture."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from novikoff.core.types import Array
from novikoff.core.words import count_above
from novikoff.plot import style
from novikoff.plot.moments import lap
from novikoff.theorem.steps import Step
from novikoff.theorem.trace import Trace

MOST_STEPS = 1500
MOST_MARKED_STEPS = 60
MOST_MARKED_EPOCHS = 40


class _Curve(NamedTuple):
    gid: str
    label: str
    colour: str
    linestyle: str
    marker: str = ""


_CEILING = _Curve("ceiling", "ceiling of ‖w‖", style.BLUE, "--")
_NORM = _Curve("norm", "‖w‖", style.BLUE, "-", marker="o")
_FLOOR = _Curve("floor", "floor of w·u", style.ORANGE, ":")
_ALIGNMENT = _Curve("alignment", "w·u", style.ORANGE, "-", marker="^")


def _draw_curve(ax: Axes, curve: _Curve, x: Array, y: Array | Sequence[float | None]) -> None:
    marker = curve.marker if len(x) <= MOST_MARKED_STEPS else ""
    if len(x) == 1:  # a line of one point cannot be seen
        marker = marker or "_"
    (line,) = ax.plot(
        x, np.asarray(y), curve.linestyle + marker, color=curve.colour, linewidth=1.4, markersize=4
    )
    style.tag(line, curve.gid, curve.label)


def _thinned(steps: list[Step]) -> list[Step]:
    """Every early step, and later ones ever more sparsely, as a log axis shows them."""
    if len(steps) <= MOST_STEPS:
        return steps
    from_one = np.unique(np.geomspace(1, len(steps), MOST_STEPS).round().astype(int))
    return [steps[k - 1] for k in from_one]


def _crossing(trace: Trace) -> float | None:
    """The bound, if the floor crosses the ceiling there and an axis can reach it."""
    details = trace.details
    if details.batch or details.envelope.start.any():  # then the bound has another proof
        return None
    if trace.bound is None or not 0 < trace.bound < 1e300:
        return None
    return trace.bound


def _lower_panel(ax: Axes) -> Axes:
    """New axes in the lower part of the room that `ax` has."""
    room = ax.get_subplotspec()
    if room is None:
        return ax.inset_axes((0.68, 0.15, 0.3, 0.2))
    gap = None if style.figure_of(ax).get_layout_engine() else 0.5
    grid = room.subgridspec(2, 1, height_ratios=(3, 1), hspace=gap)
    ax.set_subplotspec(grid[0])
    return ax.figure.add_subplot(grid[1])


def _draw_mistakes(panel: Axes, mistakes: list[int]) -> None:
    epochs = np.unique(np.linspace(0, len(mistakes) - 1, MOST_STEPS).round().astype(int))
    marker = "o" if len(epochs) <= MOST_MARKED_EPOCHS else ""
    (line,) = panel.plot(
        epochs + 1, np.array(mistakes)[epochs], marker=marker, color=style.PURPLE, clip_on=False
    )
    style.tag(line, "mistakes")
    panel.set(xlabel="epoch", ylabel="mistakes", ylim=(0, 1.1 * max(mistakes) or 1))
    panel.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    panel.yaxis.set_major_locator(MaxNLocator(3, integer=True))
    panel.spines[["top", "right"]].set_visible(False)


def convergence(trace: Trace, *, ax: Axes | None = None) -> Axes:
    """Draw ‖w‖ under its √K ceiling and w·u over its linear floor, and the mistakes of each epoch.

    Since w·u ≤ ‖w‖, the run must end before the floor crosses the ceiling, at K = (R/γ)² updates.
    That point is drawn for the single-sample rule from a start at zero.

    Parameters
    ----------
    trace : Trace
        A run, from `novikoff.trace`. On inseparable data it has no u, and so no floor.
    ax : matplotlib.axes.Axes, default=None
        Where to draw. The mistakes take the lower part of its room. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The upper axes, with the proof.

    See Also
    --------
    novikoff.trace : Makes the run.
    animate : The run among the rows.

    References
    ----------
    A. B. J. Novikoff (1962). On convergence proofs on perceptrons. Proceedings of the Symposium on
    the Mathematical Theory of Automata 12, 615–622.
    """
    ax = style.new_axes(ax)
    steps = _thinned(trace.steps)
    updates = np.array([step.step for step in steps])
    separable = trace.margin is not None
    envelope, crossing = trace.details.envelope, _crossing(trace)

    # The ceiling and the floor go on past their crossing, or else end with the run.
    if crossing is None:
        span = updates
        ceiling = np.array([step.norm_ceiling for step in steps])
        floor = np.array([step.alignment_floor for step in steps])
    else:
        span = np.geomspace(1, 2 * crossing, 100)
        ceiling = envelope.ceiling(corrections=span, squared_sizes=span)
        floor = envelope.floor(span)

    _draw_curve(ax, _CEILING, span, ceiling)
    _draw_curve(ax, _NORM, updates, [step.norm for step in steps])
    if separable:
        _draw_curve(ax, _FLOOR, span, floor)
        _draw_curve(ax, _ALIGNMENT, updates, [step.alignment for step in steps])
    if crossing is None:
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    else:
        height = envelope.floor(crossing)
        star = ax.scatter(crossing, height, marker="*", s=110, color=style.ink(), zorder=3)
        style.tag(star, "bound", f"bound {count_above(crossing, 4)}")
        ax.set(xscale="log", yscale="log")

    if cycle := lap(trace):
        band = ax.axvspan(cycle.start - 1, cycle.stop - 1, color=style.GREY, alpha=0.2, linewidth=0)
        style.tag(band, "cycle", "a lap of the cycle")
    _draw_mistakes(_lower_panel(ax), trace.mistakes_per_epoch)
    title = "Why the run must end" if separable else "No separator, so no floor"
    return style.finish(ax, title, x_name="updates K", y_name="length")
