"""novikoff verify"""

from pathlib import Path
from typing import Annotated, Any

import typer

from novikoff._base.words import count, quoted
from novikoff.checker import Claim, MachineClaim, require
from novikoff.cli import console
from novikoff.cli.options import Data, Formula, Json, Reading, Scale, Task, Weights, option


def _statement(claim: Claim | MachineClaim) -> str:
    if isinstance(claim, MachineClaim):
        return f"{'one' if claim.planes else 'no'} linear machine classifies every row"
    listed = len(claim.listed)
    if claim.kind == "removals":
        return (
            f"separable without {count(listed, 'row')}, and at least {claim.lower_bound:,} must go"
        )
    if claim.kind == "separation":
        quasi = f"quasi-complete separation of {count(listed, 'row')}"
        return (
            "overlap" if not listed else "complete separation" if listed == claim.n_seen else quasi
        )
    return "separable" if claim.kind == "separable" else "not separable"


def _proved(claim: Claim | MachineClaim, labels: list[str]) -> dict[str, Any]:
    codes = (claim.positive, claim.negative) if isinstance(claim, Claim) else (None, None)
    positive, negative = (None if code is None else labels[code] for code in codes)
    return {"positive": positive, "negative": negative, "statement": _statement(claim)}


def verify(
    certificate: Annotated[Path, typer.Argument(metavar="CERTIFICATE", help="The proof.")],
    data: Data,
    reading: Reading,
    scale: Scale,
    formula: Formula = None,
    weights: Weights = None,
    strict: Annotated[
        bool, option("Check every row in integers, with no float shortcut.", "--strict")
    ] = False,
    as_json: Json = False,
) -> None:
    """Check a certificate against a file, with no solver."""
    from novikoff.cli import loading
    from novikoff.proofs import verify as proofs
    from novikoff.tables.schema import OtherData

    _, proof, schema = proofs.open_certificate(certificate)
    options = loading.read_options(reading, **schema.read)
    if proofs.is_regression(proof):
        if scale != Scale():
            raise ValueError("A certificate of separation needs all the rows in memory.")
        if not formula:
            options = loading.options_like(options, schema)
        task = Task(no_intercept=not proof.intercept)
        model, loaded = loading.load_regression(data, options, formula, weights, task)
        require(model.intercept == proof.intercept, "it is about a model with an intercept")
        proofs.check_labels(loaded.source, schema)
    elif formula or weights:
        raise ValueError("This certificate is not about separation; drop --formula and --weights.")
    else:
        try:
            loaded = loading.load(data, options, scale, like=schema)
        except OtherData as error:
            raise proofs.other_data(error) from None
    with console.progress("Verifying"):
        proofs.verify_source(proof, loaded.source, strict)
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
        task_named = f"{quoted(claim['positive'])} against {against}: " * (
            claim["positive"] is not None
        )
        console.paragraph(task_named + claim["statement"], 2)
