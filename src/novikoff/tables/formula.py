"""Formulas, through formulaic. A formula is code, so it only ever comes from the caller."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from formulaic import Formula
from formulaic.errors import FormulaicError

from novikoff._base.types import Array
from novikoff._base.words import listing, quoted
from novikoff.tables import arrays
from novikoff.tables.regression import NOT_BINARY, Regression, Term, check_width, with_response
from novikoff.tables.schema import Column, Schema, Table, match_name


def _cause(error: Exception) -> str:
    return re.sub(r"\x1b\[[0-9;]*m", "", str(error)).strip().split("\n")[0].rstrip(".")[:200]


def _parse(formula: str, names: list[str]) -> Any:
    available = {"__formulaic_variables_available__": names}
    try:
        parsed: Any = Formula(formula, _context=available)
    except (FormulaicError, SyntaxError, ValueError) as error:
        raise ValueError(f"The formula does not parse ({_cause(error)}); correct it.") from None
    if not hasattr(parsed, "lhs") or isinstance(parsed.rhs, tuple) or not len(parsed.lhs):
        raise ValueError("The formula needs a response and one right side, as in 'y ~ a + b'.")
    return parsed


def _mentioned(part: Any, names: list[str]) -> list[str]:
    """The columns that some terms use. Names inside a Python expression are found by spelling."""
    found = set()
    for factor in (factor for term in part for factor in term.factors):
        kind, text = factor.eval_method.value, factor.expr
        if kind == "lookup":
            if text not in names:
                known = listing(map(quoted, names), most=60)
                raise ValueError(f"The term {quoted(text)} is not a column; choose from {known}.")
            found.add(text)
        elif kind == "python":
            found.update(re.findall(r"\w+", text))
            found.update(word for _, word in re.findall(r"([`'\"])(.+?)\1", text))
    return [name for name in names if name in found]


def formula_columns(formula: str, names: list[str]) -> list[str]:
    parsed = _parse(formula, names)
    return _mentioned([*parsed.lhs, *parsed.rhs], names)


def respellings(formula: str, names: list[str]) -> dict[str, str]:
    """For the columns that a formula writes in another letter case: how it writes them."""
    parsed, words = _parse(formula, names), []
    for factor in (factor for term in (*parsed.lhs, *parsed.rhs) for factor in term.factors):
        if factor.eval_method.value == "lookup":
            words.append(factor.expr)
        else:  # the variables of an expression, and not its functions, keywords or strings
            found = re.findall(r"""`(.+?)`|(?<![\w.'"])([^\W\d]\w*)(?![\w(.]|=[^=])""", factor.expr)
            words += map("".join, found)
    return {name: w for w in words if (name := match_name(w, names)) and name not in words}


def as_pandas(data: Any) -> Any:
    arrays.refuse_dask(data)
    if not hasattr(data, "get_columns"):
        return pd.DataFrame(data).reset_index(drop=True)
    columns = {c.name: c.to_numpy() for c in data.get_columns()}
    for c in data.get_columns():
        if c.dtype.is_integer() and c.null_count():
            columns[c.name] = pd.array(c.to_list(), dtype="Int64")
        elif hasattr(levels := getattr(c.dtype, "categories", None), "to_list"):
            columns[c.name] = pd.Categorical(columns[c.name], levels.to_list())  # type: ignore[union-attr]
    return pd.DataFrame(columns)


def _values(frame: Any, names: list[str], positions: Array) -> dict[str, Array]:
    return {name: frame[name].to_numpy()[positions] for name in names}


def _is_computed(term: Any, frame: Any) -> bool:
    """Whether floats did arithmetic on the way to this term's columns."""
    numeric = 0
    for factor in term.factors:
        if factor.eval_method.value == "python":
            numeric += 2 * (not re.fullmatch(r"[CQ]\((?!.*(Poly|Diff|Helmert)).*\)", factor.expr))
        elif factor.expr in frame:
            numeric += frame[factor.expr].dtype.kind in "iuf"
    return numeric > 1


def _complete_rows(frame: Any, first_row: int) -> Any:
    frame = frame.dropna()
    for name in frame:
        if frame[name].dtype.kind in "iu":
            values = np.asarray(frame[name].to_numpy(), dtype=f"{frame[name].dtype.kind}8")
            if (k := arrays.first_inexact(values)) is not None:
                where = f"Row {frame.index[k] + first_row}, column {quoted(name)},"
                raise arrays.inexact_integer(values[k], where)
            frame[name] = values
        elif frame[name].dtype.kind == "M":
            frame[name] = (frame[name].dt.tz_localize(None) - pd.Timestamp(0)).dt.total_seconds()
    return frame


def _response(lhs: Any, frame: Any, n_input: int) -> tuple[Array, str | None]:
    """Labels or counts for every row of the input, None or NaN where a row was left out."""
    terms, values = list(lhs.model_spec.formula), np.asarray(lhs, dtype=np.float64)
    if len(terms) > 2 or (len(terms) == 2 and values.shape[1] != 2):
        raise ValueError(f"The response has {values.shape[1]} columns; {NOT_BINARY}.")
    name, y = None, np.full((n_input, len(terms)), np.nan)
    if len(terms) == 1:
        name = str(terms[0]).strip("`")
        if name in frame and frame[name].dtype.kind not in "iuf":
            y, values = y.astype(object), frame.loc[lhs.index, [name]].to_numpy(dtype=object)
        elif values.shape[1] > 1:
            values = values.argmax(axis=1)[:, None]
    y[lhs.index] = values
    return y, name


def from_formula(
    formula: str, data: Any, weights: Any, intercept: bool, first_row: int = 0,
    n_input: int | None = None,
) -> Regression:  # fmt: skip
    """With `n_input`, `data` is a pandas frame indexed by its rows' positions in a longer input."""
    whole = as_pandas(data) if n_input is None else data
    n_input, names = len(whole) if n_input is None else n_input, list(map(str, whole.columns))
    whole = whole.set_axis(names, axis=1)
    parsed = _parse(formula if intercept else f"{formula} - 1", names)
    frame = _complete_rows(whole[_mentioned([*parsed.lhs, *parsed.rhs], names)].copy(), first_row)
    if not len(frame):
        raise ValueError("No row is complete in the formula's columns; fill some in.")
    try:
        with np.errstate(all="ignore"):
            matrices = parsed.get_model_matrix(frame, context={}, na_action="drop")
    except Exception as error:  # the formula's own code can raise anything
        raise ValueError(
            f"The formula cannot be evaluated ({_cause(error)}); correct it."
        ) from None
    rhs, positions = matrices.rhs, matrices.rhs.index.to_numpy()
    indices = {t: list(ks) for t, ks in rhs.model_spec.term_indices.items() if str(t) != "1"}
    kept = [k for ks in indices.values() for k in ks]
    check_width(len(kept))
    labels = [str(rhs.columns[k]) for k in kept]
    X = np.ascontiguousarray(rhs.iloc[:, kept].to_numpy(dtype=np.float64))
    for row, j in np.argwhere(~np.isfinite(X))[:1]:
        place = f"Row {positions[row] + first_row}, term {quoted(labels[j])},"
        raise ValueError(f"{place} is not finite; correct it, or remove the row.")
    terms, rounded, start = {}, [], 0
    for term, ks in indices.items():
        columns, start = list(range(start, start + len(ks))), start + len(ks)
        at = frame.index.get_indexer(positions)
        terms[str(term)] = Term(columns, partial(_values, frame, _mentioned([term], names), at))
        if _is_computed(term, frame):
            rounded += [
                labels[j] for j in columns if (X[:, j] % 1).any() or abs(X[:, j]).max() > 2**53
            ]
    single = np.array([name in frame and frame[name].dtype == np.float32 for name in labels], bool)
    schema = Schema(len(kept), (), tuple(map(Column, labels)), from_formula=True)
    table = Table(X, np.zeros(len(X), np.int32), schema, single, positions)
    has_intercept = len(kept) < rhs.shape[1]
    model = Regression(table, dict(enumerate(labels)), terms, has_intercept, positions, [], 0)
    y, target = _response(matrices.lhs, frame, n_input)
    return replace(with_response(model, y, weights, n_input, target, first_row), rounded=rounded)
