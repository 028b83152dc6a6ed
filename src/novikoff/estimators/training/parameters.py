"""Checks on constructor parameters. scikit-learn's own machinery for this is private."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np
from sklearn.base import BaseEstimator

C = TypeVar("C", bound=type)


@dataclass(frozen=True)
class Allowed:
    words: str
    holds: Callable[[object], bool]

    def __or__(self, other: "Allowed") -> "Allowed":
        return Allowed(f"{self.words}, or {other.words}", lambda v: self.holds(v) or other.holds(v))


def number(words: str, test: Callable[[float], bool], kind: type = Real) -> Allowed:
    def holds(value: Any) -> bool:
        return isinstance(value, kind) and math.isfinite(value) and test(value)  # type: ignore[arg-type]

    return Allowed(words, holds)


def one_of(*options: str | None) -> Allowed:
    words = " or ".join(map(repr, options))
    return Allowed(words, lambda v: (v is None or isinstance(v, str)) and v in options)


NONE = one_of(None)
FLAG = Allowed("True or False", lambda v: isinstance(v, bool | np.bool_))
REAL = number("a finite number", lambda v: True)
POSITIVE = number("a number above 0", lambda v: v > 0)
NON_NEGATIVE = number("a number from 0 up", lambda v: v >= 0)
FRACTION = number("between 0 and 1", lambda v: 0 < v < 1)
WEIGHTS = Allowed(
    "a dict whose values are finite and at least 0",
    lambda v: isinstance(v, dict) and all(map(NON_NEGATIVE.holds, v.values())),
)
COUNT = number("a whole number from 1 up", lambda v: v >= 1, Integral)
WHOLE = number("a whole number from 0 up", lambda v: v >= 0, Integral)
SEED = NONE | WHOLE | Allowed("a RandomState", lambda v: isinstance(v, np.random.RandomState))

# A parameter has one meaning in every estimator, unless the estimator says otherwise.
COMMON = {
    "fit_intercept": FLAG,
    "max_iter": COUNT,
    "shuffle": FLAG,
    "random_state": SEED,
    "eta0": POSITIVE,
    "tol": NON_NEGATIVE,
    "average": FLAG,
    "update_margin": NON_NEGATIVE,
    "learning_rate": one_of("constant", "inverse"),
}


_DECLARED: dict[type, dict[str, Allowed]] = {}


def allows(**special: Allowed) -> Callable[[C], C]:
    """A class decorator: the values of the parameters that COMMON lacks, or has otherwise."""

    def declare(estimator_class: C) -> C:
        _DECLARED[estimator_class] = special
        return estimator_class

    return declare


def check_parameters(estimator: BaseEstimator) -> None:
    """A subclass inherits what its nearest ancestor `allows`."""
    ancestors = type(estimator).__mro__
    special = next((_DECLARED[kind] for kind in ancestors if kind in _DECLARED), {})
    for name, value in estimator.get_params(deep=False).items():
        allowed = special.get(name) or COMMON.get(name)
        if allowed and not allowed.holds(value):
            raise ValueError(
                f"The {name!r} parameter of {type(estimator).__name__} must be {allowed.words}, "
                f"not {value!r}."
            )
