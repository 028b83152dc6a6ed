"""Training a linear machine on rows that stay in files or on Dask."""

from functools import partial

import numpy as np

from novikoff.core.budget import report_progress
from novikoff.core.rows.block import Block
from novikoff.estimators.training.in_blocks import BlockData
from novikoff.estimators.training.machines import (
    NO_WEIGHT,
    MachineOutcome,
    gets_all_right,
    held_out_loss,
)
from novikoff.perceptron.linear_machine import LinearMachine
from novikoff.perceptron.machine_blocks import Epoch, Lane, Sampler, mixed, present_block, sample_of
from novikoff.perceptron.stopping import MachineStopping
from novikoff.reading.streaming.parted import PartedSource

LEAST_IN_LANE = 100_000  # rows. Mixing learns about as fast as one lane, so short lanes fall short
LEAST_DRAWN = 5  # rows of a class


def _sampler(source: PartedSource, seed: int) -> Sampler:
    """It draws as many rows of one class as of another, and half a working set in all."""
    counts = source.class_counts
    n_cells = source.n_cells + 2 * counts.sum()  # with each row's class and position
    n_drawn = counts.sum() * source.working_set_cells / 2 / n_cells
    chances = max(LEAST_DRAWN, n_drawn / len(counts)) / np.maximum(counts, 1)
    return Sampler(seed, counts / counts.sum(), chances)


def _lanes(source: PartedSource, seed: int | None, epoch: int) -> list[list[int]]:
    """The shards that each lane visits, in order. Only on Dask is there more than one lane."""
    shards = np.arange(len(source.shards))
    if seed is not None:
        np.random.default_rng([seed, epoch]).shuffle(shards)
    most = int(source.class_counts.sum()) // LEAST_IN_LANE if source.distributed else 1
    return [lane.tolist() for lane in np.array_split(shards, np.clip(most, 1, len(shards)))]


def _is_all_right(block: Block, machine: LinearMachine) -> bool:
    return gets_all_right(machine, block.X, block.codes, machine.counted(block.codes))


def train_machine_in_blocks(
    machine: LinearMachine, data: BlockData, max_iter: int, seed: int | None
) -> MachineOutcome:
    """A seed of None is no shuffling. No proof is sought, since it would cost many passes."""
    source, checkpoint = data.source, data.checkpoint
    counts = source.profile.class_counts  # whose pass names any value that is not finite
    if not len(machine.counted(np.flatnonzero(counts))):
        raise ValueError(NO_WEIGHT)
    done = 0
    if checkpoint and checkpoint.needs_restoring():
        done = checkpoint.restore_machine(machine, max_iter)

    def is_all_right() -> bool:
        return all(source.map(_is_all_right, machine))

    stopping = MachineStopping(
        machine, max_iter, is_all_right, lambda _: False, held_out_loss.get(), done
    )
    sampler = None if seed is None else _sampler(source, seed)
    drawn = list(source.map(partial(sampler.draw, epoch=done + 1))) if sampler else []
    for number in range(done + 1, max_iter + 1):
        report_progress(f"epoch {number:,}")
        epoch = Epoch(number, sampler, sample_of(drawn) if sampler else None, source.distributed)
        drawn.clear()
        machine.run["least_lead"], before = np.inf, int(machine.run["mistakes"][0])
        lanes = source.fold(present_block, Lane(machine), epoch, _lanes(source, seed, number))
        drawn = [part for lane in lanes for part in lane.drawn]
        machine.become(mixed(machine, [lane.machine for lane in lanes]))
        if reason := stopping.review(int(machine.run["mistakes"][0]) - before):
            return MachineOutcome(reason, number)
        if checkpoint and number < max_iter:
            checkpoint.save_machine(machine, number)
    return MachineOutcome("max_iter", max_iter)
