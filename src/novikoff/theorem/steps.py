"""The updates of a run, each beside the quantities of the convergence proof."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from novikoff.core.types import Array
from novikoff.theorem.envelope import Envelope
from novikoff.theorem.runs import Entry


@dataclass(frozen=True)
class Step:
    """One update of a `Trace`.

    Here w holds the weights and the intercept, and u is the widest separator of length 1.
    Inseparable data has no u, so the last three attributes are then None.

    Attributes
    ----------
    step : int
        The number of the update, from 1.
    epoch : int
        The number of its epoch, from 1.
    rows : list of int
        The rows that were added, or subtracted if their class is the negative one, from 0.
    score : float or Fraction
        coef·x + intercept before the update; for the batch rule, the perceptron criterion.
    intercept : float or Fraction
        The intercept after the update.
    coef : list of float or list of Fraction
        The weights after the update, one for each column.
    norm : float
        ‖w‖ after the update.
    norm_ceiling : float
        The most that the proof allows ‖w‖ to be.
    alignment : float or None
        w·u after the update.
    alignment_floor : float or None
        The least that the proof allows w·u to be.
    distance : float or None
        ‖w − αu‖, whose square falls by at least (ηR)² with each update. For the single-sample rule
        with an update margin b, α = (ηR² + b)/γ.
    """

    step: int
    epoch: int
    rows: list[int]
    score: float | Fraction
    intercept: float | Fraction
    coef: list[float | Fraction]
    norm: float
    norm_ceiling: float
    alignment: float | None
    alignment_floor: float | None
    distance: float | None


def steps_of(entry: Entry, envelope: Envelope, positions: Array | range) -> Iterator[Step]:
    """`positions` tells where each row of the run's block stands in the input."""
    chunk, widest = entry.chunk, envelope.widest
    for k, weights in enumerate(chunk.weights.tolist()):
        totals = entry.before.after(k + 1, size=chunk.indices.shape[1])
        w = np.array(weights, dtype=np.float64)
        norm = math.hypot(*w)
        alignment = floor = distance = None
        if widest is not None:
            # Rounding may not lift w·u above ‖w‖, where w lies along u.
            alignment = min(float(w @ widest.u), norm)
            floor = float(envelope.floor(totals.corrections))
            with np.errstate(invalid="ignore"):
                distance = math.hypot(*(w - widest.alpha * widest.u))
        yield Step(
            step=totals.updates,
            epoch=entry.epoch,
            rows=[int(positions[index]) for index in chunk.indices[k]],
            score=chunk.scores.item(k),
            intercept=weights[-1],
            coef=weights[:-1],
            norm=norm,
            norm_ceiling=float(envelope.ceiling(totals.corrections, totals.squared_sizes)),
            alignment=alignment,
            alignment_floor=floor,
            distance=distance,
        )
