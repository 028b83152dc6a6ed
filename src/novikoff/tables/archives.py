"""The two zip formats: Excel workbooks and NumPy's npz."""

import csv
import io
import math
import re
import zipfile
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from novikoff._base.types import Array
from novikoff._base.words import listing, quoted
from novikoff.tables import limits
from novikoff.tables.schema import ReadOptions, match_name
from novikoff.tables.sheet import Sheet, check_names


def check_archive(archive: zipfile.ZipFile, name: str) -> None:
    members = archive.infolist()
    packed = sum(member.compress_size for member in members)
    limits.check_unpacked(sum(member.file_size for member in members), packed, name)


def read_array(archive: zipfile.ZipFile, member: str) -> Array:
    """One .npy member. Its header is checked first, since NumPy allocates what that declares."""
    with archive.open(member) as file:
        version = np.lib.format.read_magic(file)
        read = getattr(np.lib.format, f"read_array_header_{min(version[0], 2)}_0")
        shape, _, dtype = read(file)
    if dtype.hasobject:
        raise ValueError(f"{quoted(member)} holds pickled objects, which are never loaded.")
    declared = math.prod(shape) * max(dtype.itemsize, 1)
    if declared > archive.getinfo(member).file_size:
        raise ValueError(
            f"{quoted(member)} declares {declared:,} bytes, more than it holds; save it again."
        )
    with archive.open(member) as file:
        return np.lib.format.read_array(file, allow_pickle=False)


def _series(name: str, values: Array) -> pl.Series:
    if values.dtype.kind in "US":
        return pl.Series(name, values.astype(str).tolist(), dtype=pl.String)
    if values.dtype.kind not in "biufM" or values.itemsize > 8:
        raise ValueError(f"Array {quoted(name)} holds values of type {values.dtype}; use numbers.")
    native = np.float32 if values.dtype == np.float16 else values.dtype.newbyteorder("=")
    return pl.Series(name, values.astype(native))


def read_npz(archive: zipfile.ZipFile, options: ReadOptions) -> tuple[Sheet, ReadOptions]:
    """Each 1-D array is a column, and each 2-D array several. `y` is the default target."""
    members = [member for member in archive.namelist() if member.endswith(".npy")]
    arrays = {member[:-4]: read_array(archive, member) for member in members}
    given = next((arrays.pop(k) for k in ("feature_names", "columns") if k in arrays), None)
    shapes = listing(f"{quoted(name)} {array.shape}" for name, array in arrays.items())
    if {a.ndim for a in arrays.values()} - {1, 2} or len(set(map(len, arrays.values()))) != 1:
        raise ValueError(f"The arrays are not one table: {shapes}; save X and y, row for row.")
    check_names([str(j) for j in range(min(sum(a[:1].size for a in arrays.values()), 10**6))])
    columns: list[tuple[str, Array]] = []
    for name, array in arrays.items():
        if array.ndim == 1 or (array.shape[1] == 1 and name.lower() != "x"):
            columns.append((name, array.ravel()))
        elif given is not None and given.shape == array.shape[1:]:
            columns += zip(given.astype(str).tolist(), array.T)
        else:
            columns += [(f"{name.lower()}{j}", column) for j, column in enumerate(array.T)]
    names = [name for name, _ in columns]
    check_names(names)
    frame = pl.DataFrame([_series(name, values) for name, values in columns])
    if not options.target and sorted(map(str.lower, arrays)) == ["x", "y"]:
        options = replace(options, target=names[-1 if names[-1] in "yY" else 0])
    return Sheet(frame), options


def _check_extent(archive: zipfile.ZipFile) -> None:
    """The Excel reader allocates the whole rectangle that a sheet's cells span."""
    for member in archive.namelist():
        if member.startswith("xl/worksheets/") and member.endswith(".xml"):
            xml = archive.read(member)
            letters = set(re.findall(rb'<(?:\w+:)?c [^>]*?r="([A-Z]{1,3})', xml))
            widest = max(letters, key=lambda name: (len(name), name), default=b"A")
            width = sum((letter - 64) * 26**k for k, letter in enumerate(reversed(widest)))
            height = max(
                map(int, re.findall(rb'<(?:\w+:)?row [^>]*?r="([0-9]{1,9})', xml)), default=0
            )
            if width * height > limits.SHEET_CELLS:
                raise ValueError(
                    f"A sheet spans {height:,} × {width:,} cells, over the limit of "
                    f"{limits.SHEET_CELLS:,}; delete the stray cells, or save it as CSV."
                )


def _cell_text(shown: str | None, number: float | None) -> str:
    """The reader's text keeps only nine decimals, so numbers come from its floats."""
    if number is None or shown in ("true", "false"):
        return (shown or "").replace("\n", " ").replace("\r", " ")
    rounded = f"{number:.9f}".rstrip("0").rstrip(".")
    return repr(number).removesuffix(".0") if shown in (rounded, "0", "-0") else shown or ""


def workbook_as_text(archive: zipfile.ZipFile, source: Any, sheet: str | None) -> str:
    """One worksheet as tab-separated text, a line for each of its rows."""
    import fastexcel

    _check_extent(archive)
    try:
        book = fastexcel.read_excel(source)
        names = book.sheet_names
        if sheet is None:
            filled = [n for n in names if book.load_sheet(n, header_row=None).height]
            if len(filled) > 1:
                raise ValueError(
                    f"The workbook has the sheets {listing(map(quoted, filled))}; "
                    "choose one with --sheet."
                )
            sheet = (filled or names)[0]
        by_number = {str(number): name for number, name in enumerate(names, 1)}
        name = match_name(sheet, names) or by_number.get(sheet)
        if name is None:
            raise ValueError(
                f"There is no sheet {quoted(sheet)}; choose from {listing(map(quoted, names))}."
            )
        shown, numbers = (
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind).to_polars()
            for kind in ("string", "float")
        )
    except fastexcel.FastExcelError as error:
        raise zipfile.BadZipFile(str(error)) from None
    out = io.StringIO()
    rows = (map(_cell_text, *pair) for pair in zip(shown.iter_rows(), numbers.iter_rows()))
    csv.writer(out, delimiter="\t", lineterminator="\n").writerows(rows)
    return out.getvalue()
