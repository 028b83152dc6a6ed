"""detect_separation against the fit that it guards. Every certificate is written, in the time."""

import subprocess
import sys
import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
import statsmodels.api as sm
from harness import SHARED, heading, planted, race, report

import novikoff

GRAVITY = "trade ~ fta | exporter^year + importer^year + exporter^importer"
PANEL = "y ~ a + b + c | person + period"


def gravity(n_countries=159, n_years=20):
    """About a third of the flows are zero."""
    rng = np.random.default_rng(0)
    i, j, t = np.indices((n_countries, n_countries, n_years)).reshape(3, -1)
    pair = rng.normal(0, 1.2, (n_countries, n_countries))[i, j]
    sizes = rng.normal(0, 0.6, (2, n_countries, n_years))
    fta = t >= rng.integers(60, size=(n_countries, n_countries))[i, j]
    trade = rng.poisson(np.exp(0.3 + 0.3 * fta + pair + sizes[0, i, t] + sizes[1, j, t]))
    columns = {"trade": trade, "fta": fta.astype(int), "exporter": i, "importer": j, "year": t}
    return pd.DataFrame(columns)[i != j].reset_index(drop=True)


def panel(n=500_000, n_groups=50_000, n_periods=20):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.standard_normal((n, 3)), columns=list("abc"))
    person, period = rng.integers(n_groups, size=n), rng.integers(n_periods, size=n)
    effects = rng.normal(size=n_groups)[person] + rng.normal(0, 0.5, n_periods)[period]
    y = rng.logistic(frame.to_numpy() @ [0.5, -1, 0.3] + effects) > 0
    return frame.assign(person=person, period=period, y=y.astype(int))


def trade():
    frame = pd.read_stata(SHARED / "ppmlhdfe" / "trade.dta").query("category == 'TOTAL'")
    return frame.rename(columns={"isoexp": "exporter", "isoimp": "importer"})


def proved(formula, frame, family):
    result = novikoff.detect_separation(formula, frame, family=family)
    return result.certificate.to_dict(), result.finite, result.coefficients


def against_pyfixest(work, formula, frame, family):
    import pyfixest

    def fit():
        if family == "poisson":
            return pyfixest.fepois(formula, frame)
        return pyfixest.feglm(formula, frame, family="logit")

    contenders = {"novikoff": lambda: proved(formula, frame, family), "pyfixest": fit}
    report(work, race(contenders, rounds=5, patience=15), 1)


def complete_separation():
    X, y = planted(400, 200)
    contenders = {
        "novikoff": lambda: novikoff.detect_separation(X, y).kind == "complete",
        "`separability`": lambda: novikoff.separability(X, y).separable,
    }
    report("the kind, completely separated 400 × 200", race(contenders, lambda _, ok: ok), 1 / 3)


def resamples():
    frame = pd.read_csv(SHARED / "endometrial.csv")
    X, y = frame.drop(columns="HG").to_numpy(), frame["HG"].to_numpy()
    draws = np.random.default_rng(0).integers(len(y), size=(1000, len(y)))

    def fits():
        for rows in draws:
            with suppress(np.linalg.LinAlgError):
                sm.Logit(y[rows], np.c_[X[rows], np.ones(len(y))]).fit(disp=0)

    def verdicts():
        return [novikoff.detect_separation(X[rows], y[rows]).finite for rows in draws]

    times = race({"novikoff": verdicts, "`Logit`": fits}, rounds=3, patience=15)
    report("1,000 resamples of endometrial", times, 1)


def peak_memory():
    """Of a process that does nothing else."""
    printed = subprocess.check_output([sys.executable, __file__, "memory"], text=True)
    print(f"| the same: the whole process's peak | {int(printed) / 2**20:.2g} GB | | under 2 GB |")


def main():
    warnings.simplefilter("ignore")
    heading("Regression")
    if SHARED.exists():
        against_pyfixest("three-way gravity, trade.dta", GRAVITY, trade(), "poisson")
    flows = gravity()
    work = f"three-way gravity, {len(flows):,} rows, {(flows['trade'] == 0).mean():.0%} zero"
    against_pyfixest(work, GRAVITY, flows, "poisson")
    against_pyfixest("logit, 500,000 rows, 50,000 groups, 20 periods", PANEL, panel(), "binomial")
    peak_memory()
    complete_separation()
    if SHARED.exists():
        resamples()


if __name__ == "__main__":
    if sys.argv[1:] == ["memory"]:
        proved(PANEL, panel(), "binomial")
        with open("/proc/self/status") as status:  # ru_maxrss would inherit the parent's
            print(next(line.split()[1] for line in status if line.startswith("VmHWM")))
    else:
        main()
