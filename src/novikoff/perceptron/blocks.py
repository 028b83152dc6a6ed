"""Epochs on rows in blocks: one after another, or side by side with parameter mixing."""

from collections.abc import Iterator

import numpy as np

from novikoff.core.rows.block import Block
from novikoff.core.rows.source import Source
from novikoff.core.types import Array
from novikoff.perceptron.epochs import Group
from novikoff.perceptron.online import Examples, Models
from novikoff.perceptron.orders import order_in_epoch
from novikoff.perceptron.perceptrons import Perceptrons


def _present_block(block: Block, perceptrons: Perceptrons, active: Array, seed: int | None) -> None:
    if not len(block):
        return
    models = perceptrons.models
    X = block.X.astype(models.W.dtype, copy=False)
    epoch = int(models.records["epochs"][active[0]]) + 1
    examples = Examples(X, block.codes, first_position=int(block.index[0]))
    perceptrons.present(examples, order_in_epoch(len(block), seed, epoch), active)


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


def epochs_in_blocks(group: Group, source: Source, seed: int | None) -> Iterator[bool]:
    """Each is due a review, which a checkpoint may follow. A seed of None is no shuffling."""
    perceptrons = group.perceptrons
    while True:
        if source.distributed:
            rule, models = perceptrons.rule, perceptrons.models
            results = list(source.map(_own_epoch, rule, models, group.active, seed))
            mix(models, results, group.active)
        else:
            for block in source.blocks():
                _present_block(block, perceptrons, group.active, seed)
        group.close_epoch(int(source.class_counts.sum()))
        yield True
