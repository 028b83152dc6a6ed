"""Model files. See docs/models.md."""

import math
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.validation import check_is_fitted

from novikoff import checker
from novikoff.core.notes import Guesses
from novikoff.core.rows.standardising import Scaler
from novikoff.core.schema import Ngrams, Schema
from novikoff.estimators.base import Classifier
from novikoff.estimators.sequence import SequencePerceptron
from novikoff.estimators.training.archive import Archive, FilePath, read_archive, write_archive
from novikoff.estimators.training.parameters import check_parameters
from novikoff.models.catalogue import ESTIMATORS, estimator_named
from novikoff.models.saved_state import (
    coding_of,
    restore,
    restore_sequence,
    sequence_state,
    state_of,
)
from novikoff.models.table_model import Coding, TableModel
from novikoff.reading.formats.separator import given_separator

FORMAT = "novikoff-model"


class StoredModel(NamedTuple):
    estimator: Classifier
    coding: Coding | None  # None for an estimator that was saved from Python


def save(model: Classifier | SequencePerceptron | TableModel, path: FilePath) -> None:
    """Write a fitted model to a file, atomically and with no pickle.

    Parameters
    ----------
    model : estimator or TableModel
        One of novikoff's estimators, fitted, or a model that `load` returned.
    path : str or path-like
        The file to write. An earlier one is replaced only once the new one is whole.

    Raises
    ------
    ValueError
        If the model is not fitted, is of another class, or holds a value that the format has no
        form for, such as a callable kernel.

    Examples
    --------
    >>> import tempfile, novikoff
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(novikoff.Perceptron().fit([[1], [2]], ["no", "yes"]), f"{folder}/model.nvk")
    ...     load(f"{folder}/model.nvk").predict([[3]]).tolist()
    ['yes']
    """
    if isinstance(model, TableModel):
        write_model(StoredModel(model.estimator, coding_of(model)), path)
    elif isinstance(model, SequencePerceptron):
        _write_tagger(model, path)
    else:
        write_model(StoredModel(model, None), path)


def load(path: FilePath) -> Classifier | SequencePerceptron | TableModel:
    """Read a model from `save` or `novikoff fit`. Nothing in the file is executed.

    Parameters
    ----------
    path : str or path-like
        The model file.

    Returns
    -------
    estimator or TableModel
        The estimator that was saved, which predicts the same bits and can resume `partial_fit`.
        A model from `novikoff fit` comes as a `TableModel`, which also codes and scales its input.

    Raises
    ------
    ValueError
        If the file is damaged, or comes from a newer version of the format.
    """
    stored = read_archive(path, FORMAT, _build)
    if isinstance(stored, SequencePerceptron):
        return stored
    estimator, coding = stored
    if coding is None:
        return estimator
    return TableModel(estimator, coding.schema, coding.scaler)


def write_model(model: StoredModel, path: FilePath) -> None:
    estimator, coding = model
    name = type(estimator).__name__
    if type(estimator) not in ESTIMATORS.values():
        raise ValueError(f"save takes a novikoff estimator, not a {name}.")
    check_is_fitted(estimator)
    parameters = estimator.get_params(deep=False)
    if parameters.get("C") == math.inf:  # JSON has no infinity, and None means the same
        parameters["C"] = None
    sections = {"parameters": parameters, "state": state_of(estimator)}
    table = None
    if coding:
        table = {**coding.schema.to_json(), "classes": list(coding.schema.classes)}
        table["ngrams"] = {
            c.name: c.ngrams.to_json() for c in coding.schema.columns or () if c.ngrams
        }
        table["rules"] = coding.schema.version
        table["guesses"] = asdict(coding.schema.guesses)
        sections["scaler"] = vars(coding.scaler) if coding.scaler else {}
    write_archive(path, FORMAT, sections, estimator=name, table=table)


def _write_tagger(tagger: SequencePerceptron, path: FilePath) -> None:
    check_is_fitted(tagger, "classes_")
    sections = {"parameters": tagger.get_params(), "state": sequence_state(tagger)}
    write_archive(path, FORMAT, sections, estimator=SequencePerceptron.__name__, table=None)


def read_model(path: FilePath) -> StoredModel:
    stored = read_archive(path, FORMAT, _build)
    if isinstance(stored, SequencePerceptron):
        raise ValueError(f"{path} tags sentences, not rows; open it with novikoff.load in Python.")
    return stored


def _with_stored_ngrams(schema: Schema, stored: Any) -> Schema:
    columns = []
    for column in schema.columns or ():
        ngrams = Ngrams.from_json(stored[column.name]) if column.kind == "text" else None
        if len(ngrams or ()) != column.n_ngrams:
            raise ValueError("its n-grams do not fit its columns")
        columns.append(replace(column, ngrams=ngrams))
    return replace(schema, columns=tuple(columns)) if columns else schema


def _stored_guesses(stored: dict[str, Any]) -> Guesses:
    guesses = Guesses(**stored)
    if guesses.separator is not None:
        given_separator(guesses.separator)
    if guesses.decimal not in (None, ".", ",") or not isinstance(guesses.has_names, bool):
        raise ValueError("its layout is of an unknown kind")
    return guesses


def _stored_schema(document: dict[str, Any], n_features: int) -> Schema:
    table = document["table"]
    rules = table["rules"] if document["version"] > 2 else document["version"]
    if rules not in range(1, checker.VERSION + 1):
        raise ValueError("its table is coded by unknown rules")
    schema = _with_stored_ngrams(Schema.from_json(table, n_features, rules), table.get("ngrams"))
    return replace(schema, guesses=_stored_guesses(table.get("guesses", {})))


def _stored_scaler(scaling: dict[str, Any], n_features: int) -> Scaler | None:
    if not scaling:
        return None
    scaler = Scaler(**scaling)
    for values in (scaler.centre, scaler.spread):
        if values.shape != (n_features,) or values.dtype.kind != "f":
            raise ValueError("its scaling does not fit its columns")
    if not np.isfinite([scaler.centre, scaler.spread]).all() or (scaler.spread <= 0).any():
        raise ValueError("its scaling is out of range")
    return scaler


def _build(archive: Archive) -> StoredModel | SequencePerceptron:
    document = archive.document
    if document["estimator"] == SequencePerceptron.__name__:
        tagger = SequencePerceptron(**archive.section("parameters"))
        check_parameters(tagger)
        restore_sequence(tagger, archive.section("state"))
        return tagger
    estimator = estimator_named(document["estimator"])(**archive.section("parameters"))
    check_parameters(estimator)
    restore(estimator, archive.section("state"))
    if document["table"] is None:
        return StoredModel(estimator, None)
    schema = _stored_schema(document, estimator.n_features_in_)
    scaler = _stored_scaler(archive.section("scaler"), schema.n_features)
    if not 0 <= estimator.classes_.min() <= estimator.classes_.max() < len(schema.classes):
        raise ValueError("its labels do not fit its classes")
    return StoredModel(estimator, Coding(schema, scaler))
