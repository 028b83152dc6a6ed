"""Any model file as `predict` and `inspect` use it: scores, probabilities and weights by class."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from novikoff.core.rows.block import is_dense
from novikoff.core.schema import Column, Schema
from novikoff.core.types import Array, Matrix
from novikoff.estimators.base import Classifier, LinearClassifier
from novikoff.models.coding import Coding
from novikoff.models.files import read_model
from novikoff.models.table_model import TableModel


def _row_by_row(X: Matrix) -> Matrix:
    """As sparse rows, which are summed in order. BLAS's last bits depend on the other rows."""
    if not is_dense(X):
        return X
    n_rows, width = X.shape
    columns = np.tile(np.arange(width, dtype=np.int32), n_rows)
    return sparse.csr_array((X.ravel(), columns, width * np.arange(n_rows + 1)), shape=X.shape)


@dataclass(frozen=True)
class Scorer:
    """A class is known by its place in `labels`."""

    model: Classifier | TableModel
    coding: Coding
    met: Array  # the classes that the learner has scores for

    @classmethod
    def load(cls, path: Path) -> "Scorer":
        return cls.of(read_model(path))

    @classmethod
    def of(cls, model: Classifier | TableModel) -> "Scorer":
        if isinstance(model, TableModel):
            return cls(model, model.coding, model.estimator.classes_)
        # Saved from Python, so it knows at most the names of its columns.
        labels = tuple(str(label) for label in model.classes_.tolist())
        # Without its names, the estimator takes plain arrays with no warning.
        columns = tuple(Column(str(name)) for name in model.__dict__.pop("feature_names_in_", ()))
        schema = Schema(model.n_features_in_, labels, columns or None)
        return cls(model, Coding(schema), np.arange(len(labels)))

    @property
    def schema(self) -> Schema:
        return self.coding.schema

    @property
    def labels(self) -> tuple[str, ...]:
        return self.schema.classes

    @property
    def class_names(self) -> tuple[str, ...]:
        """As `fit` reports them, in which +1 is 1. Predictions keep the file's spelling."""
        is_table = isinstance(self.model, TableModel)
        return tuple(map(str, self.model.classes_.tolist())) if is_table else self.labels

    @property
    def estimator(self) -> Classifier:
        return self.model.estimator if isinstance(self.model, TableModel) else self.model

    @property
    def is_calibrated(self) -> bool:
        return isinstance(self.model, TableModel) and self.model.calibration_ is not None

    def check_weights(self) -> None:
        """Whether its scores can be told apart by feature, and compared between classes."""
        if not isinstance(self.estimator, LinearClassifier):
            raise ValueError(
                f"A {type(self.estimator).__name__} has no weight for each feature; to see why a "
                "model decides, fit a linear one, such as the default."
            )
        if len(self.met) < 2:
            raise ValueError("The model has seen only one class; train it on at least two.")

    def scaled(self, coded: Matrix) -> Matrix:
        is_wider = not is_dense(coded) and coded.shape[1] > self.schema.n_features
        X = coded[:, : self.schema.n_features] if is_wider else coded
        return _row_by_row(self.coding.matrix(X))

    def scores(self, scaled: Matrix) -> Array:
        """A column for each class in `met`, or one for two of them."""
        if isinstance(self.model, TableModel):
            scores = self.model.scores_of(scaled)
        else:
            scores = self.model.decision_function(scaled)
        return np.ascontiguousarray(scores.reshape(scaled.shape[0], -1))

    def no_scores(self) -> Array:
        return np.empty((0, len(self.met) if len(self.met) > 2 else 1))

    def by_class(self, scores: Array) -> Array:
        """A column for each class in `met`. The first of two has the other's score, negated."""
        return np.hstack([0.0 - scores, scores]) if len(self.met) == 2 else scores

    def predicted(self, scores: Array) -> Array:
        return np.asarray(self.met[self.by_class(scores).argmax(axis=1)])

    def log_probabilities(self, scores: Array) -> Array | None:
        """A column for each label."""
        if not isinstance(self.model, TableModel) or not self.is_calibrated:
            return None
        if not len(scores):
            return np.empty((0, len(self.labels)))
        return self.model.log_probabilities_from(scores if len(self.met) > 2 else scores[:, 0])
