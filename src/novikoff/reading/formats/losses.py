"""What a column loses when it becomes floats, and what follows from that.

No proof may be about other values than the user gave. So, on every route:

- A value that becomes zero, or two that become one float, could make a conflict that the data does
  not have. The column is refused.
- An integer that is rounded is refused wherever the answer is a proof. An estimator trains on it.
- Any other rounding is allowed, and is told where it matters: a reader gives a note, and an
  estimator warns if it touches the rows of a conflict.

Text may also be a float that was printed at length, which `long_numbers` tells from a loss.
"""

from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from typing import Any

import numpy as np

from novikoff.core.types import Array


def exact(value: object) -> object:
    """As a Python number, since those compare exactly across types and NumPy's do not."""
    if isinstance(value, bytes):
        value = value.decode()
    if isinstance(value, str):
        try:
            return Decimal(value)
        except InvalidOperation:  # an exponent that even Decimal cannot hold
            return value
    if isinstance(value, np.floating):
        return Fraction(*value.as_integer_ratio())
    if isinstance(value, np.integer | np.bool_):
        return int(value)
    return value


def is_large(floats: Array) -> Array:
    """Below this size, the floats include every whole number."""
    return np.abs(floats) >= 2.0 ** (np.finfo(floats.dtype).nmant + 1)


def _is_integer(value: object) -> bool:
    if isinstance(value, str):
        return value.lstrip("+-").isdigit()
    return isinstance(value, int | np.integer)


@dataclass(frozen=True)
class Losses:
    """Each method gives the position of the first loss of its kind, or None."""

    given: Any  # numbers or their text, in a NumPy array or a polars series
    floats: Array  # what they became

    def _exact_at(self, positions: Array) -> Array:
        values = np.asarray(self.given[positions])
        if values.dtype.kind in "biuf":
            return values
        return np.array([exact(value) for value in values], dtype=object)

    def vanished(self) -> int | None:
        """A value that became zero."""
        zeros = np.flatnonzero(self.floats == 0)
        lost = zeros[self._exact_at(zeros) != 0]
        return int(lost[0]) if len(lost) else None

    def merged(self) -> tuple[int, int] | None:
        """Two different values that became one float."""
        finite = np.flatnonzero(np.isfinite(self.floats))  # the others are refused later
        order = finite[np.argsort(self.floats[finite], kind="stable")]
        ties = np.flatnonzero(self.floats[order[:-1]] == self.floats[order[1:]])
        first, second = order[ties], order[ties + 1]
        differ = np.flatnonzero(self._exact_at(first) != self._exact_at(second))
        return (int(first[differ[0]]), int(second[differ[0]])) if len(differ) else None

    def rounded_integer(self) -> int | None:
        """An integer that became another."""
        large = np.flatnonzero(is_large(self.floats))
        large = large[np.isfinite(self.floats[large])]
        for position, value in zip(large.tolist(), self.given[large]):
            if _is_integer(value) and exact(value) != float(self.floats[position]):
                return int(position)
        return None


def inexact_integer(value: object, where: str) -> ValueError:
    return ValueError(
        f"{where} holds the integer {value}, which a float would round; "
        "subtract an offset from that column, or leave it out."
    )
