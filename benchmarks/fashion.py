"""All 45 pairs of Fashion-MNIST classes (Zalando, MIT licence): Debian's dataset-fashion-mnist."""

import gzip
import os
import statistics
import time
from collections import defaultdict
from itertools import combinations
from pathlib import Path

import numpy as np
from harness import heading, race, report
from separability import highs_dual, highs_primal, proved

import novikoff

FOLDER = Path(os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))
HIGHS_SECONDS = 120


def load():
    def read(name, header):
        return np.frombuffer(gzip.decompress((FOLDER / name).read_bytes()), np.uint8, offset=header)

    images = read("train-images-idx3-ubyte.gz", 16).reshape(-1, 784)
    return images, read("train-labels-idx1-ubyte.gz", 8)


def pair(images, labels, classes):
    rows = np.isin(labels, classes)
    return images[rows].astype(np.float64), labels[rows]


def timed(function, *arguments):
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start


def span(values):
    return f"{statistics.median(values):.3g} ({min(values):.3g} to {max(values):.3g})"


def all_pairs(images, labels):
    verdicts, figures = {}, {True: defaultdict(list), False: defaultdict(list)}
    for classes in combinations(range(10), 2):
        X, y = pair(images, labels, classes)
        result, deciding = timed(novikoff.separability, X, y)
        document, certifying = timed(result.certificate.to_dict)
        verdicts[classes] = result.separable
        columns = figures[result.separable]
        if result.separable:
            columns["size"].append(novikoff.mistake_bound(X, y).margin)
        else:
            columns["size"].append(len(result.conflict.rows))
        columns["decide"].append(deciding)
        columns["certify"].append(certifying)
        columns["verify"].append(timed(novikoff.verify, document, X, y)[1])
    print("\n| Pairs | γ, or rows in the conflict | Decide, s | Certificate, s | Verify, s |")
    print("|---|---|---|---|---|")
    for separable, name in ((True, "separable"), (False, "not separable")):
        cells = " | ".join(map(span, figures[separable].values()))
        print(f"| {len(figures[separable]['size'])} {name} | {cells} |", flush=True)
    return verdicts


def main():
    if not FOLDER.exists():
        print(f"\nFashion-MNIST is not in {FOLDER}; install dataset-fashion-mnist.")
        return
    images, labels = load()
    proved(*pair(images[:3000], labels[:3000], (0, 1)))
    verdicts = all_pairs(images, labels)
    heading(f"Fashion-MNIST, with HiGHS stopped at {HIGHS_SECONDS} s")
    for classes in ((0, 1), (0, 6), (7, 9)):
        data, answers = pair(images, labels, classes), {}

        def check(name, answer, classes=classes, answers=answers):
            answers[name] = answer
            return answer in (None, verdicts[classes])

        contenders = {
            "novikoff": lambda data=data: proved(*data),
            "HiGHS primal": lambda data=data: highs_primal(*data, HIGHS_SECONDS),
            "dual": lambda data=data: highs_dual(*data, HIGHS_SECONDS),
        }
        times = race(contenders, check, rounds=3, patience=10)
        unfinished = [f"{name} unfinished" for name, answer in answers.items() if answer is None]
        report(", ".join([f"classes {classes}", *unfinished]), times, 30)


if __name__ == "__main__":
    main()
