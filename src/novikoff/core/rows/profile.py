"""What one pass learns about the whole input, including which numbers its floats stand for."""

from dataclasses import dataclass

import numpy as np

from novikoff.core.compiled import scan
from novikoff.core.compiled.primitives import frozen, operand
from novikoff.core.rows.block import Block
from novikoff.core.types import Array

_TOO_LONG = 1e15  # floats tell apart all decimals of 15 digits, but not all longer ones


@dataclass(frozen=True)
class Profile:
    peaks: Array  # max |x| by column
    fewest_decimals: Array  # that every value of a column fits, or scan.BINARY
    class_counts: Array
    squared_radii: Array  # max ‖x‖² by class, in floats

    def __add__(self, other: "Profile") -> "Profile":
        return Profile(
            peaks=np.maximum(self.peaks, other.peaks),
            fewest_decimals=np.maximum(self.fewest_decimals, other.fewest_decimals),
            class_counts=self.class_counts + other.class_counts,
            squared_radii=np.maximum(self.squared_radii, other.squared_radii),
        )

    def decimals(self) -> Array:
        """By column: k if it stands for decimals m/10^k, or 0 if for its binary values.

        Whole numbers are the same in both readings.
        """
        fits = self.fewest_decimals < scan.BINARY
        decimals = np.where(fits, self.fewest_decimals, 0).astype(np.int8)
        columns = np.flatnonzero(decimals)
        with np.errstate(over="ignore"):
            largest_m = np.rint(self.peaks[columns] * scan.POWERS_OF_TEN[decimals[columns]])
        decimals[columns[largest_m >= _TOO_LONG]] = 0
        return decimals


def profile_block(block: Block, n_classes: int, binary: Array | bool) -> Profile:
    """`binary` marks the columns that may not be read as decimals."""
    X, width = operand(block.X), block.X.shape[1]
    peaks = np.zeros(width)
    scan.column_peaks(X, len(block), peaks.view(np.int64))
    decimals = np.zeros(width, dtype=np.int8)
    decimals[binary] = scan.BINARY
    scan.count_decimals(X, len(block), decimals, np.empty(width))
    radii = np.zeros(n_classes)
    with np.errstate(invalid="ignore"):
        np.maximum.at(radii, block.codes, block.squared_norms())
    counts = np.bincount(block.codes, minlength=n_classes)
    return Profile(peaks=peaks, fewest_decimals=decimals, class_counts=counts, squared_radii=radii)


def hash_block(block: Block) -> int:
    first_position = int(block.index[0]) if len(block) else 0
    return int(scan.hash_rows(operand(block.X), frozen(block.codes), first_position))
