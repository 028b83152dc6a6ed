"""A regression's estimates, each with its interval."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from novikoff.core.types import Array
from novikoff.plot import style

MOST_COEFFICIENTS = 25
METHODS = {"ml": "maximum likelihood", "firth": "Firth"}
FARTHEST = 30  # on the log scale, past which a ratio is not drawn to scale


def shown_estimates(table: Any) -> Any:
    """Intercepts would squeeze the others. Past the limit, the infinite ones are kept first."""
    table = table[table[list(METHODS)].notna().any(axis=1)]
    is_slope = ~table.index.str.contains(r"(?:^|: )\(?Intercept\)?$")
    table = table[is_slope] if is_slope.any() else table
    is_limit = ~np.isfinite(table["ml_se"].to_numpy())
    return table.iloc[np.sort(np.argsort(~is_limit, kind="stable")[:MOST_COEFFICIENTS])]


def _on_log_scale(table: Any, method: str) -> Array:
    """A row each for the estimates and the intervals' two ends."""
    values = table[[method, f"{method}_low", f"{method}_high"]].to_numpy().T
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(values) if table.attrs["is_exponentiated"] else values)


def _draw_method(
    ax: Axes, k: int, values: Array, heights: Array, reach: tuple[float, float]
) -> None:
    (method, label), colour = list(METHODS.items())[k], style.colour(k)
    estimate, low, high = values
    is_finite = np.isfinite(estimate)
    ax.hlines(heights, np.clip(low, *reach), np.clip(high, *reach), colour, linewidth=1.6)
    points = ax.scatter(
        estimate[is_finite],
        heights[is_finite],
        s=30,
        color=colour,
        marker=style.marker(k),
        zorder=3,
    )
    style.tag(points, method, label)
    for value, height in zip(estimate[np.isinf(estimate)], heights[np.isinf(estimate)]):
        end = reach[int(value > 0)]
        look = {"arrowstyle": "-|>", "color": colour, "linewidth": 1.6, "linestyle": ":"}
        arrow = ax.annotate("", (end, height), (0, height), arrowprops=look)
        assert arrow.arrow_patch is not None
        arrow.arrow_patch.set_gid(f"infinite-{round(height)}")


def _ratio_ticks(ax: Axes, reach: tuple[float, float]) -> None:
    """The axis holds logarithms, and is labelled with round ratios."""
    low, high = np.array(reach) / np.log(10)
    if high - low > 2.5:
        step = int(np.ceil((high - low) / 5))
        ratios = 10.0 ** (step * np.arange(np.ceil(low / step), np.floor(high / step) + 1))
    elif high - low > 0.8:
        ratios = np.outer(
            10.0 ** np.arange(-3, 4), [1, 3] if high - low > 1.6 else [1, 2, 5]
        ).ravel()
    else:
        ratios = np.asarray(MaxNLocator(4).tick_values(10**low, 10**high))
    ratios = ratios[(ratios >= 10**low) & (ratios <= 10**high)]
    ax.set_xticks(np.log(ratios), [f"{ratio:g}" for ratio in ratios])


def estimates(table: Any, *, ax: Axes | None = None) -> Axes:
    """Draw each estimate with its interval, and an arrow for each that is infinite.

    The axis shows ratios wherever the model has them. Intercepts are left out, and at most 25
    coefficients are drawn.

    Parameters
    ----------
    table : pandas.DataFrame
        From a separation's `estimates()`, or some of its rows.
    ax : matplotlib.axes.Axes, default=None
        Where to draw. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    See Also
    --------
    novikoff.detect_separation : Gives the result whose estimates these are.
    """
    ax, shown, ratio = style.new_axes(ax), shown_estimates(table), table.attrs["ratio"]
    methods = [_on_log_scale(shown, name) for name in METHODS if shown[name].notna().any()]
    ends = np.concatenate([[0], *(values[np.isfinite(values)] for values in methods)])
    ends = np.clip(ends, -FARTHEST, FARTHEST) if ratio else ends
    pad = 0.15 * np.ptp(ends) or 1
    reach = float(ends.min() - pad), float(ends.max() + pad)
    for k, name in enumerate(METHODS):
        if shown[name].notna().any():
            shift = 0.3 * (k - 0.5) if len(methods) == 2 else 0
            _draw_method(ax, k, _on_log_scale(shown, name), np.arange(len(shown)) + shift, reach)
    ax.axvline(0, color=style.GREY, linewidth=0.8, zorder=0)
    ax.set(xlim=reach, ylim=(max(1, len(shown)) - 0.5, -0.5))
    style.name_ticks(ax.yaxis, list(shown.index))
    if ratio:
        _ratio_ticks(ax, reach)
    title = f"{100 * table.attrs['level']:g}% intervals"
    return style.finish(ax, title, x_name=ratio or table.attrs["scale"], y_name="")
