"""Everything that `check` finds out about one task."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction

from novikoff._base.budget import Budget
from novikoff._base.errors import NotSeparable, Undecided
from novikoff.proofs.decide import Verdict, decide
from novikoff.proofs.hyperplane import Vector
from novikoff.proofs.margin import Margin, length_above
from novikoff.proofs.numbers import bit_size, power_of_two
from novikoff.rows.signed import SignedRows
from novikoff.solvers.plain_run import PlainRun, plain_run, rescaled
from novikoff.theorem.bounds import Geometry


def short_decimals(rows: SignedRows, margin: Margin, loss: Fraction) -> Vector:
    """The separator at about unit length, in short decimals that keep 1 − loss of its margin."""
    length = length_above(margin.vector)
    # Each weight may move the scores by its share of the loss, and a score is at least `lower`.
    share = margin.lower * loss / len(margin.vector)
    short = {}
    for j, value in margin.vector.items():
        room = min(share / Fraction(rows.peaks[j]), loss) if rows.peaks[j] else loss
        step = Fraction(10) ** math.floor((bit_size(room) - 1) * math.log10(2) - 1e-6)
        short[j] = round(value / length / step) * step
    return {j: value for j, value in short.items() if value}


@dataclass(frozen=True)
class Finding:
    rows: SignedRows
    verdict: Verdict  # if separable, with the widest separator found
    geometry: Geometry | None = None
    run: PlainRun | None = None
    rescaled_run: PlainRun | None = None  # tried only if the plain one did not finish
    rescaled_bound: Fraction | None = None  # and this only if neither did


def examine(rows: SignedRows, verdict: Verdict, budget: Budget) -> Finding:
    if verdict.vector is None:
        return Finding(rows, verdict)
    geometry = Geometry.of(rows, verdict, budget)
    widest = short_decimals(rows, geometry.margin, power_of_two(-24))
    run = plain_run(rows, budget)
    finding = Finding(rows, replace(verdict, vector=widest, pool=None), geometry, run)
    return finding if run.finished else _with_rescaling(finding, budget)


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


def examine_all(tasks: list[SignedRows], budget: Budget) -> list[Finding]:
    """Verdicts come first, so that a time limit is spent on them before the margins."""
    verdicts = [decide(rows, budget) for rows in tasks]
    return [examine(rows, verdict, budget) for rows, verdict in zip(tasks, verdicts)]
