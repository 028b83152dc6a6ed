"""The steps of `check`: verdicts first, and then all that explains them."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations

from novikoff._base.budget import Budget
from novikoff._base.errors import NotSeparable, Undecided
from novikoff.diagnosis.context import hangs_on_last_digit
from novikoff.proofs.certificate import Certificate, Claim
from novikoff.proofs.decide import decide
from novikoff.proofs.hyperplane import Vector
from novikoff.proofs.machine import Machine, decide_machine
from novikoff.proofs.margin import Margin, length_above
from novikoff.proofs.numbers import bit_size, power_of_two
from novikoff.proofs.verdict import Verdict
from novikoff.rows.tasks import Task, classes_present
from novikoff.solvers.plain_run import PlainRun, plain_run, rescaled
from novikoff.theorem.bounds import Geometry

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
    task: Task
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
        task = rescaled(finding.task)
        run = plain_run(task, budget)
        budget.spend()
        finding = replace(finding, rescaled_run=run)
        if not run.finished:
            bound = Geometry.of(task, decide(task, budget), budget).bound
            finding = replace(finding, rescaled_bound=bound)
    return finding


@dataclass(frozen=True)
class Checked:
    findings: list[Finding]
    pairs: dict[tuple[int, int], Verdict]  # by the two class codes, in order
    several: bool  # whether each of several classes was set against the rest
    machine: Machine | None  # None if that did not apply, or was left undecided

    def certificate(self) -> Certificate:
        task = self.findings[0].task
        claims = [Claim.about(f.task, f.verdict.without_pool()) for f in self.findings]
        for (negative, positive), verdict in self.pairs.items():
            claims.append(Claim.about(task.between(positive, negative), verdict))
        if self.machine:
            claims.append(Claim(self.machine))
        return Certificate(task.source, task.fit_intercept, claims)


def check_tasks(tasks: list[Task], all_pairs: bool, budget: Budget) -> Checked:
    """Verdicts come first, so that a time limit is spent on them before the margins."""
    verdicts = [decide(task, budget) for task in tasks]
    pairs = {}
    if all_pairs:
        for negative, positive in combinations(classes_present(tasks[0].source), 2):
            verdict = decide(tasks[0].between(positive, negative), budget)
            pairs[negative, positive] = verdict.without_pool()
    several, machine = len(tasks) > 1 and tasks[0].negative is None, None
    if several:
        with suppress(Undecided):
            machine = decide_machine(tasks, verdicts, pairs, budget.limited_to(MACHINE_WORK))
    findings = []
    for task, verdict in zip(tasks, verdicts):
        finding = examine(task, verdict, budget)
        findings.append(replace(finding, fragile=hangs_on_last_digit(task, verdict, budget)))
    return Checked(findings, pairs, several, machine)
