"""A Cox model and matched sets: the diagnosis, with its certificate, beside the fit itself."""

import statistics
import warnings

import numpy as np
import pandas as pd
from harness import heading, race, report

import novikoff

COLUMNS = [f"x{j}" for j in range(20)]
TERMS = " + ".join(COLUMNS)
SET_SIZE = 5


def rows(n):
    """Both outcomes follow one score. Every time differs, which makes the most contests."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n, len(COLUMNS)))
    scores = X @ rng.normal(0, 0.2, len(COLUMNS))
    life, watched = rng.exponential(np.exp(-scores)), rng.exponential(1.5, n)
    utility = (scores + rng.gumbel(size=n)).reshape(-1, SET_SIZE)
    return pd.DataFrame(X, columns=COLUMNS).assign(
        time=np.minimum(life, watched),
        event=(life < watched).astype(int),
        stratum=np.arange(n) // SET_SIZE,
        case=(utility == utility.max(axis=1, keepdims=True)).ravel().astype(int),
    )


def proved(formula, frame):
    result = novikoff.detect_separation(formula, frame)
    return bool(result.certificate.to_dict() and result.coefficients) and result.finite


def cox_fits(frame):
    from firthmodels import FirthCoxPH
    from lifelines import CoxPHFitter

    X, y = frame[COLUMNS].to_numpy(), (frame.event.to_numpy() == 1, frame.time.to_numpy())
    return {
        "firthmodels, unpenalised": lambda: FirthCoxPH(penalty_weight=0).fit(X, y).converged_,
        "lifelines": lambda: CoxPHFitter().fit(frame[[*COLUMNS, "time", "event"]], "time", "event"),
    }


def conditional_fits(frame):
    from xlogit import MultinomialLogit

    def fit():
        model, places = MultinomialLogit(), frame.index % SET_SIZE
        model.fit(frame[COLUMNS], frame.case, COLUMNS, places, frame.stratum, verbose=0)
        return model.convergence

    return {"xlogit": fit}


def compare(work, formula, fits):
    large, small = rows(500_000), rows(50_000)
    for fit in fits(rows(5_000)).values():  # so that a peer's compiling is never in its time
        fit()
    contenders = {"novikoff": lambda: proved(formula, large), **fits(large)}
    times = race(contenders, lambda _, ok: bool(ok), rounds=5)
    report(work, times, 2)
    tenth = race({"novikoff": lambda: proved(formula, small)}, lambda _, ok: ok)
    growth = statistics.median(times["novikoff"]) / statistics.median(tenth["novikoff"])
    verdict = "at most 13×" + ("" if growth <= 13 else ", **missed**")
    print(f"| the same, against a tenth of the rows | {growth:.1f}× the time | | {verdict} |")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    heading("Cox, and matched sets")
    compare("Cox, 500,000 × 20", f"Surv(time, event) ~ {TERMS}", cox_fits)
    compare("100,000 sets of 5, 20 columns", f"case ~ {TERMS} + strata(stratum)", conditional_fits)
