"""Words from Chinese text, which has no spaces: python segment_chinese.py TRAIN.conllu TEST.conllu

Each character is tagged as the Beginning, Middle or End of a word, or as a Single one. The tagger
gives only pairs of tags that it has seen, so every word that begins also ends.
"""

import sys

from conllu import read_conllu

import novikoff


def features(text):
    padded = f"^^{text}$$"
    tokens = []
    for i in range(2, len(text) + 2):
        token = ["bias", f"around={padded[i - 1]}{padded[i + 1]}"]
        token += [f"one{k:+}={padded[i + k]}" for k in (-2, -1, 0, 1, 2)]
        token += [f"two{k:+}={padded[i + k : i + k + 2]}" for k in (-2, -1, 0, 1)]
        tokens.append(token)
    return tokens


def tags(words):
    return list("".join("S" if len(word) == 1 else f"B{'M' * (len(word) - 2)}E" for word in words))


def spans(sentence_tags):
    """Where each word starts and stops."""
    stops = [i + 1 for i, tag in enumerate(sentence_tags) if tag in "ES"]
    return list(zip([0, *stops], stops))


def word_f1(true_tags, predicted_tags):
    pairs = [
        (set(spans(true)), set(spans(given))) for true, given in zip(true_tags, predicted_tags)
    ]
    n_right = sum(len(true & given) for true, given in pairs)
    return 2 * n_right / sum(len(true) + len(given) for true, given in pairs)


def read(path):
    sentences = [[word for word, _ in sentence] for sentence in read_conllu(path)]
    return [features("".join(words)) for words in sentences], list(map(tags, sentences))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    segmenter = novikoff.SequencePerceptron().fit(*read(sys.argv[1]))
    X, y = read(sys.argv[2])
    print(f"Word F1: {word_f1(y, segmenter.predict(X)):.2%}")
    text = "这个城市的人口很多。"
    print(*(text[start:stop] for start, stop in spans(segmenter.predict([features(text)])[0])))
