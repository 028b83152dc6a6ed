"""Data on which the theorem can be watched. Labels are 0 and 1."""

from itertools import product
from typing import Any

import numpy as np

from novikoff._base.types import Array

__all__ = ["flip_labels", "logic_gate", "make_separable", "make_slow", "make_tight"]

_GATES = {"and": np.all, "or": np.any, "xor": lambda bits, axis: bits.sum(axis) % 2}
_NEGATED = {"nand": "and", "nor": "or", "xnor": "xor"}


def make_separable(
    n_rows: int = 100,
    n_features: int = 2,
    *,
    margin: float = 0.1,
    radius: float = 2.0,
    noise: float = 0.0,
    random_state: Any = None,
) -> tuple[Array, Array]:
    """Rows whose γ is `margin` and whose R is `radius`, to rounding, with an intercept.

    `noise` is the share of the labels that are then flipped.

    Examples
    --------
    >>> from novikoff import mistake_bound
    >>> round(mistake_bound(*make_separable(margin=0.5, radius=3, random_state=0)).bound, 6)
    36.0
    """
    if n_rows < 3 or n_features < 1 or not (margin > 0 and np.inf > radius > np.hypot(1, margin)):
        raise ValueError(
            "This needs 3 rows or more, a column, a margin above 0, and radius² > 1 + margin², "
            "since the intercept's constant 1 counts in the radius."
        )
    rng, reach = np.random.default_rng(random_state), np.sqrt(radius**2 - 1)
    u = rng.standard_normal(n_features)
    u /= np.linalg.norm(u)
    ball = rng.standard_normal((n_rows, n_features))
    ball *= (rng.random(n_rows) ** (1 / n_features) / np.linalg.norm(ball, axis=1))[:, None]
    ball[2] /= np.linalg.norm(ball[2])  # this row sets the radius
    along = ball @ u
    # Each half of the ball is pushed out to the margin, and squeezed to stay within reach.
    heights = np.hypot(margin, along * np.sqrt(reach**2 - margin**2))
    X = (ball - np.outer(along, u)) * np.sqrt(reach**2 - margin**2)
    X += np.outer(np.copysign(heights, along), u)
    X[:2] = np.outer([margin, -margin], u)  # and these two the margin
    X = rng.permutation(X)
    return X, flip_labels((X @ u > 0).astype(np.int64), noise, random_state=rng)


def flip_labels(y: Any, share: float, *, random_state: Any = None) -> Array:
    """A copy of y in which round(share·n) random rows have another of its labels."""
    classes, codes = np.unique(y, return_inverse=True)
    if not 0 <= share <= 1 or len(classes) < 2:
        raise ValueError("This needs a share from 0 to 1, and at least two classes.")
    rng = np.random.default_rng(random_state)
    rows = rng.choice(len(codes), round(share * len(codes)), replace=False)
    codes[rows] += rng.integers(1, len(classes), len(rows))
    return classes[codes % len(classes)]


def logic_gate(name: str, n_inputs: int = 2) -> tuple[Array, Array]:
    """The truth table of AND, OR, XOR, NAND, NOR or XNOR. All but XOR and XNOR are separable.

    Examples
    --------
    >>> logic_gate("nand")[1].tolist()
    [1, 1, 1, 0]
    """
    key = name.lower()
    if key not in (*_GATES, *_NEGATED) or not 1 <= n_inputs <= 20:
        raise ValueError(f"Choose a gate from {[*_GATES, *_NEGATED]}, with 1 to 20 inputs.")
    bits = np.array(list(product((0, 1), repeat=n_inputs)))
    gate: Any = _GATES[_NEGATED.get(key, key)]
    return bits.astype(np.float64), gate(bits, axis=1).astype(np.int64) ^ (key in _NEGATED)


def make_tight(n_features: int = 10) -> tuple[Array, Array]:
    """Unit vectors, on which the perceptron with no intercept makes exactly (R/γ)² updates."""
    if n_features < 2:
        raise ValueError("Two classes need at least 2 unit vectors.")
    return np.eye(n_features), np.arange(n_features) % 2


def make_slow(gap: float = 0.01) -> tuple[Array, Array]:
    """Two rows, nearly parallel once the 1 is appended, that take about 1/gap² updates."""
    if not 0 < gap < np.inf:
        raise ValueError(f"The gap must be above 0, not {gap}.")
    return np.array([[gap], [2 * gap]]), np.array([0, 1])
