"""How many epochs large data needs: the first fit stops once its held-out part stops improving."""

from collections.abc import Iterable

import numpy as np

from novikoff.core.rows.block import Block, product
from novikoff.core.types import Array
from novikoff.perceptron.linear_machine import LinearMachine


def hinge_sums(part: Block, machine: LinearMachine, present: Array) -> Array:
    """For each class that the machine has: its rows' sum of max(0, 1 − lead), and their number."""
    part = part.take(np.flatnonzero(np.isin(part.codes, present)))
    codes = np.searchsorted(present, part.codes)
    W, intercepts = machine.weights()
    scores = product(part.X, W) + intercepts
    own = np.arange(len(codes)), codes
    own_scores = scores[own]
    scores[own] = -np.inf
    losses = np.maximum(0, 1 - (own_scores - scores.max(axis=1)))
    return np.array([np.bincount(codes, weights, len(present)) for weights in (losses, None)])


def mean_hinge(by_block: Iterable[Array]) -> float:
    """Each class counts the same, so that a rare one is not cut short."""
    sums, counts = np.sum(list(by_block), axis=0)
    return float((sums / np.maximum(counts, 1)).sum() / max(1, np.count_nonzero(counts)))
