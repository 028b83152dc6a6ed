"""The signs that each coefficient takes on the cone C = {w : Zw ≥ 0}, and the columns to blame."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from novikoff._base.budget import Budget
from novikoff._base.errors import Undecided
from novikoff._base.types import Array
from novikoff.proofs.decide import decide
from novikoff.proofs.null_space import null_space
from novikoff.proofs.numbers import ZERO, as_integers, power_of_two
from novikoff.proofs.peeling import column_sums, in_cone, peel
from novikoff.rows.block import dense
from novikoff.rows.constraints import Constraints

BLAME_WORK, MOST_BLAME_TRIALS = 3e9, 150


@dataclass(frozen=True)
class Cone:
    """C on the columns that are not zero throughout it: `walls`·w ≥ 0 and `floor`·w = 0."""

    columns: list[int]
    walls: Array
    floor: Array
    decimals: Array

    def rows(self, keep: list[int]) -> Constraints:
        """The inequalities on some of the columns, with the walls first."""
        floor = self.floor[:, keep]
        return Constraints.on_rows(self.walls[:, keep], floor, self.decimals[keep])

    def frees_every_wall(self, columns: set[int], budget: Budget) -> bool:
        keep = [k for k, j in enumerate(self.columns) if j in columns]
        if not self.walls[:, keep].any(axis=1).all():
            return False
        if not self.floor[:, keep].any():
            rows = Constraints.on_rows(self.walls[:, keep], decimals=self.decimals[keep])
            return decide(rows, budget, prefer_twins=False).vector is not None
        return bool(peel(self.rows(keep), budget).separated[: len(self.walls)].all())


def _signs_taken(cone: Cone, directions: list[tuple[int, ...]], budget: Budget) -> list[set[int]]:
    """Coefficients with one direction are positive multiples of each other on C."""
    rows = cone.rows(list(range(len(cone.columns))))
    seen = column_sums(rows)[1]
    # A column of one sign is itself a point of C.
    taken = [{1: {1}, 2: {-1}}.get(int(kind), set()) for kind in seen[:-1]]
    sizes = [power_of_two(int(e)) for e in np.frexp(rows.peaks)[1]]

    def try_for(wanted: dict[int, int]) -> bool:
        """Look for a point of C at which some of these coefficients have these signs."""
        vector = in_cone(rows, {k: -s * sizes[k] for k, s in wanted.items()}, budget).vector
        for k, value in (vector or {}).items():
            taken[k].add(1 if value > 0 else -1)
        return vector is not None

    for lean in (1, -1):  # many at once, for as long as that works
        while len(open_ := [k for k, signs in enumerate(taken) if len(signs) < 2]) > 2:
            if not try_for({k: -lean if lean in taken[k] else lean for k in open_}):
                break
    impossible = set()
    for k, direction in enumerate(directions):
        for sign in (1, -1):
            if sign in taken[k] or (direction, sign) in impossible:
                continue
            if not try_for({k: sign}):
                impossible.add((direction, sign))
                taken[k].add(-sign)  # since the coefficient is not finite
    return taken


def classify(
    constraints: Constraints, separated: Array, columns: list[int], budget: Budget
) -> tuple[dict[int, str], Cone | None]:
    """The status of each of these columns, which are in the order of the model."""
    whole = constraints.in_memory().whole
    in_task = constraints.sides[whole.codes] != 0
    aliased = null_space(constraints, columns, budget).basis
    status = {j: "aliased" if j in aliased else "finite" for j in columns}
    if not separated.any():
        return status, None
    # C spans the null space of the unseparated rows, so a coefficient is finite if it is 0 there.
    kept = [j for j in columns if j not in aliased]
    flat = null_space(constraints.subset(in_task & ~separated), kept, budget)
    moving = [j for j in kept if any(j in vector for vector in flat.basis.values())]
    walls, floor = (
        _distinct(constraints.matrix(whole.take(positions))[:, moving])
        for positions in (np.flatnonzero(separated), flat.spanning)
    )
    cone = Cone(moving, walls, floor, constraints.decimals[moving])
    directions = [tuple(as_integers(v.get(j, ZERO) for v in flat.basis.values())) for j in moving]
    for j, signs in zip(moving, _signs_taken(cone, directions, budget)):
        status[j] = "undetermined" if len(signs) == 2 else "+inf" if 1 in signs else "-inf"
    return status, cone


def _distinct(Z: Array) -> Array:
    """Fewer rows with the same cone, where columns of levels make many alike."""
    Z = dense(Z[Z.any(axis=1)])
    return np.unique(Z, axis=0) if len(Z) and (Z[:100] == np.rint(Z[:100])).all() else Z


def blamed_terms(cone: Cone, terms: dict[str, list[int]], intercept: int) -> list[str]:
    """As few terms as a bounded search finds that, with the intercept, separate the same rows."""
    moving = set(cone.columns)
    suspects = [name for name, columns in terms.items() if moving & set(columns)]
    budget = Budget(work=BLAME_WORK)

    def suffice(names: list[str]) -> bool:
        budget.spend(BLAME_WORK / (2 * MOST_BLAME_TRIALS))
        return cone.frees_every_wall({intercept, *(j for n in names for j in terms[n])}, budget)

    with suppress(Undecided):
        for name in suspects[:MOST_BLAME_TRIALS] if len(suspects) > 1 else ():
            if suffice([name]):
                return [name]
        size = max(1, len(suspects) // 8)
        while size and len(suspects) > 2:  # drop them in runs, then one at a time
            for start in reversed(range(0, len(suspects), size)):
                if suffice(fewer := suspects[:start] + suspects[start + size :]):
                    suspects = fewer
            size //= 2
    return suspects
