"""Numbers and lists as they read in a sentence."""

import math
from collections.abc import Iterable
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
