"""The argmax rule over sequences of tags, whose best rival comes from Viterbi's algorithm.

Sentence s is the rows starts[s] : starts[s + 1]. Transitions have one more row and column than
there are tags, for a sentence's two edges, and hold -inf for a pair that is barred.
"""

import numpy as np

from novikoff.core.compiled.jit import compiled, inlined
from novikoff.core.compiled.primitives import Operand
from novikoff.core.types import Array
from novikoff.perceptron.compiled.argmax import add_scores, move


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
