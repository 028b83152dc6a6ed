"""A caller's Dask arrays and frames: as a source, and as rows to predict."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
from dask.delayed import Delayed

from novikoff.core.schema import Schema, Table
from novikoff.core.types import Array, Matrix
from novikoff.reading.coding import arrays
from novikoff.reading.coding.frames import frame_options, warn_of_notes
from novikoff.reading.formats.frames import frame_sheet
from novikoff.reading.formats.sheet import Heading, Sheet
from novikoff.reading.streaming.dask_join import paired_partitions
from novikoff.reading.streaming.dask_partitions import (
    aligned_labels,
    is_dask_frame,
    partition_sizes,
    partitions,
    stated_sizes,
)
from novikoff.reading.streaming.dask_runner import Call, OnDask
from novikoff.reading.streaming.parted import PartedSource
from novikoff.reading.streaming.runner import Handle
from novikoff.reading.streaming.streams import CodedShard, CodedShards, Opening


@dataclass(frozen=True)
class FrameShard:
    """One partition of a frame, before it is coded."""

    frame: object
    part = ""

    def sheets(self, keep_text: bool = False) -> Iterator[Sheet]:
        yield frame_sheet(self.frame)


@dataclass(frozen=True)
class LabelledShard:
    """One partition of X with its labels."""

    classes: Array  # of the whole input
    codes: Array  # of those classes
    values: Matrix | CodedShard
    labels: object
    part = ""

    def tables(self) -> Iterator[Table]:
        if isinstance(self.values, CodedShard):
            (table,) = self.values.tables()
        else:
            X = arrays.numeric_matrix(self.values)
            table = Table(X, self.codes, Schema(X.shape[1], ()), binary=bool(X.dtype == np.float32))
        labels = arrays.label_vector(self.labels, table.X.shape[0])
        yield replace(table, codes=self._coded(labels))

    def _coded(self, labels: Array) -> Array:
        own_codes = labels.dtype.kind in "biu" and np.array_equal(self.classes, self.codes)
        if own_codes:  # the usual case, where coding anew would cost a fifth of each epoch
            return labels.astype(np.int32)
        found, indices = arrays.encode_labels(labels)
        codes_of_found: Array = self.codes[np.searchsorted(self.classes, found)]
        return codes_of_found[indices]


def _frame_stream(X: Any, parts: list[Delayed], like: Schema | None) -> CodedShards:
    runner = OnDask()
    shards = [runner.bind(FrameShard, part) for part in parts]
    heading = Heading([str(name) for name in X.columns])
    opening = Opening(shards, heading, frame_options(like), runner, first_row=0)
    stream = opening.stream(like, labelled=False)
    warn_of_notes(stream.reading.notes)
    return stream


def _classes_in(labels: object, size: int, first_row: int) -> tuple[Array, Array]:
    classes, codes = arrays.encode_labels(arrays.label_vector(labels, size), first_row)
    return classes, np.bincount(codes)


def _count_classes(labels: list[Handle], sizes: list[int]) -> tuple[Array, Array]:
    """The classes of the whole input, in order, and the rows of each."""
    starts = accumulate(sizes, initial=0)
    jobs = [partial(_classes_in, size=size, first_row=start) for size, start in zip(sizes, starts)]
    found, counts = [], []
    for part_classes, part_counts in OnDask().run(jobs, labels):
        if len(part_classes) > 0:  # an empty partition's type may differ from the others'
            found.append(part_classes)
            counts.append(part_counts)
    if not found:
        return np.empty(0), np.empty(0)
    classes, indices = arrays.encode_labels(np.concatenate(found))
    return classes, np.bincount(indices, weights=np.concatenate(counts))


def _target_name(y: object) -> str | None:
    """The name of a series. That of a Dask array is only a key."""
    name = getattr(y, "name", None)
    return name if isinstance(name, str) and is_dask_frame(y) else None


def dask_source(X: Any, y: Any, binary: bool, like: Schema | None = None) -> PartedSource:
    """`like` gives the coding of an earlier table, to be applied again."""
    X_parts, y_parts = paired_partitions(X, y)
    stream = None
    if arrays.is_frame(X):
        stream = _frame_stream(X, X_parts, like)
        values, sizes, schema = stream.shards, stream.sizes, stream.coder.schema
    elif X.ndim == 2:
        values, sizes = X_parts, partition_sizes(X, X_parts)
        schema = Schema(int(X.shape[1]), (), read={"case_sensitive": True})
    else:
        raise ValueError(f"X must have two dimensions, not {X.ndim}.")

    labels = aligned_labels(y, y_parts, sizes)
    classes, counts = _count_classes(labels, sizes)
    codes = np.arange(len(classes), dtype=np.int32)
    schema = replace(schema, classes=tuple(classes.tolist()), target=_target_name(y))
    if like is not None:
        codes = arrays.recode(codes, schema.classes, like)
        schema = replace(schema, classes=like.classes)

    make_shard = partial(LabelledShard, classes, codes)
    shards = [Call(make_shard, rows, own_labels) for rows, own_labels in zip(values, labels)]
    source = PartedSource(shards, sizes, schema, binary=binary, runner=OnDask())
    by_code = np.bincount(codes, weights=counts, minlength=len(schema.classes))
    source.class_counts = by_code.astype(np.int64)
    if stream is not None:
        source.reading = stream.reading
        source.rounding_check = stream.check_unrounded
    return source


def _n_right(predict: Callable[[Any], Array], rows: Any, labels: Any) -> int:
    if rows.shape[0] == 0:
        return 0
    return int((predict(rows) == np.ravel(labels)).sum())


def share_right(predict: Callable[[Any], Array], X: Any, y: Any) -> float:
    """The accuracy, with each row beside its own label."""
    X_parts, y_parts = paired_partitions(X, y)
    sizes = partition_sizes(X, X_parts)
    labels = aligned_labels(y, y_parts, sizes)
    count_right = partial(_n_right, predict)
    counts = [Call(count_right, rows, own_labels) for rows, own_labels in zip(X_parts, labels)]
    return sum(OnDask().run([int for _ in counts], counts)) / sum(sizes)


def _on_rows(function: Callable[[Any], Array], empty: Array, part: Any) -> Array:
    return function(part) if part.shape[0] > 0 else empty


def map_rows(function: Callable[[Any], Array], X: Any, empty: Array) -> Any:
    """A lazy Dask array of function(rows). `empty` is its answer for no rows."""
    import dask.array

    job = partial(_on_rows, function, empty)
    parts = partitions(X)
    blocks = []
    for part, size in zip(parts, stated_sizes(X, parts)):
        shape = (size, *empty.shape[1:])
        blocks.append(dask.array.from_delayed(Call(job, part).delayed(), shape, meta=empty))
    return dask.array.concatenate(blocks, allow_unknown_chunksizes=True)
