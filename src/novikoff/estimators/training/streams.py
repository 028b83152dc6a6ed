"""Learners for an open stream, which keep spare columns so that a new feature costs little."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from novikoff.core.compiled.primitives import frozen
from novikoff.core.types import Array
from novikoff.estimators.training.cells import Cells
from novikoff.estimators.training.columns import part_of, put_back
from novikoff.estimators.training.incremental import Prepared
from novikoff.estimators.training.settings import Settings
from novikoff.estimators.training.state import (
    classes_with,
    starting_models,
    weigh_classes,
    with_new_class,
)
from novikoff.perceptron.compiled.rule import learn_row
from novikoff.perceptron.linear_machine import LinearMachine
from novikoff.perceptron.online import Examples, Models, OverflowInTraining
from novikoff.reading.coding.arrays import encode_labels, missing_labels

FIRST_ROW = np.zeros(1, dtype=np.int64)
PLAIN_LABELS = str, int, np.integer, np.bool_  # which need no check


class RowLearner(Protocol):
    classes: Array

    def resize(self, width: int) -> None: ...

    def learn(self, cells: Cells, label: Any, weight: float) -> None:
        """A new label is a new class. A call that fails changes nothing."""

    def scores(self, cells: Cells) -> Array:
        """One for each class; or with two classes perhaps only one, positive for the second."""


def check_label(label: Any) -> None:
    if np.ndim(label) or not isinstance(label, Hashable):
        raise ValueError(f"The label {label!r} is not one value; give text or a number.")
    if missing_labels(np.array([label]))[0]:
        raise ValueError(f"The row has no label (y is {label}); skip it, or label it.")


@dataclass
class Stream:
    learner: RowLearner
    index: dict[Any, int] | None  # the features' columns, if they have names
    width: int
    room: int  # the learner's columns, of which the rest are spare
    parameters: tuple[object, ...]  # of the estimator, when the learner was made

    def learn(self, cells: Cells, label: Any, weight: float) -> None:
        if not isinstance(label, PLAIN_LABELS):
            check_label(label)
        width = self.width + len(cells.new_names)
        if width > self.room:
            self.learner.resize(2 * width)
            self.room = 2 * width
        self.learner.learn(cells, label, weight)
        if self.index is not None:
            self.index.update(zip(cells.new_names, range(self.width, width)))
        self.width = width


def _codes(classes: Array) -> dict[Any, int]:
    return {label: code for code, label in enumerate(classes.tolist())}


def _first_class(label: Any) -> Array:
    return encode_labels(np.array([label]))[0]


class MachineLearner:
    def __init__(self, classes: Array, machine: LinearMachine) -> None:
        self.classes, self.machine, self.codes = classes, machine, _codes(classes)

    def resize(self, width: int) -> None:
        self.machine = self.machine.resized(width)

    def learn(self, cells: Cells, label: Any, weight: float) -> None:
        classes, machine, codes = self.classes, self.machine, self.codes
        if label not in codes:
            classes = classes_with(classes, label) if len(classes) else _first_class(label)
            codes = _codes(classes)
            places = np.delete(np.arange(len(classes)), codes[label])
            machine = machine.reshaped(len(machine.W), len(classes), places)
        if weight and len(classes) > 1:
            ends = np.array([0, len(cells.columns)], dtype=np.uint32)
            values = cells.values.astype(machine.W.dtype, copy=False)
            row = frozen(values), frozen(cells.columns.view(np.uint32)), frozen(ends)
            code, weights = np.array([codes[label]], dtype=np.int32), np.array([weight])
            machine.present(row, frozen(code), frozen(weights), FIRST_ROW)
        self.classes, self.machine, self.codes = classes, machine, codes

    def scores(self, cells: Cells) -> Array:
        W, intercepts = self.machine.weights(cells.columns)
        return np.asarray(cells.values @ W + intercepts)


def resized_models(models: Models, width: int, average: bool) -> Models:
    """A copy that is cut, or padded with zeros."""
    new = Models.zeros([0] * len(models.W), width, models.W.dtype, average)
    for target, source in ((new.W, models.W), (new.lagged, models.lagged)):
        target[:, : source.shape[1]] = source[:, :width]
    return Models(models.records.copy(), new.W, new.lagged)


class PerceptronLearner:
    def __init__(self, classes: Array, models: Models, settings: Settings) -> None:
        self.classes, self.models, self.settings = classes, models, settings
        self.prepared = Prepared.of(settings, classes, None, models.W)
        self.t = 1.0  # one more than the rows presented

    @classmethod
    def blank(cls, settings: Settings) -> "PerceptronLearner":
        return cls(np.empty(0), starting_models(1, 0, np.float64, settings.average), settings)

    def resize(self, width: int) -> None:
        self.models = resized_models(self.models, width, self.settings.average)

    def _with_class(self, label: Any) -> "PerceptronLearner":
        settings = self.settings
        if len(self.classes):
            classes, models = with_new_class(self.classes, self.models, label, settings.average)
        else:
            classes, models = _first_class(label), self.models.copy()
        weigh_classes(models, classes, settings.class_weight, counts=None)
        return PerceptronLearner(classes, models, settings)

    def present(self, cells: Cells, code: int, weight: float) -> None:
        models = self.models
        if self.settings.penalty:  # which shrinks every weight
            row = np.zeros((1, models.W.shape[1]), dtype=models.W.dtype)
            row[0, cells.columns] = cells.values
            examples = Examples(row, np.array([code], dtype=np.int32), frozen(np.array([weight])))
            self.models = self.prepared.after_pass(models, examples, None)
            return
        order = np.argsort(cells.columns)  # so that the sums are those of a whole row
        columns, row = cells.columns[order], cells.values[None, order].astype(models.W.dtype)
        part, rule = part_of(models, columns), self.prepared.rule.copy()
        rule["eta"] *= weight
        intercepts = part.records["intercept"].copy()
        if learn_row(row, code, rule, part.records, part.W, part.lagged, intercepts) < 0:
            raise OverflowInTraining()
        put_back(part, models, columns)

    def learn(self, cells: Cells, label: Any, weight: float) -> None:
        learner = self if label in self.prepared.codes else self._with_class(label)
        if weight:
            learner.present(cells, learner.prepared.codes[label], weight)
            self.t += 1
        self.classes, self.models, self.prepared = learner.classes, learner.models, learner.prepared

    def scores(self, cells: Cells) -> Array:
        part = part_of(self.models, cells.columns)
        W, intercepts = part.W, part.records["intercept"]
        if self.settings.average:
            W, intercepts = part.averaged()
        return np.asarray(W @ cells.values + intercepts)
