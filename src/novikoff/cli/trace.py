"""novikoff trace"""

import math
from dataclasses import asdict
from enum import StrEnum
from fractions import Fraction
from typing import Annotated, Any

from novikoff._base.budget import Budget
from novikoff.cli import console
from novikoff.cli.options import Data, Json, ReadingFlags, ReportPath, TaskFlags, option

RuleName = StrEnum("RuleName", ["single", "batch"])
Ties = StrEnum("Ties", ["mistake", "negative"])
FIELDS = (
    "stop_reason", "n_updates", "n_epochs", "period", "period_epochs", "intercept", "coef",
    "radius", "margin", "bound",
)  # fmt: skip


def _plain(value: Any) -> Any:
    """Fractions become text such as '3/4', and figures outside the range of floats null."""
    if isinstance(value, dict):
        return {key: _plain(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return [_plain(entry) for entry in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return str(value) if isinstance(value, Fraction) else value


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
    max_iter: Annotated[int, option("The most epochs; 10,000 by default.", min=1)] = 10_000,
    show: Annotated[int, option("Steps to print: 60 by default, and all in JSON.", min=0)] = 0,
    report: ReportPath = None,
    as_json: Json = False,
) -> None:
    """Show every update of a run, beside the quantities of the proof."""
    from novikoff.cli import loading
    from novikoff.cli.reporting import Reporter
    from novikoff.report import wording
    from novikoff.tables.files import DataFile
    from novikoff.theorem.rule import Rule
    from novikoff.theorem.step_table import ends, step_table
    from novikoff.theorem.trace import Trace

    loading.check_outputs([data, reading.labels], report)
    reporter = report and Reporter(report, "check", data, None, reading, asked)
    table, loaded = loading.load_table(DataFile(data, loading.read_options(reading)), asked.numbers)
    rows = loading.only_task(loaded.source, asked)
    coef = None if start is None else start.split(",")
    if coef is not None and len(coef) != (wanted := rows.n_features + rows.fit_intercept):
        first = ", the intercept first" * rows.fit_intercept
        raise ValueError(f"--start needs {wanted} numbers with commas between{first}.")
    intercept = coef.pop(0) if coef and rows.fit_intercept else None
    checked = Rule.of(rows, coef, intercept, eta0, update_margin, decimal=True)
    loading.tell(loaded)
    with console.progress("Tracing"):
        run = Trace(rows, checked, rule, ties, exact, max_iter, Budget(asked.time_limit))
    if reporter:
        from novikoff.report.contents import trace_page

        reporter.write(loaded, *trace_page(run, table))

    def number(row: int) -> int:
        return table.position(row) + 1

    steps = ends(run.steps, show or (len(run.steps) if as_json else 60))
    if as_json:
        listed = [{**asdict(step), "rows": list(map(number, step.rows))} for step in steps]
        fields = {name: getattr(run, name) for name in FIELDS}
        console.print_json(_plain({**fields, "columns": run._names, "steps": listed}))
        return
    console.paragraph(f"The {rule} rule on {wording.task_title(rows)}:")
    console.table(step_table(run, steps, number), left=0)
    console.paragraph(repr(run))
