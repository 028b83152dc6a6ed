"""The start, the step size and the margin of a run, checked and held exactly."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from novikoff.proofs.numbers import ZERO
from novikoff.rows.constraints import Constraints


def exact_number(value: Any, name: str, decimal: bool) -> Fraction:
    """`decimal` takes the float 0.1 for one tenth."""
    value = value.item() if isinstance(value, np.generic) else value
    try:
        if isinstance(value, str) and "e" in value.lower():
            value = float(value)  # which bounds the exponent
        number = Fraction(repr(value) if decimal and isinstance(value, float) else value)
        float(number)
    except (TypeError, ValueError, ArithmeticError):
        raise ValueError(f"{name} must be a finite number, not {value!r}.") from None
    return number


def exact_vector(
    constraints: Constraints, coef: Any, intercept: Any, decimal: bool
) -> list[Fraction]:
    """A caller's weights, with the intercept last. None stands for zeros."""
    values = [] if coef is None else np.ravel(np.asarray(coef, dtype=object)).tolist()
    if coef is not None and len(values) != constraints.n_features:
        raise ValueError(f"There are {len(values)} weights for {constraints.n_features} columns.")
    weights = [exact_number(v, "A weight", decimal) for v in values] or [
        ZERO
    ] * constraints.n_features
    last = 0 if intercept is None else np.asarray(intercept, dtype=object).item()
    if (last := exact_number(last, "The intercept", decimal)) and not constraints.fit_intercept:
        raise ValueError("An intercept was given for a run that has none; leave it at 0.")
    return [*weights, last]


@dataclass(frozen=True)
class Rule:
    start: list[Fraction]
    eta: Fraction
    margin: Fraction

    @classmethod
    def of(
        cls,
        constraints: Constraints,
        coef: Any,
        intercept: Any,
        eta: Any,
        margin: Any,
        decimal: bool,
    ) -> "Rule":
        step = exact_number(eta, "The step size", decimal)
        level = exact_number(margin, "The update margin", decimal)
        if step <= 0 or level < 0:
            raise ValueError("The step size must be above 0, and the update margin at least 0.")
        return cls(exact_vector(constraints, coef, intercept, decimal), step, level)
