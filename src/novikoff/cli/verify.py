"""novikoff verify"""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from novikoff import checker
from novikoff.checker import Claim, Json, Proof, Subject, TaskClaim
from novikoff.cli import console
from novikoff.cli.options import Data, Formula, ReadingFlags, ScaleFlags, Weights, option
from novikoff.cli.options import Json as JsonFlag

DECIDED_AGAIN = (
    "The data stores other values than that version read, and the claims were decided again on "
    "those. They hold too."
)


def _claim_json(claim: Claim, proof: Proof, subject: Subject) -> Json:
    entry: Json = {"positive": None, "negative": None, "statement": claim.statement()}
    if not isinstance(claim, TaskClaim):
        return entry | {"rows": proof.n_rows}
    entry["positive"] = proof.classes[claim.positive]
    if claim.negative is not None:
        entry["negative"] = proof.classes[claim.negative]
    return entry | {"rows": sum(claim.sizes(subject.counts))}


def _as_json(proof: Proof, subject: Subject) -> Json:
    return {
        "valid": True,
        "fit_intercept": proof.intercept,
        "claims": [_claim_json(claim, proof, subject) for claim in proof.claims],
        "version": proof.version,
        "target": subject.target,
        "classes": [name for name, size in zip(proof.classes, subject.counts) if size],
        "rows": proof.n_rows,
        "rows_left_out": subject.rows_left_out,
        "columns": subject.columns,
        "columns_left_out": subject.unused_columns,
        "decimal_columns": len(proof.decimals),
        "read": subject.choices,
        "merged": subject.merged,
    }


def verify(
    certificate: Annotated[Path, typer.Argument(metavar="CERTIFICATE", help="The proof.")],
    data: Data,
    reading: ReadingFlags,
    scale: ScaleFlags,
    formula: Formula = None,
    weights: Weights = None,
    strict: Annotated[
        bool, option("Check every row in integers, with no float shortcut.", "--strict")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Check a certificate against a file, with no solver, and say in full what it proves."""
    from novikoff.cli import loading
    from novikoff.cli.claimed_data import ClaimedData
    from novikoff.core.compiled.size import scans_in_numpy
    from novikoff.core.schema import OtherData
    from novikoff.reading.coding.coding import MissingValue
    from novikoff.verifying import verify as verification
    from novikoff.verifying.claims import verify_source

    proof, schema = verification.open_certificate(certificate)
    claimed = ClaimedData(
        data, loading.read_options(reading), scale, formula, weights, proof, schema
    )
    options = claimed.options
    try:
        with scans_in_numpy() if strict else nullcontext():
            loaded = claimed.load()
            with console.progress("Verifying"):
                verify_source(proof, loaded.source, strict)
            is_earlier = schema.rules.may_have_misread
            decided_again = is_earlier and claimed.hold_to_stored_values(loaded)
            subject = verification.subject_of(loaded.source)
    except OtherData as error:
        raise verification.other_data(error.in_terminal) from None
    except MissingValue as error:
        if schema.read.get("missing") != "drop":
            raise
        raise verification.other_data(f"It leaves rows out. {error.in_terminal}") from None
    loading.tell(loaded)
    subject.choices = options.choices()
    if loaded.source.reading.layout.decimal_comma:
        subject.choices["decimal"] = ","
    given = {"labels": options.labels, "formula": formula, "weights": weights}
    subject.choices |= {name: value for name, value in given.items() if value}
    if as_json:
        console.print_json(_as_json(proof, subject))
        return
    for line in checker.statement(proof, subject):
        console.paragraph(line.lstrip(), indent=len(line) - len(line.lstrip()))
    if decided_again:
        console.paragraph(DECIDED_AGAIN)
