"""A caller's X and y, as a source."""

from typing import Any

from novikoff.rows.block import Block
from novikoff.rows.source import MemorySource, Source
from novikoff.tables.arrays import table_from_arrays
from novikoff.tables.schema import Schema, Table


def wants_binary(numbers: str) -> bool:
    if numbers not in ("auto", "binary"):
        raise ValueError(f"numbers must be 'auto' or 'binary', not {numbers!r}.")
    return numbers == "binary"


def source_from_table(table: Table, numbers: str = "auto") -> MemorySource:
    whole = Block(table.X, table.codes, range(len(table.codes)))
    return MemorySource(whole, table.schema, wants_binary(numbers) or table.binary)


def as_source(X: Any, y: Any, numbers: str = "auto", like: Schema | None = None) -> Source:
    """`like` gives the coding of an earlier table, to be applied again."""
    return source_from_table(table_from_arrays(X, y, like), numbers)
