"""What `random_state` decides, by scikit-learn's own draws: the shuffle, and the rows held out."""

from functools import lru_cache
from numbers import Integral
from typing import NamedTuple

import numpy as np
from sklearn.utils import check_random_state

from novikoff.core.types import Array
from novikoff.perceptron.orders import SEED_LIMIT, draw_shuffle_seed, shuffled
from novikoff.perceptron.settings import Seed


def _draw_seed(random_state: Seed) -> int:
    return draw_shuffle_seed(check_random_state(random_state))


_seed_of_integer = lru_cache(256)(_draw_seed)


def shuffle_seed(random_state: Seed) -> int:
    if isinstance(random_state, Integral):
        return _seed_of_integer(random_state)
    return _draw_seed(random_state)


def epoch_permutation(n_rows: int, shuffle: bool, random_state: Seed) -> Array | None:
    """What each epoch does to the previous order of the rows; None if it does nothing."""
    seed = shuffle_seed(random_state)
    return shuffled(n_rows, seed) if shuffle and n_rows > 1 else None


class Split(NamedTuple):
    held_out: Array  # a flag for each row
    seed: int  # for shuffling


def validation_split(codes: Array, n_classes: int, share: float, random_state: Seed) -> Split:
    """Hold out that share of each class."""
    from sklearn.model_selection import StratifiedShuffleSplit

    generator = check_random_state(random_state)
    if n_classes == 2:
        generator.randint(1, SEED_LIMIT)
    splitter = StratifiedShuffleSplit(test_size=share, random_state=random_state)
    _, validation = next(splitter.split(codes, codes))
    held_out = np.zeros(len(codes), dtype=bool)
    held_out[validation] = True
    return Split(held_out, generator.randint(SEED_LIMIT))


def is_grouped(codes: Array) -> bool:
    """Whether the class changes from row to row under a tenth as often as it would by chance."""
    shares = np.bincount(codes) / max(len(codes), 1)
    by_chance = (len(codes) - 1) * (1 - shares @ shares)
    return bool(0 < np.count_nonzero(np.diff(codes)) < by_chance / 10)
