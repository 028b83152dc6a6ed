"""A trace in words: its summary, and its steps as a table."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

from novikoff.core.words import count, count_above, figure, figure_above, figure_below
from novikoff.separable.names import task_title
from novikoff.theorem.steps import Step

if TYPE_CHECKING:
    from novikoff.theorem.trace import Trace

GAP = "..."  # stands in a table for the steps that it skips
NOTEBOOK_STEPS = 99
MOST_NAMED_ROWS = 8  # of one batch update
PROOF_DIGITS = 4
MOST_WEIGHTS, FIRST_WEIGHTS = 8, 4  # past the first number, a table shows only the second


def trace_heading(trace: Trace, file: str) -> str:
    rule = "batch" if trace.details.batch else "single"
    return f"The {rule} rule on {task_title(trace.details.task)}, in {file}:"


def _n_shown(trace: Trace) -> int:
    return len(trace.coef) if len(trace.coef) <= MOST_WEIGHTS else FIRST_WEIGHTS


def cut_weights_sentence(trace: Trace) -> str:
    """Without its full stop; empty if the table has every weight."""
    if _n_shown(trace) == len(trace.coef):
        return ""
    return f"The table shows the first {_n_shown(trace)} of the {len(trace.coef):,} weights"


def ending(trace: Trace) -> str:
    took = f"{count(trace.n_updates, 'update')} in {count(trace.n_epochs, 'epoch')}"
    if trace.stop_reason == "separated":
        return f"Separated after {took}."
    if trace.stop_reason == "cycle":
        assert trace.period is not None and trace.period_epochs is not None
        lap = f"{count(trace.period, 'update')} ({count(trace.period_epochs, 'epoch')})"
        return f"A cycle, proved after {took}: the weights repeat every {lap}."
    if trace.stop_reason == "rounding":
        return f"Rounding trapped the weights after {took}; run it in exact fractions."
    return f"Stopped at the limit after {took}, which proves nothing."


def theorem_sentence(trace: Trace) -> str:
    radius = figure_above(trace.radius)
    if trace.margin is None or trace.bound is None:
        return f"The data is not separable; R = {radius}."
    return (
        f"With γ = {figure_below(trace.margin)} and R = {radius}, "
        f"the theorem allows {count_above(trace.bound)} updates."
    )


def trace_summary(trace: Trace) -> str:
    """How the run ended, and what the theorem allows."""
    return f"{ending(trace)} {theorem_sentence(trace)}"


def trace_table(trace: Trace) -> list[list[str]]:
    """The first steps, for a notebook, where rows count from 0."""
    return step_table(trace, trace.steps[:NOTEBOOK_STEPS], int, n_weights=len(trace.coef))


def first_and_last(steps: list[Step], most: int) -> list[Step]:
    """At most so many steps, a quarter of them from the end."""
    if len(steps) <= most:
        return steps
    n_last = most // 4
    return steps[: most - n_last] + steps[len(steps) - n_last :]


def step_table(
    trace: Trace, steps: Sequence[Step], number: Callable[[int], int], n_weights: int | None = None
) -> list[list[str]]:
    """A heading, the start, and a line for each step. `number` names a row for the reader."""
    details = trace.details
    fit_intercept = details.task.fit_intercept
    shown = slice(n_weights or _n_shown(trace))
    weight_names = details.feature_names[shown]
    if fit_intercept:
        weight_names = ["intercept", *weight_names]
    proof_names = ["‖w‖", "ceiling"]
    if trace.margin is not None:
        proof_names += ["w·u", "floor", "‖w−αu‖"]
    heading = ["step", "epoch", "rows", "score", *weight_names, *proof_names]

    *coef, intercept = details.rule.start if details.exact else details.envelope.start.tolist()
    start = ["0", "", "", "", *_weight_cells(coef[shown], intercept, fit_intercept)]
    table = [heading, _padded(start, len(heading))]

    previous = 0
    for step in steps:
        if step.step > previous + 1:
            table.append(_padded([GAP], len(heading)))
        previous = step.step
        table.append(
            [
                str(step.step),
                str(step.epoch),
                _rows_cell(step.rows, number),
                _number_cell(step.score),
                *_weight_cells(step.coef[shown], step.intercept, fit_intercept),
                *_proof_cells(step),
            ]
        )
    return table


def _padded(cells: list[str], width: int) -> list[str]:
    return cells + [""] * (width - len(cells))


def _rows_cell(rows: list[int], number: Callable[[int], int]) -> str:
    names = [str(number(row)) for row in rows[:MOST_NAMED_ROWS]]
    if len(rows) > MOST_NAMED_ROWS:
        names.append(f"+{len(rows) - MOST_NAMED_ROWS}")
    return ",".join(names)


def _number_cell(value: float | Fraction) -> str:
    return figure(value) if isinstance(value, float) else str(value)


def _weight_cells(
    coef: Sequence[float | Fraction], intercept: float | Fraction, fit_intercept: bool
) -> list[str]:
    weights = [intercept, *coef] if fit_intercept else coef
    return [_number_cell(weight) for weight in weights]


def _nearest_figure(value: float) -> str:
    # As a fraction, it turns to an exponent at the same size as the bounds beside it.
    return figure(Fraction(value) if math.isfinite(value) else value, PROOF_DIGITS)


def _proof_cells(step: Step) -> list[str]:
    cells = [_nearest_figure(step.norm), figure_above(step.norm_ceiling, PROOF_DIGITS)]
    if step.alignment is None or step.alignment_floor is None or step.distance is None:
        return cells
    return [
        *cells,
        _nearest_figure(step.alignment),
        figure_below(step.alignment_floor, PROOF_DIGITS),
        _nearest_figure(step.distance),
    ]
