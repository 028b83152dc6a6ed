"""The exact numbers that floats stand for, and conversions that err on a stated side."""

import math
import sys
from collections.abc import Iterable
from fractions import Fraction

import numpy as np

from novikoff.core.compiled.scan import POWERS_OF_TEN
from novikoff.core.types import Array

ZERO = Fraction(0)


def integer_columns(X: Array, decimals: Array) -> tuple[Array, list[Fraction]]:
    """Integers M, and a unit for each column, such that the values read are M·units exactly.

    M is int64 where everything fits in 62 bits, and holds Python integers otherwise.
    """
    decimal = np.flatnonzero(decimals)
    if len(decimal):
        X = X.copy()
        X[:, decimal] = np.rint(X[:, decimal] * POWERS_OF_TEN[decimals[decimal]])
    if np.abs(X).max(initial=0) < 2**31 and np.array_equal(whole := X.astype(np.int64), X):
        return whole, [Fraction(1, 10**k) for k in decimals.tolist()]
    fraction, top = np.frexp(X)
    digits = np.ldexp(fraction, 53).astype(np.int64)
    trailing = np.maximum(np.frexp((digits & -digits).astype(np.float64))[1] - 1, 0)
    bottom, empty = top - 53 + trailing, digits == 0
    lowest = np.where(empty, 2000, bottom).min(axis=0, initial=2000)
    lowest[lowest == 2000] = 0
    odd, shifts = digits >> trailing, np.where(empty, 0, bottom - lowest)
    if np.where(empty, 0, top - lowest).max(initial=0) > 62:
        odd, shifts = odd.astype(object), shifts.astype(object)
    units = [power_of_two(e) / 10**k for e, k in zip(lowest.tolist(), decimals.tolist())]
    return odd << shifts, units


def exact_values(X: Array, decimals: Array) -> Array:
    """The values read, as Fractions."""
    M, units = integer_columns(X, decimals)
    return np.asarray(M.astype(object) * np.array(units, dtype=object))


def power_of_two(exponent: int) -> Fraction:
    return Fraction(1 << exponent) if exponent >= 0 else Fraction(1, 1 << -exponent)


def over_one_denominator(values: Iterable[Fraction]) -> tuple[list[int], int]:
    values = list(values)
    denominator = math.lcm(*{value.denominator for value in values})
    return [value.numerator * (denominator // value.denominator) for value in values], denominator


def as_integers(values: Iterable[Fraction]) -> list[int]:
    """The smallest integers in the same proportions, with the same signs."""
    integers, _ = over_one_denominator(values)
    common = math.gcd(*integers) or 1
    return [value // common for value in integers]


def bit_size(value: Fraction) -> int:
    """log₂|value|, to within one."""
    return value.numerator.bit_length() - value.denominator.bit_length()


def float_below(value: Fraction) -> float:
    """The largest float that is at most this non-negative value."""
    near = float(min(value, Fraction(sys.float_info.max)))
    return near if near <= value else math.nextafter(near, 0)


def float_above(value: Fraction) -> float:
    near = float_below(value)
    return near if near == value else math.nextafter(near, math.inf)


def root_bracket(square: Fraction) -> tuple[Fraction, Fraction]:
    """Rationals on both sides of a square root, which agree to about 70 bits."""
    unit = power_of_two(bit_size(square) // 2 - 70)
    below = math.isqrt(math.floor(square / unit**2)) * unit
    return below, below if below**2 == square else below + unit
