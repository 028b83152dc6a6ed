"""`estimates()` and `refit()`: two views of one fit of the limiting model."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from novikoff.core.words import listing
from novikoff.regression.advice import conditional_advice
from novikoff.regression.details import SeparationDetails
from novikoff.regression.estimates.choices import ConditionalLimit, MultinomialLimit, RivalsLimit
from novikoff.regression.estimates.firth import firth
from novikoff.regression.estimates.glm import GlmLimit
from novikoff.regression.estimates.limit import Limit
from novikoff.regression.estimates.predictions import guarded
from novikoff.regression.estimates.ranks import CoxLimit, OrdinalLimit
from novikoff.regression.estimates.request import Request
from novikoff.regression.families.ordinal import loses_only_whole_rows
from novikoff.regression.scales import ratio_name, scale_name
from novikoff.regression.small_groups import small_groups

ML = ["ml", "ml_se", "ml_low", "ml_high", "ml_p"]
FIRTH = ["firth", "firth_se", "firth_low", "firth_high", "firth_p"]
RATIOS = ["ml", "ml_low", "ml_high", "firth", "firth_low", "firth_high"]
LIMIT_BY_FATE = {"+inf": np.inf, "-inf": -np.inf}
NO_ORDINAL_LIMIT = (
    "The limit of this ordinal model is no model that statsmodels has, so nothing is "
    "fitted; merge the classes that split, or drop the term to blame."
)


def _limit(details: SeparationDetails, fates: dict[int, str], request: Request) -> Limit | None:
    name, is_separated = details.family.name, details.practically_separated.any()
    if name == "ordinal":
        has_limit = loses_only_whole_rows(
            details.model, details.problem.cone, details.practically_separated
        )
        return OrdinalLimit(details, fates, request) if has_limit else None
    if name == "multinomial":
        return (RivalsLimit if is_separated else MultinomialLimit)(details, fates, request)
    return {"conditional": ConditionalLimit, "cox": CoxLimit}.get(name, GlmLimit)(
        details, fates, request
    )


def refit_of(details: SeparationDetails, fates: dict[int, str], request: Request) -> Any:
    if (limit := _limit(details, fates, request)) is None:
        raise ValueError(NO_ORDINAL_LIMIT)
    if not limit.columns:
        way = ", or see Firth's fit in estimates()" if details.has_firth else ""
        raise ValueError(f"No coefficient is left to fit in the limit; change the terms{way}.")
    if (fit := limit.fit()) is None:
        raise ValueError("The fit did not converge, by either optimiser; look for extreme values.")
    return guarded(limit.in_own_columns(fit), limit)


def _fill_ml(table: pd.DataFrame, limit: Limit, level: float) -> None:
    finite = [j for j in table.index if limit.fates[j] == "finite"]
    if (fit := limit.fit()) is None:
        table.attrs["notes"].append(
            "The maximum-likelihood fit did not converge, so it is left out."
        )
        return
    result, spread = fit.result, stats.norm()
    if getattr(result, "use_t", False):
        spread = stats.t(getattr(result, "df_resid_inference", result.df_resid))
    half_width = spread.ppf((1 + level) / 2) * fit.errors
    with np.errstate(divide="ignore", invalid="ignore"):
        p = 2 * spread.sf(np.abs(fit.estimates / fit.errors))
    found = [fit.estimates, fit.errors, fit.estimates - half_width, fit.estimates + half_width, p]
    table.loc[finite, ML] = pd.DataFrame(dict(zip(ML, found)), limit.columns).reindex(finite)
    if isinstance(limit, OrdinalLimit) and limit.tight.all():
        table.attrs["thresholds"] = limit.thresholds(fit)


def _fill_firth(
    table: pd.DataFrame,
    details: SeparationDetails,
    present: list[int],
    is_plain: bool,
    level: float,
) -> None:
    model, names = details.model, details.problem.names
    wanted = set(model.covariates if model.factors else present) if is_plain else set()
    profiled = [place for place, j in enumerate(present) if j in wanted]
    found = firth(details, present, profiled, level)
    found[:, 1] = found[:, 1] if is_plain else np.nan
    table.loc[present, FIRTH] = found
    if np.isnan(found).all():
        table.attrs["notes"].append("Firth's fit did not converge, so it is left out.")
    elif failed := [names[present[k]] for k in profiled if np.isnan(found[k]).any()]:
        table.attrs["notes"].append(
            f"For {listing(failed)}, the search for an end of the profile interval or for "
            "the p-value failed, so that is left out. The penalised likelihood may have "
            "several peaks, and Firth's estimate be only one of them."
        )


def estimates_of(
    details: SeparationDetails,
    fates: dict[int, str],
    request: Request,
    level: float,
    exponentiate: bool,
    in_terminal: bool,
) -> pd.DataFrame:
    """`fates` are those that a fit in floats would see. `attrs["notes"]` says what to know."""
    model, family, names = details.model, details.family, details.problem.names
    table = pd.DataFrame(np.nan, list(names), [*ML, *FIRTH])
    table["ml"] = [LIMIT_BY_FATE.get(fates[j], np.nan) for j in names]
    groups = request.covariance.groups
    table.attrs = {
        "notes": [],
        "scale": scale_name(model, family),
        "ratio": ratio_name(model, family),
        "is_exponentiated": exponentiate,
        "is_limit": bool(details.practically_separated.any()),
        "level": level,
        "fates": {name: fates[j] for j, name in names.items()},
        "covariance": request.covariance.kind,
        "n_clusters": None
        if groups is None or groups.ndim > 1
        else len(np.unique(groups[model.used])),
        "ties": request.ties if "stop" in model.roles else None,
    }
    if (limit := _limit(details, fates, request)) is None:
        table.attrs["notes"].append(NO_ORDINAL_LIMIT)
    elif "finite" in fates.values():
        _fill_ml(table, limit, level)
    present = [j for j in details.problem.columns if fates[j] != "aliased"]  # the constant first
    if details.has_firth and present:
        _fill_firth(table, details, present, request.covariance.is_plain, level)
    if small := small_groups(model, family):
        advice = conditional_advice(model, small, in_terminal)
        table.attrs["notes"].append(
            f"The small groups of {small.term} bias these estimates; {advice}."
        )
    if exponentiate:
        with np.errstate(over="ignore"):
            table[RATIOS] = np.exp(table[RATIOS])
    table.index = pd.Index(list(names.values()), name="coefficient")
    return table
