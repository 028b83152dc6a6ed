"""Five epochs against the other linear learners. Each peer's input is prepared before the clock.

Vowpal Wabbit has no perceptron, so it runs plain SGD on the hinge loss from its binary cache.
LIBLINEAR has none either: its dual SVM solver runs with a tolerance that stops it after one pass.
"""

import tempfile
from pathlib import Path

import numpy as np
from harness import heading, planted, race, report
from scipy import sparse
from training import sparse_rows, ten_classes

import novikoff

EPOCHS = 5


def ours(X, y, folder):
    model = novikoff.Perceptron(tol=None, max_iter=EPOCHS, shuffle=False)
    return lambda: model.fit(X, y), lambda fitted, rows: fitted.predict(X[rows])


def mlpack(X, y, folder):
    import mlpack

    def predict(fitted, rows):
        return mlpack.perceptron(input_model=fitted["output_model"], test=X[rows])["predictions"]

    return lambda: mlpack.perceptron(training=X, labels=y, max_iterations=EPOCHS), predict


def liblinear(X, y, folder):
    from liblinear import liblinearutil as util

    S = sparse.csr_matrix(X)
    problem, options = util.problem(y, S), util.parameter("-s 3 -B 1 -e 1e9 -q")

    def predict(fitted, rows):
        return util.predict([], S[rows], fitted, "-q")[0]

    return lambda: util.train(problem, options), predict


def records(X):
    S = sparse.csr_array(X)
    cuts = S.indptr[1:-1]
    return [
        dict(zip(j.tolist(), v.tolist()))
        for j, v in zip(np.split(S.indices, cuts), np.split(S.data, cuts))
    ]


def wabbit(X, y, folder):
    from vowpalwabbit import Workspace

    several = y.max() > 1
    lines = [" ".join(f"{j}:{v:.6g}" for j, v in row.items()) for row in records(X)]
    labels = y + 1 if several else 2 * y - 1
    Path(folder, "data").write_text("".join(f"{t} | {line}\n" for t, line in zip(labels, lines)))
    options = f"--quiet --sgd -l 0.05 --loss_function hinge --holdout_off --passes {EPOCHS}"
    options += f" -d {folder}/data --cache_file {folder}/cache" + f" --oaa {y.max() + 1}" * int(
        several
    )

    def predict(fitted, rows):
        raw = np.array([fitted.predict(f"| {lines[row]}") for row in rows])
        return raw - 1 if several else raw > 0

    Workspace(options).finish()  # writes the cache
    return lambda: Workspace(options), predict


def river(X, y, folder):
    from river import linear_model

    rows = records(X)

    def fit():
        model = linear_model.Perceptron()
        for row, label in list(zip(rows, (y > 0).tolist())) * EPOCHS:
            model.learn_one(row, label)
        return model

    return fit, lambda fitted, chosen: [fitted.predict_one(rows[row]) for row in chosen]


PEERS = {"mlpack": mlpack, "LIBLINEAR": liblinear, "Vowpal Wabbit": wabbit, "River": river}


def compare(work, X, y, without=()):
    rows, ready = np.arange(500), {}
    with tempfile.TemporaryDirectory() as folder:
        for name, prepare in {"novikoff": ours, **PEERS}.items():
            try:
                ready.update({} if name in without else {name: prepare(X, y, folder)})
            except ImportError:
                print(f"| {name} is not installed | | | |")

        def check(name, fitted):
            return np.mean(ready[name][1](fitted, rows) == y[rows]) > 0.65

        report(work, race({name: fit for name, (fit, _) in ready.items()}, check, rounds=3), 1)


def main():
    heading("Other peers")
    compare("50,000 × 100, 5% noise", *planted(50_000, 100, noise=0.05))
    compare("6,000 × 784, 10 classes", *(part[:6000] for part in ten_classes()), without=["River"])
    compare("CSR, 20,000 × 100,000", *sparse_rows(20_000), without=["mlpack"])


if __name__ == "__main__":
    main()
