"""Novikoff's bound on the number of updates, always rounded to the safe side."""

import math
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

from novikoff.core.budget import Budget
from novikoff.core.errors import NotSeparable
from novikoff.core.rows.source import Source
from novikoff.core.rows.tasks import Task, TaskFacts, classes_present, two_class_task
from novikoff.core.shown import Shown
from novikoff.core.words import count_above, figure_above
from novikoff.reading.inputs import as_source
from novikoff.reading.wording import closing_lines
from novikoff.separable.names import margin_words
from novikoff.separable.prove.conflict import find_rows, renumbered
from novikoff.separable.prove.decide import decide
from novikoff.separable.prove.machine import every_contest
from novikoff.separable.prove.margin import Geometry, Margin, length_above
from novikoff.separable.prove.numbers import float_above, float_below
from novikoff.theorem.rule import Rule

LAST_DIGITS = Fraction(1, 10**12)  # of the radius: a margin so thin hangs on how numbers are read


def bound_for(geometry: Geometry, rule: Rule) -> Fraction:
    """The most updates for this start, step and margin."""
    eta, b, square, margin = rule.eta, rule.margin, geometry.squared_radius, geometry.margin
    if not any(rule.start):
        return (square + 2 * b / eta) / margin.lower**2
    scale = (eta * square + b) / (margin.lower * length_above(margin.vector))
    gaps = (w - scale * margin.vector.get(j, 0) for j, w in enumerate(rule.start))
    return sum(gap * gap for gap in gaps) / (eta * eta * square)


@dataclass(frozen=True)
class BoundDetails:
    """The figures as fractions, from which they are printed."""

    geometry: Geometry
    bound: Fraction
    facts: TaskFacts | None  # None in a kernel's feature space


@dataclass(frozen=True, repr=False)
class MistakeBound(Shown):
    """The answer of `mistake_bound`.

    Attributes
    ----------
    radius : float
        R = max ‖z‖, from above. The intercept's constant 1 is inside it.
    margin, margin_upper : float
        γ from below and from above. The intercept counts in the separator's norm.
    bound : float
        The most updates that the perceptron can make; inf if that exceeds every float.
    details : object
        For novikoff's own reports and figures. Its content is not promised.
    """

    radius: float
    margin: float
    margin_upper: float
    bound: float
    details: BoundDetails = field(compare=False)

    def __repr__(self) -> str:
        geometry, facts = self.details.geometry, self.details.facts
        lead = (
            f"At most {count_above(self.details.bound)} updates, "
            f"from R = {figure_above(geometry.radius)} and {margin_words(geometry.margin)}."
        )
        if facts is None:
            return f"{lead}\nBoth are measured in the kernel's feature space."
        hangs_on_reading = geometry.margin.lower < LAST_DIGITS * geometry.radius
        return "\n".join([lead, *closing_lines(facts, hangs_on_reading)])


def _machine_bound(
    source: Source, fit_intercept: bool, C: float | None, budget: Budget
) -> MistakeBound:
    n_classes = len(classes_present(source))
    task = Task.of(source, 0, None, fit_intercept)
    contests = every_contest(task)
    verdict = decide(contests, budget)
    if verdict.conflict is not None:
        find_rows(verdict.conflict, budget)
        rows = [contest // (n_classes - 1) for contest in verdict.conflict.rows]
        raise NotSeparable(renumbered(verdict.conflict, rows))
    geometry = Geometry.of(contests, verdict, budget)
    of_steps = Fraction(0) if C is None or math.isinf(C) else 1 / Fraction(C)
    bound = max(geometry.squared_radius, of_steps) / geometry.margin.lower**2
    return bound_result(geometry, bound, TaskFacts.of(task))


def mistake_bound(
    X: Any,
    y: Any,
    *,
    fit_intercept: bool = True,
    numbers: str = "auto",
    time_limit: float | None = None,
    coef_init: Any = None,
    intercept_init: Any = None,
    eta0: float = 1.0,
    update_margin: float = 0.0,
    multiclass: bool = False,
    C: float | None = None,
) -> MistakeBound:
    """Prove how many updates the perceptron can make on separable data: at most (R/γ)².

    γ is bracketed to a relative 1e-6 wherever floats allow. With an `update_margin` b the bound is
    (R² + 2b/η)/γ². From a start w₀ it is ‖w₀ − αu‖²/(ηR)², where α = (ηR² + b)/γ and u is the
    widest separator.

    Parameters
    ----------
    X : array, sparse matrix or frame of shape (n_rows, n_features)
        The rows. A frame's text columns are one-hot coded. It may be a Dask array or frame.
    y : array of shape (n_rows,)
        Two distinct labels, of which the larger is the positive class; or with `multiclass`, more.
    fit_intercept : bool, default=True
        If false, hyperplanes pass through the origin.
    numbers : {"auto", "binary"}, default="auto"
        "auto" reads a column as decimals where all its values spell short ones, so that
        0.1 + 0.2 = 0.3. "binary" takes every float at its exact binary value.
    time_limit : float, default=None
        Seconds. If they run out before the verdict, `Undecided` is raised. If after it, the
        bracket is wider and the bound still holds.
    coef_init : array of shape (n_features,), default=None
        The weights at the start of the run. None stands for zeros.
    intercept_init : float, default=None
        The intercept at the start. None stands for zero.
    eta0 : float, default=1.0
        The step size η.
    update_margin : float, default=0.0
        The score b up to which a row counts as a mistake.
    multiclass : bool, default=False
        Bound the mistakes of `MulticlassPerceptron`, from zero and with no sample weights. R and γ
        are then those of the rows that hold x in their own class's block and −x in a rival's.
    C : float, default=None
        With `multiclass`: None for constant steps, or the `C` of passive-aggressive ones, which
        make at most max(R², 1/C)/γ² mistakes, and more updates.

    Returns
    -------
    MistakeBound
        R, γ from both sides, and the bound.

    Raises
    ------
    NotSeparable
        With the conflict, if the data has no separator.

    See Also
    --------
    kernel_mistake_bound : The bound in a kernel's feature space.
    one_pass_bound : A bound for data that is not separable.
    trace : The updates that a run really makes.

    References
    ----------
    A. B. J. Novikoff, "On convergence proofs on perceptrons", Symposium on the Mathematical Theory
    of Automata 12, 1962.

    Examples
    --------
    >>> round(mistake_bound([[1], [2]], [0, 1]).bound, 6)
    65.0
    """
    budget = Budget(time_limit)
    if C is not None and not (multiclass and C > 0):
        raise ValueError("C is the largest step of a multiclass=True bound, and must be above 0.")
    if multiclass:
        if coef_init is not None or intercept_init is not None or update_margin:
            raise ValueError("A multiclass bound is from zero and with no margin; leave those out.")
        return _machine_bound(as_source(X, y, numbers), fit_intercept, C, budget)
    task = two_class_task(as_source(X, y, numbers), fit_intercept)
    rule = Rule.of(task, coef_init, intercept_init, eta0, update_margin, decimal=False)
    geometry = Geometry.of(task, decide(task, budget), budget)
    return bound_result(geometry, bound_for(geometry, rule), TaskFacts.of(task))


def bound_result(geometry: Geometry, bound: Fraction, facts: TaskFacts | None) -> MistakeBound:
    figures_only = replace(
        geometry, margin=Margin(geometry.margin.lower, geometry.margin.upper, {})
    )
    return MistakeBound(
        radius=float_above(geometry.radius),
        margin=float_below(geometry.margin.lower),
        margin_upper=float_above(geometry.margin.upper),
        bound=float_above(bound),
        details=BoundDetails(figures_only, bound, facts),
    )
