"""One moment of a run, as the animation and the trace page both show it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from fractions import Fraction

import numpy as np

from novikoff.core.rows.block import dense
from novikoff.core.types import Array
from novikoff.core.words import count
from novikoff.plot.scene import Line, Scene
from novikoff.separable.prove.numbers import exact_values
from novikoff.theorem.trace import Trace

NEAR_TIE = 1e-9  # as a share of a score's terms


class Sight(Enum):
    """Of the line."""

    IN_VIEW = ""
    OUT_OF_VIEW = "The line is out of view."
    ALL_ZERO = "There is no line: all weights are zero."
    ONLY_INTERCEPT = "There is no line: only the intercept is not zero."


@dataclass(frozen=True)
class Moment:
    wrong: Array  # a mask over the scene's rows
    n_ties: int  # the rows that are wrong for scoring exactly zero
    sight: Sight
    is_in_cycle: bool


def lap(trace: Trace) -> range:
    """The updates of the last lap of a cycle, which end at the weights that they began with."""
    return range(trace.n_updates - (trace.period or 0) + 1, trace.n_updates + 1)


def _signs(trace: Trace, scene: Scene, w: Sequence[float | Fraction]) -> Array:
    """Of the scores. Near a tie they are summed as the run sums them."""
    X, floats = scene.X, np.array(w, dtype=np.float64)
    with np.errstate(all="ignore"):
        scores = X @ floats[:-1] + floats[-1]
        near = np.flatnonzero(np.abs(scores) < NEAR_TIE * (abs(X) @ np.abs(floats[:-1])))
    signs: Array = np.sign(scores)
    if len(near) and trace.details.exact:
        rows = exact_values(dense(X[near]), scene.task.source.decimals)
        signs[near] = np.sign(rows @ np.array(w[:-1], dtype=object) + w[-1])
    elif len(near):
        signs[near] = np.sign((dense(X[near]) * floats[:-1]).cumsum(axis=1)[:, -1] + floats[-1])
    return signs


def _sight(scene: Scene, w: Array, box: Array) -> Sight:
    if not w[:-1].any():
        return Sight.ONLY_INTERCEPT if w[-1] else Sight.ALL_ZERO
    if not scene.flat:
        return Sight.IN_VIEW
    line = Line.in_own_view(w[:-1], w[-1])
    heights = box @ line.normal - line.level
    return Sight.IN_VIEW if heights.min() < 0 < heights.max() else Sight.OUT_OF_VIEW


def moment_of(
    trace: Trace, scene: Scene, box: Array, n_updates: int, w: Sequence[float | Fraction]
) -> Moment:
    """After so many updates, with the weights w, whose last is the intercept."""
    signs = _signs(trace, scene, w)
    predicted = np.where(signs == 0, -1, signs) if trace.details.ties_negative else signs
    wrong = predicted != scene.sides
    sight = _sight(scene, np.array(w, dtype=np.float64), box)
    return Moment(wrong, int((wrong & (signs == 0)).sum()), sight, n_updates in lap(trace))


def wrong_sentence(moment: Moment, scene: Scene) -> str:
    rows = f"{len(scene.block):,} rows" + (" shown" if scene.note else "")
    ties = f" ({count(moment.n_ties, 'tie')})" if moment.n_ties else ""
    return f"Now wrong: {int(moment.wrong.sum()):,} of the {rows}{ties}."
