"""Whether one linear machine, the argmax of a score for each class, gets every row right.

By Kesler's construction that is separability: a row of class k and a rival class r give the
inequality whose row holds (x, 1) in block k and −(x, 1) in block r. Call that pair a contest.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from novikoff.checker import Json
from novikoff.core.budget import Budget, report_progress
from novikoff.core.rows.block import Block, cell_count
from novikoff.core.rows.constraints import Constraints
from novikoff.core.rows.kesler import kesler_rows
from novikoff.core.rows.tasks import Task
from novikoff.core.types import Array
from novikoff.separable.propose.argmax import propose_machine
from novikoff.separable.prove.conflict import Conflict, conflict_entry, find_rows, renumbered
from novikoff.separable.prove.decide import decide, decide_whole
from novikoff.separable.prove.hyperplane import Vector, plane_entry, vector_of
from novikoff.separable.prove.leads import LeadTest
from novikoff.separable.prove.numbers import over_one_denominator
from novikoff.separable.prove.verdict import Verdict

MOST_PAIRS = 30  # that are tried at each of two stages
MOST_NEW_CONTESTS = 5000
MOST_CELLS = 2**27
Pair = tuple[int, int]


@dataclass(frozen=True)
class Machine:
    """A score for each class, or a conflict that rules them out."""

    planes: list[Vector] | None
    conflict: Conflict | None = None  # its rows may repeat, with different rivals
    rivals: list[int] | None = None

    def conflict_among(self, positions: Array) -> Conflict:
        """For rows that were taken from these positions."""
        assert self.conflict is not None
        return renumbered(self.conflict, positions[self.conflict.rows].tolist())

    def entry(self, n_features: int) -> Json:
        if self.planes is None:
            assert self.conflict is not None
            return {"kind": "no-machine", **conflict_entry(self.conflict), "rivals": self.rivals}
        _, scale = over_one_denominator(v for plane in self.planes for v in plane.values())
        planes = [plane_entry(plane, n_features, scale) for plane in self.planes]
        return {"kind": "machine", "hyperplanes": planes}


def _from_two_classes(task: Task, conflict: Conflict) -> Machine | None:
    codes = task.source.take(conflict.rows).codes
    first, second = codes.min(), codes.max()
    if first == second or not np.isin(codes, (first, second)).all():
        return None
    return Machine(None, conflict, np.where(codes == first, second, first).tolist())


def _try_pairs(
    task: Task, pairs: Iterable[Pair], tried: set[Pair], budget: Budget
) -> Machine | None:
    """Two classes that conflict rule out any machine. The commonest pairs come first."""
    ordered = Counter((min(pair), max(pair)) for pair in pairs)
    for pair in [pair for pair, _ in ordered.most_common() if pair not in tried][:MOST_PAIRS]:
        tried.add(pair)
        conflict = decide(task.between(pair[1], pair[0]), budget).conflict
        if conflict is not None:
            find_rows(conflict, budget)
            codes = task.source.take(conflict.rows).codes
            return Machine(None, conflict, np.where(codes == pair[0], pair[1], pair[0]).tolist())
    return None


def _contest_rows(task: Task, contests: Array) -> tuple[Block, Array]:
    """The row of each contest, and its rival."""
    positions, rivals = np.divmod(contests, len(task.sides))
    block = task.source.take(np.unique(positions).tolist())
    return block.take(np.searchsorted(block.positions, positions)), rivals


def kesler_constraints(task: Task, contests: Array) -> Constraints:
    block, rivals = _contest_rows(task, contests)
    n_classes = len(task.sides)
    Z = kesler_rows(block.X, block.codes, rivals, n_classes, task.fit_intercept)
    return Constraints.on_rows(Z, decimals=np.tile(task.decimals, n_classes))


def every_contest(task: Task) -> Constraints:
    """For rows in memory, with every class present."""
    codes, n_classes = task.in_memory().whole.codes, len(task.sides)
    n_cells = 2 * (n_classes - 1) * (cell_count(task.in_memory().whole.X) + len(codes))
    if n_cells > MOST_CELLS:
        raise ValueError(
            f"Setting each row against each other class takes {n_cells:,} cells, over the limit "
            f"of {MOST_CELLS:,}; use fewer rows or classes."
        )
    return kesler_constraints(task, np.flatnonzero(codes[:, None] != np.arange(n_classes)))


def _closest_contests(task: Task, test: LeadTest, settled: Array) -> tuple[Array, Array]:
    """One for each row, the closest first, with their sure leads."""
    parts = list(task.source.map(partial(_closest_in_block, test=test, settled=settled)))
    contests, leads = (np.concatenate(columns) for columns in zip(*parts))
    order = np.argsort(leads, kind="stable")[:MOST_NEW_CONTESTS]
    return contests[order], leads[order]


def _closest_in_block(block: Block, test: LeadTest, settled: Array) -> tuple[Array, Array]:
    positions, rivals, leads = test.closest_rivals(block, settled)
    order = np.argsort(leads, kind="stable")[:MOST_NEW_CONTESTS]
    order = order[leads[order] < np.inf]
    return positions[order] * len(test.doubt) + rivals[order], leads[order]


def _by_kesler(task: Task, contests: Array, budget: Budget) -> Machine:
    """Solve on some contests, and add those that floats cannot prove won, until there is none."""
    width = task.n_features + 1
    while True:
        report_progress(f"linear machine, on {len(contests):,} contests")
        verdict = decide_whole(kesler_constraints(task, contests), budget, prefer_pair=False)
        if verdict.conflict is not None:
            find_rows(verdict.conflict, budget)
            rows, rivals = np.divmod(contests[verdict.conflict.rows], len(task.sides))
            task.source.check_unrounded(rows.tolist())
            return Machine(None, renumbered(verdict.conflict, rows.tolist()), rivals.tolist())
        planes: list[Vector] = [{} for _ in task.sides]
        for j, value in (verdict.vector or {}).items():
            planes[j // width][j % width] = value
        budget.spend(len(task) * len(planes) * (width + 20))
        more, leads = _closest_contests(task, LeadTest.of(task.source, planes), contests)
        if not (leads <= 0).any():
            return Machine(planes)
        contests = np.union1d(contests, more[leads <= 0])


def machine_by_learning(task: Task, tried: set[Pair], budget: Budget) -> Machine:
    """For any task on the rows. `tried` has the pairs of classes that are known to be separable."""
    n_classes, source = len(task.sides), task.source
    most_rows = len(task) if task.at_hand else source.working_set_cells // (task.n_features + 1)
    sample = task.sample(most_rows)
    W = propose_machine(sample, n_classes, task.fit_intercept, budget)
    contests, leads = _closest_contests(task, LeadTest.of_floats(source, W), np.empty(0, np.int64))
    if (leads > 0).all():
        return Machine([vector_of(weights) for weights in W.T])
    block, rivals = _contest_rows(task, contests[leads <= 0])
    confused = zip(block.codes.tolist(), rivals.tolist())
    return _try_pairs(task, confused, tried, budget) or _by_kesler(task, np.sort(contests), budget)


def decide_machine(
    tasks: list[Task], verdicts: list[Verdict], known_pairs: dict[Pair, Verdict], budget: Budget
) -> Machine:
    """`tasks` set each class against the rest. `known_pairs` has verdicts on two classes."""
    task, by_class = tasks[0], {task.positive: v for task, v in zip(tasks, verdicts)}
    conflicts = {k: verdict.conflict for k, verdict in by_class.items() if verdict.conflict}
    if len(conflicts) <= 1:  # a class with no separator of its own can score 0
        separators = {k: verdict.vector for k, verdict in by_class.items()}
        return Machine([separators.get(k) or {} for k in range(len(task.sides))])
    of_pairs = [verdict.conflict for verdict in known_pairs.values() if verdict.conflict]
    suspects: list[Pair] = []
    for conflict in of_pairs + list(conflicts.values())[: 4 * MOST_PAIRS]:
        find_rows(conflict, budget)
        if machine := _from_two_classes(task, conflict):
            return machine
    for k, conflict in list(conflicts.items())[:MOST_PAIRS]:
        others = task.source.take(conflict.rows).codes.tolist()
        suspects += [(k, other) for other in others if other != k and other in conflicts]
    tried = set(known_pairs)
    return _try_pairs(task, suspects, tried, budget) or machine_by_learning(task, tried, budget)
