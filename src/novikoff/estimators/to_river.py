"""`to_river`, which loads River only when it is called."""

from typing import Any

from novikoff.core.extras import require_extra
from novikoff.estimators.open_stream import StreamClassifier


def to_river(model: StreamClassifier[Any]) -> Any:
    """Wrap a learner as a River classifier, for River's pipelines, ensembles and evaluation.

    Parameters
    ----------
    model : Perceptron or MulticlassPerceptron
        Fitted or not. The wrapper trains this very object.

    Returns
    -------
    river.base.Classifier
        Its `model` is the learner. `predict_proba_one` is a softmax of its scores, as sharp as
        suits the recent rows. `learn_one` judges that on each row before it trains on it.

    See Also
    --------
    Perceptron, MulticlassPerceptron : The learners that take one row at a time.

    Examples
    --------
    >>> import novikoff
    >>> from river.feature_extraction import BagOfWords
    >>> pipeline = BagOfWords() | to_river(novikoff.MulticlassPerceptron())
    >>> for text, label in [("good day", "hello"), ("good bye", "goodbye")] * 2:
    ...     pipeline.learn_one(text, label)
    >>> pipeline.predict_one("bye now")
    'goodbye'
    """
    if not isinstance(model, StreamClassifier):
        raise ValueError(
            f"{type(model).__name__} does not learn a row at a time; give a Perceptron or a "
            "MulticlassPerceptron."
        )
    require_extra("river")
    from novikoff.estimators.river_adapter import RiverClassifier

    return RiverClassifier(model)
