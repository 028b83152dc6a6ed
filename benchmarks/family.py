"""The hard margin and Adaline against scikit-learn."""

import numpy as np
from harness import heading, planted, race, report
from sklearn.linear_model import SGDClassifier
from sklearn.svm import SVC

import novikoff


def main():
    heading("The family")
    X, y = planted(20_000, 50, gap=0.01)
    contenders = {
        "novikoff": lambda: novikoff.MaxMarginClassifier().fit(X, y),
        "`SVC(C=1e10)`": lambda: SVC(kernel="linear", C=1e10).fit(X, y),
    }
    margin = contenders["novikoff"]().geometric_margin_
    times = race(contenders, lambda _, m: abs(np.linalg.norm(m.coef_) * margin - 1) < 0.01)
    report("hard margin, 20,000 × 50, margin 0.01", times, 5)

    X, y = planted(200_000, 100, noise=0.05)
    common = {"eta0": 1e-4, "tol": None, "max_iter": 10, "random_state": 0}
    peer = SGDClassifier("squared_error", penalty=None, learning_rate="constant", **common)
    contenders = {
        "novikoff": lambda: novikoff.Adaline(**common).fit(X, y),
        "`SGDClassifier`": lambda: peer.fit(X, y),
    }
    expected = peer.fit(X, y).coef_.copy()
    times = race(contenders, lambda _, model: np.allclose(model.coef_, expected))
    report("Adaline, 200,000 × 100, 10 shuffled epochs", times, 2)


if __name__ == "__main__":
    main()
