"""The separator of widest geometric margin."""

import math
import warnings
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from novikoff.core.budget import Budget, report_progress
from novikoff.core.errors import NotSeparable
from novikoff.core.rows.block import dense, is_dense
from novikoff.core.rows.constraints import Constraints
from novikoff.core.types import Array, Matrix
from novikoff.estimators.base import (
    LINEAR,
    SUPPORT,
    LinearClassifier,
    per_class,
    stored_model_count,
)
from novikoff.estimators.stored import State
from novikoff.estimators.training import parameters as allow
from novikoff.estimators.training.data import TrainingData, counted_rows
from novikoff.estimators.training.expect import check_support
from novikoff.estimators.training.notices import MarginTooThin, SoftMarginUnfinished, warn
from novikoff.estimators.training.scores import linear_scores
from novikoff.separable.propose.hard_margin import widest_separator
from novikoff.separable.propose.soft_margin import SoftMargin, fits_densely, is_narrow, soft_margin
from novikoff.separable.prove.decide import decide
from novikoff.separable.prove.hyperplane import SideTest
from novikoff.separable.prove.margin import bracket_margin
from novikoff.separable.prove.verdict import Verdict

TIGHT = 1e-3  # how near to ±1 the scores of an optimum's support must be
LEAST_SVC_STEPS, SVC_STEPS_A_ROW = 200_000, 200
INFINITE = allow.Allowed("inf", lambda v: isinstance(v, float | np.floating) and v == math.inf)


class Solution(NamedTuple):
    w: Array  # with the intercept last
    multipliers: Array  # one for each row
    optimal: bool


@allow.allows(C=allow.POSITIVE | INFINITE | allow.NONE)
class MaxMarginClassifier(LinearClassifier):
    """The linear support vector machine. Its margin leaves the intercept out of the norm.

    Parameters
    ----------
    C : float or None, default=None
        None or infinity asks for the hard margin, and raises `NotSeparable`, with the conflict, if
        there is none; weights then matter only in that a weight of 0 drops a row. A finite number
        gives the soft margin, with that price on each unit of hinge loss. An interior point method
        solves it, so the columns need no scaling. Sparse rows that use over 1,000 columns go first
        to scikit-learn's `SVC`, for a bounded number of steps.

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
        The weights: one row for two classes, and else one for each class against the rest.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        The constant term of each score.
    geometric_margin_ : float or ndarray of shape (n_classes,)
        1/‖coef‖: for the hard margin, the distance from the hyperplane to the nearest rows.
    support_ : ndarray of shape (n_support,)
        The positions of the training rows that hold the hyperplane in place.
    support_vectors_ : {ndarray, sparse matrix} of shape (n_support, n_features)
        Those rows.
    dual_coef_ : ndarray of shape (1, n_support) or (n_classes, n_support)
        Their signed multipliers: `coef_ = dual_coef_ @ support_vectors_`.
    stop_reason_ : {"converged", "precision"}
        "precision", with a warning, if the solver stopped short of the optimum. With more than two
        classes, an array with an entry for each.
    classes_ : ndarray of shape (n_classes,)
        The labels, in order. With two, the second is the positive side.
    n_features_in_ : int
        The number of columns in training.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names. Present only if training had names that are all text.

    See Also
    --------
    separability : Whether there is a hard margin, with the proof.
    SquaredHingeClassifier : A smooth soft margin.

    References
    ----------
    * C. Cortes and V. Vapnik (1995). Support-vector networks. *Machine Learning* 20(3), 273–297.

    Examples
    --------
    >>> model = MaxMarginClassifier().fit([[0], [1], [4], [9]], [0, 0, 1, 1])
    >>> round(model.geometric_margin_, 9), model.support_.tolist()
    (1.5, [1, 2])
    """

    _stored = (*LINEAR, *SUPPORT, "dual_coef_", "geometric_margin_", "stop_reason_")

    def __init__(self, *, C: float | None = None) -> None:
        self.C = C

    def _check_state(self, state: State) -> None:
        super()._check_state(state)
        check_support(state, stored_model_count(state), is_precomputed=False)

    def _fit(self, data: TrainingData) -> None:
        weights = data.full_weights
        signs = np.array([data.signs(positive) for positive in data.positives])
        for own in signs:
            if not (weights[own < 0].any() and weights[own > 0].any()):
                raise ValueError("A class has only rows of weight zero; a margin needs both sides.")
        C = math.inf if self.C is None else float(self.C)
        if math.isinf(C):
            solutions = _hard_margins(data)
        else:
            solutions = [_soft(data, positive, C, weights) for positive in data.positives]

        self._set_weights([solution.w for solution in solutions])
        signed = np.array([solution.multipliers for solution in solutions]) * signs
        self.support_ = np.flatnonzero(signed.any(axis=0))
        self.support_vectors_ = data.X[self.support_]
        self.dual_coef_ = signed[:, self.support_]
        with np.errstate(divide="ignore"):
            self.geometric_margin_ = per_class(1 / np.hypot.reduce(self.coef_, axis=1, initial=0))
        reasons = ["converged" if solution.optimal else "precision" for solution in solutions]
        self.stop_reason_ = per_class(reasons)
        if "precision" in reasons:
            warn(MarginTooThin() if math.isinf(C) else SoftMarginUnfinished())


def _soft(
    data: TrainingData, positive: int, C: float, weights: Array, tol: float = 1e-5
) -> Solution:
    kept = np.flatnonzero(weights)
    X, signs, prices = data.X[kept], data.signs(positive)[kept], C * weights[kept]
    if is_dense(X) or is_narrow(X):
        found = soft_margin(X, signs, prices)
    else:
        found = _by_svc(X, signs, prices, tol)
        if not found.converged and fits_densely(X):
            found = soft_margin(X, signs, prices)
    multipliers = np.zeros(len(weights))
    multipliers[kept] = found.multipliers
    return Solution(found.w, multipliers, found.converged)


def _by_svc(X: Matrix, signs: Array, prices: Array, tol: float) -> SoftMargin:
    """Quick on wide sparse rows such as text, but its steps grow with the columns' scales."""
    from sklearn.svm import SVC

    X.indices = X.indices.astype(np.int32)  # SVC takes only 32-bit indices
    X.indptr = X.indptr.astype(np.int32)
    most_steps = max(LEAST_SVC_STEPS, SVC_STEPS_A_ROW * len(signs))
    model = SVC(kernel="linear", tol=tol, max_iter=most_steps)
    report_progress(f"LIBSVM, on {len(signs):,} sparse rows")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # we give our own
        Budget().watch(lambda: model.fit(X, signs, prices))
    multipliers = np.zeros(len(signs))
    multipliers[model.support_] = np.abs(dense(model.dual_coef_)[0])
    w = np.append(dense(model.coef_), model.intercept_)
    return SoftMargin(w, multipliers, int(model.n_iter_[0]), converged=not model.fit_status_)


def _hard_margins(data: TrainingData) -> list[Solution]:
    """Every class is proved separable before any margin is sought."""
    source, counted = data.source(), data.full_weights > 0
    proved = []
    for positive in data.positives:
        constraints = counted_rows(source, positive, fit_intercept=True, keep=counted)
        verdict = decide(constraints, Budget())
        if verdict.conflict:
            data.warn_if_rounded(verdict.conflict)
            raise NotSeparable(verdict.conflict)
        proved.append((positive, constraints, verdict))
    return [
        _hard(data, positive, constraints, verdict) for positive, constraints, verdict in proved
    ]


def _canonical(data: TrainingData, signs: Array, w: Array | None) -> Array | None:
    """w, shifted and scaled so that the nearest rows score ±1; None if it separates no floats."""
    if w is None or not np.isfinite(w).all():
        return None
    counted = data.full_weights > 0
    scores = linear_scores(data.X, w[None, :-1], np.zeros(1))[:, 0]
    low = scores[counted & (signs < 0)].max()
    high = scores[counted & (signs > 0)].min()
    if not high > low:
        return None
    canonical: Array = np.append(w[:-1], -(high + low) / 2) * (2 / (high - low))
    return canonical


def _hard(
    data: TrainingData, positive: int, constraints: Constraints, verdict: Verdict
) -> Solution:
    assert verdict.working_set is not None and verdict.vector is not None
    if constraints.wide:  # the multipliers sum to at most 1/γ², so this soft margin is the hard one
        C = 2 / float(bracket_margin(constraints, verdict, Budget()).lower) ** 2
        return _soft(data, positive, C, (data.full_weights > 0).astype(float), tol=1e-8)
    signs = data.signs(positive)
    multipliers = np.zeros(len(signs))
    proposal = widest_separator(constraints, verdict.working_set, Budget())
    w = _canonical(data, signs, proposal.w)
    is_widest = w is not None
    if w is None:  # fall back on the separator of the proof
        proved = SideTest.of(constraints, verdict.vector).w
        w = _canonical(data, signs, proved)
        if w is None:
            return Solution(proved, multipliers, optimal=False)
    support = proposal.working_set.positions[proposal.support]
    multipliers[support] = proposal.weights / proposal.weights.sum() * (w[:-1] @ w[:-1])
    gaps = np.abs(signs * (data.X @ w[:-1] + w[-1]) - 1)
    return Solution(
        w, multipliers, optimal=is_widest and bool(gaps[support].max(initial=0) < TIGHT)
    )
