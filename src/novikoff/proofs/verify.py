"""`verify`: hand a certificate and the rows to the checker."""

import os
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import permutations
from typing import Any

import numpy as np

from novikoff import checker
from novikoff._base.budget import report_progress
from novikoff.checker import require
from novikoff.proofs.certificate import Certificate
from novikoff.proofs.hyperplane import SideTest, Vector, added
from novikoff.proofs.machine import own_class_test
from novikoff.rows.block import Block, is_dense
from novikoff.rows.inputs import as_source, regression_of, source_from_table
from novikoff.rows.signed import SignedRows
from novikoff.rows.source import Source
from novikoff.tables.schema import OtherData, Schema

SMALL = 50_000  # cells; the checker reads this many sooner than floats could spare it any


def open_certificate(certificate: Any) -> tuple[dict[str, Any], checker.Proof, Schema]:
    document = certificate.to_dict() if isinstance(certificate, Certificate) else certificate
    if not isinstance(document, dict):
        document = checker.read_document(document)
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


def _side_tests(source: Source, proof: checker.Proof, claim: Any) -> Iterator[SideTest]:
    def vector(plane: dict[int, int]) -> Vector:
        scaled = ((j, value * 10 ** proof.places.get(j, 0)) for j, value in plane.items())
        return {j % (source.n_features + 1): Fraction(value) for j, value in scaled}

    if isinstance(claim, checker.MachineClaim):
        for k, rival in permutations(range(len(claim.planes)), 2):
            lead = added(vector(claim.planes[k]), vector(claim.planes[rival]), Fraction(-1))
            yield own_class_test(SignedRows(source, k, None, proof.intercept), lead)
    elif claim.plane is not None:
        rows = SignedRows(source, claim.positive, claim.negative, proof.intercept)
        yield SideTest.of(rows, vector(claim.plane))


def verify_source(proof: checker.Proof, source: Source, strict: bool) -> None:
    require(source.n_features == proof.n_features, f"it is about {proof.n_features:,} columns")
    proof.check_data(source.n_rows, source.digest)
    stated = np.zeros(source.n_features, dtype=np.int8)
    stated[list(proof.places)] = list(proof.places.values())
    # The float bounds hold only if each column that is said to be decimal really is.
    readable = ((stated == 0) | (stated == source.places)).all()
    summed = any(claim.kind == "separation" for claim in proof.claims)  # every row is in its sum
    if strict or summed or not readable or source.n_rows * source.n_features <= SMALL:
        proof.check(_checker_rows(source.blocks()))
        return
    tests = [test for claim in proof.claims for test in _side_tests(source, proof, claim)]
    named = [row for claim in proof.claims for row in _named_rows(claim)]
    proof.check_claims(_checker_rows(source.map(_open_rows, tests, np.array(named))))


def _named_rows(claim: Any) -> Iterable[int]:
    return (
        claim.rivals if isinstance(claim, checker.MachineClaim) else (*claim.sums_of, *claim.listed)
    )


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
