"""Whether new rows are sums of multiples of known ones. Floats only: predictions are no proof."""

from dataclasses import dataclass

import numpy as np

from novikoff.core.types import Array

NEGLIGIBLE = 1e-7  # of a scaled row
DEPENDENT = 1e-11  # of the largest singular value


@dataclass(frozen=True)
class RowSpace:
    centres: Array | None  # if there is a column of ones too
    sizes: Array
    normals: Array  # a column for each direction in which the scaled rows are zero

    @classmethod
    def of(cls, X: Array, with_constant: bool) -> "RowSpace":
        centres = np.median(X, axis=0) if with_constant else None
        sizes = np.abs(X if centres is None else X - centres).max(axis=0, initial=0)
        space = cls(centres, np.where(sizes > 0, sizes, 1), np.empty(0))
        _, lengths, axes = np.linalg.svd(np.linalg.qr(space.scaled(X), mode="r"))
        rank = np.count_nonzero(lengths > DEPENDENT * lengths.max(initial=0))
        return cls(centres, space.sizes, axes[rank:].T)

    def scaled(self, X: Array) -> Array:
        if self.centres is None:
            return np.asarray(X / self.sizes)
        return np.column_stack([(X - self.centres) / self.sizes, np.ones(len(X))])

    def outside(self, X: Array) -> Array:
        """Each row's part along each normal, or 0 where rounding could have made it."""
        rows = self.scaled(X)
        parts = rows @ self.normals
        parts[np.abs(parts) <= NEGLIGIBLE * np.abs(rows).max(axis=1, initial=0)[:, None]] = 0
        return np.asarray(parts)

    def solve(self, X: Array, wanted: Array) -> Array:
        """By least squares, for the scaled rows."""
        return np.asarray(np.linalg.lstsq(self.scaled(X), wanted, rcond=DEPENDENT)[0])
