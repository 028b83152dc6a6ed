"""The linear machine's update loop. Weights are stored by feature, with the classes together."""

from typing import Any

from novikoff._base.types import Array
from novikoff.kernels.jit import kernel
from novikoff.kernels.primitives import entry, span, squared_norm


@kernel
def argmax_sweep(X: Any, codes: Array, order: Array, W: Array, scores: Array) -> int:
    """Passive-aggressive steps toward a lead of 1. Returns the rows that had no lead at all.

    `scores` is scratch space.
    """
    mistakes = 0
    for i in order:
        start, stop = span(X, i)
        for c in range(len(scores)):
            scores[c] = 0.0
        for k in range(start, stop):
            j, value = entry(X, i, k)
            for c in range(len(scores)):
                scores[c] += value * W[j, c]
        own = codes[i]
        rival = 1 if own == 0 else 0
        for c in range(len(scores)):
            if c != own and scores[c] > scores[rival]:
                rival = c
        lead, size = scores[own] - scores[rival], squared_norm(X, i)
        if not lead > 0:
            mistakes += 1
        if lead < 1 and size > 0:
            step = (1 - lead) / (2 * size)
            for k in range(start, stop):
                j, value = entry(X, i, k)
                W[j, own] += step * value
                W[j, rival] -= step * value
    return mistakes
