"""Dates and times, as seconds since 1970 in UTC."""

from dataclasses import dataclass

import numpy as np
import polars as pl

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_NAME = r"(?<m>[a-z]{3})[a-z]{0,6}\.?"
_DAY, _YEAR = r"(?<d>[0-9]{1,2})(?:st|nd|rd|th)?", r"(?<y>[0-9]{4}|[0-9]{2})"
_MONTH = r"(?<m>[0-9]{1,2})"
_TIME = (
    r"(?:(?:t|,? +)(?<H>[01]?[0-9]|2[0-3]):(?<M>[0-5][0-9])"
    r"(?::(?<S>[0-5][0-9])(?:\.(?<F>[0-9]+))?)?"
    r" ?(?<half>[ap]m)? ?(?:z|utc|(?<sign>[+-])(?<zH>[0-9]{2}):?(?<zM>[0-9]{2})?)?)?$"
)
_CLEAR = [
    rf"(?<y>[0-9]{{4}})[-/.]{_MONTH}[-/.]{_DAY}",
    rf"{_DAY}\.{_MONTH}\.(?<y>[0-9]{{4}})",
    rf"{_DAY}\.?[- /]{_NAME},?[- /]{_YEAR}",
    rf"{_NAME} {_DAY},? {_YEAR}",
]
ORDERS = {"dmy": rf"{_DAY}[-/]{_MONTH}[-/]{_YEAR}", "mdy": rf"{_MONTH}[-/]{_DAY}[-/]{_YEAR}"}


_MICROS_PER_UNIT = {"ms": 1000, "us": 1}


@dataclass(frozen=True)
class Times:
    """Instants or durations, exactly."""

    micros: pl.Series  # Int64, rounded down; null where there is no time
    finer: pl.Series  # the digits past the microseconds, with no trailing zeros

    @classmethod
    def of(cls, values: pl.Series) -> "Times":
        """For a column of dates, datetimes, durations or times of day."""
        if values.dtype == pl.Date:
            values = values.cast(pl.Datetime("us"))
        unit, ticks = getattr(values.dtype, "time_unit", "ns"), values.to_physical()
        if unit != "ns":
            return cls(ticks * _MICROS_PER_UNIT[unit], pl.repeat("", len(ticks), eager=True))
        finer = (ticks % 1000).cast(pl.String).str.zfill(3).str.strip_chars_end("0")
        return cls(ticks // 1000, finer.fill_null(""))

    def to_micros(self, nearest: bool) -> "Times":
        """Without the finer digits: rounded to the nearest, or else down."""
        micros = self.micros + (self.finer >= "5").cast(pl.Int64) if nearest else self.micros
        return Times(micros, pl.repeat("", len(micros), eager=True))

    @property
    def fit_floats(self) -> bool:
        """Whether floats keep them all apart, as they do microseconds within 2³³ seconds."""
        far = (self.micros.abs() > 2**33 * 10**6) & (self.micros % 1000 != 0)
        return not (far.any() or (self.finer != "").any())

    def digits(self) -> pl.Series:
        """The exact seconds, as text."""
        decimals = self.finer.str.len_bytes().max()
        assert isinstance(decimals, int)
        cells = [
            None if micros is None else f"{micros * 10**decimals + int(finer or 0)}e-{6 + decimals}"
            for micros, finer in zip(self.micros, self.finer.str.pad_end(decimals, "0"))
        ]
        return pl.Series(cells, dtype=pl.String)

    def seconds(self) -> pl.Series:
        """The nearest floats."""
        if not self.fit_floats:
            return self.digits().cast(pl.Float64)
        # NumPy divides; polars would multiply by a rounded reciprocal.
        return pl.Series(
            self.micros.cast(pl.Float64).to_numpy() / np.float64(1e6), nan_to_null=True
        )

    def have_a_time_of_day(self) -> pl.Series:
        return (self.micros % (86_400 * 10**6) != 0) | (self.finer != "")


def _parse(text: pl.Series, pattern: str) -> Times:
    parts = text.str.extract_groups(f"^{pattern}{_TIME}").struct.unnest()

    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Int64, strict=False)

    months = {name: str(k + 1) for k, name in enumerate(_MONTHS)}
    year = number("y")
    year = pl.when(year < 69).then(year + 2000).when(year < 100).then(year + 1900).otherwise(year)
    date = pl.concat_str(year, pl.col("m").replace(months), pl.col("d"), separator="-")
    days = date.str.to_date("%Y-%m-%d", strict=False).cast(pl.Int64)
    hour = number("H").fill_null(0)
    half = pl.col("half")
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
    zone = number("zH").fill_null(0) * 60 + number("zM").fill_null(0)
    minutes = (days * 24 + hour) * 60 + number("M").fill_null(0)
    minutes -= pl.when(pl.col("sign") == "-").then(-zone).otherwise(zone)
    seconds = minutes * 60 + number("S").fill_null(0)
    fraction = pl.col("F").fill_null("").str.pad_end(6, "0")
    found = parts.select(
        micros=seconds * 10**6 + fraction.str.head(6).cast(pl.Int64),
        finer=fraction.str.slice(6, 24).str.strip_chars_end("0"),
    )
    return Times(found["micros"], found["finer"])


def parse_dates(text: pl.Series, order: str) -> Times:
    """Null where a cell is no date. `order` says how to read 01/02/2024."""
    text = text.str.to_lowercase()
    micros = pl.Series(dtype=pl.Int64).extend_constant(None, len(text))
    finer = pl.repeat("", len(text), eager=True)
    for pattern in [*_CLEAR, ORDERS[order]]:
        if text.str.contains(f"^{pattern}{_TIME}").any():
            more = _parse(text, pattern)
            finer = finer.zip_with(micros.is_not_null(), more.finer)
            micros = micros.fill_null(more.micros)
    return Times(micros, finer)
