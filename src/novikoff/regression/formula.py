"""Formulas, through formulaic. A formula is code, so it only ever comes from the caller."""

import re
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from formulaic import Formula
from formulaic.errors import FormulaicError

from novikoff._base.types import Array
from novikoff._base.words import listing, quoted
from novikoff.formats.sheet import match_name
from novikoff.regression.model import (
    NOT_BINARY,
    Regression,
    Response,
    Term,
    check_width,
    with_response,
)
from novikoff.tables.schema import Column, Schema, Table


@dataclass(frozen=True)
class Variables:
    frame: Any  # pandas; its index gives the rows' positions in the input
    names: list[str]  # of all the columns on offer, of which `frame` has those in use
    n_input: int
    orders: dict[str, list[Any]]  # of the levels, where the input declares one
    first_row: int = 0  # what a message calls the first row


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


def _values(frame: Any, names: list[str], positions: Array) -> dict[str, Array]:
    return {name: frame[name].to_numpy()[positions] for name in names}


def _is_computed(term: Any, frame: Any) -> bool:
    """Whether floats did arithmetic on the way to this term's columns."""
    n_numeric = 0
    for factor in term.factors:
        if factor.eval_method.value == "python":
            if not re.fullmatch(r"[CQ]\((?!.*(Poly|Diff|Helmert)).*\)", factor.expr):
                return True
        elif factor.expr in frame and frame[factor.expr].dtype.kind in "iuf":
            n_numeric += 1
    return n_numeric > 1


def _complete_rows(frame: Any) -> Any:
    frame = frame.dropna().copy()
    if not len(frame):
        raise ValueError("No row is complete in the formula's columns; fill some in.")
    for name in frame:
        if (kind := frame[name].dtype.kind) in "iu":  # narrow integers would wrap in a product
            frame[name] = np.asarray(frame[name].to_numpy(), dtype=f"{kind}8")
    return frame


def _response(lhs: Any, frame: Any, variables: Variables, weights: Any) -> Response:
    """Labels or counts for every row of the input, None or NaN where a row was left out."""
    terms, values = list(lhs.model_spec.formula), np.asarray(lhs, dtype=np.float64)
    if len(terms) > 2 or (len(terms) == 2 and values.shape[1] != 2):
        raise ValueError(f"The response has {values.shape[1]} columns; {NOT_BINARY}.")
    name, y = None, np.full((variables.n_input, len(terms)), np.nan)
    if len(terms) == 1:
        name = str(terms[0]).strip("`")
        if name in frame and frame[name].dtype.kind not in "iuf":
            y, values = y.astype(object), frame.loc[lhs.index, [name]].to_numpy(dtype=object)
        elif values.shape[1] > 1:
            values = values.argmax(axis=1)[:, None]
    y[lhs.index] = values
    return Response(y, name, variables.orders.get(name or ""), weights, variables.first_row)


def _evaluate(parsed: Any, frame: Any) -> Any:
    try:
        with np.errstate(all="ignore"):
            return parsed.get_model_matrix(frame, context={}, na_action="drop")
    except Exception as error:  # the formula's own code can raise anything
        cause = _cause(error)
        raise ValueError(f"The formula cannot be evaluated ({cause}); correct it.") from None


def _check_finite(X: Array, labels: list[str], row_numbers: Array) -> None:
    if not np.isfinite(X).all():
        row, j = np.argwhere(~np.isfinite(X))[0]
        cell = f"Row {row_numbers[row]}, term {quoted(labels[j])},"
        raise ValueError(f"{cell} is not finite; correct it, or remove the row.")


def _is_rounded(column: Array) -> bool:
    return bool((column % 1).any() or abs(column).max() > 2**53)


def from_formula(formula: str, variables: Variables, weights: Any, intercept: bool) -> Regression:
    parsed = _parse(formula if intercept else f"{formula} - 1", variables.names)
    frame = _complete_rows(variables.frame)
    matrices = _evaluate(parsed, frame)
    rhs, positions = matrices.rhs, matrices.rhs.index.to_numpy()
    indices = {t: list(ks) for t, ks in rhs.model_spec.term_indices.items() if str(t) != "1"}
    kept = [k for ks in indices.values() for k in ks]
    check_width(len(kept))
    labels = [str(rhs.columns[k]) for k in kept]
    X = np.ascontiguousarray(rhs.iloc[:, kept].to_numpy(dtype=np.float64))
    _check_finite(X, labels, positions + variables.first_row)
    terms, rounded, start = {}, [], 0
    in_frame = frame.index.get_indexer(positions)
    for term, ks in indices.items():
        columns, start = list(range(start, start + len(ks))), start + len(ks)
        names = _mentioned([term], variables.names)
        terms[str(term)] = Term(columns, partial(_values, frame, names, in_frame))
        if _is_computed(term, frame):
            rounded += [labels[j] for j in columns if _is_rounded(X[:, j])]
    single = np.array([name in frame and frame[name].dtype == np.float32 for name in labels], bool)
    named = tuple(map(Column, labels))
    schema = Schema(len(kept), (), named, read={"case_sensitive": True}, from_formula=True)
    table = Table(X, np.zeros(len(X), np.int32), schema, single, positions)
    has_intercept = len(kept) < rhs.shape[1]
    model = Regression(table, dict(enumerate(labels)), terms, has_intercept, positions)
    response = _response(matrices.lhs, frame, variables, weights)
    return replace(with_response(model, response, variables.n_input), rounded=rounded)
