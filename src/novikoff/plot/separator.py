"""The data with a separator."""

from fractions import Fraction
from typing import Any

import numpy as np
from matplotlib.patches import Polygon

from novikoff._base.budget import Budget
from novikoff._base.types import Array
from novikoff._base.words import figure_below
from novikoff.plot import style
from novikoff.plot.scene import Scene, chord, clipped, frame
from novikoff.proofs.decide import decide
from novikoff.proofs.hyperplane import SideTest, Vector, vector_of
from novikoff.rows.block import dense, is_dense
from novikoff.rows.inputs import as_source
from novikoff.rows.tasks import Task, classes_present, two_class_task
from novikoff.solvers.design import Design
from novikoff.solvers.squared_hinge import minimise_squared_hinge
from novikoff.tables.arrays import is_frame
from novikoff.theorem.bounds import Geometry


def _score_axis(ax: Any, scores: Array, gap: float) -> str:
    """Where the gap would be too thin to see, the axis is logarithmic beyond it."""
    if not 0 < gap < np.abs(scores).max() / 60:
        return ""
    threshold = 10.0 ** np.ceil(np.log10(gap))
    ax.set_xscale("symlog", linthresh=threshold)
    decades = np.arange(np.log10(threshold), np.log10(np.abs(scores).max()) + 1e-9)
    ticks = 10.0 ** decades[:: -max(1, -(-len(decades) // 3))]
    ax.set_xticks([*-ticks, 0, *ticks], [f"{t:g}" for t in (*-ticks, 0, *ticks)])
    return ", log scale"


def draw_plane(
    ax: Any, task: Task, vector: Vector, title: str, marked: Any = (), ring: str = "support rows"
) -> Any:
    ax, scene, w = style.new_axes(ax), Scene.of(task, marked), SideTest.of(task, vector).w
    w = w / (np.hypot.reduce(w[:-1], initial=0) or 1)
    gap = float(task.lowest(w, 1).scores[0]) if ring == "support rows" else 0.0
    if task.n_features <= 2:
        points, x_name, y_name = scene.own_axes()
        normal, level = np.append(w[:-1], 0)[:2], -w[-1]
    else:
        scores = scene.X @ w[:-1] + w[-1]
        points, normal, level = np.c_[scores, scene.heights(w[:-1])], np.array([1.0, 0]), 0.0
        x_name = "distance from the hyperplane" + _score_axis(ax, scores, gap)
        y_name = "widest spread along the hyperplane"
    scene.scatter(ax, points)
    scene.ring(ax, points, ring)
    box = frame(ax)
    (line,) = ax.plot(*chord(box, normal, level).T, color=style.ink(), linewidth=1.2, zorder=1.5)
    style.named(line, "hyperplane", "hyperplane")
    if gap > 0 and len(band := clipped(clipped(box, normal, level - gap), -normal, -level - gap)):
        patch = Polygon(band, facecolor=style.GREY, alpha=0.22, linewidth=0, zorder=1)
        style.named(ax.add_patch(patch), "margin", f"margin ±{figure_below(gap, 3)}")
    return style.finish(ax, title, x_name, y_name, scene.note)


def draw_widest(ax: Any, task: Task, geometry: Geometry) -> Any:
    support = geometry.margin.support
    marked = () if support is None else support.positions
    return draw_plane(ax, task, geometry.margin.vector, "The widest separator", marked)


def _draw_regions(ax: Any, source: Any, X: Any, model: Any) -> Any:
    """For a model that is not one hyperplane: its regions in two columns, or else its scores."""
    present, support = classes_present(source), getattr(model, "support_", ())
    support = support if len(support) and max(support) < source.n_rows else ()
    scene = Scene.of(
        Task.of(source, present[-1], present[0] if len(present) == 2 else None, True), support
    )
    ax, title = style.new_axes(ax), type(model).__name__

    def as_given(M: Any) -> Any:
        if not is_frame(X):
            return M
        return type(X)(dict(zip(X.columns, dense(M).T)))

    if source.n_features > 2:
        if len(present) > 2:
            raise ValueError("In more than two columns, draw one class against the rest.")
        scores = model.decision_function(as_given(scene.X))
        points, x_name, y_name = (
            np.c_[scores, scene.heights()],
            "score",
            "direction of widest spread",
        )
    else:
        points, x_name, y_name = scene.own_axes()
    if len(present) == 2:
        scene.scatter(ax, points)
    for k, code in enumerate(present if len(present) > 2 else ()):
        look = {"c": style.COLOURS[k % 8], "marker": style.MARKERS[k % 10], "linewidths": 0}
        marks = ax.scatter(*points[scene.block.codes == code].T, s=24, zorder=2, **look)
        style.named(marks, f"class-{k}", style.short(source.schema.class_names[code], 22))
    scene.ring(ax, points, "support rows")
    box = frame(ax)
    xs, ys = np.meshgrid(*np.linspace(box[0], box[2], 250).T)
    if source.n_features > 2:
        regions = xs > 0
    else:
        grid = as_given(np.c_[xs.ravel(), ys.ravel()][:, : source.n_features])
        regions = np.searchsorted(model.classes_, model.predict(grid)).reshape(xs.shape)
    for k in np.unique(regions).astype(int):
        area = ax.contourf(
            xs, ys, regions == k, [0.5, 1.5], colors=[style.COLOURS[k % 8]], alpha=0.15
        )
        style.named(area, f"region-{k}")
    return style.finish(ax, title, x_name, y_name, scene.note)


def boundary(
    X: Any,
    y: Any,
    model: Any = None,
    *,
    ax: Any = None,
    fit_intercept: bool = True,
    numbers: str = "auto",
) -> Any:
    """Draw the data, a hyperplane, its margin band and its support rows.

    In more than two columns one axis is the hyperplane's normal, so that no row changes sides.

    Parameters
    ----------
    model : optional
        A fitted estimator, or a result with a hyperplane. One that is not linear is drawn as its
        regions. By default this is the widest separator or, if none exists, the plane of least
        squared hinge loss.
    """
    source, plane = as_source(X, y, numbers), getattr(model, "hyperplane", model)
    linear = (
        hasattr(model, "coef_") and model.coef_.shape[0] == 1 and not hasattr(model, "estimator")
    )
    if hasattr(model, "predict") and not linear:
        return _draw_regions(ax, source, X, model)
    rows = two_class_task(source, fit_intercept)
    if plane is not None:
        if linear:
            coef = model.coef_ if is_dense(model.coef_) else model.coef_.toarray()
            vector = vector_of(np.append(coef, model.intercept_))
        else:
            vector = dict(enumerate(map(Fraction, [*plane.coef, plane.intercept])))
        if (model.coef_.shape[1] if linear else len(plane.coef)) != rows.n_features:
            raise ValueError(f"The model is not one for {rows.n_features} columns.")
        removed = getattr(model, "removed_rows", None)
        marked = (removed, "removed rows") if removed else (getattr(model, "support_", ()),)
        return draw_plane(ax, rows, vector, type(model).__name__, *marked)
    verdict = decide(rows, Budget())
    if verdict.conflict is None:
        return draw_widest(ax, rows, Geometry.of(rows, verdict, Budget()))
    block = rows.sample(20_000)
    ones, signs = np.ones(len(block)), rows.sides[block.codes].astype(float)
    w = minimise_squared_hinge(Design(block.X, fit_intercept, ones), signs, ones, 1, 1e-8, 50)[0]
    return draw_plane(ax, rows, vector_of(w), "Not separable", verdict.conflict.rows, "conflict")
