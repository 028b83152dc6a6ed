"""Everything that `check` finds out about one task."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from itertools import combinations

from novikoff._base.budget import Budget
from novikoff._base.errors import NotSeparable, Undecided
from novikoff.proofs.certificate import Certificate, claims_of
from novikoff.proofs.decide import Verdict, decide
from novikoff.proofs.hyperplane import Vector
from novikoff.proofs.machine import Machine, decide_machine
from novikoff.proofs.margin import Margin, length_above
from novikoff.proofs.numbers import bit_size, power_of_two
from novikoff.proofs.separability import claim_part
from novikoff.rows.tasks import Task, classes_present
from novikoff.solvers.plain_run import PlainRun, plain_run, rescaled
from novikoff.theorem.bounds import Geometry
from novikoff.theorem.context import hangs_on_last_digit

MACHINE_WORK = 5e10  # multiply-adds; Kesler's construction multiplies the columns by the classes


def short_decimals(task: Task, margin: Margin, loss: Fraction) -> Vector:
    """The separator at about unit length, in short decimals that keep 1 − loss of its margin."""
    length = length_above(margin.vector)
    # Each weight may move the scores by its share of the loss, and a score is at least `lower`.
    share = margin.lower * loss / len(margin.vector)
    short = {}
    for j, value in margin.vector.items():
        room = min(share / Fraction(task.peaks[j]), loss) if task.peaks[j] else loss
        step = Fraction(10) ** math.floor((bit_size(room) - 1) * math.log10(2) - 1e-6)
        short[j] = round(value / length / step) * step
    return {j: value for j, value in short.items() if value}


@dataclass(frozen=True)
class Finding:
    rows: Task
    verdict: Verdict  # if separable, with the widest separator found
    geometry: Geometry | None = None
    run: PlainRun | None = None
    rescaled_run: PlainRun | None = None  # tried only if the plain one did not finish
    rescaled_bound: Fraction | None = None  # and this only if neither did
    fragile: bool = False  # whether the verdict hangs on the last digit given


def examine(task: Task, verdict: Verdict, budget: Budget) -> Finding:
    if verdict.vector is None:
        return Finding(task, verdict)
    geometry = Geometry.of(task, verdict, budget)
    widest = short_decimals(task, geometry.margin, power_of_two(-24))
    run = None if task.source.distributed else plain_run(task, budget)
    finding = Finding(task, replace(verdict, vector=widest, pool=None), geometry, run)
    if run is None or run.finished or not task.at_hand:
        return finding
    return _with_rescaling(finding, budget)


def _with_rescaling(finding: Finding, budget: Budget) -> Finding:
    with suppress(Undecided, NotSeparable):
        budget.spend()
        rows = rescaled(finding.rows)
        run = plain_run(rows, budget)
        budget.spend()
        finding = replace(finding, rescaled_run=run)
        if not run.finished:
            bound = Geometry.of(rows, decide(rows, budget), budget).bound
            finding = replace(finding, rescaled_bound=bound)
    return finding


@dataclass(frozen=True)
class Checked:
    findings: list[Finding]
    pairs: dict[tuple[int, int], Verdict]  # by the two class codes, in order
    several: bool  # whether each of several classes was set against the rest
    machine: Machine | None  # None if that did not apply, or was left undecided

    def certificate(self) -> Certificate:
        rows = self.findings[0].rows
        parts = [claim_part(finding.rows, finding.verdict) for finding in self.findings]
        for (a, b), verdict in self.pairs.items():
            parts.append(claim_part(rows.between(b, a), verdict))
        if self.machine:
            parts.append(({}, partial(self.machine.witness, len(rows.sides), rows.n_features)))
        return Certificate(rows.source, rows.fit_intercept, partial(claims_of, *parts))


def check_tasks(tasks: list[Task], all_pairs: bool, budget: Budget) -> Checked:
    """Verdicts come first, so that a time limit is spent on them before the margins."""
    verdicts = [decide(rows, budget) for rows in tasks]

    def pair(a: int, b: int, budget: Budget) -> Verdict:
        return replace(decide(tasks[0].between(b, a), budget), pool=None)

    wanted = combinations(classes_present(tasks[0].source), 2) if all_pairs else ()
    pairs = {(a, b): pair(a, b, budget) for a, b in wanted}
    several, machine = len(tasks) > 1 and tasks[0].negative is None, None
    with suppress(Undecided):
        if several:
            limited = budget.limited_to(MACHINE_WORK)
            machine = decide_machine(
                tasks, verdicts, lambda a, b: pairs.get((a, b)) or pair(a, b, limited), limited
            )
    findings = [
        replace(examine(rows, verdict, budget), fragile=hangs_on_last_digit(rows, verdict, budget))
        for rows, verdict in zip(tasks, verdicts)
    ]
    return Checked(findings, pairs, several, machine)
