"""The limiting binomial or Poisson model: the rows that are not separated."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import statsmodels.api as sm

from novikoff.core.types import Array
from novikoff.regression.details import SeparationDetails
from novikoff.regression.estimates.basis import Basis
from novikoff.regression.estimates.limit import (
    FAILURES,
    Limit,
    full_design,
    is_at_maximum,
    labelled,
)
from novikoff.regression.estimates.request import Request

EPSILON = np.finfo(np.float64).eps
IRLS = {"maxiter": 200, "tol": 1e-10, "rtol": 1e-10}


def response_of(details: SeparationDetails) -> Array:
    sides, counts = details.problem.cone.sides, details.model.counts
    assert sides is not None
    return (sides > 0).astype(np.float64) if counts is None else counts


class _WithinBounds(sm.families.Binomial):
    """Where a fitted probability rounds to 0 or 1, statsmodels' own Hessian is NaN."""

    def fitted(self, lin_pred: Array) -> Array:
        return np.asarray(np.clip(super().fitted(lin_pred), EPSILON, 1 - EPSILON))


def _by_irls(model: Any, start: Array | None, **keywords: Any) -> Any:
    """Under a link such as cloglog, IRLS can creep or swing for ever.

    Other optimisers then find the maximum. IRLS starts there, for the sake of its covariance.
    """
    with suppress(*FAILURES, ValueError):
        result = model.fit(start, **IRLS, **keywords)
        if result.converged and is_at_maximum(model, np.asarray(result.params)):
            return result
    if type(model.family) is sm.families.Binomial:
        trials, model.family = model.family.n, _WithinBounds(model.family.link)
        model.family.n = trials
        return _by_irls(model, start, **keywords)
    point = np.zeros(model.exog.shape[1]) if start is None else start
    for method, settings in (("bfgs", {"maxiter": 1000}), ("newton", {"tol": 1e-12})):
        point = np.asarray(model.fit(point, method=method, skip_hessian=True, **settings).params)
    if not np.isfinite(point).all():
        return None
    result = model.fit(point, **IRLS, **keywords)
    return result if result.converged else None


def _for_frequencies(weights: Array, n_columns: int) -> float:
    """The clusters' small-sample factor, (n − 1)/(n − k), counts lines. Whole weights are rows."""
    if (weights % 1).any():
        return 1
    of_lines, of_rows = ((n - 1) / (n - n_columns) for n in (len(weights), float(weights.sum())))
    return of_rows / of_lines


class GlmLimit(Limit):
    """A caller's own model keeps its class, and its rows of no weight, which it counts."""

    def __init__(self, details: SeparationDetails, fates: dict[int, str], request: Request) -> None:
        super().__init__(details, fates, request)
        model, refit = self.model, self.model.refit
        self.table_rows = np.flatnonzero(self.tight[: len(model.used)])
        self.columns = self.independent_columns(
            lambda js: full_design(details, self.table_rows, js)
        )
        if refit is None:
            self.rows = model.used[self.table_rows]
            self.X = full_design(details, self.table_rows, self.columns)
        else:
            is_kept = np.asarray(~np.isnan(refit.y.reshape(len(refit.y), -1)).any(axis=1))
            is_kept[model.used[details.table_rows(details.practically_separated)]] = False
            self.rows = np.flatnonzero(is_kept)
            self.X = refit.X[self.rows][:, self.columns]
            if refit.parameters is not None:
                self.own_scores = refit.X[self.rows] @ refit.parameters
        if self.columns:
            self.basis = Basis.of(self.X)

    def _family(self) -> Any:
        link, name = self.model.link, self.details.family.glm_name
        assert name is not None
        return getattr(sm.families, name)(getattr(sm.families.links, link)() if link else None)

    def fit_on(self, X: Any, start: Array | None) -> Any:
        model, refit, covariance = self.model, self.model.refit, self.request.covariance
        keywords = covariance.keywords(self.rows)
        if refit is None:
            y = labelled(response_of(self.details)[self.table_rows], X, model.response_name)
            weights = None if model.weights is None else model.weights[self.table_rows]
            glm = sm.GLM(y, X, self._family(), self.offset, var_weights=weights)
            result = _by_irls(glm, start, **keywords)
            if result is not None and weights is not None and covariance.kind == "cluster":
                result.cov_params_default[:] *= _for_frequencies(weights, X.shape[1])
            return result
        y = labelled(refit.y[self.rows], X, model.response_name)
        own = refit.on_rows(y, X, self.rows)
        if refit.family is not None:
            return _by_irls(own, start, scale=covariance.scale, **keywords)
        if start is None:  # Newton's method needs one near the answer
            plain = replace(refit, model_class=sm.GLM, family=self._family())
            if (rough := _by_irls(plain.on_rows(y, X, self.rows), None)) is None:
                return None
            start = np.asarray(rough.params)
        result = own.fit(start, disp=False, **keywords)
        return result if result.mle_retvals["converged"] else None
