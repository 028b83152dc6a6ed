"""Applies a settled coding to a sheet."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from novikoff._base.types import Array, Matrix
from novikoff._base.words import count, listing, quoted
from novikoff.checker import label_key
from novikoff.tables import dates
from novikoff.tables.arrays import first_inexact, inexact_integer
from novikoff.tables.cells import as_labels, parse_numbers, parse_truths, tidy
from novikoff.tables.schema import Column, OtherData, ReadOptions, Schema, Table, match_name
from novikoff.tables.sheet import Roles, Sheet, assign_roles, columns_like
from novikoff.tables.survey import settle, stray, survey

MISSING, UNSEEN = -1, -2
MOST_DENSE_LEVELS = 1024


def _first(mask: pl.Series) -> int | None:
    return int(mask.arg_true()[0]) if mask.any() else None


def _from_text(sheet: Sheet, text: pl.Series, column: Column, options: ReadOptions) -> pl.Series:
    name, given = text.name, text.is_not_null() & (text != "?")
    if column.kind != "number":
        order = options.date_order or column.date_order
        values = dates.parse_dates(text, order or "dmy")
        if order is None:
            other = dates.parse_dates(text, "mdy")
            values = other if other.count() > values.count() else values
            row = _first(values != other)
            if row is not None and other.count() == dates.parse_dates(text, "dmy").count():
                raise ValueError(
                    f"{sheet.where(row, name)} holds the ambiguous date {quoted(text[row])}; "
                    "give --date-order dmy or --date-order mdy."
                )
    else:
        values = parse_numbers(text, sheet.spelling)
        if (given & values.is_null()).any():
            values = values.fill_null(parse_truths(text))
    if (row := _first(given & values.is_null())) is not None:
        raise stray(sheet.where(row, name), text[row], f"{column.kind}s")
    if (row := _first(values.is_nan())) is not None:
        raise ValueError(
            f"{sheet.where(row, name)} holds {quoted(text[row])}, which is ambiguous: its mark "
            "could group thousands or begin decimals; give --decimal '.' or --decimal ','."
        )
    for row in ((values.abs() >= 2.0**53) & values.is_finite()).arg_true():
        digits = "".join(filter(str.isdigit, text[row]))
        whole = sheet.spelling.mark or "."
        if not {whole, "e", "E", "%"} & set(text[row]) and int(digits) != abs(values[row]):
            raise inexact_integer(text[row], sheet.where(row, name))
    return values


def _numbers(sheet: Sheet, name: str, column: Column, options: ReadOptions) -> pl.Series:
    """A column that is not yet Float64, with null where a value is missing."""
    values = sheet.frame[name]
    kind = values.dtype
    if kind in (pl.String, pl.Categorical, pl.Enum, pl.Decimal):
        values = _from_text(sheet, tidy(values.cast(pl.String)), column, options)
    elif kind in (pl.Date, pl.Datetime):
        values = dates.native_seconds(values)
    elif kind in (pl.Duration, pl.Time):
        nanos = values.cast(pl.Int64) if kind == pl.Time else values.dt.total_nanoseconds()
        values = dates.from_micros(nanos // 1000)
    elif kind.is_integer() and (row := first_inexact(values.fill_null(0).to_numpy())) is not None:
        raise inexact_integer(values[row], sheet.where(row, name))
    if column.kind == "date":
        values = pl.Series(values.cast(pl.Float64).to_numpy() / 86400)
    return values.cast(pl.Float64).alias(name)


def _level_codes(sheet: Sheet, name: str, levels: tuple[str, ...]) -> tuple[Array, list[str]]:
    """Each cell's place among the levels, and the texts that have none."""
    values = sheet.frame[name]
    values = values if values.dtype.is_numeric() else values.cast(pl.String)
    distinct = values.unique()
    known = {label_key(str(level)): k for k, level in enumerate(levels)}
    if all(not isinstance(key, str) for key in known):
        known.setdefault("?", MISSING)
    labels = as_labels(distinct, sheet.spelling).to_list()
    found = [MISSING if text is None else known.get(label_key(text), UNSEEN) for text in labels]
    codes = values.replace_strict(distinct, pl.Series(found, dtype=pl.Int32), default=MISSING)
    unseen = sorted({text for text, code in zip(labels, found) if code == UNSEEN})
    return codes.fill_null(MISSING).to_numpy().astype(np.int32), unseen


def _assemble(numbers: Array, levels: dict[int, Array], columns: tuple[Column, ...]) -> Matrix:
    """Numbers and one-hot columns side by side, in the order of the table."""
    if not levels:
        return numbers
    n_rows = len(numbers)
    starts = np.cumsum([0, *(column.width for column in columns)])
    plain = [starts[j] for j in range(len(columns)) if j not in levels]
    hot = [
        (np.flatnonzero(codes >= 0), starts[j] + codes[codes >= 0]) for j, codes in levels.items()
    ]
    if starts[-1] - len(plain) <= MOST_DENSE_LEVELS:
        X = np.zeros((n_rows, starts[-1]))
        X[:, plain] = numbers
        for rows, places in hot:
            X[rows, places] = 1
        return X
    from scipy import sparse

    at, of = np.nonzero(numbers)
    rows = np.concatenate([at, *(rows for rows, _ in hot)])
    places = np.concatenate([np.array(plain, dtype=np.intp)[of], *(places for _, places in hot)])
    values = np.r_[numbers[at, of], np.ones(len(rows) - len(at))]
    return sparse.csr_array((values, (rows, places)), shape=(n_rows, starts[-1]))


@dataclass(frozen=True)
class Coder:
    """All that is needed to code any block of one input."""

    schema: Schema
    roles: Roles
    options: ReadOptions
    allow_unseen: bool = False  # a new level then sets none of its column's indicators

    def code(self, sheet: Sheet) -> Table:
        columns, names, frame = self.schema.columns or (), self.roles.features, sheet.frame
        kinds, notes = frame.schema, []
        levels: dict[int, Array] = {}
        for j, (column, name) in enumerate(zip(columns, names)):
            if column.kind == "category":
                levels[j], unseen = _level_codes(sheet, name, column.levels)
                if unseen:
                    notes.append(
                        f"Column {quoted(name)} has new levels: {listing(map(quoted, unseen), 5)}"
                    )
        plain = {name: columns[j] for j, name in enumerate(names) if j not in levels}
        raw = [name for name, c in plain.items() if kinds[name] != pl.Float64 or c.kind != "number"]
        parsed = frame.with_columns(
            [_numbers(sheet, name, plain[name], self.options) for name in raw]
        )
        numbers = parsed[list(plain)].to_numpy(order="c") if plain else np.empty((len(frame), 0))
        gaps = {names[j]: codes for j, codes in levels.items()}
        codes = np.zeros(len(frame), dtype=np.int32)
        if target := self.roles.target:
            codes, unseen = _level_codes(sheet, target, self.schema.classes)
            gaps[target] = codes
        keep = self._complete_rows(sheet, numbers, list(plain), gaps)
        if not self.allow_unseen:
            self._refuse_unseen(sheet, gaps, keep)
        positions, lines = None, sheet.lines
        if not keep.all():
            positions, lines = np.flatnonzero(keep), sheet.filtered(keep).lines
            numbers, codes = numbers[keep], codes[keep]
            levels = {j: level[keep] for j, level in levels.items()}
        single = [kinds[name] == pl.Float32 for name in names]
        return Table(
            _assemble(np.ascontiguousarray(numbers), levels, columns),
            codes,
            self.schema,
            np.repeat(np.array(single, dtype=bool), [column.width for column in columns]),
            positions,
            lines,
            notes=tuple(f"{note}; they count as none of the known ones." for note in notes),
            n_dropped=len(frame) - len(codes),
        )

    def _refuse_unseen(self, sheet: Sheet, gaps: dict[str, Array], keep: Array) -> None:
        for name, codes in gaps.items():
            for row in np.flatnonzero((codes == UNSEEN) & keep)[:1].tolist():
                cell = quoted(sheet.frame[name][row])
                raise OtherData(f"{sheet.where(row, name)} holds the new value {cell}.")

    def _complete_rows(
        self, sheet: Sheet, numbers: Array, names: list[str], gaps: dict[str, Array]
    ) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            suspects = np.flatnonzero(~np.isfinite(numbers @ np.ones(numbers.shape[1])))
        for at, j in np.argwhere(np.isinf(numbers[suspects]))[:1].tolist():
            place = sheet.where(int(suspects[at]), names[j])
            raise ValueError(f"{place} holds infinity; correct it, or remove the row.")
        keep = np.ones(len(numbers), dtype=bool)
        keep[suspects] = ~np.isnan(numbers[suspects]).any(axis=1)
        for codes in gaps.values():
            keep &= codes != MISSING
        if self.options.missing != "drop" and not keep.all():
            row = int(keep.argmin())
            empty = [name for name, value in zip(names, numbers[row]) if np.isnan(value)]
            empty += [name for name, codes in gaps.items() if codes[row] == MISSING]
            remedy = "drop the row" if sheet.in_python else "give --missing drop"
            raise ValueError(
                f"{sheet.where(row, empty[0])} is missing (empty, NA or NaN); "
                f"fill it in, or {remedy}."
            )
        return keep


def dropped_rows(number: int) -> tuple[str, ...]:
    return (f"{count(number, 'row')} with missing values",) if number else ()


def roles_for(names: list[str], options: ReadOptions, like: Schema | None, labelled: bool) -> Roles:
    """`like` is the schema of an earlier table, whose columns are wanted again."""
    if like is None:
        return assign_roles(names, options, labelled)
    features = None if like.columns is None else columns_like(names, like)
    if labelled and options.target is None:
        spare = [name for name in names if name not in (features or ())]
        if like.target and not match_name(like.target, names):
            raise OtherData(f"The data lacks {quoted(like.target)}; name its labels with --target.")
        options = replace(options, target=like.target or (spare[-1] if spare else None))
    roles = assign_roles(names, options, labelled)
    return roles if features is None else Roles(roles.target, features, set())


def adopt(like: Schema, found: Schema | None) -> Schema:
    """An earlier schema, given names for its columns if it had none."""
    return like if found is None else replace(found, classes=like.classes)


def code_sheet(
    sheet: Sheet, options: ReadOptions, like: Schema | None = None, labelled: bool = True,
    allow_unseen: bool = False,
) -> Table:  # fmt: skip
    """A whole input that is one sheet."""
    roles = roles_for(sheet.frame.columns, options, like, labelled)
    found, notes = None, []  # type: Schema | None, list[str]
    if like is None or like.columns is None:
        found, notes = settle(survey(sheet, roles), roles, options)
    schema = adopt(like, found) if like else found
    assert schema is not None
    table = Coder(schema, roles, options, allow_unseen).code(sheet)
    if table.n_dropped and not len(table.codes) and not allow_unseen:
        gaps = {n: as_labels(sheet.frame[n], sheet.spelling).null_count() for n in roles.used}
        worst = quoted(max(gaps, key=gaps.__getitem__))
        raise ValueError(
            f"Every row has a missing value, most often in column {worst}; "
            "fill that column in, or leave it out."
        )
    left_out = (*sheet.left_out, *roles.left_out, *dropped_rows(table.n_dropped))
    return replace(table, left_out=left_out, notes=(*notes, *table.notes))
