"""Collins's perceptron on a chain of tags: its epoch, and its best paths."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from novikoff.core.compiled.primitives import frozen, operand
from novikoff.core.types import Array
from novikoff.perceptron.compiled.sequences import decode, sequence_sweep
from novikoff.perceptron.linear_machine import LinearMachine
from novikoff.perceptron.orders import pieces

NEARLY_ALL = 0.95


@dataclass(frozen=True)
class Sentences:
    X: Any  # CSR, with a row for each token
    starts: Array  # of each sentence's rows, and then their end

    @property
    def filled(self) -> Array:
        """The sentences that are not empty."""
        return np.flatnonzero(np.diff(self.starts))

    def scratch(self, n_tags: int) -> tuple[Array, Array]:
        """A lattice for the longest sentence, and a tag for each token."""
        longest = np.diff(self.starts).max(initial=0)
        return np.empty((longest, n_tags)), np.zeros(self.starts[-1], dtype=np.int64)

    def pieces(self, order: Array, n_tags: int) -> Iterator[Array]:
        work = (self.X.nnz + self.X.shape[0] * n_tags) * n_tags
        return pieces(order, work // 4)


def _overflow(sentence: int) -> ValueError:
    return ValueError(f"The scores of sentence {sentence} overflow; scale its values down.")


def pair_counts(sentences: Sentences, tags: Array, n_tags: int) -> Array:
    """By tag and next tag. The last row and column stand for a sentence's edges."""
    with_edges = np.insert(tags, np.unique(sentences.starts), n_tags)
    counts = np.zeros((n_tags + 1, n_tags + 1), dtype=np.int64)
    np.add.at(counts, (with_edges[:-1], with_edges[1:]), 1)
    return counts


def weighed_pairs(counts: Array) -> Array:
    """All, but for an edge at which training nearly always has one tag, such as a full stop's.

    A weight there would learn that tag in place of the tokens' own features, and then force it on
    a sentence that lacks the stop.
    """
    weighed = np.ones(counts.shape, dtype=bool)
    weighed[-1] = counts[-1].max() < NEARLY_ALL * counts[-1].sum()
    weighed[:, -1] = counts[:, -1].max() < NEARLY_ALL * counts[:, -1].sum()
    return weighed


class Chain:
    """A linear machine on the tokens, and a weight for each pair of neighbouring tags."""

    def __init__(self, n_features: int, allowed: Array, weighed: Array, average: bool) -> None:
        self.machine = LinearMachine.zeros(n_features, len(allowed) - 1, average=average)
        self.transitions = np.where(allowed, 0.0, -np.inf)
        self.lagged_transitions = np.zeros(allowed.shape)
        self.weighed = weighed

    def epoch(self, sentences: Sentences, tags: Array, order: Array, margin: float) -> int:
        """Returns its updates."""
        machine, n_tags = self.machine, self.machine.W.shape[1]
        before, scratch = int(machine.run["updates"][0]), sentences.scratch(n_tags)
        rows = operand(sentences.X), frozen(sentences.starts), frozen(tags)
        state = (machine.W, self.transitions), (machine.lagged, self.lagged_transitions)
        for part in sentences.pieces(order, n_tags):
            fault = sequence_sweep(*rows, part, margin, machine.run, *state, self.weighed, *scratch)
            if fault:
                raise _overflow(fault - 1)
        return int(machine.run["updates"][0]) - before

    def weights(self) -> tuple[Array, Array]:
        """Those that predict, for the features and the transitions. A barred pair has 0."""
        transitions = self.transitions - self.lagged_transitions / self.machine.run["seen"][0]
        return self.machine.weights()[0], np.where(self.transitions > -np.inf, transitions, 0)


def best_paths(sentences: Sentences, W: Array, transitions: Array, allowed: Array) -> Array:
    """A tag for each token. A sentence with no path of allowed pairs may use any pair."""
    lattice, path = sentences.scratch(W.shape[1])
    rows, totals = (operand(sentences.X), frozen(sentences.starts)), np.zeros(len(sentences.starts))
    left = sentences.filled
    for scores in (np.where(allowed, transitions, -np.inf), transitions):
        for part in sentences.pieces(left, W.shape[1]):
            decode(*rows, part, frozen(W), frozen(scores), lattice, path, totals)
        left = np.flatnonzero(~np.isfinite(totals))
        if not len(left):
            return path
    raise _overflow(int(left[0]))
