"""The inequality criterion."""

from novikoff.core.rows.augmented import AugmentedRows
from novikoff.estimators.base import LINEAR, RUN, LinearClassifier
from novikoff.estimators.training import parameters as allow
from novikoff.estimators.training.data import TrainingData
from novikoff.perceptron.stopping import StopReason
from novikoff.separable.propose.squared_hinge import minimise_squared_hinge


@allow.allows(b=allow.POSITIVE)
class SquaredHingeClassifier(LinearClassifier):
    """Minimises Σ max(0, b − z·w)², by conjugate gradients with an exact line search.

    Textbooks call this the "fewest misclassified samples" criterion. **It does not minimise the
    error count**: one far row can outweigh several near ones. For that, see `fewest_removals`.

    Parameters
    ----------
    b : float, default=1.0
        The score that each row is asked to reach. It only scales the weights.
    tol : float, default=1e-10
        Stop when the gradient of the mean loss, on standardised columns, is below tol·b.
    max_iter : int, default=1000
        The most steps of conjugate gradients.
    fit_intercept : bool, default=True
        Whether to learn a constant term. If not, the hyperplane passes through the origin.

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
        The weights: one row for two classes, and else one for each class against the rest.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        The constant term of each score.
    stop_reason_ : {"converged", "max_iter"}
        Why training ended. With more than two classes, an array with an entry for each.
    n_iter_ : int
        The steps, for the class that took the most.
    classes_ : ndarray of shape (n_classes,)
        The labels, in order. With two, the second is the positive side.
    n_features_in_ : int
        The number of columns in training.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names. Present only if training had names that are all text.

    See Also
    --------
    MaxMarginClassifier : With a finite `C`, the hinge loss itself.
    fewest_removals : Minimises the count of errors.

    References
    ----------
    * R. O. Duda, P. E. Hart and D. G. Stork (2001). *Pattern Classification*, 2nd edition,
      chapter 5. Wiley.

    Examples
    --------
    Three errors, where one is possible:

    >>> X, y = [[1], [2], [3], [-20], [-1], [-2], [-3]], [1, 1, 1, 1, 0, 0, 0]
    >>> int((SquaredHingeClassifier().fit(X, y).predict(X) != y).sum())
    3
    """

    _stored = (*LINEAR, *RUN)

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
        design = AugmentedRows(data.X, self.fit_intercept, weights)
        runs = [
            minimise_squared_hinge(
                design, data.signs(positive), weights, self.b, self.tol, self.max_iter
            )
            for positive in data.positives
        ]
        self._set_weights([run.w for run in runs])
        reasons: list[StopReason] = ["converged" if run.converged else "max_iter" for run in runs]
        self._set_stop(reasons, max(run.steps for run in runs))
