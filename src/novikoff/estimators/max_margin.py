"""The separator of widest geometric margin."""

import numpy as np

from novikoff._base.budget import Budget
from novikoff._base.errors import NotSeparable
from novikoff._base.types import Array
from novikoff.estimators import parameters as allow
from novikoff.estimators.base import LinearClassifier, per_class, warn_unconverged
from novikoff.estimators.scores import linear_scores
from novikoff.estimators.training_data import TrainingData, counted_rows
from novikoff.proofs.decide import Verdict, decide
from novikoff.proofs.hyperplane import SideTest
from novikoff.proofs.margin import bracket_margin
from novikoff.rows.block import dense, is_dense
from novikoff.rows.constraints import Constraints
from novikoff.solvers.hard_margin import widest_separator

Solution = tuple[Array, Array, bool]  # w, the multiplier of each row, and whether it is optimal


class MaxMarginClassifier(LinearClassifier):
    """The linear support vector machine. Its margin leaves the intercept out of the norm.

    Parameters
    ----------
    C : float or None
        None asks for the hard margin, and raises `NotSeparable`, with the conflict, if there is
        none; weights then matter only in that a weight of 0 drops a row. A number gives the soft
        margin, solved by scikit-learn's `SVC`.

    Attributes
    ----------
    geometric_margin_ : float
        1/‖coef‖: for the hard margin, the distance from the hyperplane to the nearest rows.
    support_, support_vectors_, dual_coef_
        The rows that hold the hyperplane in place; `coef_ = dual_coef_ @ support_vectors_`.
    stop_reason_ : {"converged", "precision"}
        "precision", with a warning, if floats could not find the widest separator.

    Examples
    --------
    >>> model = MaxMarginClassifier().fit([[0], [1], [4], [9]], [0, 0, 1, 1])
    >>> round(model.geometric_margin_, 9), model.support_.tolist()
    (1.5, [1, 2])
    """

    _allowed = {"C": allow.POSITIVE | allow.NONE}

    def __init__(self, *, C: float | None = None) -> None:
        self.C = C

    def _fit(self, data: TrainingData) -> None:
        weights, source = data.full_weights, data.source()
        if not all(
            weights[data.signs(k) == side].any() for k in data.positives for side in (-1, 1)
        ):
            raise ValueError("A class has only rows of weight zero; a margin needs both sides.")
        if self.C is None:
            tasks = [counted_rows(source, k, True, weights > 0) for k in data.positives]
            verdicts = [_proved_separable(data, rows) for rows in tasks]
            solutions = list(map(_hard, [data] * len(tasks), data.positives, tasks, verdicts))
        else:
            solutions = [_soft(data, k, self.C, weights) for k in data.positives]
        vectors, multipliers, optimal = zip(*solutions)
        self._set_weights(list(vectors))
        signed = np.array([m * data.signs(k) for m, k in zip(multipliers, data.positives)])
        self.support_ = np.flatnonzero(signed.any(axis=0))
        self.support_vectors_, self.dual_coef_ = data.X[self.support_], signed[:, self.support_]
        with np.errstate(divide="ignore"):
            self.geometric_margin_ = per_class(1 / np.hypot.reduce(self.coef_, axis=1, initial=0))
        self.stop_reason_ = per_class(["converged" if done else "precision" for done in optimal])
        if not all(optimal):
            warn_unconverged(
                "The data is separable, but its margin is too thin for floats to find the widest "
                "separator. novikoff.separability(X, y).hyperplane is an exact one."
            )


def _proved_separable(data: TrainingData, constraints: Constraints) -> Verdict:
    verdict = decide(constraints, Budget())
    if verdict.conflict:
        data.warn_if_rounded(verdict.conflict)
        raise NotSeparable(verdict.conflict)
    return verdict


def _soft(
    data: TrainingData, positive: int, C: float, weights: Array, tol: float = 1e-5
) -> Solution:
    from sklearn.svm import SVC

    kept = np.flatnonzero(weights)
    X = data.X[kept]
    if not is_dense(X):
        X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
    model = SVC(kernel="linear", C=C, tol=tol).fit(X, data.signs(positive)[kept], weights[kept])
    multipliers = np.zeros(len(weights))
    multipliers[kept[model.support_]] = np.abs(dense(model.dual_coef_)[0])
    return np.append(dense(model.coef_), model.intercept_), multipliers, True


def _hard(
    data: TrainingData, positive: int, constraints: Constraints, verdict: Verdict
) -> Solution:
    assert verdict.pool is not None and verdict.vector is not None
    counted, signs = data.full_weights > 0, data.signs(positive)
    if constraints.wide:  # the multipliers sum to at most 1/γ², so this soft margin is the hard one
        C = 2 / float(bracket_margin(constraints, verdict, Budget()).lower) ** 2
        return _soft(data, positive, C, counted.astype(float), tol=1e-8)
    proposal = widest_separator(constraints, verdict.pool, Budget())
    for w, optimal in ((proposal.w, True), (SideTest.of(constraints, verdict.vector).w, False)):
        if w is None or not np.isfinite(w).all():
            continue
        scores = linear_scores(data.X, w[None, :-1], np.zeros(1))[:, 0]
        low, high = scores[counted & (signs < 0)].max(), scores[counted & (signs > 0)].min()
        if high > low:  # scale it so that the nearest rows score ±1
            w = np.append(w[:-1], -(high + low) / 2) * (2 / (high - low))
            support, multipliers = proposal.pool.positions[proposal.support], np.zeros(len(signs))
            multipliers[support] = proposal.weights / proposal.weights.sum() * (w[:-1] @ w[:-1])
            tight = np.abs(signs * (data.X @ w[:-1] + w[-1]) - 1)[support].max(initial=0) < 1e-3
            return w, multipliers, optimal and bool(tight)
    return SideTest.of(constraints, verdict.vector).w, np.zeros(len(signs)), False
