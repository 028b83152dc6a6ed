"""`verify`: hand a certificate and the rows to the checker."""

import os
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from novikoff import checker
from novikoff._base.budget import report_progress
from novikoff.checker import require
from novikoff.proofs.certificate import Certificate
from novikoff.proofs.hyperplane import SideTest
from novikoff.rows.block import Block, is_dense
from novikoff.rows.inputs import as_source, regression_of, source_from_table
from novikoff.rows.signed import SignedRows
from novikoff.rows.source import Source
from novikoff.tables.schema import OtherData, Schema

SMALL = 50_000  # cells; the checker reads this many sooner than floats could spare it any


def open_certificate(certificate: Any) -> tuple[dict[str, Any], checker.Proof, Schema]:
    if isinstance(certificate, Certificate):
        document = certificate.to_dict()
    else:
        document = certificate if isinstance(certificate, dict) else None
        document = checker.read_document(certificate) if document is None else document
    proof = checker.Proof(document)
    try:
        schema = Schema.from_json(document["data"], proof.n_features)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise checker.damaged(error) from None
    return document, proof, schema


def _checker_rows(blocks: Iterable[Block]) -> Iterator[checker.Row]:
    for block in blocks:
        X = block.X
        for i, (position, label) in enumerate(zip(block.positions.tolist(), block.codes.tolist())):
            if is_dense(X):
                cells = enumerate(X[i].tolist())
            else:
                row = slice(X.indptr[i], X.indptr[i + 1])
                cells = zip(X.indices[row].tolist(), X.data[row].tolist())  # type: ignore[assignment]
            if i % 4096 == 0:
                report_progress(f"row {position + 1:,}")
            yield position, label, {j: value for j, value in cells if value}


def _open_rows(block: Block, tests: list[SideTest], named: np.ndarray) -> Block:
    """The rows that a witness names, and those that floats cannot prove to be on their side."""
    keep = np.isin(block.positions, named)
    for test in tests:
        scores = test.scores(block)
        keep[test.unsettled(block, scores)] = True
        keep |= ~(scores > 0)
    return block.take(np.flatnonzero(keep))


def _side_test(source: Source, proof: checker.Proof, claim: checker.Claim) -> SideTest:
    assert claim.plane is not None
    vector = {
        j % (source.n_features + 1): Fraction(value * 10 ** proof.places.get(j, 0))
        for j, value in claim.plane.items()
    }
    return SideTest.of(SignedRows(source, claim.positive, claim.negative, proof.intercept), vector)


def verify_source(proof: checker.Proof, source: Source, strict: bool) -> None:
    require(source.n_features == proof.n_features, f"it is about {proof.n_features:,} columns")
    proof.check_data(source.n_rows, source.digest)
    stated = np.zeros(source.n_features, dtype=np.int8)
    stated[list(proof.places)] = list(proof.places.values())
    # The float bounds hold only if each column that is said to be decimal really is.
    readable = ((stated == 0) | (stated == source.places)).all()
    claims = [c for c in proof.claims if isinstance(c, checker.Claim) and c.kind != "separation"]
    machines = [c for c in proof.claims if isinstance(c, checker.MachineClaim)]
    every_row = len(claims) + len(machines) < len(proof.claims) or any(c.planes for c in machines)
    if strict or every_row or not readable or source.n_rows * source.n_features <= SMALL:
        proof.check(_checker_rows(source.blocks()))
        return
    tests = [_side_test(source, proof, claim) for claim in claims if claim.plane is not None]
    named = [row for claim in claims for row in (*claim.sums_of, *claim.listed)]
    named += [row for claim in machines for row in claim.rivals]
    proof.check_claims(_checker_rows(source.map(_open_rows, tests, np.array(named))))


def is_regression(proof: checker.Proof) -> bool:
    return proof.claims[0].kind == "separation"


def check_labels(source: Source, schema: Schema) -> Source:
    """For rows that were coded afresh, and not as the certificate says."""
    same = [source.schema.class_code(name) for name in schema.class_names]
    require(same == list(range(len(source.schema.classes))), "it is about other labels")
    return source


def verify(
    certificate: Certificate | dict[str, Any] | str | os.PathLike[str],
    X: Any = None,
    y: Any = None,
    *,
    formula: str | None = None,
    data: Any = None,
    weights: Any = None,
    strict: bool = False,
) -> None:
    """Return if the certificate proves its claims about this data; else raise.

    Parameters
    ----------
    certificate : Certificate, path or dict
    X, y
        The data, as `separability` takes it.
    formula, data, weights
        As given to `detect_separation`. A certificate holds no formula, so give it again.
    strict : bool
        Pass every row to the checker. Otherwise, on large data, rows that a rigorous float bound
        settles are passed over.

    Raises
    ------
    InvalidCertificate
        If it is damaged, is about other data, or has a witness that fails.

    Examples
    --------
    >>> from novikoff import separability
    >>> verify(separability([[1], [2]], [0, 1]).certificate, [[1], [2]], [0, 1])
    """
    _, proof, schema = open_certificate(certificate)
    if is_regression(proof) or formula is not None or X is None:
        model = regression_of(X, y, formula, data, weights, proof.intercept)
        require(model.intercept == proof.intercept, "it is about a model with an intercept")
        verify_source(proof, check_labels(source_from_table(model.table), schema), strict)
        return
    try:
        verify_source(proof, as_source(X, y, like=schema), strict)
    except OtherData as error:
        raise other_data(error) from None


def other_data(error: OtherData) -> checker.InvalidCertificate:
    return checker.InvalidCertificate(f"The certificate is about other data. {error}")
