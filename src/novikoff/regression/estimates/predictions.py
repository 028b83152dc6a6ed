"""Keeps a limiting model from predicting the rows that it says nothing of.

It lacks the columns whose coefficients run off, so it would take a separated row for an ordinary
one. A row is ordinary only if it lies in the span of those that were fitted.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from novikoff.core.types import Array
from novikoff.regression.estimates.choices import MultinomialLimit
from novikoff.regression.estimates.glm import GlmLimit
from novikoff.regression.estimates.limit import Limit, full_design
from novikoff.regression.estimates.ranks import CoxLimit, OrdinalLimit
from novikoff.regression.model import NewDesign
from novikoff.regression.row_space import NEGLIGIBLE, RowSpace

NO_HAZARDS = (
    "In the limit, some rows have no hazard beside others, so this fit predicts none; use its "
    "params and t_test(), or predict from a model that is not separated."
)
NO_CHOICES = (
    "statsmodels' ConditionalLogit makes no predictions; use this fit's params and t_test(), or "
    "predict from a multinomial model that is not separated."
)


@dataclass(frozen=True)
class NewRows:
    """From a caller's rows to the fit's columns, and to where their scores go."""

    design_of: Callable[[Any], NewDesign]
    width: int  # of the table, without its strata and times
    every: list[int]  # the columns that have a coefficient
    fitted: list[int]
    space: RowSpace  # of the fitted rows
    separated: Array  # the signed rows' parts outside that

    def _side(self, part: Array) -> float:
        """+1 or -1 if every direction of the cone sends it that way, and else NaN."""
        for side in (1, -1) if len(self.separated) else ():
            if nnls(self.separated.T, side * part)[1] <= NEGLIGIBLE * np.linalg.norm(part):
                return side
        return np.nan

    def __call__(self, rows: Any) -> tuple[Array, Array | None, Array]:
        """X, any offset, and each row's side, which is 0 for an ordinary one."""
        if isinstance(rows, pd.Series):  # one row
            rows = rows.to_frame().T.infer_objects()
        X, offset = self.design_of(rows)
        if X.ndim != 2 or X.shape[1] != self.width:
            raise ValueError(
                f"Give all {self.width:,} columns of the first model. Those that this fit lacks "
                "show which rows are separated."
            )
        X, sides = np.column_stack([X, np.ones(len(X))]), np.full(len(X), np.nan)
        is_known = np.isfinite(X).all(axis=1)
        parts, places = np.unique(
            self.space.outside(X[is_known][:, self.every]), axis=0, return_inverse=True
        )
        sides[is_known] = np.array([self._side(p) if p.any() else 0 for p in parts])[places.ravel()]
        return np.nan_to_num(X[:, self.fitted]), offset, sides


@dataclass(frozen=True)
class Predict:
    """Stands in for a result's `predict`. A separated row gets its limit, or NaN if it has none."""

    original: Callable[..., Any]
    new_rows: NewRows
    limits: tuple[float, float]  # of the mean, as the score goes down and up

    def __call__(self, exog: Any = None, transform: bool = True, **keywords: Any) -> Any:
        if exog is None:
            return self.original(**keywords)
        X, offset, sides = self.new_rows(exog)
        if offset is not None:
            keywords.setdefault("offset", offset)
        values = np.array(self.original(X, transform=False, **keywords), dtype=np.float64)
        which = "linear" if keywords.get("linear") else keywords.get("which") or "mean"
        limits = {"mean": self.limits, "linear": (-np.inf, np.inf)}.get(which, (np.nan, np.nan))
        values[sides < 0], values[sides > 0], values[np.isnan(sides)] = *limits, np.nan
        if not isinstance(exog, pd.DataFrame):
            return values
        return (pd.Series if values.ndim == 1 else pd.DataFrame)(values, exog.index)


@dataclass(frozen=True)
class OnlyOrdinaryRows:
    """Stands in for a method that has no answer for a separated row."""

    original: Callable[..., Any]
    new_rows: NewRows
    takes_times_first: bool = False  # as PHReg's predict does

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        has_times = self.takes_times_first and len(arguments) > 0 and np.ndim(arguments[0]) < 2
        keywords |= dict(zip(("endog", "exog") if has_times else ("exog",), arguments))
        if keywords.get("exog") is None:
            return self.original(**keywords)
        X, offset, sides = self.new_rows(keywords["exog"])
        if sides.any():
            raise ValueError(
                f"Row {np.flatnonzero(sides)[0]} is separated, incomplete or unlike the fitted "
                "rows, so this fit says nothing of it; leave out such rows. For a binomial or "
                "Poisson model, predict() gives their limits."
            )
        if offset is not None:
            keywords.setdefault("offset", offset)
        return self.original(**keywords | {"exog": X, "transform": False})


def _refusal(message: str, *arguments: Any, **keywords: Any) -> NoReturn:
    raise ValueError(message)


def _new_rows(limit: Limit, fitted: list[int]) -> NewRows:
    details, model = limit.details, limit.model
    cone, width = details.problem.cone, model.table.X.shape[1]
    every = [j for j in details.problem.columns if j <= width]
    kept = full_design(details, np.unique(cone.rows[limit.tight]), every)
    with_constant = details.problem.constant is not None or not details.family.has_intercept
    space, separated = RowSpace.of(kept, with_constant), np.empty((0, 0))
    if cone.sides is not None and len(rows := np.flatnonzero(details.practically_separated)):
        parts = space.outside(full_design(details, rows, every)) * cone.sides[rows, None]
        separated = np.unique(parts, axis=0)
    assert model.origin is not None
    return NewRows(
        model.origin.design_of, width - len(model.roles), every, fitted, space, separated
    )


def _limits(limit: Limit) -> pd.Series:
    """The fitted means of the rows that the limit loses whole."""
    details, cone = limit.details, limit.details.problem.cone
    if cone.sides is None:
        return pd.Series([], name="limit", dtype=np.float64)
    separated = np.flatnonzero(details.practically_separated)
    positions, first = np.unique(details.positions_of(cone.rows[separated]), return_index=True)
    means = (cone.sides[separated[first]] > 0).astype(np.float64)
    return pd.Series(means, limit.model.labels_of(positions.astype(np.intp)), name="limit")


def guarded(result: Any, limit: Limit) -> Any:
    result.limits = _limits(limit)
    if isinstance(limit, CoxLimit) and limit.tight.all():
        result.predict = OnlyOrdinaryRows(result.predict, _new_rows(limit, limit.columns), True)
    elif isinstance(limit, CoxLimit):
        result.predict = partial(_refusal, NO_HAZARDS)
    elif isinstance(limit, GlmLimit | MultinomialLimit | OrdinalLimit):
        new_rows = _new_rows(
            limit, limit.own if isinstance(limit, MultinomialLimit) else limit.columns
        )
        top = np.inf if limit.details.family.glm_name == "Poisson" else 1.0
        result.predict = Predict(result.predict, new_rows, (0.0, top))
        if isinstance(limit, GlmLimit):
            result.get_prediction = OnlyOrdinaryRows(result.get_prediction, new_rows)
    else:
        result.predict = partial(_refusal, NO_CHOICES)
    return result
