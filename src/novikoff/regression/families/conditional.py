"""Matched sets and discrete choice: within a set, every case scores at least as every control."""

import numpy as np

from novikoff.core.errors import Refusal
from novikoff.core.rows.source import MemorySource
from novikoff.core.words import count
from novikoff.regression.families.binomial import one_outcome
from novikoff.regression.families.claims import ContestFamily
from novikoff.regression.families.contests import Contests, check_size
from novikoff.regression.families.family import Cone, Labels, Outcomes, Tallies, one_each
from novikoff.regression.model import Regression


class Conditional(ContestFamily):
    name = "conditional"
    claim_kind = "conditional-separation"
    fit_name = "conditional logit"
    row_fate = "can be predicted perfectly"
    ratio_name = "odds ratio"
    scale_name = "log odds"
    roles = ("stratum",)
    loses_whole_rows = True

    def outcomes(self, response: Labels | Tallies, is_weighted: bool) -> Outcomes:
        if isinstance(response, Tallies):
            raise Refusal(
                "A conditional logit takes no counts; give a row for each case or control."
            )
        if len(response.classes) > 2:
            raise Refusal(
                f"The response is not binary, since it holds {response.listed()}; give a row for "
                "each alternative, and mark those chosen, as in 'I(mode == chosen) ~ x | person'."
            )
        if len(response.classes) == 1:
            return one_outcome(response)
        return one_each(response.codes, response.classes)

    def cone(self, model: Regression, source: MemorySource) -> Cone:
        if "stratum" not in model.roles:
            raise Refusal(
                "A conditional logit needs its sets; name them in a formula, as in "
                "'case ~ x | stratum'."
            )
        sets, is_case = model.strata, model.table.codes == 1
        is_mixed = (np.bincount(sets, is_case) > 0) & (np.bincount(sets, ~is_case) > 0)
        if not len(rows := np.flatnonzero(is_mixed[sets])):
            raise Refusal(
                f"No set of {model.role_name('stratum')} has both a case and a control; after | "
                "write the column that matches cases with their controls."
            )
        check_size(model, len(rows))
        signs = np.where(is_case[rows], 1, -1).astype(np.int8)
        contests = (np.cumsum(is_mixed) - 1)[sets[rows]]
        return Contests(rows, signs, contests=contests, signs=signs)

    def response_sentence(self, model: Regression, cone: Cone) -> str:
        assert isinstance(cone, Contests)
        n_sets = int(cone.contests.max()) + 1
        sentence = (
            f"A case is {self.side_words(model, cone, 1)}, in {count(n_sets, 'set')} of "
            f"{model.role_name('stratum')}."
        )
        if n_left := len(model.used) - len(cone.rows):
            others = count(len(np.unique(model.strata)) - n_sets, "more set")
            sentence += (
                f" Left out {others}, with {count(n_left, 'row')}: a set with no case or no "
                "control says nothing."
            )
        return sentence

    def side_words(self, model: Regression, cone: Cone, side: int) -> str:
        return f"{model.response_name} = {model.table.schema.class_names[int(side > 0)]}"
