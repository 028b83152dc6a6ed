"""A separated regression's blamed term, against its outcome."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from novikoff.core.rows.block import dense
from novikoff.core.schema import plain_label
from novikoff.core.types import Array
from novikoff.plot import style
from novikoff.plot.scene import MOST_POINTS
from novikoff.regression.details import SeparationDetails
from novikoff.regression.model import Regression
from novikoff.regression.pure_levels import term_levels

MOST_LEVELS = 10
JITTER = 0.28


@dataclass(frozen=True)
class _Variable:
    name: str
    values: Array  # by row of the table; with levels, a place among them, or -1 if it is not drawn
    levels: list[str] | None = None

    def spread(self, random: np.random.Generator) -> Array:
        """Rows of one level would hide one another."""
        shifts = random.uniform(-JITTER, JITTER, len(self.values)) if self.levels else 0
        return np.asarray(self.values + shifts)

    def label(self, axis: Axis) -> None:
        if self.levels:
            style.name_ticks(axis, self.levels)


def _few_levels(name: str, codes: Array, levels: list[str], is_separated: Array) -> _Variable:
    """Of many: mostly those with the largest share of separated rows, and then the largest."""
    sizes = np.bincount(codes, minlength=len(levels))
    shares = np.bincount(codes, is_separated, len(levels)) / np.maximum(sizes, 1)
    first = np.lexsort((-sizes, -shares))[: MOST_LEVELS - 3]
    others = [k for k in np.lexsort((-sizes, shares > 0))[:MOST_LEVELS] if k not in first]
    kept = np.sort([k for k in [*first, *others][:MOST_LEVELS] if sizes[k]])
    places = np.full(len(levels), -1)
    places[kept] = np.arange(len(kept))
    if len(kept) < np.count_nonzero(sizes):
        name += f" ({len(kept)} of {np.count_nonzero(sizes):,})"
    return _Variable(name, places[codes], [levels[k] for k in kept])


def _term(model: Regression, term: str, is_separated: Array) -> _Variable:
    for factor in model.factors:
        if factor.name == term:
            return _few_levels(term, factor.codes[model.used], factor.levels, is_separated)
    if found := term_levels(model, term):
        names = [", ".join(map(plain_label, values.values())) for values in found[1]]
        return _few_levels(term, found[0], names, is_separated)
    column = model.terms[term].columns[0]
    return _Variable(model.names[column], np.ravel(dense(model.table.X[:, [column]])))


def _outcome(model: Regression, is_separated: Array) -> _Variable:
    if (stop := model.role("stop")) is not None:
        return _Variable(model.role_name("stop"), stop)
    if model.counts is not None:
        return _Variable(model.response_name, model.counts)
    names = model.table.schema.class_names
    return _few_levels(model.response_name, model.table.codes, names, is_separated)


def _draw_counts(ax: Axes, x: _Variable, y: _Variable, rows: Array, weights: Array | None) -> None:
    """A table, in which the empty cells stand out."""
    assert x.levels is not None and y.levels is not None
    counts = np.zeros((len(y.levels), len(x.levels)))
    np.add.at(counts, (y.values[rows], x.values[rows]), 1 if weights is None else weights[rows])
    style.draw_cells(
        ax, counts, counts / counts.sum(axis=1, keepdims=True).clip(1e-300), counts == 0
    )


def _draw_rows(ax: Axes, x: _Variable, y: _Variable, rows: Array, kinds: dict[str, Array]) -> None:
    random = np.random.default_rng(0)
    across, up = x.spread(random), y.spread(random)
    for k, (label, mask) in enumerate(kinds.items()):
        own = random.permutation(rows[mask[rows]])[: MOST_POINTS // 2]
        if len(own):
            size = 24 if len(rows) < 300 else 10
            marks = ax.scatter(across[own], up[own], size, style.colour(k), marker=style.marker(k))
            marks.set(alpha=0.8, linewidth=0)
            style.tag(marks, f"rows-{k}", label)
    if y.levels:
        ax.set_ylim(len(y.levels) - 0.5, -0.5)


def draw_blame(ax: Axes | None, details: SeparationDetails, term: str) -> Axes:
    """On the rows that take part. Of many, a sample of each kind is drawn."""
    ax, model, cone = style.new_axes(ax), details.model, details.problem.cone
    is_separated = np.isin(np.arange(len(model.used)), cone.separated_rows(details.separated))
    x, y = _outcome(model, is_separated), _term(model, term, is_separated)
    rows = np.unique(cone.rows[cone.takes_part])
    for variable in (x, y):
        rows = rows[variable.values[rows] >= 0] if variable.levels else rows
    kinds = {"other rows": ~is_separated, "separated": is_separated}
    if is_separated[rows].all():  # a key would then tell nothing
        kinds = {"": is_separated}
    if "stop" in model.roles:
        is_event = model.table.codes == 1
        kinds = {
            "censored": ~is_event & ~is_separated,
            "separated": is_separated & ~is_event,
            "event": is_event,
        }
    if x.levels and y.levels:
        _draw_counts(ax, x, y, rows, model.weights)
        title = "Counts of rows" if model.weights is None else "Sums of weights"
    else:
        _draw_rows(ax, x, y, rows, kinds)
        title = "The term to blame"
    x.label(ax.xaxis)
    y.label(ax.yaxis)
    names = {"x_name": style.short(x.name, 40), "y_name": style.short(y.name, 36)}
    return style.finish(ax, title, **names)
