"""Freund and Schapire's voted perceptron."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from novikoff.core.threads import thread_map
from novikoff.core.types import Array, Matrix
from novikoff.estimators.base import COMMON, RUN, SUPPORT, Classifier, per_class, stored_model_count
from novikoff.estimators.stored import State
from novikoff.estimators.training.data import TrainingData
from novikoff.estimators.training.expect import check_support, expect, expect_indices, require
from novikoff.estimators.training.order import epoch_permutation
from novikoff.estimators.training.scores import in_blocks
from novikoff.perceptron.dual import products
from novikoff.perceptron.logged import LoggedRule, count_votes
from novikoff.perceptron.loop import train
from novikoff.perceptron.orders import ROW, all_rows, orders
from novikoff.perceptron.settings import Seed
from novikoff.perceptron.stopping import StopReason, until_clean


class Run(NamedTuple):
    """The arrays have an entry for each update."""

    positions: Array  # of its row
    steps: Array  # what it added of that row
    dates: Array  # how many rows were presented before it
    reason: StopReason


class VotedPerceptron(Classifier):
    """Every weight vector of a run votes, with the number of rows for which it stood.

    The model keeps the rows that caused updates, not the vectors, and predicts in blocks of
    bounded memory. A score is the balance of the votes, from −1 to 1.

    Parameters
    ----------
    max_iter : int, default=10
        The epochs. After a clean one, the last vector collects the votes of the rest.
    shuffle : bool, default=True
        Whether each epoch takes the rows in a new order.
    random_state : int, RandomState or None, default=0
        The seed of that order. None draws one from NumPy's global generator.
    fit_intercept : bool, default=True
        Whether to learn a constant term. If not, the hyperplane passes through the origin.

    Attributes
    ----------
    votes_ : list of ndarray
        For each two-class model, the votes of the vector after each update.
    support_ : ndarray of shape (n_support,)
        The positions of the training rows that caused an update.
    support_vectors_ : {ndarray, sparse matrix} of shape (n_support, n_features)
        Those rows.
    stop_reason_ : {"separated", "max_iter"}
        Whether some epoch was clean. With more than two classes, an array with an entry for each.
    n_updates_ : int or ndarray of shape (n_classes,)
        The mistakes, each of which made a new vector.
    n_iter_ : int
        The epochs that were voted over, which is always `max_iter`.
    classes_ : ndarray of shape (n_classes,)
        The labels, in order. With two, the second is the positive side.
    n_features_in_ : int
        The number of columns in training.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names. Present only if training had names that are all text.

    See Also
    --------
    Perceptron : With `average=True`, nearly as steady, in one vector of weights.

    References
    ----------
    * Y. Freund and R. E. Schapire (1999). Large margin classification using the perceptron
      algorithm. *Machine Learning* 37(3), 277–296.

    Examples
    --------
    >>> VotedPerceptron().fit([[-2], [-1], [1], [3]], [0, 0, 1, 1]).predict([[2]]).tolist()
    [1]
    """

    _stored = (*COMMON, *RUN, *SUPPORT, "votes_", "n_updates_", "_columns", "_steps")

    def __init__(
        self,
        *,
        max_iter: int = 10,
        shuffle: bool = True,
        random_state: Seed = 0,
        fit_intercept: bool = True,
    ) -> None:
        self.max_iter = max_iter
        self.shuffle = shuffle
        self.random_state = random_state
        self.fit_intercept = fit_intercept

    def _check_state(self, state: State) -> None:
        super()._check_state(state)
        n_models = stored_model_count(state)
        check_support(state, n_models, is_precomputed=False)
        logs = zip(range(n_models), state["columns"], state["steps"], state["votes"], strict=True)
        for _, columns, steps, votes in logs:
            expect_indices(columns, len(steps), limit=len(state["support"]))
            expect(steps, (len(steps),), "f")
            expect_indices(votes, len(steps))
            require(columns.dtype == ROW, "columns")
            require(votes.dtype.isnative and votes.sum() > 0, "votes")

    def _fit(self, data: TrainingData) -> None:
        n_rows = len(data.codes)
        permutation = epoch_permutation(n_rows, self.shuffle, self.random_state)
        runs = [self._run(data, positive, permutation) for positive in data.positives]
        self.support_ = np.unique(np.concatenate([run.positions for run in runs])).astype(np.int64)
        self.support_vectors_ = data.X[self.support_]
        self.votes_ = [np.diff(run.dates, append=self.max_iter * n_rows) for run in runs]
        # Each update, as an index into the support and a step.
        self._columns = [np.searchsorted(self.support_, run.positions).astype(ROW) for run in runs]
        self._steps = [run.steps for run in runs]
        self.n_updates_ = per_class([len(run.steps) for run in runs])
        self._set_stop([run.reason for run in runs], self.max_iter, quietly=True)

    def _run(self, data: TrainingData, positive: int, permutation: Array | None) -> Run:
        steps = data.signs(positive) * data.full_weights
        rule = LoggedRule(data.X, steps, np.zeros(data.X.shape[1] + 1), self.fit_intercept)
        positions, dates = [], []

        def epochs() -> Iterator[int]:
            for done, order in enumerate(orders(all_rows(len(steps)), permutation)):
                n_updates = 0
                for updates in rule.epoch(order):
                    positions.append(order[updates.indices])
                    dates.append(done * len(order) + updates.indices)
                    n_updates += len(updates.indices)
                yield n_updates

        ending = train(epochs(), self.max_iter, until_clean)
        updated = np.concatenate(positions)
        return Run(updated, steps[updated], np.concatenate(dates), ending.reason)

    def _scores(self, X: Matrix) -> Array:
        return in_blocks(self._block_scores, X, len(self.support_))

    def _block_scores(self, block: Matrix) -> Array:
        inner = np.ascontiguousarray(products(block, self.support_vectors_)) + self.fit_intercept
        balances = np.empty((len(self.votes_), len(inner)))

        def vote(rows: slice) -> None:
            for m, votes in enumerate(self.votes_):
                count_votes(inner[rows], self._columns[m], self._steps[m], votes, balances[m, rows])

        half = len(inner) // 2
        thread_map(vote, [slice(half), slice(half, None)])
        scores: Array = balances.T / [votes.sum() for votes in self.votes_]
        return scores
