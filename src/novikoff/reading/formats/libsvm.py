"""The LIBSVM format: a label, then index:value pairs for the cells that are not zero."""

import re
from functools import partial

import numpy as np
import polars as pl

from novikoff.core.words import quoted
from novikoff.reading.formats import limits
from novikoff.reading.formats.cells import is_number
from novikoff.reading.formats.input_file import InputFile
from novikoff.reading.formats.long_numbers import (
    LONG,
    Harm,
    find_rounding,
    is_short,
    rounding_refusal,
)
from novikoff.reading.formats.losses import Losses
from novikoff.reading.formats.options import ReadOptions
from novikoff.reading.formats.sheet import Origin, Sheet

LABEL = "label"
_LINE = re.compile(r"[^\s:;]*(\s+qid:\S+)?((^|\s+)[0-9]+:[^\s:;]+)+\s*")
_DATE = re.compile(r"[0-9]+[-/.]\w+[-/.][0-9]+")
_LIST_OF_LABELS = re.compile(r"[+-]?\w+(,[+-]?\w+)+\s+(qid:\S+\s+)?[0-9]+:[^\s,]+(\s|$)")


def looks_like_libsvm(lines: list[str]) -> bool:
    content = [text for line in lines[:100] if (text := line.split("#")[0].strip())]
    paired = [text for text in content if len(text.split(None, 1)) > 1 or ":" in text]
    if not paired:
        return False
    start, labels = paired[0].split()[:20], {text.split()[0] for text in paired}
    has_header = content[0] != paired[0] and content[0] not in labels and not is_number(content[0])
    if has_header or _DATE.fullmatch(start[0]):  # and then 10:30 is a time
        return False
    if "," in start[0] and not _LIST_OF_LABELS.match(paired[0]):
        return False
    return _LINE.fullmatch(" ".join(start)) is not None


def _refuse(cells: pl.DataFrame, wrong: pl.Expr, problem: str) -> None:
    found = cells.filter(wrong)
    if len(found):
        raise ValueError(f"Line {found['line'][0]} holds {quoted(found['cell'][0])}, {problem}.")


def _rows(text: str) -> pl.DataFrame:
    """For each row: its line, its label if it has one, and its pairs as a list, `cell`."""
    content = pl.col("text").str.replace("#.*", "").str.replace(r"\sqid:\S+", "")
    rows = pl.DataFrame({"text": text.split("\n")}).with_row_index("line", 1)
    rows = rows.select("line", "text", cell=content.str.extract_all(r"\S+"))
    rows = rows.filter(pl.col("cell").list.len() > 0).with_row_index("row")
    first = pl.col("cell").list.first()
    unlabelled = first.str.contains(":", literal=True)
    return rows.with_columns(
        label=pl.when(~unlabelled).then(first),
        cell=pl.when(unlabelled).then("cell").otherwise(pl.col("cell").list.slice(1)),
    )


def _pairs(rows: pl.DataFrame) -> pl.DataFrame:
    halves = pl.col("cell").str.splitn(":", 2).struct
    pairs = rows.select("row", "line", "cell").filter(pl.col("cell").list.len() > 0).explode("cell")
    pairs = pairs.with_columns(
        index=halves[0].cast(pl.Float64, strict=False),
        value=halves[1].cast(pl.Float64, strict=False),
        digits=halves[1],
    )
    malformed = ~halves[0].str.contains("^[0-9]+$") | pl.col("value").is_null()
    _refuse(pairs, malformed, "which is not index:value; correct it")
    not_finite = ~pl.col("value").is_finite()
    _refuse(pairs, not_finite, "whose value is not finite; correct it, or remove the line")
    too_far = f"whose index is over the limit of {limits.LIBSVM_INDEX:,}; renumber the columns"
    _refuse(pairs, pl.col("index") > limits.LIBSVM_INDEX, too_far)
    return pairs


def _check_integers(pairs: pl.DataFrame) -> None:
    pair = Losses(pairs["digits"], pairs["value"].to_numpy()).rounded_integer()
    if pair is not None:
        raise rounding_refusal(f"Line {pairs['line'][pair]}", pairs["digits"][pair])


def _check_rounding(pairs: pl.DataFrame) -> None:
    """Only in the columns where a float has two spellings or is nearly zero, or all are short."""
    tiny = (pl.col("value").abs() < 1e-307) & pl.col("digits").str.contains("^[^eE]*[1-9]")
    long = (pl.col("digits").str.len_bytes() >= LONG) | tiny
    if not pairs.select(long.any()).item():
        return
    spellings = pairs.unique(["index", "digits"], keep="first", maintain_order=True)
    shared = pl.struct("index", "value").is_duplicated()
    spellings = spellings.with_columns(short=is_short(pl.col("value")))
    spellings = spellings.with_columns(short=pl.col("short").all().over("index"))
    suspects = spellings.filter((long & (shared | tiny | pl.col("short"))).any().over("index"))
    for column in suspects.partition_by("index"):
        rounding = find_rounding(column["value"], column["digits"])
        if rounding and rounding.harm is not Harm.NONE:
            numbers = column["digits"].gather(rounding.rows[:2])
            raise rounding_refusal(f"Line {column['line'][rounding.rows[0]]}", *numbers)


def _check_rounding_among(pairs: pl.DataFrame, rows: list[int]) -> None:
    _check_rounding(pairs.filter(pl.col("row").is_in(rows)))


def read(file: InputFile, options: ReadOptions) -> Sheet:
    from scipy import sparse

    rows = _rows(file.text(options.encoding))
    if not options.rules.takes_lists_of_labels and options.decimal != ",":
        _refuse(
            rows.select("line", cell="label"),
            pl.col("cell").str.contains(",", literal=True),
            "so the file is multi-label; give each row one label, with a file for each question",
        )
    pairs = _pairs(rows)
    _check_integers(pairs)
    is_put_off = options.rules.checks_only_conflicts
    if not is_put_off:
        _check_rounding(pairs)
    indices = pairs["index"].to_numpy().astype(np.int32)
    first_index = int(indices.min(initial=1))
    places = pairs["row"].to_numpy().astype(np.int32), indices - first_index
    shape = len(rows), int(indices.max(initial=0)) + 1 - first_index
    X = sparse.csr_array((pairs["value"].to_numpy(), places), shape=shape)
    if X.nnz < len(pairs):
        _refuse(pairs, ~pl.struct("row", "index").is_first_distinct(), "an index twice; remove one")
    return Sheet(
        rows.select(LABEL, "text") if options.keep_text else rows.select(LABEL),
        Origin.TEXT,
        rows["line"].to_numpy().astype(np.int64),
        default_target=LABEL,
        matrix=X,
        check_rounding=partial(_check_rounding_among, pairs) if is_put_off else None,
        first_index=first_index,
    )
