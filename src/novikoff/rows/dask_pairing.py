"""The partitions of X and y, with each row beside its own label and in one place on every pass.

Dask optimises X and y apart, so each gets its own copy of a shuffle or of a user's function, and
neither need give its rows in the same order twice. What is done depends on the tasks:

- Plain tasks (reading, elementwise work, filters) repeat, and are left as they are.
- Doubtful tasks, such as a user's function, are shared by X and y and computed twice. If the rows
  repeat they stay lazy, and each pass checks them again. If not, they are persisted.
- Shuffles are shared, and their result is persisted.

This works on tasks, not on expressions, because an array made from a frame has only tasks.
"""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any
from uuid import uuid4

import dask
import numpy as np
import pandas as pd
from dask._task_spec import Alias, DataNode, GraphNode, Task, TaskRef, convert_legacy_graph
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph
from dask.typing import Key
from dask.utils import methodcaller
from scipy import sparse

Graph = dict[Key, Any]  # Dask's tasks, and the futures of what a cluster already holds
Digest = tuple[int, int]  # a partition's rows, and a checksum of its values in order

# Functions from these packages repeat their results, apart from the doubtful ones.
_PLAIN_PACKAGES = {"_operator", "builtins", "dask", "fsspec", "numpy", "pandas", "pyarrow", "scipy"}
_DOUBTFUL_MODULES = ("dask.bag", "numpy.random", "scipy.stats")
_DOUBTFUL_WORDS = ("choice", "merge", "permut", "sample", "shuffle", "sort", "sql")

# The tasks that feed a partition to a shuffle. One that is not listed here is still doubtful.
_DISK_WRITE = "DiskShuffle._shuffle_group"
_MERGE_TRANSFER = "assign_index_merge_transfer"
_SHUFFLE_INPUTS = ("._shuffle_group", "_shuffle_transfer", _MERGE_TRANSFER)

# A partition of fewer rows may well fall in the same order twice by chance.
_FEW_ROWS = 12
_REPEATS_FOR_FEW_ROWS = 24

_SHUFFLED = "is shuffled (by merge, shuffle, set_index, sort_values, groupby or the like)"
_MERGED = "comes from a merge that orders rows by how the partitions are cut"
_UNREPEATABLE = "comes from a function that gives other rows, or another order, each time it runs"


def _is_frame(collection: Any) -> bool:
    return not hasattr(collection, "chunks")


def partitions(collection: Any, optimize: bool = True) -> list[Delayed]:
    if _is_frame(collection):
        return list(collection.to_delayed(optimize_graph=optimize))
    if collection.ndim == 2 and collection.numblocks[1] > 1:
        collection = collection.rechunk({1: -1})
    return list(collection.to_delayed(optimize_graph=optimize).ravel())


def paired_partitions(X: Any, y: Any) -> tuple[list[Delayed], list[Delayed]]:
    """The partitions of X and of y. One that is in memory has none."""
    X_parts = partitions(X) if dask.is_dask_collection(X) else []
    y_parts = partitions(y) if dask.is_dask_collection(y) else []
    if not _doubtful(_graph_of(X_parts)) and not _doubtful(_graph_of(y_parts)):
        return X_parts, y_parts

    plan = _Plan.of(X_parts, y_parts)
    if X_parts and y_parts and plan.splits_doubtful_work():
        # Before they are optimised, X and y still name the same tasks for what they share. But an
        # array made from a frame holds that frame optimised, so a frame beside it has to match.
        if _is_frame(X) and _is_frame(y):
            plan = _Plan.of(partitions(X, optimize=False), partitions(y, optimize=False))
        else:
            plan = _Plan.of(partitions(X, _is_frame(X)), partitions(y, _is_frame(y)))
    parts = _steady_parts(plan, X, y)
    return parts[: len(plan.X_keys)], parts[len(plan.X_keys) :]


@dataclass(frozen=True)
class _Plan:
    """One graph for X and y, in which a task that both need is computed once."""

    graph: Graph
    X_keys: list[Key]
    y_keys: list[Key]

    @classmethod
    def of(cls, X_parts: list[Delayed], y_parts: list[Delayed]) -> "_Plan":
        graph = _unfused(_graph_of(X_parts)) | _unfused(_graph_of(y_parts))
        return cls(graph, [part.key for part in X_parts], [part.key for part in y_parts])

    def sides(self) -> tuple[Graph, Graph]:
        return _needed(self.graph, self.X_keys), _needed(self.graph, self.y_keys)

    def parts(self) -> list[Delayed]:
        return _delayed(self.graph, self.X_keys + self.y_keys)

    def side_of(self, place: int) -> str:
        return "X" if place < len(self.X_keys) else "y"

    def splits_doubtful_work(self) -> bool:
        """Whether the optimiser may have made two computations of one."""
        X_side, y_side = self.sides()
        if _shuffles(X_side) or _shuffles(y_side):
            return True
        of_X, of_y = _doubtful(X_side), _doubtful(y_side)
        return bool(of_X - of_y) and bool(of_y - of_X)

    def with_shared_work_persisted(self) -> "_Plan":
        X_side, y_side = self.sides()
        shared = X_side.keys() & y_side.keys()
        wanted = {*self.X_keys, *self.y_keys}
        for key in X_side.keys() ^ y_side.keys():
            wanted.update(_inputs(self.graph[key]))
        held = _persist(_delayed(self.graph, list(wanted & shared)))
        graph = dict(self.graph)
        for part in held:
            graph.update(_graph_of([part]))
        return _Plan(graph, self.X_keys, self.y_keys)


def _steady_parts(plan: _Plan, X: Any, y: Any) -> list[Delayed]:
    """The partitions of X and then of y, which give the same rows on every pass."""
    X_side, y_side = plan.sides()
    X_shuffles, y_shuffles = _shuffles(X_side), _shuffles(y_side)
    X_doubtful, y_doubtful = _doubtful(X_side), _doubtful(y_side)
    if not X_shuffles and not y_shuffles:
        parts = plan.parts()
        digests, changed = _probe(parts)
        if not changed:
            _check_merges(plan, digests)
            return _guarded(parts, digests)
        if X_doubtful.isdisjoint(y_doubtful):
            raise _cannot_pair(plan, plan.side_of(changed[0]), _UNREPEATABLE)

    # A side with a shuffle of its own can be paired only if its index fixes the order of its rows.
    by_index = X_shuffles != y_shuffles and not _same_routes(plan, X, y)
    if by_index:
        for name, collection, shuffles in (("X", X, X_shuffles), ("y", y, y_shuffles)):
            if shuffles and not getattr(collection, "known_divisions", False):
                raise _cannot_pair(plan, name, _SHUFFLED)

    if X_doubtful == y_doubtful:
        parts = _persist(plan.parts())
        digests = _digests(parts)
    else:  # what only one side computes has to repeat, given what both compute
        plan = plan.with_shared_work_persisted()
        digests, changed = _probe(plan.parts())
        if changed:
            raise _cannot_pair(plan, plan.side_of(changed[0]), _UNREPEATABLE)
        _check_merges(plan, digests)
        parts = plan.parts()
    # The guard runs once here, and again if a cluster has to compute a lost partition anew.
    parts = _persist(_guarded(parts, digests))

    if by_index and X_shuffles and not _index_rises(parts[: len(plan.X_keys)]):
        raise _cannot_pair(plan, "X", _SHUFFLED)
    if by_index and y_shuffles and not _index_rises(parts[len(plan.X_keys) :]):
        raise _cannot_pair(plan, "y", _SHUFFLED)
    return parts


def _cannot_pair(plan: _Plan, name: str, cause: str) -> ValueError:
    other, other_keys = ("y", plan.y_keys) if name == "X" else ("X", plan.X_keys)
    origin = "does not come from the same computation" if other_keys else "is in memory"
    return ValueError(
        f"The rows of X cannot be paired with their labels: {name} {cause}, and {other} {origin}. "
        "Keep the labels as a column of the same Dask frame, and take X and y from it last, as in "
        "df[columns] and df[target]; to make arrays of them, call df = df.persist() first."
    )


# Graphs


def _graph_of(parts: list[Delayed]) -> Graph:
    if not parts:
        return {}
    given = dict(parts[0].dask)  # the partitions of a collection share one graph
    return given | convert_legacy_graph(given)  # converting drops futures, which we must hold


def _inputs(node: object) -> Iterable[Key]:
    return node.dependencies if isinstance(node, GraphNode) else ()


def _needed(graph: Graph, keys: list[Key]) -> Graph:
    needed: Graph = {}
    waiting = list(keys)
    while waiting:
        key = waiting.pop()
        if key in graph and key not in needed:
            needed[key] = graph[key]
            waiting.extend(_inputs(graph[key]))
    return needed


def _delayed(graph: Graph, keys: list[Key]) -> list[Delayed]:
    layer = f"paired-{uuid4().hex}"
    tasks = HighLevelGraph.from_collections(layer, _with_writes_in_turn(_needed(graph, keys)))
    return [Delayed(key, tasks, layer=layer) for key in keys]


def _persist(parts: list[Delayed]) -> list[Delayed]:
    return list(dask.persist(*parts, optimize_graph=False))


def _compute(parts: list[Delayed]) -> list[Any]:
    return list(dask.compute(*parts, optimize_graph=False))


def _function_name(node: object) -> str:
    return getattr(node.func, "__qualname__", "") if isinstance(node, Task) else ""


def _unfused(graph: Graph) -> Graph:
    """With each fused task split into its steps, so that X and y can share some of them."""
    result = dict(graph)
    for key, node in graph.items():
        if _function_name(node) != "_execute_subgraph":
            continue
        steps, last, input_keys, *inputs = node.args
        # Fused array blocks use placeholders for keys, which mean nothing outside the task.
        real_steps = all(isinstance(step, tuple) for step in steps)
        real_inputs = [given.key for given in inputs if isinstance(given, TaskRef | Alias)]
        if real_steps and real_inputs == list(input_keys):
            result[key] = Alias(key, last)
            result.update(_unfused(steps))
    return result


# Doubtful tasks


def _doubtful(graph: Graph) -> set[Key]:
    """The tasks that call, or pass on, a function that is not known to repeat its results."""
    known: dict[int, bool] = {}  # by identity, since many tasks may hold one large argument

    def in_doubt(value: object) -> bool:
        contents = _contents(value)
        if contents is None:
            return callable(value) and not isinstance(value, GraphNode) and not _is_plain(value)
        if id(value) not in known:
            known[id(value)] = False  # in case it holds itself
            known[id(value)] = any(map(in_doubt, contents))
        return known[id(value)]

    return {key for key, node in graph.items() if in_doubt(node)}


def _contents(value: Any) -> Iterable[object] | None:
    """What a task, a container or a wrapped function holds."""
    if isinstance(value, Task):
        return [value.func, *value.args, *value.kwargs.values()]
    if isinstance(value, DataNode):
        return [value.value]
    if isinstance(value, partial):
        return [value.func, *value.args, *value.keywords.values()]
    if isinstance(value, np.vectorize):
        return [value.pyfunc]
    if type(value).__name__ == "Compose":  # from toolz, in the reductions of arrays
        return [value.first, *value.funcs]
    if isinstance(value, dict):
        return value.values()
    if isinstance(value, list | tuple):
        return value
    return None


def _is_plain(function: Any) -> bool:
    if isinstance(function, np.ufunc):
        return "vectorized" not in function.__name__  # which marks a user's function
    module = getattr(function, "__module__", None) or ""
    if module.partition(".")[0] not in _PLAIN_PACKAGES:
        return False
    if isinstance(function, type):
        return True
    if isinstance(function, methodcaller):
        name = function.method
        if not any(hasattr(kind, name) for kind in (pd.DataFrame, pd.Series, np.ndarray)):
            return False
    else:
        name = getattr(function, "__name__", "")
    if module.startswith(_DOUBTFUL_MODULES):
        return False
    return not any(word in name for word in _DOUBTFUL_WORDS)


# Shuffles


def _shuffles(graph: Graph) -> set[Key]:
    return {key for key, node in graph.items() if _function_name(node).endswith(_SHUFFLE_INPUTS)}


def _after(earlier: object, write: Any, *args: Any) -> None:
    write(*args)


def _with_writes_in_turn(graph: Graph) -> Graph:
    """A shuffle on disk orders its rows as its writes happen to finish, so make them take turns.

    Dask's other shuffles keep the order of their input already. A later call then numbers the rows
    alike, and so can verify a certificate.
    """
    writes: list[Any] = [key for key in graph if _function_name(graph[key]) == _DISK_WRITE]
    result = dict(graph)
    for earlier, key in pairwise(sorted(writes)):
        if earlier[0] == key[0]:  # a key is the shuffle's name and the partition's number
            write = graph[key]
            result[key] = Task(key, _after, TaskRef(earlier), write.func, *write.args)
    return result


def _route(part: pd.DataFrame) -> Digest:
    return _digest(part["_partitions"])


def _merge_route(part: pd.DataFrame, on: Any, on_index: bool) -> Digest:
    names = on if isinstance(on, list | tuple) else [on]
    if on_index or not all(name in part.columns for name in names):
        return _digest(part.index.to_frame())
    return _digest(part[list(names)])


def _same_routes(plan: _Plan, X: Any, y: Any) -> bool:
    """Whether the shuffles of X and of y send every row to the same place.

    That tells if arrays came from one frame: each has its own copy of that frame's shuffles.
    """
    X_shuffles, y_shuffles = map(_shuffles, plan.sides())
    if (_is_frame(X) and _is_frame(y)) or len(X_shuffles) != len(y_shuffles):
        return False
    graph, keys = dict(plan.graph), []
    for shuffle in [*X_shuffles, *y_shuffles]:
        key, task = f"route-{uuid4().hex}", graph[shuffle]
        if _function_name(task).endswith(_MERGE_TRANSFER):
            part, on, *_, on_index = task.args
            graph[key] = Task(key, _merge_route, part, on, on_index)
        else:
            graph[key] = Task(key, _route, task.args[0])
        keys.append(key)
    routes = _compute(_delayed(graph, list(keys)))
    return sorted(routes[: len(X_shuffles)]) == sorted(routes[len(X_shuffles) :])


def _index_outline(part: pd.DataFrame | pd.Series) -> tuple[bool, list[Any]]:
    """Whether the index rises strictly, and its first and last values."""
    index = part.index
    ends = list(index[[0, -1]].unique()) if len(index) else []
    return index.is_monotonic_increasing and index.is_unique, ends


def _index_rises(parts: list[Delayed]) -> bool:
    outlines = _compute([dask.delayed(_index_outline, pure=False)(part) for part in parts])
    ends = [end for _, own_ends in outlines for end in own_ends]
    return all(rises for rises, _ in outlines) and all(a < b for a, b in pairwise(ends))


# Merges that need no shuffle


def _order_depends_on_cuts(side: Graph, other_side: Graph) -> bool:
    """A merge keeps the order of its left frame only if it joins each left partition once."""
    lefts = set()
    for key in side.keys() - other_side.keys():
        task = side[key]
        if "broadcastjoin" in str(key):
            return True
        if _function_name(task) == "merge_chunk":
            left = task.args[0].key
            if left in lefts or task.kwargs.get("how") in ("right", "outer"):
                return True
            lefts.add(left)
    return False


def _check_merges(plan: _Plan, digests: list[Digest]) -> None:
    """Two arrays from one frame merge apart, and Dask may cut Parquet files otherwise for each."""
    sizes = [rows for rows, _ in digests]
    X_sizes, y_sizes = sizes[: len(plan.X_keys)], sizes[len(plan.X_keys) :]
    if not X_sizes or not y_sizes or X_sizes == y_sizes:
        return
    X_side, y_side = plan.sides()
    if _order_depends_on_cuts(X_side, y_side):
        raise _cannot_pair(plan, "X", _MERGED)
    if _order_depends_on_cuts(y_side, X_side):
        raise _cannot_pair(plan, "y", _MERGED)


# Checking that rows repeat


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
    return int(np.shape(part)[0]), checksum


def _digests(parts: list[Delayed]) -> list[Digest]:
    return _compute([dask.delayed(_digest, pure=False)(part) for part in parts])


def _probe(parts: list[Delayed]) -> tuple[list[Digest], list[int]]:
    """The digests of one computation, and the places of the partitions that another changed."""
    first = _digests(parts)
    few_rows = max(rows for rows, _ in first) < _FEW_ROWS
    for _ in range(_REPEATS_FOR_FEW_ROWS if few_rows else 1):
        again = _digests(parts)
        if again != first:
            return first, [k for k in range(len(parts)) if again[k] != first[k]]
    return first, []


def _unchanged(part: Any, digest: Digest) -> Any:
    if _digest(part) != digest:
        raise ValueError(
            "A partition gave other rows, or another order, when Dask computed it again. Call "
            "df = df.persist() or save the frame, take X and y from that, and try again."
        )
    return part


def _guarded(parts: list[Delayed], digests: list[Digest]) -> list[Delayed]:
    """Rows that repeated twice may yet change, which must end in an error and not in a verdict."""
    guard = dask.delayed(_unchanged, pure=False)
    return [guard(part, digest) for part, digest in zip(parts, digests)]
