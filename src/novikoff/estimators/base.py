"""What all the estimators share: input checks, one class against the rest, and prediction."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from novikoff.core.rows.block import check_finite, dense, is_dense
from novikoff.core.types import Array, Matrix
from novikoff.core.words import listing, quoted
from novikoff.estimators.stored import State, Stored
from novikoff.estimators.training.conversion import GivenColumn, check_conversion
from novikoff.estimators.training.data import TrainingData, positive_classes, sample_weights
from novikoff.estimators.training.expect import (
    check_labels,
    check_values,
    expect,
    expect_matrix,
    is_storable,
    require,
)
from novikoff.estimators.training.notices import NotConverged, warn
from novikoff.estimators.training.parameters import check_parameters
from novikoff.estimators.training.scores import linear_scores
from novikoff.perceptron.stopping import StopReason
from novikoff.reading.coding.arrays import (
    canonical_csr,
    encode_labels,
    is_dask,
    label_vector,
    refuse_dask,
    safe_after_fork,
)
from novikoff.reading.inputs import check_order_repeats

Rows: TypeAlias = (
    Any  # a caller's X: an array, lists, a sparse matrix, a frame or a Dask collection
)
Labels: TypeAlias = Any  # a caller's y, likewise

FEW_LABELS = 64  # so many are quicker to look up one by one than to sort

# Attributes that many learners list in `_stored`
COMMON = ("classes_", "n_features_in_", "feature_names_in_")
LINEAR = (*COMMON, "coef_", "intercept_")
RUN = ("stop_reason_", "n_iter_")
SUPPORT = ("support_", "support_vectors_")


def per_class(values: Sequence[Any] | Array) -> Any:
    """The one entry of a two-class model, or an array with an entry for each class."""
    first = values[0]
    if len(values) > 1:
        return np.array(values, dtype=object if isinstance(first, str) else None)
    return first.item() if isinstance(first, np.generic) else first


def stored_model_count(state: State) -> int:
    """How many two-class models a classifier's state has."""
    return len(positive_classes(len(state["classes"])))


class Classifier(Stored, ClassifierMixin, BaseEstimator):
    """A learner gives `_fit` and `_scores`. See `Stored` for what is saved of it."""

    _dtypes: ClassVar[list[type]] = [np.float64]
    _checks_finite = False  # whether `_fit` does so in a pass that it makes anyway
    _is_one_model = False  # whether it has one stop reason and count, and not one for each class
    classes_: Array
    n_features_in_: int

    def _fit(self, data: TrainingData) -> None:
        """Set the fitted attributes, from one two-class model for each of `data.positives`."""
        raise NotImplementedError

    def _scores(self, X: Matrix) -> Array:
        """One column for each two-class model."""
        raise NotImplementedError

    def fit(self, X: Rows, y: Labels, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from labelled rows: with several classes, each against the rest.

        A call that fails leaves the estimator as it was.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The training rows, all finite.
        y : array-like of shape (n_rows,)
            The label of each row. There must be at least two classes.
        sample_weight : array-like of shape (n_rows,), default=None
            How much each row counts, from 0 up. None gives every row 1.

        Returns
        -------
        self
            The fitted estimator.
        """
        with self._all_or_nothing():
            data = self._training_data(X, y, sample_weight)
            if not self._checks_finite:
                check_finite(data.X)
            self._fit(data)
        return self

    def decision_function(self, X: Rows) -> Array:
        """Score each row.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array or frame} of shape (n_rows, n_features)
            The rows to score.

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_classes)
            With two classes, one score that is positive for `classes_[1]`; else one for each
            class. Dask input gives a lazy Dask array.
        """
        check_is_fitted(self)
        if is_dask(X):
            shape = (0, len(self.classes_)) if len(self.classes_) > 2 else (0,)
            return _lazily(copy.deepcopy(self).decision_function, X, np.empty(shape))
        scores = self._scores(self._matrix(X, reset=False))
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: Rows) -> Array:
        """Give each row the class with the highest score.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array or frame} of shape (n_rows, n_features)
            The rows to classify.

        Returns
        -------
        ndarray of shape (n_rows,)
            Entries of `classes_`. With two classes, a score of exactly 0 gives the first. Dask
            input gives a lazy Dask array.
        """
        if is_dask(X):
            check_is_fitted(self)
            return _lazily(copy.deepcopy(self).predict, X, self.classes_[:0])
        scores = self.decision_function(X)
        if scores.ndim > 1:
            codes: Array = scores.argmax(axis=1)
        else:
            codes = np.where(scores > 0, len(self.classes_) - 1, 0)
        return self.classes_.take(codes)

    def score(self, X: Rows, y: Labels, sample_weight: ArrayLike | None = None) -> float:
        """Measure the accuracy of `predict`.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array or frame} of shape (n_rows, n_features)
            The rows to classify.
        y : array-like of shape (n_rows,)
            Their true labels.
        sample_weight : array-like of shape (n_rows,), default=None
            How much each row counts. None gives every row 1.

        Returns
        -------
        float
            The share of the rows, or of their weight, that is predicted right.
        """
        if is_dask(X) and sample_weight is None:
            from novikoff.reading.streaming.on_dask import share_right

            check_is_fitted(self)
            return share_right(copy.deepcopy(self).predict, X, y)
        check_order_repeats(X, y)
        return float(super().score(X, y, sample_weight))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def _state(self) -> State:
        return {"feature_names_in": None} | super()._state()

    def _set_state(self, state: State) -> None:
        super()._set_state(state)
        if vars(self).get("feature_names_in_") is None:
            self.__dict__.pop("feature_names_in_", None)

    def _check_state(self, state: State) -> None:
        super()._check_state(state)
        check_labels(state["classes"], "biufUSOMm")
        check_values(state, 1 if self._is_one_model else stored_model_count(state))
        if (names := state["feature_names_in"]) is not None:
            expect(names, (state["n_features_in"],), "O")
            require(all(map(is_storable, names)), "feature_names_in")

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

    def _matrix(self, X: Rows, reset: bool) -> Matrix:
        """X in the form that compiled loops take. Its first reader checks that it is finite."""
        refuse_dask(X, f"This method of {type(self).__name__}")
        X = validate_data(
            self,
            safe_after_fork(X),
            reset=reset,
            accept_sparse="csr",
            dtype=self._dtypes,
            order="C",
            ensure_all_finite=False,
        )
        return X if is_dense(X) else canonical_csr(X)

    def _training_matrix(
        self, given: Rows, reset: bool, dtype: DTypeLike | None = None
    ) -> tuple[Matrix, tuple[GivenColumn, ...]]:
        """`_matrix`, unless it would merge different values; and the columns it may round."""
        X = self._matrix(given, reset)
        if dtype is not None:
            X = X.astype(dtype, copy=False)
        return X, check_conversion(given, X)

    def _labels(self, y: Labels, n_rows: int) -> tuple[Array, Array]:
        """The classes in order, and each row's index among them."""
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None.")
        classes, codes = encode_labels(label_vector(column_or_1d(y, warn=True), n_rows))
        if classes.dtype.kind == "f" and (classes % 1).any():
            raise ValueError("Unknown label type: y is continuous, and a classifier needs classes.")
        return classes, codes

    def _codes(self, y: Labels, n_rows: int, known: dict[object, int]) -> Array:
        """For a batch of `partial_fit`, whose labels must all be known."""
        labels = np.asarray(y)
        indices = None
        if labels.shape != (n_rows,) or n_rows > FEW_LABELS:
            labels, indices = self._labels(y, n_rows)
        try:
            codes = np.array([known[label] for label in labels.tolist()], dtype=np.int32)
        except KeyError as error:
            raise ValueError(
                f"y holds the unseen label {quoted(error.args[0])}; the classes given at the "
                f"first call were {listing(map(quoted, self.classes_))}."
            ) from None
        return codes if indices is None else codes[indices]

    def _declare_classes(self, classes: Labels | None) -> None:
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

    def _training_data(self, X: Rows, y: Labels, sample_weight: ArrayLike | None) -> TrainingData:
        check_parameters(self)
        check_order_repeats(X, y)
        X, given = self._training_matrix(X, reset=True)
        self.classes_, codes = self._labels(y, X.shape[0])
        if len(self.classes_) < 2:
            raise ValueError(
                f"y has only one class, {quoted(self.classes_[0])}; give at least two."
            )
        weights = sample_weights(sample_weight, len(codes))
        return TrainingData(X, codes, weights, len(self.classes_), given)

    def _set_stop(self, reasons: list[StopReason], n_iter: int, quietly: bool = False) -> None:
        self.stop_reason_ = per_class(reasons)
        self.n_iter_ = int(n_iter)
        if "max_iter" in reasons and not quietly:
            warn(NotConverged(self.max_iter))


def _lazily(method: Callable[[Matrix], Array], X: Rows, empty: Array) -> Array:
    """A Dask array. The method should be a copy's, since the model may change before it runs."""
    from novikoff.reading.streaming.on_dask import map_rows

    lazy: Array = map_rows(method, X, empty)
    return lazy


class LinearClassifier(Classifier):
    """A learner whose scores are X·coef_ + intercept_."""

    coef_: Matrix
    intercept_: Array

    def sparsify(self) -> Self:
        """Store `coef_` as a CSR matrix, which saves memory if most weights are zero.

        Returns
        -------
        self
            The same estimator.
        """
        check_is_fitted(self)
        self.coef_ = sparse.csr_matrix(self.coef_)
        return self

    def densify(self) -> Self:
        """Store `coef_` as an array again, after `sparsify`.

        Returns
        -------
        self
            The same estimator.
        """
        check_is_fitted(self)
        if sparse.issparse(self.coef_):
            self.coef_ = self.coef_.toarray()
        return self

    def to_sklearn(self) -> Any:
        """Copy the weights into a scikit-learn classifier, for tools that know only those.

        Returns
        -------
        sklearn.svm.LinearSVC
            Fitted, with the same scores and predictions. skl2onnx can convert it, and its pickle
            does not need novikoff. Fitting it again would train a support vector machine.
        """
        from sklearn.svm import LinearSVC

        check_is_fitted(self)
        if len(self.classes_) < 2:
            raise ValueError("The model has seen only one class; train it on at least two.")
        exported = LinearSVC(fit_intercept=bool(getattr(self, "fit_intercept", True)))
        exported.coef_ = np.array(dense(self.coef_), order="C")
        exported.intercept_ = np.array(self.intercept_, dtype=np.float64)
        exported.classes_, exported.n_features_in_ = self.classes_.copy(), self.n_features_in_
        names = getattr(self, "feature_names_in_", None)
        if names is not None and all(isinstance(name, str) for name in names):
            exported.feature_names_in_ = names.copy()
        return exported

    def _check_state(self, state: State) -> None:
        super()._check_state(state)
        n_models = stored_model_count(state)
        expect_matrix(state["coef"], (n_models, state["n_features_in"]))
        expect(state["intercept"], (n_models,))

    def _set_weights(self, vectors: list[Array]) -> None:
        """From one vector a model, with the intercept last."""
        W = np.array(vectors)
        self.coef_ = W[:, :-1].copy()
        self.intercept_ = W[:, -1].copy()

    def _scores(self, X: Matrix) -> Array:
        if not sparse.issparse(self.coef_):
            return linear_scores(X, np.asarray(self.coef_), self.intercept_)
        check_finite(X)
        product = X @ self.coef_.T
        scores: Array = (product if is_dense(product) else product.toarray()) + self.intercept_
        return scores
