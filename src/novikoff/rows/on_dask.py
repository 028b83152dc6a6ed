"""Dask arrays and frames as a source. Jobs run on whichever client or scheduler is active."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any

import dask
import numpy as np

from novikoff._base.types import Array
from novikoff.formats.frames import frame_sheet
from novikoff.formats.sheet import Heading, Sheet
from novikoff.rows.dask_pairing import paired_partitions, partitions
from novikoff.rows.parted import Here, Job, PartedSource
from novikoff.rows.streams import Opening
from novikoff.tables import arrays
from novikoff.tables.frames import frame_options, warn_of_notes
from novikoff.tables.schema import Schema, Table

BULKY_WAVE = 8  # shards whose rows may be on the driver at once
_PARTITION = ...  # marks a partition's place among arguments, and survives pickling


class _Call:
    """function(*args), where an argument may be a partition or another call.

    It becomes one opaque task on its partitions, so that Dask neither schedules the inner calls
    nor searches the arguments for graphs.
    """

    def __init__(self, function: Callable[..., Any], args: tuple[Any, ...]) -> None:
        self.function = function
        self.args = [_PARTITION if dask.is_dask_collection(arg) else arg for arg in args]
        self.partitions: list[Any] = []
        for arg in args:
            if isinstance(arg, _Call):
                self.partitions += arg.partitions
            elif dask.is_dask_collection(arg):
                self.partitions.append(arg)

    def __getstate__(self) -> dict[str, Any]:
        return {"function": self.function, "args": self.args}

    def _evaluate(self, values: Iterator[Any]) -> Any:
        def value(arg: Any) -> Any:
            if isinstance(arg, _Call):
                return arg._evaluate(values)
            return next(values) if arg is _PARTITION else arg

        return self.function(*map(value, self.args))

    def __call__(self, *values: Any) -> Any:
        return self._evaluate(iter(values))

    def task(self) -> Any:
        return dask.delayed(self, pure=False)(*self.partitions)


class OnDask(Here):
    distributed = True

    def bind(self, function: Callable[..., Any], *args: Any) -> Any:
        return _Call(function, args)

    def run(self, jobs: Sequence[Job], shards: Sequence[Any], bulky: bool = False) -> Iterable[Any]:
        tasks = [self.bind(job, shard).task() for job, shard in zip(jobs, shards)]
        wave = BULKY_WAVE if bulky else max(len(tasks), 1)
        for start in range(0, len(tasks), wave):
            yield from dask.compute(*tasks[start : start + wave], optimize_graph=False)


def _length(part: Any) -> int:
    return int(part.shape[0])


def _sizes(collection: Any, parts: list[Any]) -> list[int]:
    known = getattr(collection, "chunks", [[np.nan]])[0]
    if np.isnan(known).any():
        return list(OnDask().run([_length] * len(parts), parts))
    return list(map(int, known))


def _pieces(cuts: list[slice], *parts: Any) -> Array:
    return np.concatenate([np.asarray(part)[cut] for part, cut in zip(parts, cuts)])


def _aligned(y: Any, parts: list[Any], sizes: list[int]) -> list[Any]:
    """The labels, cut where X is cut."""
    edges = list(accumulate(sizes, initial=0))
    if not dask.is_dask_collection(y):
        return np.split(arrays.label_vector(y, edges[-1]), edges[1:-1])
    own = list(accumulate(_sizes(y, parts), initial=0))
    if own[-1] != edges[-1]:
        raise ValueError(f"X has {edges[-1]:,} rows and y has {own[-1]:,}; give one label a row.")
    if own == edges:
        return parts
    aligned = []
    for start, stop in zip(edges, edges[1:]):  # noqa: RUF007
        near = [k for k in range(len(parts)) if own[k] < stop and own[k + 1] > start] or [0]
        cuts = [
            slice(max(start - own[k], 0), stop - own[k]) if stop > start else slice(0) for k in near
        ]
        aligned.append(OnDask().bind(partial(_pieces, cuts), *(parts[k] for k in near)))
    return aligned


def _classes_in(size: int, first_row: int, labels: Any) -> tuple[Array, Array]:
    classes, codes = arrays.encode_labels(arrays.label_vector(labels, size), first_row)
    return classes, np.bincount(codes)


@dataclass(frozen=True)
class FrameShard:
    frame: Any
    part = ""

    def sheets(self, keep_text: bool = False) -> Iterator[Sheet]:
        yield frame_sheet(self.frame)


@dataclass(frozen=True)
class LabelledShard:
    classes: Array
    codes: Array  # of those classes
    values: Any  # an array, or a coded shard of a frame
    labels: Any
    part = ""

    def tables(self) -> Iterator[Table]:
        if hasattr(self.values, "tables"):
            (table,) = self.values.tables()
        else:
            X = arrays.numeric_matrix(self.values)
            table = Table(X, self.codes, Schema(X.shape[1], ()), bool(X.dtype == np.float32))
        yield replace(table, codes=self._coded(arrays.label_vector(self.labels, table.X.shape[0])))

    def _coded(self, labels: Array) -> Array:
        own_codes = labels.dtype.kind in "biu" and np.array_equal(self.classes, self.codes)
        if own_codes:  # the usual case, where coding anew would cost a fifth of each epoch
            return labels.astype(np.int32)
        found, places = arrays.encode_labels(labels)
        return self.codes[np.searchsorted(self.classes, found)][places]


def dask_source(X: Any, y: Any, binary: bool, like: Schema | None = None) -> PartedSource:
    runner = OnDask()
    parts, y_parts = paired_partitions(X, y)
    stream = None
    if arrays.is_frame(X):
        shards = [runner.bind(FrameShard, part) for part in parts]
        heading = Heading(list(map(str, X.columns)))
        opening = Opening(shards, heading, frame_options(like), runner, first_row=0)
        stream = opening.stream(like, labelled=False)
        warn_of_notes(stream.reading.notes)
        parts, sizes, schema = stream.shards, stream.sizes, stream.coder.schema
    elif X.ndim == 2:
        sizes, schema = _sizes(X, parts), Schema(int(X.shape[1]), (), read={"case_sensitive": True})
    else:
        raise ValueError(f"X must have two dimensions, not {X.ndim}.")
    labels = _aligned(y, y_parts, sizes)
    jobs = [partial(_classes_in, *pair) for pair in zip(sizes, accumulate(sizes, initial=0))]
    seen = [pair for pair in runner.run(jobs, labels) if len(pair[0])]
    found, counts = map(np.concatenate, zip(*seen or [(np.empty(0), np.empty(0))]))
    classes, places = arrays.encode_labels(found)
    codes, name = np.arange(len(classes), dtype=np.int32), getattr(y, "name", None)
    named = isinstance(name, str) and not hasattr(y, "chunks")
    schema = replace(schema, classes=tuple(classes.tolist()), target=name if named else None)
    if like is not None:
        codes = arrays.recode(codes, schema.classes, like)
        schema = replace(schema, classes=like.classes)
    shards = [
        runner.bind(partial(LabelledShard, classes, codes), *pair) for pair in zip(parts, labels)
    ]
    source = PartedSource(shards, sizes, schema, binary, runner)
    source.class_counts = np.bincount(codes[places], counts, len(schema.classes)).astype(np.int64)
    if stream is not None:
        source.reading, source.rounding_check = stream.reading, stream.check_unrounded
    return source


def _n_right(predict: Callable[[Any], Array], rows: Any, labels: Any) -> int:
    return int((predict(rows) == np.ravel(labels)).sum()) if rows.shape[0] else 0


def share_right(predict: Callable[[Any], Array], X: Any, y: Any) -> float:
    """The accuracy, with each row beside its own label."""
    runner = OnDask()
    parts, y_parts = paired_partitions(X, y)
    sizes = _sizes(X, parts)
    pairs = zip(parts, _aligned(y, y_parts, sizes))
    counts = [runner.bind(partial(_n_right, predict), *pair) for pair in pairs]
    return sum(runner.run([int] * len(counts), counts)) / sum(sizes)


def _on_rows(function: Callable[[Any], Array], empty: Array, part: Any) -> Array:
    return function(part) if part.shape[0] else empty


def map_rows(function: Callable[[Any], Array], X: Any, empty: Array) -> Any:
    """A lazy Dask array of function(rows). `empty` is its answer for no rows."""
    import dask.array

    job, parts = partial(_on_rows, function, empty), partitions(X)
    sizes = getattr(X, "chunks", [[np.nan] * len(parts)])[0]
    blocks = [
        dask.array.from_delayed(_Call(job, (part,)).task(), (size, *empty.shape[1:]), meta=empty)
        for part, size in zip(parts, sizes)
    ]
    return dask.array.concatenate(blocks, allow_unknown_chunksizes=True)
