"""Tells whoever waits that the compiler has started. Any thread may be the one that starts it."""

from collections.abc import Callable

_listeners: list[Callable[[str], None]] = []


def tell_once(listener: Callable[[str], None]) -> None:
    _listeners.append(listener)


def give(will_be_cached: bool) -> None:
    if will_be_cached:
        outlook = "This happens only once; later runs reuse it."
    else:
        outlook = "Set NUMBA_CACHE_DIR to a writable folder, and this happens only once."
    while _listeners:
        _listeners.pop()(f"Compiling code for this machine. {outlook}")
