"""The counts of n-grams, against scikit-learn's vectoriser."""

from collections import Counter
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer

import novikoff
from novikoff.migrations import RULES
from novikoff.reading.coding import ngram_counts
from novikoff.reading.coding.texts import code_texts, learn_ngrams

TEXTS = st.lists(st.text("abAΣİ1_ \t\n\xa0\x1f.'丢ि\u200c😀", max_size=12), min_size=1, max_size=6)


def by_the_definition(texts, ngrams, rules):
    pattern = ngram_counts._word_pattern(not rules.marks_end_words).pattern
    words = CountVectorizer(ngram_range=(1, 2), token_pattern=pattern)
    characters = CountVectorizer(analyzer="char_wb", ngram_range=(1, 4))
    parts, seen = [], []
    for vectoriser, terms, rarities in zip((words, characters), ngrams.terms, ngrams.rarities):
        counters = [Counter(vectoriser.build_analyzer()(text)) for text in texts]
        counts = np.array([[counter[term] for term in terms] for counter in counters], dtype=int)
        counts *= np.array(rarities, dtype=int) ** 2
        parts.append(np.sqrt(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)))
        seen.append(tuple(sorted(set().union(*counters))))
    return np.hstack(parts), tuple(seen)


@pytest.mark.parametrize("version", [2, 3])
@given(TEXTS, TEXTS, st.sampled_from([2, 1000]))
def test_the_values_are_the_definitions_bit_for_bit(version, texts, new_texts, at_a_time):
    rules = RULES[version]
    with mock.patch.object(ngram_counts, "PIECES_AT_A_TIME", at_a_time):
        ngrams, X = learn_ngrams(texts, rules)
        new = code_texts(new_texts, ngrams, rules)
    expected, terms = by_the_definition(texts, ngrams, rules)
    assert ngrams.terms == terms and np.array_equal(X.toarray(), expected)
    assert np.array_equal(new.toarray(), by_the_definition(new_texts, ngrams, rules)[0])
    assert X.has_canonical_format and new.has_canonical_format


@pytest.mark.parametrize("n", [255, 256, 70_000])
def test_large_counts_are_kept(n):
    texts = ["b " + "a " * n, "a b"]
    ngrams, X = learn_ngrams(texts, RULES[3])
    assert np.array_equal(X.toarray(), by_the_definition(texts, ngrams, RULES[3])[0])


@pytest.fixture
def tickets(tmp_path):
    rng = np.random.default_rng(0)
    topics = np.array(
        [["card", "lost", "stolen"], ["fee", "rate", "cost"], ["cash", "atm", "note"]]
    )
    codes = rng.integers(3, size=300)
    texts = [" ".join(rng.choice([*topics[k], "my", "the", "help"], 6)) for k in codes]
    pd.DataFrame({"text": texts, "y": codes}).to_csv(tmp_path / "tickets.csv", index=False)
    return tmp_path / "tickets.csv"


def test_much_text_trains_in_float32_and_is_still_predicted_and_proved_in_float64(cli, tickets):
    model, frame = tickets.with_name("model"), pd.read_csv(tickets)
    exact = novikoff.fit(frame, "y")
    with mock.patch("novikoff.reading.coding.texts.MANY_CELLS", 0):
        cli("fit", tickets, "--target", "y", "--output", model)
        assert novikoff.fit(frame, "y", model="perceptron").coef_.dtype == np.float64
        assert novikoff.fit(frame.assign(n=1e9 + frame.index), "y").coef_.dtype == np.float64
        proof = tickets.with_name("proof.json")
        cli("check", tickets, "--target", "y", "--positive", "0", "--certificate", proof)
    cli("verify", proof, tickets)
    rounded = novikoff.load(model)
    assert rounded.coef_.dtype == np.float32 and rounded.transform(frame).dtype == np.float64
    assert np.abs(rounded.predict_proba(frame) - exact.predict_proba(frame)).max() < 0.01
    assert novikoff.fit(frame, update=rounded).score(frame, frame.y) > 0.9
    assert rounded.partial_fit(frame, frame.y).score(frame, frame.y) > 0.9


def test_text_is_predicted_in_parts_to_the_same_output(cli, tickets):
    model = tickets.with_name("model")
    cli("fit", tickets, "--target", "y", "--output", model)
    asked = "predict", model, tickets, "--probabilities", "--explain", "--keep-columns"
    whole = cli(*asked)
    with mock.patch("novikoff.models.predicting.TEXT_BYTES", 1000):
        in_parts = cli(*asked)
    assert (in_parts.stdout, in_parts.stderr) == (whole.stdout, whole.stderr)


def test_folds_by_weights_and_shared_products_change_no_bit(tickets):
    frame = pd.read_csv(tickets)
    plain = novikoff.fit(frame, "y")
    with (
        mock.patch("novikoff.models.held_out.MOST_COPIED", 0),
        mock.patch("novikoff.core.rows.block.SHARED_PRODUCT", 0),
    ):
        assert np.array_equal(
            novikoff.fit(frame, "y").predict_proba(frame), plain.predict_proba(frame)
        )
