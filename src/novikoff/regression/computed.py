"""Which columns hold values that were computed, and how far rounding may have moved them."""

import numpy as np

from novikoff._base.types import Array
from novikoff.rows.block import dense
from novikoff.rows.source import MemorySource

UNITS = 64  # in the last place of a column's largest value
TYPED_DIGITS = 13  # decimals of more digits than this were printed by a program
TYPED_BITS = 16  # halves, eighths and the like are exact in any float


def rounding_tolerances(source: MemorySource, single: Array | bool, columns: list[int]) -> Array:
    """By column of the source: 0 for whole numbers, short decimals, and columns not listed.

    `single` marks the columns that may have been computed in float32.
    """
    profile, tolerances = source.profile, np.zeros(source.n_features)
    is_single = np.broadcast_to(single, source.n_features)
    for j in columns:
        peak, decimals = profile.peaks[j], int(source.decimals[j])
        if decimals:
            if peak * 10.0**decimals >= 10.0**TYPED_DIGITS:
                tolerances[j] = max(UNITS * np.spacing(peak), 10.0**-decimals)
            continue
        if not profile.fewest_decimals[j] and peak <= 2.0**53:
            continue
        values = np.ravel(dense(source.whole.X[:, [j]]))
        is_short = not (np.ldexp(np.frexp(values)[0], TYPED_BITS) % 1).any()
        if is_short or (peak <= 2.0**53 and not (values % 1).any()):
            continue
        in_float32 = is_single[j] and peak < 1e38 and (values == values.astype(np.float32)).all()
        tolerances[j] = UNITS * np.spacing(np.float32(peak) if in_float32 else peak)
    return tolerances
