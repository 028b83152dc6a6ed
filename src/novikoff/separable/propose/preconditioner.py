"""Coordinates in which a problem is well scaled. They change the path, never the data."""

from dataclasses import dataclass

import numpy as np

from novikoff.core.rows.block import Block, dense
from novikoff.core.rows.constraints import Constraints
from novikoff.core.types import Array


@dataclass(frozen=True)
class Preconditioner:
    """z becomes (z − z₀·centre)·2^shifts, where z₀ is the intercept's entry.

    Each centre is a value of its column, so the exact solver can use the very same preconditioner.
    """

    centre: Array
    shifts: Array

    @classmethod
    def equilibrating(cls, constraints: Constraints, sample: Block) -> "Preconditioner":
        """Columns centred, and of about equal spread."""
        centre = np.zeros(constraints.n_features + 1)
        spread = constraints.peaks.copy()
        if not constraints.wide and len(sample):
            X = dense(sample.X[:: max(1, len(sample) // 256)])
            with np.errstate(over="ignore", invalid="ignore"):
                if constraints.fit_intercept:
                    nearest = np.abs(X - X.mean(axis=0)).argmin(axis=0)
                    centre[:-1] = X[nearest, np.arange(X.shape[1])]
                seen = np.abs(X - centre[:-1]).max(axis=0, initial=0)
                # Where the centre is near zero the peak is the spread, and the sample may miss it.
                use = np.isfinite(seen) & (seen > 0) & (np.abs(centre[:-1]) > seen)
            spread[:-1][use] = seen[use]
        return cls(centre, -np.frexp(spread)[1])

    @classmethod
    def uniform(cls, constraints: Constraints) -> "Preconditioner":
        """The data's own geometry, in which margins are measured."""
        width = constraints.n_features + 1
        return cls(
            np.zeros(width), np.full(width, -np.frexp(constraints.peaks.max())[1], dtype=np.int32)
        )

    def forward(self, Z: Array) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            image: Array = Z[..., -1:] * -self.centre
            image += Z
            if np.abs(self.shifts).max() > 1000:
                np.ldexp(image, self.shifts, out=image)
                return image
            image *= np.ldexp(1.0, self.shifts)  # the same, and several times faster
            return image

    def weights(self, v: Array) -> Array:
        """The w that scores each z as v scores its image."""
        with np.errstate(over="ignore", invalid="ignore"):
            w = np.ldexp(v, self.shifts)
            w[-1] -= (w * self.centre).sum()
        return np.asarray(w)
