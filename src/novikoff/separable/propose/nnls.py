"""The point of a cone nearest to a target, for a pool of rows that may change between calls."""

from collections.abc import Callable

import numpy as np

from novikoff.core.budget import Budget
from novikoff.core.compiled.primitives import frozen
from novikoff.core.compiled.scan import signed_scores
from novikoff.core.types import Array
from novikoff.separable.propose.active_set import ActiveSet, nnls_steps

_ONE_SIDE = np.ones(1, dtype=np.int8)


class Projector:
    """Minimises ‖target − Σ weightᵢ·rowᵢ‖ over weights ≥ 0, keeping its factorisation warm."""

    def __init__(self, target: Array, most_rows: int) -> None:
        size = min(len(target), most_rows)
        self.target_length = float(np.linalg.norm(target))
        self.state = ActiveSet(
            Q=np.empty((size, len(target))),
            R=np.empty((size, size)),
            ids=np.empty(size, dtype=np.int64),
            weights=np.empty(size),
            projection=np.empty(size),
            residual=target.astype(np.float64),
            trial=np.empty(size),
        )
        self.size = 0
        self.steps = 0

    @property
    def ids(self) -> Array:
        """The indices in the pool of the rows with positive weight. Writable, to renumber them."""
        return self.state.ids[: self.size]

    @property
    def weights(self) -> Array:
        return self.state.weights[: self.size]

    @property
    def residual(self) -> Array:
        return self.state.residual

    @property
    def distance(self) -> float:
        return float(np.linalg.norm(self.residual))

    @property
    def reached(self) -> bool:
        """Whether the target lies in the cone, as far as floats can tell."""
        return not self.distance > 1e-14 * (self.target_length + self.weights.sum())

    def run(self, pool: Array, allowed: Callable[[], float], budget: Budget) -> int:
        """Work until no row has row·residual above `allowed()`. Returns the rows brought in."""
        width = pool.shape[1]
        batch = max(48, width // 6)
        gains, codes = np.empty(len(pool)), frozen(np.zeros(len(pool), dtype=np.int32))
        before, stalls = self.steps, 0
        while not self.reached and stalls < 4:
            distance = self.distance
            least = max(allowed(), 1e-15 * distance)
            signed_scores(frozen(pool), codes, _ONE_SIDE, frozen(self.residual), 0.0, gains)
            gains[self.ids] = 0
            best = np.flatnonzero(gains > least)
            if len(best) > batch:
                best = best[np.argpartition(gains[best], -batch)[-batch:]]
            if not len(best):
                break
            # Once a batch has given its best, pricing the whole pool again pays better.
            least = max(least, 0.1 * gains[best].min())
            self.size, steps = nnls_steps(self.state, self.size, pool[best], best, least, batch)
            self.steps += steps
            budget.spend(pool.size + steps * width * (batch + 4 * self.size))
            if not steps:
                break
            if not self.distance < distance:
                stalls += 1
        return self.steps - before
