"""The limiting model: what is left to fit once the separated constraints have run off."""

import warnings
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from novikoff.core.rows.block import dense
from novikoff.core.types import Array
from novikoff.regression.details import SeparationDetails
from novikoff.regression.estimates.basis import Basis, independent
from novikoff.regression.estimates.request import Request
from novikoff.regression.model import Regression

FAILURES = np.linalg.LinAlgError, ZeroDivisionError  # the second, if one cluster is left
NEWTON_STEPS = 30
SETTLED = 1e-10  # Newton's decrement: the squared distance to the maximum, in standard errors
AGREEMENT = 1e-4  # of a standard error, between fits in two bases


@dataclass(frozen=True)
class Fit:
    result: Any  # of statsmodels, on the basis
    estimates: Array  # of the model's own columns
    errors: Array


def full_design(details: SeparationDetails, rows: Array, columns: list[int]) -> Array:
    """On rows of the table. The column past the last is the intercept's."""
    X = dense(details.model.table.X[rows])
    return np.asarray(np.column_stack([X, np.ones(len(rows))])[:, columns])


def within(X: Array, groups: Array) -> Array:
    """Less the first row of each group, which is exact for whole numbers."""
    _, first, places = np.unique(groups, return_index=True, return_inverse=True)
    return np.asarray(X - X[first][places])


def repeated(model: Regression, rows: Array) -> Array:
    """The places of these rows of the table, each as often as its weight."""
    times = 1 if model.weights is None else model.weights[rows].astype(np.intp)
    return np.repeat(np.arange(len(rows)), times)


def labelled(y: Any, X: Any, name: str) -> Any:
    """With X's index, if it has one."""
    if not isinstance(X, pd.DataFrame):
        return y
    if np.ndim(y) == 1:
        return pd.Series(y, X.index, name=name)
    return pd.DataFrame(y, X.index, [name, "failures"])


def is_at_maximum(model: Any, parameters: Array) -> bool:
    score = model.score(parameters)
    return bool(0 <= score @ np.linalg.solve(-model.hessian(parameters), score) < SETTLED)


def by_two_optimisers(model: Any, start: Array | None, **keywords: Any) -> Any:
    """Newton's method may leap off from afar, and then follows BFGS. None if both fail."""
    for methods in (["newton"], ["bfgs", "newton"]):
        point = start
        with suppress(*FAILURES, ValueError):
            for method in methods:
                steps = NEWTON_STEPS if method == "newton" else 1000
                result = model.fit(
                    start_params=point, method=method, maxiter=steps, disp=False, **keywords
                )
                point = np.ravel(result.params, order="F")
            if point is not None and is_at_maximum(model, point):
                return result
    return None


class Limit(ABC):
    """A subclass sets `rows` and `columns`, and `X` with a row for each of those rows."""

    rows: Array  # among those that the terms describe; one may come several times
    columns: list[int]
    X: Array
    basis: Basis
    own_scores: Array | None = None  # of a fit that the caller has made, to start from

    def __init__(self, details: SeparationDetails, fates: dict[int, str], request: Request) -> None:
        self.details, self.model, self.fates, self.request = details, details.model, fates, request
        self.tight = details.problem.cone.takes_part & ~details.practically_separated

    @abstractmethod
    def fit_on(self, X: Any, start: Array | None) -> Any:
        """X has the span of the model's own. None if the fit does not converge."""

    def independent_columns(self, design: Any) -> list[int]:
        """`design` gives some columns. Only one with no finite estimate can go."""
        problem, fates = self.details.problem, self.fates
        present = [j for j in problem.columns if fates[j] != "aliased"]
        certain = [j for j in present if fates[j] == "finite"]
        if problem.constant in present and len(problem.cone.blocks) == 1:
            certain.insert(0, problem.constant)
        certain = list(dict.fromkeys(certain))
        order = list(dict.fromkeys([*certain, *present]))
        if not order or not self.tight.any():
            return []
        tolerances = np.append(problem.tolerances, 0)[
            np.array(order) % (len(problem.tolerances) + 1)
        ]
        return [order[k] for k in independent(design(order), len(certain), tolerances)]

    @property
    def offset(self) -> Array | None:
        return None if self.model.offset is None else self.model.offset[self.rows]

    def start(self) -> Array | None:
        if self.own_scores is None:
            return None
        return np.asarray(np.linalg.lstsq(self.basis.columns, self.own_scores)[0])

    def _quietly(self, X: Any, start: Array | None) -> Any:
        """statsmodels warns of separation where the fit is only exact."""
        with warnings.catch_warnings(action="ignore"), suppress(*FAILURES):
            return self.fit_on(X, start)
        return None

    def fit(self) -> Fit | None:
        """On orthogonal columns, so that raw years and timestamps need no centring."""
        if (result := self._quietly(self.basis.columns, self.start())) is None:
            return None
        size = len(self.basis.back)
        estimates = self.basis.back @ np.ravel(result.params, order="F")[:size]
        covariance = np.asarray(result.cov_params())[:size, :size]
        return Fit(result, estimates, self.basis.standard_errors(covariance))

    def names(self) -> list[str]:
        """A column that stays, though its coefficient runs off, holds only a contrast."""
        names = self.details.problem.names
        is_finite = {j: self.fates[j] == "finite" for j in self.columns}
        return [names[j] if is_finite[j] else f"{names[j]} (not finite)" for j in self.columns]

    def index(self) -> Any:
        return self.model.labels_of(self.model.described_positions[self.rows])

    def own_start(self, fit: Fit) -> Array:
        return fit.estimates

    def in_own_columns(self, fit: Fit) -> Any:
        """The same fit, under the model's names."""
        X = pd.DataFrame(self.X, self.index(), self.names())
        result = self._quietly(X, self.own_start(fit))
        if result is not None:
            size = len(fit.estimates)
            found = np.array([np.ravel(v, order="F")[:size] for v in (result.params, result.bse)])
            gaps = np.abs(found - [fit.estimates, fit.errors])
            if not (gaps > AGREEMENT * (fit.errors + np.abs(fit.estimates))).any():
                return result
        raise ValueError(
            "statsmodels cannot fit columns that are so nearly dependent, as powers of a raw year "
            "are; centre them, or use estimates(), which needs no centring."
        )
