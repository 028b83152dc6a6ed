"""What the single-sample rule works on: the rule, the models and the rows."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, NoReturn, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from novikoff.core.compiled.primitives import frozen, operand
from novikoff.core.rows.block import check_finite
from novikoff.core.types import Array, Matrix
from novikoff.perceptron.records import MODEL, RULE, LabelledRows

UNWEIGHTED = frozen(np.empty(0))
Order: TypeAlias = Literal["C", "F"]  # of W in memory: model by model, or column by column


class OverflowInTraining(ValueError):
    def __str__(self) -> str:
        return "Floating-point overflow during training; scale the columns down, or lower the step."


def make_rule(
    *,
    eta: float = 1.0,
    margin: float = 0.0,
    constant: float = 1.0,
    inverse: bool = False,
    average: bool = False,
    stop_when_clean: bool = True,
    tol: float = 0.0,
) -> Array:
    """An array of one RULE, as compiled loops take it."""
    values = (eta, margin, constant, inverse, average, stop_when_clean, tol)
    return np.array([values], dtype=RULE)


@dataclass
class Models:
    """The state of one perceptron for each entry of `records`, whose dtype is MODEL."""

    records: Array
    W: Array
    lagged: Array  # no columns unless the rule averages

    @classmethod
    def zeros(
        cls,
        positives: list[int],
        width: int,
        dtype: DTypeLike,
        average: bool = False,
        order: Order = "C",
    ) -> "Models":
        records = np.zeros(len(positives), dtype=MODEL)
        records["positive"] = positives
        records["best_loss"] = np.inf
        records["positive_weight"] = records["negative_weight"] = 1
        lagged = np.zeros((len(positives), width if average else 0))
        return cls(records, np.zeros((len(positives), width), dtype=dtype, order=order), lagged)

    @classmethod
    def joined(cls, parts: list["Models"], order: Array) -> "Models":
        return cls(
            records=np.concatenate([part.records for part in parts], dtype=MODEL)[order],
            W=np.concatenate([part.W for part in parts])[order],
            lagged=np.concatenate([part.lagged for part in parts])[order],
        )

    def copy(self) -> "Models":
        return Models(self.records.copy(), self.W.copy(), self.lagged.copy())

    def negated(self) -> "Models":
        records = self.records.copy()
        records["intercept"] *= -1
        records["lagged_intercept"] *= -1
        return Models(records, -self.W, -self.lagged)

    def ceilings(self) -> Array:
        """The size of each model's largest weight."""
        return np.asarray(np.abs(self.W).max(axis=1, initial=0), dtype=np.float64)

    def averaged(self) -> tuple[Array, Array]:
        """The mean of the weights, and of the intercepts, after each row seen."""
        seen = np.maximum(self.records["seen"], 1)
        intercepts = self.records["intercept"] - self.records["lagged_intercept"] / seen
        return self.W - self.lagged / seen[:, None], intercepts

    def check_finite(self) -> None:
        if not (np.isfinite(self.W).all() and np.isfinite(self.records["intercept"]).all()):
            raise OverflowInTraining()


class Examples(NamedTuple):
    """Labelled rows in memory."""

    X: Matrix
    codes: Array
    weights: Array = UNWEIGHTED  # read-only; empty for ones
    first_position: int = 0  # of the first row, in the whole input

    def labelled(self) -> LabelledRows:
        return LabelledRows(operand(self.X), frozen(self.codes), self.weights)

    def check_fault(self, fault: int) -> None:
        """A sweep reports 1 + the index of a row at which a number was not finite, or 0."""
        if fault:
            raise_fault(self.X, fault - 1, self.first_position)


def raise_fault(X: Matrix, index: int, first_position: int = 0) -> NoReturn:
    """Name the cause of a number that was not finite."""
    check_finite(X[[index]], first_position + index)
    raise OverflowInTraining()
