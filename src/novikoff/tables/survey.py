"""Settles what each column is. Evidence adds up over blocks, so a stream gets the same answer."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import polars as pl

from novikoff._base.words import listing, quoted
from novikoff.checker import label_key
from novikoff.tables import dates, limits
from novikoff.tables.cells import as_labels, marks_of, parse_numbers, parse_truths, tidy
from novikoff.tables.schema import Column, ReadOptions, Schema
from novikoff.tables.sheet import Roles, Sheet

FEW_NUMBERS = limits.CLASSES  # a text column may hold so many levels that look like numbers
ID_NAME = re.compile(r"(^|[\W_])(id|index|row|key)$|(?-i:[a-z]I[dD]$)", re.IGNORECASE)


@dataclass
class Tally:
    """The evidence on one column."""

    counts: Counter[str] = field(default_factory=Counter)  # cells by what they could be
    levels: Counter[str] = field(default_factory=Counter)
    examples: dict[str, tuple[str, str]] = field(default_factory=dict)  # the first: place, cell

    def add(self, other: "Tally") -> None:
        self.counts.update(other.counts)
        if len(self.levels) <= limits.LEVELS:
            self.levels.update(other.levels)
        self.examples = {**other.examples, **self.examples}

    def note(self, what: str, mask: pl.Series, cells: "Cells") -> None:
        if found := cells.count(mask):
            self.counts[what] += found
            place = int(mask.arg_true()[0])
            where = cells.sheet.where(cells.rows[place], cells.values.name)
            self.examples[what] = where, cells.values[place]

    def count_levels(self, cells: "Cells") -> None:
        labels = pl.DataFrame(
            {"level": as_labels(cells.values, cells.sheet.spelling), "n": cells.times}
        )
        counted = labels.drop_nulls().group_by("level").sum()
        self.levels.update(dict(counted.head(limits.LEVELS + 1).iter_rows()))


@dataclass(frozen=True)
class Cells:
    """A column, with each value only once where values repeat much."""

    sheet: Sheet
    values: pl.Series
    rows: pl.Series  # where each first stands
    times: pl.Series

    @classmethod
    def of(cls, sheet: Sheet, name: str) -> "Cells":
        frame = sheet.frame[name].alias("value").to_frame().with_row_index("row")
        if frame["value"].head(1000).n_unique() < 200 < len(frame):
            frame = frame.group_by("value").agg(pl.col("row").min(), n=pl.len()).sort("row")
        else:
            frame = frame.with_columns(n=1)
        values = frame["value"].alias(name)
        return cls(
            sheet, tidy(values) if values.dtype == pl.String else values, frame["row"], frame["n"]
        )

    def count(self, mask: pl.Series) -> int:
        return int(self.times.filter(mask).sum())


def _tally_text(cells: Cells, tally: Tally) -> None:
    text = cells.values
    is_number = parse_numbers(text, cells.sheet.spelling).is_not_null()
    percent = text.str.ends_with("%")
    is_word = text.is_not_null() & ~is_number & (text != "?")
    tally.note("number", is_number, cells)
    tally.note("percent", is_number & percent, cells)
    tally.note("no percent", is_number & ~percent & (text != "0"), cells)
    tally.note("word", is_word, cells)
    if is_word.any():
        tally.note("truth", parse_truths(text).is_not_null(), cells)
        if text.filter(is_word).str.contains(r"[0-9][-/. ,]").any():
            readings = {order: dates.parse_dates(text, order) for order in dates.ORDERS}
            for order, seconds in readings.items():
                tally.note(order, seconds.is_not_null(), cells)
                tally.note("timed", seconds % 86400 != 0, cells)
                tally.note(f"not {order}", (is_word | is_number) & seconds.is_null(), cells)
            tally.note("two dates", readings["dmy"] != readings["mdy"], cells)
    if text.filter(is_number).head(10**5).n_unique() > FEW_NUMBERS:
        tally.counts["many numbers"] += 1
    else:
        tally.count_levels(cells)


def _tally(sheet: Sheet, name: str, roles: Roles) -> Tally:
    values, tally = sheet.frame[name], Tally()
    kind = values.dtype
    tally.counts["cells"] = len(values) - values.null_count()
    if kind.is_nested() or kind in (pl.Binary, pl.Object):
        raise ValueError(f"Column {quoted(name)} holds values of type {kind}; leave it out.")
    if name in roles.categorical or kind in (pl.Categorical, pl.Enum):
        tally.counts["forced"] = 1
        tally.count_levels(Cells.of(sheet, name))
    elif kind == pl.String:
        _tally_text(Cells.of(sheet, name), tally)
    elif name == roles.target:
        tally.count_levels(Cells.of(sheet, name))
    elif kind in (pl.Date, pl.Datetime):
        tally.counts.update(dict.fromkeys(["word", *dates.ORDERS], tally.counts["cells"]))
        tally.counts["timed"] = int((dates.native_seconds(values) % 86400 != 0).sum())
    else:
        tally.counts.update({"number": tally.counts["cells"], "many numbers": 1})
    if ID_NAME.search(name):
        tally.counts["distinct"] = values.drop_nulls().n_unique()
    return tally


def survey(sheet: Sheet, roles: Roles) -> dict[str, Tally]:
    return {name: _tally(sheet, name, roles) for name in roles.used}


def stray(place: str, cell: str, kind: str = "numbers") -> ValueError:
    if kind == "numbers" and len(marks := marks_of(cell)) == 1:
        return ValueError(
            f"{place} holds {quoted(cell)}, whose decimal mark is not that of the other numbers; "
            f"correct it, or give --decimal '{marks.pop()}'."
        )
    return ValueError(
        f"{place} holds {quoted(cell)} among {kind}; correct it, leave it empty if it is missing, "
        "or name the column in --categorical or --ignore."
    )


def _merged_levels(name: str, spellings: Counter[str], notes: list[str]) -> list[str]:
    """One spelling, the commonest, for the cells that mean one value."""
    groups: dict[Any, list[str]] = defaultdict(list)
    for level in sorted(spellings, key=lambda level: (-spellings[level], len(level), level)):
        groups[label_key(level)].append(level)
    merged = [" = ".join(map(quoted, group)) for group in groups.values() if len(group) > 1]
    if merged:
        notes.append(f"In column {quoted(name)}, read as one value: {listing(merged, 3)}.")
    by_letters = defaultdict(list)
    for key, group in groups.items():
        if isinstance(key, str) and (letters := key.strip(" .,;:!'\"")):
            by_letters[" ".join(letters.split())].append(quoted(group[0]))
    if alike := [" and ".join(group) for group in by_letters.values() if len(group) > 1]:
        notes.append(f"In column {quoted(name)}, {alike[0]} look alike but are kept apart.")
    order = sorted(groups, key=lambda key: (not isinstance(key, Decimal), key))
    return [groups[key][0] for key in order]


def _date_column(name: str, tally: Tally, order: str | None) -> Column:
    counts = tally.counts
    best = order or max(dates.ORDERS, key=counts.__getitem__)
    if counts[f"not {best}"]:
        raise stray(*tally.examples[f"not {best}"], "dates")
    if order is None and counts["two dates"] and counts["dmy"] == counts["mdy"]:
        place, cell = tally.examples["two dates"]
        raise ValueError(
            f"{place} holds {quoted(cell)}, which is ambiguous: it could give the day or the "
            "month first; say which with --date-order dmy or --date-order mdy."
        )
    known = order or (best if counts["dmy"] != counts["mdy"] else None)
    return Column(name, "datetime" if counts["timed"] else "date", date_order=known)


def _is_numeric(tally: Tally) -> bool:
    counts = tally.counts
    if counts["forced"] or not counts["number"]:
        return False
    numeric_levels = sum(bool(marks_of(level)) for level in tally.levels) if counts["word"] else 0
    varied = numeric_levels > max(3, len(tally.levels) - numeric_levels)
    return counts["number"] >= counts["word"] or bool(counts["many numbers"]) or varied


def _column(name: str, tally: Tally, options: ReadOptions, notes: list[str]) -> Column:
    counts = tally.counts
    if 2 * max(counts["dmy"], counts["mdy"]) > counts["word"] + counts["number"]:
        return _date_column(name, tally, options.date_order)
    if counts["word"] and counts["truth"] == counts["word"] and not counts["number"]:
        return Column(name)
    if _is_numeric(tally) or not tally.levels:
        if counts["word"]:
            raise stray(*tally.examples["word"])
        if counts["percent"] and counts["percent"] < counts["number"]:
            _check_percents(tally)
        if counts["distinct"] == counts["cells"] > 5:
            notes.append(_identifier_note(name, "can make data separable by accident"))
        return Column(name)
    under_either_mark = sum(n for level, n in tally.levels.items() if marks_of(level))
    if 2 * under_either_mark > counts["word"] > 2 * counts["number"]:
        raise stray(*tally.examples["word"])
    if len(tally.levels) > limits.LEVELS:
        raise ValueError(
            f"Column {quoted(name)} has more than {limits.LEVELS:,} different texts, the limit; "
            "if it holds identifiers, leave it out with --ignore."
        )
    levels = _merged_levels(name, tally.levels, notes)
    if len(levels) > max(4, 0.95 * tally.levels.total()):
        notes.append(_identifier_note(name, "make any data separable"))
    return Column(name, "category", tuple(levels))


def _check_percents(tally: Tally) -> None:
    if "no percent" in tally.examples:
        place, cell = tally.examples["no percent"]
        raise ValueError(
            f"{place} holds {quoted(cell)} among percentages, which is ambiguous; "
            "give every value of the column a percent sign, or none."
        )


def _identifier_note(name: str, harm: str) -> str:
    return (
        f"Column {quoted(name)} looks like identifiers, which {harm}; "
        f"leave it out with --ignore {quoted(name)}."
    )


def _classes(name: str, tally: Tally, notes: list[str]) -> list[str]:
    counts = tally.counts
    if _is_numeric(tally):
        if counts["word"] and counts["number"] > 10 * counts["word"]:
            raise stray(*tally.examples["word"], "numeric labels")
        tally.levels.pop("?", None)
    classes = _merged_levels(name, tally.levels, notes)
    measured = len(classes) > 20 and any(re.fullmatch(r"-?\d*\.\d*[1-9]\d*", c) for c in classes)
    if len(classes) > limits.CLASSES or measured or counts["many numbers"]:
        raise ValueError(
            f"Column {quoted(name)} has too many different values to be class labels; "
            "name the column of classes with --target."
        )
    if all(isinstance(label_key(label), Decimal) for label in classes):
        return classes
    # As NumPy would order them, unless the file's letter case cannot be trusted.
    return sorted(classes) if len(classes) == len(tally.levels) else classes


def settle(
    tallies: dict[str, Tally], roles: Roles, options: ReadOptions
) -> tuple[Schema, list[str]]:
    """The coding of the whole input, and notes for the user."""
    notes: list[str] = []
    columns = tuple(_column(name, tallies[name], options, notes) for name in roles.features)
    classes = _classes(roles.target, tallies[roles.target], notes) if roles.target else []
    width = sum(column.width for column in columns)
    return Schema(width, tuple(classes), columns, roles.target, options.spelling()), notes
