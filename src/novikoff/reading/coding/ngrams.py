"""Free text as word and character n-grams, counted by scikit-learn's vectoriser.

A value is √(count·rarity² / the row's total), for the words and for the characters apart. All but
the last division and root is in integers, so that every machine gets the same bits.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from novikoff.core.schema import Ngrams
from novikoff.core.types import Array, Matrix
from novikoff.migrations import PRESENT_RULES, Rules

# Han and kana have no spaces, so each character counts as a word.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
JOINERS = "\u200c\u200d"  # which stand within words, as in Persian and Sinhala
RECIPES = (
    {"analyzer": "word", "ngram_range": (1, 2)},
    {"analyzer": "char_wb", "ngram_range": (1, 4)},
)
MOST_NGRAMS = 2**18  # of each recipe; past that the rarest go
RARITY_STEPS = 16  # to each unit of the inverse document frequency


@cache
def _word_pattern(rules: Rules) -> str:
    letter = rf"[^\W{UNSPACED}]"
    if rules.marks_end_words:
        return f"[{UNSPACED}]|{letter}+"
    # Python's \w has no combining marks. Past the second plane, Unicode has only selectors.
    marks = "".join(c for c in map(chr, range(0x20000)) if unicodedata.category(c)[0] == "M")
    # Looking past ASCII first spares most words the search through so long a list.
    mark = rf"(?![\0-\x7f])(?:[{marks}\U000e0100-\U000e01ef]|[{JOINERS}](?={letter}))"
    return f"[{UNSPACED}]|{letter}+(?:{mark}{letter}*)*"


def _vectoriser(recipe: dict[str, Any], rules: Rules, terms: Sequence[str] | None = None) -> Any:
    from sklearn.feature_extraction.text import CountVectorizer  # slow to import

    pattern = _word_pattern(rules) if recipe["analyzer"] == "word" else None
    return CountVectorizer(vocabulary=terms, token_pattern=pattern, **recipe)


def _weighted(counts: list[Any], ngrams: Ngrams) -> Matrix:
    from scipy import sparse

    parts = []
    for part, rarities in zip(counts, ngrams.rarities):
        part = sparse.csr_array(part, dtype=np.int64)
        part.data = part.data * np.array(rarities, dtype=np.int64)[part.indices] ** 2
        totals = np.repeat(part.sum(axis=1), np.diff(part.indptr))
        parts.append(
            sparse.csr_array((np.sqrt(part.data / totals), part.indices, part.indptr), part.shape)
        )
    return sparse.hstack(parts, format="csr").sorted_indices()


def _no_counts(n_rows: int, width: int = 0) -> Any:
    from scipy import sparse

    return sparse.csr_array((n_rows, width), dtype=np.int64)


def _commonest(in_rows: Array) -> Array:
    least = 0 if len(in_rows) <= MOST_NGRAMS else np.sort(in_rows)[-MOST_NGRAMS - 1]
    return np.flatnonzero(in_rows > least)


def learn_ngrams(texts: list[str], rules: Rules = PRESENT_RULES) -> tuple[Ngrams, Matrix]:
    """Also codes the texts."""
    counts, terms, rarities = [], [], []
    for recipe in RECIPES:
        vectoriser = _vectoriser(recipe, rules)
        if any(map(vectoriser.build_analyzer(), texts)):
            part, names = vectoriser.fit_transform(texts), vectoriser.get_feature_names_out()
        else:
            part, names = _no_counts(len(texts)), np.empty(0)
        in_rows = np.bincount(part.indices, minlength=len(names))
        kept = _commonest(in_rows)
        rarity = 1 + np.log((1 + len(texts)) / (1 + in_rows[kept]))
        counts.append(part[:, kept])
        terms.append(tuple(names[kept].tolist()))
        rarities.append(tuple(np.rint(RARITY_STEPS * rarity).astype(int).tolist()))
    ngrams = Ngrams(tuple(terms), tuple(rarities))
    return ngrams, _weighted(counts, ngrams)


def code_texts(texts: list[str], ngrams: Ngrams, rules: Rules = PRESENT_RULES) -> Matrix:
    """An n-gram that is new counts for nothing."""
    counts = [
        _vectoriser(recipe, rules, terms).transform(texts)
        if terms and texts
        else _no_counts(len(texts), len(terms))
        for recipe, terms in zip(RECIPES, ngrams.terms)
    ]
    return _weighted(counts, ngrams)
