"""Which of a graph's tasks may give other rows, or another order, when they run again."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from dask._task_spec import DataNode, GraphNode, Task
from dask.typing import Key
from dask.utils import methodcaller

from novikoff.reading.streaming.dask_graphs import Graph, function_name

# Functions from these packages repeat their results, apart from the doubtful ones.
_PLAIN_PACKAGES = {"_operator", "builtins", "dask", "fsspec", "numpy", "pandas", "pyarrow", "scipy"}
_DOUBTFUL_MODULES = ("dask.bag", "numpy.random", "scipy.stats")
_DOUBTFUL_WORDS = ("choice", "merge", "permut", "sample", "shuffle", "sort", "sql")

# The tasks that feed a partition to a shuffle. One that is not listed here is still doubtful.
MERGE_TRANSFER = "assign_index_merge_transfer"
_SHUFFLE_INPUTS = ("._shuffle_group", "_shuffle_transfer", MERGE_TRANSFER)


def doubtful_tasks(graph: Graph) -> set[Key]:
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


def shuffle_tasks(graph: Graph) -> set[Key]:
    """The tasks that feed a partition to a shuffle."""
    return {key for key, node in graph.items() if function_name(node).endswith(_SHUFFLE_INPUTS)}


def order_depends_on_cuts(side: Graph, other_side: Graph) -> bool:
    """A merge keeps the order of its left frame only if it joins each left partition once."""
    lefts = set()
    for key in side.keys() - other_side.keys():
        task = side[key]
        if "broadcastjoin" in str(key):
            return True
        if function_name(task) == "merge_chunk":
            left = task.args[0].key
            if left in lefts or task.kwargs.get("how") in ("right", "outer"):
                return True
            lefts.add(left)
    return False
