"""Cox's partial likelihood: an event scores at least as every row at risk then, in its stratum.

Each event time is a contest, whose events score its threshold. To spare n² pairs, the thresholds
are chained: of the next time's events, the first to enter stands in this contest too. If it is not
yet at risk, this time is a *break*. A row then stands only at its last event time, and at the
breaks before it.
"""

from dataclasses import dataclass

import numpy as np

from novikoff.checker import label_key
from novikoff.core.errors import Refusal
from novikoff.core.rows.source import MemorySource
from novikoff.core.schema import plain_labels
from novikoff.core.types import Array
from novikoff.core.words import count
from novikoff.regression.families.claims import ContestFamily
from novikoff.regression.families.contests import Contests, check_size
from novikoff.regression.families.family import Cone, Labels, Outcomes, Tallies, one_each
from novikoff.regression.model import Regression

CODINGS = ("0", "1"), ("1", "2"), ("False", "True"), ("no", "yes")  # censored, and the event
MOST_STATES = 6  # more values than this in an event column are most likely times
NEEDS_TIMES = "A Cox model needs its times; give a formula such as 'Surv(time, event) ~ x'."


@dataclass(frozen=True, kw_only=True)
class RiskSets(Contests):
    first: Array  # by row of the table: the first and the last contest at which it is at risk
    last: Array

    def is_complete(self, separated: Array) -> bool:
        """Events that are tied can never be told apart."""
        has_ties = np.count_nonzero(self.signs == 0) > self.contests.max() + 1
        return not has_ties and bool(separated[self.signs < 0].all())

    def separated_rows(self, separated: Array) -> Array:
        """Those that score below an event while they are at risk."""
        if not separated.any():
            return self.rows[:0]
        of_rows, of_contests = self.components(separated, len(self.first))
        changes = np.cumsum(np.diff(of_contests, prepend=of_contests[0]) != 0)
        rows = np.flatnonzero(self.first <= self.last)
        first, last = self.first[rows], self.last[rows]
        is_lost = (changes[first] != changes[last]) | (of_rows[rows] != of_contests[last])
        return np.asarray(rows[is_lost])


def _spans(model: Regression, is_event: Array) -> tuple[Array, Array]:
    """Each row's first and last event time at risk. Those count on from stratum to stratum."""
    stop, start, strata = model.role("stop"), model.role("start"), model.strata
    assert stop is not None
    if start is not None and (start >= stop).any():
        row = model.table.position(int((start >= stop).argmax())) + model.first_row
        raise Refusal(
            f"Row {row} stops no later than it starts; write Surv(start, stop, event) in that "
            "order, and remove the rows that have no time at risk."
        )
    ends = np.array([np.full(len(stop), -np.inf) if start is None else start, stop])
    times, ranks = np.unique(ends.ravel(), return_inverse=True)
    keys = np.tile(strata, 2) * len(times) + ranks
    distinct, places = np.unique(keys, return_inverse=True) if strata.any() else (times, ranks)
    starts, stops = np.split(places, 2)
    n_so_far = np.cumsum(np.bincount(stops[is_event], minlength=len(distinct)) > 0)
    return n_so_far[starts], n_so_far[stops] - 1


class Cox(ContestFamily):
    name = "cox"
    claim_kind = "cox-separation"
    fit_name = "Cox"
    row_fate = "can be ruled out of a risk set"
    complete_fate = "can be put in the order of their events"
    ratio_name = "hazard ratio"
    scale_name = "log hazard"
    roles = ("stratum", "start", "stop")
    has_firth = True

    def outcomes(self, response: Labels | Tallies, is_weighted: bool) -> Outcomes:
        if isinstance(response, Tallies) or not response.has_times:
            raise Refusal(NEEDS_TIMES)
        names = plain_labels(response.classes)
        for coding in CODINGS:
            places = {label_key(label): k for k, label in enumerate(coding)}
            if all(label_key(name) in places for name in names):
                codes = np.array([places[label_key(name)] for name in names])[response.codes]
                if not codes.any():
                    raise Refusal(
                        f"There are no events, since {response.name} is {names[0]} on every row; "
                        "in Surv(time, event), write a column that is 1 where the event happened."
                    )
                return one_each(codes, coding)
        if len(names) > MOST_STATES:
            raise Refusal(
                f"The event, {response.name}, has {len(names):,} different values; write "
                "Surv(time, event) or Surv(start, stop, event), in that order."
            )
        label = names[-1] if response.numbers is not None else repr(names[-1])
        raise Refusal(
            f"The event holds {response.listed()}; say which value is the event, as in "
            f"Surv(time, {response.name} == {label})."
        )

    def cone(self, model: Regression, source: MemorySource) -> Cone:
        is_event = model.table.codes == 1
        first, last = _spans(model, is_event)
        events, start = np.flatnonzero(is_event), model.role("start")
        entered = np.zeros(len(events)) if start is None else start[events]
        in_order = events[np.lexsort((entered, last[events]))]
        leaders = in_order[np.diff(last[in_order], prepend=-1) > 0]
        is_linked = first[leaders] < last[leaders]
        links, breaks = leaders[is_linked], np.flatnonzero(~is_linked[1:])
        at_risk = np.flatnonzero(first <= last)
        n_before = np.r_[0, np.cumsum(np.append(~is_linked[1:], False))]  # breaks, by contest
        begin = n_before[first[at_risk]]
        n_breaks = n_before[last[at_risk]] - begin
        remedy = "round the times, so that fewer differ"
        check_size(model, int(n_breaks.sum()) + len(links) + len(at_risk), remedy)
        offsets = np.repeat(begin - (np.cumsum(n_breaks) - n_breaks), n_breaks)
        rows = np.r_[np.repeat(at_risk, n_breaks), links, at_risk]
        contests = np.r_[breaks[offsets + np.arange(len(offsets))], last[links] - 1, last[at_risk]]
        signs = np.full(len(rows), -1, dtype=np.int8)
        signs[len(rows) - len(at_risk) :] += is_event[at_risk]
        order = np.argsort(rows, kind="stable")
        return RiskSets(
            rows[order], None, contests=contests[order], signs=signs[order], first=first, last=last
        )

    def response_sentence(self, model: Regression, cone: Cone) -> str:
        assert isinstance(cone, RiskSets)
        event = f"{model.response_name} = {model.table.schema.class_names[1]}"
        sentence = f"The event is {event}, in {count(int(model.table.codes.sum()), 'row')}"
        if "stratum" in model.roles:
            sentence += f", with a baseline for each {model.role_name('stratum')}"
        if n_idle := int((cone.first > cone.last).sum()):
            sentence += f". Left out {count(n_idle, 'row')} at risk at no event's time"
        return f"{sentence}."

    def lacks(self, model: Regression, cone: Cone, separated: Array, rows: Array) -> str | None:
        return None if model.table.codes[rows].any() else "no events"
