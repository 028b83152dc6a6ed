"""Whether one linear machine, the argmax of a score for each class, gets every row right.

By Kesler's construction that is separability: a row of class k and a rival class r give the row
that holds (x, 1) in block k and −(x, 1) in block r.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations, permutations
from typing import Any

import numpy as np

from novikoff._base.budget import Budget
from novikoff.proofs.cone import worst_rows
from novikoff.proofs.conflict import Conflict, conflict_entry
from novikoff.proofs.decide import Verdict, decide
from novikoff.proofs.hyperplane import SideTest, Vector, added, plane_entry
from novikoff.proofs.numbers import over_one_denominator
from novikoff.rows.block import Block
from novikoff.rows.constraints import Constraints
from novikoff.rows.tasks import Task


@dataclass(frozen=True)
class Machine:
    planes: dict[int, Vector] | None  # by class
    conflict: Conflict | None = None  # its rows may repeat, with different rivals
    rivals: list[int] | None = None

    def witness(self, n_classes: int, n_features: int) -> dict[str, Any]:
        if self.planes is None:
            assert self.conflict is not None
            return {"kind": "no-machine", **conflict_entry(self.conflict), "rivals": self.rivals}
        _, scale = over_one_denominator(v for plane in self.planes.values() for v in plane.values())
        planes = (self.planes.get(k, {}) for k in range(n_classes))
        return {
            "kind": "machine",
            "hyperplanes": [plane_entry(p, n_features, scale) for p in planes],
        }


def own_class_test(constraints: Constraints, vector: Vector) -> SideTest:
    """A test of the positive class's rows alone."""
    return replace(SideTest.of(constraints, vector), sides=np.maximum(constraints.sides, 0))


def _kesler_rows(task: Task, pool: list[tuple[Block, int, int]], n_classes: int) -> Constraints:
    from scipy import sparse

    parts = []
    for block, k, rival in pool:
        pattern = np.eye(1, n_classes, k) - np.eye(1, n_classes, rival)
        parts.append(sparse.kron(pattern, task.between(k, None).sparse_matrix(block)))
    Z = sparse.csr_array(sparse.vstack(parts, format="csr"))
    Z.eliminate_zeros()
    Z.sort_indices()
    return Constraints.on_rows(Z, decimals=np.tile(task.decimals, n_classes))


def decide_machine(
    tasks: list[Task], verdicts: list[Verdict], pair: Callable[[int, int], Verdict], budget: Budget
) -> Machine:
    """`tasks` set each class against the rest, and `pair` decides two classes."""
    task, classes = tasks[0], [rows.positive for rows in tasks]
    mixed = [k for k, verdict in zip(classes, verdicts) if verdict.vector is None]
    if len(mixed) <= 1:  # a class with no separator of its own can score 0
        return Machine({k: verdict.vector or {} for k, verdict in zip(classes, verdicts)})
    for a, b in combinations(mixed, 2):
        if conflict := pair(a, b).conflict:
            return Machine(None, conflict, (a + b - task.source.take(conflict.rows).codes).tolist())
    width, n_classes = task.n_features + 1, len(task.sides)
    planes: dict[int, Vector] = {k: {} for k in classes}
    pool: list[tuple[Block, int, int]] = []
    while True:
        size = len(pool)
        for k, rival in permutations(classes, 2):
            own = own_class_test(
                task.between(k, None), added(planes[k], planes[rival], Fraction(-1))
            )
            budget.spend(len(task) * width / len(classes))
            if len(wrong := worst_rows(task, own, strict=True)):
                pool.append((wrong, k, rival))
        if len(pool) == size:
            return Machine(planes)
        verdict = decide(_kesler_rows(task, pool, n_classes), budget, prefer_twins=False)
        if conflict := verdict.conflict:
            pairs = [(row, rival) for block, _, rival in pool for row in block.positions.tolist()]
            rows, rivals = zip(*(pairs[place] for place in conflict.rows))
            task.source.check_unrounded(list(rows))
            return Machine(None, Conflict(list(rows), conflict._weights), list(rivals))
        planes = {k: {} for k in classes}
        for j, value in (verdict.vector or {}).items():
            planes[j // width][j % width] = value
