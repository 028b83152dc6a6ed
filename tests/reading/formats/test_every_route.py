"""One random table, saved in every format and passed as every frame, gives one coded matrix."""

import bz2
import csv
import gzip
import io
import json
import lzma
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from functools import partial
from itertools import cycle

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from novikoff.reading.files import DataFile
from novikoff.reading.formats.options import ReadOptions
from novikoff.reading.inputs import as_source

# The tables. A cell is a float, a Decimal, a word, a date, a time in a zone, or None.

MARKERS = ["", "NA", "N/A", "#N/A", ".", "NULL", "NaN", "\\N"]
WORDS = ["ab", "Ab", "AB", "cd", "None", "e f", "g,h", "\u00e9t\u00e9", "\u00c9t\u00e9"]
ZONES = [timezone(timedelta(minutes=minutes)) for minutes in (0, 330, -210, 780)]
TWINS = [Decimal("0.3"), Decimal("0.3000000000000000000001")]
NUMBERS = {
    "short": st.builds(lambda k, p: k / 10**p, st.integers(-9999, 9999), st.integers(0, 3)),
    "float": st.builds(lambda k, p: k / 7 * 10.0**p, st.integers(-999, 999), st.integers(-9, 9)),
    "long": st.integers(-999, 999).map(lambda k: round(Decimal(k) / 13, 22)),
    "twins": st.sampled_from(TWINS),
}
TIMES = {
    "date": st.dates(date(1950, 1, 1), date(2050, 1, 1)),
    "time": st.builds(
        lambda minute, zone: datetime.fromtimestamp(60 * minute + 7, zone),
        st.integers(-(10**7), 4 * 10**7),
        st.sampled_from(ZONES),
    ),
}


@dataclass(frozen=True)
class Sample:
    kinds: dict[str, str]  # of each column; the last is y
    rows: list[list]
    markers: list[str]  # how text spells its gaps, in turn
    case_sensitive: bool
    na_is_a_word: bool

    def columns(self):
        return zip(self.kinds, self.kinds.values(), zip(*self.rows))

    def complete(self):
        return replace(self, rows=[row for row in self.rows if None not in row])

    def has_only(self, kinds):
        return set(self.kinds.values()) <= set(kinds)


@st.composite
def samples(draw):
    na_is_a_word = draw(st.booleans())
    words = st.sampled_from(["NA", "N/A", *WORDS] if na_is_a_word else WORDS)
    cells = {**NUMBERS, **TIMES, "word": words, "class": st.sampled_from([0.0, 1.0, 2.0])}
    choices = draw(st.sampled_from([["word", *TIMES, *NUMBERS], ["word", *TIMES], [*NUMBERS]]))
    kinds = draw(st.lists(st.sampled_from(choices), min_size=1, max_size=4))
    kinds.append(draw(st.sampled_from(["class", "word"])))
    row = st.tuples(*(cells[kind] for kind in kinds)).map(list)
    rows = draw(st.lists(row, min_size=3, max_size=8))
    for j in draw(st.lists(st.integers(0, len(kinds) - 1), max_size=3)):
        copied = draw(st.sampled_from([row for row in rows if None not in row]))  # so no new level
        rows.insert(draw(st.integers(0, len(rows))), [*copied[:j], None, *copied[j + 1 :]])
    markers = [""] if na_is_a_word else draw(st.permutations(MARKERS))[:3]
    names = [*"pqrs"[: len(kinds) - 1], "y"]
    return Sample(dict(zip(names, kinds)), rows, markers, draw(st.booleans()), na_is_a_word)


# What the manual says they become.


def as_number(cell):
    if isinstance(cell, datetime):
        return cell.timestamp()
    return float((cell - date(1970, 1, 1)).days if isinstance(cell, date) else cell)


def expected(sample, case_sensitive):
    """The matrix, and the labels."""
    value = str if case_sensitive else str.lower
    *features, (_, kind, labels) = sample.complete().columns()
    coded = []
    for _, feature_kind, cells in features:
        if feature_kind == "word":
            levels = sorted(set(map(value, cells)), key=lambda level: (level.lower(), level))
            coded += [[float(value(cell) == level) for cell in cells] for level in levels]
        else:
            coded.append(list(map(as_number, cells)))
    return np.transpose(coded).tolist(), list(map(value if kind == "word" else float, labels))


def harmed_by_floats(sample):
    """The columns whose long decimals would all become short ones, or merge."""
    return {
        name
        for name, kind, cells in sample.complete().columns()
        if kind in ("long", "twins")
        and any(Decimal(repr(float(cell))) != cell for cell in cells)
        and all(float(f"{cell:.15g}") == float(cell) for cell in cells)
    }


# The routes. A writer returns False if its format cannot hold the table.


def spelled(cell):
    if isinstance(cell, date):
        return cell.isoformat()
    return f"{cell:f}" if isinstance(cell, Decimal) else str(cell)


def text_of(rows, markers):
    out, gaps = io.StringIO(), cycle(markers)
    csv.writer(out).writerows([next(gaps) if c is None else spelled(c) for c in r] for r in rows)
    return out.getvalue().encode()


def pandas_frame(sample, plain=False):
    """A `plain` one is for formats that have neither zones nor decimals."""
    columns = {}
    for name, kind, cells in sample.columns():
        column = pd.Series(cells, dtype=object)
        if kind == "time":
            zone = None if plain else next(filter(None, cells)).tzinfo
            column = pd.to_datetime(column, utc=True).dt.tz_convert(zone)
        elif kind == "date" and plain:
            column = pd.to_datetime(column).dt.as_unit("us")  # pyreadstat miswrites seconds
        elif kind in ("short", "float", "class") or (kind in NUMBERS and plain):
            column = column.astype(float)
        columns[name] = column
    return pd.DataFrame(columns)


def polars_frame(sample):
    columns = []
    for name, kind, cells in sample.columns():
        if kind == "time":
            column = pl.Series(name, [cell and cell.astimezone(UTC) for cell in cells])
            columns.append(column.dt.convert_time_zone("Australia/Adelaide"))
        else:
            dtype = pl.Decimal(38, 22) if kind in ("long", "twins") else None
            columns.append(pl.Series(name, cells, dtype))
    return pl.DataFrame(columns)


def dask_frame(sample):
    return dd.from_pandas(pandas_frame(sample), npartitions=2)


def write_csv(sample, path, pack=bytes):
    path.write_bytes(pack(text_of([sample.kinds, *sample.rows], sample.markers)))


def write_xlsx(sample, path):
    """What a worksheet's own types cannot hold is typed in as text."""
    gaps = cycle(sample.markers)

    def held(cell):
        if type(cell) is date or (isinstance(cell, float) and float(f"{cell:.15g}") == cell):
            return cell
        return next(gaps) if cell is None else spelled(cell)

    options = {"default_date_format": "yyyy-mm-dd", "in_memory": True}
    with xlsxwriter.Workbook(path, options) as book:
        sheet = book.add_worksheet()
        for k, row in enumerate([sample.kinds, *sample.rows]):
            sheet.write_row(k, 0, list(map(held, row)))


def write_json_lines(sample, path):
    def literal(cell):
        is_number = isinstance(cell, float | Decimal)
        return spelled(cell) if is_number else json.dumps(cell, default=spelled)

    pairs = ([f'"{n}": {literal(c)}' for n, c in zip(sample.kinds, row)] for row in sample.rows)
    path.write_text("".join("{" + ", ".join(record) + "}\n" for record in pairs))


def write_arff(sample, path):
    def literal(cell):
        return "?" if cell is None else f"'{cell}'" if isinstance(cell, str) else spelled(cell)

    lines = ["@relation sample"]
    for name, kind, cells in sample.columns():
        levels = "{" + ",".join(sorted(set(map(literal, cells)) - {"?"})) + "}"
        declared = {"word": levels, "date": "date yyyy-MM-dd", "time": "date"}.get(kind, "real")
        lines.append(f"@attribute {name} {declared}")
    lines += ["@data", *(",".join(map(literal, row)) for row in sample.rows)]
    path.write_text("\n".join(lines), encoding="utf-8")


def write_libsvm(sample, path):
    if not sample.has_only([*NUMBERS, "class"]):
        return False
    with path.open("w") as file:
        for *cells, label in sample.complete().rows:
            print(label, *(f"{j}:{spelled(cell)}" for j, cell in enumerate(cells, 1)), file=file)
    return True


def write_npz(sample, path):
    """An array of text has no way to leave a value out."""
    has_gap = any(kind == "word" and None in cells for _, kind, cells in sample.columns())
    frame = pandas_frame(sample.complete() if has_gap else sample, plain=True)
    arrays = {n: frame[n].to_numpy(str if k == "word" else None) for n, k in sample.kinds.items()}
    with path.open("wb") as file:
        np.savez(file, **arrays)


def write_npy(sample, path):
    if not set(list(sample.kinds.values())[:-1]) <= set(NUMBERS):
        return False
    with path.open("wb") as file:
        np.save(file, pandas_frame(sample, plain=True).iloc[:, :-1].to_numpy())
    labels = [["y"], *(row[-1:] for row in sample.rows)]
    path.with_name("labels").write_bytes(text_of(labels, sample.markers))
    return True


def write_stata(sample, path):
    units = {n: "td" if k == "date" else "tc" for n, k in sample.kinds.items() if k in TIMES}
    frame = pandas_frame(sample, plain=True)
    frame.to_stata(path, write_index=False, version=118, convert_dates=units)


def write_by_readstat(writer, sample, path):
    writer(pandas_frame(sample, plain=True), path)


EXACT_WRITERS = {
    "CSV": write_csv,
    "gzip": partial(write_csv, pack=gzip.compress),
    "bz2": partial(write_csv, pack=bz2.compress),
    "xz": partial(write_csv, pack=partial(lzma.compress, preset=0)),
    "xlsx": write_xlsx,
    "Parquet from pandas": lambda sample, path: pandas_frame(sample).to_parquet(path),
    "Parquet from polars": lambda sample, path: polars_frame(sample).write_parquet(path),
    "JSON lines": write_json_lines,
    "ARFF": write_arff,
    "LIBSVM": write_libsvm,
}
FLOAT_WRITERS = {  # long decimals are rounded before these are written
    "npz": write_npz,
    "npy": write_npy,
    "Stata": write_stata,
    "SPSS": partial(write_by_readstat, pyreadstat.write_sav),
    "SAS": partial(write_by_readstat, pyreadstat.write_xport),
}
WRITERS = EXACT_WRITERS | FLOAT_WRITERS
FRAMES = {"pandas": pandas_frame, "polars": polars_frame, "Dask": dask_frame}


def read_file(sample, path):
    labels = path.with_name("labels")
    options = ReadOptions(
        target="y",
        labels=str(labels) if labels.exists() else None,
        missing="drop",
        na_values=() if sample.na_is_a_word else None,
        case_sensitive=sample.case_sensitive,
    )
    table = DataFile(str(path), options).table()
    X = table.X.toarray() if hasattr(table.X, "toarray") else table.X
    spelling = str if sample.case_sensitive else str.lower
    value = spelling if sample.kinds["y"] == "word" else float
    return X.tolist(), [value(table.schema.classes[code]) for code in table.codes]


def read_frame(frame):
    source = as_source(frame[list(frame.columns[:-1])], frame["y"])
    blocks = list(source.blocks())
    labels = [source.schema.classes[code] for block in blocks for code in block.codes]
    return np.vstack([block.X for block in blocks]).tolist(), labels


def assert_rounding_is_refused(read, columns):
    with pytest.raises(ValueError, match="which a float would") as caught:
        read()
    assert not columns or any(repr(name) in str(caught.value) for name in columns)


@pytest.mark.parametrize("route", WRITERS)
@settings(max_examples=30)
@given(sample=samples())
def test_files(tmp_path_factory, route, sample):
    path = tmp_path_factory.mktemp("route") / "data"
    if WRITERS[route](sample, path) is False:
        return
    if route in EXACT_WRITERS and (harmed := harmed_by_floats(sample)):
        names = () if route == "LIBSVM" else harmed
        assert_rounding_is_refused(partial(read_file, sample, path), names)
    else:
        assert read_file(sample, path) == expected(sample, sample.case_sensitive)


@pytest.mark.parametrize("route", FRAMES)
@settings(max_examples=30)
@given(sample=samples())
def test_frames(route, sample):
    with dask.config.set({"scheduler": "synchronous", "dataframe.convert-string": False}):
        harmed = harmed_by_floats(sample)
        if sample.complete() != sample and not harmed:
            with pytest.raises(ValueError, match=r"is missing|has no label"):
                read_frame(FRAMES[route](sample))
        frame = FRAMES[route](sample.complete())
        if harmed and route != "Dask":  # Dask waits for a conflict
            assert_rounding_is_refused(partial(read_frame, frame), harmed)
        else:
            assert read_frame(frame) == expected(sample, case_sensitive=True)
