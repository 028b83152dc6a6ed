"""`fewest_removals`: how far the data is from separable, and which rows stand in the way."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from novikoff.core.budget import Budget
from novikoff.core.rows.tasks import Task, TaskFacts, two_class_task
from novikoff.core.shown import Shown
from novikoff.core.types import Array
from novikoff.reading.inputs import as_source
from novikoff.separable.chance import absorbs_wrong_labels
from novikoff.separable.check.last_digit import floats_might_separate
from novikoff.separable.prove.certificate import Certificate, Claim
from novikoff.separable.prove.hyperplane import Hyperplane, SideTest, Vector
from novikoff.separable.removals import wording
from novikoff.separable.removals.search import RemovalSearch

CONTROL_SECONDS = 1.0  # after the search, to see whether wrong labels could go unnoticed


@dataclass(frozen=True)
class RemovalDetails:
    facts: TaskFacts
    vector: Vector
    certified_bound: int  # the part of the lower bound that the certificate proves
    time_limit: float | None
    is_one_class: bool  # whether the hyperplane just puts every row on one side
    has_room: bool  # whether a wrong label would usually leave the other rows separable
    hangs_on_reading: bool  # whether floats in place of decimals could leave nothing to remove


@dataclass(frozen=True, repr=False, eq=False)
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
    details : object
        For novikoff's own reports and figures. Its content is not promised.
    """

    removed_rows: list[int]
    distances: list[float]
    hyperplane: Hyperplane
    lower_bound: int
    optimal: bool
    certificate: Certificate
    details: RemovalDetails

    def __repr__(self) -> str:
        return wording.removals_summary(self)

    def _table(self) -> list[list[str]]:
        return wording.distance_table(self)

    @property
    def notes(self) -> list[str]:
        """What qualifies the answer: that time ran out, or that wrong labels could go unnoticed."""
        return wording.notes(self)


def _distances(task: Task, vector: Vector, positions: list[int]) -> Array:
    test = SideTest.of(task, vector)
    length = np.hypot.reduce(test.w[:-1], initial=0) or 1.0
    with np.errstate(over="ignore"):
        return np.asarray(np.abs(test.scores(task.in_memory().whole.take(positions))) / length)


def find_removals(task: Task, budget: Budget) -> Removals:
    search = RemovalSearch(task, budget)
    search.run()
    answer, lower_bound = search.answer(), search.lower + len(search.pairs)
    distances = _distances(task, answer.vector, answer.removed)
    order = np.argsort(-distances, kind="stable")
    return Removals(
        removed_rows=[answer.removed[k] for k in order],
        distances=distances[order].tolist(),
        hyperplane=Hyperplane(answer.vector, task.n_features),
        lower_bound=lower_bound,
        optimal=lower_bound == len(answer.removed),
        certificate=Certificate(task.source, task.fit_intercept, [Claim.about(task, answer)]),
        details=RemovalDetails(
            facts=TaskFacts.of(task),
            vector=answer.vector,
            certified_bound=answer.packing.bound,
            time_limit=budget.time_limit,
            is_one_class=bool(answer.removed) and answer.vector.keys() <= {task.n_features},
            has_room=absorbs_wrong_labels(task, answer.removed, Budget(CONTROL_SECONDS)),
            hangs_on_reading=bool(answer.removed)
            and floats_might_separate(task, Budget(CONTROL_SECONDS)),
        ),
    )


def fewest_removals(
    X: Any,
    y: Any,
    *,
    fit_intercept: bool = True,
    numbers: str = "auto",
    time_limit: float | None = 10,
) -> Removals:
    """Find few rows whose removal makes the data separable, and prove a lower bound.

    The problem is NP-hard. The search starts from the best of a pocket perceptron and a soft
    margin, and both ends improve until they meet or time is up.

    Parameters
    ----------
    X : array, sparse matrix or frame of shape (n_rows, n_features)
        The rows. A frame's text columns are one-hot coded.
    y : array of shape (n_rows,)
        Two distinct labels. The larger is the positive class.
    fit_intercept : bool, default=True
        If false, hyperplanes pass through the origin.
    numbers : {"auto", "binary"}, default="auto"
        "auto" reads a column as decimals where all its values spell short ones, so that
        0.1 + 0.2 = 0.3. "binary" takes every float at its exact binary value.
    time_limit : float, default=10
        Seconds, after which the best answer so far is returned. None runs until the ends meet.

    Returns
    -------
    Removals
        The rows, a separator of the others, and the lower bound.

    See Also
    --------
    separability : One conflict, which proves that some row must go.
    SquaredHingeClassifier : A smooth loss, for data that overlaps widely.

    References
    ----------
    E. Amaldi and V. Kann, "The complexity and approximability of finding maximum feasible
    subsystems of linear relations", Theoretical Computer Science 147, 1995.

    Examples
    --------
    >>> result = fewest_removals([[1], [2], [3], [-20], [-1], [-2], [-3]], [1, 1, 1, 1, 0, 0, 0])
    >>> result.removed_rows, result.optimal
    ([3], True)
    """
    budget = Budget(time_limit)
    return find_removals(two_class_task(as_source(X, y, numbers), fit_intercept), budget)
