"""Counts of word and character n-grams, with each distinct word cut up only once.

They are those of scikit-learn's vectoriser: words and pairs of words, and one to four characters
within a word and the blanks around it. Only a pair reaches past a blank. So the other counts are
the product of two sparse matrices, texts by pieces and pieces by n-grams.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import count, pairwise

import numpy as np
import polars as pl
from scipy import sparse

from novikoff.core.threads import thread_map
from novikoff.core.types import Array, Matrix
from novikoff.migrations import Rules

# Han and kana have no spaces, so each character counts as a word.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
JOINERS = "\u200c\u200d"  # which stand within words, as in Persian and Sinhala
LETTER = rf"[^\W{UNSPACED}]"
MOST_CHARACTERS = 4
PIECES_AT_A_TIME = 2**16


@cache
def _word_pattern(has_marks: bool) -> re.Pattern[str]:
    if not has_marks:
        return re.compile(f"[{UNSPACED}]|{LETTER}+")
    # Python's \w has no combining marks. Past the second plane, Unicode has only selectors.
    marks = "".join(c for c in map(chr, range(0x20000)) if unicodedata.category(c)[0] == "M")
    mark = rf"(?:[{marks}\U000e0100-\U000e01ef]|[{JOINERS}](?={LETTER}))"
    return re.compile(f"[{UNSPACED}]|{LETTER}+(?:{mark}{LETTER}*)*")


def split_words(piece: str, rules: Rules) -> list[str]:
    has_marks = not (rules.marks_end_words or piece.isascii())
    return _word_pattern(has_marks).findall(piece)


def _characters(piece: str) -> list[str]:
    ngrams = []
    for word in piece.split():
        padded = f" {word} "
        for n in range(1, MOST_CHARACTERS + 1):
            ngrams += [padded[start : start + n] for start in range(len(padded) - n + 1)]
    return ngrams


@dataclass(frozen=True)
class Lists:
    """Lists of numbers, end to end."""

    items: Array
    starts: Array  # of each list, and then the end of the last

    @classmethod
    def numbered(cls, lists: Iterable[list[str]]) -> tuple["Lists", list[str]]:
        """With a number for each distinct string. Also gives those."""
        numbers: dict[str, int] = defaultdict(count().__next__)
        items: list[int] = []
        starts = [0]
        for strings in lists:
            items += map(numbers.__getitem__, strings)
            starts.append(len(items))
        return cls(np.array(items, dtype=np.int32), np.array(starts)), list(numbers)

    def expanded(self, inner: "Lists") -> "Lists":
        """Each item gives way to the inner list of that number."""
        lengths = np.diff(inner.starts)[self.items]
        ends = np.r_[0, np.cumsum(lengths)]
        places = np.repeat(inner.starts[self.items] - ends[:-1], lengths) + np.arange(ends[-1])
        return Lists(inner.items[places], ends[self.starts])

    def between(self, first: int, stop: int) -> "Lists":
        starts = self.starts[first : stop + 1]
        return Lists(self.items[starts[0] : starts[-1]], starts - starts[0])

    def counts(self, columns: Array, width: int) -> Matrix:
        """A row for each list, in which an item counts in its column, unless that is -1."""
        found = columns[self.items]
        is_known = found >= 0
        starts = np.r_[0, np.cumsum(is_known)][self.starts].astype(np.int32)
        ones = np.ones(starts[-1], dtype=np.int32)
        return sparse.csr_array((ones, found[is_known], starts), shape=(len(starts) - 1, width))


def _numbered(values: pl.Series) -> tuple[Array, pl.Series]:
    """Each value's place among the distinct ones, and those."""
    distinct = values.unique().to_frame("value").with_row_index("number")
    joined = values.to_frame("value").join(distinct, on="value", how="left", maintain_order="left")
    return joined["number"].to_numpy().astype(np.int32), distinct["value"]


def _pieces(texts: pl.Series) -> tuple[Lists, list[str]]:
    """What stands between blanks, in lower case. Other white space is dealt with in the pieces."""
    split = texts.str.split(" ")
    items, distinct = _numbered(split.explode())
    starts = np.r_[0, np.cumsum(split.list.len().to_numpy(), dtype=np.int64)]
    return Lists(items, starts), [piece.lower() for piece in distinct.to_list()]


def _pairs(words: Lists, names: list[str]) -> tuple[Lists, list[str]]:
    is_second = np.ones(len(words.items) + 1, dtype=bool)
    is_second[words.starts] = False
    seconds = np.flatnonzero(is_second)
    keys = words.items[seconds - 1].astype(np.int64) * len(names) + words.items[seconds]
    items, distinct = _numbered(pl.Series(keys))
    first, second = np.divmod(distinct.to_numpy(), max(1, len(names)))
    spelled = [f"{names[a]} {names[b]}" for a, b in zip(first.tolist(), second.tolist())]
    return Lists(items, np.searchsorted(seconds, words.starts)), spelled


class CutTexts:
    """Texts that are cut up, and ready to be counted in any columns.

    Attributes
    ----------
    terms : list of str
        The distinct words and pairs of words.
    fragments : list of str
        The distinct character n-grams.
    """

    def __init__(self, texts: pl.Series, rules: Rules) -> None:
        self.pieces, pieces = _pieces(texts)
        self.words, words = Lists.numbered(split_words(piece, rules) for piece in pieces)
        self.characters, self.fragments = Lists.numbered(map(_characters, pieces))
        self.pairs, pairs = _pairs(self.pieces.expanded(self.words), words)
        self.terms, self.n_words = words + pairs, len(words)

    def blocks(self, columns: Array, width: int) -> list[Matrix]:
        """The counts, for each run of texts. `columns` has the terms', then the fragments'."""
        of_words, of_pairs, of_fragments = np.split(columns, [self.n_words, len(self.terms)])
        in_pieces = self.words.counts(of_words, width) + self.characters.counts(of_fragments, width)
        # A pair counts as a piece that holds only itself.
        pairs = Lists(np.arange(len(of_pairs)), np.arange(len(of_pairs) + 1))
        by_ngram = sparse.vstack([in_pieces, pairs.counts(of_pairs, width)]).T.tocsr()
        n_pieces, places = in_pieces.shape[0], np.arange(by_ngram.shape[1], dtype=np.int32)

        def block(span: tuple[int, int]) -> Matrix:
            own = self.pieces.between(*span).counts(places, len(places))
            own_pairs = self.pairs.between(*span).counts(places[n_pieces:], len(places))
            # Through the transposes, which put each row's columns in order with no sorting.
            by_piece = own.T.tocsr() + own_pairs.T.tocsr()
            counts = by_ngram @ by_piece
            # All the blocks are held at once, and a count nearly always fits a byte.
            counts.data = counts.data.astype(np.min_scalar_type(counts.data.max(initial=0)))
            return counts.T.tocsr()

        n_texts = len(self.pieces.starts) - 1
        step = max(PIECES_AT_A_TIME, by_ngram.nnz // 8)
        cuts = np.searchsorted(self.pieces.starts, np.arange(step, self.pieces.starts[-1], step))
        ends = np.unique([0, *cuts, n_texts]).tolist()
        return thread_map(block, list(pairwise(ends)))
