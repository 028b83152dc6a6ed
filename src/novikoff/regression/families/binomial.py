"""Logit and probit: x·w ≥ 0 on a success, and x·w ≤ 0 on a failure. A row may be both."""

from dataclasses import dataclass, replace

import numpy as np

from novikoff.checker import label_key
from novikoff.core.errors import Refusal
from novikoff.core.rows.source import MemorySource
from novikoff.core.rows.tasks import Task, chosen_tasks
from novikoff.core.types import Array
from novikoff.core.words import listing, quoted
from novikoff.regression.families.claims import RowWitness
from novikoff.regression.families.family import (
    Cone,
    Family,
    Labels,
    Outcomes,
    Tallies,
    one_each,
    other_family,
)
from novikoff.regression.model import Regression
from novikoff.separable.prove.certificate import Claim
from novikoff.separable.prove.peeling import Peeled

CLASSES_OF_SHARES = ("failures", "successes")
SUCCESS_BESIDE = {"0": "1", "-1": "1", "false": "True", "no": "yes"}
PICK_ONE = "pick one with --positive"


def _split(successes_and_failures: Array, classes: tuple[str, str]) -> Outcomes:
    rows, is_failure = np.nonzero(successes_and_failures)
    shares = successes_and_failures[rows, is_failure]
    return Outcomes(rows, (1 - is_failure).astype(np.int32), classes, shares)


def one_outcome(labels: Labels) -> Outcomes:
    """A sample whose one label is known to mean failure keeps that meaning."""
    (label,) = labels.classes
    if labels.declared is not None and len(labels.declared) == 2:
        return one_each(labels.codes + labels.declared.index(label), labels.declared)
    for failure, success in SUCCESS_BESIDE.items():
        if label_key(str(label)) == label_key(failure):
            return one_each(labels.codes, [label, success])
    return one_each(labels.codes, labels.classes)


def _not_binary(labels: Labels) -> Refusal:
    problem, numbers = (
        f"The response is not binary, since it holds {labels.listed()}",
        labels.numbers,
    )
    suggestions = {}
    if numbers is not None and numbers.min() >= 0:
        suggestions["poisson"] = "counts or amounts"
    if numbers is None or not (numbers % 1).any():
        suggestions["multinomial"] = "classes"
        suggestions["ordinal"] = "classes in order"
    if not suggestions:
        return Refusal(f"{problem}; give two classes, or counts as successes + failures.")
    return other_family(problem, suggestions, PICK_ONE if "multinomial" in suggestions else "")


@dataclass(frozen=True)
class Binomial(Family):
    name = "binomial"
    claim_kind = "separation"
    own_classes = CLASSES_OF_SHARES
    fit_name = "logistic"
    row_fate = "can be predicted perfectly"
    glm_name = "Binomial"
    scale_name = "log odds"
    ratio_name = "odds ratio"
    has_firth = True
    is_biased_by_small_groups = True

    positive: str | None = None  # the labels that the user picked
    negative: str | None = None
    takes_any_labels: bool = False  # as a certificate may, which names its own classes

    def outcomes(self, response: Labels | Tallies, is_weighted: bool) -> Outcomes:
        if isinstance(response, Tallies):
            if len(response.names) > 2:
                problem = f"The response has {len(response.names)} columns of counts"
                raise other_family(problem, {"multinomial": "more than two outcomes"})
            return _split(response.counts, ("0", "1"))
        if len(response.classes) == 1 and not response.are_shares:
            return one_outcome(response)
        if self.takes_any_labels or self.positive or self.negative:
            return one_each(response.codes, response.classes)
        if response.are_shares and response.numbers is not None:
            if not is_weighted:
                raise Refusal.of(
                    f"The response holds shares, such as {response.listed()}, and no weights",
                    "give the number of trials as weights=",
                    "name the number of trials with --weights",
                )
            shares = response.numbers[response.codes]
            return _split(np.c_[shares, 1 - shares], CLASSES_OF_SHARES)
        if len(response.classes) > 2:
            raise _not_binary(response)
        return one_each(response.codes, response.classes)

    def _task(self, source: MemorySource, intercept: bool) -> Task:
        names = source.schema.class_names
        if len(names) == 1:
            return Task.of(source, 0, None, intercept)
        if not (self.positive or self.negative):
            return Task.of(source, 1, 0, intercept)
        code = source.schema.class_code(self.positive)
        if len(names) == 2 and code is not None and not self.negative:  # one may have no rows
            return Task.of(source, code, 1 - code, intercept)
        first, *others = chosen_tasks(source, self.positive, self.negative, intercept)
        if others:
            labels = listing(map(quoted, names), most=30)
            raise ValueError(f"There are more than two classes ({labels}); {PICK_ONE}.")
        return first

    def cone(self, model: Regression, source: MemorySource) -> Cone:
        task = self._task(source, model.intercept)
        sides = task.sides[model.table.codes]
        return Cone(np.arange(len(sides)), sides, written_out=task)

    def claim(self, cone: Cone, peeled: Peeled) -> Claim:
        assert isinstance(cone.constraints, Task)
        return Claim.about(cone.constraints, RowWitness(self.claim_kind, peeled))

    def response_sentence(self, model: Regression, cone: Cone) -> str:
        if not model.grouped:
            return f"Success is {self.side_words(model, cone, side=1)}."
        if model.table.schema.classes == CLASSES_OF_SHARES:
            return f"Success is what {model.response_name} gives the share of."
        return f"Success is what {model.counted or 'the first column'} counts."

    def side_words(self, model: Regression, cone: Cone, side: int) -> str:
        if model.grouped:
            return "only successes" if side > 0 else "only failures"
        task = cone.constraints
        assert isinstance(task, Task)
        code = task.positive if side > 0 else task.negative
        if code is None:
            return f"not {self.side_words(model, cone, side=1)}"
        return f"{model.response_name} = {model.table.schema.class_names[code]}"

    def as_certified(self, classes: tuple[str, ...]) -> Family:
        return replace(self, takes_any_labels=classes != CLASSES_OF_SHARES)
