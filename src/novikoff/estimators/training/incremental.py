"""The learner that owns `Perceptron`'s weights, and takes a row or a batch at a time."""

from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import Any, Self

import numpy as np

from novikoff.core.compiled.primitives import frozen
from novikoff.core.rows.block import check_finite, is_dense
from novikoff.core.types import Array
from novikoff.estimators.training.cells import EVERY_COLUMN, Cells
from novikoff.estimators.training.columns import narrowed, part_of, put_back
from novikoff.estimators.training.state import weigh_classes, with_new_class
from novikoff.estimators.training.streams import Learner
from novikoff.perceptron.online import Examples, Models, raise_fault
from novikoff.perceptron.perceptrons import Perceptrons
from novikoff.perceptron.rule import learn_row
from novikoff.perceptron.settings import Settings

# Those that bear on a single row's update.
online_parameters = attrgetter(
    "penalty",
    "alpha",
    "l1_ratio",
    "fit_intercept",
    "eta0",
    "class_weight",
    "early_stopping",
    "update_margin",
    "average",
    "pocket",
    "learning_rate",
    "intercept_scaling",
)


def check_works_online(settings: Settings) -> None:
    needs_all_rows = {
        "early_stopping": settings.early_stopping,
        "pocket": settings.pocket,
        "class_weight='balanced'": settings.class_weight == "balanced",
    }
    for name, wanted in needs_all_rows.items():
        if wanted:
            raise ValueError(f"{name} needs all the rows at once, so it works only in fit.")


@dataclass(eq=False)
class PerceptronLearner(Learner):
    models: Models
    settings: Settings  # of which only the `online_parameters` are kept up to date
    t: float = 1.0  # one more than the rows presented

    @cached_property
    def rule(self) -> Array:
        return self.settings.rule()

    @property
    def room(self) -> int:
        return int(self.models.W.shape[1])

    def resize(self, room: int) -> None:
        old = self.models
        new = Models.zeros([0] * len(old.W), room, old.W.dtype, self.settings.average)
        for target, source in ((new.W, old.W), (new.lagged, old.lagged)):
            target[:, : source.shape[1]] = source[:, :room]
        self.models = Models(old.records.copy(), new.W, new.lagged)

    def with_class(self, label: Any) -> Self:
        classes, models = with_new_class(self.classes, self.models, label, self.settings.average)
        weigh_classes(models, classes, self.settings.class_weight, counts=None)
        return replace(self, classes=classes, models=models)

    def weights(self) -> tuple[Array, Array]:
        """Unless averaged, `coef_` is the very array that the rule updates."""
        W, intercepts = self._predicting(self.models)
        dtype = self.models.W.dtype
        return W.astype(dtype, copy=False), intercepts.astype(dtype)

    def weights_at(self, columns: Array) -> tuple[Array, Array]:
        return self._predicting(part_of(self.models, columns))

    def _predicting(self, models: Models) -> tuple[Array, Array]:
        if self.settings.average:
            return models.averaged()
        return models.W, models.records["intercept"]

    # A row

    def read(self, x: Any) -> Cells:
        """A whole row is left whole, which spares picking its weights out."""
        row = self.features.whole_row(x)
        if row is None or len(row) != self.models.W.shape[1]:
            return super().read(x)
        return Cells(EVERY_COLUMN, row, [])

    def learn(self, cells: Cells, code: int, weight: float) -> None:
        columns, values = cells.columns, cells.values
        if not weight:
            check_finite(values[None])
            return
        if self.settings.penalty:  # which shrinks every weight
            row = np.zeros((1, self.room), dtype=self.models.W.dtype)
            row[0, columns] = values
            examples = Examples(row, np.array([code], dtype=np.int32), frozen(np.array([weight])))
            self.models = self._after_pass(self.models, examples)
        elif columns is EVERY_COLUMN:
            self._update(self.models, values, code, weight)
        else:
            order = np.argsort(columns)  # so that the sums are those of a whole row
            part = part_of(self.models, columns[order])
            self._update(part, values[order], code, weight)
            put_back(part, self.models, columns[order])
        self.t += 1

    def _update(self, models: Models, values: Array, code: int, weight: float) -> None:
        """In place: `learn_row` checks everything before it changes anything."""
        row, rule = values[None], self.rule
        if row.itemsize != models.W.itemsize:
            row = row.astype(models.W.dtype)
        if weight != 1:
            rule = rule.copy()
            rule["eta"] *= weight
        if not learn_row(row, code, rule, models.records, models.W, models.lagged):
            raise_fault(row, 0)

    # A batch

    def learn_batch(self, examples: Examples, order: Array | None) -> None:
        """One pass, in place. A call that fails changes nothing."""
        X, codes = examples.X, examples.codes
        is_one_row = len(codes) == 1 and not self.settings.penalty
        if is_one_row and not is_dense(X):  # at the cost of its own cells
            part = part_of(self.models, X.indices)
            narrow = examples._replace(X=narrowed(X, X.indices))
            put_back(self._after_pass(part, narrow), self.models, X.indices)
        elif is_one_row and not len(examples.weights):
            self._update(self.models, X[0], int(codes[0]), 1.0)
        else:
            self.models = self._after_pass(self.models, examples, order)
        self.t += len(codes)

    def _after_pass(self, models: Models, examples: Examples, order: Array | None = None) -> Models:
        """New models, so that a failure changes nothing."""
        models = models.copy()
        if order is None:
            order = np.arange(len(examples.codes))
        perceptrons = Perceptrons(self.rule, models, self.settings.penalties(models))
        perceptrons.present(examples, order, active=np.arange(len(models.W)))
        perceptrons.settle()
        models.check_finite()
        return models
