"""The tagger bars a pair of tags only where they follow a scheme."""

import pickle
import re

import numpy as np
import pytest
from support import FIXTURES

import novikoff
from novikoff import SequencePerceptron

PARTS = {"the": "DET", "dog": "NOUN", "I": "PRON", "like": "VERB", "barks": "VERB", ".": "PUNCT"}


def tokens(text):
    return [[word] for word in text.split()]


def tagger_of(*sentences, **parameters):
    """Each token's one feature is its own tag."""
    tags = [sentence.split() for sentence in sentences]
    return SequencePerceptron(**parameters).fit(map(tokens, sentences), tags)


@pytest.mark.parametrize("seed", range(5))
def test_a_sentence_may_end_without_its_full_stop(seed):
    texts = ["the dog barks .", "I like the dog .", "the dog ."] * 10
    tags = [[PARTS[word] for word in text.split()] for text in texts]
    tagger = SequencePerceptron(random_state=seed).fit(map(tokens, texts), tags)
    assert tagger.predict([tokens("I like the dog")]) == [["PRON", "VERB", "DET", "NOUN"]]
    assert tagger.allowed_transitions_.all() and not tagger.transitions_[:, -1].any()


@pytest.mark.parametrize(
    "spell",
    [str, str.lower, lambda text: re.sub(r"(\w)-(\w)", r"\2_\1", text)],
    ids=["upper", "lower", "kind first"],
)
@pytest.mark.parametrize(
    ("training", "legal", "illegal"),
    [
        (["O B I O", "B O"], ["B B I I"], ["O I", "I"]),
        (["B-x I-x O", "O B-y I-y O"], ["B-x B-y", "O B-y I-y I-y"], ["B-x I-y", "O I-x"]),
        (["B-x I-x L-x O", "U-y B-y L-y O"], ["B-x L-x U-y"], ["B-x O", "L-y", "B-x L-y", "B-y"]),
        (["B I E O", "S O"], ["S S B E"], ["B I", "O E", "B S"]),
        (["B M E S", "S"], ["B M M E B E"], ["B", "M E", "S E", "B B E"]),
        (["I-x B-x O", "O I-y O"], ["I-y I-x B-x B-x"], ["O B-x", "I-y B-x"]),
        (["I E O", "E O"], ["O E E"], ["I O", "I"]),
    ],
    ids=["BIO", "typed BIO", "BILOU", "BIOES", "BMES", "IOB1", "IOE2"],
)
def test_a_scheme_bars_just_what_breaks_it(training, legal, illegal, spell):
    tagger = tagger_of(*map(spell, training))
    codes, edge = {tag: code for code, tag in enumerate(tagger.classes_)}, len(tagger.classes_)

    def is_allowed(tags):
        path = [edge, *(codes[tag] for tag in tags), edge]
        return tagger.allowed_transitions_[path[:-1], path[1:]].all()

    assert all(is_allowed(spell(text).split()) for text in legal)
    assert not any(is_allowed(spell(text).split()) for text in illegal)
    assert all(map(is_allowed, tagger.predict(tokens(spell(text)) for text in illegal)))


@pytest.mark.parametrize(
    "training",
    [["A B O", "O I A", "B I"], ["I I I I O", "O I"], ["B E H", "H E B H"], ["DET NOUN", "INTJ"]],
)
def test_letters_alone_make_no_scheme(training):
    assert tagger_of(*training).allowed_transitions_.all()


def test_a_rare_slip_allows_only_itself():
    tagger = tagger_of(*["B-x I-x O B-y I-y"] * 20, "O I-x")
    after_outside = dict(zip(tagger.classes_, tagger.allowed_transitions_[-2]))
    assert after_outside["I-x"] and not after_outside["I-y"]


def test_the_constraint_is_saved_and_can_be_lifted(tmp_path):
    novikoff.save(tagger_of("B I O", "O B", "O O B B I I"), tmp_path / "tagger.nvk")
    tagger, sentence = novikoff.load(tmp_path / "tagger.nvk"), [[{"I": 100}]]
    assert tagger.predict(sentence) != [["I"]]
    assert tagger.set_params(allow_unseen=True).predict(sentence) == [["I"]]


def test_a_stored_tagger_keeps_to_the_pairs_that_it_saw(tmp_path):
    unpickled = pickle.loads((FIXTURES / "pickles-v2" / "tagger.pkl").read_bytes())
    novikoff.save(unpickled, tmp_path / "tagger.nvk")
    paths = FIXTURES / "models-v2" / "tagger.nvk", tmp_path / "tagger.nvk"
    for tagger in (unpickled, *map(novikoff.load, paths)):
        assert tagger.predict([tokens("I like the dog")]) == [["DET", "NOUN", "VERB", "PUNCT"]]
        assert np.array_equal(tagger.allowed_transitions_, tagger.seen_transitions_)
