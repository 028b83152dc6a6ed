"""NumPy's npy and npz."""

import io
import math
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from typing import IO

import numpy as np
import polars as pl

from novikoff.core.types import Array
from novikoff.core.words import listing, quoted
from novikoff.reading.formats import limits
from novikoff.reading.formats.input_file import Damaged, InputFile
from novikoff.reading.formats.objects import numpy_times, scalar_column
from novikoff.reading.formats.options import ReadOptions
from novikoff.reading.formats.sheet import Origin, Sheet, TypedColumn, check_width


def _read_array(file: IO[bytes], name: str, size: int) -> Array:
    """The header is checked first, since NumPy allocates what that declares."""
    try:
        major = np.lib.format.read_magic(file)[0]
        read_header = getattr(np.lib.format, f"read_array_header_{min(major, 2)}_0")
        shape, _, dtype = read_header(file)
    except (ValueError, AttributeError, SyntaxError) as error:
        raise Damaged(error) from None
    if dtype.hasobject:
        raise ValueError(f"{quoted(name)} holds pickled objects, which are never loaded.")
    declared = math.prod(shape) * max(dtype.itemsize, 1)
    if declared > size - file.tell():
        raise ValueError(
            f"{quoted(name)} declares {declared:,} bytes, more than it holds; save it again."
        )
    file.seek(0)
    array: Array = np.lib.format.read_array(file, allow_pickle=False)
    return array


def read_member(archive: zipfile.ZipFile, member: str) -> Array:
    with archive.open(member) as file:
        return _read_array(file, member, archive.getinfo(member).file_size)


def _column(name: str, values: Array) -> TypedColumn:
    kind = values.dtype.kind
    if kind in "US":
        texts = np.char.decode(values, "utf-8") if kind == "S" else values
        return TypedColumn(pl.Series(name, texts.tolist(), dtype=pl.String))
    if kind not in "biufMm" or values.ndim > 1:
        return TypedColumn.refused(name, len(values), f"values of type {values.dtype}")
    if values.itemsize > 8:
        return scalar_column(name, list(values))
    native = np.float32 if values.dtype == np.float16 else values.dtype.newbyteorder("=")
    values = values.astype(native)
    return TypedColumn(numpy_times(name, values) if kind in "Mm" else pl.Series(name, values))


def _columns(name: str, array: Array, given_names: Array | None) -> Iterator[TypedColumn]:
    if array.ndim == 1 and array.dtype.names:
        for field in array.dtype.names:
            yield _column(field, array[field])
    elif array.ndim == 1 or (array.shape[1] == 1 and name.lower() != "x"):
        yield _column(name, array.ravel())
    elif given_names is not None and given_names.shape == array.shape[1:]:
        yield from map(_column, given_names.astype(str).tolist(), array.T)
    else:
        for j, column in enumerate(array.T):
            yield _column(f"{name.lower()}{j}", column)


def _sheet(arrays: dict[str, Array], given_names: Array | None) -> Sheet:
    """Each 1-D array is a column, and each 2-D array several."""
    if {a.ndim for a in arrays.values()} - {1, 2} or len(set(map(len, arrays.values()))) != 1:
        shapes = listing(f"{quoted(name)} {array.shape}" for name, array in arrays.items())
        raise ValueError(f"The arrays are not one table: {shapes}; save X and y, row for row.")
    check_width(sum(math.prod(array.shape[1:]) for array in arrays.values()))
    columns = [c for name, array in arrays.items() for c in _columns(name, array, given_names)]
    return Sheet.of(columns, Origin.TYPED_FILE)


def read_npy(file: InputFile, options: ReadOptions) -> Sheet:
    content = file.content()
    array = _read_array(io.BytesIO(content), file.title, len(content))
    return _sheet({"x": array}, None)


def read_npz(file: InputFile, options: ReadOptions) -> Sheet:
    with zipfile.ZipFile(file.plain_path or io.BytesIO(file.content())) as archive:
        limits.check_archive(archive, file.title)
        members = [member for member in archive.namelist() if member.endswith(".npy")]
        arrays = {member.removesuffix(".npy"): read_member(archive, member) for member in members}
    given_names = arrays.pop("feature_names" if "feature_names" in arrays else "columns", None)
    sheet = _sheet(arrays, given_names)
    if sorted(map(str.lower, arrays)) == ["x", "y"]:
        return replace(sheet, default_target="y" if "y" in arrays else "Y")
    return sheet
