"""The partitions of X and y, with each row beside its own label and in one place on every pass.

Computed apart, X and y would each get a copy of a shuffle or of a user's function, and neither need
give its rows in the same order twice. So they are joined, and Dask computes once what they share.
If the rows then repeat, they stay lazy. If not, or after a shuffle, they are persisted.

Values cannot show that rows were shuffled, or that two collections share their work. For that we
look at the names of the steps, which the collection protocol gives and Dask's dashboard shows.
"""

import re
from itertools import pairwise
from typing import Any

import cloudpickle
import dask
from dask.delayed import Delayed
from dask.utils import get_default_shuffle_method

from novikoff.reading.streaming.dask_checksums import (
    Checksum,
    checksums_of,
    first_to_change,
    guarded,
    on_each,
    rows_keep_labels,
)
from novikoff.reading.streaming.dask_partitions import aligned_labels, is_dask_frame, partitions

_SHUFFLE = re.compile(r"diskshuffle|^group-.*shuffle|(shuffle|join)-transfer")
_MERGE = re.compile(rb"blockwisemerge|broadcastjoin")
_SELECTION = re.compile(r"(getitem|drop_by_shallow_copy|astype|eq|ne|[lg][te])-[0-9a-f]+")

_SHUFFLED = "is shuffled (by merge, shuffle, set_index, sort_values, groupby or the like)"
_MERGED = "comes from a merge that may order rows by how the partitions are cut"
_UNREPEATABLE = "comes from a function that gives other rows, or another order, each time it runs"


def paired_partitions(X: Any, y: Any) -> tuple[list[Delayed], list[Delayed]]:
    """The partitions of X and of y. One that is in memory has none."""
    # A shuffle on disk orders rows as its writes finish, so no later call could number them alike.
    method = get_default_shuffle_method()
    with dask.config.set({"dataframe.shuffle.method": "tasks" if method == "disk" else method}):
        X_side, y_side = _Side("X", X), _Side("y", y)
        if X_side.shuffles or y_side.shuffles or not _stay_lazy(X_side, y_side):
            _persist(X_side, y_side)
    return X_side.parts, y_side.parts


class _Side:
    """X or y, and its partitions as they stand."""

    def __init__(self, name: str, data: Any) -> None:
        self.name = name
        self.data = data
        self.is_lazy = dask.is_dask_collection(data)
        self.is_frame = self.is_lazy and is_dask_frame(data)
        tasks = data.__dask_graph__() if self.is_lazy else {}
        # A task's key is the name of its step, with the number of a partition if it has one.
        self.steps = {str(key[0] if isinstance(key, tuple) else key): tasks[key] for key in tasks}
        self.shuffles = set(filter(_SHUFFLE.search, self.steps))
        self.parts: list[Delayed] = []

    def own_steps(self, other: "_Side") -> set[str]:
        return self.steps.keys() - other.steps.keys()

    def shares_work_with(self, other: "_Side") -> bool:
        return not self.steps.keys().isdisjoint(other.steps)

    def has_own_merge(self, other: "_Side") -> bool:
        """Dask shortens the name of a run of steps to "fused", but its pickle names them all."""
        return any(
            _MERGE.search(
                cloudpickle.dumps(self.steps[step]) if "-fused-" in step else step.encode()
            )
            for step in self.own_steps(other)
        )


def _pair(rows: object, labels: object) -> tuple[object, object]:
    return rows, labels


def _join(X: _Side, y: _Side, *, optimize: bool) -> list[Delayed]:
    """Give each side its partitions, and return those of X and then those of y.

    Optimising reads only the columns in use, but may give X and y each a copy of what they share.
    """
    from_one_frame = X.is_frame and y.is_frame and X.shares_work_with(y)
    if from_one_frame and X.data.npartitions == y.data.npartitions:
        # Dask may cut Parquet files otherwise for each side even in a join, which then never ends.
        optimize = optimize and X.data.optimize().npartitions == y.data.optimize().npartitions
        # By position. `assign` would go by the index, which may repeat or have been reset.
        joined = X.data.map_partitions(
            _pair, y.data, meta=(None, object), align_dataframes=False, enforce_metadata=False
        )
        pairs: list[Any] = partitions(joined, optimize=optimize)
        X.parts = [pair[0] for pair in pairs]
        y.parts = [pair[1] for pair in pairs]
    else:
        for side in (X, y):
            if side.is_lazy:
                side.parts = partitions(side.data, optimize=optimize and not from_one_frame)
    return X.parts + y.parts


def _share_out(parts: list[Delayed], X: _Side, y: _Side) -> None:
    X.parts, y.parts = parts[: len(X.parts)], parts[len(X.parts) :]


def _stay_lazy(X: _Side, y: _Side) -> bool:
    """If the rows repeat, leave them to be computed, and checked, on each pass."""
    parts = _join(X, y, optimize=True)
    checksums = checksums_of(parts)
    if first_to_change(parts, checksums) is not None:
        return False
    _check_merges(X, y, checksums)
    _share_out(guarded(parts, checksums), X, y)
    return True


def _persist(X: _Side, y: _Side) -> None:
    """Hold the rows and the labels of one computation."""
    # A side that is shuffled on its own can be paired only if its index fixes its order.
    shuffled_alone = []
    if X.shuffles != y.shuffles:
        shuffled_alone = [(side, other) for side, other in ((X, y), (y, X)) if side.shuffles]
    for side, other in shuffled_alone:
        if not (side.is_frame and side.data.known_divisions):
            raise _cannot_pair(side, _SHUFFLED, other)

    parts = _join(X, y, optimize=False)
    if not all(map(_SELECTION.fullmatch, X.own_steps(y) | y.own_steps(X))):
        _check_move_together(X, y)
    held = list(dask.persist(*parts, optimize_graph=False))
    checksums = checksums_of(held)
    _check_merges(X, y, checksums)
    # The guard runs once here, and again if a cluster has to compute a lost partition anew.
    _share_out(list(dask.persist(*guarded(held, checksums), optimize_graph=False)), X, y)

    for side, other in shuffled_alone:
        if not _index_rises(side.parts):
            raise _cannot_pair(side, _SHUFFLED, other)


def _check_move_together(X: _Side, y: _Side) -> None:
    """Rows may come in another order each time, if their labels come with them."""
    parts = X.parts + y.parts
    checksums = checksums_of(parts)
    changed = first_to_change(parts, checksums)
    if changed is None:
        return
    if X.shares_work_with(y):
        sizes = [checksum.n_rows for checksum in checksums[: len(X.parts)]]
        if rows_keep_labels(X.parts, aligned_labels(y.data, y.parts, sizes), sizes):
            return
    side, other = (X, y) if changed < len(X.parts) else (y, X)
    raise _cannot_pair(side, _UNREPEATABLE, other)


def _check_merges(X: _Side, y: _Side, checksums: list[Checksum]) -> None:
    """Two arrays from one frame merge apart, and Dask may cut Parquet files otherwise for each."""
    sizes = [checksum.n_rows for checksum in checksums]
    X_sizes, y_sizes = sizes[: len(X.parts)], sizes[len(X.parts) :]
    if X.is_lazy and y.is_lazy and X_sizes != y_sizes:
        for side, other in ((X, y), (y, X)):
            if side.has_own_merge(other):
                raise _cannot_pair(side, _MERGED, other)


def _index_outline(part: Any) -> tuple[bool, list[Any]]:
    """Whether the index rises strictly, and its first and last values."""
    index = part.index
    ends = list(index[[0, -1]].unique()) if len(index) else []
    return index.is_monotonic_increasing and index.is_unique, ends


def _index_rises(parts: list[Delayed]) -> bool:
    """Whether the index rises strictly through all the partitions of a frame."""
    outlines = on_each(_index_outline, parts)
    ends = [end for _, own_ends in outlines for end in own_ends]
    each_rises = all(rises for rises, _ in outlines)
    return each_rises and all(earlier < later for earlier, later in pairwise(ends))


def _cannot_pair(side: _Side, cause: str, other: _Side) -> ValueError:
    origin = "does not come from the same computation" if other.is_lazy else "is in memory"
    return ValueError(
        f"The rows of X cannot be paired with their labels: {side.name} {cause}, and {other.name} "
        f"{origin}. Keep the labels as a column of the same Dask frame, and take X and y from it "
        "last, as in df[columns] and df[target]; to make arrays of them, call df = df.persist() "
        "first."
    )
