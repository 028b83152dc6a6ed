"""Parts of speech for English: python tag_english.py TRAIN.conllu TEST.conllu"""

import re
import sys
from functools import cache

from conllu import read_conllu

import novikoff


def shape(word):
    """'Xx' for London, and 'd.d' for 3.14."""
    marks = (
        "X" if c.isupper() else "x" if c.islower() else "d" if c.isdigit() else c for c in word
    )
    return re.sub(r"(.)\1+", r"\1", "".join(marks))


@cache  # words recur, and making their features takes longer than training
def own_features(word):
    lower = word.lower()
    prefixes = [f"prefix{k}={lower[:k]}" for k in (1, 2, 3)]
    suffixes = [f"suffix{k}={lower[-k:]}" for k in (1, 2, 3)]
    return ["bias", f"word={lower}", f"shape={shape(word)}", *prefixes, *suffixes]


@cache
def neighbour_features(word, offset):
    lower = word.lower()
    suffix = [f"suffix{offset:+}={lower[-3:]}"] if abs(offset) == 1 else []
    return [f"word{offset:+}={lower}", *suffix]


def features(words):
    padded = ["<s>", "<s>", *words, "</s>", "</s>"]
    tokens = []
    for i, word in enumerate(words, start=2):
        token = list(own_features(word))
        for offset in (-2, -1, 1, 2):
            token += neighbour_features(padded[i + offset], offset)
        tokens.append(token)
    return tokens


def read(path):
    sentences = read_conllu(path)
    X = [features([word for word, _ in sentence]) for sentence in sentences]
    return X, [[tag for _, tag in sentence] for sentence in sentences]


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    tagger = novikoff.SequencePerceptron().fit(*read(sys.argv[1]))
    print(f"{tagger.n_updates_:,} updates in {tagger.n_iter_} epochs")
    print(f"Accuracy: {tagger.score(*read(sys.argv[2])):.2%}")
    words = ["They", "can", "fish", "in", "the", "river", "."]
    print(*(f"{word}/{tag}" for word, tag in zip(words, tagger.predict([features(words)])[0])))
