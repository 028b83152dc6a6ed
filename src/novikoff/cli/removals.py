"""novikoff removals"""

import math
from pathlib import Path
from typing import Annotated

from novikoff._base.budget import Budget
from novikoff._base.words import figure
from novikoff.cli import console
from novikoff.cli.options import (
    CertificatePath,
    Data,
    Json,
    ReadingFlags,
    ReportPath,
    TaskFlags,
    option,
)

DEFAULT_SECONDS, MOST_SHOWN = 10, 25


def removals(
    data: Data,
    reading: ReadingFlags,
    asked: TaskFlags,
    output: Annotated[Path | None, option("Write those rows as CSV.", metavar="F")] = None,
    certificate: CertificatePath = None,
    report: ReportPath = None,
    as_json: Json = False,
) -> None:
    """Find the fewest rows whose removal makes the data separable, in 10 seconds by default."""
    from novikoff.cli import loading
    from novikoff.cli.reporting import Reporter
    from novikoff.proofs.removals import Removals
    from novikoff.report import wording
    from novikoff.tables.export import original_rows, write_csv
    from novikoff.tables.files import DataFile

    loading.check_outputs([data, reading.labels], output, certificate, report)
    reporter = report and Reporter(report, "removals", data, certificate, reading, asked)
    file = DataFile(data, loading.read_options(reading))
    table, loaded = loading.load_table(file, asked.numbers)
    rows = loading.only_task(loaded.source, asked)
    loading.tell(loaded)
    with console.progress("Searching"):
        result = Removals(
            rows, Budget(DEFAULT_SECONDS if asked.time_limit is None else asked.time_limit)
        )
        if output:  # which reads the file again, and so may find that it changed
            write_csv(output, *original_rows(file, table, result.removed_rows, result.distances))
        if certificate:
            result.certificate.save(certificate)
    if reporter:
        from novikoff.report.contents import removals_page

        reporter.write(loaded, *removals_page(result, rows, table))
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
    console.paragraph(f"{wording.task_title(rows)}. {result._headline()}")
    if result.removed_rows:
        labels = table.schema.class_names
        shown = list(zip(result.removed_rows, result.distances))[:MOST_SHOWN]
        lines = [
            (wording.row_name(table, k), labels[table.codes[k]], figure(d, 3)) for k, d in shown
        ]
        console.table([("", "label", "on the wrong side by"), *lines], left=2)
    if len(result.removed_rows) > MOST_SHOWN:
        console.paragraph(
            f"and {len(result.removed_rows) - MOST_SHOWN:,} more; --output has all.", 2
        )
    console.paragraph(f"{result._reading}.")
