"""The argmax rule. Weights are stored by feature, so that one cell adds to every class's score."""

import math  # whose `exp` and `log`, unlike NumPy's, give the bits that compiled code does
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import DTypeLike

from novikoff.core.compiled.jit import compiled_unless_small, inlined
from novikoff.core.compiled.lanes import LANE_BYTES, add_to_lanes, load_lanes, store_lanes
from novikoff.core.compiled.primitives import (
    LOOKAHEAD,
    Operand,
    entry,
    frozen,
    operand,
    prefetch_row,
    span,
    squared_norm,
)
from novikoff.core.compiled.size import if_rows_are_short, row_length
from novikoff.core.rows.block import cell_count, check_finite
from novikoff.core.types import Array, Matrix
from novikoff.perceptron.online import UNWEIGHTED, OverflowInTraining
from novikoff.perceptron.orders import pieces

RUN = np.dtype(
    [
        ("largest_step", np.float64),  # C, for passive-aggressive steps; 0 for constant ones
        ("constant", np.float64),  # 1 with an intercept, and else 0
        ("seen", np.float64),  # the date: the rows so far, or more if the average forgets
        ("updates", np.int64),
        ("mistakes", np.int64),
        ("least_lead", np.float64),
        ("forgets", np.int64),  # whether the rows are a stream, whose older ones count for less
        ("log_square", np.float64),  # of a typical cell of that stream; see `_log_square_with`
    ]
)
LEAST_MEMORY, MEMORY_A_CLASS = 100, 20  # in rows, of an average that forgets
IN_ORDER = np.empty(0, dtype=np.intp)  # as `slots`
LAST_DATE, REWIND = 2.0**400, 2.0**-340  # a power of two rounds nothing, and leaves a whole date


@inlined
def _add_in_lanes(X: Operand, i: int, W: Array, first: int, scores: Array) -> None:
    """A few classes at a time. The last few overlap the others, which spares W any padding."""
    start, stop = span(X, i)
    width = LANE_BYTES // scores.itemsize
    last = len(scores) - width
    last_sums = load_lanes(scores[last:])
    for m in range(0, len(scores), width):
        place = min(m, last)
        sums = load_lanes(scores[place:]) if m < last else last_sums
        some = W[:, first + place :]
        for k in range(start, stop):
            j, value = entry(X, i, k)
            sums = add_to_lanes(sums, value, some[j])
        store_lanes(sums, scores[place:])


@inlined
def add_scores(X: Operand, i: int, W: Array, first: int, scores: Array) -> None:
    """For the classes from `first` on. Four cells at a time spare most loads of a score."""
    if scores.nbytes >= LANE_BYTES and W.strides[1] == W.itemsize:
        _add_in_lanes(X, i, W, first, scores)
        return
    k, stop = span(X, i)
    one, two, three, four = np.uint64(1), np.uint64(2), np.uint64(3), np.uint64(4)
    while k + four <= stop:
        j0, x0 = entry(X, i, k)
        j1, x1 = entry(X, i, k + one)
        j2, x2 = entry(X, i, k + two)
        j3, x3 = entry(X, i, k + three)
        w0, w1, w2, w3 = W[j0, first:], W[j1, first:], W[j2, first:], W[j3, first:]
        for m in range(len(scores)):
            scores[m] = scores[m] + x0 * w0[m] + x1 * w1[m] + x2 * w2[m] + x3 * w3[m]
        k += four
    while k < stop:
        j0, x0 = entry(X, i, k)
        w0 = W[j0, first:]
        for m in range(len(scores)):
            scores[m] += x0 * w0[m]
        k += one


@inlined
def move(X: Operand, i: int, own: int, rival: int, step: float, W: Array) -> None:
    """Add step·x to one class's weights, and take it from another's."""
    start, stop = span(X, i)
    for k in range(start, stop):
        j, value = entry(X, i, k)
        W[j, own] += step * value
        W[j, rival] -= step * value


@inlined
def _log_square_with(X: Operand, i: int, earlier: float, share: float) -> float:
    """A running mean of log(a row's mean square), over the cells that are not zero.

    In a stream the intercept is a cell of that size. A 1 would learn too slowly beside large
    values. Beside small ones it would take most of each step, and only follow the last labels.
    """
    start, stop = span(X, i)
    n_cells, square = 0, squared_norm(X, i)
    for k in range(start, stop):
        n_cells += entry(X, i, k)[1] != 0
    if not 1e-300 < square < 1e300:
        return earlier
    return float(earlier + share * (math.log(square / n_cells) - earlier))


def _cost(
    X: Operand, codes: Array, weights: Array, order: Array, runs: Array, W: Array, *_: object
) -> float:
    a_row = 25 + row_length(X) * (2 + W.shape[1] / 2)
    return if_rows_are_short(X, 100 + len(order) * a_row)  # a stream pays the 100 for each row


@compiled_unless_small(_cost)
def argmax_sweep(
    X: Operand,
    codes: Array,
    weights: Array,
    order: Array,
    runs: Array,
    W: Array,
    lagged: Array,
    intercepts: Array,
    class_weights: Array,
    scores: Array,
    slots: Array,
) -> int:
    """Present the rows in `order`. Returns 0, or 1 + a row that would overflow, before it does.

    `lagged` sums each step times its date, from which the average follows; it may have no rows.
    `intercepts` has a row for the running ones, and one for the lagged. `scores` is scratch space.

    `class_weights` may be empty. A row whose rival's class is heavier takes only that part of its
    step. A higher cap for the heavier class would do little, since few steps reach their cap.

    Of tied rivals the first is taken, in the order of `slots` unless that is empty. W and the
    others may have spare columns, past the length of `scores`.

    A row's share in the average is the part of the date that it adds. So dates that count the rows
    give the plain mean, and dates that grow by one part in `memory` forget the older rows.
    """
    run = runs[0]
    memory = max(LEAST_MEMORY, MEMORY_A_CLASS * len(scores))
    room = 1e300 if W.itemsize == 8 else 1e36
    for offset in range(len(order)):
        i = order[offset]
        if offset + LOOKAHEAD < len(order):
            prefetch_row(X, order[offset + LOOKAHEAD])
        for c in range(len(scores)):
            scores[c] = intercepts[0, c]
        add_scores(X, i, W, 0, scores)
        own, rival, best = codes[i], -1, -np.inf
        own_score = scores[own]
        scores[own] = -np.inf
        for c in range(len(scores)):
            if scores[c] > best:
                rival, best = c, scores[c]
        for c in slots:
            if scores[c] == best:
                rival = c
                break
        lead = own_score - best
        if not abs(lead) < room:
            return int(i) + 1
        log_square = run.log_square
        if run.forgets and run.largest_step > 0:
            log_square = _log_square_with(X, i, log_square, 1 / min(run.seen + 1, memory))
        if lead <= 0 or (run.largest_step > 0 and lead < 1):  # a tie is a mistake
            constant = run.constant * math.exp(log_square) if run.largest_step > 0 else run.constant
            size = 2 * (squared_norm(X, i) + constant)
            step = weights[i] if len(weights) else 1.0
            if run.largest_step > 0:
                step = min(step * run.largest_step, (1 - lead) / size) if size > 0 else 0.0
            if len(class_weights) and class_weights[own] < class_weights[rival]:
                step *= class_weights[own] / class_weights[rival]
            if not step * size < room:
                return int(i) + 1
            move(X, i, own, rival, step, W)
            if len(lagged):
                move(X, i, own, rival, step * run.seen, lagged)
            for row, amount in ((0, step), (1, step * run.seen)):
                intercepts[row, own] += amount * constant
                intercepts[row, rival] -= amount * constant
            run.updates += 1
            run.mistakes += lead <= 0
        run.least_lead = min(run.least_lead, lead)
        run.log_square = log_square
        run.seen += 1 + run.seen // memory if run.forgets else 1
        if run.seen > LAST_DATE:  # once in over 200 memories
            run.seen *= REWIND
            for c in range(len(scores)):
                intercepts[1, c] *= REWIND
            for j in range(len(lagged)):
                for c in range(len(scores)):
                    lagged[j, c] *= REWIND
    return 0


@dataclass(frozen=True)
class LinearMachine:
    """See `argmax_sweep`."""

    run: Array  # one RUN
    W: Array  # features by classes
    lagged: Array  # no rows unless the rule averages
    intercepts: Array
    averages: bool
    class_weights: Array = field(default_factory=lambda: UNWEIGHTED)

    @classmethod
    def zeros(
        cls, width: int, n_classes: int, dtype: DTypeLike = np.float64, average: bool = False
    ) -> "LinearMachine":
        W, lagged = np.zeros((width, n_classes), dtype), np.zeros((width * average, n_classes))
        return cls(np.zeros(1, RUN), W, lagged, np.zeros((2, n_classes)), bool(average))

    def set_rule(self, largest_step: float | None, fit_intercept: bool) -> None:
        """With None the steps are constant, and else passive-aggressive."""
        self.run["largest_step"], self.run["constant"] = largest_step or 0, fit_intercept

    def reshaped(self, width: int, n_classes: int, places: Array | slice) -> "LinearMachine":
        """A copy that is cut or padded to a width, with the present classes at these places.

        Its classes have no weights.
        """
        new = LinearMachine.zeros(width, n_classes, self.W.dtype, self.averages)
        for target, source in ((new.W, self.W), (new.lagged, self.lagged)):
            target[: len(source), places] = source[:width]
        new.intercepts[:, places] = self.intercepts
        return replace(new, run=self.run.copy())

    def resized(self, width: int) -> "LinearMachine":
        copy = self.reshaped(width, self.W.shape[1], slice(None))
        return replace(copy, class_weights=self.class_weights)

    def weights(self, features: Array | slice = slice(None)) -> tuple[Array, Array]:
        """Those that predict, with the intercepts: the mean after each row seen, if it averages."""
        if not self.averages:
            return self.W[features], self.intercepts[0]
        share = -1 / max(1, int(self.run["seen"][0]))
        mean = self.lagged[features] * share
        mean += self.W[features]
        intercepts = self.intercepts[0] + share * self.intercepts[1]
        return mean.astype(self.W.dtype, copy=False), intercepts

    @property
    def arrays(self) -> dict[str, Array]:
        """Views of all the state that sweeps change."""
        counts = {name: self.run[name] for name in RUN.names or ()}
        return counts | {"weights": self.W, "lagged": self.lagged, "intercepts": self.intercepts}

    def become(self, other: "LinearMachine") -> None:
        for own, theirs in zip(self.arrays.values(), other.arrays.values()):
            own[:] = theirs

    @property
    def least_lead(self) -> float:
        return float(self.run["least_lead"][0])

    def ignores(self, code: int) -> bool:
        return bool(len(self.class_weights) and not self.class_weights[code])

    def counted(self, codes: Array, weights: Array = UNWEIGHTED) -> Array:
        """The rows that have weight, and whose class has."""
        counts = weights > 0 if len(weights) else np.ones(len(codes), dtype=bool)
        if len(self.class_weights):
            counts &= self.class_weights[codes] > 0
        return np.flatnonzero(counts)

    def present(self, rows: Operand, codes: Array, weights: Array, order: Array) -> None:
        scores = np.empty(self.W.shape[1], dtype=self.W.dtype)
        state = self.run, self.W, self.lagged, self.intercepts, self.class_weights, scores
        if argmax_sweep(rows, codes, weights, order, *state, IN_ORDER):
            raise OverflowInTraining()

    def epoch(self, X: Matrix, codes: Array, order: Array, weights: Array = UNWEIGHTED) -> int:
        """Returns its mistakes. It comes back to Python often enough to hear Ctrl-C."""
        before, work = int(self.run["mistakes"][0]), cell_count(X) * self.W.shape[1]
        self.run["least_lead"] = np.inf
        try:
            for piece in pieces(order, work // 4):
                self.present(operand(X), frozen(codes), weights, piece)
        except OverflowInTraining:
            check_finite(X)
            raise
        return int(self.run["mistakes"][0]) - before
