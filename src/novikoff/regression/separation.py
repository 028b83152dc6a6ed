"""`detect_separation`: whether a regression has a finite estimate, and if not, why."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeVar

from novikoff.core.budget import Budget, Leftover
from novikoff.core.rows.source import MemorySource
from novikoff.core.shown import Shown
from novikoff.reading.inputs import source_from_table
from novikoff.regression import wording
from novikoff.regression.contests.analysis import ContestAnalysis
from novikoff.regression.details import SeparationDetails
from novikoff.regression.directions.analysis import Analysis, Problem
from novikoff.regression.families.catalogue import family_named
from novikoff.regression.families.claims import FamilyCertificate
from novikoff.regression.families.contests import Contests
from novikoff.regression.families.family import Family
from novikoff.regression.fixed_effects.analysis import AbsorbedAnalysis, is_worth_absorbing
from novikoff.regression.inputs import Given, callers_names
from novikoff.regression.model import Regression
from novikoff.regression.pure_levels import pure_groups
from novikoff.separable.prove.certificate import Certificate

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")


@dataclass(frozen=True, repr=False, eq=False)
class Separation(Shown):
    """The answer of `detect_separation`.

    The kind and the rows are known at once. The properties are worked out on first use, within
    what is left of the time limit, and raise `Undecided` if that is not enough.

    Attributes
    ----------
    kind : {"complete", "quasi-complete", "overlap"}
        Proved of the numbers given. Only overlap has a finite maximum-likelihood estimate.
    separated_rows : list of int
        Positions in the input, from 0.
    n_missing : int
        The rows that were left out for missing values.
    details : object
        For novikoff's own reports and figures. Its content is not promised.
    """

    kind: str
    separated_rows: list[int]
    n_missing: int
    details: SeparationDetails

    def __repr__(self) -> str:
        return wording.separation_summary(self)

    def _table(self) -> list[list[str]]:
        return wording.coefficient_table(self)

    @cached_property
    def certificate(self) -> Certificate:
        """Proves the kind and the rows."""
        problem, family = self.details.problem, self.details.family
        claim = family.claim(problem.cone, self.details.analysis.peeled)
        return FamilyCertificate(problem.source, problem.model.intercept, claim, family.name)

    @cached_property
    def coefficients(self) -> dict[str, str]:
        """By name: "finite", "+inf", "-inf", "undetermined", "aliased" or "absorbed"."""
        with self.details.time.spending() as budget:
            fates = self.details.analysis.fates(budget)
        return {name: fates[j] for j, name in self.details.problem.names.items()}

    @cached_property
    def blamed(self) -> list[str]:
        """The fewest terms found that, with the intercept, separate the same rows."""
        if self.kind == "overlap":
            return []
        with self.details.time.spending() as budget:
            return self.details.analysis.blamed(budget)

    @cached_property
    def separated_groups(self) -> dict[str, list[str]]:
        """For each absorbed or large factor, the levels whose rows all have one outcome."""
        found = pure_groups(self.details)
        return {name: [group.level for group in groups] for name, groups in found.items()}

    @property
    def fragile(self) -> bool:
        """Whether rounding in computed values decided the kind, the rows or an aliasing."""
        return self.details.near_ties is not None

    @cached_property
    def nearly_separated_rows(self) -> list[int]:
        """The separated rows, and those that are so to within rounding."""
        return self.details.positions(self.details.separated | self.details.practically_separated)

    @property
    def finite(self) -> bool:
        """Whether there is overlap, also to within rounding. Aliased columns are no obstacle."""
        near = self.details.near_ties
        if near is None:
            return self.kind == "overlap"
        return not near.separated.any() and (self.kind == "overlap" or bool(near.aliased))

    @property
    def notes(self) -> list[str]:
        """Warnings and caveats, as sentences for people."""
        return wording.notes(self)

    def refit(self, *, cluster: Any = None, ties: str | None = None) -> Any:
        """Fit the limiting model, or with overlap the model itself. It needs the `stats` extra.

        Parameters
        ----------
        cluster : str or array of shape (n_rows,), default=None
            A column of the data, or a label for each row, for a cluster-robust covariance. By
            default it is that of the statsmodels result that was given, or else the plain one.
        ties : {"efron", "breslow"}, default=None
            For a Cox model. By default Efron's, or those of the PHReg that was given.

        Returns
        -------
        statsmodels result
            With the model's own link, weights and offset. Its fitted values, contrasts and margins
            are about the rows that are not separated, and its `limits` has the others' means, by
            the data's index. Its `predict` takes rows in the form of the data, and gives a
            separated one its limit. A column that stays, though its coefficient runs off, has
            "(not finite)" after its name.

        See Also
        --------
        estimates : The same fit as a table, beside Firth's.
        """
        from novikoff.regression.estimates.request import request_for

        request = request_for(self.details.model, self.details.family, cluster, ties)
        from novikoff.regression.estimates.table import (
            refit_of,  # statsmodels is now known to be there
        )

        return _fitted(self, partial(refit_of, request=request))

    def estimates(
        self,
        level: float = 0.95,
        exponentiate: bool = False,
        cluster: Any = None,
        *,
        ties: str | None = None,
    ) -> "pd.DataFrame":
        """Give `refit`'s coefficients as a table, beside Firth's. It needs the `stats` extra.

        Parameters
        ----------
        level : float, default=0.95
            Of the intervals.
        exponentiate : bool, default=False
            Give the estimates and their intervals as odds, rate or hazard ratios. Standard errors
            stay on the scale of the coefficients.
        cluster : str or array of shape (n_rows,), default=None
            As for `refit`.
        ties : {"efron", "breslow"}, default=None
            As for `refit`.

        Returns
        -------
        pandas.DataFrame
            A row for each coefficient. `ml` is the maximum-likelihood estimate, and ±inf or NaN
            where that is not finite; `ml_se` its standard error, `ml_low` and `ml_high` a Wald
            interval, and `ml_p` its p-value. The columns of `firth` are likewise, with a profile
            interval and a penalised likelihood-ratio test, and NaN unless the model is a logit or
            a plain Cox model. So is whatever did not converge, with a warning. Firth's method has
            no robust or scaled form, so beside such a covariance only `firth` is given.
            `attrs["scale"]` and `attrs["ratio"]` name the two scales.

        See Also
        --------
        refit : The fit itself, for predictions, contrasts and margins.
        """
        table = estimates_table(self, level, exponentiate, cluster, ties, in_terminal=False)
        for note in table.attrs["notes"]:
            warnings.warn(note, stacklevel=2)
        return table


def _fitted(result: Separation, fit: Callable[[SeparationDetails, dict[int, str]], T]) -> T:
    """Hands it the fates that a fit in floats would see, and keeps to the time limit."""
    details = result.details
    if details.near_ties is None:
        fates = dict(zip(details.problem.names, result.coefficients.values()))
    else:
        with details.time.spending() as budget:
            fates = details.analysis.near_fates(budget)
    work = partial(fit, details, fates)
    with details.time.spending() as budget:
        return work() if budget.time_limit is None else budget.watch(work)


def estimates_table(
    result: Separation,
    level: float,
    exponentiate: bool,
    cluster: Any,
    ties: str | None,
    in_terminal: bool,
) -> "pd.DataFrame":
    from novikoff.regression.estimates.request import check_view, request_for

    model, family = result.details.model, result.details.family
    check_view(model, family, level, exponentiate)
    request = request_for(model, family, cluster, ties)
    from novikoff.regression.estimates.table import estimates_of  # statsmodels is there

    view = {"level": level, "exponentiate": bool(exponentiate), "in_terminal": in_terminal}
    return _fitted(result, partial(estimates_of, request=request, **view))  # type: ignore[arg-type]


def _analysis(problem: Problem, budget: Budget) -> Analysis:
    if isinstance(problem.cone, Contests):
        return ContestAnalysis.of(problem, budget)
    if is_worth_absorbing(problem):
        return AbsorbedAnalysis.of(problem, budget)
    return Analysis.of(problem, budget)


def find_separation(
    model: Regression, source: MemorySource, family: Family, budget: Budget
) -> Separation:
    problem = Problem(model, source, family.cone(model, source))
    details = SeparationDetails(family, _analysis(problem, budget), Leftover(budget))
    return Separation(
        kind=details.kind_of(details.separated),
        separated_rows=details.positions(details.separated),
        n_missing=model.n_missing,
        details=details,
    )


def detect_separation(
    X: Any = None,
    y: Any = None,
    *,
    formula: str | None = None,
    data: Any = None,
    family: str | None = None,
    weights: Any = None,
    fit_intercept: bool = True,
    numbers: str = "auto",
    time_limit: float | None = None,
) -> Separation:
    """Find, exactly, whether a regression's estimate is finite, and which rows break it.

    Give X and y, a formula and data, or a statsmodels model or result. Rows with missing values
    are left out and counted.

    Parameters
    ----------
    X : array, sparse matrix or frame of shape (n_rows, n_features), default=None
        The predictors. A text column is coded against its first level, and a Categorical against
        its first category. A column of ones is taken as the intercept. X may also be the formula,
        with the frame as y, or a statsmodels model or result.
    y : array of shape (n_rows,) or (n_rows, n_outcomes), default=None
        Binomial: two labels, of which the larger is success, or for a Categorical the later;
        shares, with `weights`; or two columns, successes and failures. Poisson: numbers that are
        not negative. Multinomial: labels, or a column of counts for each class. Ordinal: numbers,
        or an ordered Categorical.
    formula : str, default=None
        For formulaic: "y ~ a + b", "successes + failures ~ a", or "y ~ a | firm + year^region".
        After | stand a conditional logit's sets, and the strata of "Surv(time, event) ~ a".
        It is evaluated as code, and may use the caller's names.
    data : frame, default=None
        The formula's columns.
    family : {"binomial", "poisson", "multinomial", "conditional", "ordinal", "cox"}, default=None
        By default a model's own; Cox for Surv(); conditional for strata(); and otherwise binomial.
    weights : array of shape (n_rows,) or str, default=None
        The rows' weights, or their column in `data`. Outside the fits, only zeros matter.
    fit_intercept : bool, default=True
        Whether the model has an intercept. The last three families never have one.
    numbers : {"auto", "binary"}, default="auto"
        "auto" reads a column as decimals where all its values spell short ones, so that
        0.1 + 0.2 = 0.3. "binary" takes every float at its exact binary value.
    time_limit : float, default=None
        Seconds, after which `Undecided` is raised. None sets no limit.

    Returns
    -------
    Separation
        The kind, the separated rows, the fate of each coefficient, and the certificate.

    See Also
    --------
    separability : Whether a hyperplane has every row strictly on its own side.
    verify : Proves the result's certificate again.
    novikoff.plot.estimates : Draws the result's estimates.

    References
    ----------
    A. Albert and J. A. Anderson, "On the existence of maximum likelihood estimates in logistic
    regression models", Biometrika 71, 1984.

    Examples
    --------
    >>> result = detect_separation([[1], [2], [2], [3]], [0, 0, 1, 1])
    >>> result.kind, result.separated_rows, result.coefficients
    ('quasi-complete', [0, 3], {'Intercept': '-inf', 'x0': '+inf'})
    """
    budget = Budget(time_limit)
    given = Given(X, y, formula, data, weights, callers_names())
    chosen = family_named(family or given.usual_family_name)
    if given.family_name not in (None, chosen.name):
        raise ValueError(f"The model is of the {given.family_name} family; leave out family=.")
    model = given.regression(bool(fit_intercept), chosen)
    return find_separation(model, source_from_table(model.table, numbers), chosen, budget)
