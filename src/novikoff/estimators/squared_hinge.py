"""The inequality criterion."""

from novikoff.estimators.base import LinearClassifier
from novikoff.estimators.parameters import POSITIVE
from novikoff.estimators.training_data import TrainingData
from novikoff.solvers.design import Design
from novikoff.solvers.squared_hinge import minimise_squared_hinge


class SquaredHingeClassifier(LinearClassifier):
    """Minimises Σ max(0, b − z·w)², by conjugate gradients with an exact line search.

    Textbooks call this the "fewest misclassified samples" criterion. **It does not minimise the
    error count**: one far row can outweigh several near ones. For that, see `fewest_removals`.

    Parameters
    ----------
    b : float
        The score that each row is asked to reach. It only scales the weights.
    tol : float
        Stop when the gradient of the mean loss, on standardised columns, is below tol·b.
    max_iter : int
    fit_intercept : bool

    Attributes
    ----------
    stop_reason_ : {"converged", "max_iter"}

    Examples
    --------
    Three errors, where one is possible:

    >>> X, y = [[1], [2], [3], [-20], [-1], [-2], [-3]], [1, 1, 1, 1, 0, 0, 0]
    >>> int((SquaredHingeClassifier().fit(X, y).predict(X) != y).sum())
    3
    """

    _allowed = {"b": POSITIVE}

    def __init__(
        self,
        *,
        b: float = 1.0,
        tol: float = 1e-10,
        max_iter: int = 1000,
        fit_intercept: bool = True,
    ) -> None:
        self.b = b
        self.tol = tol
        self.max_iter = max_iter
        self.fit_intercept = fit_intercept

    def _fit(self, data: TrainingData) -> None:
        weights = data.full_weights
        design, rest = (
            Design(data.X, self.fit_intercept, weights),
            (self.b, self.tol, self.max_iter),
        )
        runs = [
            minimise_squared_hinge(design, data.signs(k), weights, *rest) for k in data.positives
        ]
        vectors, steps, converged = zip(*runs)
        self._set_weights(list(vectors))
        self._set_stop(["converged" if done else "max_iter" for done in converged], max(steps))
