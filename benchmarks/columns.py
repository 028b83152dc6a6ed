"""Many dense columns, in units of G, the time of one float64 `X.T @ X`."""

import json
import statistics
import time
import tracemalloc

import numpy as np
from harness import planted, race, spread

import novikoff

SHAPES = [(10_000, 1_536), (12_000, 3_072)]


def embeddings(n, d, noise):
    X, y = planted(n, d, noise)
    return X.astype(np.float32), y


def in_units_of_g(work, seconds, gram_seconds, aim):
    units = statistics.median(seconds) / statistics.median(gram_seconds)
    verdict = f"{aim} G" + ("" if units <= aim else ", **missed**")
    print(f"| {work} | {spread(seconds)} | {units:.1f} G, of {spread(gram_seconds)} | {verdict} |")


def one_shape(n, d, noise):
    X, y = embeddings(n, d, noise)
    doubles = X.astype(np.float64)

    def decide():
        return novikoff.separability(X, y).separable == (noise == 0)

    def with_rows():
        return len(novikoff.separability(X, y).conflict.rows) <= d + 2

    contenders = {"G": lambda: (doubles.T @ doubles).any(), "novikoff": decide}
    if noise:
        contenders["with rows"] = with_rows
    times = race(contenders, lambda _, is_right: is_right, rounds=3, patience=5)

    tracemalloc.start()  # kernels allocate nothing, so NumPy's count is the whole
    (with_rows if noise else decide)()
    extra = tracemalloc.get_traced_memory()[1] / doubles.nbytes
    tracemalloc.stop()

    kind = f"{noise:.0%} noise" if noise else "separable"
    in_units_of_g(f"{n:,} × {d:,}, {kind}", times["novikoff"], times["G"], 8)
    if noise:
        in_units_of_g("the same, with the conflict's rows", times["with rows"], times["G"], 16)
    aim = "under 4×" + ("" if extra < 4 else ", **missed**")
    print(f"| the same, peak extra memory | {extra:.1f}× X in float64 | | {aim} |", flush=True)


def certificate(d):
    X, y = embeddings(10_000, d, 0.05)
    result = novikoff.separability(X, y)
    n_rows = len(result.conflict.rows)
    start = time.perf_counter()
    document = result.certificate.to_dict()
    made = time.perf_counter()
    novikoff.verify(document, X, y)
    verified = time.perf_counter()
    times = f"{made - start:.1f} s | {verified - made:.1f} s"
    print(
        f"| {d:,} | {n_rows:,} | {times} | {len(json.dumps(document)) / 1e6:.1f} MB |", flush=True
    )


def main():
    print("\n### Many columns\n\n| Work | novikoff | In units of G | Aim |\n|---|---|---|---|")
    for n, d in SHAPES:
        for noise in (0, 0.15):
            one_shape(n, d, noise)
    print("\n| Columns | Rows in the conflict | Exact weights | Verify | Size |")
    print("|---|---|---|---|---|")
    for d in (768, 1_536):
        certificate(d)


if __name__ == "__main__":
    main()
