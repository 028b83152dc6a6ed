"""`trace`: every update of a run, beside the quantities of the convergence proof."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from novikoff.core.budget import Budget
from novikoff.core.rows.tasks import Task, two_class_task
from novikoff.core.shown import Shown
from novikoff.core.types import Array
from novikoff.reading.inputs import as_source
from novikoff.theorem import trace_wording
from novikoff.theorem.envelope import Envelope, find_envelope
from novikoff.theorem.rule import Rule
from novikoff.theorem.runs import Entry, exact_learner, float_learner, run_to_end
from novikoff.theorem.steps import Step, steps_of

if TYPE_CHECKING:
    import pandas as pd

# The attributes of a step that a frame shows before the weights, and after them.
_FIRST_COLUMNS = ("step", "epoch", "rows", "score", "intercept")
_LAST_COLUMNS = ("norm", "norm_ceiling", "alignment", "alignment_floor", "distance")


@dataclass(frozen=True, repr=False, eq=False)
class TraceDetails:
    """For novikoff's own reports and figures; its content is not promised."""

    task: Task
    rule: Rule
    batch: bool
    exact: bool
    ties_negative: bool
    envelope: Envelope
    entries: list[Entry]  # the updates that were kept
    positions: Array | range  # in the input, of the rows that the entries index

    @property
    def feature_names(self) -> list[str]:
        schema = self.task.source.schema
        return [schema.feature_name(j) for j in range(schema.n_features)]

    def path(self, steps: Sequence[Step]) -> Array:
        """A line of floats for the start and for each of these steps, with the intercept last."""
        later = [[*step.coef, step.intercept] for step in steps]
        return np.array([self.envelope.start, *later], dtype=np.float64)


@dataclass(frozen=True, repr=False, eq=False)
class Trace(Shown):
    """The answer of `trace`.

    Attributes
    ----------
    n_updates : int
        How many times the weights changed.
    n_epochs : int
        The passes over the rows, including the last, clean one.
    mistakes_per_epoch : list of int
        How many rows were added or subtracted in each epoch.
    coef : list of float or list of Fraction
        The final weights, one for each column. They are Fractions if the run was exact.
    intercept : float or Fraction
        The final intercept.
    stop_reason : {"separated", "cycle", "max_iter", "rounding"}
        Why the run ended. "cycle" means that the weights repeated, and "rounding" that floats went
        round in a cycle although the data is separable.
    period : int or None
        The updates in one lap of a cycle, if there was one.
    period_epochs : int or None
        The epochs in that lap.
    radius : float
        R = max ‖z‖, from above. The intercept's constant 1 is inside it.
    margin : float or None
        γ, from below. None if the data is not separable.
    bound : float or None
        The most updates for this start, step and rule. None if the data is not separable.
    details : TraceDetails
        For novikoff's own reports and figures; its content is not promised.
    """

    n_updates: int
    n_epochs: int
    mistakes_per_epoch: list[int]
    coef: list[float | Fraction]
    intercept: float | Fraction
    stop_reason: str
    period: int | None
    period_epochs: int | None
    radius: float
    margin: float | None
    bound: float | None
    details: TraceDetails

    def __repr__(self) -> str:
        return trace_wording.trace_summary(self)

    def _table(self) -> list[list[str]]:
        return trace_wording.trace_table(self)

    @cached_property
    def steps(self) -> list[Step]:
        """A `Step` for every update; of a long run, the first and the last few ten thousand."""
        details = self.details
        return [
            step
            for entry in details.entries
            for step in steps_of(entry, details.envelope, details.positions)
        ]

    def to_frame(self) -> "pd.DataFrame":
        """Lay out the steps as a table.

        Returns
        -------
        pandas.DataFrame
            A row for each of `steps`, and a column for each attribute of `Step`, with `coef` spread
            over a column for each weight. A weight takes the name of its column in X, or `w[name]`
            if an attribute has that name.
        """
        import pandas as pd

        taken = {*_FIRST_COLUMNS, *_LAST_COLUMNS}
        names = [f"w[{name}]" if name in taken else name for name in self.details.feature_names]
        records = []
        for step in self.steps:
            first = [getattr(step, name) for name in _FIRST_COLUMNS]
            last = [getattr(step, name) for name in _LAST_COLUMNS]
            records.append([*first, *step.coef, *last])
        return pd.DataFrame(records, columns=[*_FIRST_COLUMNS, *names, *_LAST_COLUMNS])


def trace_task(
    task: Task,
    rule: Rule,
    *,
    batch: bool,
    ties_negative: bool,
    exact: bool,
    max_iter: int,
    budget: Budget,
) -> Trace:
    """`trace`, for rows that are already coded and settings that are already checked."""
    task.in_memory()  # refuses rows that lie on Dask
    block = task.sample(len(task))
    envelope = find_envelope(task, rule, batch=batch, budget=budget)
    make_learner = exact_learner if exact else float_learner
    learner = make_learner(task, block, rule, batch=batch, ties_negative=ties_negative)
    run = run_to_end(learner, max_iter, budget)

    widest, period = envelope.widest, run.period
    # On separable data, the theorem rules out a cycle in exact arithmetic.
    trapped = period is not None and widest is not None
    *coef, intercept = run.w.tolist()
    return Trace(
        n_updates=run.totals.updates,
        n_epochs=len(run.mistakes),
        mistakes_per_epoch=run.mistakes,
        coef=coef,
        intercept=intercept,
        stop_reason="rounding" if trapped else run.reason,
        period=None if period is None else period.updates,
        period_epochs=None if period is None else period.epochs,
        radius=envelope.radius,
        margin=None if widest is None else widest.margin,
        bound=None if widest is None else widest.bound,
        details=TraceDetails(
            task=task,
            rule=rule,
            batch=batch,
            exact=exact,
            ties_negative=ties_negative,
            envelope=envelope,
            entries=run.record.entries,
            positions=block.index,
        ),
    )


def trace(
    X: Any,
    y: Any,
    rule: str = "single",
    *,
    coef_init: ArrayLike | Sequence[Fraction] | None = None,
    intercept_init: ArrayLike | Fraction | None = None,
    eta0: float | Fraction | str = 1,
    update_margin: float | Fraction | str = 0,
    ties: str = "mistake",
    exact: bool = False,
    max_iter: int = 10_000,
    fit_intercept: bool = True,
    numbers: str = "auto",
    time_limit: float | None = None,
) -> Trace:
    """Run the perceptron in the order of the rows, and record each update.

    Parameters
    ----------
    X : array, sparse matrix or frame of shape (n_rows, n_features)
        The rows, in memory. A frame's text columns are one-hot coded.
    y : array of shape (n_rows,)
        Two distinct labels. The larger is the positive class.
    rule : {"single", "batch"}, default="single"
        Update after each mistake, or once an epoch with the sum of its mistakes.
    coef_init : array of shape (n_features,), default=None
        The first weights. None stands for zeros.
    intercept_init : float or Fraction, default=None
        The first intercept. None stands for zero.
    eta0 : float, Fraction or str, default=1
        The step size η, above 0. Text such as "1/3" is read as a fraction.
    update_margin : float, Fraction or str, default=0
        A row counts as a mistake while its score, signed by its class, is at most this.
    ties : {"mistake", "negative"}, default="mistake"
        What a score exactly on the threshold is. "negative" is the textbooks' 0/1 form, in which
        a negative row passes on a tie.
    exact : bool, default=False
        Compute in fractions, not floats.
    max_iter : int, default=10000
        The most epochs.
    fit_intercept : bool, default=True
        If false, the hyperplane passes through the origin.
    numbers : {"auto", "binary"}, default="auto"
        "auto" reads a column as decimals where all its values spell short ones, and reads the
        start, the step size and the update margin as the decimals they spell. "binary" takes every
        float at its exact binary value.
    time_limit : float, default=None
        The most seconds to spend. None sets no limit.

    Returns
    -------
    Trace
        The updates, why the run ended, and the bound that the theorem sets on it.

    Raises
    ------
    Undecided
        If the time runs out.

    See Also
    --------
    mistake_bound : The bound alone.
    Perceptron : The same rule, for training at speed.
    novikoff.plot.convergence : Draws the run beside the proof.

    References
    ----------
    F. Rosenblatt (1958). The perceptron: a probabilistic model for information storage and
    organization in the brain. Psychological Review 65(6), 386–408.

    A. B. J. Novikoff (1962). On convergence proofs on perceptrons. Proceedings of the Symposium on
    the Mathematical Theory of Automata 12, 615–622.

    R. O. Duda, P. E. Hart and D. G. Stork (2001). Pattern Classification, 2nd edition, chapter 5.
    Wiley.

    Examples
    --------
    >>> trace([[1], [2]], [0, 1])
    Separated after 13 updates in 9 epochs. With γ = 0.27735 and R = 2.23607, the theorem allows 65 updates.
    """  # noqa: E501
    budget = Budget(time_limit)
    task = two_class_task(as_source(X, y, numbers), fit_intercept)
    checked_rule = Rule.of(
        task,
        coef=coef_init,
        intercept=intercept_init,
        eta=eta0,
        margin=update_margin,
        decimal=numbers == "auto",
    )
    if rule not in ("single", "batch") or ties not in ("mistake", "negative"):
        raise ValueError("rule is 'single' or 'batch', and ties is 'mistake' or 'negative'.")
    if not isinstance(max_iter, Integral) or max_iter < 1:
        raise ValueError(f"max_iter must be a whole number from 1 up, not {max_iter!r}.")
    return trace_task(
        task,
        checked_rule,
        batch=rule == "batch",
        ties_negative=ties == "negative",
        exact=exact,
        max_iter=max_iter,
        budget=budget,
    )
