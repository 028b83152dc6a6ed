"""novikoff trace"""

import math
from collections.abc import Callable
from dataclasses import asdict
from enum import StrEnum
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Annotated

from novikoff.cli import console
from novikoff.cli.options import Data, Json, ReadingFlags, ReportPath, TaskFlags, option
from novikoff.core.budget import Budget

if TYPE_CHECKING:
    from novikoff.core.rows.tasks import Task
    from novikoff.theorem.steps import Step
    from novikoff.theorem.trace import Trace

RuleName = StrEnum("RuleName", ["single", "batch"])
Ties = StrEnum("Ties", ["mistake", "negative"])
PRINTED_STEPS = 60


def _split_start(start: str | None, task: "Task") -> tuple[list[str] | None, str | None]:
    """The weights and the intercept that --start gives."""
    if start is None:
        return None, None
    values = start.split(",")
    wanted = task.n_features + 1 if task.fit_intercept else task.n_features
    if len(values) != wanted:
        order = ", the intercept first" if task.fit_intercept else ""
        raise ValueError(f"--start needs {wanted} numbers with commas between{order}.")
    if task.fit_intercept:
        return values[1:], values[0]
    return values, None


def _plain(value: object) -> object:
    """Fractions become text such as '3/4', and figures outside the range of floats null."""
    if isinstance(value, dict):
        return {key: _plain(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return [_plain(entry) for entry in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, Fraction):
        return str(value)
    return value


def _as_json(run: "Trace", steps: list["Step"], number: Callable[[int], int]) -> dict[str, object]:
    document = {
        "stop_reason": run.stop_reason,
        "n_updates": run.n_updates,
        "n_epochs": run.n_epochs,
        "period": run.period,
        "period_epochs": run.period_epochs,
        "intercept": run.intercept,
        "coef": run.coef,
        "radius": run.radius,
        "margin": run.margin,
        "bound": run.bound,
        "columns": run.details.feature_names,
        "steps": [asdict(step) | {"rows": [number(row) for row in step.rows]} for step in steps],
    }
    return {key: _plain(value) for key, value in document.items()}


def trace(
    data: Data,
    reading: ReadingFlags,
    asked: TaskFlags,
    rule: Annotated[
        RuleName, option("Update on each mistake, or once an epoch.")
    ] = RuleName.single,
    start: Annotated[
        str | None, option("The first weights, with the intercept first.", metavar="B,W1,W2")
    ] = None,
    eta0: Annotated[str, option("The step size; 1 by default.", metavar="STEP")] = "1",
    update_margin: Annotated[str, option("Update up to this score.", metavar="B")] = "0",
    ties: Annotated[Ties, option("negative is the textbooks' 0/1 form.")] = Ties.mistake,
    exact: Annotated[bool, option("Compute in fractions.", "--exact")] = False,
    max_iter: Annotated[
        int, option("The most epochs; 10,000 by default.", metavar="N", min=1)
    ] = 10_000,
    show: Annotated[
        int, option("Steps to print: 60 by default, and all in JSON.", metavar="N", min=0)
    ] = 0,
    report: ReportPath = None,
    as_json: Json = False,
) -> None:
    """Show every update of a run, beside the quantities of the proof."""
    from novikoff.cli import loading
    from novikoff.cli.reporting import Reporter
    from novikoff.reading.files import DataFile
    from novikoff.separable.names import row_number
    from novikoff.theorem import trace_wording as words
    from novikoff.theorem.rule import Rule
    from novikoff.theorem.trace import trace_task

    loading.check_outputs([data, reading.labels], report)
    reporter = None if report is None else Reporter.of(report, "trace")
    file, budget = DataFile(data, loading.read_options(reading)), Budget(asked.time_limit)
    table, loaded = loading.load_table(file, asked.numbers, budget=budget)
    task = loading.only_task(loaded.source, asked)
    coef, intercept = _split_start(start, task)
    checked_rule = Rule.of(task, coef, intercept, eta=eta0, margin=update_margin, decimal=True)
    loading.tell(loaded)

    with console.progress("Tracing"):
        run = trace_task(
            task,
            checked_rule,
            batch=rule == RuleName.batch,
            ties_negative=ties == Ties.negative,
            exact=exact,
            max_iter=max_iter,
            budget=budget,
        )

    number = partial(row_number, table)
    if as_json:
        steps = words.first_and_last(run.steps, show or len(run.steps))
        console.print_json(_as_json(run, steps, number))
    else:
        steps = words.first_and_last(run.steps, show or PRINTED_STEPS)
        console.paragraph(words.trace_heading(run, loading.bare_name(data)))
        console.table(words.step_table(run, steps, number), left=0)
        if cut := words.cut_weights_sentence(run):
            console.paragraph(f"{cut}; --json has them all.")
        console.paragraph(words.trace_summary(run))
    if reporter is not None:
        from novikoff.pages.trace import trace_page

        reporter.write(loaded, partial(trace_page, run))
