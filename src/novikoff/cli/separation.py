"""novikoff separation"""

from dataclasses import replace

from novikoff._base.budget import Budget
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
    from novikoff.cli import loading
    from novikoff.cli.reporting import Reporter
    from novikoff.diagnosis.separation import find_separation
    from novikoff.regression.family import binomial_task
    from novikoff.report import separation as wording
    from novikoff.tables.files import DataFile

    loading.check_outputs([data, reading.labels], certificate, report)
    again = {"formula": formula, "weights": weights}
    reporter = report and Reporter.of(
        report, "separation", data, certificate, reading, asked, **again
    )
    options = loading.read_options(reading)
    file = DataFile(data, replace(options, missing=options.missing or "drop"))
    budget = Budget(asked.time_limit)
    model, loaded = loading.load_regression(file, formula, weights, asked, budget=budget)
    if (
        asked.positive
        or asked.negative
        or (not formula and 2 < len(model.table.schema.classes) <= 20)
    ):
        task = loading.only_task(loaded.source, asked, model.intercept)
    else:
        task = binomial_task(model, asked.numbers)
    loading.tell(loaded)
    with console.progress("Looking for separation"):
        result = find_separation(model, task, budget)
        explanation = wording.explanation(result)
        if certificate:
            result.certificate.save(certificate)
    if reporter:
        from novikoff.report.pages import separation_page

        reporter.write(loaded, *separation_page(result))
    if as_json:
        console.print_json(
            {
                "kind": result.kind,
                "separated_rows": [row + 1 for row in result.separated_rows],
                "coefficients": result.coefficients,
                "blamed": result.blamed,
                "n_missing": result.n_missing,
                "notes": wording.caveats(result),
            }
        )
        return
    console.paragraph(wording.headline(result))
    console.table(list(result.coefficients.items()), left=2)
    if result.kind == "quasi-complete":
        console.paragraph(wording.separated_rows_sentence(result))
    for line in explanation + wording.caveats(result):
        console.paragraph(line)
