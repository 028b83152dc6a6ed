"""Scores for rows that the learner has not seen. Evaluation, calibration and C all rest on them."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold

from novikoff.core.budget import report_progress
from novikoff.core.rows.block import Block, cell_count
from novikoff.core.threads import thread_map
from novikoff.core.types import Array, Matrix
from novikoff.estimators.base import Classifier
from novikoff.estimators.multiclass import MulticlassPerceptron
from novikoff.estimators.training.machines import stopping_early, without_proofs
from novikoff.models.calibration import Calibration, Leaning, by_class, calibrate
from novikoff.models.early_stopping import hinge_sums, mean_hinge
from novikoff.models.evaluation import Evaluation, Method
from novikoff.perceptron.linear_machine import LinearMachine

# Work is the cells times the classes, of which an epoch takes about 10⁹ a second.
MOST_FOR_FIVE_FOLDS, MOST_FOR_THREE_FOLDS = 2e7, 4e8
LEAST_LARGE = 20_000  # rows; fewer would leave one part too small to judge by
PART, MOST_IN_PART = 0.1, 50_000
CS: tuple[float, ...] = (1.0, 0.1, 0.01, 0.001)
TWO_CS = (1.0, 0.03)
LEAST_FOR_C, LEAST_FOR_ALL_CS = 50, 200  # rows; few cannot tell close values apart
CLEARLY_WORSE = 1.03  # times the least log loss, past which no smaller C is tried
LEAST_GAIN = 0.25  # in log likelihood, for which a smaller C is taken
WORST_LOSS = 12  # that one row may add, when values of C are compared
MOST_COPIED = 2**22  # cells
MOST_CALIBRATING = 2**21  # scores


@dataclass(frozen=True)
class Split:
    """Rows that have the same fold are held out together. Those of fold -1 never are."""

    folds: Array
    method: Method
    Cs: tuple[float, ...] = ()  # that are worth trying


def stratified_folds(codes: Array, n_folds: int) -> Array | None:
    """None if no class has two rows."""
    n_folds = min(n_folds, int(np.bincount(codes).max()))
    if n_folds < 2:
        return None
    folds = np.empty(len(codes), dtype=np.intp)
    splitter = StratifiedKFold(n_folds, shuffle=True, random_state=0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # of a class with fewer rows than folds
        for k, (_, held) in enumerate(splitter.split(codes, codes)):
            folds[held] = k
    return folds


def split_for(X: Matrix, codes: Array, every_row: bool = False) -> Split | None:
    work = cell_count(X) * np.count_nonzero(np.bincount(codes))
    is_large = work > MOST_FOR_THREE_FOLDS and len(codes) >= LEAST_LARGE
    if is_large and not every_row:
        folds = stratified_folds(codes, round(max(1 / PART, len(codes) / MOST_IN_PART)))
        return None if folds is None else Split(np.where(folds == 0, 0, -1), Method.part)
    Cs = CS if len(codes) >= LEAST_FOR_ALL_CS else TWO_CS
    if is_large or len(codes) < LEAST_FOR_C:
        Cs = ()
    folds = stratified_folds(codes, 5 if work <= MOST_FOR_FIVE_FOLDS else 3)
    return None if folds is None else Split(folds, Method.folds, Cs)


@dataclass(frozen=True)
class HeldOut:
    rows: Array  # which these are, among those that were split
    codes: Array
    scores: Array  # a column for each class
    is_known: Array  # whether the row's class had other rows, for the learner to know it by
    method: Method
    n_folds: int = 1
    n_epochs: int = 0  # after which the part stopped improving; 0 if nobody watched

    def take(self, indices: Array) -> "HeldOut":
        parts = (self.rows, self.codes, self.scores, self.is_known)
        rows, codes, scores, is_known = (part[indices] for part in parts)
        return replace(self, rows=rows, codes=codes, scores=scores, is_known=is_known)

    def calibration(self, leaning: Leaning) -> Calibration:
        usable = np.flatnonzero(self.is_known)
        if len(usable) * self.scores.shape[1] > MOST_CALIBRATING:
            most = MOST_CALIBRATING // self.scores.shape[1]
            usable = np.random.default_rng(0).choice(usable, most, replace=False)
        return calibrate(self.scores[usable], self.codes[usable], leaning)

    def log_loss(self, leaning: Leaning) -> float:
        """Under its own calibration, and so only for comparing."""
        calibration, known = self.calibration(leaning), self.take(self.is_known)
        logs = calibration.log_probabilities(calibration.shifted(known.scores))
        losses = np.minimum(-logs[np.arange(len(logs)), known.codes], WORST_LOSS)
        return float(losses.sum() / max(1, len(logs)))


def scores_of_all_classes(estimator: Classifier, X: Matrix, n_classes: int) -> Array:
    """A class that the estimator has not met ranks below all the others."""
    own = by_class(estimator.decision_function(X))
    if own.shape[1] == n_classes:
        return own
    scores = np.repeat(own.min(axis=1, keepdims=True) - (own.std() or 1), n_classes, axis=1)
    scores[:, estimator.classes_] = own
    return scores


def clone_for_part(estimator: Classifier, n_classes: int) -> Classifier:
    """A part may lack a class that `class_weight` names. That is no error if it names them all."""
    learner: Classifier = clone(estimator)
    if isinstance(given := learner.get_params().get("class_weight"), dict):
        learner.set_params(class_weight=dict.fromkeys(range(n_classes), 1.0) | given)
    return learner


def _fitted_on(rows: Array, learner: Classifier, X: Matrix, codes: Array) -> Classifier:
    """Weights of 0 spare a copy of large data, where they act as if the rows were gone."""
    can_skip = isinstance(learner, MulticlassPerceptron) and not learner.class_weight
    has_every_class = len(np.unique(codes[rows])) == len(np.unique(codes))
    if not (can_skip and has_every_class and cell_count(X) > MOST_COPIED):
        return learner.fit(X[rows], codes[rows])
    return learner.fit(X, codes, sample_weight=np.bincount(rows, minlength=len(codes)))


def held_out_scores(
    estimator: Classifier, X: Matrix, codes: Array, n_classes: int, split: Split
) -> HeldOut:
    rows = np.flatnonzero(split.folds >= 0)
    scores, is_known = np.zeros((len(rows), n_classes)), np.zeros(len(rows), dtype=bool)
    n_folds = split.folds.max() + 1
    for fold in range(n_folds):
        report_progress(f"fold {fold + 1} of {n_folds}")
        others, held = np.flatnonzero(split.folds != fold), split.folds[rows] == fold
        present = np.unique(codes[others])
        if len(present) < 2:
            scores[np.ix_(held, present)] = 1
            continue
        with warnings.catch_warnings(), without_proofs():
            warnings.simplefilter("ignore")  # the last fit, on all the rows, speaks for itself
            learner = _fitted_on(others, clone_for_part(estimator, n_classes), X, codes)
        scores[held] = scores_of_all_classes(learner, X[rows[held]], n_classes)
        is_known[held] = np.isin(codes[rows[held]], present)
    return HeldOut(rows, codes[rows], scores, is_known, split.method, int(n_folds))


def part_with_early_stop(
    estimator: Classifier, X: Matrix, codes: Array, n_classes: int, split: Split
) -> HeldOut:
    """`held_out_scores` for one part, which also says how many epochs were worth making."""
    part = Block(X, codes, range(len(codes))).take(np.flatnonzero(split.folds == 0))
    present, losses = np.unique(codes[split.folds != 0]), []

    def loss(machine: LinearMachine) -> float:
        losses.append(mean_hinge([hinge_sums(part, machine, present)]))
        return losses[-1]

    with stopping_early(loss):
        held_out = held_out_scores(estimator, X, codes, n_classes, split)
    return replace(held_out, n_epochs=len(losses))


def best_C(
    estimator: Classifier, X: Matrix, codes: Array, split: Split, leaning: Leaning
) -> tuple[float, HeldOut]:
    """The one whose scores have the least log loss. Smaller steps suit noisier labels."""
    least, best = np.inf, None
    for C in split.Cs:
        learner = clone(estimator).set_params(C=C)
        held_out = held_out_scores(learner, X, codes, len(leaning.weights), split)
        loss = held_out.log_loss(leaning)
        if best is None or loss < least - LEAST_GAIN / len(codes):
            least, best = loss, (C, held_out)
        elif loss > CLEARLY_WORSE * least:
            break
    assert best is not None
    return best


@dataclass(frozen=True)
class Judged:
    """Held-out rows, each under a calibration that was fitted without it."""

    held_out: HeldOut
    predicted: Array
    log_probabilities: Array

    @classmethod
    def of(cls, held_out: HeldOut, leaning: Leaning) -> "Judged":
        predicted, logs = np.zeros_like(held_out.codes), np.zeros_like(held_out.scores)
        # Within each class in turn, so that every part has the classes in the same shares.
        parts = np.argsort(np.argsort(held_out.codes, kind="stable")) % 5
        calibrations = thread_map(
            lambda k: held_out.take(parts != k).calibration(leaning), range(5)
        )
        for part, calibration in enumerate(calibrations):
            scores = calibration.shifted(held_out.scores[parts == part])
            predicted[parts == part] = scores.argmax(axis=1)
            logs[parts == part] = calibration.log_probabilities(scores)
        return cls(held_out, predicted, logs)

    def evaluation(self, labels: tuple[Any, ...]) -> Evaluation:
        codes = self.held_out.codes
        own = self.log_probabilities[np.arange(len(codes)), codes]
        return Evaluation.of(labels, codes, self.predicted, own, self.held_out.method)
