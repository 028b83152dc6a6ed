"""An estimator together with the coding and scaling of the table that it was fitted on."""

import re
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin

from novikoff.core.types import Array, Matrix
from novikoff.estimators.base import Classifier, Labels, LinearClassifier, Rows
from novikoff.estimators.stored import State, Stored
from novikoff.estimators.training.expect import check_labels
from novikoff.models.calibration import Calibration
from novikoff.models.coding import Coding
from novikoff.models.evaluation import Evaluation, Method
from novikoff.models.learning import Learned, learn
from novikoff.models.options import FitOptions
from novikoff.models.summary import Summary

NO_CALIBRATION = (
    "The model has no probabilities, since it was saved without held-out scores to calibrate "
    "them on; fit it again with novikoff fit, on at least two rows of a class."
)


class TableModel(Stored, ClassifierMixin, BaseEstimator):
    """A fitted scikit-learn classifier that codes and scales rows as its training table was.

    `novikoff.fit` returns one, and so does `novikoff.load` for a file from the command. Fitted
    attributes that are not listed here, such as `coef_`, are those of `estimator`, and so refer to
    the coded and scaled columns.

    Attributes
    ----------
    estimator : estimator
        The fitted learner. It knows each class by its index in `classes_`.
    classes_ : ndarray of shape (n_classes,)
        The labels. Those of a file are integers if all are whole numbers, and else text.
    evaluation_ : Evaluation or None
        The results on held-out rows. None for a model of an earlier release, or of too few rows.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        The learner's, as calibration moved them.
    feature_names_in_ : ndarray of shape (n_columns,)
        The table's columns that the model uses, if they have names.
    """

    _stored = ("estimator", "classes_")
    _rebuilt = ("coding", "calibration_", "evaluation_", "summary_")
    calibration_: Calibration | None = None  # by the index in `classes_`
    evaluation_: Evaluation | None = None
    summary_: Summary | None = None  # for an update

    def __init__(self, estimator: Classifier, coding: Coding) -> None:
        self.estimator = estimator
        self.coding = coding
        schema = coding.schema
        if all(re.fullmatch(r"-?\d{1,18}", name) for name in schema.class_names):
            self.classes_ = np.array([int(name) for name in schema.class_names])
        else:
            self.classes_ = np.array(schema.classes)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not name.endswith("_"):
            raise AttributeError(name)
        return getattr(self.estimator, name)

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"{self.estimator!r} on {'scaled' if self.coding.scaler else 'unscaled'} columns"

    def __sklearn_is_fitted__(self) -> bool:
        return self.estimator.__sklearn_is_fitted__()

    def __sklearn_clone__(self) -> "TableModel":
        unfitted = TableModel(self.estimator.__sklearn_clone__(), self.coding)
        unfitted.classes_ = self.classes_
        return unfitted

    @property
    def labels(self) -> tuple[Any, ...]:
        return tuple(self.classes_.tolist())

    @property
    def feature_names_in_(self) -> Array:
        if self.coding.schema.columns is None:
            raise AttributeError("feature_names_in_")
        return np.array([column.name for column in self.coding.schema.columns], dtype=object)

    @property
    def intercept_(self) -> Array:
        own: Array = self.estimator.intercept_
        return self._shifted(own if len(own) == 1 else own[None]).ravel()

    # What is stored beside the learner and the coding

    def judgement(self) -> State:
        calibration, evaluation = self.calibration_, self.evaluation_
        return {
            "classes": self.classes_,
            "calibration": calibration and dict(vars(calibration)),
            "evaluation": evaluation and evaluation.stored(),
            "summary": self.summary_ and dict(vars(self.summary_)),
        }

    def restore_judgement(self, state: State) -> None:
        n_classes = len(self.coding.schema.classes)
        check_labels(state["classes"], "biufUSOMm")
        if state["classes"].shape != (n_classes,):
            raise ValueError("its labels do not fit its classes")
        self.classes_ = state["classes"]
        if state["calibration"] is not None:
            self.calibration_ = Calibration.from_stored(state["calibration"], n_classes)
        if state["evaluation"] is not None:
            self.evaluation_ = Evaluation.from_stored(state["evaluation"], self.labels)
        if state.get("summary") is not None:
            width = self.coding.schema.n_features
            self.summary_ = Summary.from_stored(state["summary"], n_classes, width)

    def _state(self) -> State:
        table, scaling = self.coding.stored()
        coding = {"table": table, "scaler": scaling, "n_features": self.coding.schema.n_features}
        return super()._state() | coding | self.judgement()

    def _set_state(self, state: State) -> None:
        super()._set_state(state)
        if "table" in state:
            self.coding = Coding.from_stored(state["table"], state["scaler"], state["n_features"])
        if "calibration" in state:
            self.restore_judgement(state)

    # On rows that are coded and scaled, with classes as indices in `classes_`

    def adopt(self, learned: Learned) -> None:
        self.calibration_, self.summary_ = learned.calibration, learned.summary
        self.evaluation_ = learned.judged.evaluation(self.labels) if learned.judged else None

    def relabel(self, classes: Array) -> None:
        """The same classes, as the caller spells them."""
        self.classes_ = classes
        if self.evaluation_ is not None:
            self.evaluation_ = replace(self.evaluation_, labels=self.labels)

    def _shifted(self, scores: Array) -> Array:
        if self.calibration_ is None:
            return scores
        return self.calibration_.among(self.estimator.classes_).shifted(scores)

    def scores_of(self, scaled: Matrix) -> Array:
        """As `decision_function` gives them, for the classes that the learner has met."""
        return self._shifted(self.estimator.decision_function(scaled))

    def codes_from(self, scores: Array) -> Array:
        chosen = scores.argmax(axis=1) if scores.ndim > 1 else (scores > 0).astype(np.intp)
        return np.asarray(self.estimator.classes_[chosen])

    def log_probabilities_from(self, scores: Array) -> Array:
        """A column for each of `classes_`."""
        if self.calibration_ is None:
            raise ValueError(NO_CALIBRATION)
        met = self.estimator.classes_
        logs = np.full((len(scores), len(self.classes_)), -np.inf)
        logs[:, met] = self.calibration_.among(met).log_probabilities(scores)
        return logs

    def evaluation_from(self, scores: Array, codes: Array, method: Method) -> Evaluation:
        own = None
        if self.calibration_ is not None:
            own = self.log_probabilities_from(scores)[np.arange(len(codes)), codes]
        return Evaluation.of(self.labels, codes, self.codes_from(scores), own, method)

    # On the user's rows

    def fit(self, X: Rows, y: Labels) -> Self:
        """Train, evaluate and calibrate anew, as scikit-learn's cross-validation asks for.

        Parameters
        ----------
        X : data frame, or {array-like, sparse matrix} of shape (n_rows, n_features)
            A frame with the training table's columns, or coded and unscaled rows. The coding, the
            scaling and the learner's parameters do not change; `novikoff.fit` chooses those.
        y : array-like of shape (n_rows,)
            The labels, from among `classes_`.

        Returns
        -------
        self
            The fitted model.
        """
        X = self.coding.matrix(X)
        codes = self.coding.codes(y, X.shape[0])
        self.adopt(learn(self.estimator, X, codes, len(self.classes_), FitOptions()))
        return self

    def transform(self, X: Rows) -> Matrix:
        """Code rows, and fill in their missing values, but do not scale them.

        Parameters
        ----------
        X : data frame
            With the training table's columns.

        Returns
        -------
        {ndarray, sparse matrix} of shape (n_rows, n_features)
            What `to_sklearn()`'s model takes, in the order of `get_feature_names_out()`.
        """
        return self.coding.coded(X)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """Name the coded columns, to which `coef_` and `transform` refer.

        Parameters
        ----------
        input_features : object, default=None
            Not used. It is here for scikit-learn's pipelines.

        Returns
        -------
        ndarray of shape (n_features,)
            Such as "age", "sex=male" and "body: lost card".
        """
        schema = self.coding.schema
        return np.array([schema.feature_name(j) for j in range(schema.n_features)], dtype=object)

    def predict_proba(self, X: Rows) -> Array:
        """Give each class a probability, as calibrated on held-out rows.

        Parameters
        ----------
        X : data frame, or {array-like, sparse matrix} of shape (n_rows, n_features)
            A frame with the training table's columns, or coded and unscaled rows.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            In the order of `classes_`. The largest is that of `predict`'s class, unless the
            learner has a `class_weight`.
        """
        return np.asarray(np.exp(self.log_probabilities_from(self.decision_function(X))))

    def decision_function(self, X: Rows) -> Array:
        """Score each row.

        Parameters
        ----------
        X : data frame, or {array-like, sparse matrix} of shape (n_rows, n_features)
            A frame with the training file's columns, which are matched by name. A model of one
            column of text also takes a list of texts. Anything else must be coded already, with a
            0/1 column for each level, and not yet scaled.

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_classes)
            With two classes, one score that is positive for the second; else one for each class.
        """
        return self.scores_of(self.coding.matrix(X))

    def predict(self, X: Rows) -> Array:
        """Give each row the class with the highest score.

        Parameters
        ----------
        X : data frame, or {array-like, sparse matrix} of shape (n_rows, n_features)
            A frame with the training file's columns, or coded and unscaled rows.

        Returns
        -------
        ndarray of shape (n_rows,)
            Entries of `classes_`.
        """
        labels: Array = self.classes_[self.codes_from(self.decision_function(X))]
        return labels

    def score(self, X: Rows, y: Labels, sample_weight: ArrayLike | None = None) -> float:
        """Measure the accuracy of `predict`.

        Parameters
        ----------
        X : data frame, or {array-like, sparse matrix} of shape (n_rows, n_features)
            A frame with the training file's columns, or coded and unscaled rows.
        y : array-like of shape (n_rows,)
            The true labels, from among those of the training file.
        sample_weight : array-like of shape (n_rows,), default=None
            How much each row counts. None gives every row 1.

        Returns
        -------
        float
            The share of the rows that are predicted right.
        """
        predicted = self.codes_from(self.decision_function(X))
        is_right = predicted == self.coding.codes(y, len(predicted))
        return float(np.average(is_right, weights=sample_weight))  # type: ignore[arg-type]

    def to_sklearn(self) -> Any:
        """Copy a linear estimator into a scikit-learn classifier, with the scaling folded in.

        Returns
        -------
        sklearn.svm.LinearSVC
            Fitted, with the file's labels. It takes rows that are coded, and not yet scaled.
        """
        if not isinstance(self.estimator, LinearClassifier):
            raise ValueError(f"{type(self.estimator).__name__} is not linear, and has no export.")
        exported = self.estimator.to_sklearn()
        exported.classes_ = self.classes_[exported.classes_]
        exported.intercept_ = np.array(self.intercept_, dtype=np.float64)
        if scaler := self.coding.scaler:
            exported.coef_ /= scaler.spread
            exported.intercept_ -= exported.coef_ @ scaler.centre
        return exported

    def partial_fit(self, X: Rows, y: Labels, sample_weight: ArrayLike | None = None) -> Self:
        """Make one more pass over a batch, if the estimator has a `partial_fit`.

        Parameters
        ----------
        X : data frame, or {array-like, sparse matrix} of shape (n_rows, n_features)
            A frame with the training file's columns, or coded and unscaled rows. The coding, the
            scaling, the calibration and the evaluation do not change.
        y : array-like of shape (n_rows,)
            The labels, from among those of the training file.
        sample_weight : array-like of shape (n_rows,), default=None
            A factor of 0 or more on each row's step. None gives every row 1.

        Returns
        -------
        self
            The updated model.
        """
        X = self.coding.matrix(X)
        codes = self.coding.codes(y, X.shape[0])
        self.estimator.partial_fit(X, codes, sample_weight=sample_weight)
        return self
