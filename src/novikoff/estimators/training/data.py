"""The rows that an estimator is fitted on: their values, classes and weights."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import DataConversionWarning

from novikoff.core.compiled.primitives import frozen
from novikoff.core.rows.block import Block, dense
from novikoff.core.rows.constraints import Constraints
from novikoff.core.rows.source import MemorySource
from novikoff.core.rows.tasks import Task
from novikoff.core.schema import Schema
from novikoff.core.types import Array, Matrix
from novikoff.estimators.training.conversion import GivenColumn
from novikoff.estimators.training.notices import ConflictOfRoundedValues, warn
from novikoff.perceptron.online import UNWEIGHTED
from novikoff.separable.prove.conflict import Conflict


def positive_classes(n_classes: int) -> list[int]:
    """The positive class of each two-class model."""
    return [n_classes - 1] if n_classes <= 2 else list(range(n_classes))


@dataclass(frozen=True)
class TrainingData:
    X: Matrix
    codes: Array
    weights: Array  # empty if none were given
    n_classes: int
    given: tuple[GivenColumn, ...] = ()  # the columns that X may hold rounded

    @property
    def positives(self) -> list[int]:
        return positive_classes(self.n_classes)

    @property
    def full_weights(self) -> Array:
        return self.weights if len(self.weights) else np.ones(len(self.codes))

    def signs(self, positive: int) -> Array:
        return np.where(self.codes == positive, 1.0, -1.0)

    def source(self) -> MemorySource:
        schema = Schema(self.X.shape[1], tuple(range(self.n_classes)))
        whole = Block(self.X, self.codes, range(len(self.codes)))
        return MemorySource(whole, schema, binary=bool(self.X.dtype == np.float32))

    def warn_if_rounded(self, conflict: Conflict | None) -> None:
        """Say so if a conflict was proved only for the floats, and not for the values given."""
        if conflict is None or not self.given:
            return
        rows = dense(self.X[conflict.rows[:2]])
        if len(conflict.rows) <= 2 and (rows == rows[0]).all():
            return  # equal floats come from equal values, since collisions were refused
        decimals = self.source().decimals
        for column in self.given:
            if cell := column.first_rounded(conflict.rows, int(decimals[column.number])):
                warn(ConflictOfRoundedValues(tuple(conflict.rows), cell), DataConversionWarning)
                return


def counted_rows(
    source: MemorySource, positive: int, fit_intercept: bool, keep: Array
) -> Constraints:
    """One class against the rest, on the rows that have weight."""
    rows = Task.of(source, positive, None, bool(fit_intercept))
    return rows if keep.all() else rows.subset(keep)


def sample_weights(
    sample_weight: ArrayLike | None, n_rows: int, allow_all_zero: bool = False
) -> Array:
    """Checked and read-only; empty if none were given."""
    if sample_weight is None:
        return UNWEIGHTED
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_rows} rows.")
    valid = (weights >= 0) & (weights < np.inf)
    if not valid.all():
        position = valid.argmin()
        raise ValueError(
            f"sample_weight is {weights[position]} in row {position}; it must be finite and ≥ 0."
        )
    if not (allow_all_zero or weights.any()):
        raise ValueError("Every sample weight is zero; at least one must be positive.")
    return frozen(np.ascontiguousarray(weights))
