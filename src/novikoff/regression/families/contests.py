"""A cone as contests. In each, some rows score at least a threshold, and the others at most.

That is the cone of a model with a level for each contest, so `fixed_effects` can decide it.
"""

from dataclasses import dataclass

import numpy as np

from novikoff.core.types import Array
from novikoff.regression.families.family import Cone
from novikoff.regression.model import Regression

MOST_CONSTRAINTS, MOST_CELLS = 2**24, 2**29


def check_size(model: Regression, n_constraints: int, remedy: str = "use fewer rows") -> None:
    n_cells = n_constraints * len(model.names)
    if n_constraints > MOST_CONSTRAINTS or n_cells > MOST_CELLS:
        raise ValueError(
            f"The model has {n_constraints:,} constraints on {len(model.names):,} columns, and the "
            f"limits are {MOST_CONSTRAINTS:,} constraints and {MOST_CELLS:,} cells; {remedy}."
        )


@dataclass(frozen=True, kw_only=True)
class Contests(Cone):
    """Constraints stand in the order of their rows, and then of their contests."""

    contests: Array  # for each constraint, from 0
    signs: Array  # of x·w less the threshold: +1 for at least 0, -1 for at most, and 0 for equal

    def components(self, separated: Array, n_rows: int) -> tuple[Array, Array]:
        """For each row, and each contest. Those with one number tie throughout the cone."""
        from scipy import sparse
        from scipy.sparse.csgraph import connected_components

        size = n_rows + int(self.contests.max()) + 1
        ends = self.rows[~separated], n_rows + self.contests[~separated]
        graph = sparse.coo_array((np.ones(len(ends[0]), dtype=np.int8), ends), shape=(size, size))
        labels = connected_components(graph, directed=False)[1]
        return labels[:n_rows], labels[n_rows:]
