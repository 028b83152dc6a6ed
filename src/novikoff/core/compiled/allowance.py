"""How much work may be done without the compiler. The library allows none.

A step is under a microsecond. Work is counted, not timed, so that a run is repeatable.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

BODY_STEPS = 1_200_000  # about what it costs to load Numba and its cache
TWIN_STEPS = 400_000


class Spent(Exception):
    """Compiling would now repay."""


@dataclass
class Allowance:
    steps: float = 0

    def spend(self, steps: float) -> None:
        if steps > self.steps:
            raise Spent
        self.steps -= steps

    @contextmanager
    def halved(self) -> Iterator[None]:
        """So that one long loop does not force every other kernel to be compiled too."""
        held_back = self.steps / 2
        self.steps = held_back
        try:
            yield
        finally:
            self.steps += held_back


bodies = Allowance()  # for kernels run as plain Python
twins = Allowance()  # for the NumPy twins that some of them have


def put_off_compiling() -> None:
    """For a process that answers one question and ends."""
    bodies.steps = BODY_STEPS
    twins.steps = TWIN_STEPS


def keep_to_twins() -> None:
    """Where compiling is put off, let the twins take input of any size."""
    if twins.steps > 0:
        twins.steps = math.inf
