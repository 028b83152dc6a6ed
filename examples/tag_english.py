"""Parts of speech for English: python tag_english.py TRAIN.conllu TEST.conllu"""

import re
import sys

from conllu import read_conllu

import novikoff


def shape(word):
    """'Xx' for London, and 'd.d' for 3.14."""
    marks = (
        "X" if c.isupper() else "x" if c.islower() else "d" if c.isdigit() else c for c in word
    )
    return re.sub(r"(.)\1+", r"\1", "".join(marks))


def features(words):
    lower = ["<s>", "<s>", *(word.lower() for word in words), "</s>", "</s>"]
    tokens = []
    for i, word in enumerate(words, start=2):
        own = lower[i]
        token = ["bias", f"word={own}", f"shape={shape(word)}"]
        token += [f"prefix{k}={own[:k]}" for k in (1, 2, 3)]
        token += [f"suffix{k}={own[-k:]}" for k in (1, 2, 3)]
        token += [f"word{k:+}={lower[i + k]}" for k in (-2, -1, 1, 2)]
        token += [f"suffix{k:+}={lower[i + k][-3:]}" for k in (-1, 1)]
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
