"""The limiting Cox model, which is stratified further, and the ordinal one where it has any."""

from typing import Any

import numpy as np
import pandas as pd
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.miscmodels.ordinal_model import OrderedModel

from novikoff.core.types import Array
from novikoff.regression.details import SeparationDetails
from novikoff.regression.estimates.basis import Basis
from novikoff.regression.estimates.limit import (
    Fit,
    Limit,
    by_two_optimisers,
    full_design,
    labelled,
    repeated,
    within,
)
from novikoff.regression.estimates.request import Request
from novikoff.regression.families.cox import RiskSets
from novikoff.regression.model import Regression


def times_for_statsmodels(model: Regression) -> tuple[Array | None, Array]:
    """It wants none below 0, and takes a row to be at risk at its very entry."""
    start, stop = model.role("start"), model.role("stop")
    assert stop is not None
    times = np.array([stop] if start is None else [start, stop])
    if times.min() < 0:
        times = np.searchsorted(np.unique(times), times) + 1.0
    return None if start is None else np.nextafter(times[0], np.inf), times[-1]


class CoxLimit(Limit):
    """Rows that tie throughout the cone form a stratum. One that ties with none says nothing."""

    def __init__(self, details: SeparationDetails, fates: dict[int, str], request: Request) -> None:
        super().__init__(details, fates, request)
        cone, model = details.problem.cone, self.model
        assert isinstance(cone, RiskSets)
        tied = cone.components(~self.tight, len(model.used))[0]
        rows, self.strata = np.flatnonzero(np.bincount(tied)[tied] > 1), tied
        if self.tight.all():
            # statsmodels' clustered errors fail on a row that is never at risk.
            rows = np.flatnonzero((cone.first <= cone.last) | (request.covariance.groups is None))
            names = model.stratum_names
            self.strata = model.strata if names is None else names[model.strata]
        self.table_rows, self.rows = rows, model.used[rows]

        def differences(columns: list[int]) -> Array:
            return within(full_design(details, rows, columns), tied[rows])

        self.columns = self.independent_columns(differences) if len(rows) else []
        if self.columns:
            self.X, self.basis = (
                full_design(details, rows, self.columns),
                Basis.of(differences(self.columns)),
            )
            if model.refit and model.refit.parameters is not None:
                self.own_scores = (
                    within(model.refit.X[self.rows], tied[rows]) @ model.refit.parameters
                )

    def fit_on(self, X: Any, start: Array | None) -> Any:
        model, rows, groups = self.model, self.table_rows, self.request.covariance.groups
        if groups is not None and groups.ndim > 1:
            raise ValueError("A Cox model has clusters in one way only; name one column.")
        entry, stop = times_for_statsmodels(model)
        if isinstance(X, pd.DataFrame) and (stop != model.role("stop")).any():
            raise ValueError(
                "statsmodels takes no negative times; add a constant to them, or use estimates()."
            )
        has_strata = "stratum" in model.roles or not self.tight.all()
        cox = PHReg(
            labelled(stop[rows], X, model.role_name("stop")),
            X,
            status=model.table.codes[rows],
            entry=None if entry is None else entry[rows],
            strata=self.strata[rows] if has_strata else None,
            offset=self.offset,
            ties=self.request.ties,
        )
        return by_two_optimisers(cox, start, groups=None if groups is None else groups[self.rows])


class OrdinalLimit(Limit):
    """The rows that are not separated. Its last parameters are a threshold, and logs of gaps."""

    def __init__(self, details: SeparationDetails, fates: dict[int, str], request: Request) -> None:
        super().__init__(details, fates, request)
        kept = np.unique(details.problem.cone.rows[self.tight])
        self.table_rows = kept[repeated(self.model, kept)]
        self.rows = self.model.used[self.table_rows]
        self.columns = self.independent_columns(
            lambda columns: within(full_design(details, kept, columns), np.zeros(len(kept)))
        )
        if self.columns:
            self.X = full_design(details, self.table_rows, self.columns)
            self.centres = self.X.mean(axis=0)
            self.basis = Basis.of(self.X - self.centres)

    def own_start(self, fit: Fit) -> Array:
        first, *gaps = np.asarray(fit.result.params)[len(self.columns) :]
        return np.array([*fit.estimates, first + self.centres @ fit.estimates, *gaps])

    def thresholds(self, fit: Fit) -> dict[str, float]:
        values = fit.result.model.transform_threshold_params(self.own_start(fit))[1:-1]
        names = self.model.table.schema.class_names
        return {f"{a}|{b}": float(value) for a, b, value in zip(names, names[1:], values)}

    def fit_on(self, X: Any, start: Array | None) -> Any:
        model, codes = self.model, self.model.table.codes[self.table_rows]
        if isinstance(X, pd.DataFrame):
            codes = pd.Categorical.from_codes(codes, model.table.schema.class_names, ordered=True)
        y = labelled(codes, X, model.response_name)
        ordered = OrderedModel(y, X, self.offset, "probit" if model.link else "logit")
        return by_two_optimisers(ordered, start, **self.request.covariance.keywords(self.rows))
