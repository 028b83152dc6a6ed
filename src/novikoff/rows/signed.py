"""The conventions: a signed row is z = y·(x, 1), and a weight vector ends with the intercept.

Without an intercept the last entry of z is 0, so that vectors keep one length.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from novikoff._base.types import Array, Matrix
from novikoff._base.words import listing, quoted
from novikoff.rows.block import Block, dense, is_dense, join
from novikoff.rows.source import Lowest, MemorySource, Source
from novikoff.tables.schema import Schema

WIDE = 1024  # sparse data with more columns than this is never made dense, even in part


def _every(block: Block, sides: Array, strides: tuple[int, int]) -> Block:
    side = sides[block.codes]
    picks = [np.flatnonzero(side == s)[::stride] for s, stride in zip((-1, 1), strides)]
    return block.take(np.sort(np.concatenate(picks)))


@dataclass(frozen=True, eq=False)
class SignedRows:
    """One two-class task on a source. `negative` is None for all the other classes."""

    source: Source
    positive: int
    negative: int | None
    fit_intercept: bool

    @cached_property
    def sides(self) -> Array:
        """By class: +1, -1, or 0 for a class that takes no part."""
        sides = np.full(len(self.source.schema.classes), -(self.negative is None), dtype=np.int8)
        if self.negative is not None:
            sides[self.negative] = -1
        sides[self.positive] = 1
        return sides

    @cached_property
    def counts(self) -> tuple[int, int]:
        """The rows on the negative side, and on the positive side."""
        by_class = self.source.class_counts
        return int(by_class[self.sides < 0].sum()), int(by_class[self.sides > 0].sum())

    def __len__(self) -> int:
        return sum(self.counts)

    @property
    def n_features(self) -> int:
        return self.source.n_features

    @property
    def wide(self) -> bool:
        return self.source.sparse and self.n_features > WIDE

    @cached_property
    def peaks(self) -> Array:
        """Upper bounds on |z| by column."""
        return np.append(self.source.profile.peaks, float(self.fit_intercept))

    @property
    def names(self) -> tuple[str, str]:
        """The negative side and the positive side, in words."""
        labels = self.source.schema.class_names
        negative = "the rest" if self.negative is None else quoted(labels[self.negative])
        return negative, quoted(labels[self.positive])

    @property
    def at_hand(self) -> bool:
        """Whether all the rows are in this process's memory, or may be brought there."""
        source = self.source
        small = not source.distributed and len(self) * self.n_features <= source.pool_cells
        return small or isinstance(source, MemorySource)

    def lowest(self, w: Array, k: int) -> Lowest:
        return self.source.lowest(self.sides, w, k)

    def sample(self, k: int) -> Block:
        """All the rows if there are at most k; else about k, evenly spaced within each side."""
        strides = tuple(1 if len(self) <= k else max(1, -(-2 * n // k)) for n in self.counts)
        if strides == (1, 1) and isinstance(self.source, MemorySource) and self.sides.all():
            return self.source.whole
        return join(list(self.source.map(_every, self.sides, strides)))

    def matrix(self, block: Block) -> Array:
        """Z for a block, dense."""
        Z = np.empty((len(block), self.n_features + 1))
        Z[:, :-1], Z[:, -1] = dense(block.X), self.fit_intercept
        Z *= self.sides[block.codes][:, None]
        return Z

    def sparse_matrix(self, block: Block) -> Any:
        """Z for a block, as CSR."""
        from scipy import sparse

        constant = sparse.csr_array(np.full((len(block), 1), float(self.fit_intercept)))
        Z = sparse.hstack([sparse.csr_array(block.X), constant], format="csr", dtype=np.float64)
        Z.data *= np.repeat(self.sides[block.codes], np.diff(Z.indptr))
        Z.eliminate_zeros()
        return Z

    def subset(self, keep: Array) -> "SignedRows":
        """The task on the rows that a mask keeps. Positions and the reading stay as they are."""
        source = self.in_memory()
        codes = np.where(keep, self.sides[source.whole.codes] + 1, 1)
        return SignedRows(source.relabelled(codes, 3), 2, 0, self.fit_intercept)

    def in_memory(self) -> MemorySource:
        if not isinstance(self.source, MemorySource):
            raise ValueError(
                "This has no distributed form, and will not gather the rows; load them first."
            )
        return self.source


def positive_rows(Z: Matrix, places: Array) -> SignedRows:
    """A task whose signed rows are given outright, with the reading that they inherit."""
    Z = np.ascontiguousarray(Z) if is_dense(Z) else Z
    whole = Block(Z, np.ones(Z.shape[0], dtype=np.int32), range(Z.shape[0]))
    source = MemorySource(whole, Schema(Z.shape[1], (0, 1)), binary=True)
    source.places = places
    return SignedRows(source, 1, 0, fit_intercept=False)


def classes_present(source: Source) -> list[int]:
    """The codes of the classes that have rows, which must be at least two."""
    present = np.flatnonzero(source.class_counts).tolist()
    if not present:
        raise ValueError("There are no rows to work on; give at least one row of each class.")
    if len(present) == 1:
        where = f"Column {quoted(source.schema.target)}" if source.schema.target else "y"
        label = quoted(source.schema.class_names[present[0]])
        raise ValueError(f"{where} has only one class, {label}; give rows of at least two.")
    return present


def two_class_task(source: Source, fit_intercept: bool) -> SignedRows:
    """The task whose positive side is the larger of exactly two labels."""
    present = classes_present(source)
    if len(present) > 2:
        labels = listing(quoted(source.schema.class_names[code]) for code in present)
        raise ValueError(
            f"y has {len(present):,} classes ({labels}), and this needs two; "
            "pass y == label to set one class against the rest."
        )
    return SignedRows(source, present[1], present[0], bool(fit_intercept))


def chosen_tasks(
    source: Source, positive: str | None, negative: str | None, fit_intercept: bool
) -> list[SignedRows]:
    """The tasks that two optional labels pick: by default, each class against the rest."""
    present, schema = classes_present(source), source.schema

    def code_of(label: str) -> int:
        code = schema.class_code(label)
        if code is None or code not in present:
            known = listing((quoted(schema.class_names[k]) for k in present), most=30)
            raise ValueError(f"There is no class {quoted(label)}; choose from {known}.")
        return code

    against = None if negative is None else code_of(negative)
    positives = [k for k in present if k != against] if positive is None else [code_of(positive)]
    if against in positives:
        raise ValueError("--positive and --negative name the same class; change one.")
    if len(present) == 2:
        positives = positives[-1:]
        against = sum(present) - positives[0]
    return [SignedRows(source, k, against, fit_intercept) for k in positives]
