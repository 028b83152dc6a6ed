"""Holds a certificate of an earlier version to the values that the data stores.

Its witness is about the numbers that its own version read, and some of those were wrapped, cut or
lost. Where the stored values are other numbers, each claim is decided again on them.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from novikoff import checker
from novikoff.checker import Proof, require
from novikoff.core.budget import Budget
from novikoff.core.rows.source import Source
from novikoff.core.rows.tasks import Task, classes_present
from novikoff.core.schema import Schema
from novikoff.migrations import PRESENT_RULES
from novikoff.reading.inputs import source_from_table
from novikoff.regression.families.catalogue import family_of
from novikoff.regression.model import Regression
from novikoff.regression.separation import find_separation
from novikoff.separable.prove.decide import decide
from novikoff.separable.prove.machine import decide_machine
from novikoff.separable.removals.search import RemovalSearch
from novikoff.verifying.claims import verify_source

REMOVAL_SECONDS = 60


def as_stored(schema: Schema) -> Schema:
    """The same coding, without its version's conversions. A formula means what it does today."""
    if not schema.from_formula:
        return replace(schema, rules=schema.rules.as_stored())
    read = dict(schema.read)
    if schema.rules.lacks_spelling_choices:
        read["na_values"] = checker.missing_markers(schema.rules.version, None)
    return replace(schema, read=read, rules=PRESENT_RULES)


def numbers_of(proof: Proof) -> str:
    return "auto" if proof.decimals else "binary"


def _require_true(is_true: bool, claim: checker.Claim) -> None:
    require(
        is_true,
        f"an earlier release misread this data, and {claim.statement()!r} does not follow from "
        "the values that it stores; make the certificate again",
    )


def _has_machine(source: Source, intercept: bool) -> bool:
    tasks = [Task.of(source, k, None, intercept) for k in classes_present(source)]
    verdicts = [decide(task, Budget()) for task in tasks]
    return decide_machine(tasks, verdicts, {}, Budget()).planes is not None


def _is_true(claim: checker.Claim, source: Source, intercept: bool) -> bool:
    if not isinstance(claim, checker.TaskClaim):
        return _has_machine(source, intercept) == isinstance(claim, checker.Machine)
    task = Task.of(source, claim.positive, claim.negative, intercept)
    if isinstance(claim, checker.Removals):
        search = RemovalSearch(task, Budget(REMOVAL_SECONDS))
        search.run()
        fewest, found = search.lower + len(search.pairs), len(search.answer().removed)
        return claim.lower_bound <= fewest and found <= len(claim.removed)
    return (decide(task, Budget()).conflict is None) == isinstance(claim, checker.Separable)


@contextmanager
def _as_rejection() -> Iterator[None]:
    """A conflict that rounding made is no conflict."""
    try:
        yield
    except ValueError as error:
        raise checker.InvalidCertificate(f"The certificate does not hold. {error}") from None


def _is_unchanged(proof: Proof, source: Source) -> bool:
    found = source.n_rows, source.n_features, source.digest
    return found == (proof.n_rows, proof.n_features, proof.hash)


def hold_to_rows(proof: Proof, stored: Source) -> bool:
    """Returns whether the claims had to be decided again. `stored` has the proof's classes."""
    stored.rounding_check = stored.rounding_check or stored.reading.rounding_check
    if _is_unchanged(proof, stored):
        with _as_rejection():
            stored.check_unrounded(sorted(proof.named_rows))
        return False
    for claim in proof.claims:
        with _as_rejection():
            is_true = _is_true(claim, stored, proof.intercept)
        _require_true(is_true, claim)
    return True


def hold_to_model(proof: Proof, stored: Regression) -> bool:
    """Likewise for a regression, once the proof has seen its own rows."""
    source = source_from_table(stored.table, numbers_of(proof))
    has_ties = any(getattr(claim, "n_others", 0) for claim in proof.claims)
    if has_ties and source.reading.rounding_check:
        with _as_rejection():
            source.reading.rounding_check(slice(None))
    if _is_unchanged(proof, source):
        return False
    again = Proof(find_separation(stored, source, family_of(proof), Budget()).certificate.to_dict())
    verify_source(again, source, strict=False)
    for claim in proof.claims:
        _require_true(claim.statement() == again.claims[0].statement(), claim)
    return True
