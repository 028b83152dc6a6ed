"""Cells of text as people write them: numbers, truths, and the lack of a value."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

_GAPS = " '’\u00a0\u202f\u2009"  # also group thousands
_CURRENCY = r"^([+-]?)[$€£¥]\s*|\s*[$€£¥]$"


def _pattern(point: str, group: str) -> str:
    grouped = rf"[1-9][0-9]{{0,2}}(?:(?:[{group}][0-9]{{2}})*[{group}][0-9]{{3}})+"
    spaced = rf"[1-9][0-9]{{0,2}}(?:[{_GAPS}][0-9]{{3}})+"
    whole = f"(?:{grouped}|{spaced}|[0-9]+)"
    return rf"^[+-]?(?:{whole}(?:[{point}][0-9]*)?|[{point}][0-9]+)(?:[eE][+-]?[0-9]+)?$"


PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


@dataclass(frozen=True)
class Spelling:
    """The decimal mark. Where it is unknown, a cell such as 1,234 is ambiguous."""

    mark: str | None = "."
    trust_points: bool = True  # whether 1.234 is a fraction even if the mark is unknown

    @property
    def plain(self) -> bool:
        """Whether whatever parses as a float means that float."""
        return self.mark == "." or (self.mark is None and self.trust_points)


def marks_of(cell: str) -> set[str]:
    """The decimal marks under which one cell is a number."""
    cell = re.sub(_CURRENCY, r"\1", cell.strip().replace("−", "-")).removesuffix("%").strip()
    return {mark for mark, pattern in PATTERNS.items() if re.match(pattern, cell)}


def is_number(cell: str) -> bool:
    return bool(marks_of(cell))


def likeliest_mark(cells: Iterable[str]) -> str | None:
    """By a vote of the cells that are numbers under only one mark."""
    votes = Counter(marks.pop() for marks in map(marks_of, cells) if len(marks) == 1)
    return votes.most_common(1)[0][0] if votes else None


def tidy(text: pl.Series, markers: list[str]) -> pl.Series:
    """Without outer spaces, and null where the cell is missing."""
    cell = pl.first().str.strip_chars()
    return text.to_frame().select(pl.when(~cell.is_in(markers)).then(cell)).to_series()


def _plain_digits(cell: pl.Expr, mark: str) -> pl.Expr:
    """The number that a cell is under this mark, as Python would spell it; else null."""
    cell = cell.str.replace_all("−", "-", literal=True).str.replace(_CURRENCY, "${1}")
    body = cell.str.strip_suffix("%").str.strip_chars_end()
    group = "," if mark == "." else "."
    digits = body.str.replace_all(f"[{_GAPS}{group}]", "").str.replace(",", ".", literal=True)
    # Moving the exponent rounds once. Dividing by 100 would round twice.
    digits = pl.when(cell.str.ends_with("%")).then(digits + "e-2").otherwise(digits)
    return pl.when(body.str.contains(PATTERNS[mark])).then(digits)


def _careful_digits(spelling: Spelling) -> pl.Expr:
    if spelling.mark:
        return _plain_digits(pl.first(), spelling.mark)
    point, comma = _plain_digits(pl.first(), "."), _plain_digits(pl.first(), ",")
    return pl.when(point != comma).then(pl.lit("NaN")).otherwise(pl.coalesce(point, comma))


def parse_numbers(text: pl.Series, spelling: Spelling) -> tuple[pl.Series, pl.Series]:
    """Tidy cells as floats, and as plain digits.

    A float is null where its cell is no number, and NaN where it is ambiguous.
    """
    digits = text.str.replace(",", ".", literal=True) if spelling.mark == "," else text
    values = digits.cast(pl.Float64, strict=False).fill_nan(None)
    unsure = values.is_null() & text.is_not_null()
    if not spelling.plain:
        unsure |= text.str.contains(".", literal=True).fill_null(False)
    if not unsure.any():
        return values, digits
    odd = text.filter(unsure)
    distinct = odd.unique()
    careful = distinct.to_frame().select(_careful_digits(spelling)).to_series()
    mended = text.replace_strict(distinct, careful, default=None, return_dtype=pl.String)
    digits = mended.zip_with(unsure, digits)
    return digits.cast(pl.Float64, strict=False), digits


def parse_truths(text: pl.Series) -> pl.Series:
    words = {"true": 1.0, "false": 0.0}
    return text.str.to_lowercase().replace_strict(words, default=None, return_dtype=pl.Float64)
