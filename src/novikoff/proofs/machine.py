"""Whether one linear machine, the argmax of a score for each class, gets every row right.

By Kesler's construction that is separability: a row of class k and a rival class r give the
inequality whose row holds (x, 1) in block k and −(x, 1) in block r.
"""

from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np

from novikoff._base.budget import Budget
from novikoff.checker import Json
from novikoff.proofs.conflict import Conflict, conflict_entry, renumbered
from novikoff.proofs.decide import Verdict, decide
from novikoff.proofs.exact_solver import worst_rows
from novikoff.proofs.hyperplane import SideTest, Vector, added, plane_entry
from novikoff.proofs.numbers import over_one_denominator
from novikoff.rows.block import Block
from novikoff.rows.constraints import Constraints
from novikoff.rows.tasks import Task


@dataclass(frozen=True)
class Machine:
    """A score for each class, or a conflict that rules them out."""

    planes: list[Vector] | None
    conflict: Conflict | None = None  # its rows may repeat, with different rivals
    rivals: list[int] | None = None

    def entry(self, n_features: int) -> Json:
        if self.planes is None:
            assert self.conflict is not None
            return {"kind": "no-machine", **conflict_entry(self.conflict), "rivals": self.rivals}
        _, scale = over_one_denominator(v for plane in self.planes for v in plane.values())
        planes = [plane_entry(plane, n_features, scale) for plane in self.planes]
        return {"kind": "machine", "hyperplanes": planes}


class Contest(NamedTuple):
    """Rows of one class, each of which must outscore a rival class."""

    block: Block
    own: int
    rival: int


def own_class_test(constraints: Constraints, vector: Vector) -> SideTest:
    """A test of the positive side's rows alone."""
    return replace(SideTest.of(constraints, vector), sides=np.maximum(constraints.sides, 0))


def _kesler_constraints(task: Task, contests: list[Contest]) -> Constraints:
    from scipy import sparse

    n_classes, parts = len(task.sides), []
    for block, own, rival in contests:
        pattern = np.eye(1, n_classes, own) - np.eye(1, n_classes, rival)
        parts.append(sparse.kron(pattern, task.between(own, None).sparse_matrix(block)))
    Z = sparse.csr_array(sparse.vstack(parts, format="csr"))
    Z.eliminate_zeros()
    Z.sort_indices()
    return Constraints.on_rows(Z, decimals=np.tile(task.decimals, n_classes))


def _lost_contests(
    task: Task, classes: list[int], planes: list[Vector], budget: Budget
) -> list[Contest]:
    lost = []
    for own, rival in permutations(classes, 2):
        lead = added(planes[own], planes[rival], Fraction(-1))
        budget.spend(len(task) * (task.n_features + 1) / len(classes))
        wrong = worst_rows(task, own_class_test(task.between(own, None), lead), strict=True)
        if len(wrong):
            lost.append(Contest(wrong, own, rival))
    return lost


def _by_kesler(task: Task, classes: list[int], budget: Budget) -> Machine:
    """Solve on the contests that were lost so far, until none is."""
    width = task.n_features + 1
    planes: list[Vector] = [{} for _ in task.sides]
    contests: list[Contest] = []
    while lost := _lost_contests(task, classes, planes, budget):
        contests += lost
        verdict = decide(_kesler_constraints(task, contests), budget, prefer_twins=False)
        if verdict.conflict is not None:
            pairs = [(row, c.rival) for c in contests for row in c.block.positions.tolist()]
            rows = [pairs[k][0] for k in verdict.conflict.rows]
            rivals = [pairs[k][1] for k in verdict.conflict.rows]
            task.source.check_unrounded(rows)
            return Machine(None, renumbered(verdict.conflict, rows), rivals)
        planes = [{} for _ in task.sides]
        for j, value in (verdict.vector or {}).items():
            planes[j // width][j % width] = value
    return Machine(planes)


def decide_machine(
    tasks: list[Task],
    verdicts: list[Verdict],
    known_pairs: dict[tuple[int, int], Verdict],
    budget: Budget,
) -> Machine:
    """`tasks` set each class against the rest. `known_pairs` has verdicts on two classes."""
    task, by_class = tasks[0], {task.positive: v for task, v in zip(tasks, verdicts)}
    mixed = [k for k, verdict in by_class.items() if verdict.vector is None]
    if len(mixed) <= 1:  # a class with no separator of its own can score 0
        separators = {k: verdict.vector for k, verdict in by_class.items()}
        return Machine([separators.get(k) or {} for k in range(len(task.sides))])
    for first, second in combinations(mixed, 2):
        verdict = known_pairs.get((first, second)) or decide(task.between(second, first), budget)
        if verdict.conflict is not None:
            codes = task.source.take(verdict.conflict.rows).codes
            return Machine(None, verdict.conflict, np.where(codes == first, second, first).tolist())
    return _by_kesler(task, list(by_class), budget)
