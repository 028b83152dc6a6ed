"""An epoch of the linear machine on rows in blocks, which may be sorted by class.

A learner that meets one class at a time forgets the others. So each block is shuffled together
with *companions*: rows of the classes that it is short of, from a sample of all the blocks.
"""

from dataclasses import dataclass, replace

import numpy as np

from novikoff.core.rows.block import Block, join
from novikoff.core.types import Array
from novikoff.perceptron.linear_machine import LinearMachine

DRAWING, SHUFFLING = 0, 1  # two streams of random numbers


@dataclass(frozen=True)
class Sampler:
    """Its choices depend only on the seed, the epoch and the block, wherever that lies."""

    seed: int
    class_shares: Array  # of all the rows
    chances: Array  # that a row of each class is drawn

    def _random(self, block: Block, epoch: int, stream: int) -> np.random.Generator:
        first = int(block.index[0]) if len(block) else 0
        return np.random.default_rng([self.seed, epoch, first, stream])

    def draw(self, block: Block, epoch: int) -> Block:
        """The block's part of that epoch's sample."""
        lots = self._random(block, epoch, DRAWING).random(len(block))
        return block.take(np.flatnonzero(lots < self.chances[block.codes]))

    def with_companions(self, block: Block, sample: Block, epoch: int) -> tuple[Block, Array]:
        """The rows to present, and their order, in which a companion may come more than once."""
        random, n_classes = self._random(block, epoch, SHUFFLING), len(self.class_shares)
        lacking = self.class_shares * len(block) - np.bincount(block.codes, minlength=n_classes)
        wanted = np.floor(lacking + random.random(n_classes)).astype(np.intp)  # rounded by lot
        chosen = [np.empty(0, dtype=np.intp)]
        for code in np.flatnonzero(wanted > 0):
            if len(candidates := np.flatnonzero(sample.codes == code)):
                chosen.append(np.resize(random.permutation(candidates), wanted[code]))
        companions, turns = np.unique(np.concatenate(chosen), return_inverse=True)
        order = np.concatenate([np.arange(len(block)), len(block) + turns])
        return join([block, sample.take(companions)]), random.permutation(order)


def sample_of(drawn: list[Block]) -> Block:
    """In the order of the input, whichever order the blocks were visited in."""
    sample = join(drawn)
    return sample.take(np.argsort(sample.positions))


@dataclass(frozen=True)
class Lane:
    """What travels from block to block."""

    machine: LinearMachine
    drawn: tuple[Block, ...] = ()  # for the next epoch's sample, which spares it a pass


@dataclass(frozen=True)
class Epoch:
    number: int
    sampler: Sampler | None = None  # None takes the rows as they come
    sample: Block | None = None
    copies: bool = True  # the weights for each block, since Dask may run a task again


def present_block(block: Block, lane: Lane, epoch: Epoch) -> Lane:
    rows, order, drawn = block, np.arange(len(block)), lane.drawn
    if epoch.sampler and epoch.sample is not None:
        rows, order = epoch.sampler.with_companions(block, epoch.sample, epoch.number)
        drawn = (*drawn, epoch.sampler.draw(block, epoch.number + 1))
    machine, least_lead = lane.machine, lane.machine.least_lead
    if epoch.copies:
        machine = machine.resized(len(machine.W))
    if len(order := order[machine.counted(rows.codes[order])]):
        machine.epoch(rows.X.astype(machine.W.dtype, copy=False), rows.codes, order)
        machine.run["least_lead"] = min(machine.least_lead, least_lead)
    return Lane(machine, drawn)


def mixed(start: LinearMachine, ends: list[LinearMachine]) -> LinearMachine:
    """The mean of the lanes' weights, and of their averages, in proportion to their rows."""
    if len(ends) == 1:
        return ends[0]
    runs, before = np.concatenate([end.run for end in ends]), start.run[0]
    n_rows = runs["seen"] - before["seen"]
    shares = n_rows / n_rows.sum()
    run = start.run.copy()
    run["seen"], run["least_lead"] = round(shares @ runs["seen"]), runs["least_lead"].min()
    for count in ("updates", "mistakes"):
        run[count] += (runs[count] - before[count]).sum()
    W, lagged, intercepts = map(np.zeros_like, (start.W, start.lagged, start.intercepts))
    for share, end in zip(shares, ends):
        delay = run["seen"][0] - end.run["seen"][0]  # which brings the lane to the common date
        W += share * end.W
        intercepts += share * end.intercepts
        intercepts[1] += share * delay * end.intercepts[0]
        if start.averages:
            lagged += share * (end.lagged + delay * end.W)
    return replace(start, run=run, W=W, lagged=lagged, intercepts=intercepts)
