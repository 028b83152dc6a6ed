"""In a forked child, polars' work is done by a fresh interpreter, which lasts as long as it.

No ready-made executor will do. Neither the standard library's nor loky's may start in a daemonic
worker of `multiprocessing.Pool`. The former runs a script with no `__main__` guard again, and the
latter keeps a child from ending, and hangs if the parent has used it too.
"""

import contextlib
import io
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import polars as pl

from novikoff.core.forks import polars_is_inherited

T = TypeVar("T")


def _cannot_pass(cause: object) -> ValueError:
    return ValueError(
        "polars cannot work in a forked process, and this frame cannot be passed to another "
        f"({cause}); convert its objects to text or numbers, or start processes with 'spawn'."
    )


class ColumnPickler(pickle.Pickler):
    """polars' own pickling uses the pool, except for one column in one chunk."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, pl.DataFrame):
            return pl.DataFrame, ({column.name: column for column in value.get_columns()},)
        if isinstance(value, pl.Series):
            return value.rechunk().__reduce_ex__(pickle.DEFAULT_PROTOCOL)
        return NotImplemented


class Server:
    """The interpreter, started at the first request."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.process: subprocess.Popen[bytes] | None = None

    def ask(self, request: bytes) -> Any:
        with self.lock:
            process = self.process = self.process or _start()
            assert process.stdin and process.stdout
            try:
                pickle.dump(request, process.stdin)
                process.stdin.flush()
                return pickle.load(process.stdout)  # from our own child
            except BaseException:  # or its late reply would answer the next request
                self.process = None
                process.kill()
                process.wait()
                raise


def _start() -> "subprocess.Popen[bytes]":
    command = [sys.executable, "-P", "-m", __name__]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)


@cache
def _server(process: int) -> Server:
    """One a process: a child that forks in turn must not share its pipes."""
    return Server()


def with_polars(function: Callable[..., T], *arguments: object) -> T:
    """function(*arguments), in a process where polars works."""
    if not polars_is_inherited():
        return function(*arguments)
    request = io.BytesIO()
    try:
        ColumnPickler(request).dump((function, arguments))
    except Exception as error:
        raise _cannot_pass(error) from None
    try:
        reply: T | Exception = _server(os.getpid()).ask(request.getvalue())
    except (EOFError, BrokenPipeError):
        raise _cannot_pass("that process ended") from None
    if isinstance(reply, Exception):
        raise reply
    return reply


def _answer(request: bytes) -> object:
    try:
        function, arguments = pickle.loads(request)  # from our own parent
    except Exception as error:
        return _cannot_pass(error)
    try:
        return function(*arguments)
    except Exception as error:
        return error


def _serve() -> None:
    """Until the parent ends, which closes the pipe."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to report
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            pickle.dump(_answer(pickle.load(sys.stdin.buffer)), replies)
            replies.flush()


if __name__ == "__main__":
    _serve()
