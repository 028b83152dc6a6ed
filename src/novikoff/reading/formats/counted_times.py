"""Columns of times, from the counts of days, seconds or microseconds that files store."""

import datetime
from dataclasses import dataclass

import polars as pl

from novikoff.reading.formats.dates import Times
from novikoff.reading.formats.sheet import TypedColumn

# In microseconds.
MILLISECOND, SECOND, DAY = 10**3, 10**6, 86_400 * 10**6
FARTHEST = 200_000 * 365 * DAY
FARTHEST_NANOSECONDS = 2**63 // 1000 - 1

TOO_FAR = "a time of over 200,000 years"
UNIX_EPOCH = datetime.datetime(1970, 1, 1)


def micros_in(span: datetime.timedelta) -> int:
    return span // datetime.timedelta(microseconds=1)


@dataclass(frozen=True)
class Count:
    """What a stored number counts."""

    unit: int
    since: datetime.datetime | None  # None for a duration

    def column(self, stored: pl.Series) -> TypedColumn:
        name, counts = stored.name, stored.cast(pl.Float64).fill_nan(None)
        if (counts.abs() > FARTHEST / self.unit).any():
            return TypedColumn.refused(name, len(counts), TOO_FAR)
        # In two parts, since a float cannot hold so many microseconds.
        whole = counts.floor()
        rest = ((counts - whole) * self.unit).round()
        micros = whole.cast(pl.Int64) * self.unit + rest.cast(pl.Int64)
        if micros.n_unique() < counts.n_unique():
            return TypedColumn.refused(name, len(counts), "times less than a microsecond apart")
        if self.since is None:
            return TypedColumn(micros.cast(pl.Duration("us")))
        return TypedColumn((micros + micros_in(self.since - UNIX_EPOCH)).cast(pl.Datetime("us")))


def instants(name: str, micros: pl.Series, nanos: pl.Series) -> TypedColumn:
    """From microseconds since 1970, and the nanoseconds past each."""
    if not (nanos != 0).any():
        return TypedColumn(micros.cast(pl.Datetime("us")).alias(name))
    if (micros.abs() > FARTHEST_NANOSECONDS).any():
        holds = "both nanoseconds and a time outside the years 1678 to 2261"
        return TypedColumn.refused(name, len(micros), holds)
    return TypedColumn((micros * 1000 + nanos).cast(pl.Datetime("ns")).alias(name))


def parsed_instants(name: str, times: Times) -> TypedColumn:
    if (times.finer.str.len_bytes() > 3).any():
        return TypedColumn.refused(name, len(times.micros), "times finer than nanoseconds")
    return instants(name, times.micros, times.finer.str.pad_end(3, "0").cast(pl.Int64))
