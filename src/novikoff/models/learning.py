"""Train a learner on scaled rows in memory, and judge and calibrate it on held-out scores."""

from dataclasses import dataclass, replace

import numpy as np

from novikoff.core.types import Array, Matrix
from novikoff.estimators.base import Classifier, LinearClassifier
from novikoff.estimators.multiclass import MulticlassPerceptron
from novikoff.models.calibration import Calibration, Leaning
from novikoff.models.evaluation import Method
from novikoff.models.held_out import (
    HeldOut,
    Judged,
    best_C,
    held_out_scores,
    part_with_early_stop,
    split_for,
)
from novikoff.models.options import FitOptions
from novikoff.models.summary import Summary


@dataclass(frozen=True)
class Learned:
    """The first two are None if the rows were too few to hold any out."""

    calibration: Calibration | None = None
    judged: Judged | None = None
    chosen_C: float | None = None
    summary: Summary | None = None


def leaning_of(estimator: Classifier, class_counts: Array) -> Leaning:
    """Only the default learner's thresholds may move. Others promise things of their own."""
    given = estimator.get_params().get("class_weight") or {}
    if isinstance(given, str):  # "balanced"
        weights = 1 / np.maximum(class_counts, 1)
    else:
        weights = np.array([float(given.get(code, 1)) for code in range(len(class_counts))])
    is_default = isinstance(estimator, MulticlassPerceptron)
    may_shift = is_default and estimator.fit_intercept and estimator.average
    return Leaning(weights, may_shift, np.asarray(class_counts))


def learned_from(held_out: HeldOut, leaning: Leaning, C: float | None = None) -> Learned:
    if not held_out.is_known.any():
        return Learned()
    return Learned(held_out.calibration(leaning), Judged.of(held_out, leaning), C)


def stops_early(estimator: Classifier, options: FitOptions) -> bool:
    """Whether a held-out part may set the epochs. The loss that is watched is the learner's own."""
    is_default = isinstance(estimator, MulticlassPerceptron)
    return options.chooses_epochs and is_default and estimator.average and estimator.step == "pa"


def learn(
    estimator: Classifier, X: Matrix, codes: Array, n_classes: int, options: FitOptions
) -> Learned:
    """The estimator ends up fitted on all the rows."""
    learned = _fit_and_judge(estimator, X, codes, n_classes, options)
    if not isinstance(estimator, LinearClassifier):
        return learned
    return replace(learned, summary=Summary.of(X, codes, n_classes))


def _fit_and_judge(
    estimator: Classifier, X: Matrix, codes: Array, n_classes: int, options: FitOptions
) -> Learned:
    split = split_for(X, codes, options.every_row)
    leaning = leaning_of(estimator, np.bincount(codes, minlength=n_classes))
    has_C = leaning.may_shift and getattr(estimator, "step", None) == "pa"
    if options.chooses_C and has_C and split is not None and split.Cs:
        C, held_out = best_C(estimator, X, codes, split, leaning)
        estimator.set_params(C=C).fit(X, codes)
        return learned_from(held_out, leaning, C)
    if split is not None and split.method is Method.part and stops_early(estimator, options):
        held_out = part_with_early_stop(estimator, X, codes, n_classes, split)
        estimator.set_params(max_iter=held_out.n_epochs or estimator.max_iter).fit(X, codes)
        return learned_from(held_out, leaning)
    estimator.fit(X, codes)  # first, so that its errors are about all the rows
    if split is None:
        return Learned()
    return learned_from(held_out_scores(estimator, X, codes, n_classes, split), leaning)
