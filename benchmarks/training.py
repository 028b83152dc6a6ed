"""The perceptron against scikit-learn's at equal epochs, and against the memory's speed."""

import warnings

import numpy as np
from harness import geometric_mean, heading, planted, race, report
from scipy import sparse
from sklearn import linear_model

import novikoff


def ten_classes():
    rng = np.random.default_rng(0)
    y = rng.integers(10, size=60_000)
    return rng.standard_normal((60_000, 784)) + 0.15 * rng.standard_normal((10, 784))[y], y


def sparse_rows(n=200_000, d=100_000, per_row=50):
    rng = np.random.default_rng(0)
    columns = np.sort(rng.integers(d - per_row, size=(n, per_row))) + np.arange(per_row)
    parts = rng.standard_normal(n * per_row), columns.ravel(), np.arange(n + 1) * per_row
    X = sparse.csr_matrix(parts, shape=(n, d))
    return X, ((X @ rng.standard_normal(d) > 0) ^ (rng.random(n) < 0.05)).astype(int)


def at_equal_epochs(work, X, y, aim, same_bits=True, **parameters):
    parameters = {"tol": None, "max_iter": 5, **parameters}
    answers = {}

    def check(name, model):
        first = answers.setdefault("model", model)
        if same_bits:
            return np.array_equal(model.coef_, first.coef_)
        return model.n_iter_ == first.n_iter_ and model.score(X, y) > first.score(X, y) - 0.1

    contenders = {
        "novikoff": lambda: novikoff.Perceptron(**parameters).fit(X, y),
        "scikit-learn": lambda: linear_model.Perceptron(**parameters).fit(X, y),
    }
    return report(work, race(contenders, check), aim)


def against_memory(X, y, epochs=10):
    w = np.ones(X.shape[1])
    model = novikoff.Perceptron(tol=None, max_iter=epochs, shuffle=False)
    contenders = {
        "novikoff": lambda: model.fit(X, y),
        "`X @ w`": lambda: [X @ w for _ in range(epochs)],
    }
    report(f"{epochs} ordered epochs of 500,000 × 100", race(contenders), 1 / 1.3)


def defaults():
    X, y = planted(100_000, 100, noise=0.05)
    contenders = {
        "novikoff": lambda: novikoff.Perceptron().fit(X, y).stop_reason_ == "not_separable",
        "scikit-learn": lambda: linear_model.Perceptron().fit(X, y),
    }
    return report(
        "defaults, 100,000 × 100, 5% noise, with proof", race(contenders, lambda _, ok: ok), 1
    )


def one_row():
    from river import linear_model as river

    X, y = planted(1000, 20, noise=0.05)
    expected = novikoff.Perceptron(tol=None, max_iter=1, shuffle=False).fit(X, y).coef_[0]
    batches, classes = [(X[i : i + 1], y[i : i + 1]) for i in range(len(y))], np.array([0, 1])
    records = [({f"x{j}": v for j, v in enumerate(x)}, bool(t)) for x, t in zip(X.tolist(), y)]

    def in_batches(model):
        model.partial_fit(*batches[0], classes=classes)
        for batch in batches[1:]:
            model.partial_fit(*batch)
        return model.coef_[0]

    def singly(model):
        for record in records:
            model.learn_one(*record)
        return model.coef_[0] if hasattr(model, "coef_") else np.array([*model.weights.values()])

    def agrees(name, weights):  # River breaks ties and steps its intercept in its own way
        return np.array_equal(weights, expected) or (name == "River" and weights @ expected > 0)

    contenders = {
        "novikoff": lambda: in_batches(novikoff.Perceptron()),
        "scikit-learn": lambda: in_batches(linear_model.Perceptron()),
    }
    report("1,000 × `partial_fit`, one row of 20", race(contenders, agrees), 20)
    contenders = {
        "novikoff": lambda: singly(novikoff.Perceptron()),
        "River": lambda: singly(river.Perceptron()),
    }
    report("1,000 × `learn_one`, a dict of 20", race(contenders, agrees), 1)


def main():
    warnings.simplefilter("ignore")
    heading("Training")
    X, y = planted(500_000, 100, noise=0.05)
    single = X.astype(np.float32)
    ratios = [
        at_equal_epochs("500,000 × 100, 5% noise, in order", X, y, 2.5, shuffle=False),
        at_equal_epochs("the same, shuffled", X, y, 2.5),
        at_equal_epochs("float32, in order", single, y, 4, False, shuffle=False),
        at_equal_epochs("float32, shuffled", single, y, 3, False),
        at_equal_epochs("60,000 × 784, 10 classes", *ten_classes(), 8, False),
        at_equal_epochs("CSR, 200,000 × 100,000, 50 a row", *sparse_rows(), 3, False),
        at_equal_epochs("20,000 × 50, 3,000 epochs", *planted(20_000, 50), 10, max_iter=3000),
    ]
    geometric_mean(ratios, 6)
    against_memory(X, y)
    defaults()
    one_row()


if __name__ == "__main__":
    main()
