"""`separability`: is there a hyperplane with each class strictly on its own side?"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from novikoff._base.budget import Budget
from novikoff._base.shown import Shown
from novikoff._base.words import count, figure
from novikoff.proofs.certificate import Certificate, claims_of, task_entry
from novikoff.proofs.conflict import Conflict
from novikoff.proofs.decide import Verdict, decide
from novikoff.proofs.hyperplane import Hyperplane
from novikoff.rows.inputs import as_source
from novikoff.rows.profile import describe_reading
from novikoff.rows.tasks import Task, two_class_task


@dataclass(frozen=True, repr=False, eq=False)
class Separability(Shown):
    """The answer of `separability`: a hyperplane or a conflict, and the certificate."""

    separable: bool
    hyperplane: Hyperplane | None
    conflict: Conflict | None
    certificate: Certificate
    _summary: str
    _names: list[str]  # of the first weights

    def _table(self) -> list[list[Any]]:
        if self.conflict is not None:
            return [
                ["row", "weight"],
                *map(list, zip(self.conflict.rows, map(figure, self.conflict.weights))),
            ]
        assert self.hyperplane is not None
        weights = zip(self._names, map(figure, [self.hyperplane.intercept, *self.hyperplane.coef]))
        return [["column", "weight"], *map(list, weights)]

    def __bool__(self) -> bool:
        return self.separable

    def __repr__(self) -> str:
        return self._summary


def claim_part(task: Task, verdict: Verdict) -> tuple[dict[str, Any], Any]:
    return task_entry(task), partial(replace(verdict, pool=None).witness, task.n_features)


def separability(
    X: Any,
    y: Any,
    *,
    fit_intercept: bool = True,
    numbers: str = "auto",
    time_limit: float | None = None,
) -> Separability:
    """Decide, with proof, whether two classes are linearly separable.

    Parameters
    ----------
    X : array, sparse matrix or frame of shape (n_rows, n_features)
        A frame's text columns are one-hot coded.
    y : array of shape (n_rows,)
        Two distinct labels. The larger is the positive class.
    fit_intercept : bool
        If false, the hyperplane must pass through the origin.
    numbers : {"auto", "binary"}
        "auto" reads a column as decimals where all its values spell short ones, so that
        0.1 + 0.2 = 0.3. "binary" takes every float at its exact binary value.
    time_limit : float, optional
        Seconds, after which `Undecided` is raised.

    Examples
    --------
    >>> square = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> separability(square, [0, 0, 0, 1]).separable
    True
    >>> separability(square, [0, 1, 1, 0]).conflict.rows
    [0, 1, 2, 3]
    """
    budget = Budget(time_limit)
    rows = two_class_task(as_source(X, y, numbers), fit_intercept)
    verdict = decide(rows, budget)
    claims = partial(claims_of, claim_part(rows, verdict))
    plane = None if verdict.vector is None else Hyperplane(verdict.vector, rows.n_features)
    negative, positive = rows.names
    summary = (
        f"{'Separable' if plane else 'Not separable'}: {positive} against {negative}, "
        f"{count(len(rows), 'row')}{'' if fit_intercept else ', no intercept'}.\n"
        f"{f'{plane}.' if plane else verdict.conflict}\n{describe_reading(rows.source.profile)}."
    )
    certificate = Certificate(rows.source, rows.fit_intercept, claims)
    names = ["(intercept)", *map(rows.source.schema.feature_name, range(min(rows.n_features, 99)))]
    return Separability(plane is not None, plane, verdict.conflict, certificate, summary, names)
