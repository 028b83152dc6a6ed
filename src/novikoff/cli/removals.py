"""novikoff removals"""

import math
from pathlib import Path
from typing import Annotated

from novikoff._base.budget import Budget
from novikoff.cli import console
from novikoff.cli.options import (
    CertificatePath,
    Data,
    Json,
    ReadingFlags,
    ReportPath,
    TaskFlags,
    Text,
    option,
)

DEFAULT_SECONDS, MOST_SHOWN = 10, 25


def removals(
    data: Data,
    reading: ReadingFlags,
    asked: TaskFlags,
    text: Text = None,
    output: Annotated[Path | None, option("Write those rows as CSV.", metavar="F")] = None,
    certificate: CertificatePath = None,
    report: ReportPath = None,
    as_json: Json = False,
) -> None:
    """Find the fewest rows whose removal makes the data separable, in 10 seconds by default."""
    from novikoff.cli import loading
    from novikoff.cli.reporting import Reporter
    from novikoff.diagnosis.removals import find_removals
    from novikoff.report import removals as wording
    from novikoff.report.names import task_title
    from novikoff.report.reading import numbers_clause
    from novikoff.tables.export import original_rows, write_csv
    from novikoff.tables.files import DataFile

    loading.check_outputs([data, reading.labels], output, certificate, report)
    reporter = report and Reporter.of(
        report, "removals", data, certificate, reading, asked, {"text": text}
    )
    file = DataFile(data, loading.read_options(reading, text))
    budget = Budget(asked.time_limit)
    table, loaded = loading.load_table(file, asked.numbers, budget=budget)
    task = loading.only_task(loaded.source, asked)
    loading.tell(loaded)
    with console.progress("Searching"):
        if asked.time_limit is None:
            budget = Budget(DEFAULT_SECONDS)
        result = find_removals(task, budget)
        if output:  # which reads the file again, and so may find that it changed
            write_csv(output, *original_rows(file, table, result.removed_rows, result.distances))
        if certificate:
            result.certificate.save(certificate)
    if reporter:
        from novikoff.report.pages import removals_page

        reporter.write(loaded, *removals_page(result, task, table))
    if as_json:
        console.print_json(
            {
                "removed_rows": [table.position(row) + 1 for row in result.removed_rows],
                "distances": [d if math.isfinite(d) else None for d in result.distances],
                "lower_bound": result.lower_bound,
                "optimal": result.optimal,
            }
        )
        return
    console.paragraph(f"{task_title(task)}. {wording.headline(result)}")
    if result.removed_rows:
        console.table(wording.terminal_table(result, table, MOST_SHOWN), left=2)
    if len(result.removed_rows) > MOST_SHOWN:
        console.paragraph(
            f"and {len(result.removed_rows) - MOST_SHOWN:,} more; --output has all.", 2
        )
    console.paragraph(f"{numbers_clause(task.source.profile)}.")
