"""The Ho-Kashyap procedure."""

from novikoff._base.budget import Budget
from novikoff._base.types import Array
from novikoff.estimators.base import LinearClassifier
from novikoff.estimators.parameters import number
from novikoff.estimators.training_data import TrainingData, counted_rows
from novikoff.proofs.conflict import Conflict
from novikoff.proofs.decide import decide
from novikoff.solvers.least_squares import LeastSquares, ho_kashyap


class HoKashyap(LinearClassifier):
    """Least squares that also raises the targets b, and so finds a separator if there is one.

    The textbook test for inseparable data, that no error is positive, holds only in the limit.
    Here it merely prompts the exact test.

    Parameters
    ----------
    eta0 : float
        Between 0 and 1: each target rises by 2·eta0 times its positive error.
    tol : float
        Ask for a proof once no positive error exceeds this share of the largest error.
    max_iter : int
    fit_intercept : bool

    Attributes
    ----------
    stop_reason_ : {"separated", "not_separable", "max_iter"}
    conflict_ : Conflict or None
        The proof of "not_separable".

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3], [4], [30]], [0, 0, 0, 1, 1, 1]
    >>> HoKashyap().fit(X, y).score(X, y)
    1.0
    """

    _allowed = {"eta0": number("between 0 and 1", lambda v: 0 < v < 1)}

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
        vectors, reasons, steps, conflicts = zip(
            *(self._run(solver, data, k) for k in data.positives)
        )
        self._set_weights(list(vectors))
        self.conflict_ = list(conflicts) if len(conflicts) > 1 else conflicts[0]
        self._set_stop(list(reasons), max(steps))

    def _run(
        self, solver: LeastSquares, data: TrainingData, positive: int
    ) -> tuple[Array, str, int, Conflict | None]:
        steps, asked = ho_kashyap(solver, data.signs(positive), self.eta0), False
        for step, (w, separates, share) in zip(range(1, self.max_iter + 1), steps):
            if separates:
                return w, "separated", step, None
            if not asked and (share <= self.tol or step == self.max_iter):
                rows = counted_rows(data.source(), positive, self.fit_intercept, solver.weights > 0)
                asked, conflict = True, decide(rows, Budget()).conflict
                if conflict:
                    data.warn_if_rounded(conflict)
                    return w, "not_separable", step, conflict
        return w, "max_iter", step, None
