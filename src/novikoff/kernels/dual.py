"""The perceptron in dual form, which keeps every row's score current."""

from novikoff._base.types import Array
from novikoff.kernels.jit import kernel
from novikoff.kernels.primitives import axpy


@kernel
def dual_sweep(steps: Array, order: Array, start: int, seen: int, cache: Array, slots: Array,
               scores: Array, counts: Array, dates: Array) -> int:  # fmt: skip
    """From `start` on. Returns the place of a mistake whose kernel row is missing, or the end.

    dates[i] sums the times of row i's mistakes, from which the average follows.
    """
    for place in range(start, len(order)):
        i = order[place]
        if steps[i] != 0 and not (scores[i] if steps[i] > 0 else -scores[i]) > 0:  # ties too
            if slots[i] < 0:
                return place
            axpy(cache, slots[i], steps[i], scores)
            counts[i] += 1
            dates[i] += seen + place
    return len(order)
