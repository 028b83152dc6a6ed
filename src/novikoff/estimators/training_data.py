"""The rows that an estimator is fitted on: their classes, weights and order."""

import warnings
from dataclasses import dataclass
from functools import lru_cache
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import check_random_state

from novikoff._base.types import Array, Matrix
from novikoff._base.words import listing
from novikoff.estimators.conversion import REMEDY, GivenColumn
from novikoff.kernels.primitives import frozen
from novikoff.proofs.conflict import Conflict
from novikoff.rows.block import Block, dense
from novikoff.rows.constraints import Constraints
from novikoff.rows.source import MemorySource
from novikoff.rows.tasks import Task
from novikoff.solvers.online import UNWEIGHTED, shuffled
from novikoff.tables.schema import Schema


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
        places = self.source().decimals
        for column in self.given:
            if rounded := column.first_rounded(conflict.rows, int(places[column.number])):
                warnings.warn(
                    f"The conflict among rows {listing(conflict.rows)} is about values rounded to "
                    f"floats, so the data as given may be separable: {rounded}. {REMEDY}",
                    DataConversionWarning,
                    stacklevel=2,
                )
                return


def counted_rows(
    source: MemorySource, positive: int, fit_intercept: bool, keep: Array
) -> Constraints:
    """One class against the rest, on the rows that have weight."""
    rows = Task.of(source, positive, None, bool(fit_intercept))
    return rows if keep.all() else rows.subset(keep)


def sample_weights(sample_weight: Any, n_rows: int, allow_all_zero: bool = False) -> Array:
    if sample_weight is None:
        return UNWEIGHTED
    weights = np.asarray(sample_weight, dtype=np.float64)
    weights = np.full(n_rows, weights) if weights.ndim == 0 else weights
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_rows} rows.")
    for row in np.flatnonzero(~((weights >= 0) & (weights < np.inf)))[:1]:
        raise ValueError(
            f"sample_weight is {weights[row]} in row {row}; it must be finite and ≥ 0."
        )
    if not (allow_all_zero or weights.any()):
        raise ValueError("Every sample weight is zero; at least one must be positive.")
    return frozen(np.ascontiguousarray(weights))


def _draw_seed(random_state: Any) -> int:
    generator = check_random_state(random_state)
    generator.randint(1, 2**31 - 1)  # scikit-learn draws this one first, for another use
    return int(generator.randint(2**31 - 1))


_seed_of_integer = lru_cache(256)(_draw_seed)


def shuffle_seed(random_state: Any) -> int:
    return (_seed_of_integer if isinstance(random_state, Integral) else _draw_seed)(random_state)


def epoch_permutation(n_rows: int, shuffle: bool, random_state: Any) -> Array | None:
    """What each epoch does to the previous order of the rows, as in scikit-learn."""
    seed = shuffle_seed(random_state)
    return shuffled(n_rows, seed) if shuffle and n_rows > 1 else None
