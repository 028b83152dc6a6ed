"""The decorators that make kernels. Numba is imported only when one has to be compiled."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, update_wrapper
from pathlib import Path
from typing import Any, TypeVar, cast

from novikoff.core.budget import clock
from novikoff.core.compiled import allowance, interpreter

Function = Callable[..., Any]
F = TypeVar("F", bound=Callable[..., object])


@cache
def _signature() -> int:
    """Numba's cache misses edits to a callee in another file, so all such files sign each entry."""
    paths = sorted(Path(__file__).parents[2].rglob("*.py"))
    sources = {path: path.read_bytes() for path in paths}
    signing = [
        source
        for path, source in sources.items()
        if path.parent.name == "compiled" or b"core.compiled.jit" in source
    ]
    return zlib.crc32(b"".join(signing))


class Piece:
    """A function that kernels can call, whether they are compiled or interpreted."""

    def __init__(self, body: Function) -> None:
        update_wrapper(self, body)
        self.body = body
        self.name = body.__name__

    def __call__(self, *args: Any) -> Any:
        return self.counted_body(*args)

    def __reduce__(self) -> str:
        return self.name

    @cached_property
    def counted_body(self) -> Function:
        return interpreter.with_counted_loops(self.body)

    @cached_property
    def compiled(self) -> Any:
        from novikoff.core.compiled import compiler

        return compiler.compile_inline(self.body)

    @property
    def _numba_type_(self) -> Any:
        """Numba asks for this when it meets the name in a kernel."""
        from novikoff.core.compiled import compiler

        return compiler.type_of(self.compiled)


class Kernel(Piece):
    """Runs as Python while the allowance lasts, and compiled from then on."""

    def __init__(self, body: Function, twin: Function | None = None) -> None:
        super().__init__(body)
        self.twin = twin
        self.is_loaded = False

    def __call__(self, *args: Any) -> Any:
        if interpreter.is_running():
            return self.counted_body(*args)
        if self.is_loaded:
            return self.compiled(*args)
        with suppress(allowance.Spent):
            if self.twin:
                return interpreter.run_twin(self.twin, args)
            return interpreter.run_body(self.counted_body, args)
        with clock.paused():  # importing Numba and reading its cache are part of compiling
            result = self.compiled(*args)
        self.is_loaded = True
        return result

    @cached_property
    def compiled(self) -> Any:
        from novikoff.core.compiled import compiler

        self.body.__qualname__ += f"_{_signature():x}"
        return compiler.compile_cached(self.body)


def kernel(function: F) -> F:
    """Compile with strict IEEE arithmetic, and cache where some folder is writable."""
    return cast(F, Kernel(function))


def kernel_with_twin(twin: Function) -> Callable[[F], F]:
    """A kernel for which a NumPy function stands in, its own body being too slow as Python."""

    def decorate(function: F) -> F:
        return cast(F, Kernel(function, twin))

    return decorate


def inlined(function: F) -> F:
    """A piece of a kernel."""
    return cast(F, Piece(function))
