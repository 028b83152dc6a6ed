"""A trace's steps as lines of text."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from novikoff._base.words import figure, figure_above, figure_below

PROOF_COLUMNS = ("norm", "norm_ceiling", "alignment", "alignment_floor", "distance")


def weight_text(value: float | Fraction | None) -> str:
    return "" if value is None else figure(value) if isinstance(value, float) else str(value)


def _proof_figure(name: str, value: float) -> str:
    if name == "norm_ceiling":
        return figure_above(value, 4)
    if name == "alignment_floor":
        return figure_below(value, 4)
    # As a fraction, it turns to an exponent at the same size as the bounds beside it.
    return figure(Fraction(value) if math.isfinite(value) else value, 4)


def step_table(trace: Any, steps: list[Any], number: Callable[[int], int]) -> list[list[str]]:
    """A heading, the start, and a line for each step. `number` names a row for the reader."""
    proof = ["‖w‖", "ceiling", "w·u", "floor", "‖w−αu‖"][: 2 if trace.margin is None else 5]
    lead = ["intercept"] * trace._rows.fit_intercept
    exact = isinstance(trace.intercept, Fraction)
    *coef, intercept = (value if exact else float(value) for value in trace._rule.start)
    start = map(weight_text, [intercept] * len(lead) + coef)
    table = [["step", "epoch", "rows", "score", *lead, *trace._names, *proof]]
    table.append(["0", "", "", "", *start, *[""] * len(proof)])
    for before, step in zip([0, *(step.step for step in steps)], steps):
        if step.step > before + 1:
            table.append(["..."] + [""] * (len(table[0]) - 1))
        rows = ",".join(str(number(row)) for row in step.rows[:8])
        rows += f",+{len(step.rows) - 8}" if len(step.rows) > 8 else ""
        values = [step.score, *[step.intercept] * len(lead), *step.coef]
        figures = [_proof_figure(name, getattr(step, name)) for name in PROOF_COLUMNS[: len(proof)]]
        table.append([str(step.step), str(step.epoch), rows, *map(weight_text, values), *figures])
    return table


def ends(steps: list[Any], most: int) -> list[Any]:
    """The first and the last steps, `most` in all."""
    return (
        steps if len(steps) <= most else steps[: most - most // 4] + steps[len(steps) - most // 4 :]
    )
