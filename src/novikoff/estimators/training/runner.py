"""What the training loop asks of an epoch driver, and of the rows that it runs on."""

from collections.abc import Sequence
from typing import Protocol

from novikoff.core.rows.constraints import Constraints
from novikoff.core.types import Array
from novikoff.estimators.training.scores import Errors
from novikoff.perceptron.compiled.records import Record
from novikoff.perceptron.perceptrons import Perceptrons, Weights


class Runner(Protocol):
    """Runs epochs for a group of models: `Epochs`, `Interleaved`, `Stepwise` or `Blockwise`."""

    active: Array  # the indices of its models that have not stopped; the loop removes the others

    def advance(self, last_epoch: int) -> bool:
        """Do a bounded piece of work, and say whether the active models are due a review.

        That is only ever at the end of an epoch. It must be at the end of `last_epoch`, and of any
        epoch that gives a model cause to stop. It may be sooner.
        """
        ...


class TrainingRows(Protocol):
    """The rows of one run: `RowsInMemory` or `RowsInBlocks`.

    A `record` is a model's entry of MODEL, which has its positive class and its class weights.
    """

    n_rows: int
    cells: int  # the values that one epoch reads

    def runners(self, perceptrons: Perceptrons, active: Array) -> Sequence[Runner]:
        """Between them they hold each active model once."""
        ...

    def errors(self, record: Record, weights: Weights) -> Errors:
        """On the rows that the model trains on."""
        ...

    def constraints(self, record: Record) -> Constraints:
        """Whether those same rows are separable, as a question for `proofs`."""
        ...

    def validation_score(self, record: Record, weights: Weights) -> float | None:
        """The accuracy on the rows that are held out; None if none are."""
        ...
