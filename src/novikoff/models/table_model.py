"""An estimator together with the coding and scaling of the table that it was fitted on."""

import re
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse

from novikoff.core.rows.standardising import Scaler
from novikoff.core.schema import Schema
from novikoff.core.types import Array, Matrix
from novikoff.estimators.base import Classifier, Labels, LinearClassifier, Rows
from novikoff.reading.coding.arrays import (
    encode_labels,
    is_frame,
    label_vector,
    numeric_matrix,
    recode,
)


@dataclass(frozen=True)
class Coding:
    """From a user's table to the numbers that its estimator knows."""

    schema: Schema
    scaler: Scaler | None = None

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


class TableModel:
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

    def __init__(self, estimator: Classifier, schema: Schema, scaler: Scaler | None) -> None:
        self.estimator = estimator
        self._schema = schema  # pickles hold these two by name
        self._scaler = scaler
        if all(re.fullmatch(r"-?\d{1,18}", name) for name in schema.class_names):
            self.classes_ = np.array([int(name) for name in schema.class_names])
        else:
            self.classes_ = np.array(schema.classes)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not name.endswith("_"):
            raise AttributeError(name)
        return getattr(self.estimator, name)

    def __repr__(self) -> str:
        return f"{self.estimator!r} on {'scaled' if self._scaler else 'unscaled'} columns"

    @property
    def _coding(self) -> Coding:
        return Coding(self._schema, self._scaler)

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
        return self.estimator.decision_function(self._coding.matrix(X))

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
        labels: Array = self.classes_[self.estimator.predict(self._coding.matrix(X))]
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
        X = self._coding.matrix(X)
        return self.estimator.score(X, self._coding.codes(y, X.shape[0]))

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
        if self._scaler:
            exported.coef_ /= self._scaler.spread
            exported.intercept_ -= exported.coef_ @ self._scaler.centre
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
        X = self._coding.matrix(X)
        codes = self._coding.codes(y, X.shape[0])
        self.estimator.partial_fit(X, codes, sample_weight=sample_weight)
        return self
