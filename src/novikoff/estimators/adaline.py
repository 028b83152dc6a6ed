"""Widrow and Hoff's adaptive linear neuron."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.utils.metaestimators import available_if

from novikoff._base.types import Array
from novikoff.estimators import parameters as allow
from novikoff.estimators.base import LinearClassifier
from novikoff.estimators.training_data import TrainingData, epoch_permutation, sample_weights
from novikoff.rows.block import Block, check_finite
from novikoff.solvers.design import Design
from novikoff.solvers.least_squares import batch_descent, online_descent
from novikoff.solvers.online import OverflowInTraining

# Any step below 2/max‖z‖² shrinks each row's error. A tenth of that also keeps the jitter small.
SAFE_SHARE = 0.2


class Adaline(LinearClassifier):
    """Gradient descent on the squared error between scores and labels ±1.

    Parameters
    ----------
    mode : {"online", "batch"}
        One step for each row (the LMS rule), or one for each pass, on the mean error.
    eta0 : "auto" or float
        "auto" cannot diverge, however the columns are scaled: online it is 0.2 / max ‖z‖², and
        in batch the best step along the gradient. Scaled columns still learn far sooner.
    tol : float or None
        Stop after five passes in a row that lower the best mean loss by less than this.
    max_iter, shuffle, random_state, fit_intercept
        As in `Perceptron`.

    Attributes
    ----------
    stop_reason_ : {"no_improvement", "max_iter"}

    Examples
    --------
    >>> Adaline().fit([[-2000], [-1000], [1500], [3000]], [0, 0, 1, 1]).predict([[900]]).tolist()
    [1]
    """

    _allowed = {
        "mode": allow.one_of("online", "batch"),
        "eta0": allow.POSITIVE | allow.one_of("auto"),
        "tol": allow.NON_NEGATIVE | allow.NONE,
    }
    _checks_finite = True

    def __init__(
        self,
        *,
        mode: str = "online",
        eta0: Any = "auto",
        tol: float | None = 1e-5,
        max_iter: int = 1000,
        shuffle: bool = True,
        random_state: Any = 0,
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
        reasons, epochs = zip(*map(self._descend, self._passes(data, vectors)))
        self._set_weights(vectors)
        self._set_stop(list(reasons), max(epochs), warn=self.tol is not None)

    def _passes(self, data: TrainingData, vectors: list[Array]) -> list[Iterator[float]]:
        X, eta = data.X, None if self.eta0 == "auto" else float(self.eta0)
        tasks = list(zip(map(data.signs, data.positives), vectors))
        squares = np.concatenate(data.source().map(Block.squared_norms)) + self.fit_intercept
        if not np.isfinite(largest := (squares * data.full_weights).max()):
            check_finite(X)
            raise OverflowInTraining
        self._largest_square = max(self._largest_square, float(largest))
        if self.mode == "batch":
            design = Design(X, self.fit_intercept)
            return [batch_descent(design, signs, data.full_weights, eta, w) for signs, w in tasks]
        step = eta or SAFE_SHARE / (self._largest_square or 1)
        constant = float(self.fit_intercept)
        permutation = epoch_permutation(X.shape[0], self.shuffle, self.random_state)
        return [
            online_descent(
                X, signs, data.weights, w, eta=step, constant=constant, permutation=permutation
            )
            for signs, w in tasks
        ]

    def _next_loss(self, passes: Iterator[float]) -> float:
        with np.errstate(all="ignore"):
            loss = next(passes)
        if not loss < (np.inf if self.eta0 == "auto" else 1e6):  # at w = 0 it is 1
            raise ValueError("Training diverged; lower eta0, or leave it at 'auto'.")
        return loss

    def _descend(self, passes: Iterator[float]) -> tuple[str, int]:
        best, stalls = np.inf, 0
        for epoch in range(1, self.max_iter + 1):
            loss = self._next_loss(passes)
            stalls = stalls + 1 if self.tol is not None and loss > best - self.tol else 0
            best = min(best, loss)
            if stalls == 5:
                if self.eta0 != "auto" and loss > 2 * max(best, 1):
                    raise ValueError("Training diverged; lower eta0, or leave it at 'auto'.")
                return "no_improvement", epoch
        return "max_iter", self.max_iter

    @available_if(lambda self: self.mode == "online")
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Make one pass over a batch. The first call needs `classes`, every label that may come."""
        with self._all_or_nothing():
            allow.check_parameters(self, self._allowed)
            first = not hasattr(self, "classes_")
            X, _ = self._training_matrix(X, reset=first)
            self._declare_classes(classes)
            known = {label: code for code, label in enumerate(self.classes_.tolist())}
            weights = sample_weights(sample_weight, X.shape[0], allow_all_zero=True)
            data = TrainingData(X, self._codes(y, X.shape[0], known), weights, len(known))
            if first:
                self._largest_square = 0.0
                self._set_weights([np.zeros(X.shape[1] + 1) for _ in data.positives])
            vectors = list(np.c_[self.densify().coef_, self.intercept_])
            for passes in self._passes(data, vectors) if data.full_weights.any() else ():
                self._next_loss(passes)
            self._set_weights(vectors)
            self._set_stop(["max_iter"] * len(vectors), 1, warn=False)
        return self
