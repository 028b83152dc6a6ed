"""A caller's X and y, as a source."""

from typing import Any

from novikoff.rows.block import Block
from novikoff.rows.signed import SignedRows, classes_present
from novikoff.rows.source import MemorySource, Source
from novikoff.tables.arrays import is_dask, table_from_arrays
from novikoff.tables.regression import Regression, from_arrays, not_binary
from novikoff.tables.schema import Schema, Table, find_name


def wants_binary(numbers: str) -> bool:
    if numbers not in ("auto", "binary"):
        raise ValueError(f"numbers must be 'auto' or 'binary', not {numbers!r}.")
    return numbers == "binary"


def source_from_table(table: Table, numbers: str = "auto") -> MemorySource:
    whole = Block(table.X, table.codes, range(len(table.codes)))
    return MemorySource(whole, table.schema, wants_binary(numbers) or table.binary)


def as_source(X: Any, y: Any, numbers: str = "auto", like: Schema | None = None) -> Source:
    """`like` gives the coding of an earlier table, to be applied again."""
    if is_dask(X):
        from novikoff.rows.on_dask import dask_source

        return dask_source(X, y, wants_binary(numbers), like)
    if is_dask(y):
        from novikoff.rows.dask_pairing import paired_partitions

        paired_partitions(X, y)  # refuses labels whose order does not repeat
    return source_from_table(table_from_arrays(X, y, like), numbers)


def regression_of(
    X: Any, y: Any, formula: str | None, data: Any, weights: Any, fit_intercept: bool
) -> Regression:
    given = tuple(value is not None for value in (X, y, formula, data))
    if given == (True, True, False, False):
        return from_arrays(X, y, weights, bool(fit_intercept))
    if given != (False, False, True, True) or formula is None:
        raise ValueError("Give X and y, or else formula= and data=.")
    from novikoff.tables.formula import from_formula

    if isinstance(weights, str):
        weights = data[find_name(weights, list(getattr(data, "columns", data)))]
    return from_formula(formula, data, weights, bool(fit_intercept))


def regression_task(model: Regression, numbers: str) -> SignedRows:
    source = source_from_table(model.table, numbers)
    counted = model.table.schema.target is None and model.outcomes[:1] == ["only failures"]
    present = [0, 1] if counted and source.n_rows else classes_present(source)
    if len(present) > 2:
        raise not_binary([source.schema.class_names[code] for code in present])
    return SignedRows(source, present[1], present[0], model.intercept)
