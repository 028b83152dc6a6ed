"""Cells of text as people write them: numbers, labels, and the lack of a value."""

import re
from dataclasses import dataclass

import polars as pl

MISSING = ["", "NA", "na", "Na", "NaN", "nan", "NAN", "-nan", "<NA>"]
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


def tidy(text: pl.Series) -> pl.Series:
    """Without outer spaces, and null where the cell is missing."""
    cell = pl.first().str.strip_chars()
    return text.to_frame().select(pl.when(~cell.is_in(MISSING)).then(cell)).to_series()


def _under(cell: pl.Expr, mark: str) -> pl.Expr:
    cell = cell.str.replace_all("−", "-", literal=True).str.replace(_CURRENCY, "${1}")
    body = cell.str.strip_suffix("%").str.strip_chars_end()
    digits = body.str.replace_all(f"[{_GAPS}{',' if mark == '.' else '.'}]", "")
    digits = digits.str.replace(",", ".", literal=True)
    # Moving the exponent rounds once. Dividing by 100 would round twice.
    digits = pl.when(cell.str.ends_with("%")).then(digits + "e-2").otherwise(digits)
    return pl.when(body.str.contains(PATTERNS[mark])).then(digits.cast(pl.Float64, strict=False))


def parse_numbers(text: pl.Series, spelling: Spelling) -> pl.Series:
    """Tidy cells as floats: null where one is no number, and NaN where it is ambiguous."""
    quick = text.str.replace(",", ".", literal=True) if spelling.mark == "," else text
    values = quick.cast(pl.Float64, strict=False).fill_nan(None)
    unsure = values.is_null() & text.is_not_null()
    if not spelling.plain:
        unsure |= text.str.contains(".", literal=True).fill_null(False)
    if not unsure.any():
        return values
    cell = pl.first()
    if spelling.mark:
        careful = _under(cell, spelling.mark)
    else:
        point, comma = _under(cell, "."), _under(cell, ",")
        careful = pl.when(point != comma).then(float("nan")).otherwise(pl.coalesce(point, comma))
    odd = text.filter(unsure)
    distinct = odd.unique()
    parsed = distinct.to_frame().select(careful).to_series()
    return values.scatter(unsure.arg_true(), odd.replace_strict(distinct, parsed))


def parse_truths(text: pl.Series) -> pl.Series:
    words = {"true": 1.0, "false": 0.0}
    return text.str.to_lowercase().replace_strict(words, default=None, return_dtype=pl.Float64)


def as_labels(values: pl.Series, spelling: Spelling) -> pl.Series:
    """Any column as tidy text, with numbers in a spelling that `label_key` knows."""
    if values.dtype.is_float():
        values = values.fill_nan(None)
    text = tidy(values.cast(pl.String)).str.replace(r"^−([0-9])", "-${1}")
    if spelling.mark == ",":
        text = text.str.replace(r"^([+-]?[0-9]+),([0-9]+)$", "${1}.${2}")
    return text
