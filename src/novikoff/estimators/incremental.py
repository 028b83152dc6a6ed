"""The perceptron's online use: a batch or a single row at a time, at little cost a call."""

import struct
from dataclasses import dataclass
from operator import attrgetter, itemgetter
from typing import Any, Self

import numpy as np

from novikoff._base.types import Array, Matrix
from novikoff._base.words import listing, quoted
from novikoff.estimators.base import per_class
from novikoff.estimators.parameters import check_parameters
from novikoff.estimators.perceptron_state import PerceptronState
from novikoff.estimators.training_data import epoch_permutation, positive_classes, sample_weights
from novikoff.kernels.perceptron import learn_row
from novikoff.rows.block import check_finite
from novikoff.solvers.online import UNWEIGHTED, Models, raise_fault, sweep_once
from novikoff.tables.arrays import encode_labels

_SETTINGS = attrgetter(
    "penalty", "alpha", "l1_ratio", "fit_intercept", "eta0", "class_weight", "early_stopping",
    "update_margin", "average", "pocket", "learning_rate", "intercept_scaling",
)  # fmt: skip


@dataclass(frozen=True)
class Prepared:
    """What one call may take over from the last, while parameters and weights stay the same."""

    settings: tuple[Any, ...]
    rule: Array
    codes: dict[Any, int]
    by_name: Any  # takes the features out of a dict, in order
    layout: struct.Struct  # of one row

    def packed(self, x: Any) -> Array | None:
        """A dict of just the right numbers as a row, in half the time that NumPy takes."""
        if type(x) is not dict or self.layout.format != f"{len(x)}d":
            return None
        try:
            return np.ndarray((1, len(x)), np.float64, self.layout.pack(*self.by_name(x)))
        except (KeyError, TypeError, struct.error):
            return None


class IncrementalPerceptron(PerceptronState):
    _prepared: Prepared | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in super().__getstate__().items() if k != "_prepared"}

    def _ready(self) -> Prepared:
        prepared = self._prepared
        if prepared and prepared.settings == _SETTINGS(self) and self._is_published():
            return prepared
        check_parameters(self, self._allowed)
        for refused, wanted in (
            ("early_stopping", self.early_stopping),
            ("pocket", self.pocket),
            ("class_weight='balanced'", self.class_weight == "balanced"),
        ):
            if wanted:
                raise ValueError(f"{refused} needs all the rows at once, so it works only in fit.")
        self._adopt_weights()
        self._weigh_classes(self._models, None)
        self._prepared = Prepared(
            _SETTINGS(self),
            self._rule(),
            {label: code for code, label in enumerate(self.classes_.tolist())},
            itemgetter(*self.feature_names_in_) if "feature_names_in_" in self.__dict__ else None,
            struct.Struct(f"{self._models.W.shape[1]}{self._models.W.dtype.char}"),
        )
        return self._prepared

    def _begin(self, classes: Array, width: int, dtype: Any) -> None:
        self.classes_, self.t_, self.n_iter_ = classes, 1.0, 1
        positives = positive_classes(len(classes))
        self._publish(Models.zeros(positives, width, dtype, bool(self.average)))
        self.stop_reason_ = per_class(["max_iter"] * len(positives))
        self.conflict_ = None if len(positives) == 1 else [None] * len(positives)

    def _is_plain(self, X: Any) -> bool:
        """Whether X needs none of scikit-learn's checks and conversions, which cost 100 µs."""
        W = self._models.W
        return (
            type(X) is np.ndarray
            and X.shape[1:] == W.shape[1:]
            and X.dtype == W.dtype
            and X.flags.c_contiguous
            and X.size > 0
            and "feature_names_in_" not in self.__dict__
        )

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Make one pass over a batch. The first call needs `classes`, every label that may come."""
        with self._all_or_nothing():
            fitted = "classes_" in self.__dict__
            if not fitted:
                X, _ = self._training_matrix(X, reset=True)
            self._declare_classes(classes)
            if not fitted:
                self._begin(self.classes_, X.shape[1], X.dtype)
            prepared = self._ready()
            if fitted and not self._is_plain(X):
                X, _ = self._training_matrix(X, reset=False, dtype=self._models.W.dtype)
            codes = self._codes(y, X.shape[0], prepared.codes)
            weights = sample_weights(sample_weight, len(codes), allow_all_zero=True)
            if len(weights) and not weights.any():
                check_finite(X)
            else:
                self._pass(X, codes, weights, prepared.rule)
        return self

    def _pass(
        self, X: Matrix, codes: Array, weights: Array, rule: Array, first_row: int = 0
    ) -> None:
        order = epoch_permutation(len(codes), self.shuffle, self.random_state)
        if len(codes) == 1 and not len(weights) and type(X) is np.ndarray and not self.penalty:
            self._learn_row(X, codes[0], rule)
            return
        order = np.arange(len(codes)) if order is None else order
        models = self._models.copy()
        if self.penalty is None:
            sweep_once(X, codes, weights, order, rule, models, np.arange(len(models.W)), first_row)
        for m in range(len(models.W)):
            if penalty := self._penalty(models, m):
                if fault := penalty.sweep(X, codes, weights, order, rule):
                    raise_fault(X, fault - 1, first_row)
                penalty.settle()
        models.check_finite()
        self._publish(models)
        self.t_, self.n_iter_ = self.t_ + len(codes), 1

    def _learn_row(self, x: Array, code: int, rule: Array) -> None:
        """In place: the kernel checks everything before it changes anything."""
        models = self._models
        intercepts = models.records["intercept"].copy() if self.average else self.intercept_
        updates = learn_row(x, int(code), rule, models.records, models.W, models.lagged, intercepts)
        if updates < 0:
            raise_fault(x, 0)
        self.t_, self.n_iter_ = self.t_ + 1, 1
        if self.average or (updates and len(intercepts) > 1):
            self._publish(models)
        elif updates:
            self.n_updates_ += updates

    def _by_name(self) -> Any:
        prepared = self._prepared
        return (prepared and prepared.by_name) or itemgetter(*self.feature_names_in_)

    def _row(self, x: Any) -> Array:
        W = self._models.W
        if type(x) is not np.ndarray and hasattr(x, "keys"):
            if "feature_names_in_" not in self.__dict__:
                raise ValueError("The model was fitted without feature names; pass an array.")
            try:
                values = self._by_name()(x) if len(x) == W.shape[1] else None
            except KeyError:
                values = None
            if values is None:
                odd = set(x.keys()) ^ set(self.feature_names_in_)
                raise ValueError(
                    f"x and the model differ in the features {listing(sorted(map(quoted, odd)))}; "
                    "give each feature of the first row, and no others."
                )
            x = values
        row = np.array(x, dtype=W.dtype, ndmin=2)
        if row.shape != (1, W.shape[1]):
            raise ValueError(
                f"x must be one row of {W.shape[1]} features, not of shape {np.shape(x)}."
            )
        return row

    def _add_class(self, label: Any) -> None:
        """The rule is symmetric, so a model that is negated serves the other side."""
        old, models = self.classes_.tolist(), self._models.copy()
        kinds = {type(known) for known in [*old, np.asarray(label).item()]}
        labels = np.array([*old, label], dtype=object if len(kinds) > 1 else None)
        classes = encode_labels(labels)[0]
        place = classes.tolist().index(label)
        if len(old) == 1:
            models = models.negated() if place == 1 else models
        else:
            pair = [models.negated(), models] if len(old) == 2 else [models]
            fresh = Models.zeros([0], models.W.shape[1], models.W.dtype, bool(self.average))
            models = Models.joined([*pair, fresh], np.insert(np.arange(len(old)), place, len(old)))
        t = self.t_
        self._begin(classes, models.W.shape[1], models.W.dtype)
        models.records["positive"] = self._models.records["positive"]
        self._publish(models)
        self.t_, self._prepared = t, None

    def learn_one(self, x: Any, y: Any) -> Self:
        """Learn from one row: a 1-D array, or a dict by feature name.

        The first call fixes the features. Classes are added as they come.
        """
        prepared = self._prepared
        if prepared and y in prepared.codes and not self.penalty:
            prepared = self._ready()
            row = prepared.packed(x)
            self._learn_row(self._row(x) if row is None else row, prepared.codes[y], prepared.rule)
            return self
        with self._all_or_nothing():
            if "classes_" not in self.__dict__:
                if hasattr(x, "keys"):
                    self.feature_names_in_ = np.array(list(x.keys()), dtype=object)
                if not len(x):
                    raise ValueError("x has no features; give at least one.")
                dtype = np.float32 if getattr(x, "dtype", None) == np.float32 else np.float64
                self.n_features_in_ = len(x)
                self._begin(encode_labels(np.array([y]))[0], len(x), dtype)
            if y not in self._ready().codes:
                self._add_class(y)
            prepared = self._ready()
            codes = np.array([prepared.codes[y]], dtype=np.int32)
            self._pass(self._row(x), codes, UNWEIGHTED, prepared.rule)
        return self

    def predict_one(self, x: Any) -> Any:
        """The class of one row, given as for `learn_one`; None before anything is learnt."""
        if "classes_" not in self.__dict__:
            return None
        scores = self._scores(self._row(x))[0]
        if len(scores) > 1:
            return self.classes_.item(scores.argmax())
        return self.classes_.item(-1 if scores[0] > 0 else 0)
