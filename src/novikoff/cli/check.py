"""novikoff check"""

from enum import StrEnum
from typing import Annotated

from novikoff._base.budget import Budget
from novikoff._base.errors import Undecided
from novikoff.cli import console
from novikoff.cli.command import FAILED, fail
from novikoff.cli.options import (
    CertificatePath,
    Data,
    Json,
    ReadingFlags,
    ReportPath,
    ScaleFlags,
    TaskFlags,
    Text,
    option,
)


class Expectation(StrEnum):
    separable = "separable"
    not_separable = "not-separable"


def check(
    data: Data,
    reading: ReadingFlags,
    asked: TaskFlags,
    scale: ScaleFlags,
    text: Text = None,
    certificate: CertificatePath = None,
    expect: Annotated[Expectation | None, option("Exit with 1 unless every task is so.")] = None,
    pairs: Annotated[bool, option("Also decide every pair of classes.", "--pairs")] = False,
    report: ReportPath = None,
    as_json: Json = False,
) -> None:
    """Prove whether a file is linearly separable."""
    from novikoff.cli import check_output, loading
    from novikoff.cli.reporting import Reporter
    from novikoff.diagnosis.check import conclude, examine
    from novikoff.proofs.decide import decide
    from novikoff.report.check import unfinished_sentence

    loading.check_outputs([data, reading.labels], certificate, report)
    reporter = report and Reporter.of(
        report, "check", data, certificate, reading, asked, {"text": text}
    )
    budget = Budget(asked.time_limit)
    options = loading.read_options(reading, text)
    loaded = loading.load(data, options, scale, asked.numbers, budget=budget)
    loading.tell(loaded)
    tasks = loading.tasks_of(loaded.source, asked)

    findings = []
    try:
        for task in tasks:
            with console.progress("Deciding"):
                verdict = decide(task, budget)
            if not as_json:
                check_output.print_verdict(task, verdict)
            with console.progress("Explaining"):
                findings.append(examine(task, verdict, len(tasks), budget))
            if not as_json:
                check_output.print_finding(findings[-1], loaded)

        with console.progress("Concluding"):
            checked = conclude(findings, pairs, budget)
            if certificate or reporter:
                checked.find_weights(budget)
    except Undecided as error:
        left = unfinished_sentence(len(findings), len(tasks), bool(certificate or report))
        raise Undecided(f"{error} {left}") from None

    if certificate:
        with console.progress("Saving"):
            checked.certificate().save(certificate)
    if reporter:
        from novikoff.report.pages import check_page

        reporter.write(loaded, *check_page(checked, loaded.locator))
    if as_json:
        check_output.print_json(checked, loaded)
    else:
        check_output.print_conclusion(checked, loaded)
    wanted = expect == Expectation.separable
    if expect and any((finding.geometry is not None) != wanted for finding in checked.findings):
        fail(f"Expected {expect}, but not every task is.", FAILED)
