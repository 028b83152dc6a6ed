"""The runner whose jobs go to whichever Dask client or scheduler is active."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import dask
from dask.delayed import Delayed

from novikoff.reading.streaming.runner import Handle, Step

R = TypeVar("R")
BULKY_WAVE = 8  # shards whose rows may be on the driver at once
_PARTITION = ...  # stands for a partition among arguments, and survives pickling


class Call:
    """function(*args), where an argument may be a partition or another call.

    It becomes one opaque task on its partitions, so that Dask neither schedules the inner calls
    nor searches the arguments for graphs.
    """

    def __init__(self, function: Callable[..., object], *args: Handle) -> None:
        self.function = function
        self.args = [_PARTITION if dask.is_dask_collection(arg) else arg for arg in args]
        self.partitions: list[Delayed] = []  # in the order in which `evaluate` takes their values
        for arg in args:
            if isinstance(arg, Call):
                self.partitions += arg.partitions
            elif dask.is_dask_collection(arg):
                self.partitions.append(arg)

    def __getstate__(self) -> dict[str, object]:
        """A worker is given the partitions' values, and has no use for their graphs."""
        return {"function": self.function, "args": self.args}

    def evaluate(self, partition_values: Iterator[object]) -> object:
        values = []
        for arg in self.args:
            if isinstance(arg, Call):
                values.append(arg.evaluate(partition_values))
            elif arg is _PARTITION:
                values.append(next(partition_values))
            else:
                values.append(arg)
        return self.function(*values)

    def __call__(self, *partition_values: object) -> object:
        return self.evaluate(iter(partition_values))

    def delayed(self) -> Delayed:
        result: Delayed = dask.delayed(self, pure=False)(*self.partitions)
        return result


def _itself(value: R) -> R:
    return value


def _compute(tasks: list[Delayed]) -> list[Any]:
    with (
        warnings.catch_warnings()
    ):  # weights and vocabularies are bounded, and not the user's doing
        warnings.filterwarnings("ignore", "Sending large graph")
        return list(dask.compute(*tasks, optimize_graph=False))


class OnDask:
    """A `ShardRunner` that takes each job to the worker with its shard."""

    distributed = True

    def bind(self, function: Callable[..., object], *args: Handle) -> Call:
        return Call(function, *args)

    def run(
        self, jobs: Sequence[Callable[[Any], R]], shards: Sequence[Handle], *, bulky: bool = False
    ) -> Iterator[R]:
        results = [Call(job, shard).delayed() for job, shard in zip(jobs, shards)]
        wave = BULKY_WAVE if bulky else max(len(results), 1)
        for start in range(0, len(results), wave):
            yield from _compute(results[start : start + wave])

    def fold(self, lanes: Sequence[Sequence[Step[R]]], start: R, shared: object) -> list[R]:
        """The lanes run side by side, in waves, or idle threads would load every shard early."""
        states = [start for _ in lanes]
        for first in range(0, max(map(len, lanes)), BULKY_WAVE):
            # As a task of its own, a value is in the graph only once.
            tasks = {id(value): Call(_itself, value).delayed() for value in (shared, *states)}
            ends = [tasks[id(state)] for state in states]
            for k, lane in enumerate(lanes):
                for job, shard in lane[first : first + BULKY_WAVE]:
                    ends[k] = Call(job, shard, ends[k], tasks[id(shared)]).delayed()
            states = _compute(ends)
        return states
