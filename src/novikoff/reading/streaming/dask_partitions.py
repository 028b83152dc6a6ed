"""Where a Dask collection is cut into partitions, and labels cut to match."""

from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import dask
import numpy as np
from dask.delayed import Delayed

from novikoff.core.types import Array
from novikoff.reading.coding import arrays
from novikoff.reading.streaming.dask_runner import Call, OnDask
from novikoff.reading.streaming.runner import Handle


def is_dask_frame(collection: object) -> bool:
    """Whether a collection is a frame or a series, and not an array."""
    return not hasattr(collection, "chunks")


def partitions(collection: Any, *, optimize: bool = True) -> list[Delayed]:
    """Runs of whole rows, in order."""
    if is_dask_frame(collection):
        return list(collection.to_delayed(optimize_graph=optimize))
    if collection.ndim == 2 and collection.numblocks[1] > 1:
        collection = collection.rechunk({1: -1})
    return list(collection.to_delayed(optimize_graph=optimize).ravel())


def stated_sizes(collection: Any, parts: list[Delayed]) -> list[float]:
    """The rows in each partition, or NaN where Dask does not know."""
    if is_dask_frame(collection):
        return [np.nan for _ in parts]
    return list(collection.chunks[0])


def _n_rows(part: Any) -> int:
    return int(part.shape[0])


def partition_sizes(collection: Any, parts: list[Delayed]) -> list[int]:
    """The rows in each partition, counted in a pass if need be."""
    stated = stated_sizes(collection, parts)
    if np.isnan(stated).any():
        return list(OnDask().run([_n_rows for _ in parts], parts))
    return [int(size) for size in stated]


def _joined(cuts: list[slice], *parts: object) -> Array:
    return np.concatenate([np.asarray(part)[cut] for part, cut in zip(parts, cuts)])


def _rows_between(start: int, stop: int, parts: list[Delayed], edges: list[int]) -> Call:
    """Rows start to stop of a collection whose partitions are cut at `edges`."""
    if start == stop:  # an empty piece of a partition still has its type
        return Call(partial(_joined, [slice(0)]), parts[0])
    overlapping = [k for k in range(len(parts)) if edges[k] < stop and edges[k + 1] > start]
    cuts = [slice(max(start - edges[k], 0), stop - edges[k]) for k in overlapping]
    return Call(partial(_joined, cuts), *(parts[k] for k in overlapping))


def aligned_labels(y: Any, y_parts: list[Delayed], X_sizes: list[int]) -> list[Handle]:
    """The labels, cut where X is cut."""
    X_edges = list(accumulate(X_sizes, initial=0))
    n_rows = X_edges[-1]
    if not dask.is_dask_collection(y):
        return np.split(arrays.label_vector(y, n_rows), X_edges[1:-1])
    y_edges = list(accumulate(partition_sizes(y, y_parts), initial=0))
    if y_edges[-1] != n_rows:
        raise ValueError(f"X has {n_rows:,} rows and y has {y_edges[-1]:,}; give one label a row.")
    if y_edges == X_edges:
        return y_parts
    return [_rows_between(start, stop, y_parts, y_edges) for start, stop in pairwise(X_edges)]
