"""Intents and tagging, beside the tools that are used for them."""

import random
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pycrfsuite
from harness import SHARED, heading, print_accuracies, race, report
from nltk.tag.perceptron import PerceptronTagger
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

import novikoff

sys.path.append(str(Path(__file__).parents[1] / "examples"))
import segment_chinese
import tag_english
from conllu import read_conllu

TEXT, EPOCHS = SHARED / "text", 10
SCORES = {}  # by work, and then by contender


def scored(work, score=lambda answer: answer):
    def check(name, answer):
        SCORES.setdefault(work, {})[name] = score(answer)
        return True

    return check


def intents():
    train, test = (pd.read_csv(TEXT / f"banking77_{part}.csv") for part in ("train", "test"))
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    X, y = words.fit_transform(train["text"]), train["category"].to_numpy(str)
    held_out = words.transform(test["text"]), test["category"].to_numpy(str)
    for title, options in (("the defaults", {}), ("six epochs", {"max_iter": 6})):
        contenders = {
            "novikoff": lambda options=options: novikoff.MulticlassPerceptron(**options).fit(X, y),
            "`LinearSVC`": lambda: LinearSVC().fit(X, y),
        }
        check = scored(f"banking77, {title}", lambda model: model.score(*held_out))
        report(f"banking77 as TF-IDF, {title}", race(contenders, check), 8)
    check = scored("banking77, other learners", lambda model: model.score(*held_out))
    for model in (
        novikoff.Perceptron(),
        novikoff.Perceptron(average=True),
        novikoff.Perceptron(average=True, update_margin=1, tol=None, max_iter=EPOCHS),
        novikoff.MulticlassPerceptron(step="constant"),
    ):
        check(f"`{' '.join(repr(model).split())}`", model.fit(X, y))


def by_crfsuite(X, y, new, all_states=False):
    trainer, tagger = pycrfsuite.Trainer("ap", verbose=False), pycrfsuite.Tagger()
    for tokens, tags in zip(X, y):
        trainer.append(tokens, tags)
    trainer.set_params(
        {"max_iterations": EPOCHS, "epsilon": 0, "feature.possible_states": all_states}
    )
    with tempfile.TemporaryDirectory() as folder:
        trainer.train(f"{folder}/model")
        tagger.open(f"{folder}/model")
        return [tagger.tag(tokens) for tokens in new]


def by_novikoff(X, y, new):
    return novikoff.SequencePerceptron(max_iter=EPOCHS).fit(X, y).predict(new)


def tagging():
    paths = [TEXT / f"ewt_{part}.conllu.gz" for part in ("train", "test")]
    (X, y), (new, truth) = map(tag_english.read, paths)
    train, test = map(read_conllu, paths)
    check = scored("EWT", lambda tags: np.mean(np.concatenate(tags) == np.concatenate(truth)))

    def words(sentences):
        return [[word for word, _ in sentence] for sentence in sentences]

    def from_words():
        tag_english.own_features.cache_clear()
        tag_english.neighbour_features.cache_clear()
        first, second = (list(map(tag_english.features, words(part))) for part in (train, test))
        return by_novikoff(first, y, second)

    def by_nltk():
        random.seed(0)
        tagger = PerceptronTagger(load=False)
        tagger.train(train, nr_iter=EPOCHS)
        return [[tag for _, tag in tagger.tag(sentence)] for sentence in words(test)]

    contenders = {
        "novikoff": lambda: by_novikoff(X, y, new),
        "CRFsuite's `ap`": lambda: by_crfsuite(X, y, new),
    }
    report("EWT, training and tagging, from feature lists", race(contenders, check, rounds=3), 3)
    contenders = {"novikoff": from_words, "NLTK's tagger": by_nltk}
    report("the same from words, so making the features too", race(contenders, check, rounds=3), 20)


def segmenting():
    paths = [TEXT / f"gsdsimp_{part}.conllu.gz" for part in ("dev", "test")]
    (X, y), (new, truth) = map(segment_chinese.read, paths)
    contenders = {
        "novikoff": lambda: by_novikoff(X, y, new),
        "CRFsuite's `ap`": lambda: by_crfsuite(X, y, new, all_states=True),
    }
    check = scored("GSDSimp, word F1", lambda tags: segment_chinese.word_f1(truth, tags))
    report("GSDSimp, training and segmenting", race(contenders, check))


def main():
    if not TEXT.exists():
        return
    warnings.simplefilter("ignore")
    heading("Intents and sequences")
    for work in (intents, segmenting, tagging):
        work()
    print_accuracies(SCORES)


if __name__ == "__main__":
    main()
