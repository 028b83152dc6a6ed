"""A classifier that is not one hyperplane: its regions in two columns, or else its scores."""

from typing import Any, Protocol

import numpy as np
from matplotlib.axes import Axes

from novikoff.core.rows.block import dense
from novikoff.core.rows.source import Source
from novikoff.core.rows.tasks import Task, classes_present
from novikoff.core.types import Array, Matrix
from novikoff.plot import style
from novikoff.plot.geometry import fix_view
from novikoff.plot.scene import SPREAD_AXIS, Positions, Scene, View
from novikoff.reading.coding.arrays import is_frame

GRID_POINTS = 250  # along each axis


class Classifier(Protocol):
    """A fitted one, with scikit-learn's interface."""

    classes_: Array

    def predict(self, X: Any) -> Array: ...

    def decision_function(self, X: Any) -> Array: ...


def _in_form_of(X: Any, values: Matrix) -> Any:
    """A model that was fitted on a frame expects one, with the same columns."""
    if not is_frame(X):
        return values
    by_name = dict(zip(X.columns, dense(values).T))
    return type(X)(by_name)


def _support_rows(model: Classifier, source: Source) -> Positions:
    """Those that the model names, unless they cannot be rows of this data."""
    support: Positions = getattr(model, "support_", ())
    if len(support) > 0 and max(support) < source.n_rows:
        return support
    return ()


def _scatter_classes(ax: Axes, scene: Scene, points: Array, codes: list[int]) -> None:
    class_names = scene.task.source.schema.short_class_names(style.LONGEST_LABEL)
    for k, code in enumerate(codes):
        x, y = points[scene.block.codes == code].T
        marks = ax.scatter(
            x, y, s=24, zorder=2, c=style.colour(k), marker=style.marker(k), linewidths=0
        )
        style.tag(marks, f"class-{k}", style.one_line(class_names[code]))


def draw_regions(ax: Axes | None, source: Source, X: Any, model: Classifier) -> Axes:
    """`X` is the caller's form of the source."""
    codes = classes_present(source)
    two_classes = len(codes) == 2
    negative = codes[0] if two_classes else None
    task = Task.of(source, positive=codes[-1], negative=negative, fit_intercept=True)
    scene = Scene.of(task, _support_rows(model, source))
    ax = style.new_axes(ax)
    if scene.flat:
        view = scene.own_view()
    elif two_classes:
        scores = model.decision_function(_in_form_of(X, scene.X))
        view = View(np.c_[scores, scene.heights()], "score", SPREAD_AXIS)
    else:
        raise ValueError("In more than two columns, draw one class against the rest.")

    if two_classes:
        scene.scatter(ax, view.points)
    else:
        _scatter_classes(ax, scene, view.points, codes)
    scene.ring(ax, view.points, "support rows")

    lower_left, _, upper_right, _ = fix_view(ax)
    xs, ys = np.meshgrid(*np.linspace(lower_left, upper_right, GRID_POINTS).T)
    if scene.flat:
        grid = np.c_[xs.ravel(), ys.ravel()][:, : source.n_features]
        predicted = model.predict(_in_form_of(X, grid))
        regions = np.searchsorted(model.classes_, predicted).reshape(xs.shape)
    else:
        regions = np.where(xs > 0, 1, 0)
    for k in np.unique(regions):
        area = ax.contourf(xs, ys, regions == k, [0.5, 1.5], colors=[style.colour(k)], alpha=0.15)
        style.tag(area, f"region-{k}")
    return scene.finish(ax, type(model).__name__, view)
