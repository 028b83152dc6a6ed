"""Least squares as a classifier."""

from typing import Literal

import numpy as np

from novikoff.core.types import Array
from novikoff.estimators.base import LINEAR, LinearClassifier
from novikoff.estimators.training import parameters as allow
from novikoff.estimators.training.data import TrainingData
from novikoff.estimators.training.squared_error import LeastSquares


@allow.allows(b=allow.POSITIVE | allow.one_of("fisher"))
class LeastSquaresClassifier(LinearClassifier):
    """The shortest w that minimises ‖Zw − b‖². It may misclassify separable data.

    Parameters
    ----------
    b : float or "fisher", default=1.0
        The score that each row is fitted to. "fisher" uses n / (the size of the row's class),
        which gives the direction of Fisher's linear discriminant.
    fit_intercept : bool, default=True
        Whether to learn a constant term. If not, the hyperplane passes through the origin.

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
        The weights: one row for two classes, and else one for each class against the rest.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        The constant term of each score.
    classes_ : ndarray of shape (n_classes,)
        The labels, in order. With two, the second is the positive side.
    n_features_in_ : int
        The number of columns in training.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names. Present only if training had names that are all text.

    See Also
    --------
    Adaline : The same loss, a row at a time.
    HoKashyap : Least squares that separates separable data.

    References
    ----------
    * R. O. Duda, P. E. Hart and D. G. Stork (2001). *Pattern Classification*, 2nd edition,
      chapter 5. Wiley.
    * R. A. Fisher (1936). The use of multiple measurements in taxonomic problems. *Annals of
      Eugenics* 7(2), 179–188.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3], [4], [30]], [0, 0, 0, 1, 1, 1]
    >>> LeastSquaresClassifier().fit(X, y).predict(X).tolist()
    [0, 0, 0, 0, 0, 1]
    """

    _stored = LINEAR

    def __init__(self, *, b: float | Literal["fisher"] = 1.0, fit_intercept: bool = True) -> None:
        self.b = b
        self.fit_intercept = fit_intercept

    def _fit(self, data: TrainingData) -> None:
        weights = data.full_weights
        solver = LeastSquares(data.X, self.fit_intercept, weights)
        vectors = []
        for positive in data.positives:
            signs = data.signs(positive)
            b = _fishers_targets(signs, weights) if self.b == "fisher" else self.b
            vectors.append(solver.solve(signs * b))
        self._set_weights(vectors)


def _fishers_targets(signs: Array, weights: Array) -> Array:
    """For each row, the whole weight over that of its own side."""
    sizes = np.where(signs > 0, weights[signs > 0].sum(), weights[signs < 0].sum())
    targets: Array = weights.sum() / np.where(sizes > 0, sizes, 1)
    return targets
