"""Estimates for a separated regression. statsmodels and firthmodels do all the fitting."""

import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular
from scipy.special import expit

from novikoff.core.errors import Refusal
from novikoff.core.extras import require_extra
from novikoff.core.rows.block import dense
from novikoff.core.types import Array
from novikoff.core.words import listing
from novikoff.regression.details import SeparationDetails
from novikoff.regression.families.family import Family
from novikoff.regression.from_statsmodels.refit import IRLS
from novikoff.regression.model import MOST_COLUMNS, Regression
from novikoff.regression.small_groups import CONDITIONAL, small_groups

DEPENDENT = 1e-9  # the share of a centred column, beside the earlier ones, that counts as none


def _centres(X: Array) -> Array:
    """Zeros, unless the first column is all ones. A year less another year is exact."""
    if not (X[:, 0] == 1).all():
        return np.zeros(X.shape[1])
    middle = np.partition(X, len(X) // 2, axis=0)[len(X) // 2]
    return np.asarray(np.r_[0, middle[1:]])


def independent(X: Array, n_certain: int, tolerances: Array) -> list[int]:
    """The first columns, which are known to be independent, and those others that add to them."""
    R, kept = np.asarray(np.linalg.qr(X - _centres(X), mode="r")), []
    noise = np.sqrt(len(X)) * np.maximum(tolerances, 4 * np.spacing(np.abs(X).max(axis=0)))
    basis = np.empty((len(R), 0))
    for j in range(X.shape[1]):
        rest = R[:, j] - basis @ (basis.T @ R[:, j])
        rest -= basis @ (basis.T @ rest)
        least = 0 if j < n_certain else max(DEPENDENT * np.linalg.norm(R[:, j]), noise[j])
        if np.linalg.norm(rest) > least:
            kept.append(j)
            basis = np.c_[basis, rest / np.linalg.norm(rest)]
    return kept


@dataclass(frozen=True)
class Basis:
    """Orthogonal columns of unit size, with the span of a design's."""

    columns: Array
    back: Array  # times the coefficients of these columns, it gives the design's

    @classmethod
    def of(cls, X: Array) -> "Basis":
        centres, size = _centres(X), np.sqrt(len(X))
        Q, R = np.linalg.qr(X - centres)
        back = solve_triangular(R, size * np.eye(len(R)))
        back[0] -= centres @ back
        return cls(size * Q, back)

    def led_by(self, j: int) -> "Basis":
        """Turned so that the design's coefficient j is a positive multiple of the first."""
        turn, R = np.linalg.qr(self.back[[j]].T / np.abs(self.back[j]).max(), mode="complete")
        turn = turn * np.sign(R[0, 0])
        return Basis(self.columns @ turn, self.back @ turn)

    def standard_errors(self, covariance: Array) -> Array:
        peaks = np.abs(self.back).max(axis=1)  # or the squares of extreme units would overflow
        rows = self.back / peaks[:, None]
        return np.asarray(peaks * np.sqrt(((rows @ covariance) * rows).sum(axis=1)))


COLUMNS = ["ml", "ml_se", "firth", "firth_se", "firth_low", "firth_high", "firth_p"]
LIMIT_BY_FATE = {"+inf": np.inf, "-inf": -np.inf}
MOST_CELLS = 2**27
# For the score and the step. Under complete separation the likelihood is so flat that floats often
# cannot meet the first pair; the last leaves an error of about 1e-4 standard errors.
FIRTH_TOLERANCES = (1e-6, 1e-6), (1e-6, 1e-3), (1e-5, 1e-2)


@dataclass(frozen=True)
class _Sample:
    X: Array
    y: Array
    weights: Array
    offset: Array


def check_estimable(model: Regression, family: Family) -> None:
    if family.glm_name is None:
        raise ValueError(family.without_estimates)
    n_rows, width = model.table.X.shape
    if model.has_absorbed or width > MOST_COLUMNS or n_rows * width > MOST_CELLS:
        problem = "Estimates are not given beside absorbed or very large factors"
        if groups := small_groups(model, family):
            problem += (
                f". The small groups of {groups.term} would bias them, so fit {CONDITIONAL}. A "
                "biased fit is still possible"
            )
        raise Refusal.of(
            problem,
            "drop the separated rows, and fit the others with pyfixest",
            "write the rows that can be fitted with --output, and fit them with pyfixest",
        )
    if model.has_unclear_weights:
        raise ValueError(
            "Beside events/trials, R takes weights in place of the trials, and SAS multiplies the "
            "two; write I(events / trials) for R's meaning, or cbind(events, trials - events) for "
            "SAS's."
        )
    again = "drop the separated rows, and fit the model again"
    if model.link == "NegativeBinomial":
        raise ValueError(f"Estimates are not given for a negative binomial; {again}.")
    if model.refit and (unknown := model.refit.covariance.unknown):
        raise ValueError(f"The standard errors of {unknown} cannot be reproduced here; {again}.")
    require_extra("stats")


def _sample(details: SeparationDetails, rows: Array, columns: list[int]) -> _Sample:
    model, sides = details.model, details.problem.cone.sides
    assert sides is not None
    X = np.c_[dense(model.table.X), np.ones(len(sides))][:, columns]
    y = (sides > 0).astype(np.float64) if model.counts is None else model.counts
    weights = np.ones(len(y)) if model.weights is None else model.weights
    offset = np.zeros(len(y)) if model.offset is None else model.offset[model.used]
    return _Sample(X[rows], y[rows], weights[rows], offset[rows])


def _glm(sample: _Sample, details: SeparationDetails) -> tuple[Basis, Any]:
    import statsmodels.api as sm

    link, basis = details.model.link, Basis.of(sample.X)
    assert details.family.glm_name is not None
    family_class = getattr(sm.families, details.family.glm_name)
    family = family_class(getattr(sm.families.links, link)() if link else None)
    model = sm.GLM(sample.y, basis.columns, family, sample.offset, var_weights=sample.weights)
    return basis, model.fit(**IRLS)


def _own_fit(details: SeparationDetails, columns: list[int], start: Array) -> tuple[Basis, Any]:
    """The caller's model, less the separated rows. Rows of no weight stay, as it counts them."""
    model, refit = details.model, details.model.refit
    assert refit is not None
    rows = np.asarray(~np.isnan(refit.y.reshape(len(refit.y), -1)).any(axis=1))
    rows[model.used[details.table_rows(details.practically_separated)]] = False
    basis = Basis.of(refit.X[rows][:, columns])
    scores = refit.X[rows][:, columns] @ start
    return basis, refit.fit(basis.columns, rows, basis.columns.T @ scores / len(scores))


def _maximum_likelihood(details: SeparationDetails, rows: Array, columns: list[int]) -> Array:
    """Estimates and standard errors."""
    failures = np.linalg.LinAlgError, ZeroDivisionError  # the second, if one cluster is left
    # statsmodels warns of separation where the fit is only exact.
    with warnings.catch_warnings(action="ignore"), suppress(*failures):
        basis, fit = _glm(_sample(details, rows, columns), details)
        if details.model.refit:
            basis, fit = _own_fit(details, columns, basis.back @ fit.params)
        if fit.mle_retvals["converged"] if hasattr(fit, "mle_retvals") else fit.converged:
            errors = basis.standard_errors(fit.cov_params())
            return np.asarray(np.c_[basis.back @ fit.params, errors])
    return np.full((len(columns), 2), np.nan)


def _firth_fit(sample: _Sample, basis: Basis) -> Any:
    """None if it does not converge."""
    from firthmodels import FirthLogisticRegression

    sample = _with_both_outcomes(replace(sample, X=basis.columns))
    model: Any = FirthLogisticRegression(
        backend="numpy", fit_intercept=False, max_iter=1000, max_step=20
    )
    for gtol, xtol in FIRTH_TOLERANCES:
        model.set_params(gtol=gtol, xtol=xtol)
        if model.fit(sample.X, sample.y.astype(int), sample.weights, sample.offset).converged_:
            gtol, xtol = FIRTH_TOLERANCES[-1]  # a likelihood's error is the square of these
            return model.set_params(gtol=gtol, xtol=xtol)
    return None


def _firth(sample: _Sample, profiled: list[int]) -> Array:
    """Each column that is profiled costs dozens of fits, in a basis that it leads."""
    found = np.full((sample.X.shape[1], 5), np.nan)
    # What fails stays NaN, and gets our own note.
    with warnings.catch_warnings(action="ignore"), suppress(np.linalg.LinAlgError):
        basis = Basis.of(sample.X)
        if (fit := _firth_fit(sample, basis)) is None:
            return found
        found[:, 0] = basis.back @ fit.coef_
        found[:, 1] = basis.standard_errors(_firth_covariance(sample, basis, fit.coef_))
        for j in profiled:
            led = basis.led_by(j)
            fit, unit = _firth_fit(sample, led), led.back[j, 0]
            if fit is None or abs(unit * fit.coef_[0] - found[j, 0]) > 0.01 * found[j, 1]:
                continue  # it has found another peak
            with suppress(np.linalg.LinAlgError):
                interval = fit.conf_int(method="pl", features=[0], max_iter=200, tol=1e-6)
                found[j, 2:4] = unit * interval[0]
                found[j, 4] = fit.lrt([0]).lrt_pvalues_[0]
    return _without_contradictions(found)


def _firth_covariance(sample: _Sample, basis: Basis, coefficients: Array) -> Array:
    """As in logistf: from the information of rows that each gain their leverage in weight."""
    X = basis.columns
    p = expit(X @ coefficients + sample.offset)
    variances = p * (1 - p)
    Q = np.linalg.qr(X * np.sqrt(sample.weights * variances)[:, None])[0]
    weights = (sample.weights + (Q**2).sum(axis=1)) * variances
    return np.linalg.inv(X.T @ (X * weights[:, None]))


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


def _limiting_columns(details: SeparationDetails, rows: Array, fates: dict[int, str]) -> list[int]:
    """Those that stay independent on these rows. Only one with no finite estimate can go."""
    problem = details.problem
    present = [j for j in problem.columns if fates[j] != "aliased"]
    certain = [j for j in present if fates[j] == "finite" or j == problem.constant]
    order = list(dict.fromkeys([*certain, *present]))
    tolerances = np.append(problem.tolerances, 0)[order]
    kept = independent(_sample(details, rows, order).X, len(certain), tolerances)
    return [order[k] for k in kept]


def estimates_of(details: SeparationDetails, fates: dict[int, str]) -> pd.DataFrame:
    """`fates` are those that a fit in floats would see. `attrs["notes"]` says what to know."""
    model, problem, notes = details.model, details.problem, []
    names, n_rows = problem.names, len(model.used)
    table = pd.DataFrame(np.nan, list(names), COLUMNS)
    table["ml"] = [LIMIT_BY_FATE.get(fates[j], np.nan) for j in names]
    takes_part = problem.cone.constraints.takes_part[:n_rows]
    present = [j for j in problem.columns if fates[j] != "aliased"]  # with the constant first
    if finite := [j for j in present if fates[j] == "finite"]:
        rows = takes_part & ~details.practically_separated[:n_rows]
        kept = _limiting_columns(details, rows, fates)
        fit = pd.DataFrame(_maximum_likelihood(details, rows, kept), kept, COLUMNS[:2])
        table.loc[finite, COLUMNS[:2]] = fit.reindex(finite)
        if table.loc[finite, "ml"].hasnans:
            notes.append("The maximum-likelihood fit did not converge, so it is left out.")
    if details.family.has_firth and model.link is None and present:
        is_plain = model.refit is None or model.refit.covariance.is_plain
        wanted = set(model.covariates if model.factors else present) if is_plain else set()
        profiled = [place for place, j in enumerate(present) if j in wanted]
        firth = _firth(_sample(details, takes_part, present), profiled)
        firth[:, 1] = firth[:, 1] if is_plain else np.nan
        table.loc[present, COLUMNS[2:]] = firth
        if np.isnan(firth).all():
            notes.append("Firth's fit did not converge, so it is left out.")
        elif failed := [names[present[k]] for k in profiled if np.isnan(firth[k]).any()]:
            notes.append(
                f"For {listing(failed)}, the search for an end of the profile interval or for "
                "the p-value failed, so that is left out. The penalised likelihood may have "
                "several peaks, and Firth's estimate be only one of them."
            )
    if groups := small_groups(model, details.family):
        notes.append(f"The small groups of {groups.term} bias these estimates; fit {CONDITIONAL}.")
    table.index = pd.Index(list(names.values()), name="coefficient")
    table.attrs["notes"] = notes
    return table
