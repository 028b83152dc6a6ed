"""The LIBSVM format: a label, then index:value pairs for the cells that are not zero."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from novikoff._base.words import quoted
from novikoff.tables import limits
from novikoff.tables.arrays import inexact_integer
from novikoff.tables.coding import code_sheet
from novikoff.tables.schema import ReadOptions, Schema, Table
from novikoff.tables.sheet import Sheet

_LINE = re.compile(r"[^\s:,;]*(\s+qid:\S+)?((^|\s+)[0-9]+:[^\s:;]+)+\s*")


def looks_like_libsvm(lines: list[str]) -> bool:
    content = [text for line in lines[:100] if (text := line.split("#")[0].strip())]
    paired = [text for text in content if len(text.split(None, 1)) > 1 or ":" in text]
    return bool(paired) and bool(_LINE.fullmatch(" ".join(paired[0].split()[:20])))


def _refuse(pairs: pl.DataFrame, wrong: pl.Expr, problem: str) -> None:
    for line, pair in pairs.filter(wrong).select("line", "pair").head(1).iter_rows():
        raise ValueError(f"Line {line} holds {quoted(pair)}, {problem}.")


def read_libsvm(text: str, options: ReadOptions, like: Schema | None, labelled: bool) -> Table:
    from scipy import sparse

    if options.features or options.ignore or options.categorical:
        raise ValueError("A LIBSVM file has no named columns; drop the options that name some.")
    tokens = (
        pl.col("text").str.replace("#.*", "").str.replace(r"\sqid:\S+", "").str.extract_all(r"\S+")
    )
    rows = pl.DataFrame({"text": text.split("\n")}).with_row_index("line", 1)
    rows = rows.select("line", pair=tokens).filter(pl.col("pair").list.len() > 0)
    first = pl.col("pair").list.first()
    unlabelled = first.str.contains(":", literal=True)
    rows = rows.with_row_index("row").with_columns(
        label=pl.when(~unlabelled).then(first),
        pair=pl.when(unlabelled).then("pair").otherwise(pl.col("pair").list.slice(1)),
    )
    halves = pl.col("pair").str.splitn(":", 2).struct
    pairs = rows.drop("label").filter(pl.col("pair").list.len() > 0).explode("pair")
    pairs = pairs.with_columns(
        index=halves[0].cast(pl.Float64, strict=False),
        value=halves[1].cast(pl.Float64, strict=False),
    )
    index, value = pl.col("index"), pl.col("value")
    malformed = ~halves[0].str.contains("^[0-9]+$") | value.is_null()
    _refuse(pairs, malformed, "which is not index:value; correct it")
    _refuse(pairs, ~value.is_finite(), "whose value is not finite; correct it, or remove the line")
    too_far = f"whose index is over the limit of {limits.LIBSVM_INDEX:,}; renumber the columns"
    _refuse(pairs, index > limits.LIBSVM_INDEX, too_far)
    large = pairs.filter((value.abs() >= 2.0**53) & pl.col("pair").str.contains(":[+-]?[0-9]+$"))
    for line, pair, near in large.select("line", "pair", "value").iter_rows():
        if int(pair.split(":")[1]) != near:
            raise inexact_integer(pair.split(":")[1], f"Line {line}")
    columns = pairs["index"].to_numpy().astype(np.int32)
    first_index = int(columns.min(initial=1))
    if like is not None and first_index and columns.max(initial=0) < like.n_features + 1:
        first_index = like.first_index if columns.max(initial=0) < like.n_features else 1
    width = max(int(columns.max(initial=0)) + 1 - first_index, like.n_features if like else 0)
    places = (pairs["row"].to_numpy().astype(np.int32), columns - first_index)
    X = sparse.csr_array((pairs["value"].to_numpy(), places), shape=(len(rows), width))
    if X.nnz < len(pairs):
        _refuse(pairs, ~pl.struct("row", "index").is_first_distinct(), "an index twice; remove one")
    sheet = Sheet(rows.select("label"), rows["line"].to_numpy().astype(np.int64))
    labels_like = like and replace(like, columns=None, target="label")
    ignore = () if labelled else ("label",)
    label_options = replace(options, target="label", ignore=ignore)
    table = code_sheet(sheet, label_options, labels_like, labelled)
    schema = replace(
        table.schema, n_features=width, columns=None, target=None, first_index=first_index
    )
    X = X if table.positions is None else X[table.positions]
    return replace(table, X=X, schema=schema, binary=False, left_out=table.left_out * labelled)
