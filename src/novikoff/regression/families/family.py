"""What a family's likelihood asks of a direction in which the fit could run off."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from novikoff.core.errors import Refusal
from novikoff.core.rows.constraints import Constraints
from novikoff.core.rows.source import MemorySource
from novikoff.core.schema import plain_labels
from novikoff.core.types import Array
from novikoff.core.words import listing, quoted
from novikoff.regression.model import Regression
from novikoff.separable.prove.certificate import Claim
from novikoff.separable.prove.peeling import Peeled


@dataclass(frozen=True)
class Labels:
    """A response of one column, on the rows that are used."""

    classes: list[Any]  # those that occur, in order
    codes: Array
    declared: list[Any] | None  # all that could occur, if the input says
    row_numbers: Array  # for messages

    @cached_property
    def numbers(self) -> Array | None:
        """By class, if every label is a number."""
        try:
            return np.array(self.classes, dtype=np.float64)
        except (TypeError, ValueError):
            return None

    @property
    def are_shares(self) -> bool:
        numbers = self.numbers
        if numbers is None:
            return False
        return bool((numbers % 1).any() and numbers.min() >= 0 and numbers.max() <= 1)

    def listed(self) -> str:
        shown = list(map(quoted, plain_labels(self.classes[:5])))
        more = len(self.classes) - len(shown)
        return listing([*shown, f"{more:,} more"] if more else shown)


@dataclass(frozen=True)
class Tallies:
    """A response with a column of counts for each outcome."""

    counts: Array
    names: list[str]


@dataclass(frozen=True)
class Outcomes:
    """The rows of a regression's table."""

    rows: Array  # their places among the rows that are used
    codes: Array
    classes: tuple[Any, ...]
    shares: Array | None = None  # of their rows' weights, where a row stands for several outcomes
    counts: Array | None = None


def one_each(codes: Array, classes: list[Any] | tuple[Any, ...]) -> Outcomes:
    return Outcomes(np.arange(len(codes)), codes.astype(np.int32), tuple(classes))


def amounts(values: Array, what: str, row_numbers: Array) -> Array:
    try:
        found = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"The {what}s are not all numbers; correct them.") from None
    for wrong, problem in ((found < 0, "is negative"), (np.isinf(found), "is infinite")):
        if wrong.any():
            cell = tuple(np.argwhere(wrong)[0])
            row = row_numbers[cell[0]]
            raise ValueError(f"The {what} {found[cell]:g} in row {row} {problem}; correct it.")
    return found


def other_family(problem: str, suggestions: dict[str, str], with_flags: str = "") -> Refusal:
    """`suggestions` says, by family, for what it is the right one."""
    in_python = [f'family="{name}" for {use}' for name, use in suggestions.items()]
    in_terminal = [f"--family {name} for {use}" for name, use in suggestions.items()]
    in_terminal += [with_flags] if with_flags else []
    return Refusal.of(
        problem, f"give {', or '.join(in_python)}", f"give {', or '.join(in_terminal)}"
    )


@dataclass(frozen=True)
class Cone:
    """A weight vector has a block for each set of coefficients: the columns, then the intercept."""

    constraints: Constraints
    rows: Array  # for each constraint, its row of the table
    sides: Array | None  # by row, as in `Grouped`, if each has one constraint, in its own place
    blocks: list[str] = field(default_factory=lambda: [""])
    rivals: Array | None = None  # for each constraint, the class that it is against


class Family(Protocol):
    @property
    def name(self) -> str: ...

    def outcomes(self, response: Labels | Tallies, is_weighted: bool) -> Outcomes:
        """Refuses a response that is not of this family."""

    def cone(self, model: Regression, source: MemorySource) -> Cone: ...

    def claim(self, cone: Cone, peeled: Peeled) -> Claim: ...
