"""The batch perceptron."""

import numpy as np

from novikoff.core.rows.augmented import AugmentedRows
from novikoff.core.types import Array
from novikoff.estimators.base import LINEAR, RUN, LinearClassifier, per_class
from novikoff.estimators.training.data import TrainingData
from novikoff.perceptron.batch import batch_steps
from novikoff.perceptron.loop import Ending, train
from novikoff.perceptron.settings import LearningRate
from novikoff.perceptron.stopping import until_clean


class BatchPerceptron(LinearClassifier):
    """Gradient descent on the perceptron criterion: each step adds all the mistaken rows.

    It stops on the count of mistakes, since the criterion is also zero at w = 0. On separable
    data n·(R/γ)² bounds the rows corrected; (R/γ)² does not bound the steps.

    Parameters
    ----------
    eta0 : float, default=1.0
        The step size.
    learning_rate : {"constant", "inverse"}, default="constant"
        With "inverse" the k-th step has size eta0 / k.
    update_margin : float, default=0.0
        A row is a mistake up to this score.
    max_iter : int, default=1000
        The most passes over the rows.
    fit_intercept : bool, default=True
        Whether to learn a constant term. If not, the hyperplane passes through the origin.

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
        The weights: one row for two classes, and else one for each class against the rest.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        The constant term of each score.
    stop_reason_ : {"separated", "max_iter"}
        Why training ended. With more than two classes, an array with an entry for each.
    n_updates_ : int or ndarray of shape (n_classes,)
        The steps taken.
    n_iter_ : int
        The passes, for the class that took the most. It counts the last, clean one too.
    classes_ : ndarray of shape (n_classes,)
        The labels, in order. With two, the second is the positive side.
    n_features_in_ : int
        The number of columns in training.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names. Present only if training had names that are all text.

    See Also
    --------
    Perceptron : Updates after each mistake.
    trace : With `rule="batch"`, each update of this rule.

    References
    ----------
    * R. O. Duda, P. E. Hart and D. G. Stork (2001). *Pattern Classification*, 2nd edition,
      chapter 5. Wiley.

    Examples
    --------
    >>> model = BatchPerceptron().fit([[-1, -2], [0, 0], [0, -1]], [1, 0, 0])
    >>> model.coef_.tolist(), model.intercept_.tolist(), model.n_updates_
    ([[-2.0, -1.0]], [-2.0], 4)
    """

    _stored = (*LINEAR, *RUN, "n_updates_")

    def __init__(
        self,
        *,
        eta0: float = 1.0,
        learning_rate: LearningRate = "constant",
        update_margin: float = 0.0,
        max_iter: int = 1000,
        fit_intercept: bool = True,
    ) -> None:
        self.eta0 = eta0
        self.learning_rate = learning_rate
        self.update_margin = update_margin
        self.max_iter = max_iter
        self.fit_intercept = fit_intercept

    def _fit(self, data: TrainingData) -> None:
        design = AugmentedRows(data.X, self.fit_intercept)
        vectors = [np.zeros(design.width) for _ in data.positives]
        endings = [
            self._move(w, design, data.signs(positive), data.full_weights)
            for w, positive in zip(vectors, data.positives)
        ]
        self._set_weights(vectors)
        # A clean epoch takes no step.
        self.n_updates_ = per_class([end.epochs - (end.reason == "separated") for end in endings])
        self._set_stop([end.reason for end in endings], max(end.epochs for end in endings))

    def _move(self, w: Array, design: AugmentedRows, signs: Array, weights: Array) -> Ending:
        """Train one model in place."""
        inverse = self.learning_rate == "inverse"
        steps = batch_steps(design, signs, weights, w, self.eta0, self.update_margin, inverse)
        mistakes = (len(wrong) for wrong, _ in steps)
        return train(mistakes, self.max_iter, until_clean, "step {epoch:,}")
