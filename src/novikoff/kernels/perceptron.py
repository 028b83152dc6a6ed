"""The perceptron's update loop, for one model or several that share each pass over the rows.

A row whose vectorised score clears its rounding bound is right. The serial sum, the same on every
CPU, decides the rest, so that speed changes no float64 update.
"""

from typing import Any

import numpy as np

from novikoff._base.types import Array
from novikoff.kernels.jit import inlined, kernel
from novikoff.kernels.primitives import (
    absolute_sum,
    axpy,
    dot,
    prefetch,
    prefetch_row,
    prefetch_span,
    prefetch_tail,
    serial_dot,
)

LOOKAHEAD = 6  # rows are requested from memory so many steps before their turn


@inlined
def _learn(X: Any, i: int, side: float, weight: float, seen: int, rule: Any, model: Any,
           w: Array, lagged: Array) -> float:  # fmt: skip
    """One update. `lagged` sums each step times its date, from which the average follows."""
    eta = rule.eta / (model.updates + 1) if rule.inverse else rule.eta
    step = eta * side * ((model.positive_weight if side > 0 else model.negative_weight) * weight)
    if step != 0:
        axpy(X, i, step, w)
        model.intercept += step * (rule.constant * rule.constant)
        model.updates += 1
        model.mistakes += 1
        if rule.average:
            axpy(X, i, step * seen, lagged)
            model.lagged_intercept += step * seen * (rule.constant * rule.constant)
    return step


@inlined
def present(X: Any, i: int, side: float, weight: float, seen: int, size: float, rule: Any,
             model: Any, w: Array, lagged: Array) -> float:  # fmt: skip
    """Show one row to one model, given size ≥ Σ|wⱼxⱼ|. Returns the step, or NaN on overflow."""
    quick = side * dot(X, i, w)
    exact = w.itemsize == 8
    doubt = size * ((len(w) + 4) * 2.0**-50) + 1e-300 if exact else 0.0
    if (quick - doubt) + side * model.intercept > rule.margin and quick < np.inf:
        return 0.0
    score = quick + side * model.intercept
    if exact and (model.patience or not (quick + doubt) + side * model.intercept <= rule.margin):
        score = side * (serial_dot(X, i, w) + model.intercept)
    if not np.isfinite(score):
        return np.nan
    if score > rule.margin:  # a tie is a mistake, or w = 0 would never move
        return 0.0
    model.loss += rule.margin - score
    return _learn(X, i, side, weight, seen, rule, model, w, lagged)


@kernel
def sweep(X: Any, codes: Array, weights: Array, order: Array, rules: Array, models: Array,
          active: Array, W: Array, lagged: Array, ceilings: Array,
          cursors: Array) -> None:  # fmt: skip
    """Present the rows in `order` to each active model. Empty `weights` stand for ones.

    ceilings[m] ≥ max |W[m]| is kept true. The first pass also finds values that are not finite.
    """
    rule, cursor = rules[0], cursors[0]
    # float32 has no bound to keep, and a value that is not finite shows in its score.
    reach, measuring = cursor.reach, not cursor.measured and W.itemsize == 8
    for position in range(len(order)):
        i = order[position]
        if position + 2 * LOOKAHEAD < len(order):
            prefetch_row(X, order[position + LOOKAHEAD])
            later = order[position + 2 * LOOKAHEAD]
            prefetch_span(X, later)
            prefetch(np.intp(codes.ctypes.data) + later * codes.itemsize)
        if measuring:
            size = absolute_sum(X, i)
            if not size < np.inf:
                cursor.fault = i + 1
                return
            reach = max(reach, size)
        weight = weights[i] if len(weights) else 1.0
        following = order[min(position + 1, len(order) - 1)]
        for turn in range(len(active)):
            prefetch_tail(X, following, turn, len(active))
            m = active[turn]
            model = models[m]
            side = 1.0 if codes[i] == model.positive else -1.0
            seen, size = model.seen + position, reach * ceilings[m]
            step = present(X, i, side, weight, seen, size, rule, model, W[m], lagged[m])
            if step != 0:
                if np.isnan(step):
                    cursor.fault = i + 1
                    return
                ceilings[m] += abs(step) * reach
    cursor.reach = reach
    for m in active:
        models[m].seen += len(order)


@kernel
def learn_row(x: Array, code: int, rules: Array, models: Array, W: Array, lagged: Array,
              intercepts: Array) -> int:  # fmt: skip
    """Present the single row of x. Returns the updates made, or -1 with nothing changed."""
    rule, size, updates = rules[0], absolute_sum(x, 0), 0
    room = 1e307 if W.itemsize == 8 else 1e37
    for m in range(len(models)):
        step = rule.eta * max(models[m].positive_weight, models[m].negative_weight)
        score = abs(dot(x, 0, W[m])) + abs(models[m].intercept)
        if not score + absolute_sum(W, m) + step * (size + rule.constant**2) < room:
            return -1
    for m in range(len(models)):
        model = models[m]
        side = 1.0 if code == model.positive else -1.0
        model.intercept = intercepts[m] if intercepts.itemsize == 8 else model.intercept
        updates += present(x, 0, side, 1.0, model.seen, np.inf, rule, model, W[m], lagged[m]) != 0
        model.seen += 1
        intercepts[m] = model.intercept
    return updates
