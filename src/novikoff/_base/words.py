"""Numbers and lists as they read in a sentence."""

from collections.abc import Iterable
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction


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
    context = Context(prec=digits, Emax=MAX_EMAX, Emin=MIN_EMIN)
    near = context.normalize(context.divide(Decimal(value.numerator), Decimal(value.denominator)))
    return f"{near:f}" if -4 <= near.adjusted() < max(digits, 6) else f"{near:e}"
