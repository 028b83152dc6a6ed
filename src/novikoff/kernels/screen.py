"""Screening for long runs: a row with z·w₀ > ‖z‖·‖w − w₀‖ cannot be a mistake, and is not read."""

from typing import Any

import numpy as np

from novikoff._base.types import Array
from novikoff.kernels.jit import inlined, kernel
from novikoff.kernels.perceptron import present
from novikoff.kernels.primitives import dot, prefetch_row, squared_distance, squared_norm


@inlined
def largest(w: Array) -> float:
    peak = 0.0
    for j in range(len(w)):
        peak = max(peak, abs(w[j]))
    return peak


@inlined
def _drift(w: Array, intercept: float, constant: float, anchor: Array) -> float:
    """An upper bound on ‖w − w₀‖."""
    total = ((intercept - anchor[-1]) / constant) ** 2 if constant else 0.0
    return np.sqrt(total + squared_distance(w, anchor)) * (1 + 1e-9) + 1e-100


@kernel
def build_screen(X: Any, codes: Array, rule: Any, model: Any, w: Array, anchor: Array,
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
        # As a float32, from below.
        slack[i] = min(reach * (1 - 2.0**-22), 1e38) if reach > 1e-37 else 0.0


@inlined
def _shortlist(order: Array, slack: Array, allowance: float, shortlist: Array) -> int:
    listed = np.uint64(0)
    for position in range(len(order)):  # no branch, so nothing to mispredict
        shortlist[listed] = position
        listed += np.uint64(not slack[order[position]] > allowance)
    return np.int64(listed)  # type: ignore[return-value]


@kernel
def screened_sweep(X: Any, codes: Array, weights: Array, order: Array, rule: Any, model: Any,
                    w: Array, lagged: Array, cursor: Any, anchor: Array, slack: Array,
                    shortlist: Array) -> None:  # fmt: skip
    """`sweep` for one model, reading only the rows that the drift of w may have reached."""
    drift = _drift(w, model.intercept, rule.constant, anchor)
    ceiling = largest(anchor[:-1])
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
            step = present(X, i, side, weight, seen, size, rule, model, w, lagged)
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
def plan_screen(cursor: Any, model: Any, n_rows: int) -> bool:
    """Whether to build the screen now: when the reads since the last one would pay for it."""
    if not cursor.screened:
        cursor.screened = model.epochs >= cursor.built + 6 and model.last_mistakes * 16 < n_rows
        return cursor.screened
    if cursor.reads < 6 * n_rows:
        return False
    if model.epochs - cursor.built < 12:  # it saved less than half: rest for as long again
        cursor.screened, cursor.built = False, 2 * model.epochs
    return cursor.screened
