"""The perceptron's update loop, for one model or several that share each pass over the rows.

It makes the updates of the theorem's rule, which on signed rows z is:

>>> import numpy as np, novikoff
>>> Z, w = np.array([[-1.0, -1], [2, 1]]), np.zeros(2)
>>> while (Z @ w <= 0).any():
...     for z in Z:
...         if z @ w <= 0:  # `present`
...             w += z  # `learn`
>>> model = novikoff.Perceptron(shuffle=False).fit([[1], [2]], [0, 1])
>>> w.tolist(), [model.coef_.item(), model.intercept_.item()]
([2.0, -3.0], [2.0, -3.0])

`sweep` is the inner loop, and `records.py` has what `rule` and `model` hold. The rest is for speed.
A row whose vectorised score clears its rounding bound is right. The serial sum, the same on every
CPU, decides the rest, so that speed changes no float64 update.
"""

from typing import NamedTuple

import numpy as np

from novikoff.core.compiled.jit import compiled, compiled_unless_small, inlined
from novikoff.core.compiled.primitives import (
    FAR_AHEAD,
    LOOKAHEAD,
    Operand,
    absolute_sum,
    axpy,
    dot,
    prefetch,
    prefetch_beside_dot,
    prefetch_span,
    prefetch_tail,
    serial_dot,
)
from novikoff.core.compiled.size import visit_cost
from novikoff.core.types import Array
from novikoff.perceptron.records import LabelledRows, Learners, Record


class Visit(NamedTuple):
    """One row, as one model meets it."""

    row: int  # its index in X
    side: float  # ±1
    weight: float
    date: int  # how many rows the model has seen before it
    size: float  # at least Σ|wⱼxⱼ|
    coming: int  # a row that is worth fetching meanwhile


@inlined
def learn(X: Operand, visit: Visit, rule: Record, model: Record, w: Array, lagged: Array) -> float:
    """One update. `lagged` sums each step times its date, from which the average follows."""
    eta = rule.eta / (model.updates + 1) if rule.inverse else rule.eta
    class_weight = model.positive_weight if visit.side > 0 else model.negative_weight
    step: float = eta * visit.side * (class_weight * visit.weight)
    if step != 0:
        axpy(X, visit.row, step, w)
        model.intercept += step * (rule.constant * rule.constant)
        model.updates += 1
        model.mistakes += 1
        if rule.average:
            axpy(X, visit.row, step * visit.date, lagged)
            model.lagged_intercept += step * visit.date * (rule.constant * rule.constant)
    return step


@inlined
def present(
    X: Operand, visit: Visit, rule: Record, model: Record, w: Array, lagged: Array
) -> float:
    """Show one row to one model. Returns the step, or NaN on overflow."""
    side = visit.side
    quick = side * dot(X, visit.row, w, visit.coming)
    exact = w.itemsize == 8
    doubt = visit.size * ((len(w) + 4) * 2.0**-50) + 1e-300 if exact else 0.0
    if (quick - doubt) + side * model.intercept > rule.margin and quick < np.inf:
        return 0.0
    score = quick + side * model.intercept
    # A sure mistake needs the serial sum only if its loss is tracked.
    if exact and (model.patience or not (quick + doubt) + side * model.intercept <= rule.margin):
        score = side * (serial_dot(X, visit.row, w) + model.intercept)
    if not np.isfinite(score):
        return np.nan
    if score > rule.margin:  # a tie is a mistake, or w = 0 would never move
        return 0.0
    model.loss += rule.margin - score
    return learn(X, visit, rule, model, w, lagged)


def sweep_cost(rows: LabelledRows, order: Array, learners: Learners, *_: object) -> float:
    return len(order) * len(learners.active) * visit_cost(rows.X)


@compiled_unless_small(sweep_cost)
def sweep(rows: LabelledRows, order: Array, learners: Learners, cursors: Array) -> None:
    """Present the rows in `order` to each active model.

    The first pass also finds values that are not finite.
    """
    X, codes, weights = rows
    rules, models, active, W, lagged, ceilings = learners
    rule, cursor = rules[0], cursors[0]
    reach = cursor.reach
    # float32 has no bound to keep, and a value that is not finite shows in its score.
    measuring = not cursor.measured and W.itemsize == 8
    for offset in range(len(order)):
        i = order[offset]
        coming = i
        if offset + FAR_AHEAD < len(order):
            coming, later = order[offset + LOOKAHEAD], order[offset + FAR_AHEAD]
            prefetch_beside_dot(X, coming)
            prefetch_span(X, later)
            prefetch(np.intp(codes.ctypes.data) + later * codes.itemsize)
        if measuring:
            size = absolute_sum(X, i)
            if not size < np.inf:
                cursor.fault = i + 1
                return
            reach = max(reach, size)
        weight = weights[i] if len(weights) else 1.0
        following = order[min(offset + 1, len(order) - 1)]
        for turn in range(len(active)):
            prefetch_tail(X, following, turn, len(active))
            m = active[turn]
            model = models[m]
            side = 1.0 if codes[i] == model.positive else -1.0
            visit = Visit(i, side, weight, model.seen + offset, reach * ceilings[m], coming)
            step = present(X, visit, rule, model, W[m], lagged[m])
            if step != 0:
                if np.isnan(step):
                    cursor.fault = i + 1
                    return
                ceilings[m] += abs(step) * reach
    cursor.reach = reach
    for m in active:
        models[m].seen += len(order)


@compiled  # a stream is long, however small its rows
def learn_row(x: Array, code: int, rules: Array, models: Array, W: Array, lagged: Array) -> bool:
    """Present the single row of x. Returns False, with nothing changed, if it could overflow.

    The arguments are plain, since passing a named tuple would take longer than the update.
    """
    rule = rules[0]
    size = absolute_sum(x, 0)
    room = 1e307 if W.itemsize == 8 else 1e37
    for m in range(len(models)):
        step = rule.eta * max(models[m].positive_weight, models[m].negative_weight)
        score = abs(dot(x, 0, W[m])) + abs(models[m].intercept)
        if not score + absolute_sum(W, m) + step * (size + rule.constant**2) < room:
            return False
    for m in range(len(models)):
        model = models[m]
        side = 1.0 if code == model.positive else -1.0
        visit = Visit(0, side, 1.0, model.seen, np.inf, 0)
        present(x, visit, rule, model, W[m], lagged[m])
        model.seen += 1
    return True
