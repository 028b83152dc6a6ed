"""A sheet's columns of free text, beside its other columns."""

from dataclasses import replace

import polars as pl

from novikoff.core.schema import Column, OtherData, Schema
from novikoff.core.types import Array, Matrix
from novikoff.core.words import quoted
from novikoff.migrations import Rules
from novikoff.reading.coding.ngrams import code_texts, learn_ngrams
from novikoff.reading.formats.sheet import Sheet


def _texts(sheet: Sheet, name: str) -> list[str]:
    """An empty cell is an empty text, and nothing marks a missing one."""
    cells = sheet.exact(name)
    cells = cells.fill_nan(None) if cells.dtype.is_float() else cells
    return cells.cast(pl.String).fill_null("").str.normalize("NFC").to_list()


def with_ngrams(schema: Schema, names: list[str], sheet: Sheet) -> tuple[Schema, dict[str, Matrix]]:
    """Finds the n-grams of the columns that lack them. Also gives those columns, coded."""
    columns, coded = list(schema.columns or ()), {}
    for j, (name, column) in enumerate(zip(names, columns)):
        if column.kind != "text" or column.ngrams is not None:
            continue
        ngrams, coded[name] = learn_ngrams(_texts(sheet, name), schema.rules)
        if column.n_ngrams not in (0, len(ngrams)):
            raise OtherData(f"Column {quoted(name)} holds other texts.")
        if not len(ngrams):
            raise ValueError(f"Column {quoted(name)} holds no text; name another with --text.")
        columns[j] = replace(column, n_ngrams=len(ngrams), ngrams=ngrams)
    if not coded:
        return schema, coded
    width = sum(column.width for column in columns)
    return replace(schema, n_features=width, columns=tuple(columns)), coded


def with_texts(
    others: Matrix,
    columns: dict[str, Column],
    sheet: Sheet,
    rows: Array | slice,
    coded: dict[str, Matrix],
    rules: Rules,
) -> Matrix:
    """All the columns in their order. `others` has those that are not text, on these rows."""
    from scipy import sparse

    others, parts, start = sparse.csc_array(others), [], 0
    for name, column in columns.items():
        if column.kind != "text":
            parts.append(others[:, start : start + column.width].tocsr())
            start += column.width
        elif name in coded:
            parts.append(coded[name][rows])
        elif column.ngrams is not None:
            parts.append(code_texts(_texts(sheet, name), column.ngrams, rules)[rows])
        else:
            raise ValueError(
                f"The text in {quoted(name)} must be read whole; give one file, and no --memory "
                "or cluster, or else leave it out with --ignore."
            )
    return sparse.hstack(parts, format="csr")
