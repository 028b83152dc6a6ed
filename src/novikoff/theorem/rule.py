"""The start, the step size and the margin of a run, checked and held exactly."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from novikoff.core.rows.constraints import Constraints
from novikoff.separable.prove.numbers import ZERO


def exact_number(value: Any, name: str, decimal: bool) -> Fraction:
    """A caller's number, or its text. `decimal` takes the float 0.1 for one tenth."""
    if isinstance(value, np.generic):
        value = value.item()
    try:
        if isinstance(value, str) and "e" in value.lower():
            value = float(value)  # which bounds the exponent
        as_spelled = decimal and isinstance(value, float)
        number = Fraction(repr(value) if as_spelled else value)
        float(number)  # raises if it is beyond the range of floats
    except (TypeError, ValueError, ArithmeticError):
        raise ValueError(f"{name} must be a finite number, not {value!r}.") from None
    return number


def _exact_coef(coef: object, n_features: int, decimal: bool) -> list[Fraction]:
    if coef is None:
        return [ZERO] * n_features
    values = np.ravel(np.asarray(coef, dtype=object)).tolist()
    if len(values) != n_features:
        raise ValueError(f"There are {len(values)} weights for {n_features} columns.")
    return [exact_number(value, "A weight", decimal) for value in values]


def _exact_intercept(intercept: object, decimal: bool) -> Fraction:
    if intercept is None:
        return ZERO
    return exact_number(np.asarray(intercept, dtype=object).item(), "The intercept", decimal)


def exact_vector(
    constraints: Constraints, coef: object, intercept: object, decimal: bool
) -> list[Fraction]:
    """A caller's weights, with the intercept last. None stands for zeros."""
    weights = _exact_coef(coef, constraints.n_features, decimal)
    constant = _exact_intercept(intercept, decimal)
    if constant != 0 and not constraints.fit_intercept:
        raise ValueError("An intercept was given for a run that has none; leave it at 0.")
    return [*weights, constant]


@dataclass(frozen=True)
class Rule:
    """From w = start, add η·z to w whenever z·w ≤ margin."""

    start: list[Fraction]  # with the intercept last
    eta: Fraction
    margin: Fraction

    @classmethod
    def of(
        cls,
        constraints: Constraints,
        coef: object,
        intercept: object,
        eta: object,
        margin: object,
        *,
        decimal: bool,
    ) -> "Rule":
        """From a caller's values. `decimal` takes the float 0.1 for one tenth."""
        exact_eta = exact_number(eta, "The step size", decimal)
        exact_margin = exact_number(margin, "The update margin", decimal)
        if exact_eta <= 0 or exact_margin < 0:
            raise ValueError("The step size must be above 0, and the update margin at least 0.")
        return cls(exact_vector(constraints, coef, intercept, decimal), exact_eta, exact_margin)
