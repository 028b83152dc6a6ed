"""The Ho-Kashyap procedure."""

from typing import NamedTuple

from novikoff.core.budget import Budget, report_progress
from novikoff.core.types import Array
from novikoff.estimators.base import LINEAR, RUN, LinearClassifier
from novikoff.estimators.training import parameters as allow
from novikoff.estimators.training.data import TrainingData, counted_rows
from novikoff.estimators.training.squared_error import LeastSquares, ho_kashyap
from novikoff.perceptron.stopping import StopReason
from novikoff.separable.prove.conflict import Conflict
from novikoff.separable.prove.decide import decide


class Run(NamedTuple):
    w: Array
    reason: StopReason
    steps: int
    conflict: Conflict | None = None


@allow.allows(eta0=allow.FRACTION)
class HoKashyap(LinearClassifier):
    """Least squares that also raises the targets b, and so finds a separator if there is one.

    The textbook test for inseparable data, that no error is positive, holds only in the limit.
    Here it merely prompts the exact test.

    Parameters
    ----------
    eta0 : float, default=0.9
        Between 0 and 1: each target rises by 2·eta0 times its positive error.
    tol : float, default=1e-3
        Ask for a proof once no positive error exceeds this share of the largest error.
    max_iter : int, default=10000
        The most least-squares solves.
    fit_intercept : bool, default=True
        Whether to learn a constant term. If not, the hyperplane passes through the origin.

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
        The weights: one row for two classes, and else one for each class against the rest.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        The constant term of each score.
    stop_reason_ : {"separated", "not_separable", "max_iter"}
        Why training ended. With more than two classes, an array with an entry for each.
    conflict_ : Conflict or None
        The proof of "not_separable". With more than two classes, a list with an entry for each.
    n_iter_ : int
        The solves, for the class that took the most.
    classes_ : ndarray of shape (n_classes,)
        The labels, in order. With two, the second is the positive side.
    n_features_in_ : int
        The number of columns in training.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names. Present only if training had names that are all text.

    See Also
    --------
    LeastSquaresClassifier : Its first step alone.
    separability : Decides exactly whether a separator exists.

    References
    ----------
    * Y.-C. Ho and R. L. Kashyap (1965). An algorithm for linear inequalities and its
      applications. *IEEE Transactions on Electronic Computers* EC-14(5), 683–688.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3], [4], [30]], [0, 0, 0, 1, 1, 1]
    >>> HoKashyap().fit(X, y).score(X, y)
    1.0
    """

    _stored = (*LINEAR, *RUN, "conflict_")

    def __init__(
        self,
        *,
        eta0: float = 0.9,
        tol: float = 1e-3,
        max_iter: int = 10_000,
        fit_intercept: bool = True,
    ) -> None:
        self.eta0 = eta0
        self.tol = tol
        self.max_iter = max_iter
        self.fit_intercept = fit_intercept

    def _fit(self, data: TrainingData) -> None:
        solver = LeastSquares(data.X, self.fit_intercept, data.full_weights)
        runs = [self._run(solver, data, positive) for positive in data.positives]
        self._set_weights([run.w for run in runs])
        self.conflict_ = [run.conflict for run in runs] if len(runs) > 1 else runs[0].conflict
        self._set_stop([run.reason for run in runs], max(run.steps for run in runs))

    def _run(self, solver: LeastSquares, data: TrainingData, positive: int) -> Run:
        steps = ho_kashyap(solver, data.signs(positive), self.eta0)
        asked = False
        for number, step in zip(range(1, self.max_iter + 1), steps):
            report_progress(f"step {number:,}")
            if step.separates:
                return Run(step.w, "separated", number)
            if not asked and (step.removable_share <= self.tol or number == self.max_iter):
                asked = True
                rows = counted_rows(data.source(), positive, self.fit_intercept, solver.weights > 0)
                if conflict := decide(rows, Budget()).conflict:
                    data.warn_if_rounded(conflict)
                    return Run(step.w, "not_separable", number, conflict)
        return Run(step.w, "max_iter", number)
