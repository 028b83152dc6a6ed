"""A regression as a Python caller gives it: X and y, or a formula and a frame."""

from typing import Any

import numpy as np

from novikoff.checker import VERSION
from novikoff.regression.model import (
    Regression,
    Response,
    declared_order,
    from_table,
    with_response,
)
from novikoff.tables import arrays
from novikoff.tables.frames import code_frame
from novikoff.tables.roles import find_name
from novikoff.tables.schema import Schema, Table


def _complete_rows(X: Any) -> tuple[Table, int]:
    X = arrays.numeric_matrix(X)
    gaps = np.isnan(X).any(axis=1) if isinstance(X, np.ndarray) else np.isnan(abs(X).sum(axis=1))
    positions = np.flatnonzero(~gaps)
    schema = Schema(X.shape[1], (), read={"case_sensitive": True})
    codes = np.zeros(len(positions), np.int32)
    kept = X[positions] if gaps.any() else X
    return Table(kept, codes, schema, X.dtype == np.float32, positions), X.shape[0]


def from_arrays(X: Any, y: Any, weights: Any, intercept: bool, like: Schema | None) -> Regression:
    if arrays.is_frame(X):
        table, n_input = code_frame(X, like, for_regression=True), len(X)
    else:
        table, n_input = _complete_rows(X)
    response = Response(y, arrays.name_of(y), declared_order(y), weights)
    return with_response(from_table(table, intercept), response, n_input)


def regression_of(
    X: Any,
    y: Any,
    formula: str | None,
    data: Any,
    weights: Any,
    intercept: bool,
    like: Schema | None = None,
) -> Regression:
    """`like` is the coding that a certificate records."""
    if X is not None and y is not None and formula is None and data is None:
        return from_arrays(X, y, weights, intercept, None if like and like.from_formula else like)
    if X is not None or y is not None or formula is None or data is None:
        raise ValueError("Give X and y, or else formula= and data=.")
    from novikoff.regression.formula import from_formula  # formulaic is slow to import
    from novikoff.regression.variables import frame_variables

    if isinstance(weights, str):
        weights = data[find_name(weights, list(getattr(data, "columns", data)))]
    variables = frame_variables(formula, data, like.version if like else VERSION)
    return from_formula(formula, variables, weights, intercept)
