"""The loop of training: make an epoch, ask whether to stop, and repeat."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

from novikoff.core.budget import report_progress
from novikoff.core.threads import thread_map
from novikoff.perceptron.epochs import Group
from novikoff.perceptron.stopping import Stopping, StopReason

Result = TypeVar("Result")  # of one epoch: its mistakes, or its loss

GROUPS_PER_TURN = 4  # for each thread: a bounded amount of work between looks at Ctrl-C


class Ending(NamedTuple):
    reason: StopReason
    epochs: int


def train(
    epochs: Iterable[Result],
    max_iter: int,
    review: Callable[[Result], StopReason | None],
    progress: str = "epoch {epoch:,}",
) -> Ending:
    """Each item drawn from `epochs` is one pass over the rows. `stopping` has the reviews."""
    for epoch, result in zip(range(1, max_iter + 1), epochs):
        if epoch < 1000 or epoch % 100 == 0:  # a long run's epochs may be shorter than a report
            report_progress(progress.format(epoch=epoch, result=result))
        if reason := review(result):
            return Ending(reason, epoch)
    return Ending("max_iter", max_iter)


def train_in_turns(
    epochs: dict[Group, Iterator[bool]],
    stopping: Stopping,
    threads: int,
    after_turn: Callable[[], None],
) -> None:
    """`train` for the many models of one `Perceptron`, which share the threads.

    A group's epochs pause after a bounded piece of work, and say whether a review is due.
    """

    def advance(share: list[Group]) -> list[Group]:
        return [group for group in share if next(epochs[group])]

    while groups := [group for group in epochs if len(group.active)]:
        turn = groups[: GROUPS_PER_TURN * threads]
        for group in turn:
            group.last_epoch = stopping.next_review(group.active[0])
        shares = [turn[k::threads] for k in range(min(threads, len(turn)))]
        for due in thread_map(advance, shares):
            for group in due:
                group.active = group.active[[not stopping.review(m) for m in group.active]]
        report_progress(f"epoch {stopping.records['epochs'].max():,}")
        after_turn()
