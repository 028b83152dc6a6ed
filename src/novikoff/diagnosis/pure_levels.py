"""The levels of a term whose rows are all separated, and all have one outcome."""

from dataclasses import dataclass

import numpy as np

from novikoff._base.types import Array
from novikoff.diagnosis.separation import SeparationDetails


@dataclass(frozen=True)
class PureLevel:
    values: dict[str, object]  # by variable; a combination has several
    n_rows: int
    is_positive: bool


def _combinations(variables: dict[str, Array], term: str, n_rows: int) -> Array | None:
    """A number for each combination of levels. None if a variable is a measurement."""
    combined = np.zeros(n_rows, dtype=np.int64)
    for values in variables.values():
        sortable = values.astype(str) if values.dtype == object else values
        levels, codes = np.unique(sortable, return_inverse=True)
        if values.dtype.kind in "iuf" and len(levels) > 2 and not term.startswith("C("):
            return None
        combined = combined * len(levels) + codes
    return combined


def pure_levels(details: SeparationDetails, term: str) -> list[PureLevel]:
    """The largest first."""
    model, in_task = details.model, details.task.takes_part
    given = model.terms[term].variables()
    variables = {name: values[model.used][in_task] for name, values in given.items()}
    combined = _combinations(variables, term, len(details.task))
    if combined is None:
        return []
    _, firsts, groups, sizes = np.unique(
        combined, return_index=True, return_inverse=True, return_counts=True
    )
    signs = details.task.sides[model.table.codes] * details.separated
    balance = np.bincount(groups, signs[in_task])
    found = []
    for k in np.flatnonzero(np.abs(balance) == sizes):
        values = {name: column[firsts[k]] for name, column in variables.items()}
        found.append(PureLevel(values, int(sizes[k]), is_positive=balance[k] > 0))
    return sorted(found, key=lambda level: -level.n_rows)
