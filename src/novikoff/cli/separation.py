"""novikoff separation"""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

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
    option,
)
from novikoff.core.budget import Budget

if TYPE_CHECKING:
    from novikoff.regression.families.family import Family
    from novikoff.regression.separation import Separation

FAMILIES = (
    "binomial, poisson, multinomial, conditional, ordinal or cox. By default, cox for Surv(), "
    "conditional for strata(), and otherwise binomial."
)


def _family(name: str | None, formula: str | None, asked: TaskFlags) -> "Family":
    from novikoff.regression.families.binomial import Binomial
    from novikoff.regression.families.catalogue import family_named
    from novikoff.regression.formulas.text import default_family

    family = family_named(name or default_family(formula))
    if not (asked.positive or asked.negative):
        return family
    if not isinstance(family, Binomial):
        raise ValueError(
            f"A {family.name} model has no positive class; drop --positive and --negative."
        )
    return replace(family, positive=asked.positive, negative=asked.negative)


def _as_json(result: "Separation", estimates: Any) -> dict[str, object]:
    from novikoff.regression import wording

    fragile = wording.known_fragility(result)
    nearly = result.separated_rows if fragile is None else result.nearly_separated_rows
    notes = wording.notes(result, in_terminal=True)
    undecided = dict.fromkeys(result.details.problem.names.values(), "undecided")
    document: dict[str, object] = {
        "kind": result.kind,
        "family": result.details.family.name,
        "separated_rows": [row + 1 for row in result.separated_rows],
        "fragile": fragile,
        "finite": fragile is not None and result.finite,
        "nearly_separated_rows": [row + 1 for row in nearly],
        "coefficients": wording.known_fates(result) or undecided,
        "blamed": wording.known_blame(result) or [],
        "separated_groups": result.separated_groups,
        "n_missing": result.n_missing,
        "notes": notes,
    }
    if estimates is not None:
        document["notes"] = [*notes, *estimates.attrs["notes"]]
        attributes = estimates.attrs
        document["scale"] = attributes["ratio" if attributes["is_exponentiated"] else "scale"]
        document["level"] = attributes["level"]
        if "thresholds" in attributes:
            document["thresholds"] = attributes["thresholds"]
        document["estimates"] = {
            name: {column: console.json_cell(float(value)) for column, value in row.items()}
            for name, row in estimates.iterrows()
        }
    return document


def _print_details(result: "Separation") -> None:
    from novikoff.regression import wording

    with console.progress("Working out the coefficients' signs"):
        fates, cut = wording.short_coefficient_table(result)
    with console.progress("Looking for the cause"):
        cause = wording.cause(result)
    if cause:
        console.paragraph(cause)
    console.table(fates, left=2)
    with console.progress("Looking at the rows"):
        lines = [cut, wording.separated_rows_sentence(result), *wording.explanation(result)]
        lines += wording.notes(result, in_terminal=True)
    for line in filter(None, lines):
        console.paragraph(line)


def _print_estimates(result: "Separation", table: Any) -> None:
    from novikoff.regression.estimates.wording import closing_lines, titled_tables

    for title, rows in titled_tables(table):
        console.say()
        console.paragraph(title)
        console.table(rows)
    for line in closing_lines(table):
        console.paragraph(line)


def separation(
    data: Data,
    reading: ReadingFlags,
    asked: TaskFlags,
    formula: Formula = None,
    family: Annotated[str | None, option(FAMILIES, metavar="NAME")] = None,
    weights: Weights = None,
    estimates: Annotated[
        bool, option("Fit the finite terms, and Firth's model where it has one.", "--estimates")
    ] = False,
    exponentiate: Annotated[
        bool, option("Give the estimates only as odds, rate or hazard ratios.", "--exponentiate")
    ] = False,
    cluster: Annotated[
        str | None, option("Give standard errors that are robust to these groups.", metavar="COL")
    ] = None,
    level: Annotated[
        float | None, option("Of the estimates' intervals. By default, 0.95.", metavar="P")
    ] = None,
    ties: Annotated[
        str | None, option("For a Cox model's estimates.", metavar="efron|breslow")
    ] = None,
    output: Annotated[
        Path | None, option("Write the rows that can be fitted, as CSV.", metavar="F")
    ] = None,
    certificate: CertificatePath = None,
    report: ReportPath = None,
    as_json: Json = False,
) -> None:
    """Say whether a regression's fit is finite, and what makes it blow up."""
    from novikoff.cli import loading
    from novikoff.cli.reporting import Reporter
    from novikoff.core.words import count
    from novikoff.reading.export import file_cells, write_csv
    from novikoff.reading.files import DataFile
    from novikoff.regression import wording
    from novikoff.regression.files import Asked, read_clusters
    from novikoff.regression.separation import estimates_table, find_separation

    loading.check_outputs([data, reading.labels], certificate, report, output)
    chosen = _family(family, formula, asked)
    if output and not chosen.loses_whole_rows:
        raise ValueError(
            f"Dropping rows does not give the limiting {chosen.fit_name} model; drop --output, and "
            "give --estimates."
        )
    reporter = report and Reporter.of(report, "separation")
    options = loading.read_options(reading)
    estimates = estimates or exponentiate or any(v is not None for v in (cluster, level, ties))
    level = 0.95 if level is None else level
    file = DataFile(data, replace(options, missing=options.missing or "drop"))
    budget = Budget(asked.time_limit)
    described = Asked(formula, weights, not asked.no_intercept, chosen, cluster)
    model, source, loaded = loading.load_regression(file, described, asked.numbers, budget=budget)
    clusters = read_clusters(file, cluster) if cluster else None
    if estimates:
        from novikoff.regression.estimates.request import check_view, request_for

        check_view(model, chosen, level, exponentiate)
        request_for(model, chosen, clusters, ties)
    with console.progress("Looking for separation"):
        result = find_separation(model, source, chosen, budget)
        headline = wording.headline(result)
    loading.tell(loaded)
    cells = file_cells(file) if output else None
    if not as_json:
        console.paragraph(headline)
        _print_details(result)
    try:
        table = None
        if estimates:
            with console.progress("Fitting"):
                table = estimates_table(
                    result, level, exponentiate, clusters, ties, in_terminal=True
                )
        if as_json:
            console.print_json(_as_json(result, table))
        elif table is not None:
            _print_estimates(result, table)
    finally:  # these need no estimates
        if certificate:
            with console.progress("Writing the certificate"):
                result.certificate.save(certificate)
        if output and cells is not None:
            kept = result.details.fitted_positions
            write_csv(output, cells.columns, cells[kept].iter_rows())
            console.note(f"Wrote the {count(len(kept), 'row')} that can be fitted to {output}.")
    if reporter:
        from novikoff.pages.separation import separation_page

        reporter.write(loaded, partial(separation_page, result, table))
