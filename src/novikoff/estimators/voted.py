"""Freund and Schapire's voted perceptron."""

from typing import Any

import numpy as np

from novikoff._base.threads import thread_map
from novikoff._base.types import Array, Matrix
from novikoff.estimators.base import Classifier, per_class
from novikoff.estimators.scores import in_blocks
from novikoff.estimators.training_data import TrainingData, epoch_permutation
from novikoff.kernels.logged import count_votes
from novikoff.solvers.dual import products
from novikoff.solvers.logged import LoggedRule
from novikoff.solvers.online import ROW


class VotedPerceptron(Classifier):
    """Every weight vector of a run votes, with the number of rows for which it stood.

    The model keeps the rows that caused updates, not the vectors, and predicts in blocks of
    bounded memory. A score is the balance of the votes, from −1 to 1.

    Parameters
    ----------
    max_iter : int
        The epochs. After a clean one, the last vector collects the votes of the rest.
    shuffle, random_state, fit_intercept
        As in `Perceptron`.

    Attributes
    ----------
    votes_ : list of arrays
        For each two-class model, the votes of the vector after each update.
    support_, support_vectors_
        The rows that caused an update.
    stop_reason_ : {"separated", "max_iter"}
    n_updates_ : int

    Examples
    --------
    >>> VotedPerceptron().fit([[-2], [-1], [1], [3]], [0, 0, 1, 1]).predict([[2]]).tolist()
    [1]
    """

    def __init__(
        self,
        *,
        max_iter: int = 10,
        shuffle: bool = True,
        random_state: Any = 0,
        fit_intercept: bool = True,
    ) -> None:
        self.max_iter = max_iter
        self.shuffle = shuffle
        self.random_state = random_state
        self.fit_intercept = fit_intercept

    def _run(self, X: Matrix, steps: Array, permutation: Array | None) -> tuple[Array, Array, str]:
        """The row and the date of each update, and the reason to stop."""
        rule = LoggedRule(X, steps, np.zeros(X.shape[1] + 1), self.fit_intercept)
        order, rows, dates, reason = np.arange(len(steps), dtype=ROW), [], [], "max_iter"
        for epoch in range(self.max_iter):
            order = order if permutation is None else order[permutation]
            places = [updates.indices for updates in rule.epoch(order)]
            if not places:
                reason = "separated"
                break
            rows += [order[part] for part in places]
            dates += [epoch * len(order) + part for part in places]
        return np.concatenate(rows), np.concatenate(dates), reason

    def _fit(self, data: TrainingData) -> None:
        n_rows = len(data.codes)
        permutation = epoch_permutation(n_rows, self.shuffle, self.random_state)
        steps = [data.signs(k) * data.full_weights for k in data.positives]
        rows, dates, reasons = zip(*(self._run(data.X, step, permutation) for step in steps))
        self.support_ = np.unique(np.concatenate(rows)).astype(np.int64)
        self.support_vectors_ = data.X[self.support_]
        self.votes_ = [np.diff(d, append=self.max_iter * n_rows) for d in dates]
        self._columns = [np.searchsorted(self.support_, r).astype(ROW) for r in rows]
        self._steps = [step[r] for step, r in zip(steps, rows)]
        self.n_updates_ = per_class([len(r) for r in rows])
        self._set_stop(list(reasons), self.max_iter, warn=False)

    def _scores(self, X: Matrix) -> Array:
        def score(block: Matrix) -> Array:
            inner = (
                np.ascontiguousarray(products(block, self.support_vectors_)) + self.fit_intercept
            )
            out = np.empty((len(self.votes_), len(inner)))

            def vote(rows: slice) -> None:
                for m, log in enumerate(zip(self._columns, self._steps, self.votes_)):
                    count_votes(inner[rows], *log, out[m, rows])

            thread_map(vote, [slice(len(inner) // 2), slice(len(inner) // 2, None)])
            return out.T / [votes.sum() for votes in self.votes_]

        return in_blocks(score, X, len(self.support_))
