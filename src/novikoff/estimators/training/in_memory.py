"""The perceptron's training rows, when they are all in memory."""

from collections.abc import Iterator

import numpy as np

from novikoff.core.rows.block import cell_count, is_dense
from novikoff.core.rows.constraints import Constraints
from novikoff.core.types import Array
from novikoff.estimators.training.data import TrainingData, counted_rows
from novikoff.estimators.training.order import epoch_permutation, validation_split
from novikoff.estimators.training.scores import count_errors, linear_scores, row_weights
from novikoff.perceptron.epochs import Group, compiled_epochs, epochs
from novikoff.perceptron.online import Examples, Order
from novikoff.perceptron.orders import shuffled
from novikoff.perceptron.perceptrons import Perceptrons, Weights
from novikoff.perceptron.records import Record
from novikoff.perceptron.settings import Settings
from novikoff.perceptron.stopping import Errors

CACHED_CELLS = 2**20  # data this small is cheap to read once for each class
MOST_ORDERED_ROWS = 2**22  # over all the groups, each of which keeps its own order
MANY_CLASSES = 4  # from which sparse rows score all the models together
LEAST_SHARE = 16  # of such models, for a thread to have a group of its own


def _order_and_split(settings: Settings, data: TrainingData) -> tuple[Array | None, Array | None]:
    """The permutation of each epoch, and a flag for each row that is held out."""
    n_rows = len(data.codes)
    if not settings.early_stopping:
        return epoch_permutation(n_rows, settings.shuffle, settings.random_state), None
    held_out, seed = validation_split(
        data.codes, data.n_classes, settings.validation_fraction, settings.random_state
    )
    if not data.full_weights[held_out].any():
        raise ValueError("The sample weights of the validation set are all zero.")
    permutation = shuffled(n_rows, seed) if settings.shuffle else None
    return permutation, held_out


class RowsInMemory:
    """Implements `TrainingRows`."""

    def __init__(self, settings: Settings, data: TrainingData) -> None:
        self.settings = settings
        self.data = data
        self.permutation, self.held_out = _order_and_split(settings, data)
        self.source = data.source()
        self.n_rows = len(data.codes)
        self.cells = cell_count(data.X)  # the values that one epoch reads
        self._is_plain = settings.penalty is None and self.held_out is None

    @property
    def weight_order(self) -> Order:
        """The layout of W that its epochs need. Column by column, the sweep is interleaved."""
        is_many_on_sparse = self.data.n_classes >= MANY_CLASSES and not is_dense(self.data.X)
        return "F" if self._is_plain and is_many_on_sparse else "C"

    def epochs(self, perceptrons: Perceptrons, active: Array) -> dict[Group, Iterator[bool]]:
        """Between them, the groups hold each active model once."""
        examples = Examples(self.data.X, self.data.codes, self.data.weights)
        parts = np.array_split(active, self._n_groups(active))
        groups = [Group(perceptrons, part) for part in parts]
        if self._is_plain and not perceptrons.interleaved:
            return {group: compiled_epochs(group, examples, self.permutation) for group in groups}
        return {group: epochs(group, examples, self.permutation, self.held_out) for group in groups}

    def _n_groups(self, active: Array) -> int:
        if not self._is_plain:
            return len(active)
        if self.weight_order == "F":
            return max(1, min(self.settings.threads(), len(active) // LEAST_SHARE))
        if self.cells <= CACHED_CELLS and self.n_rows * len(active) <= MOST_ORDERED_ROWS:
            return len(active)
        return min(self.settings.threads(), len(active))

    def _trained_on(self) -> Examples:
        """The rows that are held out have no weight."""
        weights = self.data.weights
        if self.held_out is not None:
            weights = np.where(self.held_out, 0.0, self.data.full_weights)
        return Examples(self.data.X, self.data.codes, weights)

    def errors(self, record: Record, weights: Weights) -> Errors:
        return count_errors(self._trained_on(), record, weights, self.settings.update_margin)

    def constraints(self, record: Record) -> Constraints:
        """Whether the rows that the model trains on are separable, as a question for a proof."""
        keep = row_weights(self._trained_on(), record) > 0
        return counted_rows(self.source, int(record["positive"]), self.settings.fit_intercept, keep)

    def validation_score(self, record: Record, weights: Weights) -> float | None:
        data, held_out = self.data, self.held_out
        if held_out is None:
            return None
        scores = linear_scores(data.X, weights.coef[None], np.array([weights.intercept]))[:, 0]
        right = (scores > 0) == (data.codes == record["positive"])
        return float(np.average(right[held_out], weights=data.full_weights[held_out]))
