"""Estimates for a separated regression. statsmodels and firthmodels do all the fitting."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from novikoff._base.errors import Refusal
from novikoff._base.extras import require_extra
from novikoff._base.types import Array
from novikoff._base.words import listing
from novikoff.diagnosis.separation_details import SeparationDetails
from novikoff.regression.family import Family
from novikoff.regression.model import MOST_COLUMNS, Regression
from novikoff.rows.block import dense

COLUMNS = ["ml", "ml_se", "firth", "firth_se", "firth_low", "firth_high", "firth_p"]
LIMIT_BY_FATE = {"+inf": np.inf, "-inf": -np.inf}
MOST_CELLS = 2**27
DEPENDENT = 1e-9  # the share of a column, beside the earlier ones, below which it is left out
# For the score and the step. Under complete separation the likelihood is so flat that floats often
# cannot meet the first pair; the last leaves an error of about 1e-4 standard errors.
FIRTH_TOLERANCES = (1e-6, 1e-6), (1e-6, 1e-3), (1e-5, 1e-2)


@dataclass(frozen=True)
class _Sample:
    X: Array  # with columns of about unit size, on which the fitters' tolerances mean something
    y: Array
    weights: Array
    offset: Array

    def take(self, rows: Array, columns: list[int]) -> "_Sample":
        return _Sample(
            self.X[rows][:, columns], self.y[rows], self.weights[rows], self.offset[rows]
        )


def check_estimable(model: Regression, family: Family) -> None:
    if family.name == "multinomial":
        raise ValueError("Estimates are for binomial and Poisson models; fit one class at a time.")
    n_rows, width = model.table.X.shape
    if model.has_absorbed or width > MOST_COLUMNS or n_rows * width > MOST_CELLS:
        raise Refusal.of(
            "Estimates are not given beside absorbed or very large factors",
            "drop the separated rows, and fit the others with pyfixest",
            "write the rows that can be fitted with --output, and fit them with pyfixest",
        )
    if model.link == "NegativeBinomial":
        raise ValueError(
            "Estimates are not given for a negative binomial; drop the separated rows, and fit "
            "the model again."
        )
    require_extra("stats")


def _sample(details: SeparationDetails, columns: list[int]) -> tuple[_Sample, Array]:
    """Also gives each column's scale."""
    model, sides = details.model, details.problem.cone.sides
    assert sides is not None
    X = np.c_[dense(model.table.X), np.ones(len(sides))][:, columns]
    scales = np.ldexp(1.0, -np.frexp(np.abs(X).max(axis=0))[1])
    y = (sides > 0).astype(np.float64) if model.counts is None else model.counts
    weights = np.ones(len(y)) if model.weights is None else model.weights
    offset = np.zeros(len(y)) if model.offset is None else model.offset[model.used]
    return _Sample(X * scales, y, weights, offset), scales


def _independent(X: Array, order: list[int]) -> list[int]:
    """The columns, taken in this order, that do not depend on earlier ones."""
    R, kept = np.asarray(np.linalg.qr(X, mode="r")), []
    basis = np.empty((len(R), 0))
    for j in order:
        rest = R[:, j] - basis @ (basis.T @ R[:, j])
        rest -= basis @ (basis.T @ rest)
        if np.linalg.norm(rest) > DEPENDENT * np.linalg.norm(R[:, j]):
            kept.append(j)
            basis = np.c_[basis, rest / np.linalg.norm(rest)]
    return kept


def _maximum_likelihood(sample: _Sample, family: str, link: str | None) -> Array:
    """Estimates and standard errors."""
    import statsmodels.api as sm

    chosen = getattr(sm.families.links, link)() if link else None
    kind = sm.families.Poisson() if family == "poisson" else sm.families.Binomial(chosen)
    model = sm.GLM(sample.y, sample.X, kind, offset=sample.offset, var_weights=sample.weights)
    with warnings.catch_warnings(action="ignore"):  # of separation, where the fit is only exact
        fit = model.fit(maxiter=200, tol=1e-10, rtol=1e-10)
    if not fit.converged:
        return np.full((sample.X.shape[1], 2), np.nan)
    return np.asarray(np.c_[fit.params, fit.bse])


def _firth(sample: _Sample, profiled: list[int]) -> Array:
    """Each column that is profiled costs dozens of fits."""
    from firthmodels import FirthLogisticRegression

    sample = _with_both_outcomes(sample)
    found = np.full((sample.X.shape[1], 5), np.nan)
    model: Any = FirthLogisticRegression(
        backend="numpy", fit_intercept=False, max_iter=1000, max_step=20
    )
    with warnings.catch_warnings(action="ignore"):  # what fails stays NaN, and gets our own note
        for gtol, xtol in FIRTH_TOLERANCES:
            model.set_params(gtol=gtol, xtol=xtol)
            if model.fit(sample.X, sample.y.astype(int), sample.weights, sample.offset).converged_:
                break
        else:
            return found
        found[:, 0], found[:, 1] = model.coef_, model.bse_
        if profiled:
            gtol, xtol = FIRTH_TOLERANCES[-1]  # a likelihood's error is the square of these
            model.set_params(gtol=gtol, xtol=xtol)
            intervals = model.conf_int(method="pl", features=profiled, max_iter=200, tol=1e-6)
            found[profiled, 2:] = np.c_[intervals, model.lrt(profiled).lrt_pvalues_][profiled]
    return _without_contradictions(found)


def _without_contradictions(found: Array) -> Array:
    """The penalised likelihood can have several peaks, and a search may end beside another."""
    estimate, se, low, high, p = found.T  # views, which write through
    low[(low >= estimate) | ((low > 0) & (p > 0.051))] = np.nan
    high[(high <= estimate) | ((high < 0) & (p > 0.051))] = np.nan
    p[(p == 1) & (np.abs(estimate) > 0.01 * se)] = np.nan
    return found


def _with_both_outcomes(sample: _Sample) -> _Sample:
    """firthmodels wants both. A row of zeros has the same likelihood whatever the coefficients."""
    if np.ptp(sample.y):
        return sample
    return replace(
        sample,
        X=np.r_[sample.X, np.zeros((1, sample.X.shape[1]))],
        y=np.append(sample.y, 1 - sample.y[0]),
        weights=np.append(sample.weights, 1),
        offset=np.append(sample.offset, 0),
    )


def estimates_of(details: SeparationDetails, fates: dict[int, str]) -> pd.DataFrame:
    """`fates` are those that a fit in floats would see. `attrs["notes"]` says what failed."""
    model, problem = details.model, details.problem
    columns = list(problem.names)
    sample, scales = _sample(details, columns)
    n_rows, values = len(sample.y), np.full((len(columns), len(COLUMNS)), np.nan)
    takes_part = problem.cone.constraints.takes_part[:n_rows]
    values[:, 0] = [LIMIT_BY_FATE.get(fates[j], np.nan) for j in columns]
    present = [k for k, j in enumerate(columns) if fates[j] != "aliased"]
    finite = [k for k in present if fates[columns[k]] == "finite"]
    names, notes = list(problem.names.values()), []
    if finite:
        rows = takes_part & ~details.practically_separated[:n_rows]
        kept = _independent(sample.X[rows], list(dict.fromkeys([*finite, *present])))
        fit = _maximum_likelihood(sample.take(rows, kept), details.family.name, model.link)
        shown = [place for place, k in enumerate(kept) if k in finite]
        values[[kept[place] for place in shown], :2] = fit[shown]
        if np.isnan(fit).all():
            notes.append("The maximum-likelihood fit did not converge, so it is left out.")
    if details.family.name == "binomial" and model.link is None and present:
        wanted = set(model.covariates if model.factors else columns)
        profiled = [place for place, k in enumerate(present) if columns[k] in wanted]
        fit = _firth(sample.take(takes_part, present), profiled)
        values[present, 2:] = fit
        if np.isnan(fit).all():
            notes.append("Firth's fit did not converge, so it is left out.")
        elif failed := [names[present[place]] for place in profiled if np.isnan(fit[place]).any()]:
            notes.append(
                f"For {listing(failed)}, the search for an end of the profile interval or for "
                "the p-value failed, so that is left out. The penalised likelihood may have "
                "several peaks, and Firth's estimate be only one of them."
            )
    values[:, :-1] *= scales[:, None]
    table = pd.DataFrame(values, pd.Index(names, name="coefficient"), COLUMNS)
    table.attrs["notes"] = notes
    return table
