"""Separability, proof included, against the faster of two linear programs in HiGHS."""

import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
from harness import SHARED, geometric_mean, heading, planted, race, report
from scipy import sparse
from scipy.optimize import linprog
from sklearn.datasets import load_svmlight_file

import novikoff


def signed_rows(X, y):
    with_ones = sparse.hstack([sparse.csr_array(X), np.ones((len(y), 1))])
    return sparse.diags(np.where(y == y.max(), 1.0, -1.0)) @ with_ones


def is_feasible(result):
    if result.status == 2 and "infeasible" in result.message:  # 2 also means a model error
        return False
    return True if result.status == 0 else None


def highs_primal(X, y, time_limit=np.inf):
    """Whether Zw ≥ 1 is feasible, or None if HiGHS gives no answer."""
    Z, options = signed_rows(X, y), {"time_limit": time_limit}
    cost = np.zeros(Z.shape[1])
    return is_feasible(linprog(cost, -Z, -np.ones(len(y)), bounds=(None, None), options=options))


def highs_dual(X, y, time_limit=np.inf, presolve=False):
    """Whether Zᵀλ = 0, Σλ = 1, λ ≥ 0 is infeasible. Presolve pays only on sparse data."""
    A = sparse.vstack([signed_rows(X, y).T, np.ones((1, len(y)))])
    b = np.append(np.zeros(A.shape[0] - 1), 1)
    options = {"time_limit": time_limit, "presolve": presolve}
    feasible = is_feasible(linprog(np.zeros(len(y)), A_eq=A, b_eq=b, options=options))
    return None if feasible is None else not feasible


def proved(X, y):
    result = novikoff.separability(X, y)
    result.certificate.to_dict()  # a conflict's exact weights are computed on demand
    return result.separable


def against_highs(work, X, y, truth, aim):
    """The dual form runs only where it gives the right answer within ten seconds."""
    contenders = {"novikoff": lambda: proved(X, y), "HiGHS primal": lambda: highs_primal(X, y)}
    answer = highs_dual(X, y, 10, sparse.issparse(X))
    if answer == truth:
        contenders["dual"] = lambda: highs_dual(X, y, presolve=sparse.issparse(X))
    else:
        work += " (dual unfinished)" if answer is None else " (dual wrong)"
    return report(work, race(contenders, lambda name, answer: answer == truth, 5, 3), aim)


def growth():
    small, large = planted(100_000, 50), planted(1_000_000, 50)
    contenders = {"novikoff": lambda: proved(*large), "100,000 rows": lambda: proved(*small)}
    report("1,000,000 × 50, separable", race(contenders, lambda name, answer: answer), 1 / 12)
    tracemalloc.start()  # kernels allocate nothing, so NumPy's count is the whole
    proved(*large)
    extra = tracemalloc.get_traced_memory()[1] / large[0].nbytes
    tracemalloc.stop()
    print(f"| the same, peak extra memory | {extra:.0%} of X | | under 50% |")


def start_up():
    iris = Path(__file__).parents[1] / "examples" / "iris.csv"

    def python(*arguments):
        return lambda: subprocess.run([sys.executable, *arguments], capture_output=True).returncode

    contenders = {
        "novikoff": python("-m", "novikoff", "check", iris, "--target", "species"),
        "`import sklearn.linear_model`": python("-c", "import sklearn.linear_model"),
    }
    report("`check` on iris, whole process", race(contenders, lambda _, code: not code, 5, 20), 1)


def main():
    heading("Separability")
    ratios = [
        against_highs(f"{n:,} × 50, {kind}", *planted(n, 50, noise), not noise, 10)
        for n in (20_000, 50_000)
        for kind, noise in (("separable", 0), ("5% noise", 0.05))
    ]
    if (SHARED / "sms_spam.svm").exists():
        X, y = load_svmlight_file(SHARED / "sms_spam.svm")
        ratios.append(against_highs("SMS spam, 5,574 × 8,713, sparse", X, y, True, 1))
    geometric_mean(ratios, 30)
    growth()
    start_up()


if __name__ == "__main__":
    main()
