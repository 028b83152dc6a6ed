"""The perceptron's online use: a batch or a single row at a time, at little cost a call."""

import struct
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from operator import attrgetter, itemgetter
from typing import Any, TypeAlias

import numpy as np

from novikoff.core.types import Array
from novikoff.estimators.training.columns import narrowed, part_of, put_back
from novikoff.estimators.training.settings import Settings
from novikoff.perceptron.online import Examples, Models
from novikoff.perceptron.perceptrons import Perceptrons

Features: TypeAlias = Mapping[Any, float]  # one row, by the user's names
ByName: TypeAlias = Callable[[Features], Any]  # its values in order; a lone one is not in a tuple

# The parameters on which a `Prepared` depends, of a `Settings` or of an estimator.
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


@dataclass(frozen=True)
class Prepared:
    """What one call may take over from the last, while parameters and weights stay the same."""

    parameters: tuple[object, ...]  # the values of `online_parameters`
    settings: Settings  # whose other fields may be out of date
    rule: Array
    codes: dict[object, int]  # by label
    by_name: ByName | None
    layout: struct.Struct  # of one row

    @classmethod
    def of(cls, settings: Settings, classes: Array, names: Array | None, W: Array) -> "Prepared":
        return cls(
            parameters=online_parameters(settings),
            settings=settings,
            rule=settings.rule(),
            codes={label: code for code, label in enumerate(classes.tolist())},
            by_name=None if names is None or not len(names) else itemgetter(*names),
            layout=struct.Struct(f"{W.shape[1]}{W.dtype.char}"),
        )

    def packed(self, x: object) -> Array | None:
        """A dict of just the right numbers as a row, in half the time that NumPy takes."""
        if type(x) is not dict or self.by_name is None or self.layout.format != f"{len(x)}d":
            return None
        try:
            return np.ndarray((1, len(x)), np.float64, self.layout.pack(*self.by_name(x)))
        except (KeyError, TypeError, struct.error):
            return None

    def after_pass(self, models: Models, examples: Examples, order: Array | None) -> Models:
        """New models, so that a failure changes nothing."""
        models = models.copy()
        if order is None:
            order = np.arange(len(examples.codes))
        perceptrons = Perceptrons(self.rule, models, self.settings.penalties(models))
        perceptrons.present(examples, order, active=np.arange(len(models.W)))
        perceptrons.settle()
        models.check_finite()
        return models

    def learn_sparse_row(self, models: Models, row: Examples) -> None:
        """In place, at the cost of the row's own cells. There must be no penalty."""
        columns = row.X.indices
        narrow = row._replace(X=narrowed(row.X, columns))
        put_back(self.after_pass(part_of(models, columns), narrow, None), models, columns)


def is_whole_row(x: Features, names: Array | None) -> bool:
    """Whether a dict has each of the model's features, and no others."""
    return names is not None and 0 < len(names) == len(x) and all(name in x for name in names)
