"""What all the estimators share: input checks, one class against the rest, and prediction."""

import copy
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from novikoff._base.types import Array, Matrix
from novikoff._base.words import listing, quoted
from novikoff.estimators.parameters import Allowed, check_parameters
from novikoff.kernels.primitives import frozen, operand
from novikoff.kernels.scan import settle_near_ties
from novikoff.rows.block import Block, check_finite, is_dense, row_range
from novikoff.rows.signed import SignedRows
from novikoff.rows.source import MemorySource
from novikoff.solvers.online import UNWEIGHTED, shuffled
from novikoff.tables.arrays import canonical_csr, encode_labels, is_dask, label_vector, refuse_dask
from novikoff.tables.schema import Schema


def positive_classes(n_classes: int) -> list[int]:
    """The positive class of each two-class model."""
    return [n_classes - 1] if n_classes <= 2 else list(range(n_classes))


@dataclass(frozen=True)
class TrainingData:
    X: Matrix
    codes: Array
    weights: Array  # empty if none were given
    n_classes: int

    @property
    def positives(self) -> list[int]:
        return positive_classes(self.n_classes)

    @property
    def full_weights(self) -> Array:
        return self.weights if len(self.weights) else np.ones(len(self.codes))

    def signs(self, positive: int) -> Array:
        return np.where(self.codes == positive, 1.0, -1.0)

    def source(self) -> MemorySource:
        schema = Schema(self.X.shape[1], tuple(range(self.n_classes)))
        whole = Block(self.X, self.codes, range(len(self.codes)))
        return MemorySource(whole, schema, binary=bool(self.X.dtype == np.float32))


def counted_rows(
    source: MemorySource, positive: int, fit_intercept: bool, keep: Array
) -> SignedRows:
    """One class against the rest, on the rows that have weight."""
    rows = SignedRows(source, positive, None, bool(fit_intercept))
    return rows if keep.all() else rows.subset(keep)


def per_class(values: Any) -> Any:
    """The one entry of a two-class model, or an array with an entry for each class."""
    if len(values) > 1:
        return np.array(values, dtype=object if isinstance(values[0], str) else None)
    return values[0].item() if isinstance(values[0], np.generic) else values[0]


def sample_weights(sample_weight: Any, n_rows: int, allow_all_zero: bool = False) -> Array:
    if sample_weight is None:
        return UNWEIGHTED
    weights = np.asarray(sample_weight, dtype=np.float64)
    weights = np.full(n_rows, weights) if weights.ndim == 0 else weights
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_rows} rows.")
    for row in np.flatnonzero(~((weights >= 0) & (weights < np.inf)))[:1]:
        raise ValueError(
            f"sample_weight is {weights[row]} in row {row}; it must be finite and ≥ 0."
        )
    if not (allow_all_zero or weights.any()):
        raise ValueError("Every sample weight is zero; at least one must be positive.")
    return frozen(np.ascontiguousarray(weights))


def _draw_seed(random_state: Any) -> int:
    generator = check_random_state(random_state)
    generator.randint(1, 2**31 - 1)  # scikit-learn draws this one first, for another use
    return int(generator.randint(2**31 - 1))


_seed_of_integer = lru_cache(256)(_draw_seed)


def shuffle_seed(random_state: Any) -> int:
    return (_seed_of_integer if isinstance(random_state, Integral) else _draw_seed)(random_state)


def epoch_permutation(n_rows: int, shuffle: bool, random_state: Any) -> Array | None:
    """What each epoch does to the previous order of the rows, as in scikit-learn."""
    seed = shuffle_seed(random_state)
    return shuffled(n_rows, seed) if shuffle and n_rows > 1 else None


def linear_scores(X: Matrix, W: Array, intercepts: Array) -> Array:
    """XWᵀ + b. Near ties are summed as training sums them, so that both see one sign."""
    with np.errstate(all="ignore"):
        scores = np.ascontiguousarray(X @ W.T + intercepts)
    if X.dtype != np.float64 or W.dtype != np.float64:
        check_finite(X)
        return scores
    W, intercepts = frozen(np.ascontiguousarray(W)), np.array(intercepts, dtype=np.float64)
    if not settle_near_ties(operand(X), W, np.abs(W).max(axis=1), intercepts, scores):
        check_finite(X)
    return scores


def in_blocks(score: Callable[[Matrix], Array], X: Matrix, cells_per_row: int) -> Array:
    """score(X), a few megabytes of working memory at a time."""
    check_finite(X)
    n_rows, step = X.shape[0], max(2, 2**20 // max(cells_per_row, 1))
    return np.vstack(
        [score(row_range(X, i, min(i + step, n_rows))) for i in range(0, n_rows, step)]
    )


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
            if classes is not None and set(np.asarray(classes).tolist()) != set(
                self.classes_.tolist()
            ):
                raise ValueError(f"classes differs from the earlier {self.classes_.tolist()}.")
        elif classes is None:
            raise ValueError("classes must be passed on the first call to partial_fit.")
        else:
            self.classes_ = self._labels(classes, len(classes))[0]
            if len(self.classes_) < 2:
                raise ValueError("classes holds only one class; give at least two.")

    def _training_data(self, X: Any, y: Any, sample_weight: Any) -> TrainingData:
        check_parameters(self, self._allowed)
        X = self._matrix(X, reset=True)
        self.classes_, codes = self._labels(y, X.shape[0])
        if len(self.classes_) < 2:
            raise ValueError(
                f"y has only one class, {quoted(self.classes_[0])}; give at least two."
            )
        weights = sample_weights(sample_weight, len(codes))
        return TrainingData(X, codes, weights, len(self.classes_))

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
