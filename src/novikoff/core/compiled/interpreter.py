"""Runs a kernel as Python, with the arithmetic that it has when compiled."""

import threading
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any

import numpy as np

from novikoff.core.budget import WATCHED, clock
from novikoff.core.compiled import allowance
from novikoff.core.types import Array

STEPS_PER_CALL = 30
BYTES_PER_STEP = 2000  # of a copy

_running_on: int | None = None  # the thread that is inside a kernel's body


def is_running() -> bool:
    return _running_on is not None and _running_on == threading.get_ident()


def _counted_range(*limits: int) -> range:
    """Paid for in advance, so that a long loop gives up before its first turn."""
    turns = range(*limits)
    allowance.bodies.spend(len(turns))
    return turns


def with_counted_loops(body: Callable[..., Any]) -> Callable[..., Any]:
    """The same function, but its `range` spends the allowance."""
    names = {**body.__globals__, "range": _counted_range}
    return FunctionType(body.__code__, names, body.__name__, body.__defaults__, body.__closure__)


def _arrays(args: tuple[Any, ...]) -> Iterator[Array]:
    for argument in args:
        if isinstance(argument, tuple):
            yield from _arrays(argument)
        elif isinstance(argument, np.ndarray):
            yield argument


def _is_named_tuple(argument: Any) -> bool:
    return isinstance(argument, tuple) and type(argument) is not tuple


def _has_float32_rows(argument: Any) -> bool:
    """Numba widens a float32 that meets a Python float, and NumPy does not."""
    if _is_named_tuple(argument):
        return any(map(_has_float32_rows, argument))
    if isinstance(argument, tuple):  # CSR
        return any(array.dtype == np.float32 for array in _arrays(argument))
    return isinstance(argument, np.ndarray) and argument.ndim == 2 and argument.dtype == np.float32


def _as_in_numba(argument: Any) -> Any:
    """Floats that overflow and divide by zero quietly, and records with fields as attributes."""
    if _is_named_tuple(argument):
        return type(argument)(*map(_as_in_numba, argument))
    if isinstance(argument, float):
        return np.float64(argument)
    if isinstance(argument, np.ndarray) and argument.dtype.names:
        return argument.view((np.record, argument.dtype))
    return argument


def _as_in_python(result: Any) -> Any:
    if isinstance(result, tuple):
        return tuple(map(_as_in_python, result))
    return result.item() if isinstance(result, np.generic) else result


def run_twin(twin: Callable[..., Any], args: tuple[Any, ...]) -> Any:
    """Raises `Spent`, with nothing changed, if the kernel should be compiled instead."""
    with np.errstate(all="ignore"):
        return _as_in_python(twin(*args))


def run_body(body: Callable[..., Any], args: tuple[Any, ...]) -> Any:
    """Raises `Spent`, with nothing changed, if the kernel should be compiled instead."""
    global _running_on
    allowance.bodies.spend(STEPS_PER_CALL)
    # Threads share their arrays, so undoing the work of one would undo that of the others.
    thread = threading.current_thread()
    if thread is not threading.main_thread() and thread.name != WATCHED:  # for which the main waits
        raise allowance.Spent
    if any(map(_has_float32_rows, args)):
        raise allowance.Spent

    writable = [array for array in _arrays(args) if array.flags.writeable]
    n_bytes = sum(array.nbytes for array in writable)
    allowance.bodies.spend(n_bytes / BYTES_PER_STEP)
    originals = [array.copy() for array in writable]
    try:
        _running_on = threading.get_ident()
        # The time stands in for compiling, so it does not count against a limit either.
        with np.errstate(all="ignore"), clock.paused(), allowance.bodies.halved():
            return _as_in_python(body(*map(_as_in_numba, args)))
    except Exception as error:  # spent, or Python refuses what machine arithmetic allows
        for array, original in zip(writable, originals):
            array[...] = original
        raise allowance.Spent from error
    finally:
        _running_on = None
