"""Widrow and Hoff's adaptive linear neuron."""

from collections.abc import Iterator
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.metaestimators import available_if

from novikoff.core.rows.augmented import AugmentedRows
from novikoff.core.rows.block import Block, check_finite
from novikoff.core.types import Array
from novikoff.estimators.base import LINEAR, RUN, Labels, LinearClassifier, Rows
from novikoff.estimators.training import parameters as allow
from novikoff.estimators.training.data import TrainingData, sample_weights
from novikoff.estimators.training.order import epoch_permutation
from novikoff.estimators.training.squared_error import batch_descent, online_descent
from novikoff.perceptron.loop import Ending, train
from novikoff.perceptron.online import OverflowInTraining
from novikoff.perceptron.settings import Seed
from novikoff.perceptron.stopping import Patience

# Any step below 2/max‖z‖² shrinks each row's error. A tenth of that also keeps the jitter small.
SAFE_SHARE = 0.2
DIVERGED_LOSS = 1e6  # at w = 0 the mean loss is 1
DIVERGED = "Training diverged; lower eta0, or leave it at 'auto'."


@allow.allows(
    mode=allow.one_of("online", "batch"),
    eta0=allow.POSITIVE | allow.one_of("auto"),
    tol=allow.NON_NEGATIVE | allow.NONE,
)
class Adaline(LinearClassifier):
    """Gradient descent on the squared error between scores and labels ±1.

    Parameters
    ----------
    mode : {"online", "batch"}, default="online"
        One step for each row (the LMS rule), or one for each pass, on the mean error. Only
        "online" has `partial_fit`.
    eta0 : "auto" or float, default="auto"
        The step size. "auto" cannot diverge, however the columns are scaled: online it is
        0.2 / max ‖z‖², and in batch the best step along the gradient. Scaled columns still learn
        far sooner.
    tol : float or None, default=1e-5
        Stop after five passes in a row that lower the best mean loss by less than this. None
        makes all `max_iter` passes.
    max_iter : int, default=1000
        The most passes over the rows.
    shuffle : bool, default=True
        Whether each epoch takes the rows in a new order.
    random_state : int, RandomState or None, default=0
        The seed of that order. None draws one from NumPy's global generator.
    fit_intercept : bool, default=True
        Whether to learn a constant term. If not, the hyperplane passes through the origin.

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
        The weights: one row for two classes, and else one for each class against the rest.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        The constant term of each score.
    stop_reason_ : {"no_improvement", "max_iter"}
        Why training ended. With more than two classes, an array with an entry for each.
    n_iter_ : int
        The passes of the last call, for the class that took the most.
    classes_ : ndarray of shape (n_classes,)
        The labels, in order. With two, the second is the positive side.
    n_features_in_ : int
        The number of columns in training.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names. Present only if training had names that are all text.

    See Also
    --------
    LeastSquaresClassifier : The weights that this descends towards, in one solve.

    References
    ----------
    * B. Widrow and M. E. Hoff (1960). Adaptive switching circuits. *IRE WESCON Convention
      Record*, part 4, 96–104.

    Examples
    --------
    >>> Adaline().fit([[-2000], [-1000], [1500], [3000]], [0, 0, 1, 1]).predict([[900]]).tolist()
    [1]
    """

    _stored = (*LINEAR, *RUN, "_largest_square")
    _checks_finite = True
    _largest_square: float  # the largest weighted ‖z‖² of any row so far

    def __init__(
        self,
        *,
        mode: Literal["online", "batch"] = "online",
        eta0: float | Literal["auto"] = "auto",
        tol: float | None = 1e-5,
        max_iter: int = 1000,
        shuffle: bool = True,
        random_state: Seed = 0,
        fit_intercept: bool = True,
    ) -> None:
        self.mode = mode
        self.eta0 = eta0
        self.tol = tol
        self.max_iter = max_iter
        self.shuffle = shuffle
        self.random_state = random_state
        self.fit_intercept = fit_intercept

    def _fit(self, data: TrainingData) -> None:
        self._largest_square = 0.0
        vectors = [np.zeros(data.X.shape[1] + 1) for _ in data.positives]
        endings = [self._descend(losses) for losses in self._passes(data, vectors)]
        self._set_weights(vectors)
        reasons = [ending.reason for ending in endings]
        epochs = max(ending.epochs for ending in endings)
        self._set_stop(reasons, epochs, quietly=self.tol is None)

    @available_if(lambda self: self.mode == "online")
    def partial_fit(
        self,
        X: Rows,
        y: Labels,
        classes: Labels | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Make one pass over a batch, from the present weights.

        A call that fails leaves the estimator as it was.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The rows of the batch.
        y : array-like of shape (n_rows,)
            Their labels.
        classes : array-like of shape (n_classes,), default=None
            Every label that may ever come. The first call needs it.
        sample_weight : array-like of shape (n_rows,), default=None
            A factor of 0 or more on each row's step. None gives every row 1.

        Returns
        -------
        self
            The updated estimator.
        """
        with self._all_or_nothing():
            allow.check_parameters(self)
            first = not hasattr(self, "classes_")
            X, _ = self._training_matrix(X, reset=first)
            self._declare_classes(classes)
            known = {label: code for code, label in enumerate(self.classes_.tolist())}
            weights = sample_weights(sample_weight, X.shape[0], allow_all_zero=True)
            data = TrainingData(X, self._codes(y, X.shape[0], known), weights, len(known))
            if first:
                self._largest_square = 0.0
                self._set_weights([np.zeros(X.shape[1] + 1) for _ in data.positives])
            self.densify()
            vectors = list(np.c_[self.coef_, self.intercept_])
            if data.full_weights.any():
                for losses in self._passes(data, vectors):
                    next(losses)
            self._set_weights(vectors)
            self._set_stop(["max_iter" for _ in vectors], 1, quietly=True)
        return self

    def _measure(self, data: TrainingData) -> None:
        squares = np.concatenate(data.source().map(Block.squared_norms)) + self.fit_intercept
        largest = (squares * data.full_weights).max()
        if not np.isfinite(largest):
            check_finite(data.X)
            raise OverflowInTraining
        self._largest_square = max(self._largest_square, float(largest))

    def _passes(self, data: TrainingData, vectors: list[Array]) -> list[Iterator[float]]:
        """For each vector, an iterator that moves it by one pass and yields the mean loss."""
        self._measure(data)
        eta = None if self.eta0 == "auto" else float(self.eta0)
        signs = [data.signs(positive) for positive in data.positives]
        if self.mode == "batch":
            design = AugmentedRows(data.X, self.fit_intercept)
            passes = [
                batch_descent(design, own, data.full_weights, eta, w)
                for own, w in zip(signs, vectors)
            ]
        else:
            step = eta or SAFE_SHARE / (self._largest_square or 1)
            constant = float(self.fit_intercept)
            permutation = epoch_permutation(len(data.codes), self.shuffle, self.random_state)
            passes = [
                online_descent(
                    data.X,
                    own,
                    data.weights,
                    w,
                    eta=step,
                    constant=constant,
                    permutation=permutation,
                )
                for own, w in zip(signs, vectors)
            ]
        return [self._unless_diverged(losses) for losses in passes]

    def _unless_diverged(self, losses: Iterator[float]) -> Iterator[float]:
        limit = np.inf if self.eta0 == "auto" else DIVERGED_LOSS
        while True:
            with np.errstate(all="ignore"):
                loss = next(losses)
            if not loss < limit:
                raise ValueError(DIVERGED)
            yield loss

    def _descend(self, losses: Iterator[float]) -> Ending:
        patience = Patience(tol=self.tol)
        ending = train(losses, self.max_iter, patience.review)
        is_rising = patience.last_loss > 2 * max(patience.best_loss, 1)
        if ending.reason == "no_improvement" and is_rising and self.eta0 != "auto":
            raise ValueError(DIVERGED)
        return ending
