"""The exceptions that carry an answer, or the lack of one."""

from typing import Any, Self


class Undecided(Exception):
    """The time limit ran out before a yes/no question was settled."""


class NotSeparable(ValueError):
    """The request needs linearly separable data. The data is not.

    Attributes
    ----------
    conflict : Conflict
        The rows that prove it.
    """

    def __init__(self, conflict: Any) -> None:
        super().__init__(conflict)
        self.conflict = conflict

    def __str__(self) -> str:
        return f"The data is not linearly separable. {self.conflict}"


class Refusal(ValueError):
    """Bad input. Its text suits a Python caller, and `in_terminal` may name a flag instead."""

    def __init__(self, message: str, in_terminal: str | None = None) -> None:
        super().__init__(message)
        self.in_terminal = in_terminal or message

    @classmethod
    def of(cls, problem: str, remedy: str, with_flags: str) -> Self:
        return cls(f"{problem}; {remedy}.", f"{problem}; {with_flags}.")
