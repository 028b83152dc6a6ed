"""What a table's columns are, and how they were coded."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Context, Decimal
from functools import cached_property
from typing import Any, Protocol, TypeAlias

from novikoff.checker import Spellings, label_key
from novikoff.core.errors import Refusal
from novikoff.core.notes import Guesses, Reading
from novikoff.core.types import Array, Matrix
from novikoff.core.words import shortened
from novikoff.migrations import PRESENT_RULES, RULES, Rules

KINDS = ("number", "category", "date", "datetime", "text")
Choice: TypeAlias = str | bool | list[str]
LAYOUT_CHOICES = ("separator", "quote", "decimal", "header", "encoding", "sheet")
TEXT_CHOICES = ("missing", *LAYOUT_CHOICES, "date_order")


class OtherData(Refusal):
    """The table does not fit the coding that it was to be read with."""


@dataclass(frozen=True, repr=False)
class Ngrams:
    """A column of text's n-grams: an entry for the words, and one for the characters."""

    terms: tuple[tuple[str, ...], ...]
    rarities: tuple[tuple[int, ...], ...]

    def __len__(self) -> int:
        return sum(map(len, self.terms))

    @property
    def names(self) -> list[str]:
        words, characters = self.terms
        return [*words, *(f"[{term}]" for term in characters)]

    @cached_property
    def columns(self) -> tuple[dict[str, int], dict[str, int]]:
        """Of the words' n-grams, and of the characters'."""
        words, characters = self.terms
        places = range(len(self))
        return dict(zip(words, places)), dict(zip(characters, places[len(words) :]))

    def to_json(self) -> dict[str, Any]:
        return {"terms": self.terms, "rarities": self.rarities}

    @classmethod
    def from_json(cls, entry: dict[str, Any]) -> "Ngrams":
        terms = tuple(tuple(map(str, part)) for part in entry["terms"])
        rarities = tuple(tuple(map(int, part)) for part in entry["rarities"])
        sizes = [len(set(part)) for part in terms]
        if len(terms) != 2 or not sizes == list(map(len, terms)) == list(map(len, rarities)):
            raise ValueError("its n-grams do not fit together")
        if not all(0 < rarity < 2**12 for part in rarities for rarity in part):
            raise ValueError("an n-gram's weight is out of range")
        return cls(terms, rarities)


@dataclass(frozen=True)
class Fill:
    """What a model makes of a column's gaps. A proof has none, and no certificate can hold one."""

    value: float  # the median; 0 for levels and n-grams, of which a gap sets none
    flagged: bool  # whether a 0/1 column marks them, as it does if training met some

    @classmethod
    def from_json(cls, entry: dict[str, Any]) -> "Fill":
        value, flagged = entry["value"], entry["flagged"]
        if not (isinstance(value, float) and math.isfinite(value) and isinstance(flagged, bool)):
            raise ValueError("what fills a column's gaps is out of range")
        return cls(value, flagged)


@dataclass(frozen=True)
class Column:
    name: str
    kind: str = "number"  # a date counts days since 1970, and a datetime seconds
    levels: tuple[str, ...] = ()  # of a category; each becomes one 0/1 column
    date_order: str | None = None
    n_ngrams: int = 0  # of a text
    ngrams: Ngrams | None = None  # a model stores these, and `verify` finds them again
    fill: Fill | None = None
    role: str | None = None  # "stratum", "start" or "stop", of a regression's column with no weight

    @property
    def n_values(self) -> int:
        """Its coded columns, but for the flag, which follows them."""
        return {"category": len(self.levels), "text": self.n_ngrams}.get(self.kind, 1)

    @property
    def has_flag(self) -> bool:
        return self.fill is not None and self.fill.flagged

    @property
    def width(self) -> int:
        return self.n_values + self.has_flag

    @property
    def is_one_number(self) -> bool:
        return self.kind not in ("category", "text")

    def to_json(self) -> dict[str, Any]:
        extra = {
            "levels": list(self.levels),
            "date_order": self.date_order,
            "ngrams": self.n_ngrams,
            "role": self.role,
        }
        return {"name": self.name, "kind": self.kind, **{k: v for k, v in extra.items() if v}}

    @classmethod
    def from_json(cls, entry: dict[str, Any]) -> "Column":
        order = entry.get("date_order")
        if entry["kind"] not in KINDS or order not in (None, "dmy", "mdy"):
            raise ValueError("a column is of an unknown kind")
        levels = tuple(map(_text, entry.get("levels", ())))
        if levels and entry["kind"] != "category":
            raise ValueError("only a category has levels")
        n_ngrams = operator.index(entry.get("ngrams", 0))
        if n_ngrams < 0:
            raise ValueError("a count is out of range")
        return cls(_text(entry["name"]), entry["kind"], levels, order, n_ngrams)


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError("a name is not text")
    return value


def _stored_choices(entry: dict[str, Any], rules: Rules) -> dict[str, Choice]:
    choices: dict[str, Choice] = {k: _text(v) for k, v in entry.items() if k in TEXT_CHOICES}
    if choices.get("missing") == "impute":
        raise ValueError("its reading is of an unknown kind")
    if rules.lacks_spelling_choices:
        return choices
    if "na_values" in entry:
        choices["na_values"] = list(map(_text, entry["na_values"]))
    if entry.get("case_sensitive"):
        choices["case_sensitive"] = True
    return choices


def plain_label(label: object) -> str:
    """A label as text, with one spelling for each number."""
    key = label_key(str(label))
    if isinstance(key, Decimal) and abs(key.adjusted()) < 30:
        return f"{key.normalize(Context(prec=999)):f}" if key else "0"
    return str(label)


def plain_labels(labels: Sequence[object]) -> list[str]:
    """Likewise, unless two would then be the same."""
    names = [plain_label(label) for label in labels]
    return names if len(set(names)) == len(names) else [str(label) for label in labels]


@dataclass(frozen=True)
class Schema:
    n_features: int  # after coding
    classes: tuple[Any, ...]  # in order, as the data spells them
    columns: tuple[Column, ...] | None = None  # None where they have no names
    target: str | None = None
    read: dict[str, Choice] = field(default_factory=dict)
    first_index: int = 0  # what the data calls its first unnamed column
    from_formula: bool = False
    rules: Rules = PRESENT_RULES  # which made this coding
    guesses: Guesses = Guesses()  # a model stores these, and `verify` makes them again

    @property
    def case_sensitive(self) -> bool:
        return bool(self.read.get("case_sensitive"))

    @property
    def imputes(self) -> bool:
        return any(column.fill for column in self.columns or ())

    @property
    def n_flags(self) -> int:
        return sum(column.has_flag for column in self.columns or ())

    @property
    def is_all_text(self) -> bool:
        return {column.kind for column in self.columns or ()} == {"text"}

    @cached_property
    def class_names(self) -> list[str]:
        return plain_labels(self.classes)

    def short_class_names(self, most: int) -> list[str]:
        """Of at most so many characters, and still distinct."""
        names = self.class_names
        return names if max(map(len, names), default=0) <= most else shortened(names, most)

    @cached_property
    def _feature_names(self) -> list[str]:
        names: list[str] = []
        for column in self.columns or ():
            if column.kind == "category":
                names += [f"{column.name}={level}" for level in plain_labels(column.levels)]
            elif column.kind == "text":
                terms = column.ngrams.names if column.ngrams else range(column.n_ngrams)
                names += [f"{column.name}: {term}" for term in terms]
            else:
                names.append(column.name)
            if column.has_flag:
                names.append(f"{column.name} is missing")
        return names

    def feature_name(self, j: int) -> str:
        return self._feature_names[j] if self.columns else f"x{j + self.first_index}"

    def class_code(self, label: object) -> int | None:
        """For a label that someone typed, so its letter case matters only where it must."""
        return Spellings(self.class_names, case_sensitive=False).find(str(label))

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
    def from_json(cls, entry: dict[str, Any], n_features: int, version: int) -> "Schema":
        columns = tuple(map(Column.from_json, entry["columns"])) if entry["columns"] else None
        if columns and sum(column.width for column in columns) != n_features:
            raise ValueError("its columns do not add up")
        return cls(
            n_features,
            tuple(map(_text, entry["classes"])),
            columns,
            None if entry["target"] is None else _text(entry["target"]),
            _stored_choices(entry["read"], RULES[version]),
            int(entry["first_index"] == 1),
            bool(entry.get("from_formula")),
            RULES[version],
        )


@dataclass(frozen=True)
class Table:
    X: Matrix
    codes: Array  # each row's place in schema.classes
    schema: Schema
    binary: Array | bool = False  # the columns that came as float32
    positions: Array | None = None  # of the rows in the input, if some were left out
    lines: Array | None = None  # of the rows in the file
    reading: Reading = Reading()

    def position(self, row: int) -> int:
        return row if self.positions is None else int(self.positions[row])

    def location(self, row: int) -> str:
        if files := self.reading.layout.files:
            return files[self.position(row)]
        return "" if self.lines is None else f"line {self.lines[row]}"

    def line(self, row: int) -> int | None:
        return None if self.lines is None else int(self.lines[row])


class Locator(Protocol):
    """Where the rows that were used stand in the input."""

    @property
    def schema(self) -> Schema: ...

    def position(self, row: int) -> int: ...

    def location(self, row: int) -> str: ...
