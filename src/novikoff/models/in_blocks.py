"""`fit` on rows that stay in files or on Dask: a first fit without one part, and one on all."""

import json
import operator
import warnings
from dataclasses import replace
from functools import partial

import numpy as np

from novikoff.core.rows.block import Block, join
from novikoff.core.rows.standardising import Scaler
from novikoff.core.rows.tasks import classes_present
from novikoff.core.types import Array
from novikoff.estimators.base import Classifier
from novikoff.estimators.multiclass import MulticlassPerceptron
from novikoff.estimators.perceptron import Perceptron
from novikoff.estimators.training.archive import Archive
from novikoff.estimators.training.checkpoints import Checkpoint
from novikoff.estimators.training.expect import expect, expect_indices
from novikoff.estimators.training.in_blocks import BlockData
from novikoff.estimators.training.machines import stopping_early
from novikoff.models.early_stopping import hinge_sums, mean_hinge
from novikoff.models.evaluation import Method
from novikoff.models.held_out import (
    LEAST_LARGE,
    MOST_IN_PART,
    PART,
    HeldOut,
    clone_for_part,
    scores_of_all_classes,
)
from novikoff.models.learning import Learned, leaning_of, learned_from, stops_early
from novikoff.models.options import FitOptions
from novikoff.models.sampling import for_training, is_in_part, sampled
from novikoff.models.scaling import scaler_for
from novikoff.models.summary import Summary
from novikoff.perceptron.linear_machine import LinearMachine
from novikoff.reading.streaming.parted import PartedSource

MOST_GATHERED = 2**26  # values of a folder that are brought into memory with no option given
SUMMARISED_CELLS, SUMMARISED_SPARSE_ROWS = 2**19, 5000
MOST_SCORES = 2**18  # of the part, so that calibration fits in the least --memory
KEPT = ("rows", "codes", "scores", "is_known")  # of the part, in a checkpoint


def trains_in_blocks(estimator: Classifier, source: PartedSource, options: FitOptions) -> bool:
    """The default learner gathers a small folder, for the sake of folds and the choice of C."""
    if not isinstance(estimator, MulticlassPerceptron):
        return isinstance(estimator, Perceptron)
    return options.bounded or source.n_cells > MOST_GATHERED


def _scaled(scaler: Scaler, block: Block) -> Block:
    return replace(block, X=scaler(block.X))


def _coded_among(present: Array, block: Block) -> Block:
    return replace(block, codes=np.searchsorted(present, block.codes).astype(np.int32))


def _without_part(share: float, block: Block) -> Block:
    return block.take(np.flatnonzero(~is_in_part(block, share)))


def _checkpoint(
    estimator: Classifier, source: PartedSource, options: FitOptions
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
        options.chooses_epochs,
        estimator.get_params(),
    ]
    if isinstance(estimator, MulticlassPerceptron) and estimator.shuffle:
        run.append(source.working_set_cells)  # which sizes the sample of companions
    return Checkpoint(options.checkpoint, json.dumps(run))


def _fit(estimator: Classifier, source: PartedSource, checkpoint: Checkpoint | None) -> None:
    present = np.array(classes_present(source))
    if len(present) < len(source.schema.classes):
        source = source.transformed(partial(_coded_among, present), tuple(present.tolist()))
    estimator.fit(BlockData(source, present, source.dtype, checkpoint=checkpoint), None)


def _score_part(
    block: Block, learner: Classifier, share: float, n_classes: int
) -> tuple[Array, Array, Array]:
    part = sampled(block, share)
    if not len(part):
        return part.positions, part.codes, np.empty((0, n_classes))
    return part.positions, part.codes, scores_of_all_classes(learner, part.X, n_classes)


def _hinge_of_part(block: Block, share: float, machine: LinearMachine, present: Array) -> Array:
    return hinge_sums(sampled(block, share), machine, present)


def _held_out_part(
    estimator: Classifier, source: PartedSource, options: FitOptions, checkpoint: Checkpoint | None
) -> HeldOut | None:
    """None if the rows are too few."""
    n_rows, n_classes = source.class_counts.sum(), len(source.schema.classes)
    share = min(PART, MOST_IN_PART / n_rows, MOST_SCORES / n_classes / n_rows)
    rest = source.transformed(partial(_without_part, share))
    if np.count_nonzero(rest.class_counts) < 2:
        return None
    learner = clone_for_part(estimator, n_classes)
    present = np.flatnonzero(rest.class_counts)
    is_watched = stops_early(estimator, options) and n_rows >= LEAST_LARGE

    def loss(machine: LinearMachine) -> float:
        return mean_hinge(source.map(_hinge_of_part, share, machine, present))

    with warnings.catch_warnings(), stopping_early(loss if is_watched else None):
        warnings.simplefilter("ignore")  # the last fit, on all the rows, speaks for itself
        _fit(learner, rest, checkpoint)
    by_block = source.map(_score_part, learner, share, n_classes)
    rows, codes, scores = map(np.concatenate, zip(*by_block))
    is_known, n_epochs = np.isin(codes, learner.classes_), learner.n_iter_ if is_watched else 0
    return HeldOut(rows, codes, scores, is_known, Method.part, n_epochs=n_epochs)


def _kept_part(n_classes: int, archive: Archive) -> HeldOut | None:
    if not archive.document.get("kept"):
        return None
    rows, codes, scores, is_known = (archive.section("kept")[name] for name in KEPT)
    expect_indices(codes, len(rows), n_classes)
    expect(scores, (len(rows), n_classes))
    expect(is_known, (len(rows),), "b")
    n_epochs = operator.index(archive.section("kept")["n_epochs"])
    return HeldOut(rows, codes, scores, is_known, Method.part, n_epochs=n_epochs)


def _keeping(checkpoint: Checkpoint, part: HeldOut | None) -> Checkpoint:
    kept = {name: getattr(part, name) for name in (*KEPT, "n_epochs") if part}
    return replace(checkpoint, kept=kept)


def _part_with_checkpoint(
    estimator: Classifier, source: PartedSource, options: FitOptions, checkpoint: Checkpoint
) -> HeldOut | None:
    """One file serves the first fit, and then the last, beside whose state it keeps the part."""
    if checkpoint.is_saved():
        kept = checkpoint.read(partial(_kept_part, len(source.schema.classes)))
        return kept or _held_out_part(estimator, source, options, None)
    first = replace(checkpoint, run=f"{checkpoint.run} without the part")
    held_out = _held_out_part(estimator, source, options, first)
    if first.is_saved():
        _keeping(checkpoint, held_out).begin()
    return held_out


def _summary(source: PartedSource) -> Summary:
    """Of a sample that is small enough to gather, standing for all the rows."""
    counts = np.asarray(source.class_counts, dtype=np.int64)
    share = SUMMARISED_CELLS / source.n_cells if source.n_cells else 1.0
    if source.sparse:
        share = min(4 * share, SUMMARISED_SPARSE_ROWS / counts.sum())
    sample = join(list(source.map(sampled, min(1.0, share))))
    summary = Summary.of(sample.X, sample.codes, len(counts))
    return replace(summary, counts=counts, described=np.where(summary.described, counts, 0))


def fit_in_blocks(
    estimator: Classifier, source: PartedSource, options: FitOptions
) -> tuple[Scaler | None, Learned]:
    checkpoint = _checkpoint(estimator, source, options)
    if options.holdout:
        source = source.transformed(partial(for_training, options.holdout))
    classes_present(source)
    scaler = None
    if options.scale:
        scaler = scaler_for(source, estimator)
    if scaler is not None and not scaler.is_identity:
        source = source.transformed(partial(_scaled, scaler))
    if checkpoint is None:
        held_out = _held_out_part(estimator, source, options, None)
    else:
        held_out = _part_with_checkpoint(estimator, source, options, checkpoint)
        checkpoint = _keeping(checkpoint, held_out)
    if held_out is not None and held_out.n_epochs:
        estimator.set_params(max_iter=held_out.n_epochs)
    _fit(estimator, source, checkpoint)
    learned = Learned()
    if held_out is not None:
        learned = learned_from(held_out, leaning_of(estimator, source.class_counts))
    return scaler, replace(learned, summary=_summary(source))
