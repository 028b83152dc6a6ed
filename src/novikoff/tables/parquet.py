"""Parquet, whole or a few pages at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from novikoff.tables import limits
from novikoff.tables.sheet import INDEX_NAMES, Sheet, check_names


def _data_columns(names: list[str]) -> list[str]:
    check_names(names)
    return [name for name in names if name not in INDEX_NAMES]


def _sheet(frame: pl.DataFrame) -> Sheet:
    names = _data_columns(frame.columns)
    return Sheet(frame[names], left_out=("the unnamed index column",) * (len(names) < frame.width))


def read_whole(source: Path | bytes, size: int, title: str) -> Sheet:
    lazy = pl.scan_parquet(source, glob=False)
    width = len(_data_columns(lazy.collect_schema().names()))
    cells = lazy.select(pl.len()).collect().item() * width
    # Constant columns pack almost without bound, so small files get more room.
    limits.check_unpacked(8 * cells, max(size, 2**21), title)
    return _sheet(lazy.collect())


@contextmanager
def _paged(path: Any) -> Iterator[Any]:
    """Through pyarrow, since polars may hold a whole row group to give a slice of it."""
    import pyarrow
    from pyarrow import parquet

    try:
        with parquet.ParquetFile(path, buffer_size=2**16, pre_buffer=False) as file:
            yield file
    except (pyarrow.ArrowException, OSError) as error:
        raise EOFError(error) from None


def group_runs(path: Any, block_bytes: int) -> tuple[list[str], list[tuple[int, int]]]:
    """The columns, and runs (first, count) of row groups that each fill a block or more."""
    with _paged(path) as file:
        names, metadata = _data_columns(file.schema_arrow.names), file.metadata
        runs, first, size = [], 0, 0
        for k in range(metadata.num_row_groups):
            size += 8 * len(names) * metadata.row_group(k).num_rows
            if size >= block_bytes or (size and k + 1 == metadata.num_row_groups):
                runs.append((first, k + 1 - first))
                first, size = k + 1, 0
        return names, runs


def read_groups(path: Any, first: int, count: int, block_bytes: int) -> Iterator[Sheet]:
    with _paged(path) as file:
        rows = max(1, block_bytes // (8 * len(file.schema_arrow)))
        for batch in file.iter_batches(rows, range(first, first + count)):
            yield _sheet(pl.DataFrame(batch))
