"""Screening for long runs: a row with z·w₀ > ‖z‖·‖w − w₀‖ cannot be a mistake, and is not read."""

from typing import NamedTuple

import numpy as np

from novikoff.core.compiled.jit import compiled, inlined
from novikoff.core.compiled.primitives import dot, prefetch_row, squared_distance, squared_norm
from novikoff.core.types import Array
from novikoff.perceptron.records import LabelledRows, Learners, Record
from novikoff.perceptron.rule import Visit, present


class Screen(NamedTuple):
    anchor: Array  # w₀, with the intercept last
    slack: Array  # how far w may move from w₀ before each row can be a mistake; empty for no screen
    shortlist: Array  # scratch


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
    distance: float = np.sqrt(total + squared_distance(w, anchor))
    return distance * (1 + 1e-9) + 1e-100


@compiled
def build_screen(rows: LabelledRows, rule: Record, model: Record, w: Array, screen: Screen) -> None:
    """Anchor the screen at w, and find each row's slack, rounding included."""
    X, codes, _ = rows
    anchor, slack, _ = screen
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
    for offset in range(len(order)):  # no branch, so nothing to mispredict
        shortlist[listed] = offset
        listed += np.uint64(not slack[order[offset]] > allowance)
    return np.int64(listed)  # type: ignore[return-value]


@compiled
def screened_sweep(
    rows: LabelledRows, order: Array, learners: Learners, cursor: Record, screen: Screen
) -> None:
    """`sweep` for one model, reading only the rows that the drift of w may have reached."""
    X, codes, weights = rows
    anchor, slack, shortlist = screen
    m = learners.active[0]
    rule, model = learners.rules[0], learners.models[m]
    w, lagged = learners.W[m], learners.lagged[m]
    drift = _drift(w, model.intercept, rule.constant, anchor)
    ceiling = largest(anchor[:-1])
    start = 0
    while start < len(order):
        stop = min(start + len(shortlist), len(order))
        allowance = 1.3 * drift
        listed = _shortlist(order[start:stop], slack, allowance, shortlist)
        base, start = start, stop
        for k in range(listed):
            if k + 4 < listed:
                prefetch_row(X, order[base + shortlist[k + 4]])
            offset = base + shortlist[k]
            i = order[offset]
            if slack[i] > drift:
                continue
            cursor.reads += 1
            side = 1.0 if codes[i] == model.positive else -1.0
            weight = weights[i] if len(weights) else 1.0
            visit = Visit(i, side, weight, model.seen + offset, cursor.reach * (ceiling + drift), i)
            step = present(X, visit, rule, model, w, lagged)
            if step != 0:
                if np.isnan(step):
                    cursor.fault = i + 1
                    return
                drift = _drift(w, model.intercept, rule.constant, anchor)
                if not drift <= allowance:
                    start = offset + 1
                    break
    model.seen += len(order)


@inlined
def plan_screen(cursor: Record, model: Record, n_rows: int) -> bool:
    """Whether to build the screen now: when the reads since the last one would pay for it."""
    if not cursor.screened:
        cursor.screened = model.epochs >= cursor.built + 6 and model.last_mistakes * 16 < n_rows
        return bool(cursor.screened)
    if cursor.reads < 6 * n_rows:
        return False
    if model.epochs - cursor.built < 12:  # it saved less than half: rest for as long again
        cursor.screened = False
        cursor.built = 2 * model.epochs
    return bool(cursor.screened)
