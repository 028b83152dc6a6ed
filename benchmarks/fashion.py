"""All 45 pairs of Fashion-MNIST classes (Zalando, MIT licence): Debian's dataset-fashion-mnist."""

import gzip
import os
import time
from itertools import combinations
from pathlib import Path

import numpy as np
from harness import heading, race, report
from separability import highs, proved

import novikoff

FOLDER = Path(os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))
HIGHS_SECONDS = 300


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


def all_pairs(images, labels):
    print("\n| Pair | Verdict | γ, or rows in the conflict | Decide, s | Weights, s | Verify, s |")
    print("|---|---|---|---|---|---|")
    verdicts = {}
    for classes in combinations(range(10), 2):
        X, y = pair(images, labels, classes)
        result, deciding = timed(novikoff.separability, X, y)
        document, weighing = timed(result.certificate.to_dict)
        verifying = timed(novikoff.verify, document, X, y)[1]
        if result.separable:
            bound = novikoff.mistake_bound(X, y)
            tight = bound.margin_upper <= bound.margin * (1 + 1e-6)
            upper = "" if tight else f" to {bound.margin_upper:.6g}"
            detail = f"separable | {bound.margin:.6g}{upper}"
        else:
            detail = f"not separable | {len(result.conflict.rows)} rows"
        times = f"{deciding:.2f} | {weighing:.2f} | {verifying:.2f}"
        print(f"| {classes} | {detail} | {times} |", flush=True)
        verdicts[classes] = result.separable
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
            "HiGHS": lambda data=data: highs(*data, HIGHS_SECONDS),
        }
        times = race(contenders, check, rounds=3, patience=10)
        report(f"classes {classes}" + ", HiGHS unfinished" * (answers["HiGHS"] is None), times, 30)


if __name__ == "__main__":
    main()
