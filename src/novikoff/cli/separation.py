"""novikoff separation"""

from dataclasses import replace

from novikoff._base.budget import Budget
from novikoff._base.words import listing
from novikoff.cli import console
from novikoff.cli.options import (
    CertificatePath,
    Data,
    Formula,
    Json,
    ReadingFlags,
    ReportPath,
    TaskFlags,
    Weights,
)


def separation(
    data: Data,
    reading: ReadingFlags,
    asked: TaskFlags,
    formula: Formula = None,
    weights: Weights = None,
    certificate: CertificatePath = None,
    report: ReportPath = None,
    as_json: Json = False,
) -> None:
    """Say whether a logistic fit is finite, and which rows and terms make it blow up."""
    import numpy as np

    from novikoff.cli import loading
    from novikoff.cli.reporting import Reporter
    from novikoff.diagnosis.separation import Separation
    from novikoff.regression.model import regression_task
    from novikoff.report import wording
    from novikoff.tables.files import DataFile

    loading.check_outputs([data, reading.labels], certificate, report)
    again = {"formula": formula, "weights": weights}
    reporter = report and Reporter(report, "separation", data, certificate, reading, asked, **again)
    options = loading.read_options(reading)
    file = DataFile(data, replace(options, missing=options.missing or "drop"))
    model, loaded = loading.load_regression(file, formula, weights, asked)
    if (
        asked.positive
        or asked.negative
        or (not formula and 2 < len(model.table.schema.classes) <= 20)
    ):
        rows = loading.only_task(loaded.source, asked, model.intercept)
    else:
        rows = regression_task(model, asked.numbers)
    loading.tell(loaded)
    with console.progress("Looking for separation"):
        result = Separation(model, rows, Budget(asked.time_limit))
        explanation = result._explanation()
        if certificate:
            result.certificate.save(certificate)
    if reporter:
        from novikoff.report.contents import separation_page

        reporter.write(loaded, *separation_page(result))
    if as_json:
        console.print_json(
            {
                "kind": result.kind,
                "separated_rows": [row + 1 for row in result.separated_rows],
                "coefficients": result.coefficients,
                "blamed": result.blamed,
                "n_missing": result.n_missing,
                "notes": result._caveats(),
            }
        )
        return
    console.paragraph(result._headline())
    console.table(list(result.coefficients.items()), left=2)
    if result.kind == "quasi-complete":
        names = (wording.row_name(model.table, int(k)) for k in np.flatnonzero(result._separated))
        console.paragraph(f"Separated: {listing(names, 15)}.")
    for line in explanation + result._caveats():
        console.paragraph(line)
