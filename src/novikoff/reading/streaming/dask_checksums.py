"""Checksums of partitions, which tell whether their rows repeat when Dask computes them again."""

import math
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import dask
import numpy as np
import pandas as pd
from dask.delayed import Delayed
from scipy import sparse

from novikoff.core.types import Array
from novikoff.reading.streaming.dask_runner import Call, OnDask
from novikoff.reading.streaming.runner import Handle

R = TypeVar("R")
SAMPLE = 1000  # rows of a partition; to hash them all would cost more than the pass itself
CERTAINTY = 24  # bits, against rows that fall in the same order by chance


class Checksum(NamedTuple):
    n_rows: int
    of_sample: int  # of evenly spaced rows, in order


def _row_hashes(part: Any) -> Array:
    if isinstance(part, pd.DataFrame | pd.Series):
        frame = pd.DataFrame(part)
        objects = {name: str for name, dtype in frame.dtypes.items() if dtype.kind == "O"}
        return np.asarray(pd.util.hash_pandas_object(frame.astype(objects), index=False))
    if sparse.issparse(part):
        return _row_hashes(part @ np.random.default_rng(0).random(part.shape[1]))
    rows = np.asarray(part)
    if rows.dtype.kind in "biuf":
        return np.array([zlib.crc32(row.tobytes()) for row in rows], np.uint64)
    return np.array([zlib.crc32(repr(row).encode()) for row in rows.tolist()], np.uint64)


def _checksum(part: Any) -> Checksum:
    n_rows = int(part.shape[0])
    rows = part.tocsr() if sparse.issparse(part) else getattr(part, "iloc", part)
    sample = rows[:: 1 + n_rows // SAMPLE]
    return Checksum(n_rows, zlib.crc32(_row_hashes(sample).tobytes()))


def on_each(job: Callable[[Any], R], parts: list[Handle]) -> list[R]:
    """From one computation."""
    return list(OnDask().run([job for _ in parts], parts))


def checksums_of(parts: list[Delayed]) -> list[Checksum]:
    return on_each(_checksum, parts)


def _trials(sizes: list[int]) -> range:
    """A few rows may well repeat by chance, so they are computed more often."""
    bits = max(sizes) - 1  # n rows have at least 2 ** (n - 1) orders
    return range(math.ceil(CERTAINTY / bits) if bits > 0 else 1)


def first_to_change(parts: list[Delayed], checksums: list[Checksum]) -> int | None:
    """The number of a partition that gives other rows, or another order, when computed again."""
    for _ in _trials([checksum.n_rows for checksum in checksums]):
        for number, again in enumerate(checksums_of(parts)):
            if again != checksums[number]:
                return number
    return None


def _hash_of_pairs(rows: Any, labels: Any) -> int:
    """A sum, which is the same in whatever order the labelled rows come."""
    if rows.shape[0] != labels.shape[0]:  # they were counted in another computation
        return 0
    pairs = pd.DataFrame({"row": _row_hashes(rows), "label": _row_hashes(labels)})
    return int(_row_hashes(pairs).sum())


def rows_keep_labels(X_parts: list[Delayed], labels: list[Handle], sizes: list[int]) -> bool:
    """Whether each computation puts the same label beside each row."""
    hashes = [Call(_hash_of_pairs, rows, own) for rows, own in zip(X_parts, labels)]
    first = on_each(int, hashes)
    lengths_agree = all(first[number] or not size for number, size in enumerate(sizes))
    return lengths_agree and all(on_each(int, hashes) == first for _ in _trials(sizes))


def _unchanged(part: Any, checksum: Checksum) -> Any:
    if _checksum(part) != checksum:
        raise ValueError(
            "A partition gave other rows, or another order, when Dask computed it again. Call "
            "df = df.persist() or save the frame, take X and y from that, and try again."
        )
    return part


def guarded(parts: list[Delayed], checksums: list[Checksum]) -> list[Delayed]:
    """Rows that repeated twice may yet change, which must end in an error and not in a verdict."""
    guard = dask.delayed(_unchanged, pure=False)
    return [guard(part, checksum) for part, checksum in zip(parts, checksums)]
