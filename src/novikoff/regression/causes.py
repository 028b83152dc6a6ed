"""The levels that lack a class or an event, in a family whose rows have no sides."""

from dataclasses import dataclass

import numpy as np

from novikoff.core.types import Array
from novikoff.regression.details import SeparationDetails
from novikoff.regression.pure_levels import term_levels

MOST_LEVELS = 200  # of one term, that are looked at


@dataclass(frozen=True)
class LackingLevel:
    values: dict[str, object]  # by variable; a combination has several
    n_rows: int
    lack: str  # ends "site = north has …"


def lacking_levels(details: SeparationDetails, term: str) -> list[LackingLevel]:
    """Those with the most of their rows separated first."""
    model, cone = details.model, details.problem.cone
    if cone.sides is not None or (found := term_levels(model, term)) is None:
        return []
    codes, values = found
    n_separated = np.bincount(codes[cone.separated_rows(details.separated)], minlength=len(values))
    shares = n_separated / np.bincount(codes)
    levels = []
    for code in np.argsort(-shares, kind="stable")[: min(MOST_LEVELS, np.count_nonzero(shares))]:
        rows: Array = np.flatnonzero(codes == code)
        if lack := details.family.lacks(model, cone, details.separated, rows):
            levels.append(LackingLevel(values[code], len(rows), lack))
    return levels
