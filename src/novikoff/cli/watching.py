"""Long work that shows its progress, and that a time limit or Ctrl-C ends at once."""

import threading
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TypeVar

from novikoff.cli.console import progress
from novikoff.core.budget import Budget, progress_listener

T = TypeVar("T")
WINDING_UP = 0.5  # seconds for work that is told to stop, so that it can finish writing a file


class Stopped(BaseException):
    """Ends work whose result nobody waits for. No `except Exception` may swallow it."""


def watched(title: str, work: Callable[[], T], budget: Budget) -> T:
    """Once the wait has ended, the work stops at its next report of progress."""
    unwanted, ended = threading.Event(), threading.Event()

    def run() -> T:
        show = progress_listener.get()

        def listen(message: str) -> None:
            if unwanted.is_set():
                raise Stopped
            if show:
                show(message)

        progress_listener.set(listen)  # in this thread's own context
        try:
            return work()
        finally:
            ended.set()

    budget.spend()
    with progress(title):
        try:
            return budget.watch(run)
        finally:
            unwanted.set()
            ended.wait(WINDING_UP)


def each_watched(title: str, items: Iterable[T]) -> Iterator[T]:
    """The spinner shows only while an item is made, so the caller may print between them."""
    make_next = partial(next, iter(items), None)
    while (item := watched(title, make_next, Budget())) is not None:
        yield item
