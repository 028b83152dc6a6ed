"""The rows to draw, and how to lay them on a page."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection

from novikoff.core.rows.block import Block, dense, is_dense, union
from novikoff.core.rows.tasks import Task
from novikoff.core.types import Array, Matrix
from novikoff.plot import style

Positions: TypeAlias = Sequence[int] | Array  # of rows in the input

MOST_POINTS = 2000
SIDES = (-1, 1)  # in the order of their colours
SPREAD_AXIS = "direction of widest spread"  # the name of `Scene.heights`


def main_directions(X: Matrix, across: Array | None = None, count: int = 1) -> Array:
    """Directions of greatest spread, as columns, at right angles to the unit vector `across`."""
    if X.shape[1] > 0:
        X = X / (abs(X).max() or 1)
    mean = np.ravel(X.mean(axis=0))
    V: Array = np.random.default_rng(0).standard_normal((X.shape[1], count))
    for _ in range(40):  # power iteration, which keeps sparse rows sparse
        spread = X @ V - mean @ V
        V = X.T @ spread + 1e-12 * V
        if across is not None:
            V = V - np.outer(across, across @ V)
        V = np.linalg.qr(V).Q
    # A direction's sign is arbitrary, so make its largest entry positive.
    largest = V[np.abs(V).argmax(axis=0), np.arange(V.shape[1])]
    V *= np.sign(largest)
    return V


class View(NamedTuple):
    """Where each row of a scene lies on the page, and what the axes mean."""

    points: Array
    x_name: str
    y_name: str


class Line(NamedTuple):
    """The points p of the page with normal·p = level."""

    normal: Array
    level: float

    @classmethod
    def in_own_view(cls, coef: Array, intercept: float) -> "Line":
        """A hyperplane in one or two columns. With one, the page's second axis has no weight."""
        return cls(np.append(coef, 0)[:2], -intercept)

    @classmethod
    def at_zero_score(cls) -> "Line":
        """A hyperplane in a view whose first axis is its score."""
        return cls(np.array([1.0, 0.0]), 0.0)


@dataclass(frozen=True)
class Scene:
    task: Task
    block: Block  # the rows that are drawn
    marked: Array  # a mask over the block

    @classmethod
    def of(cls, task: Task, marked: Positions = (), most: int = MOST_POINTS) -> "Scene":
        """An even sample of a large task, which keeps every marked row."""
        if not task.n_features:
            raise ValueError("The data has only its labels, so there is nothing to draw.")
        block = task.sample(most)
        if len(marked) > 0 and len(block) < len(task):
            block = union(block, task.source.take(marked))
        return cls(task, block, np.isin(block.positions, marked))

    @cached_property
    def X(self) -> Matrix:
        return self.block.X.astype(np.float64)

    @property
    def sides(self) -> Array:
        return self.task.sides[self.block.codes]

    @property
    def flat(self) -> bool:
        """Whether the rows fit on a page as they are."""
        return self.task.n_features <= 2

    @property
    def note(self) -> str:
        if len(self.block) == len(self.task):
            return ""
        return f"a sample of {len(self.block):,} of the {len(self.task):,} rows"

    def mask_of(self, positions: Positions) -> Array:
        return np.isin(self.block.positions, positions)

    def column_name(self, j: int) -> str:
        return style.short(self.task.source.schema.feature_name(j), 40)

    def own_view(self) -> View:
        """A flat scene, on its own columns."""
        if self.task.n_features == 2:
            return View(dense(self.X), self.column_name(0), self.column_name(1))
        points = np.c_[dense(self.X), self.block.positions]
        return View(points, self.column_name(0), "position in the input")

    def heights(self, across: Array | None = None) -> Array:
        """Each row along the direction of widest spread that is at right angles to `across`."""
        X = self.X
        direction = main_directions(X, across)
        if is_dense(X):  # centring would fill in a sparse matrix
            X = X - X.mean(axis=0)
        return np.ravel(X @ direction)

    def _class_label(self, code: int | None) -> str:
        schema = self.task.source.schema
        label = "the rest" if code is None else schema.short_class_names(style.LONGEST_LABEL)[code]
        if schema.target and len(label) < 4:  # a bare "1" or "yes" would say little
            label = f"{style.short(schema.target, 12)} = {label}"
        return style.one_line(label)

    @property
    def class_labels(self) -> list[str]:
        """Of each of `SIDES`."""
        return [self._class_label(self.task.negative), self._class_label(self.task.positive)]

    def scatter(self, ax: Axes, points: Array, *, faint: bool = False) -> list[PathCollection]:
        """Draw the rows. Returns the marks of each of `SIDES`."""
        collections = []
        for k, side in enumerate(SIDES):
            x, y = points[self.sides == side].T
            marks = ax.scatter(
                x,
                y,
                s=26 if len(points) < 300 else 11,
                c=style.colour(k),
                marker=style.marker(k),
                alpha=0.55 if faint else 0.85,
                linewidths=0,
                zorder=2,
            )
            style.tag(marks, "negative" if side < 0 else "positive", self.class_labels[k])
            collections.append(marks)
        return collections

    def ring(self, ax: Axes, points: Array, label: str) -> None:
        """Draw a ring around each marked row. Rings lie under the rows, so that many hide none."""
        if not self.marked.any():
            return
        x, y = points[self.marked].T
        rings = ax.scatter(
            x, y, s=95, facecolors="none", edgecolors=style.ink(), linewidths=0.8, zorder=1.8
        )
        style.tag(rings, "marked", label)

    def finish(self, ax: Axes, title: str, view: View) -> Axes:
        return style.finish(ax, title, x_name=view.x_name, y_name=view.y_name, note=self.note)
