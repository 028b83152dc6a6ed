"""By how much each row's own class outscores its rivals, in floats with a rigorous bound."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from novikoff.core.rows.block import Block
from novikoff.core.rows.source import Source
from novikoff.core.types import Array
from novikoff.separable.prove.hyperplane import Vector
from novikoff.separable.prove.numbers import bit_size, power_of_two
from novikoff.separable.prove.rounding import TINY, relative_error

SCORES_AT_ONCE = 2**20


@dataclass(frozen=True)
class LeadTest:
    W: Array  # a column for each class, times one positive number and rounded; intercepts last
    doubt: Array  # by class: a bound on the error of any score
    has_rows: Array  # by class; one that has none is no rival

    @classmethod
    def of_floats(cls, source: Source, W: Array) -> "LeadTest":
        peaks = np.append(source.profile.peaks, 1.0)
        with np.errstate(all="ignore"):
            # A weight that underflowed is off by up to TINY, which its column then magnifies.
            doubt = peaks @ np.abs(W) * relative_error(len(W)) + 2 * TINY * (peaks.sum() + len(W))
        return cls(W, doubt, source.class_counts > 0)

    @classmethod
    def of(cls, source: Source, planes: list[Vector]) -> "LeadTest":
        sizes = [bit_size(value) for plane in planes for value in plane.values() if value]
        scale: Fraction = power_of_two(-max(sizes, default=0))
        W = np.zeros((source.n_features + 1, len(planes)))
        for k, plane in enumerate(planes):
            W[list(plane), k] = [float(value * scale) for value in plane.values()]
        return cls.of_floats(source, W)

    def _sure_leads(self, block: Block) -> Iterator[tuple[Block, Array]]:
        """For each row and rival: a number that is above 0 only if the true lead is."""
        step = max(1, SCORES_AT_ONCE // len(self.doubt))
        for start in range(0, len(block), step):
            part = block.slice(start, start + step)
            own = np.arange(len(part)), part.codes
            with np.errstate(all="ignore"):
                scores = part.X.astype(np.float64, copy=False) @ self.W[:-1] + self.W[-1]
                leads = (scores - self.doubt)[own][:, None] - (scores + self.doubt)
            leads[~np.isfinite(leads)] = -np.inf
            leads[own] = leads[:, ~self.has_rows] = np.inf
            yield part, leads

    def is_open(self, block: Block) -> Array:
        """The mask of the rows that floats cannot prove right."""
        parts = [leads.min(axis=1) <= 0 for _, leads in self._sure_leads(block)]
        return np.concatenate(parts) if parts else np.zeros(0, dtype=bool)

    def closest_rivals(self, block: Block, settled: Array) -> tuple[Array, Array, Array]:
        """Each row's position, closest rival and sure lead, apart from the `settled` contests.

        A contest is numbered position × classes + rival.
        """
        rivals, least = [np.empty(0, dtype=np.intp)], [np.empty(0)]
        positions, settled_rivals = np.divmod(settled, len(self.doubt))
        for part, leads in self._sure_leads(block):
            here = np.isin(positions, part.positions)
            leads[np.searchsorted(part.positions, positions[here]), settled_rivals[here]] = np.inf
            rivals.append(leads.argmin(axis=1))
            least.append(leads.min(axis=1))
        return block.positions, np.concatenate(rivals), np.concatenate(least)
