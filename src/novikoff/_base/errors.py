"""The exceptions that carry an answer, or the lack of one."""

from typing import Any


class Undecided(Exception):
    """The time limit ran out before a yes/no question was settled."""


class NotSeparable(ValueError):
    """The request needs linearly separable data. ``conflict`` proves that this is not."""

    def __init__(self, conflict: Any) -> None:
        super().__init__(conflict)
        self.conflict = conflict

    def __str__(self) -> str:
        return f"The data is not linearly separable. {self.conflict}"
