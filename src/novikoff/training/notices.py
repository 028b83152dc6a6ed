"""What training has to tell the user, as data. `report/training.py` has the words.

This module imports nothing heavy, since `report` loads it for every command.
"""

from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class Notice:
    """The base of them all."""


@dataclass(frozen=True)
class ErrorsLeft:
    """Among the training rows that have weight."""

    wrong: int
    due: int | None = None  # rows on which the rule would still update; counted if none is wrong


@dataclass(frozen=True)
class NotConverged(Notice):
    """A learner other than the perceptron ran out of iterations."""

    max_iter: int


@dataclass(frozen=True)
class StillImproving(Notice):
    """The perceptron ran out of epochs before its own test of progress ended the run."""

    max_iter: int


@dataclass(frozen=True)
class SeparabilityUndecided(Notice):
    """The perceptron stopped short, and the proof's budget ran out."""

    left: ErrorsLeft


@dataclass(frozen=True)
class UnfinishedOnInseparable(Notice):
    """The perceptron ran out of epochs, on data that no hyperplane separates."""

    max_iter: int
    left: ErrorsLeft


@dataclass(frozen=True)
class UnfinishedOnSeparable(Notice):
    """The perceptron ran out of epochs, though a separator exists."""

    max_iter: int
    left: ErrorsLeft
    mistake_bound: Fraction
    penalised: bool


@dataclass(frozen=True)
class MarginTooThin(Notice):
    """Floats could not find the widest separator."""


@dataclass(frozen=True)
class SoftMarginUnfinished(Notice):
    """The soft margin's solver stopped short of the optimum."""


@dataclass(frozen=True)
class GivenCell:
    """One value as the caller gave it."""

    column: str  # its number, or its name in quotes
    position: int
    spelling: str


@dataclass(frozen=True)
class ConflictOfRoundedValues(Notice):
    """A conflict was proved for the floats, and `cell` is not the float that stood for it."""

    positions: tuple[int, ...]
    cell: GivenCell


@dataclass(frozen=True)
class ByClass(Notice):
    """With several classes: a label and its notice, for each class that has one."""

    notices: tuple[tuple[object, Notice], ...]


@dataclass(frozen=True)
class ForeignWarning(Notice):
    """A warning from another library, which has only its text."""

    text: str
