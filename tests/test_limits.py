"""A limit ends every phase. The clock is moved by hand, so nothing here is timed."""

import threading
from unittest import mock

import numpy as np
import pytest
from support import IRIS

import novikoff
from novikoff.core import budget
from novikoff.core.budget import Budget, Clock
from novikoff.reading.files import DataFile


class TickingClock(Clock):
    """Each look takes a second."""

    looks = 0

    def now(self):
        self.looks += 1
        return self.looks


@pytest.fixture
def ticking():
    with mock.patch.object(budget, "clock", TickingClock()):
        yield


def test_watch_returns_or_raises_what_the_call_does():
    assert Budget().watch(lambda: 7) == 7
    with pytest.raises(ZeroDivisionError):
        Budget().watch(lambda: 1 / 0)


@pytest.mark.parametrize("command", ["check", "separation", "removals", "trace"])
def test_a_reader_that_never_ends_is_left_behind(cli, ticking, command):
    released = threading.Event()
    with mock.patch.object(DataFile, "sheet", lambda *_, **__: released.wait()):
        result = cli(command, IRIS, "--target", "species", "--time-limit", 3, code=3)
    released.set()
    assert "time limit of 3 s" in result.stderr


def test_a_long_elimination_ends_with_the_limit(ticking):
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((200, 1998)), rng.integers(2, size=200)
    result = novikoff.detect_separation(X, y, time_limit=100)
    assert result.kind == "complete"
    with pytest.raises(novikoff.Undecided):
        dict(result.coefficients)
    assert "The time ran out" in str(result) and "the coefficients' signs" in str(result)


def test_four_rows_of_very_many_columns():
    X, y = np.random.default_rng(0).standard_normal((4, 100_000)).round(2), [0, 1, 0, 1]
    assert novikoff.separability(X, y).separable
