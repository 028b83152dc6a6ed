import pickle
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support import FIXTURES, IRIS

import novikoff
from novikoff import SequencePerceptron

TAGS, FEATURES = 3, 4
EDGE = TAGS
BIO = np.array(["B", "I", "O"])
SENTENCES = [[["the"], ["can"]], [], [["we"], ["can"], []]]
LABELS = [["DET", "NOUN"], [], ["PRON", "AUX", "X"]]


def counts(X, tags):
    """φ: the tokens' features under their tags, and the pairs of neighbours."""
    own, pairs = np.zeros((TAGS, FEATURES)), np.zeros((TAGS + 1, TAGS + 1))
    np.add.at(own, list(tags), X)
    for pair in pairwise([EDGE, *tags, EDGE]):
        pairs[pair] += 1
    return np.r_[own.ravel(), pairs.ravel()]


def paths(length):
    return list(product(range(TAGS), repeat=length))


def is_bio(tags):
    return ("O", "I") not in pairwise(["O", *tags])


def tokens(X):
    return [{f"f{j}": value for j, value in enumerate(x)} for x in X]


def weights_of(tagger):
    W = np.zeros((TAGS, FEATURES))
    W[:, [int(name[1:]) for name in tagger.vocabulary_]] = tagger.coef_
    return np.r_[W.ravel(), tagger.transitions_.ravel()]


def sample(seed, n=6):
    rng = np.random.default_rng(seed)
    return [rng.standard_normal((rng.integers(1, 5), FEATURES)) for _ in range(n)], rng


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.booleans())
def test_viterbi_against_brute_force(seed, allow_unseen):
    Xs, rng = sample(seed, n=2)
    Xs, y = [*Xs, np.ones((3, FEATURES))], [rng.choice(["B", "O"], size=len(X)) for X in Xs]
    y.append(BIO)
    tagger = SequencePerceptron(allow_unseen=allow_unseen).fit(map(tokens, Xs), y)
    new, w = sample(seed + 1)[0], weights_of(tagger)
    for X, found in zip(new, tagger.predict(map(tokens, new))):
        choices = [tags for tags in paths(len(X)) if allow_unseen or is_bio(BIO[list(tags)])]
        own = tuple(np.searchsorted(BIO, found))
        assert own in choices
        assert counts(X, own) @ w == pytest.approx(max(counts(X, tags) @ w for tags in choices))


@settings(max_examples=30)
@given(st.integers(0, 10**6), st.booleans(), st.sampled_from([0, 3]))
def test_the_bound_holds(seed, allow_unseen, margin):
    Xs, rng = sample(seed)
    teacher = rng.standard_normal(TAGS * FEATURES + (TAGS + 1) ** 2)
    y = [max(paths(len(X)), key=lambda tags: counts(X, tags) @ teacher) for X in Xs]
    assume(all(len({tags[end] for tags in y}) > 1 for end in (0, -1)))  # so edges have weights
    Z = [
        counts(X, true) - counts(X, tags)
        for X, true in zip(Xs, y)
        for tags in paths(len(X))
        if tags != true
    ]
    both_sides = np.r_[Z, np.negative(Z)], np.repeat([1, 0], len(Z))
    b = margin * max(map(len, Xs))
    bound = novikoff.mistake_bound(*both_sides, fit_intercept=False, update_margin=b).bound
    tagger = SequencePerceptron(max_iter=10**6, average=False, allow_unseen=allow_unseen)
    tagger.set_params(update_margin=margin).fit(map(tokens, Xs), y)
    assert tagger.n_updates_ <= bound and tagger.stop_reason_ == "separated"
    assert tagger.score(map(tokens, Xs), y) == 1
    if allow_unseen and len(tagger.classes_) == TAGS:
        assert (np.array(Z) @ weights_of(tagger)).min() >= margin - 1e-9


def test_the_average_is_the_mean_after_each_sentence():
    Xs, rng = sample(0, n=12)
    y = [tuple(rng.integers(TAGS, size=len(X))) for X in Xs]
    tagger = SequencePerceptron(max_iter=2, update_margin=0, shuffle=False, allow_unseen=True)
    tagger.fit(map(tokens, Xs), y)
    w, history = 0 * counts(Xs[0], y[0]), []
    for X, true in list(zip(Xs, y)) * 2:
        # Of equal paths, Viterbi takes the lowest tags, from the last one back.
        ordered = sorted(paths(len(X)), key=lambda tags: tags[::-1])
        w = w + counts(X, true) - counts(X, ordered[np.argmax([counts(X, t) @ w for t in ordered])])
        history.append(w)
    np.testing.assert_allclose(weights_of(tagger), np.mean(history, axis=0), atol=1e-12)


def test_every_spelling_of_a_token_is_the_same():
    spellings = [
        lambda word: [f"word:{word}", "bias"],
        lambda word: {"word": word, "bias": 1.0, "never": False},
        lambda word: {"word": [word], "bias": True},
        lambda word: {"word": {word: 1}, "bias": np.float32(1)},
        lambda word: {f"word:{word}", "bias"} if word == "a" else {"word": (word,), "bias": 1},
    ]
    found = []
    for spell in spellings:
        tagger = SequencePerceptron(allow_unseen=True).fit(
            [list(map(spell, "aba")), [spell("b")]], [[1, 2, 1], [2]]
        )
        found.append({name: tagger.coef_[:, j].tolist() for name, j in tagger.vocabulary_.items()})
    assert "word:b" in found[0] and all(weights == found[0] for weights in found)


def test_empty_sentences_and_files(tmp_path, cli):
    tagger = SequencePerceptron().fit(SENTENCES, LABELS)
    novikoff.save(tagger, tmp_path / "tagger.nvk")
    for path in (tmp_path / "tagger.nvk", FIXTURES / "models-v2" / "sequence.nvk"):
        assert novikoff.load(path).predict(SENTENCES) == LABELS
    assert tagger.predict([]) == [] and tagger.predict([[]]) == [[]]
    assert "tags sentences" in cli.refusal("predict", tmp_path / "tagger.nvk", IRIS)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (SENTENCES, [*LABELS[:2], ["X"]], "Sentence 2 has 3 tokens and 1 tag;"),
        (SENTENCES, LABELS[:2], "3 sentences and 2 lists"),
        ([[["a"]], "the can"], [["X"], ["X"]], "Sentence 1 is 'the can'"),
        ([[], [["a"], "can"]], [[], ["X", "X"]], "Token 1 of sentence 1 is 'can'"),
        ([[["a"], ["b"]]], ["XY"], "tags for sentence 0 is 'XY'"),
        ([[{"a": 1}], [{"size": np.nan}]], [["X"], ["X"]], "sentence 1 has nan for 'size'"),
        ([[{"a": None}]], [["X"]], "has None for 'a'"),
        ([[["a", 3]]], [["X"]], "lists 3"),
        ([[], [["a"]]], [[], [None]], "Sentence 1 has a token with no tag"),
        ([[["a"], ["b"]]], [{"X", "Y"}], "sentence 0 is a set"),
        ([[["a"]], [["b"]]], [["X"], [["Y"]]], r"Sentence 1 has the tag \['Y'\]"),
        ([[["a"]], [["b"]]], [["X"], [0]], "Sentence 1 has the tag 0 among"),
        ([[]], [[]], "0 tags"),
        ([[{"a": 1e300}, {"a": -1e300}]] * 2, [["X", "Y"], ["Y", "X"]], "overflow"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(X, y, message):
    tagger = SequencePerceptron().fit(SENTENCES, LABELS)
    before = pickle.dumps(tagger)
    with pytest.raises(ValueError, match=message):
        tagger.fit(X, y)
    assert pickle.dumps(tagger) == before
