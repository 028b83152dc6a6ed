"""Least squares as a classifier."""

import numpy as np

from novikoff.estimators.base import LinearClassifier
from novikoff.estimators.parameters import POSITIVE, one_of
from novikoff.estimators.training_data import TrainingData
from novikoff.solvers.least_squares import LeastSquares


class LeastSquaresClassifier(LinearClassifier):
    """The shortest w that minimises ‖Zw − b‖². It may misclassify separable data.

    Parameters
    ----------
    b : float or "fisher"
        The score that each row is fitted to. "fisher" uses n / (the size of the row's class),
        which gives the direction of Fisher's linear discriminant.
    fit_intercept : bool

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3], [4], [30]], [0, 0, 0, 1, 1, 1]
    >>> LeastSquaresClassifier().fit(X, y).predict(X).tolist()
    [0, 0, 0, 0, 0, 1]
    """

    _allowed = {"b": POSITIVE | one_of("fisher")}

    def __init__(self, *, b: float | str = 1.0, fit_intercept: bool = True) -> None:
        self.b = b
        self.fit_intercept = fit_intercept

    def _fit(self, data: TrainingData) -> None:
        weights, vectors = data.full_weights, []
        solver = LeastSquares(data.X, self.fit_intercept, weights)
        for signs in map(data.signs, data.positives):
            sizes = np.where(signs > 0, weights[signs > 0].sum(), weights[signs < 0].sum())
            b = weights.sum() / np.where(sizes, sizes, 1) if self.b == "fisher" else self.b
            vectors.append(solver.solve(signs * b))
        self._set_weights(vectors)
