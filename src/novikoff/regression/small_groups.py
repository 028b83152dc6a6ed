"""Terms with a coefficient for each of many small groups, such as matched sets.

A binomial fit's other estimates are then biased, however many groups there are. For pairs, the odds
ratio comes out squared.
"""

from dataclasses import dataclass

import numpy as np

from novikoff.regression.families.family import Family
from novikoff.regression.model import Regression

FEWEST_GROUPS, LARGEST_SIZE = 6, 10  # the bias is about one part in the size


@dataclass(frozen=True)
class SmallGroups:
    term: str
    n_groups: int
    size: float  # the median number of observations


def small_groups(model: Regression, family: Family) -> SmallGroups | None:
    """The term with the smallest ones, if there is another term for them to bias."""
    others = [term for name, term in model.terms.items() if name not in ("1", "Intercept")]
    if not family.is_biased_by_small_groups or len(others) < 2 or not model.covariates:
        return None
    of_factors, found = {factor.name: factor.codes for factor in model.factors}, []
    for name, term in model.terms.items():
        if len(term.columns) + 1 < FEWEST_GROUPS:
            continue
        if (codes := of_factors.get(name)) is None:
            if len(variables := term.variables()) != 1:
                continue
            (values,) = variables.values()
            codes = np.unique(values.astype(str), return_inverse=True)[1]
        sizes = np.bincount(codes[model.used], model.weights)
        sizes = sizes[sizes > 0]
        if FEWEST_GROUPS <= len(sizes) <= len(term.columns) + 1:
            found.append(SmallGroups(name, len(sizes), float(np.median(sizes))))
    small = [groups for groups in found if groups.size <= LARGEST_SIZE]
    return min(small, key=lambda groups: groups.size, default=None)
