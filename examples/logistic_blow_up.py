"""A logistic fit with a huge coefficient, its cause, and the cure. The data is simulated."""

import warnings

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

import novikoff

rng = np.random.default_rng(0)
trial = pd.DataFrame({"dose": rng.uniform(0, 4, 120).round(1)})
trial["site"] = rng.choice(["east", "north", "west"], 120, p=[0.5, 0.05, 0.45])
trial["cured"] = ((rng.logistic(trial["dose"] - 2) > 0) | (trial["site"] == "north")).astype(int)
formula = "cured ~ dose + site"

with warnings.catch_warnings(action="ignore"):
    print(smf.logit(formula, trial).fit(disp=0, method="bfgs", gtol=1e-9, maxiter=500).params, "\n")
print(novikoff.detect_separation(formula=formula, data=trial), "\n")

# Merging the small site into another gives a finite estimate.
merged = trial.replace({"site": {"north": "west"}})
print(novikoff.detect_separation(formula=formula, data=merged))
print(smf.logit(formula, merged).fit(disp=0).params)
