"""What is asked of a fit, and whether it can be given."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from novikoff.core.errors import Refusal
from novikoff.core.extras import require_extra
from novikoff.core.types import Array
from novikoff.core.words import quoted
from novikoff.reading.coding.roles import find_name
from novikoff.regression.advice import conditional_advice
from novikoff.regression.families.family import Family
from novikoff.regression.from_statsmodels.refit import Covariance
from novikoff.regression.model import MOST_COLUMNS, Regression
from novikoff.regression.scales import ratio_name, scale_name
from novikoff.regression.small_groups import small_groups

MOST_CELLS = 2**27
FITTED_FAMILIES = ("multinomial", "conditional", "ordinal", "cox")  # beside those of a GLM
AGAIN = "drop the separated rows, and fit the model again"


@dataclass(frozen=True)
class Request:
    covariance: Covariance  # whose groups go by the rows that terms describe
    ties: str


def _refuse_factors(model: Regression, family: Family) -> None:
    problem = "Estimates are not given beside absorbed or very large factors"
    remedies = [
        "drop the separated rows, and fit the others with pyfixest",
        "write the rows that can be fitted with --output, and fit them with pyfixest",
    ]
    if groups := small_groups(model, family):
        problem += f", and the small groups of {groups.term} would bias them"
        remedies = [
            f"{conditional_advice(model, groups, in_terminal)}. For a biased fit, {remedy}"
            for in_terminal, remedy in zip((False, True), remedies)
        ]
    raise Refusal.of(problem, *remedies)


def _check_weights(model: Regression, family: Family) -> None:
    if model.has_unclear_weights:
        raise ValueError(
            "Beside events/trials, R takes weights in place of the trials, and SAS multiplies the "
            "two; write I(events / trials) for R's meaning, or cbind(events, trials - events) for "
            "SAS's."
        )
    if model.weights is None or family.glm_name or (model.weights == 1).all():
        return
    if family.roles:
        raise ValueError(f"statsmodels has no {family.fit_name} fit with weights; leave them out.")
    if (model.weights % 1).any():
        way = "fit the shares with statsmodels' MNLogit" if model.grouped else "round them"
        raise ValueError(f"Only whole counts can weight this {family.fit_name} fit; {way}.")
    if model.weights.sum() * model.table.X.shape[1] > MOST_CELLS:
        raise ValueError(
            "statsmodels needs a row for each count, and they are too many; use fewer."
        )


def check_estimable(model: Regression, family: Family) -> None:
    if family.glm_name is None and family.name not in FITTED_FAMILIES:
        raise ValueError("This family has no estimates; fit it with statsmodels.")
    n_rows, width = model.table.X.shape
    if model.has_absorbed or width > MOST_COLUMNS:
        _refuse_factors(model, family)
    if n_rows * width > MOST_CELLS:
        raise ValueError(f"Estimates are given for up to {MOST_CELLS:,} cells; use fewer rows.")
    _check_weights(model, family)
    if model.link == "NegativeBinomial":
        raise ValueError(f"Estimates are not given for a negative binomial; {AGAIN}.")
    require_extra("stats")


def check_view(model: Regression, family: Family, level: object, exponentiate: bool) -> None:
    if isinstance(level, bool) or not isinstance(level, int | float) or not 0 < level < 1:
        raise ValueError(f"The level must lie between 0 and 1, as 0.95 does, and not be {level!r}.")
    if exponentiate and ratio_name(model, family) is None:
        raise Refusal.of(
            f"On the {scale_name(model, family)} scale, a coefficient's exponential is no ratio",
            "leave out exponentiate=",
            "leave out --exponentiate",
        )


def _cluster_columns(model: Regression, cluster: Any) -> list[Any]:
    """Each has a value for every row of the input."""
    data: Any = model.origin.data if model.origin else None
    names = [cluster] if isinstance(cluster, str) else cluster
    if isinstance(names, list | tuple) and len(names) <= 2 < len(model.used):
        if data is None:
            raise ValueError("The model has no named columns; give cluster= a label for each row.")
        columns = {str(name): name for name in getattr(data, "columns", data)}
        return [data[columns[find_name(str(name), list(columns))]] for name in names]
    have_indexes = isinstance(cluster, pd.Series | pd.DataFrame) and isinstance(data, pd.DataFrame)
    if have_indexes and cluster.index.is_unique and data.index.isin(cluster.index).all():
        cluster = cluster.reindex(data.index)
    values = np.asarray(cluster, dtype=object)
    return list(values.reshape(len(values), -1).T) if values.ndim else []


def _groups(model: Regression, cluster: Any) -> Array:
    """By row described. Rows that are not used may have any group."""
    columns, positions = _cluster_columns(model, cluster), model.table.positions
    n_input = model.n_complete + model.n_missing
    if not 1 <= len(columns) <= 2 or len(columns[0]) != n_input:
        raise ValueError(
            f"cluster= takes a column's name or two, or {n_input:,} labels, one a row."
        )
    groups = np.zeros((len(model.described_positions), len(columns)), dtype=np.int64)
    for k, column in enumerate(columns):
        codes = pd.factorize(np.asarray(column, dtype=object)[positions])[0]
        if (codes < 0).any():
            row = model.table.position(int(codes.argmin())) + model.first_row
            raise ValueError(f"Row {row} has no cluster; fill it in, or remove the row.")
        if not codes.any():
            raise ValueError("Every row is in one cluster; name a column that has several.")
        groups[model.used, k] = codes
    return groups.squeeze(axis=1) if len(columns) == 1 else groups


def request_for(model: Regression, family: Family, cluster: Any, ties: str | None) -> Request:
    check_estimable(model, family)
    if ties is not None and (family.name != "cox" or ties not in ("efron", "breslow")):
        raise ValueError(f"Only a Cox model has ties, 'efron' or 'breslow'; drop {quoted(ties)}.")
    covariance = model.refit.covariance if model.refit else Covariance()
    if cluster is not None:
        covariance = Covariance("cluster", groups=_groups(model, cluster))
    if covariance.unknown:
        raise ValueError(
            f"The standard errors of {covariance.unknown} cannot be reproduced here; {AGAIN}."
        )
    return Request(covariance, ties or (model.refit and model.refit.ties) or "efron")
