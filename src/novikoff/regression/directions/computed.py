"""Which columns hold values that were computed, and how far rounding may have moved them."""

import numpy as np

from novikoff.core.rows.block import dense
from novikoff.core.rows.source import MemorySource
from novikoff.core.types import Array

UNITS = 64  # in the last place of a column's largest value
TYPED_DIGITS = 13  # decimals of more digits than this were printed by a program
TYPED_BITS = 16  # halves, eighths and the like are exact in any float
FIRST_VALUES = 200  # which most often settle a question about them all
MANY_VALUES = 20  # that do not all fit float32 by chance


def _is_long(values: Array, peak: float) -> bool:
    if len(values) > FIRST_VALUES and _is_long(values[:FIRST_VALUES], peak):
        return True
    has_few_bits = not (np.ldexp(np.frexp(values)[0], TYPED_BITS) % 1).any()
    return not has_few_bits and bool(peak > 2.0**53 or (values % 1).any())


def _is_printed_float32(values: Array, largest_digits: float) -> bool:
    """As a CSV holds float32: every value is the shortest spelling of one, and many are long."""
    if largest_digits < 1e7:
        return False
    sample = np.unique(values[:200]).tolist()
    if any(float(str(np.float32(value))) != value for value in sample):
        return False
    return sum(float(f"{value:.7g}") != value for value in sample) >= MANY_VALUES // 4


def rounding_tolerances(source: MemorySource, single: Array | bool, columns: list[int]) -> Array:
    """By column of the source: 0 for whole numbers, short decimals, and columns not listed.

    `single` marks the columns that may have been computed in float32.
    """
    profile, tolerances = source.profile, np.zeros(source.n_features)
    is_single = np.broadcast_to(single, source.n_features)
    for j in columns:
        peak, decimals = profile.peaks[j], int(source.decimals[j])
        if not profile.fewest_decimals[j] and peak <= 2.0**53:
            continue
        values = dense(source.whole.X[:, j : j + 1])[:, 0]
        if peak < 1e38 and _is_printed_float32(
            values, peak * 10.0**decimals if decimals else np.inf
        ):
            tolerances[j] = UNITS * np.spacing(np.float32(peak))
        elif decimals and peak * 10.0**decimals >= 10.0**TYPED_DIGITS:
            tolerances[j] = max(UNITS * np.spacing(peak), 10.0**-decimals)
        elif not decimals and _is_long(values, peak):
            parts = values[:FIRST_VALUES], values
            fits = peak < 1e38 and all((part == part.astype(np.float32)).all() for part in parts)
            in_float32 = fits and (is_single[j] or len(np.unique(values[:200])) >= MANY_VALUES)
            tolerances[j] = UNITS * np.spacing(np.float32(peak) if in_float32 else peak)
    return tolerances
