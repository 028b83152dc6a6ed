"""Drives the perceptron kernel. Python owns the loop, so that Ctrl-C and budgets get their turn."""

from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from novikoff._base.types import Array, Matrix
from novikoff.kernels.epochs import run_epochs, shuffle_in_place
from novikoff.kernels.perceptron import sweep
from novikoff.kernels.primitives import frozen, operand
from novikoff.kernels.records import CURSOR, MODEL, RULE
from novikoff.rows.block import cell_count, check_finite, is_dense

WORK_PER_CALL = 10**8  # multiply-adds: some tens of milliseconds
ROW = np.uint32  # small, and unsigned so that kernels need no test for negative indices
UNWEIGHTED = frozen(np.empty(0))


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
    values = (eta, margin, constant, inverse, average, stop_when_clean, tol)
    return np.array([values], dtype=RULE)


@dataclass
class Models:
    """The state of one perceptron for each entry of `records`, whose dtype is MODEL."""

    records: Array
    W: Array
    lagged: Array  # no columns unless the rule averages

    def ceilings(self) -> Array:
        return np.abs(self.W).max(axis=1, initial=0).astype(np.float64)

    def copy(self) -> "Models":
        return Models(self.records.copy(), self.W.copy(), self.lagged.copy())

    def negated(self) -> "Models":
        records = self.records.copy()
        records["intercept"] *= -1
        records["lagged_intercept"] *= -1
        return Models(records, -self.W, -self.lagged)

    @classmethod
    def joined(cls, parts: list["Models"], order: Array) -> "Models":
        records, W, lagged = zip(*((part.records, part.W, part.lagged) for part in parts))
        merged = np.concatenate(records, dtype=MODEL)
        return cls(merged[order], np.concatenate(W)[order], np.concatenate(lagged)[order])

    def averaged(self) -> tuple[Array, Array]:
        """The mean of the weights, and of the intercepts, after each row seen."""
        records, seen = self.records, np.maximum(self.records["seen"], 1)
        intercepts = records["intercept"] - records["lagged_intercept"] / seen
        return self.W - self.lagged / seen[:, None], intercepts

    def check_finite(self) -> None:
        if not (np.isfinite(self.W).all() and np.isfinite(self.records["intercept"]).all()):
            raise OverflowInTraining()

    @classmethod
    def zeros(
        cls, positives: list[int], width: int, dtype: np.dtype, average: bool = False
    ) -> "Models":
        records = np.zeros(len(positives), dtype=MODEL)
        records["positive"], records["best_loss"] = positives, np.inf
        records["positive_weight"] = records["negative_weight"] = 1
        lagged = np.zeros((len(positives), width if average else 0))
        return cls(records, np.zeros((len(positives), width), dtype=dtype), lagged)


def raise_fault(X: Matrix, row: int, first_row: int = 0) -> NoReturn:
    """Name the cause of a number that was not finite."""
    check_finite(X[[row]], first_row + row)
    raise OverflowInTraining()


def sweep_once(
    X: Matrix, codes: Array, weights: Array, order: Array, rule: Array, models: Models,
    active: Array, first_row: int = 0,
) -> None:  # fmt: skip
    """Present some rows once, without ending an epoch: the step of streams and online use."""
    cursor = np.zeros(1, dtype=CURSOR)
    order = order.astype(ROW, copy=False)
    sweep(
        operand(X), frozen(codes), weights, order, rule, models.records, active, models.W,
        models.lagged, models.ceilings(), cursor,
    )  # fmt: skip
    if fault := cursor["fault"][0]:
        raise_fault(X, fault - 1, first_row)


def shuffled(n_rows: int, seed: int) -> Array:
    order = np.arange(n_rows, dtype=ROW)
    shuffle_in_place(order, seed)
    return order


class Epochs:
    """Repeated passes over rows in memory, for a group of models that keep step."""

    def __init__(
        self, X: Matrix, codes: Array, rule: Array, models: Models, active: Array,
        weights: Array = UNWEIGHTED, permutation: Array | None = None,
    ) -> None:  # fmt: skip
        n_rows, width = X.shape
        self.X, self.rule, self.models, self.active = X, rule, models, active
        self.data = operand(X), frozen(codes), frozen(weights)
        self.permutation = np.empty(0, dtype=ROW) if permutation is None else permutation
        self.orders = np.empty((1 if permutation is None else 2, n_rows), dtype=ROW)
        self.orders[0] = np.arange(n_rows, dtype=ROW)
        self.cursor = np.zeros(1, dtype=CURSOR)
        self.ceilings = models.ceilings()
        self.row_work = max(8, cell_count(X) // n_rows)
        screens = is_dense(X) and X.dtype == np.float64
        self.screen = (
            np.empty(width + 1 if screens else 0),
            np.empty(n_rows if screens else 0, dtype=np.float32),
            np.empty(512, dtype=ROW),
        )

    def advance(self, last_epoch: int) -> bool:
        """Do a bounded piece of work. True at the end of `last_epoch`, or on a cause to stop."""
        models = self.models
        quota = max(1, WORK_PER_CALL // (self.row_work * len(self.active)))
        paused = run_epochs(
            *self.data, self.orders, self.permutation, self.rule, models.records, self.active,
            models.W, models.lagged, self.ceilings, self.cursor, *self.screen, last_epoch, quota,
        )  # fmt: skip
        if fault := self.cursor["fault"][0]:
            raise_fault(self.X, fault - 1)
        return bool(paused)
