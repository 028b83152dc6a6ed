"""An estimator together with the coding and scaling of the table that it was fitted on."""

import re
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse

from novikoff.core.notes import Guesses
from novikoff.core.rows.standardising import Scaler
from novikoff.core.schema import Ngrams, Schema
from novikoff.core.types import Array, Matrix
from novikoff.estimators.base import Classifier, Labels, LinearClassifier, Rows
from novikoff.estimators.stored import State, Stored
from novikoff.migrations import RULES
from novikoff.reading.coding.arrays import (
    encode_labels,
    is_frame,
    label_vector,
    numeric_matrix,
    recode,
)
from novikoff.reading.formats.separator import given_separator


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


def _stored_schema(table: dict[str, Any], n_features: int) -> Schema:
    if table["rules"] not in RULES:
        raise ValueError("its table is coded by unknown rules")
    schema = Schema.from_json(table, n_features, table["rules"])
    schema = _with_stored_ngrams(schema, table["ngrams"])
    return replace(schema, guesses=_stored_guesses(table["guesses"]))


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


@dataclass(frozen=True)
class Coding:
    """From a user's table to the numbers that its estimator knows."""

    schema: Schema
    scaler: Scaler | None = None

    def stored(self) -> tuple[State, State]:
        """The table, as JSON, and the scaler's arrays."""
        schema = self.schema
        table = schema.to_json() | {
            "classes": list(schema.classes),
            "ngrams": {c.name: c.ngrams.to_json() for c in schema.columns or () if c.ngrams},
            "rules": schema.rules.version,
            "guesses": asdict(schema.guesses),
        }
        return table, dict(vars(self.scaler)) if self.scaler else {}

    @classmethod
    def from_stored(cls, table: State, scaling: State, n_features: int) -> "Coding":
        return cls(_stored_schema(table, n_features), _stored_scaler(scaling, n_features))

    def _is_list_of_texts(self, X: Rows) -> bool:
        if [column.kind for column in self.schema.columns or ()] != ["text"]:
            return False
        if isinstance(X, str):
            raise ValueError("The model takes a list of texts; put the one text in a list.")
        return not is_frame(X) and not issparse(X) and np.ndim(np.asarray(X, dtype=object)) == 1

    def matrix(self, X: Rows) -> Matrix:
        if self._is_list_of_texts(X):
            import pandas as pd

            assert self.schema.columns is not None
            X = pd.DataFrame({self.schema.columns[0].name: list(X)}, dtype=object)
        if is_frame(X):
            from novikoff.reading.coding.frames import code_frame

            X = code_frame(X, self.schema, predicting=True).X
        X = numeric_matrix(X)
        if X.shape[1] != self.schema.n_features:
            raise ValueError(
                f"The data has {X.shape[1]:,} columns, and the model needs "
                f"{self.schema.n_features:,}; leave the others out."
            )
        return self.scaler(X) if self.scaler else X

    def codes(self, y: Labels, n_rows: int) -> Array:
        classes, codes = encode_labels(label_vector(y, n_rows))
        return recode(codes, classes.tolist(), self.schema)


class TableModel(Stored):
    """A model from `novikoff fit`, which codes and scales rows as its training file was.

    `novikoff.load` returns one. Fitted attributes that are not listed here, such as `coef_`, are
    those of `estimator`, and so refer to the coded and scaled columns.

    Attributes
    ----------
    estimator : estimator
        The fitted learner. It knows each class by its index in `classes_`.
    classes_ : ndarray of shape (n_classes,)
        The labels of the training file: integers if all are whole numbers, and else text.
    """

    _stored = ("estimator", "classes_")
    _rebuilt = ("coding",)

    def __init__(self, estimator: Classifier, coding: Coding) -> None:
        self.estimator = estimator
        self.coding = coding
        schema = coding.schema
        if all(re.fullmatch(r"-?\d{1,18}", name) for name in schema.class_names):
            self.classes_ = np.array([int(name) for name in schema.class_names])
        else:
            self.classes_ = np.array(schema.classes)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not name.endswith("_"):
            raise AttributeError(name)
        return getattr(self.estimator, name)

    def __repr__(self) -> str:
        return f"{self.estimator!r} on {'scaled' if self.coding.scaler else 'unscaled'} columns"

    def _state(self) -> State:
        table, scaling = self.coding.stored()
        coding = {"table": table, "scaler": scaling, "n_features": self.coding.schema.n_features}
        return super()._state() | coding

    def _set_state(self, state: State) -> None:
        super()._set_state(state)
        if "table" in state:
            self.coding = Coding.from_stored(state["table"], state["scaler"], state["n_features"])

    def decision_function(self, X: Rows) -> Array:
        """Score each row.

        Parameters
        ----------
        X : data frame, or {array-like, sparse matrix} of shape (n_rows, n_features)
            A frame with the training file's columns, which are matched by name. A model of one
            column of text also takes a list of texts. Anything else must be coded already, with a
            0/1 column for each level, and not yet scaled.

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_classes)
            With two classes, one score that is positive for the second; else one for each class.
        """
        return self.estimator.decision_function(self.coding.matrix(X))

    def predict(self, X: Rows) -> Array:
        """Give each row the class with the highest score.

        Parameters
        ----------
        X : data frame, or {array-like, sparse matrix} of shape (n_rows, n_features)
            A frame with the training file's columns, or coded and unscaled rows.

        Returns
        -------
        ndarray of shape (n_rows,)
            Entries of `classes_`.
        """
        labels: Array = self.classes_[self.estimator.predict(self.coding.matrix(X))]
        return labels

    def score(self, X: Rows, y: Labels) -> float:
        """Measure the accuracy of `predict`.

        Parameters
        ----------
        X : data frame, or {array-like, sparse matrix} of shape (n_rows, n_features)
            A frame with the training file's columns, or coded and unscaled rows.
        y : array-like of shape (n_rows,)
            The true labels, from among those of the training file.

        Returns
        -------
        float
            The share of the rows that are predicted right.
        """
        X = self.coding.matrix(X)
        return self.estimator.score(X, self.coding.codes(y, X.shape[0]))

    def to_sklearn(self) -> Any:
        """Copy a linear estimator into a scikit-learn classifier, with the scaling folded in.

        Returns
        -------
        sklearn.svm.LinearSVC
            Fitted, with the file's labels. It takes rows that are coded, and not yet scaled.
        """
        if not isinstance(self.estimator, LinearClassifier):
            raise ValueError(f"{type(self.estimator).__name__} is not linear, and has no export.")
        exported = self.estimator.to_sklearn()
        exported.classes_ = self.classes_[exported.classes_]
        if scaler := self.coding.scaler:
            exported.coef_ /= scaler.spread
            exported.intercept_ -= exported.coef_ @ scaler.centre
        return exported

    def partial_fit(self, X: Rows, y: Labels, sample_weight: ArrayLike | None = None) -> Self:
        """Make one more pass over a batch, if the estimator has a `partial_fit`.

        Parameters
        ----------
        X : data frame, or {array-like, sparse matrix} of shape (n_rows, n_features)
            A frame with the training file's columns, or coded and unscaled rows. The coding and
            the scaling do not change.
        y : array-like of shape (n_rows,)
            The labels, from among those of the training file.
        sample_weight : array-like of shape (n_rows,), default=None
            A factor of 0 or more on each row's step. None gives every row 1.

        Returns
        -------
        self
            The updated model.
        """
        X = self.coding.matrix(X)
        codes = self.coding.codes(y, X.shape[0])
        self.estimator.partial_fit(X, codes, sample_weight=sample_weight)
        return self
