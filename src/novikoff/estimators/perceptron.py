"""Rosenblatt's perceptron, as a replacement for scikit-learn's."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils import check_random_state

from novikoff._base.types import Array
from novikoff._base.words import quoted
from novikoff.estimators import parameters as allow
from novikoff.estimators.base import per_class, warn_unconverged
from novikoff.estimators.in_memory import MemoryTraining
from novikoff.estimators.incremental import IncrementalPerceptron
from novikoff.estimators.parted import Checkpoint, PartedTraining
from novikoff.estimators.stopping import Training
from novikoff.estimators.training_data import (
    TrainingData,
    epoch_permutation,
    positive_classes,
    shuffle_seed,
)
from novikoff.rows.inputs import as_source
from novikoff.rows.parted import PartedSource
from novikoff.rows.tasks import classes_present
from novikoff.solvers.online import Models, shuffled
from novikoff.tables.arrays import is_dask


class Perceptron(IncrementalPerceptron):
    """The perceptron, with scikit-learn's interface and weights, and a proof of why it stopped.

    A row is a mistake when y·(w·x + b) ≤ `update_margin`, and then w moves toward y·x.

    Parameters
    ----------
    tol : "auto", float or None
        "auto" stops at the first clean epoch. If progress stalls it asks whether the data is
        separable, and goes on only if so. A number or None stops as scikit-learn does, and on
        dense float64 input gives its weights bit for bit.
    update_margin : float
        Update on rows up to this score, not only on wrong ones.
    average : bool
        Predict with the mean of the weights after each row.
    pocket : bool
        Keep the weights of the epoch that ended with the fewest training errors.
    learning_rate : {"constant", "inverse"}
        With "inverse" the k-th update takes the step eta0 / k.
    intercept_scaling : float
        The constant that is appended to each row.
    n_jobs : int, optional
        Threads across classes; by default, every core. The result is the same.
    penalty, alpha, l1_ratio, fit_intercept, max_iter, shuffle, verbose, eta0, random_state
        As in `sklearn.linear_model.Perceptron`.
    early_stopping, validation_fraction, n_iter_no_change, class_weight, warm_start
        Likewise.

    Attributes
    ----------
    stop_reason_ : {"separated", "not_separable", "no_improvement", "max_iter"}
        This and the next two hold one entry a class if there are more than two.
    n_updates_ : int
    conflict_ : Conflict or None
        Rows that prove the data inseparable, if "auto" found some.
    coef_, intercept_, classes_, n_iter_, t_, n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> square = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> Perceptron().fit(square, [1, 1, 1, 0]).stop_reason_
    'separated'
    >>> Perceptron().fit(square, [0, 1, 1, 0]).conflict_.rows
    [0, 1, 2, 3]
    """

    _allowed = {
        "penalty": allow.one_of("l2", "l1", "elasticnet", None),
        "alpha": allow.NON_NEGATIVE,
        "l1_ratio": allow.number("a number from 0 to 1", lambda v: 0 <= v <= 1),
        "tol": allow.NON_NEGATIVE | allow.one_of("auto", None),
        "verbose": allow.WHOLE | allow.FLAG,
        "n_jobs": allow.NONE | allow.number("a whole number", lambda v: v != 0, Integral),
        "early_stopping": allow.FLAG,
        "validation_fraction": allow.number("between 0 and 1", lambda v: 0 < v < 1),
        "n_iter_no_change": allow.COUNT,
        "class_weight": allow.one_of("balanced", None)
        | allow.Allowed("a dict", lambda v: isinstance(v, dict)),
        "warm_start": allow.FLAG,
        "pocket": allow.FLAG,
        "intercept_scaling": allow.POSITIVE,
    }

    def __init__(
        self,
        *,
        penalty: str | None = None,
        alpha: float = 0.0001,
        l1_ratio: float = 0.15,
        fit_intercept: bool = True,
        max_iter: int = 1000,
        tol: float | str | None = "auto",
        shuffle: bool = True,
        verbose: int = 0,
        eta0: float = 1.0,
        n_jobs: int | None = None,
        random_state: Any = 0,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 5,
        class_weight: dict[Any, float] | str | None = None,
        warm_start: bool = False,
        update_margin: float = 0.0,
        average: bool = False,
        pocket: bool = False,
        learning_rate: str = "constant",
        intercept_scaling: float = 1.0,
    ) -> None:
        self.penalty = penalty
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter
        self.tol = tol
        self.shuffle = shuffle
        self.verbose = verbose
        self.eta0 = eta0
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.class_weight = class_weight
        self.warm_start = warm_start
        self.update_margin = update_margin
        self.average = average
        self.pocket = pocket
        self.learning_rate = learning_rate
        self.intercept_scaling = intercept_scaling

    def fit(  # type: ignore[override]
        self, X: Any, y: Any, coef_init: Any = None, intercept_init: Any = None,
        sample_weight: Any = None,
    ) -> Self:  # fmt: skip
        """Train from zero, from the given weights, or with `warm_start` from the last ones.

        On a Dask array or frame, the blocks train side by side and their weights are mixed.
        """
        with self._all_or_nothing():
            if self.warm_start and hasattr(self, "coef_"):
                coef_init = self.coef_ if coef_init is None else coef_init
                intercept_init = self.intercept_ if intercept_init is None else intercept_init
            if is_dask(X):
                if sample_weight is not None:
                    raise ValueError("sample_weight has no distributed form; use class_weight.")
                return self._fit_dask(X, y, (coef_init, intercept_init))
            data = self._training_data(X, y, sample_weight)
            models = self._start(data.X.dtype, coef_init, intercept_init)
            self._weigh_classes(models, np.bincount(data.codes) if self.class_weight else None)
            training = MemoryTraining(self, data, models, *self._order_and_split(data))
            warning = self._train(training, len(data.codes))
            for run in training.progress:
                if run.verdict:
                    data.warn_if_rounded(run.verdict.conflict)
        return self._warned(warning)

    def _warned(self, warning: str) -> Self:
        if warning:
            warn_unconverged(warning)
        return self

    def _fit_dask(self, X: Any, y: Any, start: tuple[Any, Any]) -> Self:
        source: Any = as_source(X, y)
        self.__dict__.pop("feature_names_in_", None)
        if columns := source.schema.columns:
            if text := [column.name for column in columns if column.kind != "number"]:
                raise ValueError(f"Column {quoted(text[0])} is not numbers; code it first.")
            if all(isinstance(name, str) for name in X.columns):
                self.feature_names_in_ = np.array(X.columns, dtype=object)
        dtype = np.float32 if getattr(X, "dtype", None) == np.float32 else np.float64
        return self._fit_parted(source, np.array(source.schema.classes), dtype, start)

    def _fit_parted(
        self, source: PartedSource, classes: Array, dtype: Any = np.float64,
        start: tuple[Any, Any] = (None, None), checkpoint: Checkpoint | None = None,
    ) -> Self:  # fmt: skip
        allow.check_parameters(self, self._allowed)
        classes_present(source)
        self.classes_ = self._labels(classes, len(classes))[0]
        self.n_features_in_ = source.n_features
        models, counts = self._start(dtype, *start), source.class_counts
        self._weigh_classes(models, counts)
        seed = shuffle_seed(self.random_state) if self.shuffle else None
        training = PartedTraining(self, source, models, seed, checkpoint)
        return self._warned(self._train(training, int(counts.sum())))

    def _start(self, dtype: Any, coef: Any, intercept: Any) -> Models:
        positives = positive_classes(len(self.classes_))
        models = Models.zeros(positives, self.n_features_in_, dtype, bool(self.average))
        starts = (
            ("coef_init", coef, models.W),
            ("intercept_init", intercept, models.records["intercept"]),
        )
        for name, given, place in starts:
            if given is None:
                continue
            values = np.asarray(given.toarray() if sparse.issparse(given) else given, dtype=dtype)
            if values.shape != place.shape and (len(positives) > 1 or values.size != place.size):
                raise ValueError(f"{name} has shape {values.shape}; this data needs {place.shape}.")
            if not np.isfinite(values).all():
                raise ValueError(f"{name} holds NaN or infinity.")
            place[:] = values.reshape(place.shape)
        return models

    def _train(self, training: Training, n_rows: int) -> str:
        """Run, and set the fitted attributes. Returns the warning that is due, if any."""
        training.run()
        models, runs = training.models, training.progress
        warnings = [training.warning(m) for m in range(len(runs))]
        for m, run in enumerate(runs):
            if run.pocket:
                models.W[m], models.records["intercept"][m] = run.pocket
        self._publish(models)
        self._prepared = None
        self.n_iter_ = int(models.records["epochs"].max())
        self.t_ = 1.0 + self.n_iter_ * n_rows
        self.stop_reason_ = per_class([run.reason for run in runs])
        conflicts = [run.verdict.conflict if run.verdict else None for run in runs]
        self.conflict_ = conflicts if len(runs) > 1 else conflicts[0]
        named = (f"Class {quoted(c)}: {w}" for c, w in zip(self.classes_, warnings) if w)
        return "\n".join(named) if len(runs) > 1 else warnings[0] or ""

    def _order_and_split(self, data: TrainingData) -> tuple[Array | None, Array | None]:
        """The permutation of each epoch and the rows held out, drawn in scikit-learn's order."""
        n_rows = len(data.codes)
        if not self.early_stopping:
            return epoch_permutation(n_rows, self.shuffle, self.random_state), None
        from sklearn.model_selection import StratifiedShuffleSplit

        generator = check_random_state(self.random_state)
        if data.n_classes == 2:
            generator.randint(1, 2**31 - 1)
        splitter = StratifiedShuffleSplit(
            test_size=self.validation_fraction, random_state=self.random_state
        )
        held_out = np.zeros(n_rows, dtype=bool)
        held_out[next(splitter.split(data.codes, data.codes))[1]] = True
        if not data.full_weights[held_out].any():
            raise ValueError("The sample weights of the validation set are all zero.")
        seed = generator.randint(2**31 - 1)
        return (shuffled(n_rows, seed) if self.shuffle else None), held_out
