"""Novikoff's bound on the number of updates, always rounded to the safe side."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from novikoff._base.budget import Budget
from novikoff._base.errors import NotSeparable
from novikoff._base.shown import Shown
from novikoff._base.words import count_above, figure_above, figure_below
from novikoff.proofs.decide import Verdict, decide
from novikoff.proofs.margin import Margin, bracket_margin, length_above, squared_radius
from novikoff.proofs.numbers import float_above, float_below, root_bracket
from novikoff.rows.constraints import Constraints
from novikoff.rows.inputs import as_source
from novikoff.rows.profile import describe_reading
from novikoff.rows.tasks import two_class_task
from novikoff.theorem.rule import Rule


@dataclass(frozen=True)
class Geometry:
    """R and γ as fractions, which have no range to overflow."""

    squared_radius: Fraction
    margin: Margin

    @classmethod
    def of(cls, constraints: Constraints, verdict: Verdict, budget: Budget) -> "Geometry":
        if verdict.conflict is not None:
            raise NotSeparable(verdict.conflict)
        return cls(squared_radius(constraints), bracket_margin(constraints, verdict, budget))

    @property
    def radius(self) -> Fraction:
        return root_bracket(self.squared_radius)[1]

    @property
    def bound(self) -> Fraction:
        return self.squared_radius / self.margin.lower**2

    def bound_for(self, rule: Rule) -> Fraction:
        eta, b, square, margin = rule.eta, rule.margin, self.squared_radius, self.margin
        if not any(rule.start):
            return (square + 2 * b / eta) / margin.lower**2
        scale = (eta * square + b) / (margin.lower * length_above(margin.vector))
        gaps = (w - scale * margin.vector.get(j, 0) for j, w in enumerate(rule.start))
        return sum(gap * gap for gap in gaps) / (eta * eta * square)

    def margin_in_words(self) -> str:
        lower, upper = figure_below(self.margin.lower), figure_above(self.margin.upper)
        return f"γ = {lower}" if self.margin.tight else f"{lower} ≤ γ ≤ {upper}"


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
    """

    radius: float
    margin: float
    margin_upper: float
    bound: float
    _summary: str = ""

    def __repr__(self) -> str:
        return self._summary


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
) -> MistakeBound:
    """Prove how many updates the perceptron can make on separable data: at most (R/γ)².

    The arguments are those of `separability`. γ is bracketed to a relative 1e-6 wherever floats
    allow. If time runs out after the verdict, the bracket is wider and the bound still holds.

    With an `update_margin` b the bound is (R² + 2b/η)/γ². From a start w₀ (`coef_init` and
    `intercept_init`) it is ‖w₀ − αu‖²/(ηR)², where α = (ηR² + b)/γ and u is the widest separator.

    Raises
    ------
    NotSeparable
        With the conflict, if the data has no separator.

    Examples
    --------
    >>> round(mistake_bound([[1], [2]], [0, 1]).bound, 6)
    65.0
    """
    budget = Budget(time_limit)
    rows = two_class_task(as_source(X, y, numbers), fit_intercept)
    rule = Rule.of(rows, coef_init, intercept_init, eta0, update_margin, decimal=False)
    geometry = Geometry.of(rows, decide(rows, budget), budget)
    return bound_result(geometry, geometry.bound_for(rule), describe_reading(rows.source.profile))


def bound_result(geometry: Geometry, bound: Fraction, reading: str) -> MistakeBound:
    summary = (
        f"At most {count_above(bound)} updates, from R = {figure_above(geometry.radius)} and "
        f"{geometry.margin_in_words()}.\n{reading}."
    )
    margin = geometry.margin
    figures = float_above(geometry.radius), float_below(margin.lower), float_above(margin.upper)
    return MistakeBound(*figures, float_above(bound), summary)
