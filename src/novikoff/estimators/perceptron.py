"""Rosenblatt's perceptron, as a replacement for scikit-learn's."""

from dataclasses import fields, replace
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from novikoff.core.rows.block import check_finite
from novikoff.core.types import Array, Matrix
from novikoff.estimators.base import LINEAR, RUN, Labels, Rows, per_class
from novikoff.estimators.open_stream import StreamClassifier
from novikoff.estimators.stored import State
from novikoff.estimators.training import parameters as allow
from novikoff.estimators.training.cells import Cells, Features
from novikoff.estimators.training.columns import columns_worth_keeping, narrowed, widened
from novikoff.estimators.training.data import TrainingData, positive_classes, sample_weights
from novikoff.estimators.training.expect import expect, expect_indices, require
from novikoff.estimators.training.in_blocks import BlockData, RowsInBlocks
from novikoff.estimators.training.in_memory import RowsInMemory
from novikoff.estimators.training.incremental import (
    PerceptronLearner,
    check_works_online,
    online_parameters,
)
from novikoff.estimators.training.notices import warn_by_class
from novikoff.estimators.training.order import epoch_permutation
from novikoff.estimators.training.outcome import Outcome, fit_models
from novikoff.estimators.training.scores import linear_scores
from novikoff.estimators.training.state import (
    Start,
    restarted_models,
    starting_models,
    weigh_classes,
)
from novikoff.estimators.training.streams import NO_CLASSES
from novikoff.perceptron.online import Examples, Models
from novikoff.perceptron.settings import ClassWeight, LearningRate, PenaltyName, Seed, Settings
from novikoff.reading.coding.arrays import is_dask
from novikoff.separable.prove.conflict import Conflict

# The fields of each model's record that training needs in order to go on.
STORED_RECORDS = ("intercept", "lagged_intercept", "positive", "updates", "seen")


@allow.allows(
    penalty=allow.one_of("l2", "l1", "elasticnet", None),
    alpha=allow.NON_NEGATIVE,
    l1_ratio=allow.number("a number from 0 to 1", lambda v: 0 <= v <= 1),
    tol=allow.NON_NEGATIVE | allow.one_of("auto", None),
    verbose=allow.WHOLE | allow.FLAG,
    n_jobs=allow.NONE | allow.number("a whole number", lambda v: v != 0, Integral),
    early_stopping=allow.FLAG,
    validation_fraction=allow.FRACTION,
    n_iter_no_change=allow.COUNT,
    class_weight=allow.one_of("balanced", None) | allow.WEIGHTS,
    warm_start=allow.FLAG,
    pocket=allow.FLAG,
    intercept_scaling=allow.POSITIVE,
)
class Perceptron(StreamClassifier[PerceptronLearner]):
    """The perceptron, with scikit-learn's interface and weights, and a proof of why it stopped.

    A row is a mistake when y·(w·x + b) ≤ `update_margin`, and then w moves toward y·x.

    Parameters
    ----------
    penalty : {"l2", "l1", "elasticnet"} or None, default=None
        Shrink the weights after each row: in proportion, toward exact zeros, or both.
    alpha : float, default=0.0001
        The strength of the penalty, if there is one.
    l1_ratio : float, default=0.15
        The share of L1 in the elastic net, from 0 to 1.
    fit_intercept : bool, default=True
        Whether to learn a constant term. If not, the hyperplane passes through the origin.
    max_iter : int, default=1000
        The most epochs that `fit` makes.
    tol : "auto", float or None, default="auto"
        "auto" stops at the first clean epoch. If progress stalls it asks whether the data is
        separable, and goes on only if so. A number stops after `n_iter_no_change` epochs in a row
        that lower the best mean loss by less than it, and None runs all `max_iter` epochs. On
        dense float64 input, those two give scikit-learn's weights bit for bit.
    shuffle : bool, default=True
        Whether each epoch takes the rows in a new order.
    verbose : int, default=0
        Above 0, print the number of updates in each epoch.
    eta0 : float, default=1.0
        The step: a mistake adds eta0·y·x to the weights.
    n_jobs : int or None, default=None
        Threads across classes. None and -1 use every core. The result is the same.
    random_state : int, RandomState or None, default=0
        The seed of the shuffling and of the validation split. None draws one from NumPy's global
        generator.
    early_stopping : bool, default=False
        Hold some rows out, and judge progress by the accuracy on those, not by the loss.
    validation_fraction : float, default=0.1
        The share of each class that `early_stopping` holds out, between 0 and 1.
    n_iter_no_change : int, default=5
        How many epochs in a row without progress make a stall.
    class_weight : dict, "balanced" or None, default=None
        A factor on the steps of each class, by label; 1 for a class that is not named. "balanced"
        uses n_rows / (n_classes · the rows of the class).
    warm_start : bool, default=False
        Whether `fit` starts from the last weights, not from zero.
    update_margin : float, default=0.0
        Update on rows up to this score, not only on wrong ones.
    average : bool, default=False
        Predict with the mean of the weights after each row.
    pocket : bool, default=False
        Keep the weights of the epoch that ended with the fewest training errors.
    learning_rate : {"constant", "inverse"}, default="constant"
        With "inverse" the k-th update takes the step eta0 / k.
    intercept_scaling : float, default=1.0
        The constant that is appended to each row. The intercept moves by its square times the step.

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
        The weights: one row for two classes, and else one for each class against the rest.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        The constant term of each score.
    stop_reason_ : {"separated", "not_separable", "no_improvement", "max_iter"}
        Why training ended. With more than two classes, an array with an entry for each.
    n_updates_ : int or ndarray of shape (n_classes,)
        The mistakes that moved the weights.
    conflict_ : Conflict or None
        Rows that prove the data inseparable, if "auto" found some. With more than two classes, a
        list with an entry for each.
    n_iter_ : int
        The epochs of the last call, for the class that took the most.
    t_ : float
        One more than the number of rows presented, over all the epochs.
    classes_ : ndarray of shape (n_classes,)
        The labels, in order. With two, the second is the positive side.
    n_features_in_ : int
        The number of columns in training.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names. Present only if training had names that are all text.

    See Also
    --------
    MulticlassPerceptron : More accurate on noisy data and on many classes.
    mistake_bound : How many updates this can take.
    trace : Each update of a run.

    References
    ----------
    * F. Rosenblatt (1958). The perceptron: a probabilistic model for information storage and
      organization in the brain. *Psychological Review* 65(6), 386–408.
    * A. B. J. Novikoff (1962). On convergence proofs on perceptrons. *Symposium on the
      Mathematical Theory of Automata* 12, 615–622.
    * S. I. Gallant (1990). Perceptron-based learning algorithms. *IEEE Transactions on Neural
      Networks* 1(2), 179–191. For `pocket`.
    * R. McDonald, K. Hall and G. Mann (2010). Distributed training strategies for the structured
      perceptron. *NAACL*. For training on Dask.

    Examples
    --------
    >>> square = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> Perceptron().fit(square, [1, 1, 1, 0]).stop_reason_
    'separated'
    >>> Perceptron().fit(square, [0, 1, 1, 0]).conflict_.rows
    [0, 1, 2, 3]
    """

    _dtypes = [np.float64, np.float32]
    _stored = (*LINEAR, *RUN, "n_updates_", "t_", "conflict_")
    conflict_: Conflict | list[Conflict | None] | None
    t_: float

    def __init__(
        self,
        *,
        penalty: PenaltyName | None = None,
        alpha: float = 0.0001,
        l1_ratio: float = 0.15,
        fit_intercept: bool = True,
        max_iter: int = 1000,
        tol: float | Literal["auto"] | None = "auto",
        shuffle: bool = True,
        verbose: int = 0,
        eta0: float = 1.0,
        n_jobs: int | None = None,
        random_state: Seed = 0,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 5,
        class_weight: ClassWeight = None,
        warm_start: bool = False,
        update_margin: float = 0.0,
        average: bool = False,
        pocket: bool = False,
        learning_rate: LearningRate = "constant",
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

    def _settings(self) -> Settings:
        return Settings(**{field.name: getattr(self, field.name) for field in fields(Settings)})

    # All the rows at once

    def fit(  # type: ignore[override]
        self,
        X: Rows,
        y: Labels,
        coef_init: ArrayLike | None = None,
        intercept_init: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Train from zero, from the given weights, or with `warm_start` from the last ones.

        A call that fails leaves the estimator as it was.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array or frame} of shape (n_rows, n_features)
            The training rows, all finite. float32 stays float32. On Dask, the blocks train side by
            side and their weights are mixed after each epoch.
        y : array-like of shape (n_rows,)
            The label of each row. There must be at least two classes.
        coef_init : array-like of the shape of `coef_`, default=None
            The weights to start from.
        intercept_init : array-like of the shape of `intercept_`, default=None
            The intercepts to start from.
        sample_weight : array-like of shape (n_rows,), default=None
            A factor of 0 or more on each row's step. None gives every row 1. Not for Dask input.

        Returns
        -------
        self
            The fitted estimator.
        """
        if self.warm_start and hasattr(self, "coef_"):
            coef_init = self.coef_ if coef_init is None else coef_init
            intercept_init = self.intercept_ if intercept_init is None else intercept_init
        start = Start(coef_init, intercept_init)
        if is_dask(X):
            X = BlockData.of_dask(X, y, sample_weight)
        with self._all_or_nothing():
            if isinstance(X, BlockData):
                outcome = self._train_in_blocks(X, start)
            else:
                outcome = self._train_in_memory(self._training_data(X, y, sample_weight), start)
            self._set_outcome(outcome)
        warn_by_class(self.classes_, outcome.notices)
        return self

    def _train_in_memory(self, data: TrainingData, start: Start) -> Outcome:
        columns = columns_worth_keeping(data.X) if start.coef is None else None
        if columns is None:
            outcome = self._train_on(data, start)
        else:
            outcome = self._train_on(replace(data, X=narrowed(data.X, columns)), start)
            outcome = replace(outcome, models=widened(outcome.models, columns, data.X.shape[1]))
        for conflict in outcome.conflicts:
            data.warn_if_rounded(conflict)
        return outcome

    def _train_on(self, data: TrainingData, start: Start) -> Outcome:
        settings, X = self._settings(), data.X
        rows = RowsInMemory(settings, data)
        models = starting_models(
            data.n_classes, X.shape[1], X.dtype, self.average, start, rows.weight_order
        )
        if self.class_weight:
            weigh_classes(models, self.classes_, self.class_weight, np.bincount(data.codes))
        return fit_models(settings, rows, models)

    def _train_in_blocks(self, data: BlockData, start: Start) -> Outcome:
        self._meet_blocks(data)
        settings, source = self._settings(), data.source
        n_classes = len(data.classes)
        models = starting_models(n_classes, source.n_features, data.dtype, self.average, start)
        weigh_classes(models, self.classes_, self.class_weight, source.class_counts)
        return fit_models(settings, RowsInBlocks(settings, source), models, data.checkpoint)

    def _set_outcome(self, outcome: Outcome) -> None:
        models = outcome.models
        self._keep(PerceptronLearner(self.classes_, self._features(), models, self._settings()))
        self._publish()
        self.n_updates_ = per_class(models.records["updates"])
        self.n_iter_ = int(models.records["epochs"].max())
        self.t_ = 1.0 + self.n_iter_ * outcome.n_rows
        self.stop_reason_ = per_class(outcome.reasons)
        self.conflict_ = outcome.conflicts if len(outcome.conflicts) > 1 else outcome.conflicts[0]

    # A batch or a row at a time. These calls take microseconds, so they skip what checks they can.

    def partial_fit(
        self,
        X: Rows,
        y: Labels,
        classes: Labels | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Make one pass over a batch, from the present weights.

        A call that fails leaves the estimator as it was.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The rows of the batch.
        y : array-like of shape (n_rows,)
            Their labels.
        classes : array-like of shape (n_classes,), default=None
            Every label that may ever come. The first call needs it.
        sample_weight : array-like of shape (n_rows,), default=None
            A factor of 0 or more on each row's step. None gives every row 1.

        Returns
        -------
        self
            The updated estimator.
        """
        if "classes_" in vars(self):
            self._declare_classes(classes)
            learner = self._ready_learner(may_change_coef=True)
            if learner.room > learner.features.width:  # a batch has no spare columns
                learner.resize(learner.features.width)
            if not _is_plain(X, learner):
                X, _ = self._training_matrix(X, reset=False, dtype=learner.models.W.dtype)
            return self._learn_batch(learner, X, y, sample_weight)
        with self._all_or_nothing():
            X, _ = self._training_matrix(X, reset=True)
            self._declare_classes(classes)
            allow.check_parameters(self)
            models = starting_models(len(self.classes_), X.shape[1], X.dtype, self.average)
            learner = self._online_learner(self.classes_, self._features(), models)
            return self._learn_batch(learner, X, y, sample_weight)

    def _learn_batch(
        self, learner: PerceptronLearner, X: Matrix, y: Labels, sample_weight: ArrayLike | None
    ) -> Self:
        codes = self._codes(y, X.shape[0], learner.codes)
        weights = sample_weights(sample_weight, len(codes), allow_all_zero=True)
        if len(weights) and not weights.any():
            check_finite(X)
        else:
            # Even one row draws from a RandomState, or later orders would not be scikit-learn's.
            order = epoch_permutation(len(codes), self.shuffle, self.random_state)
            learner.learn_batch(Examples(X, codes, weights), order)
        self._keep(learner)
        self._count(learner)
        return self

    def _online_parameters(self) -> tuple[object, ...]:
        parameters: tuple[object, ...] = online_parameters(self)
        return parameters

    def _online_learner(
        self, classes: Array, features: Features, models: Models, t: float = 1.0
    ) -> PerceptronLearner:
        settings = self._settings()
        check_works_online(settings)
        if len(classes):
            weigh_classes(models, classes, self.class_weight, counts=None)
        parameters = self._online_parameters()
        return PerceptronLearner(classes, features, models, settings, t, parameters=parameters)

    def _first_learner(self, first_row: Any) -> PerceptronLearner:
        features = Features.before(first_row)
        if not features.width and features.index is None:
            raise ValueError("x has no features; give at least one.")
        is_single = isinstance(first_row, np.ndarray) and first_row.dtype == np.float32
        dtype = np.float32 if is_single else np.float64
        models = starting_models(1, features.width, dtype, self.average)
        return self._online_learner(NO_CLASSES, features, models)

    def _resumed_learner(self) -> PerceptronLearner:
        if self._learner.settings.average != self.average or self._weights_were_set():
            models = restarted_models(
                self._learner.models, self.coef_, self.intercept_, self.average
            )
        else:
            models = self._learner.models.copy()
        return self._online_learner(self.classes_, self._features(), models, self.t_)

    def _keep(self, learner: PerceptronLearner) -> None:
        super()._keep(learner)
        n_models, reasons = len(learner.models.W), vars(self).get("stop_reason_", ())
        if n_models != (1 if isinstance(reasons, str) else len(reasons)):
            self.stop_reason_ = per_class(["max_iter"] * n_models)
            self.conflict_ = None if n_models == 1 else [None] * n_models

    def _count(self, learner: PerceptronLearner) -> None:
        updates = learner.models.records["updates"]
        self.n_updates_ = updates.item() if len(updates) == 1 else updates.copy()
        self.t_ = learner.t
        self.n_iter_ = 1

    def _deciding_scores(self, cells: Cells, W: Array, intercepts: Array) -> Array:
        """Near ties are summed as `predict` and training sum them."""
        if not len(cells.columns):
            return intercepts
        order = np.argsort(cells.columns)
        row = np.ascontiguousarray(cells.values[None, order])
        return np.asarray(linear_scores(row, W[:, order], intercepts)[0])

    # The stored state

    def _state(self) -> State:
        state = super()._state()
        if "_learner" not in vars(self):
            return state
        models = self._learner.models
        records = {f"run_{name}": models.records[name].copy() for name in STORED_RECORDS}
        return state | records | {"run_weights": models.W, "run_lagged": models.lagged}

    def _set_state(self, state: State) -> None:
        super()._set_state(state)
        if "run_weights" not in state:
            return
        W, lagged = state["run_weights"], np.asarray(state["run_lagged"], dtype=np.float64)
        records = Models.zeros([0] * len(W), 0, W.dtype).records
        for name in STORED_RECORDS:
            records[name] = state[f"run_{name}"]
        # The parameter may have been set since these weights were learnt.
        settings = replace(self._settings(), average=bool(lagged.size) if W.size else self.average)
        features = Features(W.shape[1], vars(self).get("feature_names_in_"))
        models = Models(records, W, lagged)
        self._learner = PerceptronLearner(self.classes_, features, models, settings)
        self._publish()

    def _check_state(self, state: State) -> None:
        super()._check_state(state)
        n_models, width = state["coef"].shape
        expect(state["run_weights"], (n_models, width))
        expect(state["run_lagged"], (n_models, width if state["run_lagged"].size else 0))
        for name in ("run_intercept", "run_lagged_intercept"):
            expect(state[name], (n_models,))
        for name in ("run_positive", "run_updates", "run_seen"):
            expect_indices(state[name], n_models)
        positives = positive_classes(len(state["classes"]))
        require(state["run_positive"].tolist() == positives, "run_positive")


def _is_plain(X: Rows, learner: PerceptronLearner) -> bool:
    """Whether X needs none of scikit-learn's checks and conversions, which cost 100 µs."""
    W = learner.models.W
    return (
        type(X) is np.ndarray
        and X.shape[1:] == W.shape[1:]
        and X.dtype == W.dtype
        and X.flags.c_contiguous
        and X.size > 0
        and learner.features.index is None
    )
