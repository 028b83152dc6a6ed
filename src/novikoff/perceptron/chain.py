"""Collins's perceptron on a chain of tags, whose best rival comes from Viterbi's algorithm.

Sentence s is the rows starts[s] : starts[s + 1]. Transitions have one more row and column than
there are tags, for a sentence's two edges, and hold -inf for a pair that is barred.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from novikoff.core.compiled.jit import compiled, inlined
from novikoff.core.compiled.primitives import Operand, frozen, operand
from novikoff.core.types import Array
from novikoff.perceptron.linear_machine import LinearMachine, add_scores, move
from novikoff.perceptron.orders import pieces


@inlined
def _best_before(scores: Array, transitions: Array, following: int) -> tuple[int, float]:
    tag, best = 0, -np.inf
    for c in range(len(scores)):
        score = scores[c] + transitions[c, following]
        if score > best:
            tag, best = c, score
    return tag, best


@inlined
def _viterbi(
    X: Operand,
    start: int,
    stop: int,
    weights: tuple[Array, Array],
    handicap: tuple[Array, float],
    lattice: Array,
    path: Array,
) -> float:
    """Writes the best tags to path[start:stop], and returns their score.

    `handicap` has a tag for each token, and what that tag loses.
    """
    (W, transitions), (tags, loss) = weights, handicap
    edge = W.shape[1]
    for t in range(stop - start):
        scores = lattice[t]
        for c in range(edge):
            scores[c] = transitions[edge, c] if t == 0 else -np.inf
        for before in range(edge if t else 0):
            reached, onward = lattice[t - 1, before], transitions[before]
            for c in range(edge):
                score = reached + onward[c]
                scores[c] = score if score > scores[c] else scores[c]
        add_scores(X, start + t, W, 0, scores)
        if loss:
            scores[tags[start + t]] -= loss
    # Finding each predecessor again costs less than recording them all.
    tag, total = _best_before(lattice[stop - start - 1], transitions, edge)
    path[stop - 1] = tag
    for t in range(stop - start - 2, -1, -1):
        tag = _best_before(lattice[t], transitions, tag)[0]
        path[start + t] = tag
    return total


@compiled
def decode(
    X: Operand,
    starts: Array,
    order: Array,
    W: Array,
    transitions: Array,
    lattice: Array,
    path: Array,
    totals: Array,
) -> None:
    """The best path of each sentence in `order`, and its score. None of them may be empty."""
    for s in order:
        totals[s] = _viterbi(
            X, starts[s], starts[s + 1], (W, transitions), (path, 0.0), lattice, path
        )


@inlined
def _correct(
    X: Operand,
    start: int,
    stop: int,
    tags: Array,
    path: Array,
    step: float,
    weights: tuple[Array, Array],
    weighed: Array,
) -> None:
    """Add the features of the true tags, and take away those of the path."""
    W, A = weights
    edge = W.shape[1]
    own_before = rival_before = edge
    for i in range(start, stop + 1):
        own, rival = (tags[i], path[i]) if i < stop else (edge, edge)
        if own != rival:
            move(X, i, own, rival, step, W)
        if own != rival or own_before != rival_before:
            A[own_before, own] += step * weighed[own_before, own]
            A[rival_before, rival] -= step * weighed[rival_before, rival]
        own_before, rival_before = own, rival


@compiled
def sequence_sweep(
    X: Operand,
    starts: Array,
    tags: Array,
    order: Array,
    margin: float,
    runs: Array,
    running: tuple[Array, Array],
    lagged: tuple[Array, Array],
    weighed: Array,
    lattice: Array,
    path: Array,
) -> int:
    """Present the sentences in `order`. Returns 0, or 1 + a sentence whose score overflowed.

    `running` and `lagged` each hold weights and transitions; see `argmax_sweep`. The true tags
    must beat a rival by `margin` for each token on which they differ. `weighed` says which
    transitions are learnt.
    """
    run = runs[0]
    for s in order:
        start, stop = starts[s], starts[s + 1]
        if not np.isfinite(_viterbi(X, start, stop, running, (tags, margin), lattice, path)):
            return int(s) + 1
        n_wrong = 0
        for i in range(start, stop):
            n_wrong += path[i] != tags[i]
        if n_wrong:
            _correct(X, start, stop, tags, path, 1.0, running, weighed)
            if len(lagged[0]):
                _correct(X, start, stop, tags, path, run.seen, lagged, weighed)
            run.updates += 1
        run.seen += 1
    return 0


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
