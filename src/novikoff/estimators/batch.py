"""The batch perceptron."""

from itertools import islice

import numpy as np

from novikoff.estimators.base import LinearClassifier, per_class
from novikoff.estimators.training_data import TrainingData
from novikoff.solvers.batch import batch_steps
from novikoff.solvers.design import Design


class BatchPerceptron(LinearClassifier):
    """Gradient descent on the perceptron criterion: each step adds all the mistaken rows.

    It stops on the count of mistakes, since the criterion is also zero at w = 0. On separable
    data n·(R/γ)² bounds the rows corrected; (R/γ)² does not bound the steps.

    Parameters
    ----------
    eta0 : float
        The step size.
    learning_rate : {"constant", "inverse"}
        With "inverse" the k-th step has size eta0 / k.
    update_margin : float
        A row is a mistake up to this score.
    max_iter : int
        The most passes over the rows.
    fit_intercept : bool

    Attributes
    ----------
    stop_reason_ : {"separated", "max_iter"}
    n_updates_ : int
        The steps taken. `n_iter_` also counts the last, clean pass.

    Examples
    --------
    >>> model = BatchPerceptron().fit([[-1, -2], [0, 0], [0, -1]], [1, 0, 0])
    >>> model.coef_.tolist(), model.intercept_.tolist(), model.n_updates_
    ([[-2.0, -1.0]], [-2.0], 4)
    """

    def __init__(
        self,
        *,
        eta0: float = 1.0,
        learning_rate: str = "constant",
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
        design, inverse = Design(data.X, self.fit_intercept), self.learning_rate == "inverse"
        vectors, updates = [np.zeros(design.width) for _ in data.positives], []
        for w, positive in zip(vectors, data.positives):
            signs, weights = data.signs(positive), data.full_weights
            steps = batch_steps(design, signs, weights, w, self.eta0, self.update_margin, inverse)
            updates.append(sum(1 for _ in islice(steps, self.max_iter)))
        self._set_weights(vectors)
        self.n_updates_ = per_class(updates)
        reasons = ["separated" if k < self.max_iter else "max_iter" for k in updates]
        self._set_stop(reasons, min(max(updates) + 1, self.max_iter))
