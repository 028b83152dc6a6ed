"""The perceptron's update loop, for one model or several that share each pass over the rows.

Three things make it fast, and none changes a float64 update:

- Filter. A row whose vectorised score clears its rounding bound is right. The serial sum, the
  same on every CPU, decides the rest.
- Prefetch. Rows are requested a few steps before their turn.
- Screen. A row with z·w₀ > ‖z‖·‖w − w₀‖ cannot be a mistake, and is not read.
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
    serial_dot,
    squared_distance,
    squared_norm,
)

RULE = np.dtype(
    [
        ("eta", "f8"),
        ("margin", "f8"),
        ("constant", "f8"),  # the value appended to each row; 0 without an intercept
        ("inverse", "?"),  # the k-th update takes the step eta / k
        ("average", "?"),
        ("stop_when_clean", "?"),
        ("tol", "f8"),
    ],
    align=True,
)
MODEL = np.dtype(
    [
        ("intercept", "f8"),
        ("lagged_intercept", "f8"),
        ("positive", "i8"),  # the class code on the positive side
        ("positive_weight", "f8"),
        ("negative_weight", "f8"),
        ("updates", "i8"),
        ("seen", "i8"),  # rows presented so far
        ("epochs", "i8"),
        ("mistakes", "i8"),  # in this epoch
        ("loss", "f8"),  # in this epoch
        ("last_mistakes", "i8"),
        ("last_loss", "f8"),
        ("best_loss", "f8"),
        ("stalls", "i8"),  # epochs in a row without improvement
        ("patience", "i8"),  # how many are a cause to stop; 0 if the loss is not tracked
    ],
    align=True,
)
CURSOR = np.dtype(
    [
        ("position", "i8"),  # within the epoch
        ("reach", "f8"),  # the largest Σ|x| so far
        ("measured", "?"),  # whether `reach` covers every row
        ("fault", "i8"),  # 1 + the row at which a number was not finite
        ("screened", "?"),
        ("reads", "i8"),  # since the screen was built
        ("built", "i8"),  # the epoch in which it was, or before which it may not be
    ],
    align=True,
)
LOOKAHEAD = 6


@inlined
def _largest(w: Array) -> float:
    largest = 0.0
    for j in range(len(w)):
        largest = max(largest, abs(w[j]))
    return largest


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
def _present(X: Any, i: int, side: float, weight: float, seen: int, size: float, rule: Any,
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
    reach, measuring = cursor.reach, not cursor.measured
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
        for m in active:
            model = models[m]
            side = 1.0 if codes[i] == model.positive else -1.0
            seen, size = model.seen + position, reach * ceilings[m]
            step = _present(X, i, side, weight, seen, size, rule, model, W[m], lagged[m])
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
        updates += _present(x, 0, side, 1.0, model.seen, np.inf, rule, model, W[m], lagged[m]) != 0
        model.seen += 1
        intercepts[m] = model.intercept
    return updates


@inlined
def _drift(w: Array, intercept: float, constant: float, anchor: Array) -> float:
    """An upper bound on ‖w − w₀‖."""
    total = ((intercept - anchor[-1]) / constant) ** 2 if constant else 0.0
    return np.sqrt(total + squared_distance(w, anchor)) * (1 + 1e-9) + 1e-100


@kernel
def _build_screen(X: Any, codes: Array, rule: Any, model: Any, w: Array, anchor: Array,
                  slack: Array) -> None:  # fmt: skip
    """slack[i]: how far w may move from here before row i can be a mistake, rounding included."""
    for j in range(len(anchor)):
        anchor[j] = 0.0
    length = _drift(w, model.intercept, rule.constant, anchor)
    for j in range(len(w)):
        anchor[j] = w[j]
    anchor[-1] = model.intercept
    rounding = length * (len(w) + 4) * 2.0**-49
    for i in range(len(slack)):
        side = 1.0 if codes[i] == model.positive else -1.0
        room = side * (dot(X, i, w) + model.intercept) - rule.margin * (1 + 1e-9)
        norm = np.sqrt(squared_norm(X, i) + rule.constant**2) + 1e-100
        reach = room / norm - rounding if room < np.inf else 0.0
        slack[i] = (
            min(reach * (1 - 2.0**-22), 1e38) if reach > 1e-37 else 0.0
        )  # float32, from below


@inlined
def _shortlist(order: Array, slack: Array, allowance: float, shortlist: Array) -> int:
    listed = np.uint64(0)
    for position in range(len(order)):  # no branch, so nothing to mispredict
        shortlist[listed] = position
        listed += np.uint64(not slack[order[position]] > allowance)
    return np.int64(listed)  # type: ignore[return-value]


@kernel
def _screened_sweep(X: Any, codes: Array, weights: Array, order: Array, rule: Any, model: Any,
                    w: Array, lagged: Array, cursor: Any, anchor: Array, slack: Array,
                    shortlist: Array) -> None:  # fmt: skip
    """`sweep` for one model, reading only the rows that the drift of w may have reached."""
    drift = _drift(w, model.intercept, rule.constant, anchor)
    ceiling = _largest(anchor[:-1])
    start = 0
    while start < len(order):
        stop, allowance = min(start + len(shortlist), len(order)), 1.3 * drift
        listed = _shortlist(order[start:stop], slack, allowance, shortlist)
        base, start = start, stop
        for k in range(listed):
            if k + 4 < listed:
                prefetch_row(X, order[base + shortlist[k + 4]])
            position = base + shortlist[k]
            i = order[position]
            if slack[i] > drift:
                continue
            cursor.reads += 1
            side = 1.0 if codes[i] == model.positive else -1.0
            weight = weights[i] if len(weights) else 1.0
            seen, size = model.seen + position, cursor.reach * (ceiling + drift)
            step = _present(X, i, side, weight, seen, size, rule, model, w, lagged)
            if step != 0:
                if np.isnan(step):
                    cursor.fault = i + 1
                    return
                drift = _drift(w, model.intercept, rule.constant, anchor)
                if not drift <= allowance:
                    start = position + 1
                    break
    model.seen += len(order)


@inlined
def _plan_screen(cursor: Any, model: Any, n_rows: int) -> bool:
    """Whether to build the screen now: when the reads since the last one would pay for it."""
    if not cursor.screened:
        cursor.screened = model.epochs >= cursor.built + 6 and model.last_mistakes * 16 < n_rows
        return cursor.screened
    if cursor.reads < 6 * n_rows:
        return False
    if model.epochs - cursor.built < 12:  # it saved less than half: rest for as long again
        cursor.screened, cursor.built = False, 2 * model.epochs
    return cursor.screened


@kernel
def close_epoch(rules: Array, models: Array, active: Array, n_rows: int) -> bool:
    """Apply scikit-learn's test of progress. Returns whether some model has cause to stop."""
    rule, stop = rules[0], False
    for m in active:
        model = models[m]
        mean = model.loss / n_rows
        model.stalls = model.stalls + 1 if mean > model.best_loss - rule.tol else 0
        model.best_loss = min(model.best_loss, mean)
        model.last_mistakes, model.last_loss = model.mistakes, mean
        model.mistakes, model.loss = 0, 0.0
        model.epochs += 1
        stop |= 0 < model.patience <= model.stalls or (
            rule.stop_when_clean and not model.last_mistakes
        )
    return stop


@kernel
def run_epochs(X: Any, codes: Array, weights: Array, orders: Array, permutation: Array,
               rules: Array, models: Array, active: Array, W: Array, lagged: Array,
               ceilings: Array, cursors: Array, anchor: Array, slack: Array, shortlist: Array,
               last_epoch: int, quota: int) -> bool:  # fmt: skip
    """Present up to `quota` rows. Returns True after `last_epoch`, or on a cause to stop.

    `orders` has two rows, which take turns when each epoch applies `permutation` to the order.
    An empty `slack` turns the screen off.
    """
    rule, cursor, first = rules[0], cursors[0], models[active[0]]
    n_rows = orders.shape[1]
    while quota > 0:
        order = orders[(first.epochs + 1) % len(orders)]
        if cursor.position == 0:
            previous = orders[first.epochs % len(orders)]
            for k in range(len(permutation)):
                order[k] = previous[permutation[k]]
            if len(slack) and len(active) == 1 and _plan_screen(cursor, first, n_rows):
                _build_screen(X, codes, rule, first, W[active[0]], anchor, slack)
                cursor.reads, cursor.built = 0, first.epochs
        part = order[cursor.position : cursor.position + quota]
        if cursor.screened:
            m = active[0]
            _screened_sweep(
                X, codes, weights, part, rule, first, W[m], lagged[m], cursor, anchor, slack,
                shortlist,
            )  # fmt: skip
            ceilings[m] = _largest(W[m])
        else:
            sweep(X, codes, weights, part, rules, models, active, W, lagged, ceilings, cursors)
        if cursor.fault:
            return True
        quota -= len(part)
        cursor.position += len(part)
        if cursor.position == n_rows:
            cursor.position, cursor.measured = 0, True
            if close_epoch(rules, models, active, n_rows) or first.epochs >= last_epoch:
                return True
    return False


@kernel
def shuffle_in_place(order: Array, seed: int) -> None:
    """scikit-learn's shuffle: forward Fisher-Yates on xorshift32, reduced modulo 2³¹."""
    state = np.uint32(seed if seed else 1)
    for i in range(len(order) - 1):
        state = np.uint32(state ^ np.uint32(state << np.uint32(13)))
        state = np.uint32(state ^ (state >> np.uint32(17)))
        state = np.uint32(state ^ np.uint32(state << np.uint32(5)))
        j = i + np.int64(np.uint32(state & np.uint32(0x7FFFFFFF)) % np.uint32(len(order) - i))
        order[i], order[j] = order[j], order[i]
