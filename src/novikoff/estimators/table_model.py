"""An estimator together with the coding and scaling of the table that it was fitted on."""

import re
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from novikoff._base.types import Array, Matrix
from novikoff.rows.block import Block, dense, is_dense
from novikoff.rows.source import Source
from novikoff.tables.arrays import encode_labels, is_frame, label_vector, numeric_matrix, recode
from novikoff.tables.schema import Schema


def _first_row(block: Block) -> Array:
    return block.X[:1].copy()


def _add_moments(block: Block, origin: Array, sums: Array) -> Array:
    """Sums and sums of squares, strictly in row order, so that block boundaries change no bit."""
    with np.errstate(over="ignore", invalid="ignore"):
        if not is_dense(block.X):
            return sums + np.array([block.X.sum(axis=0), (block.X * block.X).sum(axis=0)])
        step = max(1, 2**18 // (len(origin) + 1))
        for start in range(0, len(block), step):
            X = block.X[start : start + step] - origin
            sums = np.vstack([sums[None], np.stack([X, X * X], axis=1)]).cumsum(axis=0)[-1]
    return sums


@dataclass(frozen=True)
class Scaler:
    centre: Array
    spread: Array

    @classmethod
    def of(cls, source: Source, centred: bool) -> "Scaler":
        """Unit variance. Sparse columns are not centred, and so are scaled to unit mean square."""
        centred, sums = centred and not source.sparse, np.zeros((2, source.n_features))
        origin = np.zeros(source.n_features)  # sums about a row of the data do not cancel
        if centred:
            origin = dense(next(row for row in source.map(_first_row) if len(row)))[0]
        if source.distributed:
            sums = np.sum(list(source.map(_add_moments, origin, sums)), axis=0)
        for block in () if source.distributed else source.blocks():
            sums = _add_moments(block, origin, sums)
        if not np.isfinite(sums).all():
            raise ValueError("A column is too large to scale, since its squares overflow.")
        shift, squares = sums / source.class_counts.sum() * [[centred], [1]]
        spread = np.sqrt(np.maximum(squares - shift**2, 0))
        return cls(origin + shift, np.where(spread > 0, spread, 1))

    def __call__(self, X: Matrix) -> Matrix:
        if is_dense(X) or self.centre.any():
            return ((X if is_dense(X) else X.toarray()) - self.centre) / self.spread
        X = X.astype(np.float64)
        X.data /= self.spread[X.indices]
        return X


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
