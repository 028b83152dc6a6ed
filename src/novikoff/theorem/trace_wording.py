"""A trace in words: its summary, and its steps as a table."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

from novikoff.core.rows.block import dense
from novikoff.core.words import count, count_above, figure, figure_above, figure_below
from novikoff.separable.names import task_title
from novikoff.theorem.steps import Step

if TYPE_CHECKING:
    from novikoff.theorem.trace import Trace

GAP = "..."  # stands in a table for the steps that it skips
MOVES = {1: "added", -1: "subtracted"}  # by a row's side
NOTEBOOK_STEPS = 99
MOST_NAMED_ROWS = 8  # of one batch update
PROOF_DIGITS = 4
EXACT_DIGITS, EXACT_BOUND_DIGITS = 11, 6
ROUNDED = 1e-14  # the share of a value that the arithmetic behind it may have moved
MOST_SPELLED_ROWS = 4  # of one batch update
ROW_HEADING = ["step", "epoch", "rows", "label", "values", "score", "update"]
MOST_WEIGHTS, FIRST_WEIGHTS = 8, 4  # past the first number, a table shows only the second


def _as_short_decimal(value: float, digits: int = EXACT_DIGITS) -> str | None:
    """In full, if it has no more digits than those, but for rounding."""
    if value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    short = figure(value, digits)
    return short if abs(float(short) - value) <= ROUNDED * abs(value) else None


def _bound(outwards: Callable[[float, int], str], value: float, digits: int = 6) -> str:
    """The bound √9 is 3, though the float that is safely above it would round to 3.001."""
    return _as_short_decimal(value, EXACT_BOUND_DIGITS) or outwards(value, digits)


def with_step(trace: Trace) -> str:
    """Empty for the usual step of 1."""
    eta = trace.details.rule.eta
    return "" if eta == 1 else f", with a step of {_number_cell(float(eta))}"


def trace_heading(trace: Trace, file: str) -> str:
    rule = "batch" if trace.details.batch else "single"
    return f"The {rule} rule on {task_title(trace.details.task)}, in {file}{with_step(trace)}:"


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
    return f"Stopped at the limit after {took}, which proves nothing; allow more epochs."


def theorem_sentence(trace: Trace) -> str:
    radius = _bound(figure_above, trace.radius)
    if trace.margin is None or trace.bound is None:
        return f"The data is not separable; R = {radius}."
    return (
        f"With γ = {_bound(figure_below, trace.margin)} and R = {radius}, "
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


def proof_heading(trace: Trace) -> list[str]:
    """Of a table's last columns."""
    return ["‖w‖", "ceiling", *(["w·u", "floor", "‖w−αu‖"] if trace.margin is not None else [])]


def _sides(trace: Trace, rows: list[int]) -> list[int]:
    task = trace.details.task
    return list(task.sides[task.in_memory().whole.codes[rows]].tolist())


def move_of(trace: Trace, step: Step) -> str:
    """What became of the step's rows."""
    return " or ".join(MOVES[side] for side in MOVES if side in _sides(trace, step.rows))


def _spelled_rows(trace: Trace, step: Step, shown: slice) -> list[str]:
    """Their labels, and their values."""
    source = trace.details.task.in_memory()
    block = source.whole.take(step.rows[:MOST_SPELLED_ROWS])
    more = [GAP] if len(step.rows) > len(block) else []
    labels = [source.schema.short_class_names(20)[code] for code in block.codes]
    values = [", ".join(map(_number_cell, row)) for row in dense(block.X[:, shown]).tolist()]
    return ["; ".join([*cells, *more]) for cells in (labels, values)]


def _update_cell(trace: Trace, step: Step, number: Callable[[int], int]) -> str:
    sides = _sides(trace, step.rows)
    if len(set(sides)) == 1:
        return MOVES[sides[0]]
    by_side = {side: [r for r, own in zip(step.rows, sides) if own == side] for side in MOVES}
    return "; ".join(f"{MOVES[side]} {_rows_cell(by_side[side], number)}" for side in MOVES)


def step_sentence(trace: Trace, line: list[str]) -> str:
    """From a step's line of the table."""
    _, _, rows, label, values, score, update = line[: len(ROW_HEADING)]
    eta = trace.details.rule.eta
    ending = "." if eta == 1 else f", times the step of {_number_cell(float(eta))}."
    if trace.details.batch:
        return f"The mistakes were rows {rows}, with a criterion of {score}: {update}{ending}"
    values += f", {GAP}" if cut_weights_sentence(trace) else ""
    constant = ", with a 1 for the intercept" if trace.details.task.fit_intercept else ""
    row = f"Row {rows} is ({values}), with the label {label}."
    return f"{row} It scored {score}, so it was {update}{constant}{ending}"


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
    heading = [*ROW_HEADING, *weight_names, *proof_heading(trace)]

    *coef, intercept = details.rule.start if details.exact else details.envelope.start.tolist()
    start = [
        *_padded(["0"], len(ROW_HEADING)),
        *_weight_cells(coef[shown], intercept, fit_intercept),
    ]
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
                *_spelled_rows(trace, step, shown),
                _number_cell(step.score),
                _update_cell(trace, step, number),
                *_weight_cells(step.coef[shown], step.intercept, fit_intercept),
                *_proof_cells(step, float(details.rule.eta) * trace.radius),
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
    if not isinstance(value, float):
        return str(value)
    return _as_short_decimal(value) or figure(value)


def _weight_cells(
    coef: Sequence[float | Fraction], intercept: float | Fraction, fit_intercept: bool
) -> list[str]:
    weights = [intercept, *coef] if fit_intercept else coef
    return [_number_cell(weight) for weight in weights]


def _nearest_figure(value: float, digits: int = PROOF_DIGITS) -> str:
    if short := _as_short_decimal(value, EXACT_BOUND_DIGITS):
        return short
    # As a fraction, it turns to an exponent at the same size as the bounds beside it.
    return figure(Fraction(value) if math.isfinite(value) else value, digits)


def _distance_cell(distance: float, longest_update: float) -> str:
    """An update takes at least its own square off the distance's. The digits must show that."""
    ratio = min(distance / longest_update, 1e6) if longest_update else 0
    digits = math.ceil(math.log10(20 * ratio**2)) if ratio > 1 else 0
    return _nearest_figure(distance, max(PROOF_DIGITS, digits))


def _proof_cells(step: Step, longest_update: float) -> list[str]:
    cells = [_nearest_figure(step.norm), _bound(figure_above, step.norm_ceiling, PROOF_DIGITS)]
    if step.alignment is None or step.alignment_floor is None or step.distance is None:
        return cells
    return [
        *cells,
        _nearest_figure(step.alignment),
        _bound(figure_below, step.alignment_floor, PROOF_DIGITS),
        _distance_cell(step.distance, longest_update),
    ]
