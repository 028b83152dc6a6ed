"""detect_separation, signs included, against Konis's linear program and the fit that it guards."""

import warnings

import numpy as np
import statsmodels.api as sm
from harness import heading, race, report
from scipy import sparse
from scipy.optimize import linprog

import novikoff


def factor_data(pure_levels):
    rng, n = np.random.default_rng(0), 100_000
    numbers, level = rng.standard_normal((n, 20)), rng.integers(50, size=n)
    y = rng.logistic(numbers @ rng.normal(0, 0.3, 20) + rng.normal(0, 0.5, 50)[level]) > 0
    y[np.isin(level, pure_levels)] = True
    return np.c_[numbers, np.eye(50)[level, 1:]], y.astype(int)


def konis(X, y):
    """Maximise Σ z·w subject to Zw ≥ 0 in the unit box: positive if there is separation."""
    Z = sparse.csr_array(np.c_[X, np.ones(len(y))] * (2 * y - 1)[:, None])
    return linprog(-Z.sum(axis=0), -Z, np.zeros(len(y)), bounds=(-1, 1)).fun < -1e-6


def has_infinite_coefficient(X, y):
    return any(fate != "finite" for fate in novikoff.detect_separation(X, y).coefficients.values())


def compare(work, pure_levels):
    X, y = factor_data(pure_levels)
    contenders = {
        "novikoff": lambda: has_infinite_coefficient(X, y),
        "Konis's LP": lambda: konis(X, y),
        "`Logit`": lambda: sm.Logit(y, np.c_[X, np.ones(len(y))]).fit(disp=0),
    }
    times = race(contenders, lambda name, found: name == "`Logit`" or found == bool(pure_levels))
    report(f"100,000 × (20 + 50 levels), {work}", times, 5)


def main():
    warnings.simplefilter("ignore")
    heading("Separation")
    compare("overlap", [])
    compare("one pure level", [7])
    compare("the reference level pure", [0])


if __name__ == "__main__":
    main()
