"""Column sums with no rounding at all."""

from typing import Any

import numpy as np

from novikoff.core.compiled.jit import compiled_unless_small
from novikoff.core.compiled.primitives import Operand, entry, float_bits, span
from novikoff.core.compiled.size import n_cells
from novikoff.core.types import Array

LIMBS = 68  # of 32 bits each, in units of 2^-1075: room for floats of any magnitude


@compiled_unless_small(lambda X, codes, *_: len(codes) + 6 * n_cells(X))
def signed_column_sums(
    X: Operand, codes: Array, sides: Array, powers: Array, limbs: Array, signs_seen: Array
) -> None:
    """Add side·x to `limbs`, for up to 2^30 rows. Decimals are first made whole by `powers`.

    signs_seen[j] gains bit 0 for a positive term and bit 1 for a negative one.
    """
    for i in range(len(codes)):
        side = sides[codes[i]]
        if side == 0:
            continue
        start, stop = span(X, i)
        for k in range(start, stop):
            j, value = entry(X, i, k)
            if value == 0:
                continue
            term = side * (np.rint(value * powers[j]) if powers[j] > 1 else np.float64(value))
            bits: Any = np.int64(float_bits(abs(term)))
            exponent = max(bits >> 52, 1)
            mantissa = bits - ((exponent - 1) << 52)
            limb, shift = exponent >> 5, exponent & 31
            high = mantissa >> (32 - shift)
            negative = np.int64(term < 0)
            sign = 1 - 2 * negative  # with no branch to mispredict
            limbs[j, limb] += sign * ((mantissa << shift) & 0xFFFFFFFF)
            limbs[j, limb + 1] += sign * (high & 0xFFFFFFFF)
            limbs[j, limb + 2] += sign * (high >> 32)
            signs_seen[j] |= 1 << negative
