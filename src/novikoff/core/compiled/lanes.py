"""A few neighbouring numbers that stay in vector registers while a loop adds to them.

Each lane is rounded as a scalar would be, so the width changes no bits. The bodies here serve loops
that run as Python, and `compiler` has the others. The arrays must be contiguous, and long enough.
"""

from typing import Any

from novikoff.core.types import Array

LANE_BYTES = 128


def load_lanes(values: Array) -> Any:
    """The first of the values."""
    return values[: LANE_BYTES // values.itemsize].copy()


def add_to_lanes(lanes: Any, factor: float, values: Array) -> Any:
    """lanes + factor·values, never fused."""
    return lanes + values.dtype.type(factor) * values[: len(lanes)]


def store_lanes(lanes: Any, values: Array) -> None:
    values[: len(lanes)] = lanes
