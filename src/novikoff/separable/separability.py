"""`separability`: is there a hyperplane with each class strictly on its own side?"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from novikoff.core.budget import Budget, Leftover
from novikoff.core.rows.tasks import Task, TaskFacts, two_class_task
from novikoff.core.shown import Shown
from novikoff.core.words import count, figure
from novikoff.reading.inputs import as_source
from novikoff.reading.wording import closing_lines
from novikoff.separable.chance import (
    Chance,
    chance_of_separating,
    chance_sentence,
    is_worth_a_note,
    needs_control,
)
from novikoff.separable.check.dependence import ColumnInspector, ColumnRemarks
from novikoff.separable.check.dependence_wording import (
    dependence_lines,
    rounding_lines,
    verdict_words,
)
from novikoff.separable.check.last_digit import floats_might_separate
from novikoff.separable.evidence.result import Evidence, Weigher
from novikoff.separable.prove.certificate import Certificate, Claim
from novikoff.separable.prove.conflict import Conflict
from novikoff.separable.prove.decide import decide
from novikoff.separable.prove.hyperplane import Hyperplane
from novikoff.separable.prove.verdict import Verdict

MOST_WEIGHTS = 99
LAST_BITS = (
    "The verdict hangs on the last bits of the values: some rows conflict to within rounding, "
    "so no fit in floats can be expected to separate them."
)


class Control:
    """Shuffles the labels on demand. It holds the rows only while that is still to do."""

    def __init__(self, task: Task, is_separable: bool, budget: Budget) -> None:
        self.chance, self.leftover = Chance.by_cover(task), Leftover(budget)
        self.task = task if is_separable and needs_control(task) else None
        if self.task is not None and not task.at_hand:
            self.chance, self.task = replace(self.chance, is_untested=True), None

    def outcome(self) -> Chance:
        if self.task is not None:
            with self.leftover.spending() as budget:
                self.chance, self.task = chance_of_separating(self.task, budget), None
        return self.chance


class Remarks:
    """What is worked out from the rows on first use. A pickle holds that, and not the rows."""

    def __init__(self, task: Task, verdict: Verdict) -> None:
        self.task, self.verdict, self.at_hand = task, verdict, task.at_hand

    @cached_property
    def columns(self) -> ColumnRemarks:
        return ColumnInspector(Budget()).remarks(self.task, self.verdict)

    @cached_property
    def evidence(self) -> Evidence:
        return Weigher(Budget()).evidence(self.task)

    @cached_property
    def floats_might_separate(self) -> bool:
        if self.verdict.conflict is None or not self.at_hand:
            return False
        return floats_might_separate(self.task, Budget())

    def __getstate__(self) -> dict[str, object]:
        return {
            "at_hand": self.at_hand,
            "columns": self.columns,
            "evidence": self.evidence,
            "floats_might_separate": self.floats_might_separate,
        }


@dataclass(frozen=True)
class SeparabilityDetails:
    facts: TaskFacts
    control: Control
    remarks: Remarks


@dataclass(frozen=True, repr=False, eq=False)
class Separability(Shown):
    """The answer of `separability`. It is true if the data is separable.

    Attributes
    ----------
    separable : bool
        The verdict.
    hyperplane : Hyperplane or None
        A separator, if there is one.
    conflict : Conflict or None
        Rows that rule one out, if there is none.
    certificate : Certificate
        The proof, for `verify`.
    hangs_on_last_bits : bool
        True if the data is separable although some rows cancel to within the rounding of floats.
        The verdict is exact for the values given, but no fit in floats can be expected to find it.
    details : object
        For novikoff's own reports and figures. Its content is not promised.
    """

    separable: bool
    hyperplane: Hyperplane | None
    conflict: Conflict | None
    certificate: Certificate
    hangs_on_last_bits: bool
    details: SeparabilityDetails

    @property
    def chance(self) -> float:
        """The probability that shuffled labels would separate too. If it is high, see `evidence`.

        It is Cover's figure, unless the data is separable and shuffles at this balance separate
        more often than that. They run on first use, on X as it then is, within a small budget.
        """
        return self.details.control.outcome().value

    @property
    def evidence(self) -> Evidence:
        """How surely the labels depend on the rows, whatever the verdict.

        It takes one pass, on first use, over X as it then is.
        """
        return self.details.remarks.evidence

    @property
    def dependent_columns(self) -> dict[str, list[str]]:
        """For each column that is a linear function of others, to within rounding, those others.

        A constant column has none. They are looked for on first use, in X as it then is.
        """
        return self.details.remarks.columns.named(self.details.facts.schema)

    @property
    def only_by_rounding(self) -> bool:
        """Whether the data is separable, but would not be without `dependent_columns`."""
        return self.details.remarks.columns.only_rounding_separates

    def __bool__(self) -> bool:
        return self.separable

    def __repr__(self) -> str:
        facts, remarks = self.details.facts, self.details.remarks
        negative, positive = facts.names
        columns = remarks.columns if remarks.at_hand else ColumnRemarks()
        verdict = verdict_words(self.separable, columns)
        aside = "" if facts.fit_intercept else ", no intercept"
        lead = f"{verdict}: {positive} against {negative}, {count(facts.n_rows, 'row')}{aside}."
        witness = f"{self.hyperplane}." if self.separable else str(self.conflict)
        lines = [lead, *rounding_lines(facts.schema, columns), witness]
        if remarks.at_hand:  # a summary starts no pass on Dask, unless a note depends on it
            lines.append(str(self.evidence))
        if self.separable and not (remarks.at_hand and self.evidence.rules_out_luck):
            chance = self.details.control.outcome()
            if is_worth_a_note(chance) and not self.evidence.rules_out_luck:
                lines.append(f"Note: {chance_sentence(chance)}")
        if self.hangs_on_last_bits and not columns.only_rounding_separates:
            lines.append(LAST_BITS)
        lines += dependence_lines(facts.schema, columns)
        hangs_on_reading = self.hangs_on_last_bits or remarks.floats_might_separate
        return "\n".join([*lines, *closing_lines(facts, hangs_on_reading)])

    def _table(self) -> list[list[str]]:
        if self.conflict is not None:
            pairs = zip(self.conflict.rows, self.conflict.weights)
            return [["row", "weight"], *([str(row), figure(weight)] for row, weight in pairs)]
        assert self.hyperplane is not None
        table = [["column", "weight"], ["(intercept)", figure(self.hyperplane.intercept)]]
        for j, weight in enumerate(self.hyperplane.coef[:MOST_WEIGHTS]):
            table.append([self.details.facts.schema.feature_name(j), figure(weight)])
        return table


def separability(
    X: Any,
    y: Any,
    *,
    fit_intercept: bool = True,
    numbers: str = "auto",
    time_limit: float | None = None,
) -> Separability:
    """Decide, with proof, whether two classes are linearly separable.

    Parameters
    ----------
    X : array, sparse matrix or frame of shape (n_rows, n_features)
        The rows. A frame's text columns are one-hot coded. It may be a Dask array or frame.
    y : array of shape (n_rows,)
        Two distinct labels. The larger is the positive class.
    fit_intercept : bool, default=True
        If false, hyperplanes pass through the origin.
    numbers : {"auto", "binary"}, default="auto"
        "auto" reads a column as decimals where all its values spell short ones, so that
        0.1 + 0.2 = 0.3. "binary" takes every float at its exact binary value.
    time_limit : float, default=None
        Seconds, after which `Undecided` is raised. None sets no limit.

    Returns
    -------
    Separability
        The verdict, with a hyperplane or a conflict, and the certificate.

    See Also
    --------
    fewest_removals : The rows without which the data would be separable.
    mistake_bound : How long the perceptron can take on it.
    detect_separation : The same question, as a regression asks it.
    verify : Proves the result's certificate again.

    References
    ----------
    P. Gordan, "Ueber die Auflösung linearer Gleichungen mit reellen Coefficienten",
    Mathematische Annalen 6, 1873.

    C. L. Lawson and R. J. Hanson, "Solving Least Squares Problems", 1974, chapter 23.

    Examples
    --------
    >>> square = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> separability(square, [0, 0, 0, 1]).separable
    True
    >>> separability(square, [0, 1, 1, 0]).conflict.rows
    [0, 1, 2, 3]
    """
    budget = Budget(time_limit)
    task = two_class_task(as_source(X, y, numbers), fit_intercept)
    verdict = decide(task, budget)
    claim = Claim.about(task, verdict.without_working_set())
    is_separable = verdict.vector is not None
    return Separability(
        separable=is_separable,
        hyperplane=None if verdict.vector is None else Hyperplane(verdict.vector, task.n_features),
        conflict=verdict.conflict,
        certificate=Certificate(task.source, task.fit_intercept, [claim]),
        hangs_on_last_bits=verdict.on_last_bits,
        details=SeparabilityDetails(
            TaskFacts.of(task),
            Control(task, is_separable, budget),
            Remarks(task, verdict.without_working_set()),
        ),
    )
