"""Rigorous bounds on the error of float sums.

A sum of n products, in any order and with or without fused multiply-add, is within
n·u/(1 − n·u)·Σ|terms| of the truth, where u = 2⁻⁵³, plus 2⁻¹⁰⁷⁴ for each product that underflows.
Reading a value as a decimal, and rounding a weight to a float, each add u·|term|. The bounds
here are about twice all that, which also covers the rounding of the bounds themselves.
An overflow leaves inf or NaN, and neither passes a test against them.
"""

import numpy as np

from novikoff.core.types import Array

TINY = 2.0**-1073


def relative_error(terms: int) -> float:
    return (terms + 4) * 2.0**-52


def sum_error(absolute_sum: Array | float, terms: int) -> Array | float:
    """A bound on the error of a sum of products, given the float sum of their magnitudes."""
    return absolute_sum * relative_error(terms) + (terms + 4) * TINY


def score_error(w: Array, peaks: Array) -> float:
    """One bound on the error of z·w for every row, where the floats w are exact."""
    with np.errstate(over="ignore", invalid="ignore"):
        return float(sum_error((np.abs(w) * peaks).sum(), len(w)))
