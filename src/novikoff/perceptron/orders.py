"""The order in which each epoch presents the rows."""

from collections.abc import Iterator

import numpy as np

from novikoff.core.types import Array
from novikoff.perceptron.compiled_epochs import shuffle_in_place

ROW = np.uint32  # small, and unsigned so that compiled loops need no test for negative indices
SEED_LIMIT = 2**31 - 1
WORK_PER_CALL = 10**8  # multiply-adds: some tens of milliseconds


def all_rows(n_rows: int) -> Array:
    return np.arange(n_rows, dtype=ROW)


def orders(
    rows: Array, shuffle: Array | np.random.RandomState | None, afresh: bool = False
) -> Iterator[Array]:
    """One for each epoch, without end. The theorem holds in any order, but the weights differ.

    With None the order never changes. Two-class learners follow scikit-learn, which applies one
    permutation again and again. The argmax learners draw a new one for each epoch: the tagger
    applies it to the last order, and the linear machine `afresh`, to `rows`.
    """
    order = rows
    while True:
        if isinstance(shuffle, np.random.RandomState):
            order = shuffle.permutation(rows if afresh else order)
        elif shuffle is not None:
            order = order[shuffle]
        yield order


def order_in_epoch(n_rows: int, seed: int | None, epoch: int) -> Array:
    """What `orders` gives in an epoch, counted from 1, for a block that keeps no last order."""
    order = all_rows(n_rows)
    if seed is None:
        return order
    power = shuffled(n_rows, seed)
    while epoch:  # its permutation, applied `epoch` times, by squaring
        if epoch % 2:
            order = order[power]
        epoch //= 2
        if epoch:
            power = power[power]
    return order


def draw_shuffle_seed(generator: np.random.RandomState) -> int:
    generator.randint(1, SEED_LIMIT)  # scikit-learn draws this one first, for another use
    return int(generator.randint(SEED_LIMIT))


def shuffled(n_rows: int, seed: int) -> Array:
    """scikit-learn's permutation."""
    order = all_rows(n_rows)
    shuffle_in_place(order, seed)
    return order


def rows_per_call(n_rows: int, work: int) -> int:
    """So that Python hears Ctrl-C between calls. `work` is that of all `n_rows`."""
    return max(1, WORK_PER_CALL * n_rows // (work + 1))


def pieces(order: Array, work: int) -> Iterator[Array]:
    """An order cut up for compiled calls. `work` is that of all of it."""
    length = rows_per_call(len(order), work)
    return (order[start : start + length] for start in range(0, len(order), length))
