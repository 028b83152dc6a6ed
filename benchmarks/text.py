"""Sparse text and many classes: banking77 (PolyAI, CC BY 4.0), if it is in the shared folder."""

import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from harness import SHARED, heading, race, report
from scipy import sparse
from separability import highs_dual, highs_primal, proved
from sklearn import linear_model
from sklearn.datasets import make_blobs
from sklearn.feature_extraction.text import HashingVectorizer, TfidfVectorizer
from training import at_equal_epochs

import novikoff

BANKING = SHARED / "text" / "banking77_train.csv"


def each_against_the_rest(X, y, flips):
    flipped = np.random.default_rng(0).random(len(y)) < flips
    tasks = [(y == code) ^ flipped for code in np.unique(y)]
    verdicts = [proved(X, task) for task in tasks]
    contenders = {
        "novikoff": lambda: [proved(X, task) for task in tasks],
        "HiGHS primal": lambda: [highs_primal(X, task) for task in tasks],
        "dual": lambda: [highs_dual(X, task, presolve=True) for task in tasks],
    }
    times = race(contenders, lambda _, answers: answers == verdicts, rounds=3, patience=4)
    report(f"77 tasks, {flips:.0%} flips, {sum(verdicts)} separable", times, 1)


def defaults(work, X, y):
    contenders = {
        "novikoff": lambda: novikoff.Perceptron().fit(X, y),
        "scikit-learn": lambda: linear_model.Perceptron().fit(X, y),
    }
    report(work, race(contenders, lambda _, model: model.score(X[::9], y[::9]) > 0.9, 5), 2)


def banking():
    frame = pl.read_csv(BANKING)
    texts = frame["text"].to_list()
    y = np.unique(frame["category"].to_list(), return_inverse=True)[1]
    X = TfidfVectorizer(ngram_range=(1, 2)).fit_transform(texts).sorted_indices()
    for flips in (0, 0.05):
        each_against_the_rest(X, y, flips)
    codings = {f"TF-IDF, {X.shape[0]:,} × {X.shape[1]:,}": X}
    for bits, name in ((18, "2¹⁸"), (20, "2²⁰")):
        hasher = HashingVectorizer(ngram_range=(1, 2), n_features=2**bits)
        codings[f"hashed to {name}"] = hasher.transform(texts)
    for name, X in codings.items():
        at_equal_epochs(f"`Perceptron`, {name}, 5 epochs", X, y, 5, same_bits=False)
        defaults("the same, with defaults", X, y)


def two_classes():
    rng = np.random.default_rng(0)
    X = sparse.random_array((200_000, 100_000), density=5e-4, format="csr", rng=rng)
    X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)  # for the peer
    y = (X @ rng.standard_normal(100_000) > 0).astype(int)
    at_equal_epochs("two classes, 200,000 × 100,000, density 5e-4", X, y, 2.5, same_bits=False)


def clusters(folder):
    def check(n_clusters):
        X, y = make_blobs(2000, 20, centers=n_clusters, random_state=0)
        path = folder / f"{n_clusters}.csv"
        pl.DataFrame(X.round(4)).with_columns(label=y).write_csv(path)
        command = [sys.executable, "-m", "novikoff", "check", path, "--target", "label"]
        return lambda: subprocess.run(command, capture_output=True).returncode

    contenders = {"novikoff": check(100), "10 clusters": check(10)}
    times = race(contenders, lambda _, code: code == 0, rounds=3, patience=15)
    report("`check`, 2,000 × 20 in 100 clusters", times, 1 / 3)


def main():
    warnings.simplefilter("ignore")
    heading("Text and many classes")
    if BANKING.exists():
        banking()
    two_classes()
    with tempfile.TemporaryDirectory() as folder:
        clusters(Path(folder))


if __name__ == "__main__":
    main()
