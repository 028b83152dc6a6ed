"""How a fitted model did, and what it weighs."""

import numpy as np
from matplotlib.axes import Axes

from novikoff.core.types import Array
from novikoff.models.evaluation import Evaluation
from novikoff.models.held_out import Judged
from novikoff.models.inspecting import Weight
from novikoff.plot import style

MOST_CONFUSED = 10  # classes
MOST_BINS, LEAST_IN_BIN = 10, 15


def most_confused(confusion: Array) -> Array:
    """The classes of the commonest confusions, in their order."""
    if len(confusion) <= MOST_CONFUSED:
        return np.arange(len(confusion))
    errors = confusion * (1 - np.eye(len(confusion), dtype=np.int64))
    pairs = np.unravel_index(np.argsort(-errors, axis=None, kind="stable"), errors.shape)
    return np.sort(list(dict.fromkeys(np.column_stack(pairs).ravel().tolist()))[:MOST_CONFUSED])


def draw_confusions(ax: Axes | None, evaluation: Evaluation) -> Axes:
    ax, kept = style.new_axes(ax), most_confused(evaluation.confusion)
    counts = evaluation.confusion[np.ix_(kept, kept)]
    sizes = np.maximum(evaluation.confusion[kept].sum(axis=1, keepdims=True), 1)
    style.draw_cells(ax, counts, counts / sizes, (counts > 0) & ~np.eye(len(kept), dtype=bool))
    for axis in (ax.xaxis, ax.yaxis):
        style.name_ticks(axis, [str(evaluation.labels[k]) for k in kept])
    return style.finish(ax, "Rows by class", x_name="predicted", y_name="true")


def draw_calibration(ax: Axes | None, judged: Judged, labels: list[str]) -> Axes:
    """With two classes, of the second one; and else of each row's likeliest."""
    ax, logs, codes = style.new_axes(ax), judged.log_probabilities, judged.held_out.codes
    chosen = np.ones(len(codes), dtype=np.intp) if len(labels) == 2 else logs.argmax(axis=1)
    said, was_so = np.exp(logs[np.arange(len(codes)), chosen]), chosen == codes
    n_bins = int(np.clip(len(codes) // LEAST_IN_BIN, 1, MOST_BINS))
    bins = np.array_split(np.argsort(said, kind="stable"), n_bins)
    (ideal,) = ax.plot([0, 1], [0, 1], "--", color=style.GREY)
    style.tag(ideal, "ideal", "ideal")
    x, y = ([values[rows].mean() for rows in bins] for values in (said, was_so))
    (curve,) = ax.plot(x, y, "o-", color=style.BLUE, clip_on=False)
    style.tag(curve, "calibration", f"groups of {len(bins[-1]):,} rows")
    ax.set(xlim=(0, 1), ylim=(0, 1))
    of = style.short(labels[1], 20) if len(labels) == 2 else "the likeliest class"
    return style.finish(
        ax, "Calibration", x_name=f"probability given to {of}", y_name="share of rows in it"
    )


def draw_weights(ax: Axes | None, label: str, weights: list[Weight]) -> Axes:
    ax, values = style.new_axes(ax), [weight.weight for weight in weights]
    colours = [style.BLUE if value > 0 else style.ORANGE for value in values]
    ax.barh(range(len(values)), values, color=colours)
    ax.axvline(0, color=style.GREY, linewidth=0.8)
    ax.invert_yaxis()
    style.name_ticks(ax.yaxis, [weight.feature for weight in weights])
    return style.finish(ax, style.short(label, 24), x_name="weight", y_name="")
