"""Parquet, whole or a few pages at a time.

pyarrow reads it, since polars checks no checksums, and may hold a whole row group to give a slice.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import polars as pl

from novikoff.core.notes import Layout
from novikoff.reading.formats import limits
from novikoff.reading.formats.counted_times import instants
from novikoff.reading.formats.frames import pandas_columns, polars_columns
from novikoff.reading.formats.input_file import Damaged, InputFile
from novikoff.reading.formats.objects import exact_numbers
from novikoff.reading.formats.options import ReadOptions
from novikoff.reading.formats.sheet import (
    INDEX_NAMES,
    Heading,
    Origin,
    Sheet,
    TypedColumn,
    check_width,
)


class WideIntegers(ValueError):
    def __str__(self) -> str:
        return "A column holds 128-bit integers, which cannot be read in blocks; cast it to 64."


@contextmanager
def _opened(file: InputFile, int96_unit: str = "ns") -> Iterator[Any]:
    import pyarrow
    from pyarrow import parquet

    source = file.plain_path or pyarrow.BufferReader(file.content())
    try:
        with parquet.ParquetFile(
            source,
            buffer_size=2**16,
            pre_buffer=False,
            page_checksum_verification=True,
            coerce_int96_timestamp_unit=int96_unit,
        ) as opened:
            check_width(len(opened.schema_arrow))
            yield opened
    except pyarrow.ArrowException as error:
        if isinstance(error, NotImplementedError) and "64 bits" in str(error):
            raise WideIntegers from None
        raise Damaged(error) from None


def _as_polars(name: str, cells: Any) -> Iterator[TypedColumn]:
    """Times are stored in UTC, so a zone can go. polars knows only some zones."""
    import pyarrow

    if pyarrow.types.is_timestamp(cells.type):
        cells = cells.cast(pyarrow.timestamp(cells.type.unit))
    try:
        column = pl.Series(name, cells)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, pyarrow.ArrowException):
        yield TypedColumn.refused(name, len(cells), f"values of type {cells.type}")
    else:
        yield from polars_columns(column)


def _columns(name: str, cells: Any, in_pandas: dict[str, str]) -> Iterator[TypedColumn]:
    """`in_pandas` says what the column was, if pandas wrote the file."""
    import pyarrow

    kind, was_categorical = cells.type, in_pandas.get("pandas_type") == "categorical"
    if in_pandas.get("numpy_type", "").startswith("period["):
        import pandas as pd

        ordinals = pl.Series(_storage(cells)).fill_null(-(2**63)).to_numpy()  # that is NaT
        frequency = pd.api.types.pandas_dtype(in_pandas["numpy_type"])
        periods = pd.arrays.PeriodArray(ordinals, dtype=frequency)
        yield from pandas_columns(name, pd.Series(periods))
    elif pyarrow.types.is_dictionary(kind) and (was_categorical or kind.ordered):
        yield from pandas_columns(name, cells.to_pandas())
    elif was_categorical:  # of numbers, which Parquet stores without their order
        yield TypedColumn(pl.Series(name, cells.cast(pyarrow.string())).cast(pl.Categorical))
    elif pyarrow.types.is_decimal(kind):
        yield exact_numbers(pl.Series(name, cells.cast(pyarrow.string())))
    elif pyarrow.types.is_float16(kind):
        yield TypedColumn(pl.Series(name, cells.cast(pyarrow.float32())))
    elif getattr(kind, "extension_name", "") == "arrow.fixed_shape_tensor":
        yield from _as_polars(name, _storage(cells))
    elif isinstance(kind, pyarrow.BaseExtensionType):
        yield TypedColumn.refused(name, len(cells), f"values of type {kind.extension_name}")
    else:
        yield from _as_polars(name, cells)


def _storage(cells: Any) -> Any:
    return cells.cast(getattr(cells.type, "storage_type", cells.type))


def _int96_column(name: str, in_nanos: Any, in_micros: Any) -> TypedColumn:
    """Nanoseconds wrap outside 1677 to 2262. So does the product, which leaves the rest exact."""
    nanos, micros = (pl.Series(cells.cast("int64")) for cells in (in_nanos, in_micros))
    rest = nanos - micros * 1000
    # Some releases of pyarrow wrote a time of day before 1970 as negative. It reads 2⁶⁴ ns late.
    is_late = (rest == 2**64 % 1000) & (nanos < 0) & (micros - nanos // 1000 == 2**64 // 1000)
    is_late = is_late.fill_null(False)
    return instants(name, (nanos // 1000).zip_with(is_late, micros), rest.set(is_late, 0))


def _int96_names(opened: Any, options: ReadOptions) -> list[str]:
    """Spark's times, for which no one unit of pyarrow's is both wide and fine enough."""
    leaves = map(opened.schema.column, range(len(opened.schema)))
    names = [
        leaf.name for leaf in leaves if leaf.physical_type == "INT96" and leaf.path == leaf.name
    ]
    return [] if options.rules.libraries_convert_times else names


def _sheet(table: Any, pandas_metadata: dict[str, Any] | None, in_micros: dict[str, Any]) -> Sheet:
    """`in_micros` has the INT96 columns again, in that unit."""
    described = pandas_metadata or {}
    in_pandas = {entry.get("field_name"): entry for entry in described.get("columns", [])}
    columns: list[TypedColumn] = []
    for name, cells in zip(table.column_names, table.columns):
        if name in in_micros:
            columns.append(_int96_column(name, cells, in_micros[name]))
        else:
            columns += _columns(name, cells, in_pandas.get(name, {}))
    return _with_index(Sheet.of(columns, Origin.TYPED_FILE), described.get("index_columns", []))


def _with_index(sheet: Sheet, declared: list[Any]) -> Sheet:
    """A single index with a name is a column like any other."""
    levels = declared if len(declared) > 1 else []

    def is_index(name: str) -> bool:
        is_unnamed = name.startswith(("__index_level_", "__null_dask_index__"))
        return is_unnamed or name in levels or name in INDEX_NAMES

    return replace(sheet, layout=Layout(index_columns=tuple(filter(is_index, sheet.frame.columns))))


def _check_size(file: InputFile, n_values: int) -> None:
    # Constant columns pack almost without bound, so small files get more room.
    limits.check_unpacked(8 * n_values, max(file.size, 2**21), file.title)


def _values_in(group: Any) -> int:
    """A vector counts each of its entries."""
    return sum(group.column(j).num_values for j in range(group.num_columns))


def read(file: InputFile, options: ReadOptions) -> Sheet:
    try:
        with _opened(file) as opened:
            groups = map(opened.metadata.row_group, range(opened.num_row_groups))
            _check_size(file, sum(map(_values_in, groups)))
            in_micros = {}
            if names := _int96_names(opened, options):
                with _opened(file, "us") as again:
                    in_micros = dict(zip(names, again.read(names).columns))
            return _sheet(opened.read(), opened.schema_arrow.pandas_metadata, in_micros)
    except WideIntegers:  # which only polars writes, and only polars reads
        lazy = pl.scan_parquet(file.plain_path or file.content(), glob=False)
        _check_size(file, lazy.select(pl.len()).collect().item() * len(lazy.collect_schema()))
        columns = [entry for column in lazy.collect() for entry in polars_columns(column)]
        return _with_index(Sheet.of(columns, Origin.TYPED_FILE), [])


def group_runs(file: InputFile, block_bytes: int) -> tuple[Heading | None, list[range]]:
    """The columns, and runs of row groups that each fill a block or more. No rows give None."""
    with _opened(file) as opened:
        runs, first, size = [], 0, 0
        for k in range(opened.num_row_groups):
            size += 8 * _values_in(opened.metadata.row_group(k))
            if size >= block_bytes or (size and k + 1 == opened.num_row_groups):
                runs.append(range(first, k + 1))
                first, size = k + 1, 0
        start = next(opened.iter_batches(100), None) if runs else None
        if start is None:
            return None, []
        return _sheet(start, opened.schema_arrow.pandas_metadata, {}).heading, runs


def _batches(file: InputFile, groups: range, block_bytes: int, int96_unit: str) -> Iterator[Any]:
    with _opened(file, int96_unit) as opened:
        described = [opened.metadata.row_group(k) for k in groups]
        row_bytes = 8 * sum(map(_values_in, described)) // sum(g.num_rows for g in described)
        yield from opened.iter_batches(max(1, block_bytes // row_bytes), groups)


def read_groups(
    file: InputFile, groups: range, block_bytes: int, options: ReadOptions
) -> Iterator[Sheet]:
    with _opened(file) as opened:
        names, pandas_metadata = _int96_names(opened, options), opened.schema_arrow.pandas_metadata
    again = _batches(file, groups, block_bytes, "us")  # of every column, so that it is cut alike
    for batch in _batches(file, groups, block_bytes, "ns"):
        in_micros = dict(zip(names, next(again).select(names).columns)) if names else {}
        yield _sheet(batch, pandas_metadata, in_micros)
