"""A caller's X and y, as a source."""

from typing import Any

from novikoff.core.rows.block import Block
from novikoff.core.rows.source import MemorySource, Source
from novikoff.core.schema import Schema, Table
from novikoff.reading.coding.arrays import is_dask
from novikoff.reading.coding.frames import table_from_arrays


def wants_binary(numbers: str) -> bool:
    if numbers not in ("auto", "binary"):
        raise ValueError(f"numbers must be 'auto' or 'binary', not {numbers!r}.")
    return numbers == "binary"


def source_from_table(table: Table, numbers: str = "auto") -> MemorySource:
    whole = Block(table.X, table.codes, range(len(table.codes)))
    source = MemorySource(whole, table.schema, wants_binary(numbers) or table.binary)
    source.reading = table.reading
    return source


def check_order_repeats(X: Any, y: Any) -> None:
    """For rows in memory: lazy labels can be paired with them only if their order is fixed."""
    if is_dask(y):
        from novikoff.reading.streaming.dask_join import paired_partitions

        paired_partitions(X, y)


def as_source(X: Any, y: Any, numbers: str = "auto", like: Schema | None = None) -> Source:
    """`like` gives the coding of an earlier table, to be applied again."""
    if is_dask(X):
        from novikoff.reading.streaming.on_dask import dask_source

        return dask_source(X, y, wants_binary(numbers), like)
    check_order_repeats(X, y)
    return source_from_table(table_from_arrays(X, y, like), numbers)
