"""Limits on time and work, and the seam through which long jobs report progress."""

import contextvars
import math
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from novikoff.core.errors import Undecided

T = TypeVar("T")
MATRIX_WORK = 1 / 64  # what a multiply-add counts for inside a matrix product
GLANCE = 0.05  # seconds between two looks at the clock, while waiting
WATCHED = "novikoff-watched"  # the name of each thread that `Budget.watch` starts

progress_listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)


def report_progress(message: str) -> None:
    if listener := progress_listener.get():
        listener(message)


class Clock:
    """The time that counts against a limit."""

    def __init__(self) -> None:
        self.lock, self.n_pauses = threading.Lock(), 0
        self.paused_at = self.time_lost = 0.0

    def now(self) -> float:
        return (self.paused_at if self.n_pauses else time.monotonic()) - self.time_lost

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For compiling, which says nothing about how hard the question is."""
        with self.lock:
            if not self.n_pauses:
                self.paused_at = time.monotonic()
            self.n_pauses += 1
        try:
            yield
        finally:
            with self.lock:
                if self.n_pauses == 1:
                    self.time_lost += time.monotonic() - self.paused_at
                self.n_pauses -= 1


clock = Clock()


class Budget:
    """Raises `Undecided` when spent. Work counts multiply-adds, so that its limit is repeatable."""

    def __init__(self, time_limit: float | None = None, work: float = math.inf) -> None:
        if time_limit is not None and not time_limit >= 0:
            raise ValueError(f"The time limit must be 0 seconds or more, not {time_limit}.")
        self.time_limit = time_limit
        self.deadline = math.inf if time_limit is None else clock.now() + time_limit
        self.work = work

    @property
    def seconds_left(self) -> float:
        return max(0.0, self.deadline - clock.now())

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

    def share(self, fraction: float) -> "Budget":
        """A budget with this fraction of the time that is left."""
        part = self.limited_to(self.work)
        part.deadline = clock.now() + fraction * self.seconds_left
        return part

    def watch(self, function: Callable[[], T], grace: float = 0.0) -> T:
        """Call a library that never looks up, on a thread that can be left behind.

        The limit, after `grace` seconds, and Ctrl-C then end the wait. The function must release
        the GIL, and change nothing that outlives it.
        """
        outcome: Future[T] = Future()

        def work() -> None:
            try:
                outcome.set_result(function())
            except BaseException as error:
                outcome.set_exception(error)

        context, patient_until = contextvars.copy_context(), clock.now() + grace
        threading.Thread(target=context.run, args=(work,), name=WATCHED, daemon=True).start()
        while not wait([outcome], GLANCE).done:
            if clock.now() > patient_until:
                self.spend()
        return outcome.result()


class Leftover:
    """What is left of a time limit, kept for work on demand. It runs only while that does."""

    def __init__(self, budget: Budget) -> None:
        self.time_limit, self.seconds = budget.time_limit, budget.seconds_left

    @contextmanager
    def spending(self) -> Iterator[Budget]:
        budget = Budget(self.time_limit)
        budget.deadline = clock.now() + self.seconds
        try:
            yield budget
        finally:
            self.seconds = budget.seconds_left


def has_abandoned_work() -> bool:
    return any(thread.name == WATCHED for thread in threading.enumerate())
