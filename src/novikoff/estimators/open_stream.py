"""`learn_one` and `predict_one` on rows whose features and classes are not known in advance."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from novikoff.core.rows.block import dense
from novikoff.core.types import Array
from novikoff.estimators.base import LinearClassifier
from novikoff.estimators.training.cells import (
    Cells,
    cells_by_name,
    cells_by_place,
    is_named,
    row_weight,
    row_width,
)
from novikoff.estimators.training.streams import RowLearner, Stream

# These cost as much as the whole model to make, so an open stream makes them only when asked.
ON_DEMAND = ("coef_", "intercept_", "feature_names_in_", "_models", "_machine", "_published")


def _cells(x: Any, index: dict[Any, int] | None, width: int, may_grow: bool) -> Cells:
    if not is_named(x):
        return cells_by_place(x, width)
    if index is None:
        raise ValueError("The model was fitted without feature names; pass an array.")
    return cells_by_name(x, index, may_grow)


class StreamClassifier(LinearClassifier):
    """While a stream is open it holds the weights. Any other use of the estimator closes it."""

    _stream: Stream | None = None

    def _stream_parameters(self) -> tuple[object, ...]:
        """The values of those on which a `RowLearner` depends."""
        raise NotImplementedError

    def _row_learner(self) -> RowLearner:
        """One that goes on from the fitted state, and does not share it; or from nothing."""
        raise NotImplementedError

    def _count(self, learner: Any) -> None:
        """Set the fitted attributes that are cheap."""
        raise NotImplementedError

    def _adopt(self, learner: Any, width: int) -> None:
        """Set the weights, from a copy of the learner's first columns."""
        raise NotImplementedError

    if not TYPE_CHECKING:  # which would then accept any attribute

        def __getattr__(self, name: str) -> Any:
            if name in ON_DEMAND and self._stream is not None:
                self._close_stream()
            return object.__getattribute__(self, name)

    def __getstate__(self) -> dict[str, object]:
        self._close_stream()
        state = super().__getstate__()
        return {name: value for name, value in state.items() if name not in ("_prepared", "_index")}

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        self._close_stream()
        with super()._all_or_nothing():
            yield

    def _close_stream(self) -> None:
        if (stream := self._stream) is None:
            return
        set_by_user = {name: value for name, value in vars(self).items() if name in ON_DEMAND}
        self._adopt(stream.learner, stream.width)
        if stream.index is not None:
            self.feature_names_in_ = np.fromiter(stream.index, object, stream.width)
        self.__dict__.update(set_by_user)
        self.__dict__.pop("_stream", None)

    def _open_stream(self) -> Stream | None:
        """Unless weights or parameters have been set since it was opened."""
        stream, attributes = self._stream, vars(self)
        if stream is not None:
            was_set = "coef_" in attributes or "intercept_" in attributes
            if was_set or stream.parameters != self._stream_parameters():
                self._close_stream()
        return self._stream

    def _feature_index(self) -> dict[Any, int] | None:
        """Of a model with no open stream."""
        names = vars(self).get("feature_names_in_")
        if names is not None and vars(self).get("_index", [None])[0] is not names:
            self._index = names, {name: j for j, name in enumerate(names)}
        return None if names is None else self._index[1]

    def _new_stream(self, x: Any) -> Stream:
        learner = self._row_learner()
        if len(learner.classes):
            index, width = self._feature_index(), self.n_features_in_
        else:
            index, width = ({}, 0) if is_named(x) else (None, row_width(x))
            learner.resize(width)
        return Stream(learner, index and dict(index), width, width, self._stream_parameters())

    def learn_one(self, x: Any, y: object, w: float = 1.0) -> Self:
        """Learn from one row. This works from the first call, and adds classes as they come.

        A call that fails leaves the estimator as it was.

        Parameters
        ----------
        x : dict, array-like of shape (n_features,), or sparse row
            The row's values. In a dict an absent key is zero, and a new key is a new feature.
        y : label
            The row's class.
        w : float, default=1.0
            The row's weight, as `sample_weight` is in `fit`.

        Returns
        -------
        self
            The updated estimator.
        """
        stream = self._open_stream() or self._new_stream(x)
        stream.learn(_cells(x, stream.index, stream.width, may_grow=True), y, row_weight(w))
        if self._stream is None:
            for name in (*ON_DEMAND, "_index", "_prepared"):
                self.__dict__.pop(name, None)
            self._stream = stream
        self.classes_, self.n_features_in_ = stream.learner.classes, stream.width
        self._count(stream.learner)
        return self

    def predict_one(self, x: Any) -> Any:
        """Classify one row.

        Parameters
        ----------
        x : dict, array-like of shape (n_features,), or sparse row
            The row's values. In a dict an absent key is zero, and a new key is ignored.

        Returns
        -------
        label or None
            The class with the highest score; None before anything is learnt.
        """
        if "classes_" not in vars(self):
            return None
        return self._best_class(self._row_scores(x))

    def decision_one(self, x: Any) -> Array:
        """Score one row.

        Parameters
        ----------
        x : dict, array-like of shape (n_features,), or sparse row
            The row's values. In a dict an absent key is zero, and a new key is ignored.

        Returns
        -------
        ndarray of shape (n_classes,)
            A score for each of `classes_`; empty before anything is learnt. With two classes the
            first is 0.
        """
        if "classes_" not in vars(self):
            return np.empty(0)
        scores = self._row_scores(x)
        if len(self.classes_) == 2:
            return np.array([0, scores[0] if len(scores) == 1 else scores[1] - scores[0]])
        return scores

    def _row_scores(self, x: Any) -> Array:
        if stream := self._open_stream():
            return stream.learner.scores(_cells(x, stream.index, stream.width, may_grow=False))
        cells = _cells(x, self._feature_index(), self.n_features_in_, may_grow=False)
        return np.asarray(dense(self.coef_[:, cells.columns]) @ cells.values + self.intercept_)

    def _best_class(self, scores: Array) -> Any:
        if len(scores) > 1:
            return self.classes_.item(scores.argmax())
        return self.classes_.item(-1 if scores[0] > 0 else 0)
