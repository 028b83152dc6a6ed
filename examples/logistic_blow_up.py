"""From a logistic fit that blows up to a table of estimates. The data is simulated."""

import warnings

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

import novikoff

rng = np.random.default_rng(0)
trial = pd.DataFrame({"dose": rng.uniform(0, 4, 120).round(1)})
trial["site"] = rng.choice(["east", "north", "west"], 120, p=[0.5, 0.05, 0.45])
trial["cured"] = ((rng.logistic(trial["dose"] - 2) > 0) | (trial["site"] == "north")).astype(int)

model = smf.logit("cured ~ dose + site", trial)
with warnings.catch_warnings(action="ignore"):
    fit = model.fit(disp=0, method="bfgs", gtol=1e-9, maxiter=500)
print("The fit blows up:")
print(pd.DataFrame({"estimate": fit.params, "standard error": fit.bse}).round(3), "\n")

result = novikoff.detect_separation(model)
print(result, "\n")

print("Maximum likelihood for the finite terms, and Firth's estimates for all:")
print(result.estimates().round(3).to_string())
