"""The partitions of X and y, with each row beside its own label and in one place on every pass.

Dask optimises X and y apart, so each gets its own copy of a shuffle or of a user's function, and
neither need give its rows in the same order twice. What is done depends on the tasks:

- Plain tasks (reading, elementwise work, filters) repeat, and are left as they are.
- Doubtful tasks, such as a user's function, are shared by X and y and computed twice. If the rows
  repeat they stay lazy, and each pass checks them again. If not, they are persisted.
- Shuffles are shared, and their result is persisted.

This works on tasks, not on expressions, because an array made from a frame has only tasks.
"""

from dataclasses import dataclass
from typing import Any, TypeVar

import dask
from dask.delayed import Delayed
from dask.typing import Key

from novikoff.reading.streaming.dask_cuts import is_dask_frame, partitions
from novikoff.reading.streaming.dask_doubts import (
    doubtful_tasks,
    order_depends_on_cuts,
    shuffle_tasks,
)
from novikoff.reading.streaming.dask_graphs import (
    Graph,
    delayed_parts,
    graph_of,
    inputs_of,
    needed_for,
    persist,
    unfused,
)
from novikoff.reading.streaming.dask_probes import (
    Digest,
    digests_of,
    guarded,
    index_rises,
    probe,
    routes_of,
)

T = TypeVar("T")

_SHUFFLED = "is shuffled (by merge, shuffle, set_index, sort_values, groupby or the like)"
_MERGED = "comes from a merge that orders rows by how the partitions are cut"
_UNREPEATABLE = "comes from a function that gives other rows, or another order, each time it runs"


def paired_partitions(X: Any, y: Any) -> tuple[list[Delayed], list[Delayed]]:
    """The partitions of X and of y. One that is in memory has none."""
    X_parts = partitions(X) if dask.is_dask_collection(X) else []
    y_parts = partitions(y) if dask.is_dask_collection(y) else []
    if not doubtful_tasks(graph_of(X_parts)) and not doubtful_tasks(graph_of(y_parts)):
        return X_parts, y_parts

    plan = _Plan.of(X_parts, y_parts)
    if X_parts and y_parts and plan.splits_doubtful_work():
        # Before they are optimised, X and y still name the same tasks for what they share. But an
        # array made from a frame holds that frame optimised, so a frame beside it has to match.
        X_parts = partitions(X, optimize=is_dask_frame(X) and not is_dask_frame(y))
        y_parts = partitions(y, optimize=is_dask_frame(y) and not is_dask_frame(X))
        plan = _Plan.of(X_parts, y_parts)
    return plan.split(_steady_parts(plan, X, y))


@dataclass(frozen=True)
class _Plan:
    """One graph for X and y, in which a task that both need is computed once."""

    graph: Graph
    X_keys: list[Key]
    y_keys: list[Key]

    @classmethod
    def of(cls, X_parts: list[Delayed], y_parts: list[Delayed]) -> "_Plan":
        graph = unfused(graph_of(X_parts)) | unfused(graph_of(y_parts))
        return cls(graph, [part.key for part in X_parts], [part.key for part in y_parts])

    def sides(self) -> tuple[Graph, Graph]:
        return needed_for(self.graph, self.X_keys), needed_for(self.graph, self.y_keys)

    def parts(self) -> list[Delayed]:
        return delayed_parts(self.graph, self.X_keys + self.y_keys)

    def split(self, values: list[T]) -> tuple[list[T], list[T]]:
        """Values in the order of `parts`, as those of X and those of y."""
        return values[: len(self.X_keys)], values[len(self.X_keys) :]

    def side_of(self, index: int) -> str:
        return "X" if index < len(self.X_keys) else "y"

    def splits_doubtful_work(self) -> bool:
        """Whether the optimiser may have made two computations of one."""
        X_side, y_side = self.sides()
        if shuffle_tasks(X_side) or shuffle_tasks(y_side):
            return True
        of_X, of_y = doubtful_tasks(X_side), doubtful_tasks(y_side)
        return bool(of_X - of_y) and bool(of_y - of_X)

    def with_shared_work_persisted(self) -> "_Plan":
        X_side, y_side = self.sides()
        shared = X_side.keys() & y_side.keys()
        wanted = {*self.X_keys, *self.y_keys}
        for key in X_side.keys() ^ y_side.keys():
            wanted.update(inputs_of(self.graph[key]))
        held = persist(delayed_parts(self.graph, list(wanted & shared)))
        graph = dict(self.graph)
        for part in held:
            graph.update(graph_of([part]))
        return _Plan(graph, self.X_keys, self.y_keys)


def _steady_parts(plan: _Plan, X: Any, y: Any) -> list[Delayed]:
    """The partitions of X and then of y, which give the same rows on every pass."""
    X_side, y_side = plan.sides()
    X_shuffles, y_shuffles = shuffle_tasks(X_side), shuffle_tasks(y_side)
    X_doubtful, y_doubtful = doubtful_tasks(X_side), doubtful_tasks(y_side)
    if not X_shuffles and not y_shuffles:
        parts = plan.parts()
        digests, changed = probe(parts)
        if not changed:
            _check_merges(plan, digests)
            return guarded(parts, digests)
        if X_doubtful.isdisjoint(y_doubtful):
            raise _cannot_pair(plan, plan.side_of(changed[0]), _UNREPEATABLE)

    # A side with a shuffle of its own can be paired only if its index fixes the order of its rows.
    by_index = X_shuffles != y_shuffles and not _same_routes(plan, X, y)
    if by_index and X_shuffles and not getattr(X, "known_divisions", False):
        raise _cannot_pair(plan, "X", _SHUFFLED)
    if by_index and y_shuffles and not getattr(y, "known_divisions", False):
        raise _cannot_pair(plan, "y", _SHUFFLED)

    if X_doubtful == y_doubtful:
        parts = persist(plan.parts())
        digests = digests_of(parts)
    else:  # what only one side computes has to repeat, given what both compute
        plan = plan.with_shared_work_persisted()
        digests, changed = probe(plan.parts())
        if changed:
            raise _cannot_pair(plan, plan.side_of(changed[0]), _UNREPEATABLE)
        _check_merges(plan, digests)
        parts = plan.parts()
    # The guard runs once here, and again if a cluster has to compute a lost partition anew.
    parts = persist(guarded(parts, digests))

    X_parts, y_parts = plan.split(parts)
    if by_index and X_shuffles and not index_rises(X_parts):
        raise _cannot_pair(plan, "X", _SHUFFLED)
    if by_index and y_shuffles and not index_rises(y_parts):
        raise _cannot_pair(plan, "y", _SHUFFLED)
    return parts


def _same_routes(plan: _Plan, X: Any, y: Any) -> bool:
    """Whether the shuffles of X and of y send every row to the same place.

    That tells if arrays came from one frame: each has its own copy of that frame's shuffles.
    """
    X_shuffles, y_shuffles = map(shuffle_tasks, plan.sides())
    if (is_dask_frame(X) and is_dask_frame(y)) or len(X_shuffles) != len(y_shuffles):
        return False
    routes = routes_of(plan.graph, [*X_shuffles, *y_shuffles])
    return sorted(routes[: len(X_shuffles)]) == sorted(routes[len(X_shuffles) :])


def _check_merges(plan: _Plan, digests: list[Digest]) -> None:
    """Two arrays from one frame merge apart, and Dask may cut Parquet files otherwise for each."""
    X_sizes, y_sizes = plan.split([digest.n_rows for digest in digests])
    if not X_sizes or not y_sizes or X_sizes == y_sizes:
        return
    X_side, y_side = plan.sides()
    if order_depends_on_cuts(X_side, y_side):
        raise _cannot_pair(plan, "X", _MERGED)
    if order_depends_on_cuts(y_side, X_side):
        raise _cannot_pair(plan, "y", _MERGED)


def _cannot_pair(plan: _Plan, name: str, cause: str) -> ValueError:
    other, other_keys = ("y", plan.y_keys) if name == "X" else ("X", plan.X_keys)
    origin = "does not come from the same computation" if other_keys else "is in memory"
    return ValueError(
        f"The rows of X cannot be paired with their labels: {name} {cause}, and {other} {origin}. "
        "Keep the labels as a column of the same Dask frame, and take X and y from it last, as in "
        "df[columns] and df[target]; to make arrays of them, call df = df.persist() first."
    )
