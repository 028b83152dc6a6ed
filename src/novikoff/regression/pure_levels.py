"""The levels of a term or factor whose rows are all separated, and all have one outcome."""

from dataclasses import dataclass

import numpy as np

from novikoff.core.types import Array
from novikoff.regression.details import SeparationDetails


@dataclass(frozen=True)
class PureLevel:
    values: dict[str, object]  # by variable; a combination has several
    n_rows: int
    side: int  # as in `Grouped`


@dataclass(frozen=True)
class PureGroup:
    level: str
    n_rows: int
    side: int


def _combinations(variables: dict[str, Array], term: str, n_rows: int) -> Array | None:
    """A number for each combination of levels. None if a variable is a measurement."""
    combined = np.zeros(n_rows, dtype=np.int64)
    for values in variables.values():
        sortable = values.astype(str) if values.dtype == object else values
        levels, codes = np.unique(sortable, return_inverse=True)
        is_levels = term.startswith(("C(", "factor("))
        if values.dtype.kind in "iuf" and len(levels) > 2 and not is_levels:
            return None
        combined = np.unique(combined * len(levels) + codes, return_inverse=True)[1]
    return combined


def _pure(details: SeparationDetails, codes: Array) -> list[tuple[int, int, int]]:
    """Each pure code, with its rows and their side. `codes` is by row of the table."""
    sides = details.problem.cone.sides
    if sides is None:
        return []
    takes_part = details.problem.cone.constraints.takes_part[: len(sides)]
    sizes = np.bincount(codes, takes_part).astype(int)
    balance = np.bincount(codes, sides * details.separated[: len(sides)])
    pure = np.flatnonzero((np.abs(balance) == sizes) & (sizes > 0))
    return list(
        zip(pure.tolist(), sizes[pure].tolist(), np.sign(balance[pure]).astype(int).tolist())
    )


def pure_levels(details: SeparationDetails, term: str) -> list[PureLevel]:
    """The largest first."""
    model = details.model
    variables = {name: values[model.used] for name, values in model.terms[term].variables().items()}
    combined = _combinations(variables, term, len(model.used))
    if combined is None or not variables:
        return []
    firsts, found = np.unique(combined, return_index=True)[1], []
    for code, n_rows, side in _pure(details, combined):
        values = {name: column[firsts[code]] for name, column in variables.items()}
        found.append(PureLevel(values, n_rows, side))
    return sorted(found, key=lambda level: -level.n_rows)


def pure_groups(details: SeparationDetails) -> dict[str, list[PureGroup]]:
    """By factor."""
    groups = {}
    for factor in details.model.factors:
        pure = _pure(details, factor.codes[details.model.used])
        groups[factor.name] = [PureGroup(factor.levels[code], n, side) for code, n, side in pure]
    return groups
