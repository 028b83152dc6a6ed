"""The cumulative link: a row scores between the thresholds on either side of its class."""

import re

import numpy as np

from novikoff.core.errors import Refusal
from novikoff.core.rows.source import MemorySource
from novikoff.core.types import Array
from novikoff.core.words import listing
from novikoff.regression.families.claims import ContestFamily
from novikoff.regression.families.contests import Contests, check_size
from novikoff.regression.families.family import Cone, Labels, Outcomes, Tallies, one_each
from novikoff.regression.model import Regression


def _has_order(labels: Labels) -> bool:
    """The alphabet's order, which any text gets, is none."""
    if labels.is_ordered or labels.numbers is not None or len(labels.classes) == 2:
        return True
    names = list(map(str, labels.classes))
    return names not in (sorted(names), sorted(names, key=str.casefold))


def loses_only_whole_rows(model: Regression, cone: Cone, separated: Array) -> bool:
    """As when a level has only the top class. The other rows are then the limiting model."""
    kept = cone.rows[~separated]
    has_every_class = len(np.unique(model.table.codes[kept])) == len(model.table.schema.classes)
    return has_every_class and not np.isin(cone.rows[separated], kept).any()


class Ordinal(ContestFamily):
    name = "ordinal"
    claim_kind = "ordinal-separation"
    fit_name = "ordinal"
    row_fate = "have a neighbouring class ruled out"
    complete_fate = "can be predicted perfectly"
    ratio_name = "odds ratio"
    scale_name = "log odds of a higher class"

    def outcomes(self, response: Labels | Tallies, is_weighted: bool) -> Outcomes:
        if isinstance(response, Tallies):
            raise Refusal("An ordinal response is one column; give its counts as weights.")
        if len(response.classes) == 1:
            raise Refusal("The response has only one class; give rows of at least two.")
        if not _has_order(response):
            name = re.sub(r"^(C|factor)\((.*)\)$", r"\2", response.name or "y")
            raise Refusal(
                f"The response has no order; in a formula write it as C({name}, levels=[...]), "
                f"and list {response.listed()} from lowest to highest."
            )
        return one_each(response.codes, response.classes)

    def cone(self, model: Regression, source: MemorySource) -> Cone:
        codes, last = model.table.codes, len(model.table.schema.classes) - 1
        check_size(model, 2 * len(codes))
        rows, is_below = np.nonzero(np.column_stack([codes > 0, codes < last]))
        signs = (1 - 2 * is_below).astype(np.int8)
        return Contests(rows, None, contests=codes[rows] - 1 + is_below, signs=signs)

    def response_sentence(self, model: Regression, cone: Cone) -> str:
        names = model.table.schema.class_names
        shown = names if len(names) <= 12 else [*names[:3], "…", *names[-3:]]
        return f"The order of {model.response_name} is {' < '.join(shown)}."

    def splits(self, model: Regression, cone: Cone, separated: Array) -> list[str]:
        assert isinstance(cone, Contests)
        names = model.table.schema.class_names
        clean = np.flatnonzero(np.bincount(cone.contests, ~separated) == 0)
        cuts = listing((f"between {names[k]} and {names[k + 1]}" for k in clean), 4)
        return [f"{model.response_name} splits perfectly {cuts}"] if len(clean) else []

    def lacks(self, model: Regression, cone: Cone, separated: Array, rows: Array) -> str | None:
        names, codes = model.table.schema.class_names, model.table.codes[rows]
        ends = [f"below {names[codes.min()]}"] if codes.min() > 0 else []
        ends += [f"above {names[codes.max()]}"] if codes.max() < len(names) - 1 else []
        return f"no {model.response_name} {' or '.join(ends)}" if ends else None
