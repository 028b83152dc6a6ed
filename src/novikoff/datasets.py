"""Data on which the theorem can be watched. Labels are 0 and 1."""

from collections.abc import Callable
from itertools import product
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from novikoff.core.types import Array

__all__ = ["flip_labels", "logic_gate", "make_separable", "make_slow", "make_tight"]

_Seed: TypeAlias = int | np.random.Generator | None

# Each gate's output, from how many of its inputs are 1 and how many inputs it has.
_GATES: dict[str, Callable[[int, int], bool]] = {
    "and": lambda ones, n_inputs: ones == n_inputs,
    "or": lambda ones, n_inputs: ones > 0,
    "xor": lambda ones, n_inputs: ones % 2 == 1,
    "nand": lambda ones, n_inputs: ones < n_inputs,
    "nor": lambda ones, n_inputs: ones == 0,
    "xnor": lambda ones, n_inputs: ones % 2 == 0,
}


def _unit_ball(rng: np.random.Generator, n_rows: int, n_features: int) -> Array:
    """Points spread evenly through the unit ball."""
    points = rng.standard_normal((n_rows, n_features))
    lengths = rng.random(n_rows) ** (1 / n_features)
    points *= (lengths / np.linalg.norm(points, axis=1))[:, None]
    return points


def make_separable(
    n_rows: int = 100,
    n_features: int = 2,
    *,
    margin: float = 0.1,
    radius: float = 2.0,
    noise: float = 0.0,
    random_state: _Seed = None,
) -> tuple[Array, Array]:
    """Make rows with a chosen margin γ and radius R, to rounding, for a model with an intercept.

    Parameters
    ----------
    n_rows : int, default=100
        How many rows, from 3 up.
    n_features : int, default=2
        How many columns, from 1 up.
    margin : float, default=0.1
        γ, the distance from the widest separator to the nearest row. It must be above 0.
    radius : float, default=2.0
        R, the length of the longest row with the intercept's constant 1 appended. Its square must
        exceed 1 + margin².
    noise : float, default=0.0
        The share of the labels that are then flipped, from 0 to 1.
    random_state : int or numpy.random.Generator, default=None
        The seed, or the generator to draw from. None gives other rows on each call.

    Returns
    -------
    X : ndarray of shape (n_rows, n_features)
        The rows, in random order.
    y : ndarray of shape (n_rows,)
        Their labels, 0 or 1.

    Examples
    --------
    >>> from novikoff import mistake_bound
    >>> round(mistake_bound(*make_separable(margin=0.5, radius=3, random_state=0)).bound, 6)
    36.0
    """
    margin_fits = margin > 0 and np.hypot(1, margin) < radius < np.inf
    if n_rows < 3 or n_features < 1 or not margin_fits:
        raise ValueError(
            "This needs 3 rows or more, a column, a margin above 0, and radius² > 1 + margin², "
            "since the intercept's constant 1 counts in the radius."
        )
    rng = np.random.default_rng(random_state)
    u = rng.standard_normal(n_features)  # the separator's normal
    u /= np.linalg.norm(u)
    ball = _unit_ball(rng, n_rows, n_features)
    ball[2] /= np.linalg.norm(ball[2])  # this row sets the radius

    # Each half of the ball is pushed out to the margin, and squeezed to stay within reach.
    reach = np.sqrt(radius**2 - 1)
    scale = np.sqrt(reach**2 - margin**2)
    along = ball @ u
    across = ball - np.outer(along, u)
    heights = np.copysign(np.hypot(margin, along * scale), along)
    X = across * scale + np.outer(heights, u)
    X[:2] = np.outer([margin, -margin], u)  # these two rows set the margin

    X = rng.permutation(X)
    y = (X @ u > 0).astype(np.int64)
    return X, flip_labels(y, noise, random_state=rng)


def flip_labels(y: ArrayLike, share: float, *, random_state: _Seed = None) -> Array:
    """Give some rows, chosen at random, another of the labels.

    Parameters
    ----------
    y : array of shape (n_rows,)
        Labels of any type, from at least two classes. It is not changed.
    share : float
        From 0 to 1. Exactly round(share · n_rows) labels change.
    random_state : int or numpy.random.Generator, default=None
        The seed, or the generator to draw from. None picks other rows on each call.

    Returns
    -------
    ndarray of shape (n_rows,)
        A copy of y with those changes.
    """
    classes, codes = np.unique(y, return_inverse=True)
    if not 0 <= share <= 1 or len(classes) < 2:
        raise ValueError("This needs a share from 0 to 1, and at least two classes.")
    rng = np.random.default_rng(random_state)
    positions = rng.choice(len(codes), round(share * len(codes)), replace=False)
    shifts = rng.integers(1, len(classes), len(positions))
    codes[positions] += shifts
    flipped: Array = classes[codes % len(classes)]
    return flipped


def logic_gate(name: str, n_inputs: int = 2) -> tuple[Array, Array]:
    """Make the truth table of a gate. All but XOR and XNOR are separable.

    Parameters
    ----------
    name : {"and", "or", "xor", "nand", "nor", "xnor"}
        The gate, in any letter case. XOR is 1 where an odd number of its inputs are.
    n_inputs : int, default=2
        How many inputs it has, from 1 to 20.

    Returns
    -------
    X : ndarray of shape (2**n_inputs, n_inputs)
        Every combination of 0.0 and 1.0, counting up in binary.
    y : ndarray of shape (2**n_inputs,)
        The gate's output, 0 or 1.

    Examples
    --------
    >>> logic_gate("nand")[1].tolist()
    [1, 1, 1, 0]
    """
    gate = _GATES.get(name.lower())
    if gate is None or not 1 <= n_inputs <= 20:
        raise ValueError(f"Choose a gate from {list(_GATES)}, with 1 to 20 inputs.")
    inputs = list(product((0, 1), repeat=n_inputs))
    outputs = [gate(sum(bits), n_inputs) for bits in inputs]
    return np.array(inputs, dtype=np.float64), np.array(outputs, dtype=np.int64)


def make_tight(n_features: int = 10) -> tuple[Array, Array]:
    """Make unit vectors, on which the perceptron with no intercept makes exactly (R/γ)² updates.

    Parameters
    ----------
    n_features : int, default=10
        How many columns, from 2 up. It is also the number of rows, and of updates.

    Returns
    -------
    X : ndarray of shape (n_features, n_features)
        The identity matrix.
    y : ndarray of shape (n_features,)
        The labels 0 and 1, in turn.
    """
    if n_features < 2:
        raise ValueError("Two classes need at least 2 unit vectors.")
    return np.eye(n_features), np.arange(n_features) % 2


def make_slow(gap: float = 0.01) -> tuple[Array, Array]:
    """Make two rows, nearly parallel once the 1 is appended, that take about 1/gap² updates.

    Parameters
    ----------
    gap : float, default=0.01
        The distance between the rows, above 0.

    Returns
    -------
    X : ndarray of shape (2, 1)
        The values gap and 2·gap.
    y : ndarray of shape (2,)
        The labels 0 and 1.
    """
    if not 0 < gap < np.inf:
        raise ValueError(f"The gap must be above 0, not {gap}.")
    return np.array([[gap], [2 * gap]]), np.array([0, 1])
