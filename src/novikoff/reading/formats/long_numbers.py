"""Numbers with more digits than a float has: where they may be, and what rounding did to them.

Two numbers of up to 15 digits never share a float, unless they are below the range of normal ones.
"""

import sys
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, auto
from pathlib import Path

import numpy as np
import polars as pl

from novikoff.checker import is_printed_float
from novikoff.core.threads import thread_map
from novikoff.core.types import Array

LONG = 16  # characters
_CHUNK = 2**21  # bytes
_MANY_ROWS = 20_000
_SAMPLE = 200


def _words(mask: Array) -> Array:
    """A bit for each byte, in 64-bit words that overlap by half, so that no short run is cut."""
    halves = np.packbits(mask, bitorder="little").view("<u4").astype(np.uint64)
    return halves[:-1] | halves[1:] << np.uint64(32)


def _chunk_has_long_numbers(data: Array) -> bool:
    if len(data) != _CHUNK + 32:
        data = np.pad(data, (0, 64 - len(data) % 32))
    digits = _words(data - np.uint8(ord(".")) <= ord("9") - ord("."))
    run = digits
    for shift in (1, 2, 4, 8):
        run = run & (run >> np.uint64(shift))
    if run.any():
        return True
    letters = data | np.uint8(0x20) == ord("e")
    if not letters.any():
        return False
    exponent = _words(letters) & (_words(data == ord("-")) >> np.uint64(1))
    for shift in (2, 3, 4):
        exponent &= digits >> np.uint64(shift)
    return bool(exponent.any())


def has_long_numbers(text: Path | bytes) -> bool:
    """Whether some text has 16 digits in a row, or an exponent below -99."""
    if isinstance(text, bytes):
        data = np.frombuffer(text, np.uint8)
    else:
        data = np.asarray(np.memmap(text, np.uint8, "r"))
    chunks = [data[start : start + _CHUNK + 32] for start in range(0, len(data), _CHUNK)]
    return any(map(_chunk_has_long_numbers, chunks[:1])) or any(
        thread_map(_chunk_has_long_numbers, chunks[1:])
    )


def is_short(values: pl.Expr) -> pl.Expr:
    """Whether a float has a spelling of up to 15 digits."""
    digits = values.abs().cast(pl.String).str.replace_all(r"e.*|\.", "").str.strip_chars("0")
    return digits.str.len_bytes() <= 15


def _are_short(values: pl.Series) -> bool:
    return bool(values.to_frame().select(is_short(pl.first()).all()).item())


def _has_repeats(column: pl.Series) -> bool:
    ordered = np.sort(column.to_numpy())
    return bool((ordered[1:] == ordered[:-1]).any())


def suspect_columns(floats: pl.DataFrame) -> list[str]:
    """The columns that give cause to look at the text that they were parsed from.

    A large table is not sorted column by column. If one column has no value twice, no two rows
    have become equal; and a column of few values shows that in its first rows.
    """
    size = pl.all().abs()
    odd = floats.select((size.min() < sys.float_info.min) | (size.max() >= 2.0**53))
    suspects, all_rows_differ = [], False
    for column in floats:
        looked_at = column.head(_MANY_ROWS) if all_rows_differ else column
        if odd[column.name][0] or _are_short(column.head(20)) or _has_repeats(looked_at):
            suspects.append(column.name)
        else:
            all_rows_differ = True
    return suspects


class Harm(Enum):
    NONE = auto()  # digits were lost, but every value stays apart and is read as a binary one
    MERGED_PRINTS = auto()  # one float is printed to two lengths, as two programs would
    MERGED = auto()  # two different numbers became one float
    SHORTENED = auto()  # a number became zero, or a short decimal among other short decimals


@dataclass(frozen=True)
class Rounding:
    harm: Harm
    rows: list[int]  # the first is a long number; a merge goes on with the others of its float


def _merges(cells: pl.DataFrame) -> Rounding | None:
    shared = cells.filter(pl.col("value").is_duplicated())
    shared = shared.filter(pl.col("long").any().over("value")).sort("long", descending=True)
    groups = shared.group_by("value", maintain_order=True).agg("row", "text")
    prints: list[int] = []
    for _, rows, texts in groups.iter_rows():
        by_number = {Decimal(text): row for text, row in reversed(list(zip(texts, rows)))}
        if len(by_number) == 1:
            continue
        if not all(map(is_printed_float, texts)):
            return Rounding(Harm.MERGED, sorted(by_number.values(), key=rows.index))
        prints += rows
    return Rounding(Harm.MERGED_PRINTS, prints) if prints else None


def find_rounding(values: pl.Series, digits: pl.Series) -> Rounding | None:
    """The worst that parsing did to a column, given its floats and its exact numbers as text."""
    tiny = (values.abs() < sys.float_info.min) & digits.str.contains("^[^eE]*[1-9]")
    long = ((digits.str.len_bytes() >= LONG) | tiny) & values.is_finite()
    if not long.any():
        return None
    cells = pl.DataFrame({"value": values, "text": digits, "long": long}).with_row_index("row")
    cells = cells.drop_nulls().filter(pl.col("text").is_first_distinct())
    lost = cells.filter(pl.col("long") & (pl.col("value") == 0) & tiny.gather(cells["row"]))
    if len(lost):
        return Rounding(Harm.SHORTENED, [lost["row"][0]])
    merged = _merges(cells)
    if merged and merged.harm is Harm.MERGED:
        return merged
    short = _are_short(cells["value"])
    candidates = cells.filter("long") if short else cells.filter("long").head(_SAMPLE)
    for row, text in candidates.select("row", "text").iter_rows():
        if not is_printed_float(text):
            return (
                Rounding(Harm.SHORTENED, [row]) if short else merged or Rounding(Harm.NONE, [row])
            )
    return merged


def rounding_refusal(place: str, number: str, other: str | None = None) -> ValueError:
    """`place` and `number` name a cell that a float would round, perhaps to equal another."""
    fate = f"round to {float(number)!r}" if other is None else f"not tell from {_shown(other)}"
    return ValueError(
        f"{place} holds {_shown(number)}, which a float would {fate}; "
        "round that column, subtract an offset from it, or leave it out."
    )


def _shown(number: str) -> str:
    return str(Decimal(number))[:60] if len(number.partition("e")[2]) < 6 else number[:60]
