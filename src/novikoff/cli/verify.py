"""novikoff verify"""

from pathlib import Path
from typing import Annotated, Any

import typer

from novikoff._base.words import quoted
from novikoff.checker import Claim
from novikoff.cli import console
from novikoff.cli.options import Data, Json, Reading, option

STATEMENTS = {"separable": "separable", "conflict": "not separable"}


def _proved(claim: Claim, labels: list[str]) -> dict[str, Any]:
    return {
        "positive": labels[claim.positive],
        "negative": None if claim.negative is None else labels[claim.negative],
        "statement": STATEMENTS[claim.kind],
    }


def verify(
    certificate: Annotated[Path, typer.Argument(metavar="CERTIFICATE", help="The proof.")],
    data: Data,
    reading: Reading,
    strict: Annotated[
        bool, option("Check every row in integers, with no float shortcut.", "--strict")
    ] = False,
    as_json: Json = False,
) -> None:
    """Check a certificate against a file, with no solver."""
    from novikoff.cli import loading
    from novikoff.proofs.verify import open_certificate, other_data, verify_source
    from novikoff.tables.schema import OtherData

    _, proof, schema = open_certificate(certificate)
    try:
        loaded = loading.load(data, loading.read_options(reading, **schema.read), like=schema)
    except OtherData as error:
        raise other_data(error) from None
    with console.progress("Verifying"):
        verify_source(proof, loaded.source, strict)
    loading.tell(loaded)
    claims = [_proved(claim, schema.class_names) for claim in proof.claims]
    if as_json:
        console.print_json({"valid": True, "fit_intercept": proof.intercept, "claims": claims})
        return
    reading_used = "decimal" if proof.places else "binary"
    intercept = "an intercept" if proof.intercept else "no intercept"
    console.paragraph(f"The certificate holds ({reading_used} numbers, {intercept}). It proves:")
    for claim in claims:
        against = "the rest" if claim["negative"] is None else quoted(claim["negative"])
        console.paragraph(f"{quoted(claim['positive'])} against {against}: {claim['statement']}", 2)
