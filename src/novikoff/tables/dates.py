"""Dates and times, as seconds since 1970 in UTC."""

import polars as pl

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_NAME = r"(?<m>[a-z]{3})[a-z]{0,6}\.?"
_DAY, _YEAR = r"(?<d>[0-9]{1,2})(?:st|nd|rd|th)?", r"(?<y>[0-9]{4}|[0-9]{2})"
_MONTH = r"(?<m>[0-9]{1,2})"
_TIME = (
    r"(?:(?:t|,? +)(?<H>[01]?[0-9]|2[0-3]):(?<M>[0-5][0-9])(?::(?<S>[0-5][0-9](?:\.[0-9]+)?))?"
    r" ?(?<half>[ap]m)? ?(?:z|utc|(?<sign>[+-])(?<zH>[0-9]{2}):?(?<zM>[0-9]{2})?)?)?$"
)
_CLEAR = [
    rf"(?<y>[0-9]{{4}})[-/.]{_MONTH}[-/.]{_DAY}",
    rf"{_DAY}\.{_MONTH}\.(?<y>[0-9]{{4}})",
    rf"{_DAY}\.?[- /]{_NAME},?[- /]{_YEAR}",
    rf"{_NAME} {_DAY},? {_YEAR}",
]
ORDERS = {"dmy": rf"{_DAY}[-/]{_MONTH}[-/]{_YEAR}", "mdy": rf"{_MONTH}[-/]{_DAY}[-/]{_YEAR}"}


def _seconds(text: pl.Series, pattern: str) -> pl.Series:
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
    micros = (pl.col("S").cast(pl.Float64).fill_null(0) * 1e6).round().cast(pl.Int64)
    return from_micros(parts.select(minutes * 60_000_000 + micros).to_series())


def from_micros(micros: pl.Series) -> pl.Series:
    # NumPy divides; polars would multiply by a rounded reciprocal.
    return pl.Series(micros.cast(pl.Float64).to_numpy() / 1e6, nan_to_null=True)


def parse_dates(text: pl.Series, order: str) -> pl.Series:
    """Null where a cell is no date. `order` says how to read 01/02/2024."""
    text = text.str.to_lowercase()
    seconds = pl.Series([None] * len(text), dtype=pl.Float64)
    for pattern in [*_CLEAR, ORDERS[order]]:
        if text.str.contains(f"^{pattern}{_TIME}").any():
            seconds = seconds.fill_null(_seconds(text, pattern))
    return seconds


def native_seconds(values: pl.Series) -> pl.Series:
    """For a column that already has a date type."""
    return from_micros(values.dt.epoch("us"))
