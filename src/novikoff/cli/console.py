"""Results to standard output; notes and progress to standard error. Text is never obeyed."""

import json
import math
import sys
import textwrap
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from shutil import get_terminal_size
from typing import TextIO

from novikoff._base.budget import progress_listener
from novikoff._base.words import inert


def _write(text: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    print(inert(text).encode(encoding, "backslashreplace").decode(encoding), file=stream)


def say(text: str = "") -> None:
    _write(text, sys.stdout)


def paragraph(text: str, indent: int = 0) -> None:
    """Wrapped on a terminal, and one line elsewhere."""
    width = min(100, get_terminal_size().columns) if sys.stdout.isatty() else 10**9
    margin = " " * indent
    wrapped = textwrap.wrap(
        inert(text), width, initial_indent=margin, subsequent_indent=margin, break_long_words=False
    )
    say("\n".join(wrapped))


def table(rows: Sequence[Sequence[object]], indent: int = 2, left: int = 1) -> None:
    """Aligned columns: the first `left` of them to the left, and the rest to the right."""
    cells = [[inert(str(cell)).replace("\n", "\\n") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    for row in cells:
        padded = (
            c.ljust(w) if j < left else c.rjust(w) for j, (c, w) in enumerate(zip(row, widths))
        )
        say((" " * indent + "  ".join(padded)).rstrip())


def note(text: str) -> None:
    sys.stdout.flush()
    _write(text, sys.stderr)


def print_json(document: Mapping[str, object]) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))


def json_number(value: float) -> float | None:
    """null for a positive figure outside the range of floats."""
    return value if 0 < value < math.inf else None


def json_cell(cell: object) -> object:
    """Any cell of a table, as JSON can hold it."""
    if isinstance(cell, float):
        return cell if math.isfinite(cell) else None
    return cell if cell is None or isinstance(cell, str | int) else str(cell)


def spelled_by_float(value: Fraction) -> float | None:
    """The float whose shortest spelling is exactly this decimal, if there is one."""
    near = float(value) if abs(value) < 1e300 else 0.0
    return near if Fraction(repr(near)) == value else None


@contextmanager
def progress(title: str) -> Iterator[None]:
    """A spinner with the solver's latest word, on a terminal only."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.text import Text

    started = time.monotonic()
    with Console(stderr=True).status(Text(inert(title))) as status:

        def show(message: str) -> None:
            status.update(Text(inert(f"{title}: {message} ({time.monotonic() - started:.0f} s)")))

        token = progress_listener.set(show)
        try:
            yield
        finally:
            progress_listener.reset(token)
