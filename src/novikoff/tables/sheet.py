"""Named columns of cells, before their kinds are settled."""

from dataclasses import dataclass, field, replace

import polars as pl

from novikoff._base.types import Array
from novikoff._base.words import listing, quoted
from novikoff.tables import limits
from novikoff.tables.cells import Spelling
from novikoff.tables.schema import OtherData, ReadOptions, Schema, find_name, match_name

INDEX_NAMES = ("", "Unnamed: 0", "__index_level_0__", "rownames")


@dataclass(frozen=True)
class Sheet:
    frame: pl.DataFrame
    lines: Array | None = None  # of the rows in the file
    first_row: int = 1  # what its first row is called: 1 in a file, 0 in a frame
    spelling: Spelling = field(default_factory=Spelling)
    left_out: tuple[str, ...] = ()
    part: str = ""  # the file's name, if the input has several
    in_python: bool = False  # whether it is a caller's frame, to which no option applies

    def where(self, row: int, column: str) -> str:
        places = [self.part] if self.part else []
        if self.lines is not None:
            places.append(f"line {self.lines[row]}")
        aside = f" ({', '.join(places)})" if places else ""
        return f"Row {self.first_row + row}{aside}, column {quoted(column)},"

    def rows(self, start: int, length: int) -> "Sheet":
        lines = None if self.lines is None else self.lines[start : start + length]
        frame = self.frame.slice(start, length)
        return replace(self, frame=frame, lines=lines, first_row=self.first_row + start)

    def filtered(self, keep: Array) -> "Sheet":
        if keep.all():
            return self
        lines = None if self.lines is None else self.lines[keep]
        return replace(self, frame=self.frame.filter(pl.Series(keep)), lines=lines)


def check_names(names: list[str]) -> None:
    if len(names) > limits.COLUMNS:
        raise ValueError(
            f"The table has {len(names):,} columns, over the limit of {limits.COLUMNS:,}; "
            "save it as LIBSVM or npz."
        )
    seen: set[str] = set()
    for name in names:
        if name in seen:
            raise ValueError(f"Two columns are named {quoted(name)}; rename one.")
        seen.add(name)


def _names(wanted: tuple[str, ...], names: list[str]) -> list[str]:
    """Each entry is a column's name, or several with commas between."""
    parts = [p for w in wanted for p in ([w] if match_name(w, names) else w.split(","))]
    return list(dict.fromkeys(find_name(part, names) for part in parts))


@dataclass(frozen=True)
class Roles:
    target: str | None
    features: list[str]
    categorical: set[str]
    left_out: tuple[str, ...] = ()

    @property
    def used(self) -> list[str]:
        return self.features if self.target is None else [*self.features, self.target]


def assign_roles(names: list[str], options: ReadOptions, labelled: bool = True) -> Roles:
    if labelled and options.target is None:
        known = listing(map(quoted, names), most=60)
        raise ValueError(f"Name the column of labels with --target; choose from {known}.")
    target = find_name(options.target, names) if labelled and options.target else None
    if labelled and target is None:
        find_name("", names)
    chosen, ignored = _names(options.features, names), set(_names(options.ignore, names))
    if target in chosen:
        raise ValueError(f"Column {quoted(target)} is the target; take it out of --features.")
    features = [name for name in chosen or names if name != target and name not in ignored]
    kept = {*features, target}
    unused = [name for name in names if name not in kept]
    left_out = (f"column{'s' * (len(unused) > 1)} {listing(map(quoted, unused), 4)}",)
    return Roles(target, features, set(_names(options.categorical, names)), left_out[: len(unused)])


def columns_like(names: list[str], like: Schema) -> list[str]:
    """The columns of an earlier table, matched by name."""
    assert like.columns is not None
    present = set(names)
    found = [c.name if c.name in present else match_name(c.name, names) for c in like.columns]
    if lacking := [column.name for column, name in zip(like.columns, found) if name is None]:
        raise OtherData(
            f"The data lacks {listing(map(quoted, lacking))}; "
            f"it has {listing(map(quoted, names), most=60)}."
        )
    return [name for name in found if name is not None]
