"""Probabilities from a stream's scores, by a softmax whose sharpness follows the stream."""

from collections import deque

import numpy as np

from novikoff.core.types import Array

POWERS = np.arange(-12, 24, 0.25)
SHARPNESSES = 3 * 2**POWERS  # the candidates; a lead of 1 is worth odds of about e³ at first
PRIOR_LOSSES = POWERS**2 / 8
MEMORY = 500  # rows


def _softmax(scores: Array) -> Array:
    """Along the last axis. No class falls to nothing, since a run of successes proves no more."""
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    doubt = 1 / MEMORY
    shares = odds / odds.sum(axis=-1, keepdims=True)
    return np.asarray((1 - doubt) * shares + doubt / scores.shape[-1])


class OnlineSoftmax:
    """Keeps each candidate's log loss on the recent rows, and weighs the candidates by that."""

    def __init__(self) -> None:
        self.losses = np.zeros(len(SHARPNESSES))
        # Rows wait until a probability is asked for, as many users never ask.
        self.waiting: deque[tuple[Array, int]] = deque(maxlen=2 * MEMORY)

    def learn(self, scores: Array, own: int) -> None:
        self.waiting.append((scores, own))

    def probabilities(self, scores: Array) -> Array:
        while self.waiting:
            earlier, own = self.waiting.popleft()
            self.losses *= 1 - 1 / MEMORY
            self.losses -= np.log(_softmax(np.outer(SHARPNESSES, earlier))[:, own])
        losses = self.losses + PRIOR_LOSSES
        trust = np.exp(losses.min() - losses)
        return np.asarray(trust @ _softmax(np.outer(SHARPNESSES, scores)) / trust.sum())
