"""Poisson, PPML and negative binomial: x·w ≤ 0 where y = 0, and x·w = 0 where y > 0.

See S. Correia, P. Guimarães and T. Zylkin, "Verifying the existence of maximum likelihood estimates
for generalized linear models", 2019.
"""

from dataclasses import replace

import numpy as np

from novikoff.checker import POISSON_CLASSES
from novikoff.core.rows.constraints import Constraints
from novikoff.core.rows.source import MemorySource
from novikoff.regression.families.claims import RowWitness
from novikoff.regression.families.family import (
    Cone,
    Family,
    Labels,
    Outcomes,
    Tallies,
    amounts,
    one_each,
    other_family,
)
from novikoff.regression.model import Regression
from novikoff.separable.prove.certificate import Claim
from novikoff.separable.prove.peeling import Peeled, folded


class Poisson(Family):
    name = "poisson"
    claim_kind = "poisson-separation"
    own_classes = POISSON_CLASSES
    fit_name = "Poisson"
    row_fate = "can be fitted perfectly as zero"
    glm_name = "Poisson"
    scale_name = "log rate"
    ratio_name = "rate ratio"

    def outcomes(self, response: Labels | Tallies, is_weighted: bool) -> Outcomes:
        if isinstance(response, Tallies):
            raise ValueError(
                "A Poisson response is one column; write a rate as "
                "'events ~ x + offset(np.log(exposure))', or a sum as I(a + b)."
            )
        if response.numbers is None:
            family = "multinomial" if len(response.classes) > 2 else "binomial"
            problem = f"The response is not counts, since it holds {response.listed()}"
            raise other_family(problem, {family: "classes"})
        counts = amounts(response.numbers[response.codes], "count", response.row_numbers)
        return replace(one_each(counts > 0, POISSON_CLASSES), counts=counts)

    def cone(self, model: Regression, source: MemorySource) -> Cone:
        sides = (model.table.codes - 1).astype(np.int8)
        constraints = Constraints.by_sides(model.table.X, sides, source.decimals, model.intercept)
        rows = np.r_[np.arange(len(sides)), np.flatnonzero(sides == 0)]
        return Cone(rows, sides, written_out=constraints)

    def claim(self, cone: Cone, peeled: Peeled) -> Claim:
        assert cone.sides is not None
        return Claim(RowWitness(self.claim_kind, folded(peeled, cone.sides)))

    def response_sentence(self, model: Regression, cone: Cone) -> str:
        return f"The response, {model.response_name}, is taken as counts or amounts."

    def side_words(self, model: Regression, cone: Cone, side: int) -> str:
        return f"{model.response_name} = 0"
