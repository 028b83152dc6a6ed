"""Dask's task graphs: taking them apart, and running what is put together again."""

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any
from uuid import uuid4

import dask
from dask._task_spec import Alias, GraphNode, Task, TaskRef, convert_legacy_graph
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph
from dask.typing import Key

Graph = dict[Key, Any]  # Dask's tasks, and the futures of what a cluster already holds

_DISK_WRITE = "DiskShuffle._shuffle_group"


def graph_of(parts: list[Delayed]) -> Graph:
    if not parts:
        return {}
    given = dict(parts[0].dask)  # the partitions of a collection share one graph
    converted: Graph = convert_legacy_graph(given)
    return given | converted  # converting drops futures, which we must hold


def inputs_of(node: object) -> Iterable[Key]:
    return node.dependencies if isinstance(node, GraphNode) else ()


def needed_for(graph: Graph, keys: list[Key]) -> Graph:
    """The part of the graph that computes these keys."""
    needed: Graph = {}
    waiting = list(keys)
    while waiting:
        key = waiting.pop()
        if key in graph and key not in needed:
            needed[key] = graph[key]
            waiting.extend(inputs_of(graph[key]))
    return needed


def delayed_parts(graph: Graph, keys: list[Key]) -> list[Delayed]:
    layer = f"paired-{uuid4().hex}"
    tasks = HighLevelGraph.from_collections(layer, _with_writes_in_turn(needed_for(graph, keys)))
    return [Delayed(key, tasks, layer=layer) for key in keys]


def persist(parts: list[Delayed]) -> list[Delayed]:
    return list(dask.persist(*parts, optimize_graph=False))


def compute(parts: list[Delayed]) -> list[Any]:
    return list(dask.compute(*parts, optimize_graph=False))


def function_name(node: object) -> str:
    return getattr(node.func, "__qualname__", "") if isinstance(node, Task) else ""


def unfused(graph: Graph) -> Graph:
    """With each fused task split into its steps, so that X and y can share some of them."""
    result = dict(graph)
    for key, node in graph.items():
        if function_name(node) != "_execute_subgraph":
            continue
        steps, last, input_keys, *inputs = node.args
        # Fused array blocks use placeholders for keys, which mean nothing outside the task.
        real_steps = all(isinstance(step, tuple) for step in steps)
        real_inputs = [given.key for given in inputs if isinstance(given, TaskRef | Alias)]
        if real_steps and real_inputs == list(input_keys):
            result[key] = Alias(key, last)
            result.update(unfused(steps))
    return result


def _after(earlier: object, write: Callable[..., object], *args: object) -> None:
    write(*args)


def _with_writes_in_turn(graph: Graph) -> Graph:
    """A shuffle on disk orders its rows as its writes happen to finish, so make them take turns.

    Dask's other shuffles keep the order of their input already. A later call then numbers the rows
    alike, and so can verify a certificate.
    """
    writes: list[Any] = [key for key in graph if function_name(graph[key]) == _DISK_WRITE]
    result = dict(graph)
    for earlier, key in pairwise(sorted(writes)):
        if earlier[0] == key[0]:  # a key is the shuffle's name and the partition's number
            write = graph[key]
            result[key] = Task(key, _after, TaskRef(earlier), write.func, *write.args)
    return result
