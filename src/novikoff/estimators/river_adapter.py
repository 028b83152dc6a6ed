"""A learner as a River classifier. Importing this loads River."""

from typing import Any

import sklearn.base
from river import base

from novikoff.estimators.open_stream import StreamClassifier


class RiverClassifier(base.Classifier):
    """What `novikoff.to_river` returns. It trains `model` itself, and no copy."""

    def __init__(self, model: StreamClassifier) -> None:
        self.model = model

    @property
    def _multiclass(self) -> bool:
        return True

    def clone(self, new_params: Any = None, include_attributes: bool = False) -> Any:
        """River would copy the model with all that it has learnt."""
        fresh = {} if include_attributes else {"model": sklearn.base.clone(self.model)}
        return super().clone(fresh | (new_params or {}), include_attributes)

    def learn_one(self, x: dict[Any, Any], y: Any, w: float = 1.0) -> None:
        self.model.learn_one(x, y, w)

    def predict_one(self, x: dict[Any, Any], **kwargs: Any) -> Any:
        return self.model.predict_one(x)

    def predict_proba_one(self, x: dict[Any, Any], **kwargs: Any) -> dict[Any, float]:
        """All on the predicted class, since a perceptron's scores are no probabilities."""
        predicted = self.model.predict_one(x)
        if predicted is None:
            return {}
        return {label: float(label == predicted) for label in self.model.classes_.tolist()}
