"""Checks a certificate's claims on a source, sparing the checker the rows that floats settle."""

from collections.abc import Iterable, Iterator
from fractions import Fraction

import numpy as np

from novikoff import checker
from novikoff.checker import require
from novikoff.core.budget import report_progress
from novikoff.core.rows.block import Block, is_dense
from novikoff.core.rows.source import Source
from novikoff.core.rows.tasks import Task
from novikoff.core.types import Array
from novikoff.separable.prove.hyperplane import SideTest, Vector
from novikoff.separable.prove.leads import LeadTest

SMALL = 50_000  # cells; the checker reads this many sooner than floats could spare it any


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


def _open_rows(block: Block, tests: list[SideTest | LeadTest], named: Array) -> Block:
    """The rows that a witness names, and those that floats cannot prove to be right."""
    keep = np.isin(block.positions, named)
    for test in tests:
        keep |= test.is_open(block)
    return block.take(np.flatnonzero(keep))


def _float_tests(source: Source, proof: checker.Proof) -> Iterator[SideTest | LeadTest]:
    def vector(plane: dict[int, int]) -> Vector:
        scaled = ((j, value * 10 ** proof.decimals.get(j, 0)) for j, value in plane.items())
        return {j % (source.n_features + 1): Fraction(value) for j, value in scaled}

    for claim in proof.claims:
        if isinstance(claim, checker.Machine):
            yield LeadTest.of(source, list(map(vector, claim.planes)))
        elif isinstance(claim, checker.TaskClaim) and claim.plane is not None:
            task = Task.of(source, claim.positive, claim.negative, proof.intercept)
            yield SideTest.of(task, vector(claim.plane))


def _floats_can_settle(proof: checker.Proof, source: Source) -> bool:
    stated = np.zeros(source.n_features, dtype=np.int8)
    stated[list(proof.decimals)] = list(proof.decimals.values())
    # The float bounds hold only if each column that is said to be decimal really is.
    readable = ((stated == 0) | (stated == source.decimals)).all()
    sums_every_row = any(isinstance(claim, checker.REGRESSIONS) for claim in proof.claims)
    return bool(readable) and not sums_every_row


def verify_source(proof: checker.Proof, source: Source, strict: bool) -> None:
    require(source.n_features == proof.n_features, f"it is about {proof.n_features:,} columns")
    proof.check_data(source.n_rows, source.digest)
    named = sorted(proof.named_rows)
    if (
        strict
        or source.n_rows * source.n_features <= SMALL
        or not _floats_can_settle(proof, source)
    ):
        proof.check(_checker_rows(source.blocks()))
    else:
        tests = list(_float_tests(source, proof))
        for row in _checker_rows(source.map(_open_rows, tests, np.array(named))):
            proof.see(row)
        proof.finish(source.class_counts.tolist())
    source.check_unrounded(named)
