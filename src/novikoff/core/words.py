"""Numbers and lists as they read in a sentence."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from decimal import (
    MAX_EMAX,
    MIN_EMIN,
    ROUND_CEILING,
    ROUND_FLOOR,
    ROUND_HALF_EVEN,
    Context,
    Decimal,
)
from fractions import Fraction
from itertools import takewhile

HAIR = Fraction(1, 10**9)  # about the share that rounding adds to a computed bound


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(items: Iterable[object], most: int = 12) -> str:
    """'a, b and c', cut short past `most` items."""
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def quoted(text: object) -> str:
    """A user's text in quotes, short and free of control characters."""
    text = str(text)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def shortened(names: Sequence[str], most: int) -> list[str]:
    """Cut to a length, each keeping the part that tells it from the others."""
    alike = defaultdict(list)
    for k, name in enumerate(names):
        alike[_cut(name, most)].append(k)
    short = [_cut(name, most) for name in names]
    for group in (group for group in alike.values() if len(group) > 1):
        by_place = zip(*(names[k] for k in group))
        n_shared = len(list(takewhile(lambda letters: len(set(letters)) == 1, by_place)))
        n_kept = most // 3
        room = most - n_kept - 1
        for k in group:
            start = min(n_shared, len(names[k]) - room)
            short[k] = f"{names[k][:n_kept]}…{_cut(names[k][start:], room)}"
    if len(set(short)) < len(short):
        short = [f"{_cut(name, most - 5)} #{k + 1}" for k, name in enumerate(short)]
    return short


def wrapped(text: str, room: int, width: Callable[[str], int] = len) -> list[str]:
    """Lines that break only at spaces, so that a number, a flag or a path stays whole."""
    first, *words = text.split(" ")
    lines = [first]
    for word in words:
        if width(f"{lines[-1]} {word}") <= room:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


def inert(text: str) -> str:
    """Spell out the characters that a terminal would obey."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def figure(value: Fraction | float, digits: int = 6) -> str:
    """A number to so many significant digits, even outside the range of floats."""
    if isinstance(value, float):
        return f"{value + 0.0:.{digits}g}"
    return _rounded(value, digits, ROUND_HALF_EVEN)


def figure_above(value: Fraction | float, digits: int = 6) -> str:
    """A figure that is at least the value, as an upper bound must be."""
    return _rounded(value, digits, ROUND_CEILING)


def figure_below(value: Fraction | float, digits: int = 6) -> str:
    """A figure that is at most the value, as a lower bound must be."""
    return _rounded(value, digits, ROUND_FLOOR)


def count_above(bound: Fraction | float, digits: int = 6) -> str:
    """An upper bound on a count. Counts are whole, so a hair above 65 reads 65, not 65.0001."""
    if bound < math.inf:
        whole = math.floor(bound)
        if bound - whole <= HAIR * whole:
            return figure_above(whole, digits)
    return figure_above(bound, digits)


def _rounded(value: Fraction | float, digits: int, rounding: str) -> str:
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    numerator, denominator = value.as_integer_ratio()
    context = Context(prec=digits, rounding=rounding, Emax=MAX_EMAX, Emin=MIN_EMIN)
    near = context.normalize(context.divide(Decimal(numerator), Decimal(denominator)))
    return f"{near:f}" if -4 <= near.adjusted() < max(digits, 6) else f"{near:e}"
