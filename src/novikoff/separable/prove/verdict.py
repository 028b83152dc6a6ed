"""A verdict, and the proof that a proposed separator is one."""

from dataclasses import dataclass, replace

import numpy as np

from novikoff.checker import Json
from novikoff.core.rows.block import Block
from novikoff.core.rows.constraints import Constraints
from novikoff.core.types import Array
from novikoff.separable.prove.conflict import Conflict, conflict_entry
from novikoff.separable.prove.exact_solver import worst_rows
from novikoff.separable.prove.hyperplane import SideTest, Vector, plane_entry, vector_of
from novikoff.separable.prove.rounding import score_error


@dataclass(frozen=True)
class Verdict:
    """A proved separator or a proved conflict."""

    vector: Vector | None
    conflict: Conflict | None
    working_set: Block | None = None  # the rows nearest the separator: a warm start for the margin
    on_last_bits: bool = False  # separable, though some rows cancel to within rounding

    def without_working_set(self) -> "Verdict":
        """For keeping, since a working set may be large."""
        return replace(self, working_set=None)

    def entry(self, n_features: int) -> Json:
        """As a certificate stores it."""
        if self.conflict is not None:
            return {"kind": "conflict", **conflict_entry(self.conflict)}
        assert self.vector is not None
        return {"kind": "separable", "hyperplane": plane_entry(self.vector, n_features)}


def separates(constraints: Constraints, vector: Vector) -> bool:
    return not len(worst_rows(constraints, SideTest.of(constraints, vector), strict=True))


def confirm_separator(constraints: Constraints, w: Array | None, least: float) -> Vector | None:
    """`least` is the lowest float score of w, or -inf if that is not known."""
    if w is None or not np.isfinite(w).all():
        return None
    error = score_error(w, constraints.peaks)
    if least > error:
        return vector_of(w)
    if np.isfinite(least) and least < -error:
        return None
    vector = vector_of(w)
    return vector if separates(constraints, vector) else None
