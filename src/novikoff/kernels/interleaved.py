"""The perceptron's update loop for many models, with each column's weights side by side.

One cell then adds to every model's score in one vector operation. Each score is still summed from
left to right, with nothing fused, so the updates are those of `sweep`.
"""

import numpy as np

from novikoff._base.types import Array
from novikoff.kernels.jit import inlined, kernel
from novikoff.kernels.perceptron import Visit, learn
from novikoff.kernels.primitives import LOOKAHEAD, Operand, entry, prefetch_row, serial_dot, span
from novikoff.kernels.records import LabelledRows, Learners

LANES = 6  # a vector operation costs about as much as this many scalar ones save


@inlined
def _score_together(X: Operand, i: int, V: Array, first: int, scores: Array) -> None:
    """For the models from `first` on. Four cells at a time spare most loads of a score."""
    for m in range(len(scores)):
        scores[m] = 0
    k, stop = span(X, i)
    one, two, three, four = np.uint64(1), np.uint64(2), np.uint64(3), np.uint64(4)
    while k + four <= stop:
        j0, x0 = entry(X, i, k)
        j1, x1 = entry(X, i, k + one)
        j2, x2 = entry(X, i, k + two)
        j3, x3 = entry(X, i, k + three)
        w0, w1, w2, w3 = V[j0, first:], V[j1, first:], V[j2, first:], V[j3, first:]
        for m in range(len(scores)):
            scores[m] = scores[m] + x0 * w0[m] + x1 * w1[m] + x2 * w2[m] + x3 * w3[m]
        k += four
    while k < stop:
        j0, x0 = entry(X, i, k)
        w0 = V[j0, first:]
        for m in range(len(scores)):
            scores[m] += x0 * w0[m]
        k += one


@kernel
def interleaved_sweep(rows: LabelledRows, order: Array, learners: Learners, scores: Array) -> int:
    """Present rows to the active models. Returns 1 + a row whose score was not finite, or 0.

    `learners.W` has a row for each column. `scores` is scratch space, with an entry for each model
    from the first active one to the last.
    """
    X, codes, weights = rows
    rules, models, active, V, lagged, _ = learners
    rule, first = rules[0], active[0]
    together = len(active) * LANES > len(scores)
    for offset in range(len(order)):
        i = order[offset]
        if offset + LOOKAHEAD < len(order):
            prefetch_row(X, order[offset + LOOKAHEAD])
        if together:
            _score_together(X, i, V, first, scores)
        else:
            for m in active:
                scores[m - first] = serial_dot(X, i, V[:, m])
        code = codes[i]
        for m in active:
            model = models[m]
            side = 1.0 if code == model.positive else -1.0
            score = side * (scores[m - first] + model.intercept)
            if rule.margin < score < np.inf:
                continue
            if not np.isfinite(score):
                return int(i) + 1
            model.loss += rule.margin - score
            weight = weights[i] if len(weights) else 1.0
            visit = Visit(i, side, weight, model.seen + offset, np.inf)
            learn(X, visit, rule, model, V[:, m], lagged[m])
    for m in active:
        models[m].seen += len(order)
    return 0
