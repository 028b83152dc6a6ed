"""An oracle for separation: linear programs on a design with every dummy written out."""

import numpy as np
from scipy.optimize import linprog


def strict_rows(inequalities, equalities):
    """The mask of the inequalities that some w makes strict."""
    n, d = inequalities.shape
    if not n:
        return np.zeros(0, dtype=bool)
    found = linprog(
        np.r_[np.zeros(d), -np.ones(n)],
        np.c_[-inequalities, np.eye(n)],
        np.zeros(n),
        np.c_[equalities, np.zeros((len(equalities), n))],
        np.zeros(len(equalities)),
        [(None, None)] * d + [(0, 1)] * n,
    )
    return found.x[d:] > 0.5


def fates(inequalities, equalities, columns):
    """Of these columns. One that depends on earlier ones is left out first."""
    both = np.r_[inequalities, equalities]
    ranks = [0] + [np.linalg.matrix_rank(both[:, : j + 1]) for j in range(both.shape[1])]
    kept = np.flatnonzero(np.diff(ranks))
    found = []
    for j in columns:
        if j not in kept:
            found.append("aliased")
            continue
        probes = (np.r_[inequalities[:, kept], [sign * (kept == j)]] for sign in (1, -1))
        up, down = (strict_rows(probe, equalities[:, kept])[-1] for probe in probes)
        found.append(["finite", "+inf", "-inf", "undetermined"][up + 2 * down])
    return found


def cone(family, X, y):
    """The inequalities, the equalities, and each inequality's row."""
    if family == "binomial":
        return X * (2 * y - 1)[:, None], X[:0], np.arange(len(y))
    if family == "poisson":
        return -X[y == 0], X[y > 0], np.flatnonzero(y == 0)
    own = np.eye(len(set(y)))[np.unique(y, return_inverse=True)[1]]
    rows, rivals = np.nonzero(own == 0)
    contrasts = (own[rows] - np.eye(own.shape[1])[rivals])[:, 1:]
    inequalities = np.array([np.kron(contrast, x) for contrast, x in zip(contrasts, X[rows])])
    return inequalities, inequalities[:0], rows


def answer(family, X, y, columns):
    """The kind, the separated rows, and the fates of these columns."""
    inequalities, equalities, rows = cone(family, X, y)
    strict = strict_rows(inequalities, equalities)
    kind = "complete" if strict.all() and not len(equalities) else "quasi-complete"
    separated = sorted(set(rows[strict].tolist()))
    return kind if separated else "overlap", separated, fates(inequalities, equalities, columns)


def summary(result):
    return result.kind, result.separated_rows, list(result.coefficients.values())
