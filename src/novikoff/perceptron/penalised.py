"""The perceptron with an L2 or L1 penalty, in scikit-learn's arithmetic.

The weights are scale·w, so that L2 decay is one product. L1 is the cumulative truncation of
Tsuruoka, Tsujii and Ananiadou (2009). It visits every non-zero weight after each row, not just
the row's own columns, so that sparse input gives the dense result.
"""

from typing import NamedTuple

import numpy as np

from novikoff.core.compiled.jit import compiled_unless_small, inlined
from novikoff.core.compiled.primitives import Operand, entry, serial_dot, span
from novikoff.core.types import Array
from novikoff.perceptron.records import LabelledRows, Record

PENALTY = np.dtype(
    [
        ("alpha", "f8"),
        ("l1_ratio", "f8"),
        ("scale", "f8"),
        ("owed", "f8"),  # the L1 shrinkage that any weight could have had so far
        ("squares", "f8"),  # Σw², without the scale
        ("magnitudes", "f8"),  # Σ|w|, likewise
        ("listed", "i8"),
    ],
    align=True,
)


class PenaltyState(NamedTuple):
    """The names are also those under which a checkpoint stores the arrays."""

    record: Array  # one PENALTY
    paid: Array  # the L1 shrinkage that each weight has had
    total: Array  # the sum of the weights after each row; empty unless the rule averages
    live: Array  # its first `listed` entries are the columns whose weight may be non-zero
    is_live: Array  # by column


@inlined
def _measure(penalty: Record, w: Array, live: Array) -> None:
    squares = magnitudes = 0.0
    for j in live[: penalty.listed]:
        squares += w[j] * w[j]
        magnitudes += abs(w[j])
    penalty.squares, penalty.magnitudes = squares, magnitudes


@inlined
def _add(
    X: Operand, i: int, step: float, penalty: Record, w: Array, live: Array, is_live: Array
) -> None:
    start, stop = span(X, i)
    for k in range(start, stop):
        j, value = entry(X, i, k)
        old = w[j]
        w[j] += value * step
        penalty.squares += w[j] * w[j] - old * old
        if value != 0 and not is_live[j]:
            live[penalty.listed] = j
            is_live[j] = True
            penalty.listed += 1
    if penalty.l1_ratio:
        _measure(penalty, w, live)


@inlined
def _truncate(penalty: Record, w: Array, paid: Array, live: Array, is_live: Array) -> None:
    owed, scale = penalty.owed, penalty.scale
    kept = 0
    for offset in range(penalty.listed):
        j = live[offset]
        old = w[j]
        side = 1.0 if old > 0 else -1.0
        if old != 0:
            w[j] = side * max(0.0, abs(old) - (owed + side * paid[j]) / scale)
            paid[j] += scale * (w[j] - old)
        live[kept] = j
        is_live[j] = w[j] != 0
        kept += w[j] != 0  # with no branch to mispredict
    penalty.listed = kept


@compiled_unless_small(lambda rows, order, rules, models, w, state: len(order) * (50 + 3 * len(w)))
def penalised_sweep(
    rows: LabelledRows, order: Array, rules: Array, models: Array, w: Array, state: PenaltyState
) -> int:
    """For the one model in `models`. Returns 1 + the row of a score that is not finite, or 0."""
    X, codes, weights = rows
    penalties, paid, total, live, is_live = state
    rule, model, penalty = rules[0], models[0], penalties[0]
    ratio = penalty.l1_ratio
    least_scale = 1e-9 if w.itemsize == 8 else 1e-6
    for i in order:
        side = 1.0 if codes[i] == model.positive else -1.0
        score = side * (serial_dot(X, i, w) * penalty.scale + model.intercept)
        if not np.isfinite(score):
            return int(i + 1)
        ridge = 0.5 * penalty.squares * (penalty.scale * penalty.scale)
        model.loss += max(0.0, rule.margin - score)
        model.loss += penalty.alpha * (
            (1 - ratio) * ridge + ratio * penalty.magnitudes * penalty.scale
        )
        eta = rule.eta / (model.updates + 1) if rule.inverse else rule.eta
        penalty.scale *= max(0.0, 1.0 - (1.0 - ratio) * eta * penalty.alpha)
        if penalty.scale < least_scale:
            for j in live[: penalty.listed]:
                w[j] *= penalty.scale
            penalty.squares *= penalty.scale * penalty.scale
            penalty.magnitudes *= penalty.scale
            penalty.scale = 1.0
        weight = model.positive_weight if side > 0 else model.negative_weight
        step = eta * side * (weight * (weights[i] if len(weights) else 1.0))
        if score <= rule.margin and step != 0:  # a tie is a mistake
            _add(X, i, step / penalty.scale, penalty, w, live, is_live)
            model.intercept += step * (rule.constant * rule.constant)
            model.lagged_intercept += step * model.seen * (rule.constant * rule.constant)
            model.updates += 1
            model.mistakes += 1
        if ratio:
            penalty.owed += ratio * eta * penalty.alpha
            _truncate(penalty, w, paid, live, is_live)
        if rule.average:
            for j in live[: penalty.listed]:
                total[j] += penalty.scale * w[j]
        model.seen += 1
    return 0
