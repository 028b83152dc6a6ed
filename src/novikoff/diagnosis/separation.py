"""`detect_separation`: whether a logistic regression has a finite estimate, and if not, why."""

from functools import cached_property, partial
from typing import Any

import numpy as np

from novikoff._base.budget import Budget
from novikoff._base.shown import Shown
from novikoff._base.words import count, listing
from novikoff.proofs.certificate import Certificate, claims_of, task_entry
from novikoff.proofs.coefficients import blamed_terms, classify
from novikoff.proofs.peeling import peel
from novikoff.regression.inputs import regression_of
from novikoff.regression.model import Regression, regression_task
from novikoff.rows.profile import describe_reading
from novikoff.rows.tasks import Task
from novikoff.tables.schema import plain_label

STATUS_WORDS = {
    "+inf": "Goes to +inf",
    "-inf": "Goes to -inf",
    "undetermined": "Has no finite estimate, and could go either way",
    "aliased": "Aliased, so left out",
}


class Separation(Shown):
    """The answer of `detect_separation`.

    Attributes
    ----------
    kind : {"complete", "quasi-complete", "overlap"}
        Only overlap has a finite maximum-likelihood estimate.
    separated_rows : list of int
        Positions in the input, from 0.
    coefficients : dict
        By name: "finite", "+inf", "-inf", "undetermined" or "aliased".
    n_missing : int
        The rows that were left out for missing values.
    certificate : Certificate
        Proves the kind and the rows.
    """

    def __init__(self, model: Regression, task: Task, budget: Budget) -> None:
        self._model, self._rows = model, task
        peeled = peel(task, budget)
        self._separated, self._vector = peeled.separated, peeled.vector
        found = int(peeled.separated.sum())
        self.kind = (
            "overlap" if not found else "complete" if found == len(task) else "quasi-complete"
        )
        self.separated_rows = [
            model.table.position(k) for k in np.flatnonzero(peeled.separated).tolist()
        ]
        lead = "Intercept" if "Intercept" not in model.names.values() else "(Intercept)"
        names = {task.n_features: lead} if task.fit_intercept else {}
        names.update(model.names)
        status, self._cone = classify(task, peeled.separated, list(names), budget)
        self.coefficients = {name: status[j] for j, name in names.items()}
        self.n_missing = model.n_missing
        part = task_entry(task), partial(peeled.witness, task.n_features)
        self.certificate = Certificate(task.source, task.fit_intercept, partial(claims_of, part))

    @cached_property
    def blamed(self) -> list[str]:
        """The fewest terms found that, with the intercept, separate the same rows."""
        terms = {name: term.columns for name, term in self._model.terms.items()}
        return [] if self._cone is None else blamed_terms(self._cone, terms, self._rows.n_features)

    def _pure_levels(self, term: str) -> list[str]:
        """The levels of a term, or their combinations, whose rows are all separated on one side."""
        model, rows = self._model, self._rows
        side = rows.sides[model.table.codes]
        in_task, cells = side != 0, np.zeros(len(rows), dtype=np.int64)
        variables = {k: v[model.used][in_task] for k, v in model.terms[term].variables().items()}
        for values in variables.values():
            levels, codes = np.unique(
                values.astype(str) if values.dtype == object else values, return_inverse=True
            )
            if values.dtype.kind in "iuf" and len(levels) > 2 and not term.startswith("C("):
                return []
            cells = cells * len(levels) + codes
        _, first, cells, sizes = np.unique(cells, True, True, True)
        balance = np.bincount(cells, side[in_task] * self._separated[in_task])
        sentences = []
        for k in sorted(np.flatnonzero(np.abs(balance) == sizes), key=lambda k: -sizes[k]):
            level = " and ".join(
                f"{name} = {plain_label(v[first[k]])}" for name, v in variables.items()
            )
            code = rows.positive if balance[k] > 0 else rows.negative
            outcome = f"not {self._outcome(rows.positive)}" if code is None else self._outcome(code)
            verb = "have" if sizes[k] > 1 else "has"
            subject = f"all {sizes[k]:,} rows" if sizes[k] > 1 else "the one row"
            sentences.append(f"{subject} with {level} {verb} {outcome}")
        return sentences

    def _outcome(self, code: int) -> str:
        if self._model.grouped:
            return "only successes" if code else "only failures"
        schema = self._model.table.schema
        return f"{schema.target or 'y'} = {schema.class_names[code]}"

    def _table(self) -> list[list[Any]]:
        return [["coefficient", "estimate"], *map(list, self.coefficients.items())]

    def _headline(self) -> str:
        used = len(np.unique(self._model.used[self._rows.sides[self._model.table.codes] != 0]))
        if self.kind == "overlap":
            return f"Overlap: none of the {used:,} rows is separated, so every estimate is finite."
        some = (
            f"all {used:,}"
            if self.kind == "complete"
            else f"{len(self.separated_rows):,} of {used:,}"
        )
        return (
            f"{self.kind.capitalize()} separation: {some} rows can be predicted perfectly, so the "
            "logistic fit has no finite estimate."
        )

    def _explanation(self) -> list[str]:
        if self.kind == "overlap":
            return []
        levels = [sentence for term in self.blamed for sentence in self._pure_levels(term)]
        cause = listing(self.blamed) or "the intercept, since every outcome is the same"
        article = "the" if len(self.blamed) == 1 else "a"
        merge = "merge such a level with a similar one, " * bool(levels)
        return [
            f"To blame: {cause}{' together' * (len(self.blamed) > 1)}.",
            *([f"In particular, {listing(levels, 6)}."] if levels else []),
            f"What to do: {merge}drop {article} term, or fit with "
            "Firth's penalty, which always gives finite estimates.",
        ]

    def _caveats(self) -> list[str]:
        model = self._model
        gaps = [f"{count(model.n_missing, 'row')} with missing values"] * bool(model.n_missing)
        gaps += [f"{count(int(model.n_empty), 'row')} with no trials or no weight"] * bool(
            model.n_empty
        )
        lines = [f"Left out {listing(gaps)}."] if gaps else []
        if model.rounded:
            lines.append(
                f"The formula computes {listing(model.rounded, 5)} in floats, so the proof is "
                "about those rounded values."
            )
        return [*lines, f"{describe_reading(self._rows.source.profile)}."]

    def __repr__(self) -> str:
        lines = [self._headline()]
        for status, words in STATUS_WORDS.items():
            if names := [name for name, found in self.coefficients.items() if found == status]:
                lines.append(f"{words}: {listing(names)}.")
        return "\n".join([*lines, *self._explanation(), *self._caveats()])


def detect_separation(
    X: Any = None,
    y: Any = None,
    *,
    formula: str | None = None,
    data: Any = None,
    weights: Any = None,
    fit_intercept: bool = True,
    numbers: str = "auto",
    time_limit: float | None = None,
) -> Separation:
    """Find, exactly, whether a logistic regression's estimate is finite, and which rows break it.

    Give X and y, or a formula and data. Rows with missing values are left out and counted.

    Parameters
    ----------
    X : array, sparse matrix or frame
        Without a column of ones. A text column is coded against its first level,
        and a Categorical against its first category.
    y : array
        Two labels, of which the larger is success, or for a Categorical the later; or two
        columns, successes and failures.
    formula : str
        For formulaic: "y ~ a + b", or "successes + failures ~ a + b". It is evaluated as code.
    data : frame
    weights : array, or the name of a column of `data`
        Only whether a weight is zero matters.
    fit_intercept, numbers, time_limit
        As in `separability`.

    Examples
    --------
    >>> result = detect_separation([[1], [2], [2], [3]], [0, 0, 1, 1])
    >>> result.kind, result.separated_rows, result.coefficients
    ('quasi-complete', [0, 3], {'Intercept': '-inf', 'x0': '+inf'})
    """
    budget = Budget(time_limit)
    model = regression_of(X, y, formula, data, weights, bool(fit_intercept))
    return Separation(model, regression_task(model, numbers), budget)
