"""Limits on time and work, and the seam through which long jobs report progress."""

import math
import time
from collections.abc import Callable
from contextvars import ContextVar

from novikoff._base.errors import Undecided

progress_listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)


def report_progress(message: str) -> None:
    if listener := progress_listener.get():
        listener(message)


class Budget:
    """Raises `Undecided` when spent. Work counts multiply-adds, so that its limit is repeatable."""

    def __init__(self, time_limit: float | None = None, work: float = math.inf) -> None:
        if time_limit is not None and not time_limit >= 0:
            raise ValueError(f"The time limit must be 0 seconds or more, not {time_limit}.")
        self.time_limit = time_limit
        self.deadline = math.inf if time_limit is None else time.monotonic() + time_limit
        self.work = work

    @property
    def seconds_left(self) -> float:
        return max(0.0, self.deadline - time.monotonic())

    def spend(self, work: float = 0) -> None:
        self.work -= work
        if self.work < 0:
            raise Undecided("Undecided: the budget of work ran out.")
        if not self.seconds_left:
            raise Undecided(
                f"Undecided: the time limit of {self.time_limit:g} s ran out; allow more time."
            )

    def limited_to(self, work: float) -> "Budget":
        """A budget with the same deadline and its own allowance of work."""
        part = Budget(work=work)
        part.time_limit, part.deadline = self.time_limit, self.deadline
        return part
