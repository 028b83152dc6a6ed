"""How the perceptron's parameters and fitted attributes map to the kernel's rule and models."""

from typing import Any

import numpy as np
from scipy import sparse

from novikoff._base.types import Array
from novikoff._base.words import quoted
from novikoff.estimators.base import LinearClassifier, per_class
from novikoff.solvers.online import Models, make_rule
from novikoff.solvers.stepwise import Penalty


class PerceptronState(LinearClassifier):
    _dtypes = [np.float64, np.float32]
    _models: Models
    n_updates_: Any
    conflict_: Any
    t_: float

    def _rule(self) -> Array:
        if self.average and self.pocket:
            raise ValueError("average and pocket each choose the final weights; set only one.")
        return make_rule(
            eta=self.eta0,
            margin=self.update_margin,
            constant=self.intercept_scaling if self.fit_intercept else 0.0,
            inverse=self.learning_rate == "inverse",
            average=self.average,
        )

    def _penalty(self, models: Models, m: int) -> Penalty | None:
        if self.penalty is None:
            return None
        l1_ratio: Any = {"l2": 0.0, "l1": 1.0}.get(self.penalty, self.l1_ratio)
        return Penalty(self.alpha, l1_ratio, models, m)

    def _weigh_classes(self, models: Models, counts: Array | None) -> None:
        """As in scikit-learn, with several classes only the positive side is weighted."""
        classes, given = self.classes_.tolist(), self.class_weight or {}
        if given == "balanced":
            assert counts is not None
            weights = counts.sum() / (len(classes) * counts.astype(np.float64))
        else:
            weights = np.array([given.get(label, 1.0) for label in classes], dtype=np.float64)
            strays, unweighted = given.keys() - set(classes), set(classes) - given.keys()
            if strays and unweighted and counts is not None:
                raise ValueError(
                    f"class_weight names {quoted(strays.pop())}, which is not a class."
                )
        if not ((weights >= 0) & (weights < np.inf)).all():
            raise ValueError("Each class_weight must be finite and at least 0.")
        models.records["positive_weight"] = weights[models.records["positive"]]
        models.records["negative_weight"] = weights[0] if len(classes) == 2 else 1.0

    def _publish(self, models: Models) -> None:
        """Unless they are averaged, `coef_` is the very array that the kernel updates."""
        W, intercepts = (
            models.averaged() if self.average else (models.W, models.records["intercept"])
        )
        self.coef_ = W.astype(models.W.dtype, copy=False)
        self.intercept_ = intercepts.astype(models.W.dtype)
        self.n_updates_ = per_class(models.records["updates"])
        self._models, self._published = models, (self.coef_, self.intercept_)

    def _is_published(self) -> bool:
        return self._published[0] is self.coef_ and self._published[1] is self.intercept_

    def _adopt_weights(self) -> None:
        """Continue from `coef_` and `intercept_`, even if they were set or sparsified since."""
        models, (coef, intercept) = self._models.copy(), self._published
        given = self.coef_.toarray() if sparse.issparse(self.coef_) else self.coef_
        same = np.array_equal(given, coef) and np.array_equal(self.intercept_, intercept)
        if not (same and bool(models.lagged.size) == self.average):
            models.W[:], models.records["intercept"] = given, self.intercept_
            models.records["seen"] = models.records["lagged_intercept"] = 0
            models.lagged = np.zeros(models.W.shape if self.average else (len(models.W), 0))
        self._publish(models)
