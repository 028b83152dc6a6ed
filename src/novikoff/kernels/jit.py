"""How kernels are compiled and cached."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., object])

# Without reference counts, threads that share an array do not fight over its counter.
OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}

# Numba's cache misses edits to a callee in another file, so all the files sign every entry.
_FILES = sorted(Path(__file__).parent.glob("*.py"))
_SOURCES = zlib.crc32(b"".join(path.read_bytes() for path in _FILES))


def kernel(function: F) -> F:
    """Compile with strict IEEE arithmetic, and cache where some folder is writable."""
    function.__qualname__ += f"_{_SOURCES:x}"
    try:
        return cast(F, numba.njit(cache=True, **OPTIONS)(function))
    except RuntimeError:
        return cast(F, numba.njit(**OPTIONS)(function))


def inlined(function: F) -> F:
    """A piece of a kernel."""
    return cast(F, numba.njit(forceinline=True, **OPTIONS)(function))
