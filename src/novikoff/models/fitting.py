"""The work of `fit`: hold rows out, scale the rest, train on them, and score both."""

import json
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from novikoff.core.budget import report_progress
from novikoff.core.errors import NotSeparable
from novikoff.core.rows.block import Block, join
from novikoff.core.rows.source import MemorySource, Source
from novikoff.core.rows.standardising import Scaler, scaler_of_source
from novikoff.core.rows.tasks import classes_present
from novikoff.core.schema import Schema
from novikoff.core.types import Array
from novikoff.estimators.base import Classifier
from novikoff.estimators.multiclass import MulticlassPerceptron
from novikoff.estimators.perceptron import Perceptron
from novikoff.estimators.training.checkpoints import Checkpoint
from novikoff.estimators.training.in_blocks import BlockData
from novikoff.estimators.training.notices import ByClass, Notice, notice_of
from novikoff.models.configuring import weigh_by_code
from novikoff.models.files import StoredModel
from novikoff.models.table_model import Coding
from novikoff.reading.streaming.parted import PartedSource

GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class FitOptions:
    scale: bool = True
    holdout: float = 0.0  # the share of the rows that is kept out of training
    checkpoint: Path | None = None
    bounded: bool = False  # whether the rows may not be gathered in memory
    sample: float = 1.0  # the share of them that is, if they come in blocks


class Tally(NamedTuple):
    rows: int
    right: int

    @property
    def accuracy(self) -> float | None:
        return self.right / self.rows if self.rows else None


@dataclass(frozen=True)
class Fitted:
    model: StoredModel
    name: str  # of the estimator's class
    n_features: int
    sample: float  # the share of the training rows that the estimator saw
    training: Tally
    holdout: Tally
    stop_reasons: dict[str, str]  # by the label of each two-class model's positive side
    notices: tuple[Notice, ...]  # which name classes by their labels


class NoHardMargin(Exception):
    """The rows at these positions conflict."""

    def __init__(self, positions: list[int]) -> None:
        super().__init__(positions)
        self.positions = positions


def fit_table(estimator: Classifier, source: Source, options: FitOptions) -> Fitted:
    """Fit the estimator, which sees each class as its code in the source's schema."""
    schema, name = source.schema, type(estimator).__name__
    weigh_by_code(estimator, schema)
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always", UserWarning)
        if isinstance(source, PartedSource) and isinstance(estimator, Perceptron):
            scaler = _fit_in_blocks(estimator, source, options)
        elif options.bounded or options.checkpoint:
            raise ValueError(
                f"{name} here has no distributed or streamed form, which only the perceptron "
                "on CSV or Parquet has; leave out --memory, --checkpoint and the cluster."
            )
        else:
            scaler = _fit_in_memory(estimator, source, options)
    coding = Coding(replace(schema, guesses=source.reading.layout.guesses), scaler)
    report_progress("scoring")
    training, holdout = _tallies(estimator, coding, source, options.holdout)
    return Fitted(
        model=StoredModel(estimator, coding),
        name=name,
        n_features=estimator.n_features_in_,
        sample=options.sample,
        training=training,
        holdout=holdout,
        stop_reasons=_stop_reasons(estimator, schema),
        notices=tuple(_with_labels(notice_of(warning.message), schema) for warning in heard),
    )


def _held_out(block: Block, share: float) -> Array:
    """Multiples of the golden ratio spread evenly, so sorted classes each give about that share."""
    held_out: Array = ((block.positions + 1) * GOLDEN) % 1 < share
    return held_out


def _for_training(share: float, block: Block) -> Block:
    return block.take(np.flatnonzero(~_held_out(block, share))) if share else block


def _sampled(block: Block, share: float) -> Block:
    """Likewise, with a step that has nothing in common with the holdout's."""
    return block.take(np.flatnonzero((block.positions * 2**0.5) % 1 < share))


def _scaled(scaler: Scaler, block: Block) -> Block:
    return replace(block, X=scaler(block.X))


def _coded_among(present: Array, block: Block) -> Block:
    return replace(block, codes=np.searchsorted(present, block.codes).astype(np.int32))


def _scaler(source: Source, estimator: Classifier) -> Scaler:
    """Indicators and n-grams keep their size, or a rare one would outweigh the rest of its row."""
    scaler = scaler_of_source(source, centred=getattr(estimator, "fit_intercept", True))
    columns = source.schema.columns
    if columns is None:
        return scaler
    kinds = np.repeat([column.kind for column in columns], [column.width for column in columns])
    return Scaler(
        centre=np.where(kinds == "text", 0, scaler.centre),
        spread=np.where(np.isin(kinds, ["text", "category"]), 1, scaler.spread),
    )


def _fit_in_memory(estimator: Classifier, source: Source, options: FitOptions) -> Scaler | None:
    if isinstance(source, MemorySource):
        whole = source.whole
    else:
        whole = join(list(source.map(_sampled, options.sample)))
    block = _for_training(options.holdout, whole)
    training = MemorySource(block, source.schema)
    classes_present(training)
    scaler = None
    if options.scale:
        scaler = _scaler(training, estimator)
        block = _scaled(scaler, block)
    try:
        estimator.fit(block.X, block.codes)
    except NotSeparable as error:
        raise NoHardMargin(block.positions[error.conflict.rows].tolist()) from None
    return scaler


def _checkpoint(
    estimator: Perceptron, source: PartedSource, options: FitOptions
) -> Checkpoint | None:
    if options.checkpoint is None:
        return None
    # The sizes of the blocks change the weights only if blocks are shuffled or mixed.
    sizes_matter = estimator.shuffle or source.distributed
    run = [
        hex(source.digest),
        [look.size for look in source.looks] if sizes_matter else 0,
        source.distributed,
        options.scale,
        options.holdout,
        estimator.get_params(),
    ]
    return Checkpoint(options.checkpoint, json.dumps(run))


def _fit_in_blocks(
    estimator: Perceptron, source: PartedSource, options: FitOptions
) -> Scaler | None:
    checkpoint = _checkpoint(estimator, source, options)
    if options.holdout:
        source = source.transformed(partial(_for_training, options.holdout))
    present = np.array(classes_present(source))
    scaler = None
    if options.scale:
        scaler = _scaler(source, estimator)
        source = source.transformed(partial(_scaled, scaler))
    if len(present) < len(source.schema.classes):
        source = source.transformed(partial(_coded_among, present), tuple(present.tolist()))
    estimator.fit(BlockData(source, present, checkpoint=checkpoint), None)
    return scaler


def _tally_block(block: Block, estimator: Classifier, coding: Coding, share: float) -> Array:
    """A `Tally` for the training rows above one for the holdout, as an array that can be summed."""
    if not len(block):
        return np.zeros((2, 2), dtype=np.int64)
    held_out = _held_out(block, share)
    right = estimator.predict(coding.matrix(block.X)) == block.codes
    return np.array([[part.sum(), right[part].sum()] for part in (~held_out, held_out)])


def _tallies(
    estimator: Classifier, coding: Coding, source: Source, share: float
) -> tuple[Tally, Tally]:
    by_block: Iterable[Array]
    if source.distributed:
        by_block = source.map(_tally_block, estimator, coding, share)
    else:  # not `map`, whose threads may not start threads of their own, as `predict` can
        by_block = (_tally_block(block, estimator, coding, share) for block in source.blocks())
    training, holdout = np.sum(list(by_block), axis=0).tolist()
    return Tally(*training), Tally(*holdout)


def _stop_reasons(estimator: Classifier, schema: Schema) -> dict[str, str]:
    if not hasattr(estimator, "stop_reason_"):
        return {}
    reasons = np.atleast_1d(estimator.stop_reason_).tolist()
    if isinstance(estimator, MulticlassPerceptron) and len(estimator.classes_) > 2:
        reasons *= len(estimator.classes_)  # which are trained together
    positives = estimator.classes_[-len(reasons) :]  # of two classes, only the second
    return {schema.class_names[code]: reason for code, reason in zip(positives, reasons)}


def _with_labels(notice: Notice, schema: Schema) -> Notice:
    if not isinstance(notice, ByClass):
        return notice
    labels = schema.class_names
    return ByClass(tuple((labels[cast(int, code)], own) for code, own in notice.notices))
