"""How kernels are compiled and cached."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

# Without reference counts, threads that share an array do not fight over its counter.
OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}

# Numba's cache misses edits to a callee in another file, so all the files sign every entry.
_SOURCES = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))


def kernel(function: Callable[..., Any]) -> Any:
    """Compile with strict IEEE arithmetic, and cache where some folder is writable."""
    function.__qualname__ += f"_{_SOURCES:x}"
    try:
        return numba.njit(cache=True, **OPTIONS)(function)
    except RuntimeError:
        return numba.njit(**OPTIONS)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """A piece of a kernel."""
    return numba.njit(forceinline=True, **OPTIONS)(function)
