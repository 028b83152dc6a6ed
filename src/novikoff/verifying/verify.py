"""`verify`: hand a certificate and the user's rows to the checker."""

import os
import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from novikoff import checker
from novikoff.checker import Proof, Subject, require
from novikoff.core.notes import Merged
from novikoff.core.rows.source import Source
from novikoff.core.schema import OtherData, Schema
from novikoff.core.words import listing, quoted
from novikoff.reading.coding.arrays import is_dask, is_frame, name_of, recode
from novikoff.reading.inputs import as_source, source_from_table
from novikoff.regression.families.catalogue import family_of
from novikoff.regression.inputs import Given, callers_names
from novikoff.regression.model import Regression
from novikoff.separable.prove.certificate import Certificate
from novikoff.verifying import stored_values
from novikoff.verifying.claims import verify_source

CertificateLike = Certificate | dict[str, Any] | str | os.PathLike[str]


def open_certificate(certificate: CertificateLike) -> tuple[Proof, Schema]:
    """Its claims, and the coding of the data that they are about."""
    if isinstance(certificate, Certificate):
        proof = Proof(certificate.to_dict())
    elif isinstance(certificate, dict):
        proof = Proof(certificate)
    else:
        proof = Proof(checker.read_document(certificate))
    try:
        return proof, Schema.from_json(proof.data, proof.n_features, proof.version)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise checker.damaged(error) from None


def is_regression(proof: Proof) -> bool:
    return isinstance(proof.claims[0], checker.REGRESSIONS)


def other_data(cause: object) -> checker.InvalidCertificate:
    return checker.InvalidCertificate(f"The certificate is about other data. {cause}")


def regression_source(model: Regression, proof: Proof, like: Schema) -> Source:
    """The model's rows, with their classes in the certificate's order."""
    require(model.intercept == proof.intercept, "it is about a model with an intercept")
    table = model.table
    require(model.roles == proof.roles, "it is about other strata or times")
    require(
        len(table.codes) <= proof.n_rows or model.weights is not None,
        f"it is about {proof.n_rows:,} rows, not {len(table.codes):,}. If it was made with "
        "weights, give them again",
    )
    present = np.flatnonzero(np.bincount(table.codes))  # a sample of one outcome lists both
    labels = [table.schema.classes[code] for code in present]
    codes = recode(np.searchsorted(present, table.codes), labels, like)
    if isinstance(proof.claims[0], checker.Contests):
        require(np.array_equal(codes, table.codes), "it puts the classes in another order")
    schema = replace(table.schema, classes=like.classes)
    return source_from_table(replace(table, codes=codes, schema=schema))


def subject_of(source: Source) -> Subject:
    """What a certificate that holds of these rows is about."""
    reading, columns = source.reading, source.schema.columns
    merges = [note for note in reading.notes if isinstance(note, Merged)]
    return Subject(
        counts=source.class_counts.tolist(),
        target=reading.target,
        columns=None if columns is None else [column.to_json() for column in columns],
        unused_columns=list(reading.unused_columns),
        rows_left_out=reading.n_missing,
        merged={note.column: list(map(list, note.groups)) for note in merges},
    )


def _refuse_labels_as_column(X: Any, y: Any, schema: Schema) -> None:
    """A name alone shows nothing, since coordinates are called y too."""
    suspects = {schema.target, name_of(y)} & {column.name for column in schema.columns or ()}
    for name in X.columns:
        if str(name) in suspects:
            same = (X[name] == y).all().compute() if is_dask(X) else np.array_equal(X[name], y)
            require(not same, "its columns include the labels")


def _holds_numbers(kind: Any) -> bool:
    return bool(kind.is_numeric() if hasattr(kind, "is_numeric") else kind.kind in "iuf")


def _warn_of_choices(X: Any, y: Any, source: Source, like: Schema) -> None:
    """The caller sees no statement, so each choice that their frame did not make is a warning."""
    subject, kinds = subject_of(source), dict(zip(map(str, X.columns), X.dtypes))
    choices = []
    if unused := [name for name in subject.unused_columns if name not in (like.target, name_of(y))]:
        choices.append(f"leaves out {listing(map(quoted, unused))}")
    for column in like.columns or ():
        if column.levels and column.name in kinds and _holds_numbers(kinds[column.name]):
            choices.append(f"takes the numbers in {quoted(column.name)} as levels")
    for name, groups in subject.merged.items():
        choices.append(f"takes {listing(map(quoted, groups[0]))} in {quoted(name)} as one value")
    if choices:
        warnings.warn(f"The certificate holds, but it {listing(choices)}.", stacklevel=3)


def _hold_to_stored_values(proof: Proof, like: Schema, given: Given | None, X: Any, y: Any) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the first reading gave them
        if given is not None:
            model = given.regression(proof.intercept, family_of(proof), like)
            if is_regression(proof):
                stored_values.hold_to_model(proof, model)
            else:
                stored_values.hold_to_rows(proof, regression_source(model, proof, like))
        elif is_frame(X):  # an array was never converted
            stored_values.hold_to_rows(
                proof, as_source(X, y, stored_values.numbers_of(proof), like)
            )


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
    certificate : Certificate, dict or path
        A result's `certificate`, its `to_dict()`, or the file that it was saved to.
    X : array, sparse matrix or frame of shape (n_rows, n_features), default=None
        The rows. A frame's columns are matched by name. For separation, also a formula or a model.
    y : array of shape (n_rows,), default=None
        Their labels.
    formula : str, default=None
        In place of X and y, the one that `detect_separation` was given. A certificate holds none.
    data : frame, default=None
        The formula's columns.
    weights : array or str, default=None
        Those that `detect_separation` was given.
    strict : bool, default=False
        Pass every row to the checker. Otherwise, on large data, rows that a rigorous float bound
        settles are passed over.

    Returns
    -------
    None

    Raises
    ------
    InvalidCertificate
        If it is damaged, is about other data, has a witness that fails, or makes a claim that is
        empty or circular.

    Warns
    -----
    UserWarning
        If it holds only by leaving out columns of the frame, taking numbers as levels, or merging
        spellings.

    See Also
    --------
    separability, fewest_removals, detect_separation : Their results hold certificates.

    Examples
    --------
    >>> from novikoff import separability
    >>> verify(separability([[1], [2]], [0, 1]).certificate, [[1], [2]], [0, 1])
    """
    proof, schema = open_certificate(certificate)
    given = None
    try:
        if is_regression(proof) or formula is not None or X is None or isinstance(X, str):
            given = Given(X, y, formula, data, weights, callers_names())
            model = given.regression(proof.intercept, family_of(proof), schema)
            source = regression_source(model, proof, schema)
        else:
            source = as_source(X, y, like=schema)
    except OtherData as error:
        raise other_data(error) from None
    verify_source(proof, source, strict)
    if schema.rules.may_have_misread:
        _hold_to_stored_values(proof, stored_values.as_stored(schema), given, X, y)
    if is_frame(X):
        _refuse_labels_as_column(X, y, schema)
        _warn_of_choices(X, y, source, schema)
