"""The decorators that compile. Numba is imported only when a loop needs it: see `size`."""

import zlib
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache, cached_property, update_wrapper
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from novikoff.core.budget import clock
from novikoff.core.compiled import size

Function = Callable[..., Any]
Cost = Callable[..., float]
F = TypeVar("F", bound=Callable[..., object])

_in_python = ContextVar("in_python", default=False)  # whether the caller is a loop run as Python


@cache
def _signature() -> int:
    """Numba's cache misses edits to a callee in another file, so all such files sign each entry."""
    paths = sorted(Path(__file__).parents[2].rglob("*.py"))
    sources = {path: path.read_bytes() for path in paths}
    signing = [
        source
        for path, source in sources.items()
        if path.parent.name == "compiled" or b"novikoff.core.compiled" in source
    ]
    return zlib.crc32(b"".join(signing))


def _as_in_numba(argument: Any) -> Any:
    """Floats that overflow and divide by zero quietly, and records with fields as attributes."""
    if isinstance(argument, tuple) and type(argument) is not tuple:  # a named tuple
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


class Piece:
    """A function that loops can call, whether they are compiled or run as Python."""

    def __init__(self, body: Function) -> None:
        update_wrapper(self, body)
        self.body = body
        self.name = body.__name__

    def __call__(self, *args: Any) -> Any:
        return self.body(*args)

    def __reduce__(self) -> str:
        return self.name

    @cached_property
    def machine_code(self) -> Any:
        from novikoff.core.compiled import compiler

        return compiler.compile_inline(self.body)

    @property
    def _numba_type_(self) -> Any:
        """Numba asks for this when it meets the name in a loop."""
        from novikoff.core.compiled import compiler

        return compiler.type_of(self.machine_code)


class Loop(Piece):
    """Runs as Python while its calls are small, and compiled from the first that is not."""

    def __init__(
        self, body: Function, cost: Cost | None = None, in_numpy: Function | None = None
    ) -> None:
        super().__init__(body)
        self.cost = cost
        self.in_numpy = in_numpy
        self.spent = 0.0
        self.is_compiled = False

    def __call__(self, *args: Any) -> Any:
        if _in_python.get():
            return self.body(*args)
        if self.is_compiled:
            return self.machine_code(*args)
        # Neither the compiler nor its slow stand-in says how hard the question is.
        with clock.paused():
            if self._is_small(args):
                return self.as_python(*args)
            result = self.machine_code(*args)
        self.is_compiled = True
        size.allowance.leave(self.spent)
        return result

    def _is_small(self, args: tuple[Any, ...]) -> bool:
        if self.in_numpy and size.allowance.scans_are_free:
            return True
        if not self.cost or (not self.in_numpy and any(map(size.has_float32_rows, args))):
            return False
        cost = self.cost(*args)
        if not size.allowance.admits(cost, self.spent):
            return False
        self.spent += cost
        return True

    def as_python(self, *args: Any) -> Any:
        function = self.in_numpy or self.body
        token = _in_python.set(True)
        try:
            with np.errstate(all="ignore"):
                return _as_in_python(function(*map(_as_in_numba, args)))
        finally:
            _in_python.reset(token)

    @cached_property
    def machine_code(self) -> Any:
        from novikoff.core.compiled import compiler

        self.body.__qualname__ += f"_{_signature():x}"
        return compiler.compile_cached(self.body)


def compiled(function: F) -> F:
    """With strict IEEE arithmetic, at any size. Only a loop run as Python calls it as Python."""
    return cast(F, Loop(function))


def compiled_unless_small(cost: Cost, in_numpy: Function | None = None) -> Callable[[F], F]:
    """`cost` takes the loop's arguments. `in_numpy` stands in for a body too slow as Python."""

    def decorate(function: F) -> F:
        return cast(F, Loop(function, cost, in_numpy))

    return decorate


def inlined(function: F) -> F:
    """A piece of a compiled loop."""
    return cast(F, Piece(function))


def is_compiled(loop: Function) -> bool:
    """Until it is, a caller that cannot tell how long its run will be asks for short pieces."""
    return cast(Loop, loop).is_compiled
