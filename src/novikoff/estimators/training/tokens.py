"""Sentences as sklearn-crfsuite takes them, to sparse rows. A token is a list of names, or a dict.

Each distinct item is read once. Every other sight of it is one lookup, in a loop that runs in C.
"""

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse

from novikoff.core.types import Array
from novikoff.core.words import quoted
from novikoff.perceptron.chain import Sentences

Feature = tuple[str, float]
UNKNOWN = -1


class _BadToken(ValueError):
    pass


def _entry_features(key: object, value: object) -> Iterator[Feature]:
    if not isinstance(key, str):
        raise _BadToken(f"has the key {key!r}; name each feature with text")
    if isinstance(value, str):
        yield f"{key}:{value}", 1.0
    elif isinstance(value, Real | np.bool_):
        if not math.isfinite(value):
            raise _BadToken(f"has {value} for {quoted(key)}; give a finite number, or leave it out")
        yield key, float(value)
    elif isinstance(value, Mapping | list | tuple | set | frozenset):
        yield from ((f"{key}:{name}", weight) for name, weight in _features(value))
    else:
        raise _BadToken(f"has {value!r} for {quoted(key)}; give a number, text, a list or a dict")


def _features(token: object) -> Iterator[Feature]:
    """In CRFsuite's spelling: {"word": "the"} is the feature "word:the", with a value of 1."""
    if isinstance(token, Mapping):
        for key, value in token.items():
            yield from _entry_features(key, value)
        return
    if isinstance(token, str | bytes) or not isinstance(token, Iterable):
        raise _BadToken(f"is {quoted(token)}; give a list of feature names, or a dict")
    for name in sorted(token, key=str) if isinstance(token, set | frozenset) else token:
        if not isinstance(name, str):
            raise _BadToken(f"lists {name!r}; name each feature with text")
        yield name, 1.0


class _Numbering(dict[Hashable, int]):
    """Gives each new key the next number."""

    def __missing__(self, key: Hashable) -> int:
        number = self[key] = len(self)
        return number


def _distinct_items(tokens: list[Any]) -> tuple[Array, Array, list[Feature]]:
    """The tokens' sizes, each of their items' numbers, and the feature that a number stands for."""
    kinds, numbering = set(map(type, tokens)), _Numbering()
    items: Iterable[Hashable]
    if kinds <= {list, tuple}:
        items = chain.from_iterable(tokens)
    elif kinds == {dict}:
        items = chain.from_iterable(map(dict.items, tokens))
    else:
        raise TypeError("the tokens are of several kinds")
    sizes = np.fromiter(map(len, tokens), np.int64, len(tokens))
    numbers = np.fromiter(map(numbering.__getitem__, items), np.int32, sizes.sum())
    if kinds != {dict}:
        return sizes, numbers, list(_features(list(numbering)))
    entries: Any = numbering
    features = []
    for key, value in entries:
        if type(key) is str and type(value) is str:
            features.append((f"{key}:{value}", 1.0))
        elif isinstance(value, tuple | frozenset):
            raise TypeError("an entry holds several features")
        else:
            features += _entry_features(key, value)
    return sizes, numbers, features


def _item_by_item(sentences: list[Sequence[Any]]) -> tuple[Array, Array, list[Feature]]:
    """For nested and mixed tokens, and to name one that is at fault."""
    sizes, features = [], list[Feature]()
    for s, sentence in enumerate(sentences):
        for t, token in enumerate(sentence):
            try:
                found = list(_features(token))
            except _BadToken as error:
                raise ValueError(f"Token {t} of sentence {s} {error}.") from None
            sizes.append(len(found))
            features += found
    return np.array(sizes, dtype=np.int64), np.arange(len(features)), features


def as_lists(given: Any, what: str, holding: str) -> list[Sequence[Any]]:
    """The sentences, or their tags."""
    if isinstance(given, str | Mapping | set | frozenset) or not isinstance(given, Iterable):
        raise ValueError(f"Give a list with a list of {holding} for each sentence.")
    lists = list(given)
    for s, inner in enumerate(lists):
        if isinstance(inner, set | frozenset):
            raise ValueError(f"{what} {s} is a set, which has no order; give a list of {holding}.")
        if isinstance(inner, str | bytes | Mapping) or not isinstance(inner, Iterable):
            raise ValueError(f"{what} {s} is {quoted(inner)}; give a list of {holding}.")
        if not isinstance(inner, list):
            lists[s] = list(inner)
    return lists


def code_sentences(sentences: list[Sequence[Any]], index: dict[str, int], grow: bool) -> Sentences:
    """`index` gives each feature's column. A new feature is added to it, or else left out."""
    try:
        sizes, numbers, features = _distinct_items(list(chain.from_iterable(sentences)))
    except (TypeError, _BadToken):
        sizes, numbers, features = _item_by_item(sentences)
    if grow:
        columns = [index.setdefault(name, len(index)) for name, _ in features]
    else:
        columns = [index.get(name, UNKNOWN) for name, _ in features]
    indices = np.array(columns, dtype=np.int32)[numbers]
    values = np.array([value for _, value in features], dtype=np.float64)[numbers]
    kept = (indices != UNKNOWN) & (values != 0)
    row_starts = np.append(0, np.cumsum(sizes))
    if not kept.all():
        row_starts = np.append(0, np.cumsum(kept))[row_starts]
        values, indices = values[kept], indices[kept]
    X = sparse.csr_array((values, indices, row_starts), shape=(len(sizes), len(index)))
    return Sentences(X, np.cumsum([0, *map(len, sentences)]))
