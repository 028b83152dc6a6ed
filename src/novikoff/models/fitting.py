"""The work of `fit`: scale the rows, train on them, and judge the model on held-out ones."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple, cast

import numpy as np

from novikoff.core.budget import report_progress
from novikoff.core.errors import NotSeparable
from novikoff.core.rows.block import Block, join
from novikoff.core.rows.source import MemorySource, Source
from novikoff.core.rows.standardising import Scaler
from novikoff.core.rows.tasks import classes_present
from novikoff.core.schema import Schema
from novikoff.estimators.base import Classifier
from novikoff.estimators.multiclass import MulticlassPerceptron
from novikoff.estimators.training.notices import ByClass, Notice, notice_of
from novikoff.models.coding import Coding
from novikoff.models.configuring import weigh_by_code
from novikoff.models.doubtful import Doubtful, doubtful_rows
from novikoff.models.evaluation import Evaluation, Method
from novikoff.models.held_out import Judged
from novikoff.models.in_blocks import fit_in_blocks, trains_in_blocks
from novikoff.models.learning import Learned, learn
from novikoff.models.options import FitOptions
from novikoff.models.sampling import for_training, is_held_out
from novikoff.models.scaling import scaler_for
from novikoff.models.table_model import TableModel
from novikoff.reading.streaming.parted import PartedSource

MOST_SCORES = 2**20  # that are held at once
NO_DOUBTFUL = (
    "--doubtful needs all the rows in memory; leave out --memory, --checkpoint and the cluster, "
    "or give one part of the data."
)


class Tally(NamedTuple):
    rows: int
    right: int

    def plus(self, other: "Tally") -> "Tally":
        return Tally(self.rows + other.rows, self.right + other.right)

    @property
    def accuracy(self) -> float | None:
        return self.right / self.rows if self.rows else None


@dataclass(frozen=True)
class Fitted:
    model: TableModel
    name: str  # of the estimator's class
    n_features: int
    training: Tally
    holdout: Tally
    stop_reasons: dict[str, str]  # by the label of each two-class model's positive side
    notices: tuple[Notice, ...]  # which name classes by their labels
    judged: Judged | None = None  # the held-out scores among the training rows
    chosen_C: float | None = None
    doubtful: Doubtful | None = None  # if each row was to have a held-out score

    @property
    def chosen_epochs(self) -> int | None:
        return (self.judged and self.judged.held_out.n_epochs) or None


class NoHardMargin(Exception):
    """The rows at these positions conflict."""

    def __init__(self, positions: list[int]) -> None:
        super().__init__(positions)
        self.positions = positions


def fit_table(estimator: Classifier, source: Source, options: FitOptions) -> Fitted:
    """Fit the estimator, which sees each class as its code in the source's schema."""
    schema, name, doubtful = source.schema, type(estimator).__name__, None
    if not schema.n_features:
        raise ValueError("The data has only its labels; add a column to learn from.")
    weigh_by_code(estimator, schema)
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always", UserWarning)
        if isinstance(source, PartedSource) and trains_in_blocks(estimator, source, options):
            if options.every_row:
                raise ValueError(NO_DOUBTFUL)
            scaler, learned = fit_in_blocks(estimator, source, options)
        elif options.bounded or options.checkpoint:
            raise ValueError(
                f"{name} here has no distributed or streamed form, which only multiclass and "
                "perceptron have, on CSV or Parquet; leave out --memory, --checkpoint and the "
                "cluster."
            )
        else:
            block = _training_rows(source, options)
            scaler, learned = _fit_in_memory(estimator, block, schema, options)
            if options.every_row:
                doubtful = doubtful_rows(learned.judged, block.positions)
    coding = Coding(replace(schema, guesses=source.reading.layout.guesses), scaler)
    model = TableModel(estimator, coding)
    model.adopt(learned)
    report_progress("scoring")
    training, holdout = _evaluations(model, source, options.holdout)
    if holdout.rows:
        model.evaluation_ = holdout
    return Fitted(
        model=model,
        name=name,
        n_features=estimator.n_features_in_,
        training=training,
        holdout=Tally(holdout.rows, int(holdout.confusion.trace())),
        stop_reasons=_stop_reasons(estimator, schema),
        notices=tuple(_with_labels(notice_of(warning.message), schema) for warning in heard),
        judged=learned.judged,
        chosen_C=learned.chosen_C,
        doubtful=doubtful,
    )


def _training_rows(source: Source, options: FitOptions) -> Block:
    if isinstance(source, MemorySource):
        return for_training(options.holdout, source.whole)
    return for_training(options.holdout, join(list(source.blocks())))


def _fit_in_memory(
    estimator: Classifier, block: Block, schema: Schema, options: FitOptions
) -> tuple[Scaler | None, Learned]:
    training = MemorySource(block, schema)
    classes_present(training)
    scaler = scaler_for(training, estimator) if options.scale else None
    X, n_classes = Coding(schema, scaler).scaled(block.X), len(schema.classes)
    try:
        learned = learn(estimator, X, block.codes, n_classes, options)
    except NotSeparable as error:
        raise NoHardMargin(block.positions[error.conflict.rows].tolist()) from None
    return scaler, learned


def _evaluate_block(block: Block, model: TableModel, share: float) -> tuple[Tally, Evaluation]:
    """On its training rows, and on its holdout."""
    if not len(block):
        nothing = Evaluation.of(model.labels, block.codes, block.codes, None, Method.holdout)
        return Tally(0, 0), nothing
    scores, held_out = model.scores_of(model.coding.scaled(block.X)), is_held_out(block, share)
    is_right = (model.codes_from(scores) == block.codes)[~held_out]
    holdout = model.evaluation_from(scores[held_out], block.codes[held_out], Method.holdout)
    return Tally(len(is_right), int(is_right.sum())), holdout


def _evaluations(model: TableModel, source: Source, share: float) -> tuple[Tally, Evaluation]:
    by_block: Iterable[tuple[Tally, Evaluation]]
    if source.distributed:
        by_block = source.map(_evaluate_block, model, share)
    else:  # a few rows at a time, since scoring shares itself out
        step = MOST_SCORES // len(model.classes_) + 1
        parts = (b.slice(i, i + step) for b in source.blocks() for i in range(0, len(b) or 1, step))
        by_block = (_evaluate_block(part, model, share) for part in parts)
    return reduce(lambda sums, more: (sums[0].plus(more[0]), sums[1] + more[1]), by_block)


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
