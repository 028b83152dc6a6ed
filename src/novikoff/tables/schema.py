"""What a table's columns are, and how they were coded."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Context, Decimal
from functools import cached_property
from typing import Any, Protocol

from novikoff._base.types import Array, Matrix
from novikoff._base.words import listing, quoted
from novikoff.checker import label_key

KINDS = ("number", "category", "date", "datetime")


class OtherData(ValueError):
    """The table does not fit the coding that it was to be read with."""


@dataclass(frozen=True)
class ReadOptions:
    target: str | None = None
    features: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    missing: str | None = None  # "drop", or else an error
    separator: str | None = None
    decimal: str | None = None
    header: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    date_order: str | None = None

    def spelling(self) -> dict[str, str]:
        """The options that were given about how to read the file itself."""
        return {name: value for name in SPELLING if (value := getattr(self, name))}


SPELLING = ("missing", "separator", "decimal", "header", "encoding", "sheet", "date_order")


@dataclass(frozen=True)
class Column:
    name: str
    kind: str = "number"  # a date counts days since 1970, and a datetime seconds
    levels: tuple[str, ...] = ()  # of a category; each becomes one 0/1 column
    date_order: str | None = None

    @property
    def width(self) -> int:
        return len(self.levels) if self.kind == "category" else 1

    def to_json(self) -> dict[str, Any]:
        extra = {"levels": list(self.levels), "date_order": self.date_order}
        return {"name": self.name, "kind": self.kind, **{k: v for k, v in extra.items() if v}}

    @classmethod
    def from_json(cls, entry: dict[str, Any]) -> "Column":
        order = entry.get("date_order")
        if entry["kind"] not in KINDS or order not in (None, "dmy", "mdy"):
            raise ValueError("a column is of an unknown kind")
        levels = tuple(map(_text, entry.get("levels", ())))
        return cls(_text(entry["name"]), entry["kind"], levels, order)


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError("a name is not text")
    return value


def plain_label(label: Any) -> str:
    """A label as text, with one spelling for each number."""
    key = label_key(str(label))
    if isinstance(key, Decimal) and abs(key.adjusted()) < 30:
        return f"{key.normalize(Context(prec=999)):f}" if key else "0"
    return str(label)


@dataclass(frozen=True)
class Schema:
    n_features: int  # after coding
    classes: tuple[Any, ...]  # in order, as the data spells them
    columns: tuple[Column, ...] | None = None  # None where they have no names
    target: str | None = None
    read: dict[str, str] = field(default_factory=dict)
    first_index: int = 0  # what the data calls its first unnamed column
    from_formula: bool = False

    @cached_property
    def class_names(self) -> list[str]:
        names = [plain_label(label) for label in self.classes]
        return names if len(set(names)) == len(names) else [str(c) for c in self.classes]

    @cached_property
    def _feature_names(self) -> list[str]:
        return [
            name
            for c in self.columns or ()
            for name in ([f"{c.name}={plain_label(level)}" for level in c.levels] or [c.name])
        ]

    def feature_name(self, j: int) -> str:
        return self._feature_names[j] if self.columns else f"x{j + self.first_index}"

    def class_code(self, label: Any) -> int | None:
        names = self.class_names
        if str(label) in names:
            return names.index(str(label))
        key = label_key(str(label))
        return next((k for k, name in enumerate(names) if label_key(name) == key), None)

    def to_json(self) -> dict[str, Any]:
        return {
            "target": self.target,
            "classes": self.class_names,
            "columns": self.columns and [column.to_json() for column in self.columns],
            "first_index": self.first_index,
            "read": self.read,
            **({"from_formula": True} if self.from_formula else {}),
        }

    @classmethod
    def from_json(cls, entry: dict[str, Any], n_features: int) -> "Schema":
        columns = tuple(map(Column.from_json, entry["columns"])) if entry["columns"] else None
        if columns and sum(column.width for column in columns) != n_features:
            raise ValueError("its columns do not add up")
        return cls(
            n_features,
            tuple(map(_text, entry["classes"])),
            columns,
            None if entry["target"] is None else _text(entry["target"]),
            {k: _text(v) for k, v in entry["read"].items() if k in SPELLING},
            int(entry["first_index"] == 1),
            bool(entry.get("from_formula")),
        )


@dataclass(frozen=True)
class Table:
    X: Matrix
    codes: Array  # each row's place in schema.classes
    schema: Schema
    binary: Array | bool = False  # the columns that came as float32
    positions: Array | None = None  # of the rows in the input, if some were left out
    lines: Array | None = None  # of the rows in the file
    left_out: tuple[str, ...] = ()  # what was not used, in words
    notes: tuple[str, ...] = ()
    n_dropped: int = 0  # rows with missing values

    def position(self, row: int) -> int:
        return row if self.positions is None else int(self.positions[row])

    def place(self, row: int) -> str:
        return "" if self.lines is None else f"line {self.lines[row]}"

    def line(self, row: int) -> int | None:
        return None if self.lines is None else int(self.lines[row])


class Places(Protocol):
    """Where the rows that were used stand in the input."""

    @property
    def schema(self) -> Schema: ...

    def position(self, row: int) -> int: ...

    def place(self, row: int) -> str: ...


def match_name(wanted: str, names: Sequence[str]) -> str | None:
    """The name as given, or the only one that differs by letter case or outer spaces."""
    if wanted in names:
        return wanted
    close = [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
    return close[0] if len(close) == 1 else None


def find_name(wanted: str, names: Sequence[str]) -> str:
    found = match_name(wanted, names)
    if found is None:
        known = listing(map(quoted, names), most=60)
        raise ValueError(f"There is no column {quoted(wanted)}; choose from {known}.")
    return found
