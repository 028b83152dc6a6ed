"""A regression from a formula and its variables."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from novikoff.core.rows.block import Block
from novikoff.core.rows.profile import profile_block
from novikoff.core.schema import Column, Schema, Table
from novikoff.core.types import Array, Matrix
from novikoff.core.words import quoted
from novikoff.regression.families.family import Family, other_family
from novikoff.regression.families.response import Response, with_response
from novikoff.regression.formulas import terms as reading
from novikoff.regression.formulas.columns import FormulaColumn, as_integers
from novikoff.regression.formulas.evaluating import Evaluated, Variables, evaluate, occurring
from novikoff.regression.formulas.text import FormulaText
from novikoff.regression.model import NO_COLUMN, Factor, Regression, Term, check_width, with_roles


def _level_names(values: Array) -> list[str]:
    """The same whether whole numbers came as integers or as floats."""
    if values.dtype.kind == "f":
        return [str(int(value) if value.is_integer() else value) for value in values.tolist()]
    return list(map(str, pd.Index(values)))


def combined_codes(columns: list[pd.Series]) -> Array:
    """For the combinations that occur, in order of their first rows."""
    codes = pd.factorize(columns[0])[0]
    for column in columns[1:]:
        own, values = pd.factorize(column)
        codes = pd.factorize(codes * len(values) + own)[0]
    return np.asarray(codes)


def combined_levels(columns: list[pd.Series]) -> tuple[Array, list[str]]:
    """Their codes, and their names."""
    codes, parts = combined_codes(columns), []
    for column in columns:
        own, values = pd.factorize(column)
        parts.append((own, np.array(_level_names(np.asarray(values)), dtype=object)))
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
    names = list(map("^".join, zip(*(spelled[own[firsts]] for own, spelled in parts))))
    if len(set(names)) < len(names):
        names = [f"{name} ({k + 1})" for k, name in enumerate(names)]
    return codes, names


def _stratum_names(columns: list[pd.Series], codes: Array) -> Array:
    if len(columns) > 1:
        return np.array(combined_levels(columns)[1])
    return np.asarray(
        columns[0].iloc[np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))]
    )


@dataclass
class Design:
    """Its methods add columns on the right, and return them."""

    n_rows: int
    names: dict[int, str] = field(default_factory=dict)
    columns: list[Column] = field(default_factory=list)
    factors: list[Factor] = field(default_factory=list)
    numbers: dict[int, Array] = field(default_factory=dict)
    width: int = 0

    def _named(self, labels: list[str]) -> list[int]:
        added = list(range(self.width, self.width + len(labels)))
        self.names.update(zip(added, labels))
        self.columns += map(Column, labels)
        self.width += len(labels)
        return added

    def add_numbers(self, labels: list[str], values: Array) -> list[int]:
        added = self._named(labels)
        self.numbers.update(zip(added, values.T))
        return added

    def add_levels(self, term: str, column: pd.Series, has_reference: bool) -> list[int]:
        """With the columns and names that formulaic would give."""
        coded = as_integers(column).astype("category").cat
        levels = list(map(str, coded.categories))
        if has_reference:
            added = self._named([f"{term}[T.{level}]" for level in levels[1:]])
        else:
            added = self._named([f"{term}[{level}]" for level in levels])
        by_level = np.array([NO_COLUMN, *added] if has_reference else added)
        spelled = _level_names(np.asarray(coded.categories))
        self.factors.append(Factor(term, coded.codes.to_numpy(np.intp), spelled, by_level))
        return added

    def add_absorbed(self, name: str, columns: list[pd.Series]) -> list[int]:
        codes, levels = combined_levels(columns)
        added = np.arange(self.width, self.width + len(levels))
        self.columns.append(Column(name, "category", tuple(levels)))
        self.factors.append(Factor(name, codes, levels, added, is_absorbed=True))
        self.width += len(levels)
        return list(added.tolist())

    def matrix(self) -> Matrix:
        if not self.factors:
            by_column = np.reshape(list(self.numbers.values()), (len(self.numbers), self.n_rows))
            return np.ascontiguousarray(by_column.T, dtype=np.float64)
        from scipy import sparse

        # Every row has the same cells, in the same order, until the zeros go.
        cells: list[tuple[int, Array | int, Array]] = [
            (j, j, values) for j, values in self.numbers.items()
        ]
        for factor in self.factors:
            columns = factor.columns[factor.codes]
            cells.append((factor.columns[-1], np.maximum(columns, 0), columns != NO_COLUMN))
        indices = np.empty((self.n_rows, len(cells)), dtype=np.int32)
        data = np.empty(indices.shape)
        for k, (_, places, values) in enumerate(sorted(cells, key=lambda cell: cell[0])):
            indices[:, k], data[:, k] = places, values
        starts = np.arange(0, data.size + 1, len(cells))
        X = sparse.csr_array((data.ravel(), indices.ravel(), starts), (self.n_rows, self.width))
        X.eliminate_zeros()
        return X


def _values(frame: pd.DataFrame, names: list[str]) -> dict[str, Array]:
    return {name: frame[name].to_numpy() for name in names}


def _stand_in(column: pd.Series) -> pd.Series:
    """A factor that is cheap to code, and beside which the other terms are coded the same."""
    codes = np.where(column.isna(), -1, 0)
    return pd.Series(pd.Categorical.from_codes(codes, ["first", "second"]))


def _failures(events_and_trials: Array, row_numbers: Array) -> Array:
    events, trials = events_and_trials.T
    if (events > trials).any():
        raise ValueError(
            f"Row {row_numbers[(events > trials).argmax()]} has more events than trials; correct "
            "it, or for a quotient write I(a / b)."
        )
    return np.asarray(trials - events)


def _response(
    text: FormulaText, found: Evaluated, frame: pd.DataFrame, variables: Variables, weights: Any
) -> Response:
    """Labels or counts for every row of the input, with NaN where a row was left out."""
    names = [term.factors[0].expr for term in found.lhs.model_spec.formula]
    values, positions = found.left_values[found.rhs.index.isin(frame.index)], frame.index.to_numpy()
    y = np.full((variables.n_input, len(text.response)), np.nan)
    if len(text.response) > 1:
        if values.shape[1] != len(text.response):
            raise ValueError("The response's columns are not counts; give one column for each.")
        y[positions] = values
        if text.out_of:
            y[positions, 1] = _failures(values, positions + variables.first_row)
        return Response(
            y, None, None, weights, variables.first_row, columns=names, out_of=text.out_of
        )
    (name,) = names
    order, is_coded = variables.columns[name].order if name in frame else None, False
    if text.times and name in frame and (labelled := variables.columns[name].labelled):
        order, values = None, labelled.codes.to_numpy()[positions, None]
    elif name in frame and frame[name].dtype.kind not in "iuf":
        y, values = y.astype(object), frame[[name]].to_numpy(dtype=object)
    elif any(str(label).startswith(f"{name}[") for label in found.lhs.columns):  # as from C(y)
        order = [str(label)[len(name) + 1 : -1] for label in found.lhs.columns]
        values, is_coded = values.argmax(axis=1)[:, None], True
        order = list(range(len(order))) if variables.rules.ignores_declared_order else order
    elif values.shape[1] > 1:
        raise ValueError(f"The response has {values.shape[1]} columns; write them as a + b.")
    y[positions] = values
    is_ordered = bool(re.search(r"\blevels\s*=", name))
    if name in frame:
        is_ordered = variables.columns[name].is_ordered or bool(variables.columns[name].labelled)
    return Response(y, name, order, weights, variables.first_row, is_coded, is_ordered=is_ordered)


def _check_family(text: FormulaText, family: Family) -> None:
    if text.times and "stop" not in family.roles:
        raise other_family(f"A {family.name} model has no Surv()", {"cox": "survival times"})
    if text.absorbed and not (family.has_intercept or family.roles):
        terms = " + ".join(":".join(f"C({name})" for name in names) for names in text.absorbed)
        raise ValueError(f"An {family.name} model cannot absorb factors; write + {terms}.")
    if len(text.absorbed) > 1 and family.roles == ("stratum",):
        first, *others = text.absorbed_columns
        raise ValueError(
            f"A conditional logit has one factor of sets; write | {'^'.join([first, *others])} for "
            f"their combinations, or + C({others[0]}) | {first}."
        )


def _check_finite(X: Array, labels: list[str], row_numbers: Array) -> None:
    if not np.isfinite(X).all():
        row, j = np.argwhere(~np.isfinite(X))[0]
        cell = f"Row {row_numbers[row]}, term {quoted(labels[j])},"
        raise ValueError(f"{cell} is not finite; correct it, or remove the row.")


def _is_rounded(column: Array) -> bool:
    return bool((column % 1).any() or abs(column).max() > 2**53)


def _read_as_binary(design: Design, by_parts: dict[frozenset[str], list[int]]) -> list[int]:
    """x and x:g hold the same numbers, so neither may be read as decimals unless both can."""
    binary = []
    for columns in by_parts.values():
        if len(columns) > 1:
            values = np.concatenate([design.numbers[j] for j in columns])[:, None]
            block = Block(values, np.zeros(len(values), np.int32), range(len(values)))
            if not profile_block(block, 1, False).decimals()[0] and (values % 1).any():
                binary += columns
    return binary


def _model(
    text: FormulaText,
    parsed: Any,
    found: Evaluated,
    frame: pd.DataFrame,
    large: dict[str, str],
    variables: Variables,
    has_strata: bool,
) -> Regression:
    """`frame` holds the rows that are kept. With `has_strata`, the absorbed factors are those."""
    positions, labels = frame.index.to_numpy(), found.labels
    values = found.right_values
    if not (is_kept := found.rhs.index.isin(frame.index)).all():
        values = values[is_kept]
    _check_finite(values, labels, positions + variables.first_row)
    design, terms, rounded, offset = Design(len(frame)), {}, [], None
    single, by_parts, intercept = [], defaultdict[frozenset[str], list[int]](list), False
    roles: dict[str, tuple[str, Array]] = {}
    if has_strata and text.absorbed:
        strata = [frame[name] for name in dict.fromkeys(text.absorbed_columns)]
        roles["stratum"] = "^".join(str(c.name) for c in strata), combined_codes(strata)
    indices = found.rhs.model_spec.term_indices
    if sum(map(len, indices.values())) != len(set(labels)):
        raise ValueError("Two of the model's columns have one name, such as Intercept; rename one.")
    for term in parsed.rhs:
        places = indices[term]
        name, used = str(term), reading.mentioned([term], list(frame))
        if name == "1":
            intercept = not text.absorbed
            continue
        if text.times and name.startswith("Surv("):
            by_role = zip(("start", "stop")[-len(places) :], text.times, places)
            roles |= {role: (time.strip("`"), values[:, k]) for role, time, k in by_role}
            continue
        if name.startswith("offset(") and len(term.factors) == 1:
            offset = values[:, places].sum(axis=1) + (0 if offset is None else offset)
            continue
        if name in large:
            has_reference = not any(labels[k].endswith("[first]") for k in places)
            rows = None if variables.rules.keeps_unused_levels else frame.index
            levels = occurring(frame[large[name]], rows)
            columns = design.add_levels(name, levels, has_reference)
        else:
            columns = design.add_numbers([labels[k] for k in places], values[:, places])
            if parts := reading.numeric_parts(term, frame, found.truths):
                by_parts[parts] += columns
            if reading.is_arithmetic(term, frame):
                rounded += [design.names[j] for j in columns if _is_rounded(design.numbers[j])]
            if any(frame[variable].dtype == np.float32 for variable in used):
                single += columns
        terms[name] = Term(columns, partial(_values, frame, used))
    for names in () if has_strata else text.absorbed:
        columns = design.add_absorbed("^".join(names), [frame[name] for name in names])
        terms["^".join(names)] = Term(columns, partial(_values, frame, names))
    binary = np.zeros(design.width, dtype=bool)
    binary[single + _read_as_binary(design, by_parts)] = True
    schema = Schema(
        design.width, (), tuple(design.columns), read={"case_sensitive": True}, from_formula=True
    )
    table = Table(design.matrix(), np.zeros(len(frame), np.int32), schema, binary, positions)
    has_constant = intercept or any(NO_COLUMN not in factor.columns for factor in design.factors)
    factors = design.factors if has_constant else []  # other columns then hold their reference
    model = Regression(
        table, design.names, terms, intercept, positions, factors, offset, None, rounded
    )
    if "stratum" in roles:
        model = replace(model, stratum_names=_stratum_names(strata, roles["stratum"][1]))
    return with_roles(model, roles)


def from_formula(
    text: FormulaText, variables: Variables, weights: Any, intercept: bool, family: Family
) -> Regression:
    _check_family(text, family)
    intercept = intercept or not family.has_intercept
    parsed, frame = reading.parse(text, variables.names, intercept), variables.frame()
    terms = [*parsed.lhs, *parsed.rhs]
    large = reading.large_terms(parsed, frame) if family.has_intercept else {}
    others = [term for term in terms if str(term) not in (*large, "1")]
    check_width({str(term): reading.least_width(term, frame) for term in others})
    stand_ins = {name: FormulaColumn(_stand_in(frame[name])) for name in large.values()}
    found = evaluate(parsed, replace(variables, columns=variables.columns | stand_ins))
    kept = frame if len(found.rhs) == len(frame) else frame.loc[found.rhs.index]
    if text.absorbed:
        kept = kept.dropna(subset=text.absorbed_columns)
    if not len(kept):
        raise ValueError("No row is complete in the formula's columns; fill some in.")
    model = replace(
        _model(text, parsed, found, kept, large, variables, "stratum" in family.roles),
        left_side=text.left_side,
        kept_gaps=[name for name in kept if kept[name].hasnans],
        absent_levels=found.absent_levels,
        date_units={name: c.clock.unit for name, c in variables.columns.items() if c.clock},
    )
    in_factors = {factor.name for factor in model.factors}
    check_width({name: len(t.columns) for name, t in model.terms.items() if name not in in_factors})
    response = _response(text, found, kept, variables, weights)
    return with_response(model, response, family, variables.n_input)
