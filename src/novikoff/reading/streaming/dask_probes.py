"""Checksums of partitions, which tell whether their rows repeat and where a shuffle sends them."""

import zlib
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple
from uuid import uuid4

import dask
import numpy as np
import pandas as pd
from dask._task_spec import Task
from dask.delayed import Delayed
from dask.typing import Key
from scipy import sparse

from novikoff.reading.streaming.dask_doubts import MERGE_TRANSFER
from novikoff.reading.streaming.dask_graphs import Graph, compute, delayed_parts, function_name

# A partition of fewer rows may well fall in the same order twice by chance.
_FEW_ROWS = 12
_REPEATS_FOR_FEW_ROWS = 24


class Digest(NamedTuple):
    n_rows: int
    checksum: int  # of a partition's values, in order


class Probe(NamedTuple):
    digests: list[Digest]  # from one computation
    changed: list[int]  # the indices of the partitions that another computation changed


def _buffers(values: Any) -> Iterator[Any]:
    """The values as bytes, however they lie in memory."""
    if isinstance(values, pd.DataFrame):
        for _, column in values.items():
            yield from _buffers(column)
    elif isinstance(values, pd.Series) and values.dtype.kind == "O":
        yield pd.util.hash_pandas_object(values.astype(str), index=False).to_numpy()
    elif sparse.issparse(values):
        rows = values.tocsr()
        for array in (rows.indptr, rows.indices, rows.data):
            yield from _buffers(array)
    else:
        array = np.asarray(values)
        if array.dtype.kind in "biuf":
            yield np.ascontiguousarray(array)
        else:
            yield repr(array.tolist()).encode()


def _digest(part: Any) -> Digest:
    checksum = 0
    for buffer in _buffers(part):
        checksum = zlib.crc32(buffer, checksum)
    return Digest(int(np.shape(part)[0]), checksum)


def digests_of(parts: list[Delayed]) -> list[Digest]:
    return compute([dask.delayed(_digest, pure=False)(part) for part in parts])


def probe(parts: list[Delayed]) -> Probe:
    """Compute the partitions more than once, and compare."""
    first = digests_of(parts)
    few_rows = max(digest.n_rows for digest in first) < _FEW_ROWS
    for _ in range(_REPEATS_FOR_FEW_ROWS if few_rows else 1):
        again = digests_of(parts)
        if again != first:
            return Probe(first, changed=[k for k in range(len(parts)) if again[k] != first[k]])
    return Probe(first, changed=[])


def _unchanged(part: Any, digest: Digest) -> Any:
    if _digest(part) != digest:
        raise ValueError(
            "A partition gave other rows, or another order, when Dask computed it again. Call "
            "df = df.persist() or save the frame, take X and y from that, and try again."
        )
    return part


def guarded(parts: list[Delayed], digests: list[Digest]) -> list[Delayed]:
    """Rows that repeated twice may yet change, which must end in an error and not in a verdict."""
    guard = dask.delayed(_unchanged, pure=False)
    return [guard(part, digest) for part, digest in zip(parts, digests)]


def _route(part: pd.DataFrame) -> Digest:
    return _digest(part["_partitions"])


def _merge_route(part: pd.DataFrame, on: Any, on_index: bool) -> Digest:
    names = on if isinstance(on, list | tuple) else [on]
    if on_index or not all(name in part.columns for name in names):
        return _digest(part.index.to_frame())
    return _digest(part[list(names)])


def routes_of(graph: Graph, shuffles: list[Key]) -> list[Digest]:
    """For each task that feeds a shuffle, a digest of where it sends its rows."""
    with_routes = dict(graph)
    keys: list[Key] = []
    for shuffle in shuffles:
        key, task = f"route-{uuid4().hex}", graph[shuffle]
        if function_name(task).endswith(MERGE_TRANSFER):
            part, on, *_, on_index = task.args
            with_routes[key] = Task(key, _merge_route, part, on, on_index)
        else:
            with_routes[key] = Task(key, _route, task.args[0])
        keys.append(key)
    return compute(delayed_parts(with_routes, keys))


def _index_outline(part: pd.DataFrame | pd.Series) -> tuple[bool, list[Any]]:
    """Whether the index rises strictly, and its first and last values."""
    index = part.index
    ends = list(index[[0, -1]].unique()) if len(index) else []
    return index.is_monotonic_increasing and index.is_unique, ends


def index_rises(parts: list[Delayed]) -> bool:
    """Whether the index rises strictly through all the partitions of a frame."""
    outlines = compute([dask.delayed(_index_outline, pure=False)(part) for part in parts])
    ends = [end for _, own_ends in outlines for end in own_ends]
    each_rises = all(rises for rises, _ in outlines)
    return each_rises and all(earlier < later for earlier, later in pairwise(ends))
