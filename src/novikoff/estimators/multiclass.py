"""The linear machine: one score for each class, trained together."""

from copy import copy
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from sklearn.utils import check_random_state

from novikoff.core.rows.block import check_finite, dense
from novikoff.core.types import Array
from novikoff.estimators.base import LINEAR, RUN, Labels, Rows
from novikoff.estimators.open_stream import StreamClassifier
from novikoff.estimators.stored import State
from novikoff.estimators.training import parameters as allow
from novikoff.estimators.training.cells import Features
from novikoff.estimators.training.columns import columns_worth_keeping, narrowed, spread
from novikoff.estimators.training.data import TrainingData, sample_weights
from novikoff.estimators.training.expect import expect, require
from novikoff.estimators.training.in_blocks import BlockData
from novikoff.estimators.training.machine_in_blocks import train_machine_in_blocks
from novikoff.estimators.training.machines import MachineOutcome, train_machine
from novikoff.estimators.training.notices import NotConverged, warn
from novikoff.estimators.training.order import is_grouped, shuffle_seed
from novikoff.estimators.training.state import classes_with
from novikoff.estimators.training.streams import (
    NO_CLASSES,
    MachineLearner,
    published_machine,
    weighted,
)
from novikoff.perceptron.linear_machine import LinearMachine
from novikoff.perceptron.settings import ClassWeight, Seed
from novikoff.reading.coding.arrays import is_dask
from novikoff.separable.prove.conflict import Conflict


@allow.allows(
    step=allow.one_of("pa", "constant"),
    C=allow.POSITIVE,
    class_weight=allow.one_of("balanced", None) | allow.WEIGHTS,
)
class MulticlassPerceptron(StreamClassifier[MachineLearner]):
    """The averaged argmax perceptron, for many classes and sparse features.

    A row's *lead* is its own class's score less the best rival's. An update adds a multiple of x
    to the own class's weights, and takes it from that rival's. If some linear machine gets every
    row right, `mistake_bound(X, y, multiclass=True)` bounds the mistakes.

    Parameters
    ----------
    step : {"pa", "constant"}, default="pa"
        "pa", passive-aggressive, updates on a lead below 1, by just enough to make it 1.
        "constant" updates on a lead of 0 or less, by x itself.
    C : float, default=1.0
        The largest passive-aggressive step. Lower it for noisy labels.
    average : bool, default=True
        Predict with the mean of the weights after each row. In `partial_fit` and `learn_one` the
        mean forgets, so as to follow a change: it covers about 20 rows for each class, and at
        least 100. There "pa" also moves the intercept as it would a cell of the usual size.
    max_iter : int, default=10
        The most epochs that `fit` makes. An average is usually at its best after a few, so running
        out gives a warning only if `average` is false.
    fit_intercept : bool, default=True
        Whether each score has a constant term.
    shuffle : bool, default=True
        Whether each epoch of `fit` takes the rows in a new order, and `partial_fit` mixes a batch
        that is grouped by class.
    random_state : int, RandomState or None, default=0
        The seed of the shuffling.
    class_weight : dict, "balanced" or None, default=None
        How much each class counts, by label; 1 for a class that is not named. Only ratios matter:
        against a rival that is five times as heavy, a row takes a fifth of its step. "balanced"
        weighs a class inversely to its rows, and works only in `fit`.

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
        The weights of each class. With two classes, the second's less the first's.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        The constant term of each score.
    stop_reason_ : {"separated", "not_separable", "max_iter"}
        Why training ended. "separated" says that the last weights, though perhaps not their
        average, get every row right. When the mistakes stall, a proof is sought. It ends the run,
        unless the classes have different weights.
    conflict_ : Conflict or None
        Rows that prove that no linear machine exists. A row appears once for each rival.
    n_updates_ : int
        The rows that moved the weights.
    n_mistakes_ : int
        Those of them whose lead was 0 or less.
    n_iter_ : int
        The epochs of the last call.
    classes_ : ndarray of shape (n_classes,)
        The labels, in order.
    n_features_in_ : int
        The number of columns in training.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if they had any.

    See Also
    --------
    fit : Trains this on a frame, with its coding, evaluation and probabilities.
    Perceptron : The textbook's rule, and scikit-learn's.

    References
    ----------
    * K. Crammer, O. Dekel, J. Keshet, S. Shalev-Shwartz and Y. Singer (2006). Online
      passive-aggressive algorithms. *Journal of Machine Learning Research* 7, 551–585.

    Examples
    --------
    No line parts the middle class from the rest, but the best of three scores does.

    >>> X, y = [[-1], [0], [1]], ["low", "middle", "high"]
    >>> model = MulticlassPerceptron(max_iter=100).fit(X, y)
    >>> model.stop_reason_, model.predict([[0.1]]).tolist()
    ('separated', ['middle'])
    """

    _dtypes = [np.float64, np.float32]
    _stored = (*LINEAR, *RUN, "n_updates_", "n_mistakes_", "conflict_")
    _mostly_zero = ("coef", "run_weights", "run_lagged")  # a rare feature bears on few classes
    _is_one_model = True
    conflict_: Conflict | None
    class_weight: ClassWeight = None  # for pickles that were made without it

    def __init__(
        self,
        *,
        step: Literal["pa", "constant"] = "pa",
        C: float = 1.0,
        average: bool = True,
        max_iter: int = 10,
        fit_intercept: bool = True,
        shuffle: bool = True,
        random_state: Seed = 0,
        class_weight: ClassWeight = None,
    ) -> None:
        self.step = step
        self.C = C
        self.average = average
        self.max_iter = max_iter
        self.fit_intercept = fit_intercept
        self.shuffle = shuffle
        self.random_state = random_state
        self.class_weight = class_weight

    def _with_rule(self, machine: LinearMachine, is_stream: bool = True) -> LinearMachine:
        machine.set_rule(self.C if self.step == "pa" else None, self.fit_intercept)
        machine.run["forgets"] = is_stream and self.average
        return machine

    def _set_counts(self, machine: LinearMachine) -> None:
        run = machine.run[0]
        self.n_updates_, self.n_mistakes_ = int(run["updates"]), int(run["mistakes"])

    def fit(self, X: Rows, y: Labels, sample_weight: ArrayLike | None = None) -> Self:
        """Train from zero. A call that fails leaves the estimator as it was.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array or frame} of shape (n_rows, n_features)
            The training rows, all finite. float32 stays float32. On Dask the weights travel to the
            blocks, which may be sorted by class, and no conflict is sought.
        y : array-like of shape (n_rows,)
            The label of each row. There must be at least two classes.
        sample_weight : array-like of shape (n_rows,), default=None
            A factor of 0 or more on each row's constant step, or on its `C`. Not for Dask input.

        Returns
        -------
        self
            The fitted estimator.
        """
        if is_dask(X):
            X = BlockData.of_dask(X, y, sample_weight)
        if not isinstance(X, BlockData):
            return super().fit(X, y, sample_weight)
        with self._all_or_nothing():
            self._meet_blocks(X)
            machine = self._first_machine(self.n_features_in_, X.dtype, X.source.class_counts)
            seed = shuffle_seed(self.random_state) if self.shuffle else None
            outcome = train_machine_in_blocks(machine, X, self.max_iter, seed)
            self._set_outcome(machine, published_machine(machine), outcome)
        return self

    def _first_machine(self, width: int, dtype: DTypeLike, class_counts: Array) -> LinearMachine:
        machine = LinearMachine.zeros(width, len(self.classes_), dtype, self.average)
        machine = self._with_rule(machine, is_stream=False)
        return weighted(machine, self.classes_, self.class_weight, class_counts)

    def _fit(self, data: TrainingData) -> None:
        width, columns = data.X.shape[1], columns_worth_keeping(data.X)
        narrow = data if columns is None else replace(data, X=narrowed(data.X, columns))
        random = check_random_state(self.random_state) if self.shuffle else None
        counts = np.bincount(data.codes, data.full_weights, minlength=data.n_classes)
        machine = self._first_machine(narrow.X.shape[1], data.X.dtype, counts)
        outcome = train_machine(machine, narrow, self.max_iter, random)
        coef, intercept = published_machine(machine)
        if columns is not None:
            lagged = spread(machine.lagged.T, columns, width).T if self.average else machine.lagged
            machine = replace(machine, W=spread(machine.W.T, columns, width).T, lagged=lagged)
            coef = spread(coef, columns, width)
        self._set_outcome(machine, (coef, intercept), outcome)
        data.warn_if_rounded(outcome.conflict)

    def _set_outcome(
        self, machine: LinearMachine, weights: tuple[Array, Array], outcome: MachineOutcome
    ) -> None:
        self._keep(MachineLearner(self.classes_, self._features(), machine))
        self._publish(weights)
        self._set_counts(machine)
        self.stop_reason_, self.n_iter_ = outcome.reason, outcome.n_epochs
        self.conflict_ = outcome.conflict
        if outcome.reason == "max_iter" and not self.average:
            warn(NotConverged(self.max_iter))

    def _resumed(self) -> LinearMachine:
        """A copy to go on with. If weights or `average` have been set, it starts from `coef_`."""
        were_set, machine = self._weights_were_set(), self._learner.machine
        if not were_set and machine.averages == self.average:
            return machine.resized(len(machine.W))
        fresh = LinearMachine.zeros(
            len(machine.W), len(self.classes_), machine.W.dtype, self.average
        )
        shares = [-0.5, 0.5] if len(self.classes_) == 2 else 1
        fresh.W[:], fresh.intercepts[0] = dense(self.coef_).T * shares, self.intercept_ * shares
        fresh.run["updates"], fresh.run["mistakes"] = self.n_updates_, self.n_mistakes_
        return fresh

    def partial_fit(
        self,
        X: Rows,
        y: Labels,
        classes: Labels | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Make one pass over a batch, in its order, from the present weights.

        A batch that is grouped by class is mixed first, if `shuffle` is true, or the last classes
        would undo the first. A call that fails leaves the estimator as it was.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The rows of the batch.
        y : array-like of shape (n_rows,)
            Their labels. A new one is a new class, whose weights start at zero.
        classes : array-like, default=None
            Labels to add now, though they may have no rows yet.
        sample_weight : array-like of shape (n_rows,), default=None
            A factor of 0 or more on each row's constant step, or on its `C`.

        Returns
        -------
        self
            The updated estimator.
        """
        with self._all_or_nothing():
            allow.check_parameters(self)
            if is_fitted := "classes_" in vars(self):
                machine, known = self._resumed(), self.classes_
                X, _ = self._training_matrix(X, reset=False, dtype=machine.W.dtype)
            else:
                X, _ = self._training_matrix(X, reset=True)
                machine = LinearMachine.zeros(X.shape[1], 0, X.dtype, self.average)
            labels, indices = self._labels(y, X.shape[0])
            declared = [] if classes is None else self._labels(classes, len(classes))[0].tolist()
            old = known.tolist() if is_fitted else []
            self.classes_ = classes_with(
                known if is_fitted else labels, *labels.tolist(), *declared
            )
            codes = {label: code for code, label in enumerate(self.classes_.tolist())}
            if len(codes) > len(old):
                places = np.array([codes[label] for label in old], dtype=np.intp)
                machine = machine.reshaped(X.shape[1], len(codes), places)
            check_finite(X)
            weights = sample_weights(sample_weight, X.shape[0], allow_all_zero=True)
            own = np.array([codes[label] for label in labels.tolist()], dtype=np.int32)[indices]
            machine = weighted(machine, self.classes_, self.class_weight)
            rows = machine.counted(own, weights)
            if self.shuffle and is_grouped(own[rows]):
                rows = check_random_state(self.random_state).permutation(rows)
            if len(codes) > 1:
                self._with_rule(machine).epoch(X, own, rows, weights)
            learner = MachineLearner(self.classes_, self._features(), machine)
            self._count(learner)
            self._keep(learner)
            self._publish()
        return self

    def _online_parameters(self) -> tuple[object, ...]:
        class_weight = None if self.class_weight is None else copy(self.class_weight)
        return self.step, self.C, self.average, self.fit_intercept, class_weight

    def _first_learner(self, first_row: Any) -> MachineLearner:
        features = Features.before(first_row)
        machine = LinearMachine.zeros(features.width, 0, average=self.average)
        return MachineLearner(NO_CLASSES, features, self._with_rule(machine), self.class_weight)

    def _resumed_learner(self) -> MachineLearner:
        machine = self._with_rule(self._resumed())
        return MachineLearner(self.classes_, self._features(), machine, self.class_weight)

    def _count(self, learner: MachineLearner) -> None:
        self.n_updates_, self.n_mistakes_ = learner.updates.item(), learner.mistakes.item()
        self.stop_reason_, self.n_iter_, self.conflict_ = "max_iter", 1, None

    # The stored state

    def _state(self) -> State:
        state = super()._state()
        if "_learner" not in vars(self):
            return state
        machine = self._learner.machine
        return state | {
            "run_seen": float(machine.run["seen"][0]),
            "run_log_square": float(machine.run["log_square"][0]),
            "run_averages": machine.averages,
            "run_weights": machine.W,
            "run_lagged": machine.lagged,
            "run_intercepts": machine.intercepts,
        }

    def _set_state(self, state: State) -> None:
        super()._set_state(state)
        if "run_weights" not in state:
            return
        machine = replace(
            LinearMachine.zeros(0, 0, average=state["run_averages"]),
            W=state["run_weights"],
            lagged=np.asarray(state["run_lagged"], dtype=np.float64),
            intercepts=np.asarray(state["run_intercepts"], dtype=np.float64),
        )
        run = machine.run
        run["seen"], run["log_square"] = state["run_seen"], state["run_log_square"]
        run["updates"], run["mistakes"] = self.n_updates_, self.n_mistakes_
        features = Features(len(machine.W), vars(self).get("feature_names_in_"))
        self._learner = MachineLearner(self.classes_, features, machine)
        self._publish()

    def _check_state(self, state: State) -> None:
        super()._check_state(state)
        n_classes, width = len(state["classes"]), state["n_features_in"]
        require(allow.FLAG.holds(state["run_averages"]), "run_averages")
        require(allow.NON_NEGATIVE.holds(state["run_seen"]), "run_seen")
        log_square = state["run_log_square"]
        require(allow.REAL.holds(log_square) and abs(log_square) < 709, "run_log_square")
        expect(state["run_weights"], (width, n_classes))
        expect(state["run_lagged"], (width if state["run_averages"] else 0, n_classes))
        expect(state["run_intercepts"], (2, n_classes))
