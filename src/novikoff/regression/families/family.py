"""What a family's likelihood asks of a direction in which the fit could run off."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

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
    name: str | None = None
    is_ordered: bool = False  # whether the input says that their order means something
    has_times: bool = False  # whether they are the events of Surv()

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

    rows: Array  # for each constraint, its row of the table
    sides: Array | None  # as in `Grouped`, of the first constraints, if each row has just one
    blocks: list[str] = field(default_factory=lambda: [""])
    rivals: Array | None = None  # for each constraint, the class that it is against
    written_out: Constraints | None = None  # unless it is given as contests

    @property
    def constraints(self) -> Constraints:
        assert self.written_out is not None
        return self.written_out

    @property
    def takes_part(self) -> Array:
        if self.written_out is None:
            return np.ones(len(self.rows), dtype=bool)
        return self.written_out.takes_part

    def is_complete(self, separated: Array) -> bool:
        return bool(np.array_equal(separated, self.takes_part))

    def separated_rows(self, separated: Array) -> Array:
        """Of the table, perhaps more than once."""
        return np.asarray(self.rows[separated])


class Family(ABC):
    """All that sets one family apart. A subclass, listed in the catalogue, is a new one."""

    name: ClassVar[str]  # as the user asks for it
    claim_kind: ClassVar[str]  # the key in `checker.CLAIMS` of the claim that proves its cone
    own_classes: ClassVar[tuple[str, ...]] = ()  # those that it makes of a response of numbers

    fit_name: ClassVar[str]  # "the … fit has no finite estimate"
    row_fate: ClassVar[str]  # "3 of 8 rows …"
    complete_fate: ClassVar[str | None] = None  # "all 8 rows …", if those words differ

    has_intercept: ClassVar[bool] = True  # or else thresholds or a baseline take its place
    roles: ClassVar[tuple[str, ...]] = ()  # that it has for columns, as in `Column.role`

    glm_name: ClassVar[str | None] = None  # its class in statsmodels' families, for estimates
    scale_name: ClassVar[str] = "linear predictor"  # of its coefficients, under its usual link
    ratio_name: ClassVar[str | None] = None  # of their exponentials
    has_firth: ClassVar[bool] = False  # whether firthmodels has its penalised fit
    is_biased_by_small_groups: ClassVar[bool] = False
    loses_whole_rows: ClassVar[bool] = True  # whether a separated row adds nothing to the fit

    @abstractmethod
    def outcomes(self, response: Labels | Tallies, is_weighted: bool) -> Outcomes:
        """Refuses a response that is not of this family."""

    @abstractmethod
    def cone(self, model: Regression, source: MemorySource) -> Cone: ...

    @abstractmethod
    def claim(self, cone: Cone, peeled: Peeled) -> Claim: ...

    @abstractmethod
    def response_sentence(self, model: Regression, cone: Cone) -> str:
        """Says how the response was taken."""

    def side_words(self, model: Regression, cone: Cone, side: int) -> str:
        """Ends "all 3 rows with site = north have …", for one of the cone's `sides`."""
        return "one outcome"

    def splits(self, model: Regression, cone: Cone, separated: Array) -> list[str]:
        """Clauses that name the classes which part from the others."""
        return []

    def lacks(self, model: Regression, cone: Cone, separated: Array, rows: Array) -> str | None:
        """Ends "site = north has …", for a level's rows, if the cone has no `sides`."""
        return None

    def as_certified(self, classes: tuple[str, ...]) -> "Family":
        """The form of it that codes a response as a certificate with these classes has it."""
        return self
