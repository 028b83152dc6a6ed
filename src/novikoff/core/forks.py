"""Whether polars can work here. A forked child inherits its thread pool, but not the threads."""

import os
import sys


def _is_forked_worker() -> bool:
    multiprocessing = sys.modules.get("multiprocessing")
    if multiprocessing is None or multiprocessing.parent_process() is None:
        return False
    return bool(multiprocessing.get_start_method(allow_none=True) == "fork")


# The fork may have come before this module was imported.
_inherited = "polars" in sys.modules and _is_forked_worker()


def _note_fork() -> None:
    global _inherited
    _inherited = "polars" in sys.modules


def polars_is_inherited() -> bool:
    """If so, anything that uses its pool may wait for ever. polars cannot say whether it would."""
    return _inherited


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)
