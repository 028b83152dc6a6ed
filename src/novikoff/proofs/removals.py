"""`fewest_removals`: how far the data is from separable, and which rows to look at."""

from functools import partial
from typing import Any

import numpy as np

from novikoff._base.budget import Budget
from novikoff._base.shown import Shown
from novikoff._base.words import count, figure, listing
from novikoff.proofs.certificate import Certificate, claims_of, task_entry
from novikoff.proofs.hitting import Packing
from novikoff.proofs.hyperplane import Hyperplane, SideTest, plane_entry
from novikoff.proofs.removal_search import RemovalSearch
from novikoff.rows.inputs import as_source
from novikoff.rows.profile import describe_reading
from novikoff.rows.tasks import Task, two_class_task


def _witness(plane: dict[str, Any], removed: list[int], packing: Packing) -> dict[str, Any]:
    return {"kind": "removals", "hyperplane": plane, "removed": removed, **packing.entry()}


class Removals(Shown):
    """The answer of `fewest_removals`.

    Attributes
    ----------
    removed_rows : list of int
        Positions in the input, from 0, with the furthest on the wrong side first.
    distances : list of float
        How far each of them lies on the wrong side of the hyperplane.
    hyperplane : Hyperplane
        Separates all the other rows.
    lower_bound : int
        No fewer removals can do. This is proved.
    optimal : bool
        Whether that is the number removed.
    certificate : Certificate
        Proves the separator, and as much of the lower bound as a packing of conflicts shows.
    """

    def __init__(self, task: Task, budget: Budget) -> None:
        search = RemovalSearch(task, budget)
        search.run()
        vector, wrong, packing = search.answer()
        removed, test = np.flatnonzero(wrong), SideTest.of(task, vector)
        length = np.hypot.reduce(test.w[:-1], initial=0) or 1.0
        with np.errstate(over="ignore"):
            distances = np.abs(test.scores(search.whole.take(removed))) / length
        order = np.argsort(-distances, kind="stable")
        self.removed_rows: list[int] = removed[order].tolist()
        self.distances: list[float] = distances[order].tolist()
        self.hyperplane = Hyperplane(vector, task.n_features)
        self.lower_bound = search.lower + len(search.twins)
        self.optimal = self.lower_bound == len(removed)
        witness = partial(_witness, plane_entry(vector, task.n_features), removed.tolist(), packing)
        claims = partial(claims_of, (task_entry(task), witness))
        self.certificate = Certificate(task.source, task.fit_intercept, claims)
        self._n_rows, self._reading = len(task), describe_reading(task.source.profile)

    def _table(self) -> list[list[Any]]:
        pairs = zip(self.removed_rows, map(figure, self.distances))
        return [["row", "on the wrong side by"], *map(list, pairs)]

    def _headline(self) -> str:
        if not self.removed_rows:
            return "The data is separable as it is: no row needs to go."
        fewer = "no fewer will do" if self.optimal else f"at least {self.lower_bound:,} must go"
        return (
            f"Without {len(self.removed_rows):,} of its {count(self._n_rows, 'row')} the data is "
            f"separable, and it is proved that {fewer}."
        )

    def __repr__(self) -> str:
        rows = f"Furthest on the wrong side first, counting from 0: {listing(self.removed_rows)}.\n"
        return f"{self._headline()}\n{rows * bool(self.removed_rows)}{self._reading}."


def fewest_removals(
    X: Any,
    y: Any,
    *,
    fit_intercept: bool = True,
    numbers: str = "auto",
    time_limit: float | None = 10,
) -> Removals:
    """Find few rows whose removal makes the data separable, and prove a lower bound.

    The problem is NP-hard. Both ends improve until they meet or `time_limit` seconds are up, and
    the best answer so far is returned. The other arguments are those of `separability`.

    Examples
    --------
    >>> result = fewest_removals([[1], [2], [3], [-20], [-1], [-2], [-3]], [1, 1, 1, 1, 0, 0, 0])
    >>> result.removed_rows, result.optimal
    ([3], True)
    """
    budget = Budget(time_limit)
    return Removals(two_class_task(as_source(X, y, numbers), fit_intercept), budget)
