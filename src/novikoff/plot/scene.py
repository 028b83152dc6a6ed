"""The rows to draw, and how to lay them on a page."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from novikoff._base.types import Array, Matrix
from novikoff.plot import style
from novikoff.rows.block import Block, dense, is_dense, union
from novikoff.rows.tasks import Task

MOST_POINTS = 2000


def main_directions(X: Matrix, across: Array | None = None, count: int = 1) -> Array:
    """Directions of greatest spread, at right angles to the unit vector `across`."""
    X = X / (abs(X).max() or 1) if X.shape[1] else X
    mean = np.ravel(X.mean(axis=0))
    V = np.random.default_rng(0).standard_normal((X.shape[1], count))
    for _ in range(40):  # power iteration, which keeps sparse rows sparse
        spread = X @ V - mean @ V
        V = X.T @ spread + 1e-12 * V
        V = np.linalg.qr(V if across is None else V - np.outer(across, across @ V))[0]
    return V * np.sign(V[np.abs(V).argmax(axis=0), np.arange(V.shape[1])])


@dataclass(frozen=True)
class Scene:
    rows: Task
    block: Block
    marked: Array  # a mask over the block

    @classmethod
    def of(cls, task: Task, marked: Any = (), most: int = MOST_POINTS) -> "Scene":
        """An even sample of a large task, which keeps every marked row."""
        block = task.sample(most)
        if len(marked) and len(block) < len(task):
            block = union(block, task.source.take(marked))
        return cls(task, block, np.isin(block.positions, marked))

    @property
    def X(self) -> Matrix:
        return self.block.X.astype(np.float64)

    @property
    def sides(self) -> Array:
        return self.rows.sides[self.block.codes]

    @property
    def note(self) -> str:
        whole = len(self.block) == len(self.rows)
        return "" if whole else f"a sample of {len(self.block):,} of the {len(self.rows):,} rows"

    def column_name(self, j: int) -> str:
        return style.short(self.rows.source.schema.feature_name(j), 40)

    def own_axes(self) -> tuple[Array, str, str]:
        """For one or two columns: the points, and the names of the axes."""
        if self.rows.n_features == 2:
            return dense(self.X), self.column_name(0), self.column_name(1)
        return (
            np.c_[dense(self.X), self.block.positions],
            self.column_name(0),
            "position in the input",
        )

    def heights(self, across: Array | None = None) -> Array:
        X = self.X
        return np.ravel((X - X.mean(axis=0) if is_dense(X) else X) @ main_directions(X, across))

    def scatter(self, ax: Any, points: Array, faint: bool = False) -> list[Any]:
        rows, schema = self.rows, self.rows.source.schema
        lead = f"{style.short(schema.target, 12)} = " if schema.target else ""
        size, collections = (26 if len(points) < 300 else 11), []
        for k, (side, code) in enumerate(((-1, rows.negative), (1, rows.positive))):
            name = "the rest" if code is None else schema.class_names[code]
            label = style.short(lead * (len(name) < 4) + name, 22)
            marks = ax.scatter(
                *points[self.sides == side].T, s=size, c=style.COLOURS[k], marker=style.MARKERS[k],
                alpha=0.3 if faint else 0.8, linewidths=0, zorder=2,
            )  # fmt: skip
            collections.append(style.named(marks, ("negative", "positive")[k], label))
        return collections

    def ring(self, ax: Any, points: Array, label: str) -> None:
        if self.marked.any():
            rings = ax.scatter(
                *points[self.marked].T, s=95, facecolors="none", edgecolors=style.ink(),
                linewidths=0.9, zorder=3,
            )  # fmt: skip
            style.named(rings, "marked", label)


def frame(ax: Any) -> Array:
    """Fix the view around what is drawn so far, and return its corners."""
    ax.margins(0.08)
    ax.autoscale_view()
    (left, right), (low, high) = ax.set_xlim(ax.get_xlim()), ax.set_ylim(ax.get_ylim())
    return np.array([[left, low], [right, low], [right, high], [left, high]])


def clipped(polygon: Array, normal: Array, level: float) -> Array:
    """The part of a convex polygon where normal·p ≥ level."""
    heights, kept = polygon @ normal - level, []
    for p, q, a, b in zip(polygon, np.roll(polygon, -1, 0), heights, np.roll(heights, -1)):
        if a >= 0:
            kept.append(p)
        if a < 0 < b or b < 0 < a:
            kept.append(p + (q - p) * (a / (a - b)))
    return np.array(kept).reshape(-1, 2)


def chord(box: Array, normal: Array, level: float) -> Array:
    """Two points of the line normal·p = level that span the box; none if there is no line."""
    if not normal.any():
        return np.empty((0, 2))
    free = int(abs(normal[0]) * np.ptp(box[:, 0]) > abs(normal[1]) * np.ptp(box[:, 1]))
    ends = np.empty((2, 2))
    ends[:, free] = box[:, free].min(), box[:, free].max()
    ends[:, 1 - free] = (level - normal[free] * ends[:, free]) / normal[1 - free]
    return ends
