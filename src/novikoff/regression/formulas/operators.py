"""A formula's operators, where R and Python read them differently: R's meaning, or a refusal."""

import operator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_list_like

from novikoff.core.words import quoted
from novikoff.migrations import Rules
from novikoff.reading.coding.numbers import SECONDS_A_DAY
from novikoff.regression.formulas.columns import Clock
from novikoff.regression.model import AbsentLevel

NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "boolean")


class Unclear(ValueError):
    """An expression that could run, but might not mean what its writer did."""


def _values(operand: Any) -> pd.Series:
    """The values that an operand can take, in one dimension."""
    if isinstance(getattr(operand, "dtype", None), pd.CategoricalDtype):
        return pd.Series(operand.dtype.categories)
    if isinstance(operand, pd.Series):
        return operand
    if isinstance(operand, np.ndarray | pd.DataFrame):
        return pd.Series(np.ravel(operand))
    return pd.Series(list(operand) if is_list_like(operand) else [operand])


def is_text(operand: Any) -> bool:
    return bool(infer_dtype(_values(operand)) == "string")


def _is_numbers(operand: Any) -> bool:
    return infer_dtype(_values(operand)) in NUMBERS


def _truths(values: Any, gaps: Any) -> Any:
    """With pandas' NA in the gaps, whose logic is R's."""
    if np.ndim(values) != 1 or not np.any(gaps):
        return values
    return pd.Series(values).astype("boolean").mask(np.asarray(gaps))


@dataclass
class Operators:
    """Those of one expression."""

    expression: str
    rules: Rules
    clocks: dict[str, Clock]  # of the columns of dates
    absent_levels: list[AbsentLevel] = field(default_factory=list)

    def refusal(self, problem: str) -> Unclear:
        return Unclear(f"In {quoted(self.expression)}, {problem}.")

    def number(self, operand: Any) -> Any:
        """An operand of arithmetic, in which a truth is 0 or 1."""
        kind = getattr(operand, "dtype", None)
        return operand.astype(np.float64) if getattr(kind, "kind", "") == "b" else operand

    def truth(self, operand: Any) -> Any:
        """An operand of &, | or ~. On other numbers R tests for zero, and Python works on bits."""
        values = pd.Series(np.ravel(operand))
        if not values.dropna().isin([0, 1]).all():
            raise self.refusal(
                "&, | and ~ are given values other than 0 and 1; compare those first, as in "
                "(k != 0), or for bits call np.bitwise_and"
            )
        truths = values.isin([1]).to_numpy().reshape(np.shape(operand))
        if isinstance(operand, pd.Series):
            return _truths(pd.Series(truths, operand.index), operand.isna())
        return _truths(truths, values.isna())

    def time(self, operand: Any, column: str) -> Any:
        """What a column of dates is compared with, as that column counts."""
        if isinstance(operand, list | tuple | set):
            return [self.time(item, column) for item in operand]
        if not isinstance(operand, str | date | np.datetime64):
            return operand
        try:
            moment = datetime.fromisoformat(str(operand))
        except ValueError:
            problem = f"{quoted(operand)} is no ISO date; write one such as '2020-06-01'"
            raise self.refusal(problem) from None
        clock = self.clocks[column]
        if clock.is_zoned and moment.tzinfo is None:
            raise self.refusal(
                f"{quoted(column)} has a time zone and {quoted(operand)} has none; write it as "
                "in '2020-06-01T00:00+02:00'"
            )
        seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        return seconds / SECONDS_A_DAY if clock.unit == "days" else seconds

    def comparable(self, left: Any, right: Any) -> Any:
        """Gives back `right`, if its values are of a kind that those of `left` can equal."""
        for one, other in ((left, right), (right, left)):
            if not is_text(one):
                continue
            if _is_numbers(other):
                raise self.refusal(
                    "text is compared with a number, which it never equals; put quotes around a "
                    "level of text, and none around a number"
                )
            is_column = isinstance(one, pd.Series) and not isinstance(other, pd.Series)
            if is_column and is_text(other):
                self._look_for(_values(other).tolist(), one)
        return right

    def _look_for(self, wanted: list[str], column: pd.Series) -> None:
        levels = sorted(column.dropna().unique())
        if absent := [level for level in wanted if level not in levels]:
            self.absent_levels.append(AbsentLevel(self.expression, absent, levels))

    def method(self, column: Any, name: str, other: Any) -> Any:
        """For a column's isin, eq and ne."""
        return getattr(column, name)(self.comparable(column, other))

    def isin(self, column: Any, other: Any) -> Any:
        return np.isin(column, self.comparable(column, other))

    def compare(self, left: Any, name: str, right: Any) -> Any:
        """A comparison with a gap is a gap. In earlier versions it was false."""
        if name in ("eq", "ne") or is_text(left) != is_text(right):
            self.comparable(left, right)
        found = getattr(operator, name)(left, right)
        if self.rules.gaps_compare_as_false:
            return found
        return _truths(found, np.asarray(pd.isna(left)) | np.asarray(pd.isna(right)))
