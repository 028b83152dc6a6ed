"""The perceptron in dual form, which keeps every row's score current."""

from typing import NamedTuple

from novikoff.core.compiled.jit import compiled_unless_small
from novikoff.core.compiled.primitives import axpy
from novikoff.core.types import Array


class DualState(NamedTuple):
    """The first five have an entry for each training row."""

    steps: Array  # y·weight
    scores: Array
    counts: Array  # of its mistakes
    dates: Array  # the sum of the times of its mistakes, from which the average follows
    slots: Array  # where `cache` holds its row of the kernel matrix, or -1
    cache: Array


@compiled_unless_small(lambda state, order, start, seen: 20 + len(order) - start)
def dual_sweep(state: DualState, order: Array, start: int, seen: int) -> int:
    """From `start` on. Returns the offset of a mistake whose kernel row is missing, or the end.

    `seen` counts the rows of the earlier epochs.
    """
    steps, scores, counts, dates, slots, cache = state
    for offset in range(start, len(order)):
        i = order[offset]
        signed = scores[i] if steps[i] > 0 else -scores[i]
        if steps[i] != 0 and not signed > 0:  # a tie is a mistake
            if slots[i] < 0:
                return offset
            axpy(cache, slots[i], steps[i], scores)
            counts[i] += 1
            dates[i] += seen + offset
    return len(order)
