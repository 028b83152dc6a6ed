"""The levels of a term or factor whose rows are all separated, and all have one outcome."""

from dataclasses import dataclass

import numpy as np

from novikoff.core.rows.block import dense
from novikoff.core.types import Array
from novikoff.regression.details import SeparationDetails
from novikoff.regression.model import Regression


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
        is_levels = term.startswith(("C(", "factor(", "i("))
        if values.dtype.kind in "iuf" and len(levels) > 2 and not is_levels:
            return None
        combined = np.unique(combined * len(levels) + codes, return_inverse=True)[1]
    return combined


def _pure(details: SeparationDetails, codes: Array) -> list[tuple[int, int, int]]:
    """Each pure code, with its rows and their side. `codes` is by row of the table."""
    sides = details.problem.cone.sides
    if sides is None:
        return []
    takes_part = details.problem.cone.takes_part[: len(sides)]
    codes = codes[details.problem.cone.rows[: len(sides)]]
    sizes = np.bincount(codes, takes_part).astype(int)
    balance = np.bincount(codes, sides * details.separated[: len(sides)])
    pure = np.flatnonzero((np.abs(balance) == sizes) & (sizes > 0))
    return list(
        zip(pure.tolist(), sizes[pure].tolist(), np.sign(balance[pure]).astype(int).tolist())
    )


def term_levels(model: Regression, term: str) -> tuple[Array, list[dict[str, object]]] | None:
    """Each row's level, and each level's values. A term of one 0/1 column has those two."""
    variables = {name: values[model.used] for name, values in model.terms[term].variables().items()}
    combined = _combinations(variables, term, len(model.used)) if variables else None
    if combined is None and len(columns := model.terms[term].columns) == 1:
        variables = {term: np.ravel(dense(model.table.X[:, columns]))}
        combined = _combinations(variables, "", len(model.used))
    if combined is None:
        return None
    firsts = np.unique(combined, return_index=True)[1]
    return combined, [{name: column[row] for name, column in variables.items()} for row in firsts]


def pure_levels(details: SeparationDetails, term: str) -> list[PureLevel]:
    """The largest first."""
    if (found := term_levels(details.model, term)) is None:
        return []
    codes, values = found
    levels = [PureLevel(values[code], n_rows, side) for code, n_rows, side in _pure(details, codes)]
    return sorted(levels, key=lambda level: -level.n_rows)


def pure_groups(details: SeparationDetails) -> dict[str, list[PureGroup]]:
    """By factor."""
    groups = {}
    for factor in details.model.factors:
        pure = _pure(details, factor.codes[details.model.used])
        groups[factor.name] = [PureGroup(factor.levels[code], n, side) for code, n, side in pure]
    return groups
