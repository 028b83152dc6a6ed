"""The perceptron's training on rows in memory."""

from typing import Any

import numpy as np

from novikoff._base.types import Array
from novikoff.estimators.scores import linear_scores
from novikoff.estimators.stopping import Errors, Training, count_errors, row_weights
from novikoff.estimators.training_data import TrainingData, counted_rows
from novikoff.rows.block import cell_count
from novikoff.rows.constraints import Constraints
from novikoff.rows.source import MemorySource
from novikoff.solvers.online import Epochs, Models
from novikoff.solvers.stepwise import Stepwise

CACHED_CELLS = 2**20  # data this small is cheap to read once for each class


class MemoryTraining(Training):
    source: MemorySource

    def __init__(
        self,
        settings: Any,
        data: TrainingData,
        models: Models,
        permutation: Array | None,
        held_out: Array | None,
    ) -> None:
        super().__init__(settings, data.source(), models)
        self.data, self.permutation, self.held_out = data, permutation, held_out
        self.cells = cell_count(data.X)

    def _runners(self) -> list[Epochs | Stepwise]:
        data, settings, everyone = self.data, self.settings, np.arange(len(self.progress))
        shared = data.X, data.codes, self.rule, self.models
        if settings.penalty or self.held_out is not None:
            rest = data.weights, self.permutation, self.held_out
            return [
                Stepwise(*shared, everyone[[m]], *rest, self.progress[m].penalty) for m in everyone
            ]
        alone = cell_count(data.X) <= CACHED_CELLS and len(data.codes) * len(everyone) <= 2**22
        groups = np.array_split(
            everyone, len(everyone) if alone else min(self._threads(), len(everyone))
        )
        return [Epochs(*shared, group, data.weights, self.permutation) for group in groups]

    @property
    def _training_weights(self) -> Array:
        return self.data.full_weights * (1 if self.held_out is None else ~self.held_out)

    def _errors(self, m: int, w: Array, intercept: float) -> Errors:
        state = self.models.records[m], self.settings.update_margin, w, intercept
        return count_errors(self.data.X, self.data.codes, self._training_weights, *state)

    def _rows(self, m: int) -> Constraints:
        record = self.models.records[m]
        keep = row_weights(self.data.codes, self._training_weights, record) > 0
        return counted_rows(self.source, int(record["positive"]), self.settings.fit_intercept, keep)

    def _stalled(self, m: int) -> bool:
        if self.held_out is None:
            return super()._stalled(m)
        progress, record, data = self.progress[m], self.models.records[m], self.data
        # Like scikit-learn, this scores the weights without a penalty's pending scale.
        scores = linear_scores(data.X, self.models.W[[m]], record["intercept"][None])[:, 0]
        right = ((scores > 0) == (data.codes == record["positive"]))[self.held_out]
        score = float(np.average(right, weights=data.full_weights[self.held_out]))
        worse = self.tol is not None and score < progress.best_score + self.tol
        progress.stalls = progress.stalls + 1 if worse else 0
        progress.best_score = max(progress.best_score, score)
        return progress.stalls >= self.settings.n_iter_no_change
