"""The widest band between two classes, as the eye measures it."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from novikoff.core.budget import Budget
from novikoff.core.errors import Undecided
from novikoff.core.rows.tasks import Task
from novikoff.plot.plane import draw_plane, reach_of
from novikoff.separable.propose.hard_margin import widest_separator
from novikoff.separable.prove.hyperplane import Vector, vector_of
from novikoff.separable.prove.margin import Geometry

WORK = 2e10  # multiply-adds; a few seconds


@dataclass(frozen=True)
class Widest:
    vector: Vector
    reach: float  # from the hyperplane to the nearest row
    support: list[int]
    is_widest: bool  # false if the search gave up, and this is only the best that it knew


def find_widest(task: Task, geometry: Geometry) -> Widest:
    """γ counts the intercept in the norm, so the separator that attains it has a narrower band."""
    margin = geometry.margin
    support = [] if margin.support is None else margin.support.positions.tolist()
    is_widest = margin.tight and not task.fit_intercept
    known = Widest(margin.vector, reach_of(task, margin.vector), support, is_widest)
    if not task.fit_intercept or task.wide or not margin.tight or margin.support is None:
        return known
    with suppress(Undecided, np.linalg.LinAlgError), np.errstate(all="ignore"):
        found = widest_separator(task, margin.support, Budget(work=WORK))
        if found.w is not None and np.isfinite(found.w).all():
            vector = vector_of(found.w)
            if (reach := reach_of(task, vector)) >= known.reach * (1 - 1e-6):
                support = found.working_set.positions[found.support].tolist()
                return Widest(vector, reach, support, True)
    return known


def draw_widest(ax: Axes | None, task: Task, widest: Widest) -> Axes:
    return draw_plane(
        ax,
        task,
        widest.vector,
        "The widest separator" if widest.is_widest else "A separator",
        show_margin=True,
        marked=widest.support,
        marked_label="support rows",
    )
