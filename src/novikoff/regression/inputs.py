"""A regression as a Python caller gives it: X and y, a formula and a frame, or a model."""

import inspect
import os
import warnings
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from novikoff.core.rows.block import dense
from novikoff.core.schema import Schema, Table
from novikoff.migrations import PRESENT_RULES
from novikoff.reading.coding import arrays
from novikoff.reading.coding.frames import code_frame
from novikoff.reading.coding.roles import find_name
from novikoff.regression.families.family import Family
from novikoff.regression.families.response import (
    Response,
    declared_order,
    declares_order,
    with_response,
)
from novikoff.regression.formulas.text import default_family, refuse_idle_powers, split_formula
from novikoff.regression.from_statsmodels.fitted import from_statsmodels
from novikoff.regression.from_statsmodels.known_models import family_and_link, statsmodels_model
from novikoff.regression.model import NewDesign, Origin, Regression, design_as_given, from_table


def _complete_rows(X: Any) -> tuple[Table, int]:
    X = arrays.numeric_matrix(X)
    gaps = np.isnan(X).any(axis=1) if isinstance(X, np.ndarray) else np.isnan(abs(X).sum(axis=1))
    positions = np.flatnonzero(~gaps)
    schema = Schema(X.shape[1], (), read={"case_sensitive": True})
    codes = np.zeros(len(positions), np.int32)
    kept = X[positions] if gaps.any() else X.copy()  # answers on demand must not see later changes
    return Table(kept, codes, schema, X.dtype == np.float32, positions), X.shape[0]


def _warn_if_reordered(frame: Any, **columns: Any) -> None:
    """Rows are paired by position, where a user of pandas may expect their index to do it."""
    index = frame.index if hasattr(frame, "iloc") else None
    for name, column in columns.items():
        if index is None or not hasattr(column, "iloc") or index.equals(column.index):
            continue
        if index.is_unique and column.index.isin(index).all():
            warnings.warn(
                f"{name} has the data's index in another order, and rows are paired by position; "
                f"if the index is meant, pass {name}.loc[data.index].",
                stacklevel=5,
            )


def _snapshot(frame: Any) -> Any:
    """Answers on demand must not see columns that are replaced later."""
    return frame.copy(deep=False) if hasattr(frame, "iloc") else frame


def _design_of_arrays(schema: Schema, new: Any) -> NewDesign:
    if schema.columns and arrays.is_frame(new):
        table = code_frame(new, schema, for_regression=True)
        X = np.full((len(new), schema.n_features), np.nan)
        X[slice(None) if table.positions is None else table.positions] = dense(table.X)
        return NewDesign(X)
    return design_as_given(new)


def _from_arrays(
    given: "Given", intercept: bool, family: Family, like: Schema | None
) -> Regression:
    if arrays.is_frame(given.X):
        table, n_input = code_frame(given.X, like, for_regression=True), len(given.X)
    else:
        table, n_input = _complete_rows(given.X)
    y = given.y
    _warn_if_reordered(given.X, y=y, weights=given.weights)
    columns = list(map(str, y.columns)) if arrays.is_frame(y) else None
    response = Response(y, arrays.name_of(y), declared_order(y), given.weights, columns=columns)
    response = replace(response, is_ordered=declares_order(y))
    model = from_table(table, intercept or not family.has_intercept)
    frame = _snapshot(given.X) if arrays.is_frame(given.X) else None
    origin = Origin(frame, partial(_design_of_arrays, table.schema))
    return replace(with_response(model, response, family, n_input), origin=origin)


def _weights_column(data: Any, weights: Any) -> str | None:
    """The one that they name, or that they were taken from."""
    if isinstance(weights, str):
        return find_name(weights, list(getattr(data, "columns", data)))
    name = arrays.name_of(weights)
    if name is None or name not in getattr(data, "columns", data):
        return None
    return name if type(weights) is type(data[name]) and weights.equals(data[name]) else None


def _from_formula(
    given: "Given", intercept: bool, family: Family, like: Schema | None
) -> Regression:
    from novikoff.regression.formulas.formula import from_formula  # formulaic is slow to import
    from novikoff.regression.formulas.new_rows import design_of_frame
    from novikoff.regression.formulas.variables import frame_variables

    assert given.formula is not None
    data, weights = given.data, given.weights
    if isinstance(data, str | os.PathLike):
        raise ValueError("data must be a frame; read the file first, or use novikoff separation.")
    _warn_if_reordered(data, weights=weights)
    column = _weights_column(data, weights)
    if column is not None:
        weights = data[column]
    text = split_formula(given.formula, column)
    if like is None:
        refuse_idle_powers(text.right_side)
    variables = frame_variables(text, data, like.rules if like else PRESENT_RULES, given.names)
    model = from_formula(text, variables, weights, intercept, family)
    frame, context = _snapshot(data), variables.context
    design_of = partial(design_of_frame, model, text, frame, context, intercept, family)
    return replace(model, origin=Origin(frame, design_of))


def callers_names() -> Mapping[str, Any]:
    """Those of whoever called the function that calls this."""
    frame: Any = inspect.currentframe()
    caller = frame.f_back.f_back
    return ChainMap(caller.f_locals, caller.f_globals) if caller else {}


@dataclass(frozen=True)
class Given:
    """The arguments of `detect_separation` and `verify` that say what the regression is."""

    X: Any
    y: Any
    formula: str | None
    data: Any
    weights: Any
    names: Mapping[str, Any] = field(default_factory=dict)  # which a formula may use

    @property
    def family_name(self) -> str | None:
        """If a model is given."""
        model = statsmodels_model(self.X)
        return None if model is None else family_and_link(model)[0]

    @property
    def usual_family_name(self) -> str:
        formula = self.X if isinstance(self.X, str) else self.formula
        return self.family_name or default_family(formula)

    def regression(self, intercept: bool, family: Family, like: Schema | None = None) -> Regression:
        """`like` is the coding that a certificate records."""
        if (
            isinstance(self.X, str)
            and self.formula is None
            and (self.y is None or self.data is None)
        ):
            data = self.data if self.y is None else self.y
            as_keywords = replace(self, X=None, y=None, formula=self.X, data=data)
            return as_keywords.regression(intercept, family, like)
        named = {name for name in ("X", "y", "formula", "data") if getattr(self, name) is not None}
        if statsmodels_model(self.X) is not None:
            if named != {"X"} or self.weights is not None:
                raise ValueError("A model holds its own data and weights; give it alone.")
            regression, response, n_input = from_statsmodels(self.X)
            return with_response(regression, response, family, n_input)
        if named == {"X", "y"}:
            return _from_arrays(
                self, intercept, family, None if like and like.from_formula else like
            )
        if named == {"formula", "data"}:
            return _from_formula(self, intercept, family, like)
        raise ValueError("Give X and y, a formula and data, or a statsmodels model.")
