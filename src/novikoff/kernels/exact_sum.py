"""Column sums with no rounding at all."""

from typing import Any

import numpy as np

from novikoff._base.types import Array
from novikoff.kernels.jit import kernel
from novikoff.kernels.primitives import entry, float_bits, span

LIMBS = 68  # of 32 bits each, in units of 2^-1075: room for floats of any magnitude


@kernel
def signed_column_sums(X: Any, codes: Array, sides: Array, powers: Array, limbs: Array,
                       signs_seen: Array) -> None:  # fmt: skip
    """Add side·x to `limbs`, for up to 2^30 rows. Decimals are first made whole by `powers`.

    signs_seen[j] gains bit 0 for a positive term and bit 1 for a negative one.
    """
    for i in range(len(codes)):
        side = sides[codes[i]]
        start, stop = span(X, i)
        for k in range(start, stop if side else start):
            j, value = entry(X, i, k)
            if value == 0:
                continue
            term = side * (np.rint(value * powers[j]) if powers[j] > 1 else np.float64(value))
            bits: Any = np.int64(float_bits(abs(term)))
            exponent = max(bits >> 52, 1)
            digits = bits - ((exponent - 1) << 52)
            limb, shift, negative = exponent >> 5, exponent & 31, np.int64(term < 0)
            high, sign = digits >> (32 - shift), 1 - 2 * negative
            limbs[j, limb] += sign * ((digits << shift) & 0xFFFFFFFF)
            limbs[j, limb + 1] += sign * (high & 0xFFFFFFFF)
            limbs[j, limb + 2] += sign * (high >> 32)
            signs_seen[j] |= 1 << negative
