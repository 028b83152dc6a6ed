"""From a gravity model with no finite estimate to one that has. The data is simulated.

The last step needs pyfixest: pip install pyfixest
"""

import numpy as np
import pandas as pd
import pyfixest

import novikoff

rng = np.random.default_rng(0)
i, j, year = np.indices((25, 25, 6)).reshape(3, -1)
flows = pd.DataFrame({"exporter": i, "importer": j, "year": 2000 + year})
flows["fta"] = (year >= rng.integers(15, size=(25, 25))[i, j]).astype(int)
flows["embargo"] = ((i == 3) & (j < 5) & (year >= 4)).astype(int)
means = np.exp(0.3 * flows["fta"] + rng.normal(1, 1.5, (25, 25))[i, j])
flows["trade"] = rng.poisson(means) * (1 - flows["embargo"])
flows = flows[i != j].reset_index(drop=True)

formula = "trade ~ fta + embargo | exporter^year + importer^year + exporter^importer"
result = novikoff.detect_separation(formula, flows, family="poisson")
print(result, "\n")

# On the other rows embargo is always 0, so pyfixest leaves it out and estimates the rest.
can_be_fitted = flows.drop(flows.index[result.nearly_separated_rows])
fit = pyfixest.fepois(formula, can_be_fitted, vcov={"CRV1": "exporter"})
print(fit.tidy().round(3).to_string())
