"""The driver for rows in blocks: one after another, or side by side with parameter mixing."""

from dataclasses import dataclass

import numpy as np

from novikoff.core.rows.block import Block
from novikoff.core.rows.source import Source
from novikoff.core.types import Array
from novikoff.perceptron.online import ROW, Examples, Models, shuffled
from novikoff.perceptron.perceptrons import Perceptrons


def block_order(size: int, seed: int | None, epoch: int) -> Array:
    """The order that in-memory training gives so many rows in an epoch, counted from 1."""
    order = np.arange(size, dtype=ROW)
    if seed is None:
        return order
    power = shuffled(size, seed)
    while epoch:  # its permutation, applied `epoch` times, by squaring
        if epoch % 2:
            order = order[power]
        epoch //= 2
        if epoch:
            power = power[power]
    return order


def _present_block(block: Block, perceptrons: Perceptrons, active: Array, seed: int | None) -> None:
    if not len(block):
        return
    models = perceptrons.models
    X = block.X.astype(models.W.dtype, copy=False)
    epoch = int(models.records["epochs"][active[0]]) + 1
    examples = Examples(X, block.codes, first_position=int(block.index[0]))
    perceptrons.present(examples, block_order(len(block), seed, epoch), active)


def _own_epoch(
    block: Block, rule: Array, models: Models, active: Array, seed: int | None
) -> Models:
    """On a copy, since Dask may run a task again."""
    own = Perceptrons(rule, models.copy())
    _present_block(block, own, active, seed)
    return own.models


def mix(models: Models, results: list[Models], active: Array) -> None:
    """Average the blocks' weights in proportion to their mistakes (McDonald, Hall and Mann 2010).

    Then at most (R/γ)² rounds make a mistake, however many blocks there are.
    """
    for m in active:
        record = models.records[m]
        by_block = np.array([result.records[m] for result in results])
        mistakes = by_block["mistakes"].sum()
        if mistakes:
            shares = by_block["mistakes"] / mistakes
            models.W[m] = sum(share * result.W[m] for share, result in zip(shares, results))
            record["intercept"] = sum(shares * by_block["intercept"])
        record["seen"] += (by_block["seen"] - record["seen"]).sum()
        record["updates"] += mistakes
        record["mistakes"] = mistakes
        record["loss"] = by_block["loss"].sum()


@dataclass
class Blockwise:
    """Passes over a stream or a Dask collection, with a pause after each."""

    source: Source
    perceptrons: Perceptrons
    active: Array
    seed: int | None  # None for no shuffling

    def advance(self, last_epoch: int) -> bool:
        """Do one whole epoch."""
        source, perceptrons = self.source, self.perceptrons
        if source.distributed:
            rule, models = perceptrons.rule, perceptrons.models
            results = list(source.map(_own_epoch, rule, models, self.active, self.seed))
            mix(models, results, self.active)
        else:
            for block in source.blocks():
                _present_block(block, perceptrons, self.active, self.seed)
        perceptrons.close_epoch(self.active, int(source.class_counts.sum()))
        return True
