"""Coded text that waits on disk between passes, since reading it is far quicker than coding it."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from novikoff.core.types import Matrix

LEAST_FREE = 2**30  # bytes of the disk that are left to others


def _write(X: Matrix, path: Path) -> None:
    """Under another name first, since Dask may run a task twice at once."""
    draft = path.with_name(f"{path.name}.{os.urandom(6).hex()}")
    with open(draft, "xb") as file:
        for array in (np.array(X.shape), X.data, X.indices, X.indptr):
            np.save(file, array)
    draft.replace(path)


def _read(path: Path) -> Matrix:
    from scipy import sparse

    with open(path, "rb") as file:
        shape, *arrays = (np.load(file) for _ in range(4))
    return sparse.csr_array(tuple(arrays), shape=tuple(shape))


def spooled(path: Path, code: Callable[[], Matrix]) -> Matrix:
    """A full disk, or a worker that lacks the folder, only means coding the rows again."""
    if path.exists():
        return _read(path)
    X = code()
    with suppress(OSError):
        if shutil.disk_usage(path.parent).free > LEAST_FREE:
            _write(X, path)
    return X
