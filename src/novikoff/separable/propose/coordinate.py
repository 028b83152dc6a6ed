"""Coordinate ascent on the dual of min ‖w‖ subject to Zw ≥ 1 (Hildreth 1957)."""

import numpy as np

from novikoff.core.compiled.jit import compiled
from novikoff.core.compiled.primitives import Operand, axpy, dot
from novikoff.core.types import Array


@compiled
def hildreth_passes(
    Z: Operand, norms: Array, visit: Array, multipliers: Array, w: Array, passes: int, price: float
) -> None:
    """Keeps w = Zᵀ·multipliers. `visit` is reshuffled each pass, which converges far faster.

    No multiplier exceeds `price`, so a finite one gives the soft margin.
    """
    seed = np.uint64(len(visit))
    for _ in range(passes):
        for offset in range(len(visit)):
            seed = seed * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            left = np.uint64(len(visit) - offset)
            other = offset + np.int64(((seed >> np.uint64(32)) * left) >> np.uint64(32))
            i = visit[other]
            visit[other], visit[offset] = visit[offset], i
            step = max((1.0 - dot(Z, i, w)) / norms[i], -multipliers[i])
            step = min(step, price - multipliers[i])
            if step != 0:
                multipliers[i] += step
                axpy(Z, i, step, w)
