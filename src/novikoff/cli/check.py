"""novikoff check"""

from enum import StrEnum
from functools import partial
from typing import Annotated

from novikoff._base.budget import Budget
from novikoff.cli import console
from novikoff.cli.command import FAILED, fail
from novikoff.cli.options import CertificatePath, Data, Json, Reading, Task, option


class Expectation(StrEnum):
    separable = "separable"
    not_separable = "not-separable"


def check(
    data: Data,
    reading: Reading,
    task: Task,
    certificate: CertificatePath = None,
    expect: Annotated[Expectation | None, option("Exit with 1 unless every task is so.")] = None,
    as_json: Json = False,
) -> None:
    """Prove whether a file is linearly separable."""
    from novikoff.cli import check_output, loading
    from novikoff.proofs.certificate import Certificate, claims_of
    from novikoff.proofs.separability import claim_part
    from novikoff.theorem.findings import examine_all

    loading.check_outputs([data], certificate)
    loaded = loading.load(data, loading.read_options(reading), task.numbers)
    tasks = loading.tasks_of(loaded.source, task)
    loading.tell(loaded)
    with console.progress("Checking"):
        findings = examine_all(tasks, Budget(task.time_limit))
        if certificate:
            claims = partial(claims_of, *(claim_part(f.rows, f.verdict) for f in findings))
            Certificate(loaded.source, not task.no_intercept, claims).save(certificate)
    (check_output.print_json if as_json else check_output.print_text)(findings, loaded)
    wanted = expect == Expectation.separable
    if expect and any((finding.geometry is not None) != wanted for finding in findings):
        fail(f"Expected {expect}, but not every task is.", FAILED)
