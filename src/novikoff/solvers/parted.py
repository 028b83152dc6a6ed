"""Epochs over a source in blocks: one after another, or side by side with parameter mixing."""

import numpy as np

from novikoff._base.types import Array
from novikoff.kernels.epochs import close_epoch
from novikoff.rows.block import Block
from novikoff.rows.parted import PartedSource
from novikoff.solvers.online import ROW, UNWEIGHTED, Models, raise_fault, shuffled, sweep_once
from novikoff.solvers.stepwise import Penalty


def block_order(size: int, seed: int | None, epoch: int) -> Array:
    """The order that in-memory training gives so many rows in an epoch, counted from 1."""
    order = np.arange(size, dtype=ROW)
    power = order if seed is None else shuffled(size, seed)
    while epoch and seed is not None:  # its permutation, applied `epoch` times, by squaring
        order = order[power] if epoch % 2 else order
        epoch //= 2
        power = power[power] if epoch else power
    return order


def _sweep_block(
    block: Block, rule: Array, models: Models, active: Array, seed: int | None,
    penalties: list[Penalty | None] | None = None,
) -> None:  # fmt: skip
    if not len(block):
        return
    X, first = block.X.astype(models.W.dtype, copy=False), int(block.index[0])
    order = block_order(len(block), seed, int(models.records["epochs"][active[0]]) + 1)
    chosen = list(filter(None, (penalties[m] for m in active))) if penalties else []
    if not chosen:
        sweep_once(X, block.codes, UNWEIGHTED, order, rule, models, active, first)
    for penalty in chosen:
        if fault := penalty.sweep(X, block.codes, UNWEIGHTED, order, rule):
            raise_fault(X, fault - 1, first)


def _own_epoch(
    block: Block, rule: Array, models: Models, active: Array, seed: int | None
) -> Models:
    models = models.copy()
    _sweep_block(block, rule, models, active, seed)
    return models


def mix(models: Models, results: list[Models], active: Array) -> None:
    """Average the blocks' weights in proportion to their mistakes (McDonald, Hall and Mann 2010).

    Then at most (R/γ)² rounds make a mistake, however many blocks there are.
    """
    for m in active:
        records = np.array([result.records[m] for result in results])
        record, mistakes = models.records[m], records["mistakes"].sum()
        if mistakes:
            shares = records["mistakes"] / mistakes
            models.W[m] = sum(share * result.W[m] for share, result in zip(shares, results))
            record["intercept"] = sum(shares * records["intercept"])
        record["seen"] += (records["seen"] - record["seen"]).sum()
        record["updates"] += mistakes
        record["mistakes"], record["loss"] = mistakes, records["loss"].sum()


class PartedEpochs:
    """The interface of `online.Epochs`, pausing after every epoch."""

    def __init__(
        self, source: PartedSource, rule: Array, models: Models, active: Array, seed: int | None,
        penalties: list[Penalty | None],
    ) -> None:  # fmt: skip
        self.source, self.rule, self.models, self.active = source, rule, models, active
        self.seed, self.penalties = seed, penalties

    def advance(self, last_epoch: int) -> bool:
        state, source = (self.rule, self.models, self.active, self.seed), self.source
        if source.distributed:
            mix(self.models, list(source.map(_own_epoch, *state)), self.active)
        else:
            for block in source.blocks():
                _sweep_block(block, *state, self.penalties)
        close_epoch(self.rule, self.models.records, self.active, int(source.class_counts.sum()))
        return True
