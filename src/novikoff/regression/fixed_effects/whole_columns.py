"""Columns of floats as exact integers, each in one unit whichever rows are asked for."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from novikoff.core.compiled.scan import POWERS_OF_TEN
from novikoff.core.types import Array
from novikoff.separable.prove.numbers import power_of_two

LIMB_BITS, CHUNK = 20, 2**12  # a chunk's sum of products of two limbs is then a whole float


@dataclass(frozen=True)
class WholeColumns:
    """A value is an integer times 2^exponent / 10^decimals."""

    decimals: Array
    exponents: Array

    @classmethod
    def of(cls, X: Array, decimals: Array) -> "WholeColumns":
        exponents = np.zeros(len(decimals), dtype=np.int64)
        for j in np.flatnonzero(decimals == 0):
            sizes = np.abs(X[:, j])
            if (sizes != np.rint(sizes)).any():
                exponents[j] = np.frexp(sizes.min(where=sizes > 0, initial=np.inf))[1] - 53
        return cls(decimals, exponents)

    @property
    def units(self) -> list[Fraction]:
        pairs = zip(self.exponents.tolist(), self.decimals.tolist())
        return [power_of_two(exponent) / 10**places for exponent, places in pairs]

    def take(self, columns: list[int] | Array) -> "WholeColumns":
        return WholeColumns(self.decimals[columns], self.exponents[columns])

    def _without_decimals(self, X: Array) -> Array:
        if not self.decimals.any():
            return X
        return np.where(self.decimals > 0, np.rint(X * POWERS_OF_TEN[self.decimals]), X)

    def integers(self, X: Array) -> Array:
        """As Python's integers."""
        X = self._without_decimals(X)
        if not self.exponents.any() and np.abs(X).max(initial=0) < 2**62:
            return X.astype(np.int64).astype(object)
        fraction, top = np.frexp(X)
        digits, shifts = np.ldexp(fraction, 53).astype(np.int64), top - 53 - self.exponents
        digits >>= np.maximum(-shifts, 0)  # only zeros go
        return np.asarray(digits.astype(object) << np.maximum(shifts, 0).astype(object))

    def weighted_sums(self, weights: Array, X: Array) -> Array:
        """weights @ integers(X), for int64 weights, by float products that are all exact."""
        totals = np.zeros(X.shape[1], dtype=object)
        if not X.size:
            return totals
        shifts = np.arange(0, 63, LIMB_BITS)
        scales = np.array([1 << shift for shift in shifts.tolist()], dtype=object)
        for start in range(0, len(X), CHUNK):
            part = weights[start : start + CHUNK]
            limbs = np.sign(part) * ((np.abs(part) >> shifts[:, None]) & (2**LIMB_BITS - 1))
            limbs = limbs.astype(np.float64)
            rest = np.array(self._without_decimals(X[start : start + CHUNK]).T, order="C")
            while rest.any():
                tops = np.frexp(np.abs(rest).max(axis=1))[1]
                places = np.maximum(tops - LIMB_BITS, self.exponents).astype(np.int32)
                leading = np.trunc(np.ldexp(rest, -places[:, None]))
                rest -= np.ldexp(leading, places[:, None])
                products = (leading @ limbs.T).astype(np.int64).astype(object)
                totals += (products @ scales) << (places - self.exponents).astype(object)
        return totals


def as_floats(integers: Array) -> tuple[Array, int]:
    """The integers times a power of two that brings the largest near 1, and its exponent."""
    bits = int(np.abs(integers).max(initial=0)).bit_length()
    dropped = max(0, bits - 1000)
    return np.ldexp((integers >> dropped).astype(np.float64), dropped - bits), -bits
