"""Firth's penalised fit, which is always finite: of a logit, or of a plain Cox model."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit

from novikoff.core.types import Array
from novikoff.regression.details import SeparationDetails
from novikoff.regression.estimates.basis import Basis
from novikoff.regression.estimates.glm import response_of
from novikoff.regression.estimates.limit import full_design
from novikoff.regression.estimates.ranks import times_for_statsmodels

# For the score and the step. Under complete separation the likelihood is so flat that floats often
# cannot meet the first pair; the last leaves an error of about 1e-4 standard errors.
FIRTH_TOLERANCES = (1e-6, 1e-6), (1e-6, 1e-3), (1e-5, 1e-2)
SETTINGS: dict[str, Any] = {"backend": "numpy", "max_iter": 1000, "max_step": 20}


@dataclass(frozen=True)
class _Sample:
    X: Array
    y: Array
    weights: Array
    offset: Array


def _converged(model: Any, *data: Any) -> Any:
    """None if it does not converge."""
    for gtol, xtol in FIRTH_TOLERANCES:
        if model.set_params(gtol=gtol, xtol=xtol).fit(*data).converged_:
            gtol, xtol = FIRTH_TOLERANCES[-1]  # a likelihood's error is the square of these
            return model.set_params(gtol=gtol, xtol=xtol)
    return None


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


def _logit(sample: _Sample, X: Array) -> Any:
    from firthmodels import FirthLogisticRegression

    sample = _with_both_outcomes(replace(sample, X=X))
    model = FirthLogisticRegression(fit_intercept=False, **SETTINGS)
    return _converged(model, sample.X, sample.y.astype(int), sample.weights, sample.offset)


def _logit_errors(sample: _Sample, basis: Basis, fit: Any) -> Array:
    """As in logistf: from the information of rows that each gain their leverage in weight."""
    X = basis.columns
    p = expit(X @ fit.coef_ + sample.offset)
    variances = p * (1 - p)
    Q = np.linalg.qr(X * np.sqrt(sample.weights * variances)[:, None])[0]
    weights = (sample.weights + (Q**2).sum(axis=1)) * variances
    return basis.standard_errors(np.linalg.inv(X.T @ (X * weights[:, None])))


def _cox(is_event: Array, stop: Array, X: Array) -> Any:
    from firthmodels import FirthCoxPH

    return _converged(FirthCoxPH(**SETTINGS), X, (is_event, stop))


def _cox_errors(is_event: Array, stop: Array, basis: Basis, fit: Any) -> Array:
    """As in coxphf: from the information of the plain likelihood, at Firth's estimate."""
    from statsmodels.duration.hazard_regression import PHReg

    information = -PHReg(stop, basis.columns, status=is_event.astype(int)).hessian(fit.coef_)
    return basis.standard_errors(np.linalg.inv(information))


def _without_contradictions(found: Array, level: float) -> Array:
    """The penalised likelihood can have several peaks, and a search may end beside another."""
    estimate, se, low, high, p = found.T  # views, which write through
    is_weak = p > 1.02 * (1 - level)
    low[(low >= estimate) | ((low > 0) & is_weak)] = np.nan
    high[(high <= estimate) | ((high < 0) & is_weak)] = np.nan
    p[(p == 1) & (np.abs(estimate) > 0.01 * se)] = np.nan
    return found


def _profiled(
    X: Array,
    fit_on: Callable[[Array], Any],
    errors: Callable[[Basis, Any], Array],
    profiled: list[int],
    level: float,
) -> Array:
    """Each column that is profiled costs dozens of fits, in a basis that it leads."""
    found = np.full((X.shape[1], 5), np.nan)
    # What fails stays NaN, and gets our own note.
    with warnings.catch_warnings(action="ignore"), suppress(np.linalg.LinAlgError):
        basis = Basis.of(X)
        if (fit := fit_on(basis.columns)) is None:
            return found
        found[:, 0] = basis.back @ fit.coef_
        found[:, 1] = errors(basis, fit)
        for j in profiled:
            led = basis.led_by(j)
            fit, unit = fit_on(led.columns), led.back[j, 0]
            if fit is None or abs(unit * fit.coef_[0] - found[j, 0]) > 0.01 * found[j, 1]:
                continue  # it has found another peak
            with suppress(np.linalg.LinAlgError):
                interval = fit.conf_int(1 - level, "pl", features=[0], max_iter=200, tol=1e-6)
                found[j, 2:4] = unit * interval[0]
                found[j, 4] = fit.lrt([0]).lrt_pvalues_[0]
    return _without_contradictions(found, level)


def firth(
    details: SeparationDetails, columns: list[int], profiled: list[int], level: float
) -> Array:
    """For each column: the estimate, its standard error, an interval and a p-value."""
    model, cone = details.model, details.problem.cone
    if "stop" in model.roles:
        X = full_design(details, np.arange(len(model.used)), columns)
        times = model.table.codes == 1, times_for_statsmodels(model)[1]
        X -= np.median(X, axis=0)
        return _profiled(X, partial(_cox, *times), partial(_cox_errors, *times), profiled, level)
    rows = np.flatnonzero(cone.takes_part)
    sample = _Sample(
        full_design(details, rows, columns),
        response_of(details)[rows],
        np.ones(len(rows)) if model.weights is None else model.weights[rows],
        np.zeros(len(rows)) if model.offset is None else model.offset[model.used[rows]],
    )
    return _profiled(
        sample.X, partial(_logit, sample), partial(_logit_errors, sample), profiled, level
    )
