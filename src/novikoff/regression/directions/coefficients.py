"""The signs that each coefficient takes on the cone C = {w : Zw ≥ 0}, and the columns to blame."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from novikoff.core.budget import Budget
from novikoff.core.errors import Undecided
from novikoff.core.rows.block import dense, distinct_rows
from novikoff.core.rows.constraints import Constraints
from novikoff.core.types import Array
from novikoff.regression.directions.null_space import null_space
from novikoff.separable.prove.decide import decide
from novikoff.separable.prove.hyperplane import Vector
from novikoff.separable.prove.numbers import ZERO, as_integers, power_of_two
from novikoff.separable.prove.peeling import all_strict, column_sums, in_cone, only_sign

FATE_BY_SIGNS = {
    frozenset[int](): "finite",
    frozenset([1]): "+inf",
    frozenset([-1]): "-inf",
    frozenset([1, -1]): "undetermined",
}
BLAME_WORK, MOST_BLAME_TRIALS = 3e9, 150


@dataclass(frozen=True)
class Directions:
    """C on the columns that are not zero throughout it."""

    columns: list[int]
    inequalities: Array  # rows with z·w ≥ 0, each of which can be strict
    equalities: Array  # rows with z·w = 0
    decimals: Array
    rays: list[tuple[int, ...]]  # coefficients on one ray are positive multiples of each other on C

    def constraints(self, columns: Collection[int]) -> Constraints:
        """With the weights of all the other columns held at zero."""
        keep = [k for k, j in enumerate(self.columns) if j in columns]
        equalities = self.equalities[:, keep]
        return Constraints.on_rows(
            self.inequalities[:, keep],
            equalities if equalities.any() else None,
            self.decimals[keep],
        )

    def all_strict_on(self, columns: set[int], budget: Budget) -> bool:
        touches_all = self.inequalities[:, np.isin(self.columns, list(columns))].any(axis=1).all()
        return bool(touches_all) and all_strict(self.constraints(columns), budget)


class Blamable(Protocol):
    """A cone that can say whether some of its columns alone make every inequality strict."""

    @property
    def columns(self) -> list[int]: ...

    def all_strict_on(self, columns: set[int], budget: Budget) -> bool: ...


def _inner_point(cone: Directions, wanted: dict[int, int], budget: Budget) -> Vector | None:
    """A cone with no equalities has an interior, where floats can confirm a point."""
    probe, columns = np.zeros(len(cone.columns)), list(wanted)
    probe[columns] = np.abs(cone.inequalities[:, columns]).max(axis=0) * list(wanted.values())
    probed = Constraints.on_rows(np.vstack([cone.inequalities, probe]), decimals=cone.decimals)
    return decide(probed, budget, prefer_pair=False).vector


def _signs_taken(cone: Directions, budget: Budget) -> list[set[int]]:
    constraints = cone.constraints(set(cone.columns))
    # A column of one sign is itself a point of C.
    taken = [{int(sign)} - {0} for sign in only_sign(column_sums(constraints)[1])[:-1]]
    sizes = [power_of_two(int(e)) for e in np.frexp(constraints.peaks)[1]]

    def try_for(wanted: dict[int, int]) -> bool:
        """Look for a point of C at which some of these coefficients have these signs."""
        if cone.equalities.any():
            target = {k: -sign * sizes[k] for k, sign in wanted.items()}
            vector = in_cone(constraints, target, budget).vector
        else:
            vector = _inner_point(cone, wanted, budget)
        for k, value in (vector or {}).items():
            if value and k < len(taken):
                taken[k].add(1 if value > 0 else -1)
        return vector is not None

    for lean in (1, -1):  # many at once, for as long as that works
        while True:
            unsettled = [k for k, signs in enumerate(taken) if len(signs) < 2]
            wanted: dict[int, int] = {k: -lean if lean in taken[k] else lean for k in unsettled}
            if len(unsettled) <= 2 or not try_for(wanted):
                break
    impossible = set()
    for k, ray in enumerate(cone.rays):
        for sign in (1, -1):
            if sign in taken[k] or (ray, sign) in impossible:
                continue
            if not try_for({k: sign}):
                impossible.add((ray, sign))
                taken[k].add(-sign)  # since the coefficient is not finite
    return taken


def directions_of(
    constraints: Constraints, separated: Array, columns: list[int], budget: Budget
) -> Directions:
    """On these columns, of which none is aliased."""
    whole = constraints.in_memory().whole
    # C spans the null space of the unseparated rows, so a coefficient is finite if it is 0 there.
    flat = null_space(constraints.subset(constraints.takes_part & ~separated), columns, budget)
    in_some = {j for vector in flat.basis.values() for j in vector}
    moving = [j for j in columns if j in in_some]
    inequalities, equalities = (
        _distinct(constraints.matrix(whole.take(positions))[:, moving])
        for positions in (np.flatnonzero(separated), flat.spanning)
    )
    rays = [tuple(as_integers(v.get(j, ZERO) for v in flat.basis.values())) for j in moving]
    return Directions(moving, inequalities, equalities, constraints.decimals[moving], rays)


def signed_fates(cone: Directions, budget: Budget) -> dict[int, str]:
    taken = _signs_taken(cone, budget)
    return {j: FATE_BY_SIGNS[frozenset(signs)] for j, signs in zip(cone.columns, taken)}


def _distinct(Z: Array) -> Array:
    """Fewer rows with the same cone, where columns of levels make many alike."""
    Z = dense(Z[Z.any(axis=1)])
    return distinct_rows(Z)[0] if (Z[:100] == np.rint(Z[:100])).all() else Z


def blamed_terms(
    cone: Blamable, terms: dict[str, list[int]], intercepts: list[int], budget: Budget
) -> list[str]:
    """As few terms as a bounded search finds that, with the intercept, separate the same rows."""
    moving = set(cone.columns)
    suspects = [name for name, columns in terms.items() if moving & set(columns)]
    budget = budget.limited_to(BLAME_WORK)

    def suffice(names: list[str]) -> bool:
        budget.spend(BLAME_WORK / (2 * MOST_BLAME_TRIALS))
        return cone.all_strict_on({*intercepts, *(j for n in names for j in terms[n])}, budget)

    with suppress(Undecided):
        if suffice([]):
            return []
        for name in suspects[:MOST_BLAME_TRIALS]:
            if len(suspects) > 1 and suffice([name]):
                return [name]
        size = max(1, len(suspects) // 8)
        while size and len(suspects) > 2:  # drop them in runs, then one at a time
            for start in reversed(range(0, len(suspects), size)):
                if suffice(fewer := suspects[:start] + suspects[start + size :]):
                    suspects = fewer
            size //= 2
    return suspects
