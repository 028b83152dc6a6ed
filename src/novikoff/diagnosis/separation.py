"""`detect_separation`: whether a logistic regression has a finite estimate, and if not, why."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from novikoff._base.budget import Budget
from novikoff._base.shown import Shown
from novikoff._base.types import Array
from novikoff.proofs.certificate import Certificate, Claim
from novikoff.proofs.coefficients import Directions, blamed_terms, classify
from novikoff.proofs.hyperplane import Vector
from novikoff.proofs.peeling import peel
from novikoff.regression.family import binomial_task
from novikoff.regression.inputs import regression_of
from novikoff.regression.model import Regression
from novikoff.rows.tasks import Task


@dataclass(frozen=True)
class SeparationDetails:
    model: Regression
    task: Task
    separated: Array  # a mask over the model's table
    vector: Vector  # a direction in which the fit runs off
    directions: Directions | None  # all of them; None under overlap

    @property
    def n_rows(self) -> int:
        """Of the input, that take part."""
        return len(np.unique(self.model.used[self.task.takes_part]))


@dataclass(frozen=True, repr=False, eq=False)
class Separation(Shown):
    """The answer of `detect_separation`.

    Attributes
    ----------
    kind : {"complete", "quasi-complete", "overlap"}
        Only overlap has a finite maximum-likelihood estimate.
    separated_rows : list of int
        Positions in the input, from 0.
    coefficients : dict
        By name: "finite", "+inf", "-inf", "undetermined" or "aliased".
    n_missing : int
        The rows that were left out for missing values.
    certificate : Certificate
        Proves the kind and the rows.
    details : object
        For novikoff's own reports and figures. Its content is not promised.
    """

    kind: str
    separated_rows: list[int]
    coefficients: dict[str, str]
    n_missing: int
    certificate: Certificate
    details: SeparationDetails

    @cached_property
    def blamed(self) -> list[str]:
        """The fewest terms found that, with the intercept, separate the same rows."""
        details = self.details
        if details.directions is None:
            return []
        terms = {name: term.columns for name, term in details.model.terms.items()}
        return blamed_terms(details.directions, terms, intercept=details.task.n_features)


def _coefficient_names(model: Regression, task: Task) -> dict[int, str]:
    """By column, in the order of the model."""
    if not task.fit_intercept:
        return model.names
    is_taken = "Intercept" in model.names.values()
    return {task.n_features: "(Intercept)" if is_taken else "Intercept", **model.names}


def _kind(n_separated: int, n_rows: int) -> str:
    if not n_separated:
        return "overlap"
    return "complete" if n_separated == n_rows else "quasi-complete"


def find_separation(model: Regression, task: Task, budget: Budget) -> Separation:
    peeled = peel(task, budget)
    separated = np.flatnonzero(peeled.separated).tolist()
    names = _coefficient_names(model, task)
    fates, directions = dict.fromkeys(names, "finite"), None
    if not peeled.independent_columns:
        fates, directions = classify(task, peeled.separated, list(names), budget)
    return Separation(
        kind=_kind(len(separated), len(task)),
        separated_rows=[model.table.position(row) for row in separated],
        coefficients={name: fates[j] for j, name in names.items()},
        n_missing=model.n_missing,
        certificate=Certificate(task.source, task.fit_intercept, [Claim.about(task, peeled)]),
        details=SeparationDetails(model, task, peeled.separated, peeled.vector, directions),
    )


def detect_separation(
    X: Any = None,
    y: Any = None,
    *,
    formula: str | None = None,
    data: Any = None,
    weights: Any = None,
    fit_intercept: bool = True,
    numbers: str = "auto",
    time_limit: float | None = None,
) -> Separation:
    """Find, exactly, whether a logistic regression's estimate is finite, and which rows break it.

    Give X and y, or a formula and data. Rows with missing values are left out and counted.

    Parameters
    ----------
    X : array, sparse matrix or frame of shape (n_rows, n_features), default=None
        The predictors, without a column of ones. A text column is coded against its first level,
        and a Categorical against its first category.
    y : array of shape (n_rows,) or (n_rows, 2), default=None
        Two labels, of which the larger is success, or for a Categorical the later; or two
        columns, successes and failures.
    formula : str, default=None
        For formulaic: "y ~ a + b", or "successes + failures ~ a + b". It is evaluated as code.
    data : frame, default=None
        The formula's columns.
    weights : array of shape (n_rows,) or str, default=None
        The rows' weights, or their column in `data`. Only whether a weight is zero matters.
    fit_intercept : bool, default=True
        Whether the model has an intercept.
    numbers : {"auto", "binary"}, default="auto"
        "auto" reads a column as decimals where all its values spell short ones, so that
        0.1 + 0.2 = 0.3. "binary" takes every float at its exact binary value.
    time_limit : float, default=None
        Seconds, after which `Undecided` is raised. None sets no limit.

    Returns
    -------
    Separation
        The kind, the separated rows, the fate of each coefficient, and the certificate.

    References
    ----------
    A. Albert and J. A. Anderson, "On the existence of maximum likelihood estimates in logistic
    regression models", Biometrika 71, 1984.

    Examples
    --------
    >>> result = detect_separation([[1], [2], [2], [3]], [0, 0, 1, 1])
    >>> result.kind, result.separated_rows, result.coefficients
    ('quasi-complete', [0, 3], {'Intercept': '-inf', 'x0': '+inf'})
    """
    budget = Budget(time_limit)
    model = regression_of(X, y, formula, data, weights, bool(fit_intercept))
    return find_separation(model, binomial_task(model, numbers), budget)
