"""The perceptron's update loop for many models, with each column's weights side by side.

One cell then adds to every model's score in one vector operation. Each score is still summed from
left to right, with nothing fused, so the updates are those of `sweep`.
"""

import numpy as np

from novikoff.core.compiled.jit import compiled_unless_small
from novikoff.core.compiled.primitives import LOOKAHEAD, prefetch_row, serial_dot
from novikoff.core.compiled.size import row_length
from novikoff.core.types import Array
from novikoff.perceptron.linear_machine import add_scores
from novikoff.perceptron.records import LabelledRows, Learners
from novikoff.perceptron.rule import Visit, learn

LANES = 6  # a vector operation costs about as much as this many scalar ones save


def _cost(rows: LabelledRows, order: Array, learners: Learners, scores: Array) -> float:
    return len(order) * len(scores) * (15 + row_length(rows.X))


@compiled_unless_small(_cost)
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
            for k in range(len(scores)):
                scores[k] = 0
            add_scores(X, i, V, first, scores)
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
            visit = Visit(i, side, weight, model.seen + offset, np.inf, i)
            learn(X, visit, rule, model, V[:, m], lagged[m])
    for m in active:
        models[m].seen += len(order)
    return 0
