"""Columns of free text, as word and character n-grams with a weight for how rare each is.

A value is √(count·rarity² / the row's total), for the words and for the characters apart. All but
the last division and root is in integers, so that every machine gets the same bits.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise
from typing import TypeAlias

import numpy as np
import polars as pl

from novikoff.core.heap import return_freed_memory
from novikoff.core.schema import Column, Ngrams, OtherData, Schema
from novikoff.core.threads import thread_map
from novikoff.core.types import Array, Matrix
from novikoff.core.words import quoted
from novikoff.migrations import PRESENT_RULES, Rules
from novikoff.reading.coding.vocabulary import Frequencies
from novikoff.reading.formats.sheet import Sheet

Texts: TypeAlias = list[str] | pl.Series
MANY_CELLS = 2**22  # from which training waits on memory, and float32 halves that


def _weighted(squares: Array, n_words: int, counts: Matrix) -> Matrix:
    """`squares` are those of the rarities. The columns of the words come first."""
    terms = counts.data * squares[counts.indices]
    sums, starts = np.r_[0, np.cumsum(terms)], counts.indptr
    middles = starts[:-1] + np.diff(np.r_[0, np.cumsum(counts.indices < n_words)][starts])
    ends = np.append(np.column_stack([starts[:-1], middles]), starts[-1])
    values = terms / np.repeat(np.diff(sums[ends]), np.diff(ends))
    return type(counts)((np.sqrt(values, out=values), counts.indices, starts), shape=counts.shape)


def _weigher(ngrams: Ngrams) -> partial[Matrix]:
    squares = np.array([*ngrams.rarities[0], *ngrams.rarities[1]], dtype=np.int64) ** 2
    return partial(_weighted, squares, len(ngrams.terms[0]))


def _ranks(names: list[str]) -> Array:
    ranks = np.empty(len(names), dtype=np.int32)
    ranks[pl.Series(names, dtype=pl.String).arg_sort().to_numpy()] = np.arange(len(names))
    return ranks


def _joined(blocks: list[Matrix], weigh: Callable[[Matrix], Matrix], dtype: type) -> Matrix:
    """It empties the list as it goes, so that the rows are never held twice."""
    first_cells = np.cumsum([0, *(block.nnz for block in blocks)])
    lengths = np.concatenate([np.diff(block.indptr) for block in blocks])
    index = np.int32 if first_cells[-1] < 2**31 else np.int64
    data: Array = np.empty(first_cells[-1], dtype)
    indices, kind, width = np.empty(len(data), index), type(blocks[0]), blocks[0].shape[1]

    def move(k: int) -> None:
        block, cells = weigh(blocks[k]), slice(first_cells[k], first_cells[k + 1])
        data[cells], indices[cells], blocks[k] = block.data, block.indices, None

    thread_map(move, range(len(blocks)))
    starts = np.r_[0, np.cumsum(lengths)].astype(index)
    return kind((data, indices, starts), shape=(len(lengths), width))


def _counted(texts: Texts, rules: Rules) -> tuple[Frequencies, list[Matrix]]:
    """Also each text's counts, with a column for every n-gram, in the order of the frequencies."""
    from novikoff.reading.coding.ngram_counts import CutTexts  # SciPy is slow to import

    cut = CutTexts(pl.Series(texts, dtype=pl.String), rules)
    n_terms, width = len(cut.terms), len(cut.terms) + len(cut.fragments)
    blocks = cut.blocks(np.r_[_ranks(cut.terms), n_terms + _ranks(cut.fragments)], width)
    in_rows = np.zeros(width, dtype=np.int64)
    for block in blocks:
        in_rows += np.bincount(block.indices, minlength=width)
    names = [sorted(cut.terms), sorted(cut.fragments)]
    return Frequencies.of(len(texts), names, np.split(in_rows, [n_terms])), blocks


def dtype_for(frequencies: Frequencies, may_round: bool) -> type:
    return np.float32 if may_round and frequencies.n_cells > MANY_CELLS else np.float64


def learn_ngrams(
    texts: Texts, rules: Rules = PRESENT_RULES, may_round: bool = False
) -> tuple[Ngrams, Matrix]:
    """Also codes the texts: in float32, if they are many and it `may_round`."""
    frequencies, blocks = _counted(texts, rules)
    ngrams = frequencies.ngrams()
    if len(ngrams) < blocks[0].shape[1]:
        by_sort = zip(frequencies.tables, ngrams.terms)
        is_kept = pl.concat(table["ngram"].is_in(list(terms)) for table, terms in by_sort)
        for k, block in enumerate(blocks):
            blocks[k] = block[:, is_kept.arg_true().to_numpy()]
    if frequencies.n_cells > MANY_CELLS:
        return_freed_memory()
    return ngrams, _joined(blocks, _weigher(ngrams), dtype_for(frequencies, may_round))


def code_texts(
    texts: Texts, ngrams: Ngrams, rules: Rules = PRESENT_RULES, dtype: type = np.float64
) -> Matrix:
    """An n-gram that is new counts for nothing."""
    from scipy import sparse

    from novikoff.reading.coding.ngram_counts import CutTexts

    if not len(texts):
        return sparse.csr_array((0, len(ngrams)), dtype=dtype)
    cut = CutTexts(pl.Series(texts, dtype=pl.String), rules)
    of_terms, of_fragments = ngrams.columns
    columns = [of_terms.get(term, -1) for term in cut.terms]
    columns += [of_fragments.get(fragment, -1) for fragment in cut.fragments]
    blocks = cut.blocks(np.array(columns, dtype=np.int32), len(ngrams))
    return _joined(blocks, _weigher(ngrams), dtype)


def _cells(sheet: Sheet, name: str) -> pl.Series:
    """An empty cell is an empty text, and nothing marks a missing one."""
    cells = sheet.exact(name)
    cells = cells.fill_nan(None) if cells.dtype.is_float() else cells
    return cells.cast(pl.String).fill_null("")


def _texts(sheet: Sheet, name: str) -> pl.Series:
    return _cells(sheet, name).str.normalize("NFC")


def blank_texts(sheet: Sheet, name: str) -> Array:
    return (_cells(sheet, name).str.strip_chars() == "").to_numpy()


def words_in(sheet: Sheet, name: str, rows: Array, rules: Rules) -> list[list[tuple[str, str]]]:
    """Each row's distinct words, known or not: alone, and with the punctuation that clings on."""
    from novikoff.reading.coding.ngram_counts import split_words

    @cache
    def words_of(piece: str) -> list[tuple[str, str]]:
        words = split_words(piece, rules)
        return [(word, piece if len(words) == 1 else word) for word in words]

    texts = _texts(sheet.rows(int(rows[0]), int(rows[-1] - rows[0]) + 1), name).to_list()
    return [
        sorted({found for piece in texts[row].lower().split() for found in words_of(piece)})
        for row in (rows - rows[0]).tolist()
    ]


def frequencies_in(sheet: Sheet, name: str, rules: Rules) -> Frequencies:
    return _counted(_texts(sheet, name), rules)[0]


def code_column(sheet: Sheet, name: str, ngrams: Ngrams, rules: Rules, dtype: type) -> Matrix:
    return code_texts(_texts(sheet, name), ngrams, rules, dtype)


def in_parts(sheet: Sheet, most_bytes: int) -> list[Sheet]:
    """N-grams take thirty times the room of their texts. Long texts may stand together."""
    sizes = np.ones(len(sheet), dtype=np.int64)
    for column in sheet.frame:
        if column.dtype in (pl.String, pl.Categorical, pl.Enum):
            sizes += column.cast(pl.String).str.len_bytes().fill_null(0).to_numpy()
    n_parts = int(sizes.sum()) // most_bytes + 1
    cuts = np.searchsorted(np.cumsum(sizes), np.arange(1, n_parts) * sizes.sum() / n_parts)
    ends = np.unique([0, *cuts, len(sheet)]).tolist()
    return [sheet.rows(start, stop - start) for start, stop in pairwise(ends)] or [sheet]


def lacking_ngrams(schema: Schema, names: list[str]) -> list[str]:
    columns = zip(names, schema.columns or ())
    return [name for name, column in columns if column.kind == "text" and column.ngrams is None]


def settle_ngrams(schema: Schema, names: list[str], found: dict[str, Ngrams]) -> Schema:
    if not found:
        return schema
    columns = dict(zip(names, schema.columns or ()))
    for name, ngrams in found.items():
        if columns[name].n_ngrams not in (0, len(ngrams)):
            raise OtherData(f"Column {quoted(name)} holds other texts.")
        if not len(ngrams):
            raise ValueError(f"Column {quoted(name)} holds no text; name another with --text.")
        columns[name] = replace(columns[name], n_ngrams=len(ngrams), ngrams=ngrams)
    width = sum(column.width for column in columns.values())
    return replace(schema, n_features=width, columns=tuple(columns.values()))


def with_ngrams(
    schema: Schema, names: list[str], sheet: Sheet, may_round: bool = False
) -> tuple[Schema, dict[str, Matrix]]:
    """Finds the n-grams of the columns that lack them. Also gives those columns, coded."""
    may_round = may_round and len(names) == 1  # numbers beside it would need all their digits
    found, coded = {}, {}
    for name in lacking_ngrams(schema, names):
        found[name], coded[name] = learn_ngrams(_texts(sheet, name), schema.rules, may_round)
    return settle_ngrams(schema, names, found), coded


def _some(X: Matrix, rows: Array | slice) -> Matrix:
    return X if isinstance(rows, slice) and rows == slice(None) else X[rows]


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
            parts.append(others[:, start : start + column.n_values].tocsr())
            start += column.n_values
        elif name in coded:
            parts.append(_some(coded[name], rows))
        elif column.ngrams is not None:
            parts.append(_some(code_texts(_texts(sheet, name), column.ngrams, rules), rows))
        else:
            raise ValueError(
                f"For a proof, the text in {quoted(name)} must be read whole; give one file, and "
                "no --memory or cluster, or else leave it out with --ignore."
            )
    return parts[0] if len(parts) == 1 else sparse.hstack(parts, format="csr")
