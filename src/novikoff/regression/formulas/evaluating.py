"""Formulas, through formulaic. A formula is code, so it only ever comes from the caller."""

import re
from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from formulaic import FactorValues
from formulaic.transforms import TRANSFORMS
from pandas.api.types import infer_dtype

from novikoff.core.types import Array
from novikoff.core.words import listing, quoted
from novikoff.migrations import Rules
from novikoff.regression.formulas.columns import FormulaColumn, as_integers
from novikoff.regression.formulas.expressions import evaluate_expression
from novikoff.regression.formulas.fixest import indicators
from novikoff.regression.formulas.operators import Operators, Unclear
from novikoff.regression.formulas.r_idioms import remedy_for_unknown
from novikoff.regression.formulas.terms import cause, factors_of, mentioned, variables_in
from novikoff.regression.model import AbsentLevel, check_width

# A caller's C = 1.0 must not hide the function.
RESERVED = {*TRANSFORMS, "factor", "offset", "sqrt", "Surv"}


@dataclass(frozen=True)
class Variables:
    columns: dict[str, FormulaColumn]  # those in use, with a value for every row of the input
    names: list[str]  # of all the columns on offer
    n_input: int
    rules: Rules
    first_row: int = 0  # what a message calls the first row
    context: Mapping[str, Any] = field(default_factory=dict)  # the caller's own names

    def frame(self) -> pd.DataFrame:
        """As bare terms see them. Its index gives the rows' positions in the input."""
        values = {name: column.values for name, column in self.columns.items()}
        return pd.DataFrame(values, index=pd.RangeIndex(self.n_input))


@dataclass(frozen=True)
class Evaluated:
    """formulaic's two matrices, for their names, and their values."""

    lhs: Any
    rhs: Any
    left_values: Array
    right_values: Array
    absent_levels: list[AbsentLevel]
    truths: list[str]  # the parts of terms that are true or false

    @property
    def labels(self) -> list[str]:
        """Of the right side's columns. Where a truth makes only one, that has its bare name."""
        labels = list(map(str, self.rhs.columns))
        for truth in self.truths:
            one_column = rf"(^|:)({re.escape(truth)})\[T\.True\]"
            labels = [re.sub(one_column, r"\1\2", label) for label in labels]
        return labels


def _is_categorical(values: Any) -> bool:
    return type(values) is pd.Series and isinstance(values.dtype, pd.CategoricalDtype)


def occurring(values: Any, rows: pd.Index | None) -> Any:
    """Without the levels that none of these rows has, as in R. None keeps them all."""
    if rows is None or not _is_categorical(values):
        return values
    present = values[values.index.isin(rows)].cat.remove_unused_categories()
    return values.cat.set_categories(present.cat.categories)


def _truths_as_levels(parsed: Any, values: dict[str, Any], index: pd.Index) -> dict[str, pd.Series]:
    """As in R, a predictor that is true or false has those two levels, whichever of them occur."""
    found, response = {}, {factor.expr for term in parsed.lhs for factor in term.factors}
    for name, value in values.items():
        if name in response or name.startswith("offset(") or isinstance(value, FactorValues):
            continue
        if np.ndim(value) == 1 and infer_dtype(pd.Series(value)) == "boolean":
            codes = pd.Series(value).astype("boolean").astype("Int8").fillna(-1).to_numpy(np.int8)
            found[name] = pd.Series(pd.Categorical.from_codes(codes, [False, True]), index)
    return found


def _only_listed(data: pd.Series, levels: list[Any]) -> pd.Series:
    """As in R, any other value is missing. formulaic would count it with the reference."""
    is_listed = data.isin(levels)
    if not is_listed.any():
        raise Unclear(f"No row has any of the levels {levels}; write them as the column does.")
    return occurring(data.where(is_listed), data.index)


def _levels(rows: pd.Index | None, rules: Rules, data: Any, *args: Any, **settings: Any) -> Any:
    """formulaic's C(), which would make the columns dense before anyone had counted them."""
    data = pd.Series(occurring(getattr(data, "__wrapped__", data), rows))
    settings.pop("ordered", None)  # R's, which says nothing more of a response
    if settings.get("levels") is not None and not rules.unlisted_levels_are_the_reference:
        data = _only_listed(data, list(settings["levels"]))
    check_width({str(data.name or "C()"): data.nunique() - 1})
    return TRANSFORMS["C"](as_integers(data), *args, **settings)


def _classes(as_levels: Any, data: Any, *args: Any, **settings: Any) -> Any:
    """C() as a response, in which a misspelt level would drop a whole class."""
    present, listed = set(pd.Series(data).dropna()), set(settings.get("levels") or ())
    if listed & present and (absent := listed - present) and (others := present - listed):
        raise Unclear(
            f"No row has the listed level {quoted(min(absent, key=str))}, and "
            f"{listing(map(quoted, sorted(others, key=str)), 5)} would go; correct the levels."
        )
    return as_levels(data, *args, **settings)


def _times(*times: Any) -> dict[str, pd.Series]:
    if not all(np.asarray(time).dtype.kind in "iuf" for time in times):
        raise Unclear("The times of Surv() are not numbers or dates; write Surv(time, event).")
    by_role = pd.DataFrame(dict(zip(("start", "stop")[-len(times) :], times)), dtype=np.float64)
    return {role: by_role[role] for role in by_role}


def _functions(rows: pd.Index | None, rules: Rules) -> dict[str, Any]:
    return {
        **TRANSFORMS,
        "C": partial(_levels, rows, rules),
        "factor": partial(_levels, rows, rules),
        "_indicators": partial(indicators, partial(_levels, rows, rules)),
        "Surv": _times,
        "sqrt": np.sqrt,
        "offset": lambda values: values,  # the term is known by its name, and taken out later
        "exp10": lambda values: 10.0**values,  # formulaic's is the tenth power
    }


def _with_integers(column: pd.Series) -> pd.Series:
    return column if column.hasnans else as_integers(column)


def _value(
    operators: Operators, frame: pd.DataFrame, variables: Variables, context: dict[str, Any]
) -> Any:
    """Numbers are floats, whose arithmetic cannot wrap, unless only integers will do."""
    used = variables_in(operators.expression, list(frame))
    columns = {name: frame[name] for name in used if name in frame}
    labels = {}
    for name in columns:
        if (other := variables.columns[name].labelled) is not None:
            columns[name], labels[name] = other.codes[frame.index], other.labels[frame.index]
    try:
        return evaluate_expression(operators, columns, labels, context)
    except NameError as error:
        remedy = remedy_for_unknown(operators.expression, error.name)
        raise operators.refusal(f"{cause(error)}; {remedy}") from None
    except (TypeError, IndexError):  # as for rates[k]
        whole = {name: _with_integers(column) for name, column in columns.items()}
        return evaluate_expression(operators, whole, labels, context)


def _once(
    parsed: Any, frame: pd.DataFrame, variables: Variables, rows: pd.Index | None
) -> tuple[Evaluated, bool]:
    """Also says whether any levels depend on `rows`. formulaic is left only to look values up."""
    terms, values, absent = [*parsed.lhs, *parsed.rhs], {}, []
    context = {**_functions(rows, variables.rules), **variables.context}
    as_response = dict.fromkeys(("C", "factor"), partial(_classes, context["C"]))
    clocks = {name: column.clock for name, column in variables.columns.items() if column.clock}
    looked_up = deepcopy(parsed)
    for term in (*looked_up.lhs, *looked_up.rhs):
        for factor in term.factors:
            if factor.eval_method.value == "python":
                factor.eval_method = "lookup"
    try:
        with np.errstate(all="ignore"):
            for expression in dict.fromkeys(factors_of(terms, "python")):
                operators = Operators(expression, variables.rules, clocks)
                own = as_response if expression in factors_of(parsed.lhs, "python") else {}
                values[expression] = _value(operators, frame, variables, context | own)
                absent += operators.absent_levels
            values |= {name: frame[name] for name in factors_of(terms, "lookup")}
            trimmed = {name: occurring(value, rows) for name, value in values.items()}
            truths = {}
            if not variables.rules.truths_are_numbers:
                truths = _truths_as_levels(parsed, values, frame.index)
            lhs, rhs = looked_up.get_model_matrix(
                frame[[]], context=trimmed | truths, na_action="drop"
            )
        left, right = lhs.to_numpy(np.float64), rhs.to_numpy(np.float64)
        found = Evaluated(lhs, rhs, left, right, absent, list(truths))
    except Unclear:
        raise
    except Exception as error:  # the formula's own code can raise anything
        raise ValueError(f"The formula cannot be evaluated ({cause(error)}); correct it.") from None
    made = [getattr(value, "__wrapped__", value) for value in values.values()]
    return found, any(map(_is_categorical, made))


def _on_rows(parsed: Any, frame: pd.DataFrame, variables: Variables) -> Evaluated:
    """Which rows are kept is known only afterwards, and a level may go with the others."""
    if variables.rules.keeps_unused_levels:
        return _once(parsed, frame, variables, None)[0]
    found, has_levels = _once(parsed, frame, variables, frame.index)
    if has_levels and 0 < len(found.rhs) < len(frame):
        return _once(parsed, frame, variables, found.rhs.index)[0]
    return found


def evaluate(parsed: Any, variables: Variables) -> Evaluated:
    """On all the rows, as formulaic does, which then drops those whose terms have a gap."""
    used = mentioned([*parsed.lhs, *parsed.rhs], list(variables.columns), variables.rules)
    frame = variables.frame()[used]
    if not variables.rules.drops_gaps_first:
        has_gaps = frame.isna().any(axis=None)
        with suppress(*([ValueError] if has_gaps else [])):
            found = _on_rows(parsed, frame, variables)
            if len(found.rhs):
                return found
    # Some functions, such as scale(), make one gap into a whole column of them.
    complete = frame.dropna()
    if len(complete) and len((found := _on_rows(parsed, complete, variables)).rhs):
        return found
    raise ValueError("No row is complete in the formula's columns; fill some in.")
