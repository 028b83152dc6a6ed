"""What all the estimators share: input checks, one class against the rest, and prediction."""

import copy
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from novikoff._base.types import Array, Matrix
from novikoff._base.words import listing, quoted
from novikoff.estimators.conversion import GivenColumn, check_conversion
from novikoff.estimators.parameters import Allowed, check_parameters
from novikoff.estimators.scores import linear_scores
from novikoff.estimators.training_data import TrainingData, sample_weights
from novikoff.rows.block import check_finite, is_dense
from novikoff.rows.inputs import check_order_repeats
from novikoff.tables.arrays import canonical_csr, encode_labels, is_dask, label_vector, refuse_dask


def per_class(values: Any) -> Any:
    """The one entry of a two-class model, or an array with an entry for each class."""
    if len(values) > 1:
        return np.array(values, dtype=object if isinstance(values[0], str) else None)
    return values[0].item() if isinstance(values[0], np.generic) else values[0]


def warn_unconverged(message: str) -> None:
    warnings.warn(message, ConvergenceWarning, stacklevel=3)


class Classifier(ClassifierMixin, BaseEstimator):
    _allowed: ClassVar[dict[str, Allowed]] = {}
    _dtypes: ClassVar[list[type]] = [np.float64]
    _checks_finite = False  # whether `_fit` does so in a pass that it makes anyway
    classes_: Array

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """Attributes are replaced and never changed in place, so a shallow copy restores them."""
        before = self.__dict__.copy()
        try:
            yield
        except BaseException:
            self.__dict__.clear()
            self.__dict__.update(before)
            raise

    def _matrix(self, X: Any, reset: bool) -> Matrix:
        """X in the form that kernels take. Whoever reads it first checks that it is finite."""
        refuse_dask(X, f"This method of {type(self).__name__}")
        X = validate_data(
            self, X, reset=reset, accept_sparse="csr", dtype=self._dtypes, order="C",
            ensure_all_finite=False,
        )  # fmt: skip
        return X if is_dense(X) else canonical_csr(X)

    def _training_matrix(
        self, given: Any, reset: bool, dtype: np.dtype | None = None
    ) -> tuple[Matrix, tuple[GivenColumn, ...]]:
        """`_matrix`, unless it would merge different values; and the columns it may round."""
        X = self._matrix(given, reset)
        if dtype is not None:
            X = X.astype(dtype, copy=False)
        return X, check_conversion(given, X)

    def _labels(self, y: Any, n_rows: int) -> tuple[Array, Array]:
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None.")
        classes, codes = encode_labels(label_vector(column_or_1d(y, warn=True), n_rows))
        if classes.dtype.kind == "f" and (classes % 1).any():
            raise ValueError("Unknown label type: y is continuous, and a classifier needs classes.")
        return classes, codes

    def _codes(self, y: Any, n_rows: int, known: dict[Any, int]) -> Array:
        labels = np.asarray(y)
        if labels.shape == (n_rows,) and n_rows <= 64:
            found, places = labels, slice(None)
        else:
            found, places = self._labels(y, n_rows)  # type: ignore[assignment]
        try:
            return np.array([known[label] for label in found.tolist()], dtype=np.int32)[places]
        except KeyError as error:
            raise ValueError(
                f"y holds the unseen label {quoted(error.args[0])}; the classes given at the "
                f"first call were {listing(map(quoted, self.classes_))}."
            ) from None

    def _declare_classes(self, classes: Any) -> None:
        """The `classes` argument of `partial_fit`."""
        if hasattr(self, "classes_"):
            earlier = self.classes_.tolist()
            if classes is not None and set(np.asarray(classes).tolist()) != set(earlier):
                raise ValueError(f"classes differs from the earlier {earlier}.")
        elif classes is None:
            raise ValueError("classes must be passed on the first call to partial_fit.")
        else:
            self.classes_ = self._labels(classes, len(classes))[0]
            if len(self.classes_) < 2:
                raise ValueError("classes holds only one class; give at least two.")

    def _training_data(self, X: Any, y: Any, sample_weight: Any) -> TrainingData:
        check_parameters(self, self._allowed)
        check_order_repeats(X, y)
        X, given = self._training_matrix(X, reset=True)
        self.classes_, codes = self._labels(y, X.shape[0])
        if len(self.classes_) < 2:
            raise ValueError(
                f"y has only one class, {quoted(self.classes_[0])}; give at least two."
            )
        weights = sample_weights(sample_weight, len(codes))
        return TrainingData(X, codes, weights, len(self.classes_), given)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from rows X and labels y: with several classes, each against the rest."""
        with self._all_or_nothing():
            data = self._training_data(X, y, sample_weight)
            if not self._checks_finite:
                check_finite(data.X)
            self._fit(data)
        return self

    def _fit(self, data: TrainingData) -> None:
        raise NotImplementedError

    def _set_stop(self, reasons: list[str], n_iter: int, warn: bool = True) -> None:
        self.stop_reason_, self.n_iter_ = per_class(reasons), int(n_iter)
        if warn and "max_iter" in reasons:
            warn_unconverged(
                f"max_iter={self.max_iter} ended the run before convergence. Scale the columns or "
                "raise max_iter; novikoff.separability(X, y) tells whether a separator exists."
            )

    def _scores(self, X: Matrix) -> Array:
        """One column for each two-class model."""
        raise NotImplementedError

    def decision_function(self, X: Any) -> Array:
        """Scores: one a row for two classes, positive for `classes_[1]`; else one a class."""
        check_is_fitted(self)
        if is_dask(X):
            shape = (0, len(self.classes_)) if len(self.classes_) > 2 else (0,)
            return self._by_block("decision_function", X, np.empty(shape))
        scores = self._scores(self._matrix(X, reset=False))
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def _by_block(self, method: str, X: Any, empty: Array) -> Any:
        """A lazy Dask array, from the model as it is now."""
        from novikoff.rows.on_dask import map_rows

        return map_rows(getattr(copy.deepcopy(self), method), X, empty)

    def _chosen(self, scores: Array) -> Array:
        if scores.ndim > 1:
            return self.classes_[scores.argmax(axis=1)]
        return self.classes_[(scores > 0) * (len(self.classes_) - 1)]  # a tie is negative

    def predict(self, X: Any) -> Array:
        """The class with the highest score. With two classes, a score of 0 is the first."""
        if is_dask(X):
            check_is_fitted(self)
            return self._by_block("predict", X, self.classes_[:0])
        return self._chosen(self.decision_function(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows that `predict` gets right."""
        if is_dask(X) and sample_weight is None:
            from novikoff.rows.on_dask import share_right

            check_is_fitted(self)
            return share_right(copy.deepcopy(self).predict, X, y)
        check_order_repeats(X, y)
        return float(super().score(X, y, sample_weight))


class LinearClassifier(Classifier):
    coef_: Any
    intercept_: Array

    def _set_weights(self, vectors: list[Array]) -> None:
        """From one vector a model, with the intercept last."""
        W = np.array(vectors)
        self.coef_, self.intercept_ = W[:, :-1].copy(), W[:, -1].copy()

    def _scores(self, X: Matrix) -> Array:
        if not sparse.issparse(self.coef_):
            return linear_scores(X, np.asarray(self.coef_), self.intercept_)
        check_finite(X)
        product = X @ self.coef_.T
        return (product if is_dense(product) else product.toarray()) + self.intercept_

    def sparsify(self) -> Self:
        """Store `coef_` as a sparse matrix."""
        check_is_fitted(self)
        self.coef_ = sparse.csr_matrix(self.coef_)
        return self

    def densify(self) -> Self:
        """Store `coef_` as an array."""
        check_is_fitted(self)
        if sparse.issparse(self.coef_):
            self.coef_ = self.coef_.toarray()
        return self
