"""An estimator together with the coding and scaling of the table that it was fitted on."""

import re
from typing import Any, Self

import numpy as np

from novikoff._base.types import Array, Matrix
from novikoff.solvers.standardising import Scaler
from novikoff.tables.arrays import encode_labels, is_frame, label_vector, numeric_matrix, recode
from novikoff.tables.schema import Schema


class TableModel:
    """A model from `novikoff fit`. It takes a frame, matched by name, or an array of coded columns.

    Other attributes, such as `coef_`, are those of `estimator`, and so refer to scaled columns.
    """

    def __init__(self, estimator: Any, schema: Schema, scaler: Scaler | None) -> None:
        self.estimator, self._schema, self._scaler = estimator, schema, scaler
        whole = all(re.fullmatch(r"-?\d{1,18}", name) for name in schema.class_names)
        self.classes_ = np.array(list(map(int, schema.class_names)) if whole else schema.classes)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not name.endswith("_"):
            raise AttributeError(name)
        return getattr(self.estimator, name)

    def __repr__(self) -> str:
        return f"{self.estimator!r} on {'scaled' if self._scaler else 'unscaled'} columns"

    def _matrix(self, X: Any) -> Matrix:
        if is_frame(X):
            from novikoff.tables.frames import code_frame

            X = code_frame(X, self._schema, predicting=True).X
        X = numeric_matrix(X)
        if X.shape[1] != self._schema.n_features:
            raise ValueError(
                f"The data has {X.shape[1]:,} columns, and the model needs "
                f"{self._schema.n_features:,}; leave the others out."
            )
        return self._scaler(X) if self._scaler else X

    def decision_function(self, X: Any) -> Array:
        return self.estimator.decision_function(self._matrix(X))

    def predict(self, X: Any) -> Array:
        return self.classes_[self.estimator.predict(self._matrix(X))]

    def _codes(self, y: Any, n_rows: int) -> Array:
        classes, codes = encode_labels(label_vector(y, n_rows))
        return recode(codes, classes.tolist(), self._schema)

    def score(self, X: Any, y: Any) -> float:
        X = self._matrix(X)
        return self.estimator.score(X, self._codes(y, X.shape[0]))

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X = self._matrix(X)
        self.estimator.partial_fit(X, self._codes(y, X.shape[0]), sample_weight=sample_weight)
        return self
