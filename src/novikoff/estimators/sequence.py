"""Collins's averaged perceptron, which tags sequences."""

from collections.abc import Hashable, Sequence
from itertools import chain, pairwise
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from novikoff.core.types import Array
from novikoff.core.words import count
from novikoff.estimators.base import RUN
from novikoff.estimators.stored import State, Stored
from novikoff.estimators.training import parameters as allow
from novikoff.estimators.training.expect import check_labels, check_values, expect, require
from novikoff.estimators.training.schemes import allowed_pairs
from novikoff.estimators.training.tokens import as_lists, code_sentences
from novikoff.perceptron.chain import Chain, best_paths, pair_counts, weighed_pairs
from novikoff.perceptron.loop import train
from novikoff.perceptron.orders import orders
from novikoff.perceptron.settings import Seed
from novikoff.perceptron.stopping import until_clean
from novikoff.reading.coding.arrays import encode_labels, missing_labels

MOST_TAGS = 5000  # a token costs their square
PAIRS = ("transitions_", "seen_transitions_", "allowed_transitions_")


def _paired(sentences: Any, tags: Any) -> tuple[list[Sequence[Any]], Array]:
    """The sentences, and all their tags in one array."""
    sentences = as_lists(sentences, "Sentence", "tokens")
    tags = as_lists(tags, "The entry of tags for sentence", "tags")
    if len(sentences) != len(tags):
        raise ValueError(
            f"There are {count(len(sentences), 'sentence')} and {count(len(tags), 'list')} of "
            "tags; give one for each."
        )
    for s, (tokens, own) in enumerate(zip(sentences, tags)):
        if len(tokens) != len(own):
            raise ValueError(
                f"Sentence {s} has {count(len(tokens), 'token')} and {count(len(own), 'tag')}; "
                "give one tag for each token."
            )
    return sentences, np.fromiter(chain.from_iterable(tags), object)


def _sentence_at(position: Any, starts: Array) -> int:
    return int(np.searchsorted(starts, position, side="right")) - 1


def _coded_tags(tags: Array, starts: Array) -> tuple[Array, Array]:
    try:
        distinct = np.fromiter(dict.fromkeys(tags), object)
    except TypeError:
        first = np.argmin([isinstance(tag, Hashable) for tag in tags])
        raise ValueError(
            f"Sentence {_sentence_at(first, starts)} has the tag {tags[first]!r}; "
            "give text or a number."
        ) from None
    if missing_labels(distinct).any():
        sentence = _sentence_at(missing_labels(tags).argmax(), starts)
        raise ValueError(f"Sentence {sentence} has a token with no tag; tag it, or drop it.")
    if len({isinstance(tag, str) for tag in distinct}) > 1:
        first = np.argmin([isinstance(tag, str) for tag in tags])
        raise ValueError(
            f"Sentence {_sentence_at(first, starts)} has the tag {tags[first]!r} among tags that "
            "are text; make them all text."
        )
    if not 0 < len(distinct) <= MOST_TAGS:
        raise ValueError(f"There are {len(distinct):,} tags; give from 1 to {MOST_TAGS:,}.")
    classes = np.fromiter(sorted(encode_labels(distinct)[0].tolist()), object)
    places = {tag: code for code, tag in enumerate(classes)}
    return classes, np.fromiter(map(places.__getitem__, tags), np.int64, len(tags))


@allow.allows(allow_unseen=allow.FLAG, update_margin=allow.NON_NEGATIVE | allow.one_of("auto"))
class SequencePerceptron(Stored, BaseEstimator):
    """The structured perceptron for a chain of tags, decoded by Viterbi's algorithm.

    A sequence scores the sum of each token's features under its tag, and of a weight for each pair
    of neighbouring tags. Where the best sequence is wrong, its features are subtracted and the true
    one's added. Novikoff's bound holds for those updates, however many sequences there are.

    A sentence is a list of tokens. A token is a list of feature names or, as in sklearn-crfsuite,
    a dict: a number or a bool is a feature's value, text is joined to its key as "key:text", and a
    list or a dict gives several features under the key.

    Parameters
    ----------
    max_iter : int, default=10
        The most epochs. Training ends sooner after one with no update.
    update_margin : float or "auto", default="auto"
        By how much the true tags must beat a rival, for each token on which they differ. "auto" is
        a token's mean squared length, which one update adds to its score. 0 gives Collins's own
        rule and its bound (R/γ)²; otherwise that is (R² + 2b)/γ², where b is the margin times the
        most tokens in a sentence.
    average : bool, default=True
        Predict with the mean of the weights after each sentence.
    allow_unseen : bool, default=False
        Allow any pair of neighbouring tags. Otherwise, where the training tags follow a scheme
        such as BIO, BILOU or BMES, a pair that breaks it is barred unless training showed it, or
        the sentence has no other path. Other tags are never constrained.
    shuffle : bool, default=True
        Whether each epoch takes the sentences in a new order.
    random_state : int, RandomState or None, default=0
        The seed of the shuffling.

    Attributes
    ----------
    classes_ : ndarray of shape (n_tags,)
        The tags, in order.
    vocabulary_ : dict
        By name, the column of `coef_` for each feature that has any weight.
    coef_ : ndarray of shape (n_tags, n_features)
        The weight of each feature under each tag.
    transitions_ : ndarray of shape (n_tags + 1, n_tags + 1)
        The weight of a tag, by row, before another. The last row stands for the start of a
        sentence, and the last column for its end. An edge at which 95% of the training sentences
        have the same tag gets no weights.
    seen_transitions_ : ndarray of shape (n_tags + 1, n_tags + 1)
        Whether training showed each of those pairs.
    allowed_transitions_ : ndarray of shape (n_tags + 1, n_tags + 1)
        Whether the tags' scheme allows each of them. All true if there is no scheme.
    stop_reason_ : {"separated", "max_iter"}
        Why training ended.
    n_iter_ : int
        The epochs.
    n_updates_ : int
        The sentences that moved the weights, over all the epochs.

    See Also
    --------
    MulticlassPerceptron : For rows whose labels do not depend on their neighbours'.

    References
    ----------
    * M. Collins (2002). Discriminative training methods for hidden Markov models: theory and
      experiments with perceptron algorithms. *EMNLP*, 1–8.

    Examples
    --------
    >>> sentences = [[["the"], ["can"]], [["we"], ["can"]]]
    >>> tagger = SequencePerceptron().fit(sentences, [["DET", "NOUN"], ["PRON", "AUX"]])
    >>> tagger.predict([[["we"], ["might"]]])
    [['PRON', 'AUX']]
    """

    _stored = ("classes_", "coef_", *PAIRS, *RUN, "n_updates_")
    _rebuilt = ("vocabulary_",)

    def __init__(
        self,
        *,
        max_iter: int = 10,
        update_margin: float | Literal["auto"] = "auto",
        average: bool = True,
        allow_unseen: bool = False,
        shuffle: bool = True,
        random_state: Seed = 0,
    ) -> None:
        self.max_iter = max_iter
        self.update_margin = update_margin
        self.average = average
        self.allow_unseen = allow_unseen
        self.shuffle = shuffle
        self.random_state = random_state

    def _state(self) -> State:
        state = super()._state()
        if "vocabulary_" in vars(self):
            state["features"] = sorted(self.vocabulary_, key=self.vocabulary_.__getitem__)
        return state

    def _set_state(self, state: State) -> None:
        super()._set_state(state)
        if "features" in state:
            self.vocabulary_: dict[str, int] = {name: j for j, name in enumerate(state["features"])}

    def _check_state(self, state: State) -> None:
        super()._check_state(state)
        n_tags, features = len(state["classes"]), state["features"]
        check_labels(state["classes"], "O")
        check_values(state, n_models=1)
        require(isinstance(features, list), "features")
        require(all(isinstance(name, str) for name in features), "features")
        require(len(set(features)) == len(features), "features")
        expect(state["coef"], (n_tags, len(features)))
        expect(state["transitions"], (n_tags + 1, n_tags + 1))
        expect(state["seen_transitions"], (n_tags + 1, n_tags + 1), "b")
        expect(state["allowed_transitions"], (n_tags + 1, n_tags + 1), "b")

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from tagged sentences. A call that fails leaves the estimator as it was.

        Parameters
        ----------
        X : list of lists of tokens
            The sentences. Some may be empty.
        y : list of lists of tags
            A tag for each token.

        Returns
        -------
        self
            The fitted estimator.
        """
        allow.check_parameters(self)
        given, tags = _paired(X, y)
        index: dict[str, int] = {}
        sentences = code_sentences(given, index, grow=True)
        classes, codes = _coded_tags(tags, sentences.starts)
        counts = pair_counts(sentences, codes, len(classes))
        allowed = allowed_pairs(classes, counts)
        learner = Chain(
            len(index), allowed | self.allow_unseen, weighed_pairs(counts), self.average
        )
        random, margin = check_random_state(self.random_state), self._margin(sentences.X)
        epochs = (
            learner.epoch(sentences, codes, order, margin)
            for order in orders(sentences.filled, random if self.shuffle else None)
        )
        self.stop_reason_, self.n_iter_ = train(epochs, self.max_iter, until_clean)
        W, self.transitions_ = learner.weights()
        used, names = np.flatnonzero(W.any(axis=1)), list(index)
        self.vocabulary_ = {names[j]: k for k, j in enumerate(used.tolist())}
        self.coef_, self.classes_ = W[used].T, classes
        self.seen_transitions_, self.allowed_transitions_ = counts > 0, allowed
        self.n_updates_ = int(learner.machine.run["updates"][0])
        return self

    def _margin(self, X: Any) -> float:
        if self.update_margin != "auto":
            return float(self.update_margin)
        with np.errstate(over="ignore"):
            return float(np.square(X.data).sum() / X.shape[0])

    def predict(self, X: Any) -> list[list[Any]]:
        """Give each sentence its best sequence of tags. Features that are new count as zero.

        Parameters
        ----------
        X : list of lists of tokens
            The sentences.

        Returns
        -------
        list of lists of tags
            Entries of `classes_`, one for each token.
        """
        check_is_fitted(self, "classes_")
        sentences = code_sentences(as_lists(X, "Sentence", "tokens"), self.vocabulary_, grow=False)
        W, n_tags = np.ascontiguousarray(self.coef_.T, dtype=np.float64), len(self.classes_)
        if W.shape != (len(self.vocabulary_), n_tags) or len(self.transitions_) != n_tags + 1:
            raise ValueError("The weights no longer fit the features and the tags; fit again.")
        allowed = self.allowed_transitions_ | self.allow_unseen
        tags = self.classes_[best_paths(sentences, W, self.transitions_, allowed)].tolist()
        return [tags[start:stop] for start, stop in pairwise(sentences.starts.tolist())]

    def score(self, X: Any, y: Any) -> float:
        """Measure the accuracy of `predict`.

        Parameters
        ----------
        X : list of lists of tokens
            The sentences.
        y : list of lists of tags
            Their true tags.

        Returns
        -------
        float
            The share of the tokens that are tagged right.
        """
        sentences, tags = _paired(X, y)
        if not len(tags):
            raise ValueError("There are no tokens to score; give at least one.")
        predicted = np.fromiter(chain.from_iterable(self.predict(sentences)), object)
        return float(np.mean(predicted == tags))
