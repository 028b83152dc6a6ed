"""The perceptron's parameters, frozen for one run, and what they mean to the rule."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from novikoff.core.threads import core_count
from novikoff.core.types import Array
from novikoff.perceptron.online import Models, make_rule
from novikoff.perceptron.penalised import PenaltyState
from novikoff.perceptron.perceptrons import start_penalty

Seed: TypeAlias = int | np.random.RandomState | None
PenaltyName: TypeAlias = Literal["l2", "l1", "elasticnet"]
LearningRate: TypeAlias = Literal["constant", "inverse"]
ClassWeight: TypeAlias = dict[Any, float] | Literal["balanced"] | None  # by the user's labels

L1_RATIOS = {"l2": 0.0, "l1": 1.0}  # the elastic net takes its own from `l1_ratio`


@dataclass(frozen=True)
class Settings:
    """`Perceptron` documents each field, as its parameter of the same name."""

    # The update
    eta0: float
    learning_rate: LearningRate
    update_margin: float
    fit_intercept: bool
    intercept_scaling: float
    class_weight: ClassWeight
    penalty: PenaltyName | None
    alpha: float
    l1_ratio: float
    # The weights that are kept
    average: bool
    pocket: bool
    # Stopping
    max_iter: int
    tol: float | Literal["auto"] | None
    n_iter_no_change: int
    early_stopping: bool
    validation_fraction: float
    # The run
    shuffle: bool
    random_state: Seed
    n_jobs: int | None
    verbose: int

    def rule(self) -> Array:
        if self.average and self.pocket:
            raise ValueError("average and pocket each choose the final weights; set only one.")
        return make_rule(
            eta=self.eta0,
            margin=self.update_margin,
            constant=self.intercept_scaling if self.fit_intercept else 0.0,
            inverse=self.learning_rate == "inverse",
            average=self.average,
        )

    def penalties(self, models: Models) -> list[PenaltyState]:
        """A fresh one for each model, or none."""
        if self.penalty is None:
            return []
        l1_ratio = L1_RATIOS.get(self.penalty, self.l1_ratio)
        return [start_penalty(models, m, self.alpha, l1_ratio) for m in range(len(models.W))]

    def threads(self) -> int:
        """-1 and None are every core, -2 all but one, and so on."""
        n_jobs = self.n_jobs or -1
        if n_jobs > 0:
            return min(n_jobs, core_count())
        return max(1, core_count() + 1 + n_jobs)
