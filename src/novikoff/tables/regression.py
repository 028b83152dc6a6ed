"""The model matrix of a logistic regression, from columns or from a formula."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from novikoff._base.types import Array, Matrix
from novikoff._base.words import listing, quoted
from novikoff.tables import arrays
from novikoff.tables.schema import ReadOptions, Schema, Table, plain_label

MOST_COLUMNS = 2000  # each coefficient's sign takes exact linear algebra
NOT_BINARY = "give two classes, or counts as successes + failures"


@dataclass(frozen=True)
class Term:
    columns: list[int]
    variables: Callable[[], dict[str, Array]]  # the input's own values, for the rows used


@dataclass(frozen=True)
class Regression:
    """A row of the input with both successes and failures is two rows of the table."""

    table: Table
    names: dict[int, str]  # of the coefficients; a reference level has none
    terms: dict[str, Term]
    intercept: bool
    used: Array  # for each row of the table, its place among the rows that `terms` describe
    outcomes: list[str]  # each class, as in "rows that have ..."
    n_missing: int
    n_empty: int = 0  # rows with no trials or no weight
    rounded: list[str] = field(default_factory=list)


def response(y: Any, n_rows: int) -> tuple[Array, Array]:
    """Labels, or two columns of counts; and the mask of the rows that lack theirs."""
    values = np.asarray(y)
    if values.ndim == 2 and values.shape == (n_rows, 2):
        return values, arrays.missing_labels(values[:, 0]) | arrays.missing_labels(values[:, 1])
    labels = arrays.label_vector(y, n_rows)
    return labels, arrays.missing_labels(labels)


def _amounts(values: Any, what: str, positions: Array, first_row: int) -> Array:
    try:
        amounts = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"The {what}s are not all numbers; correct them.") from None
    for wrong, problem in ((amounts < 0, "is negative"), (np.isinf(amounts), "is infinite")):
        for place in np.argwhere(wrong)[:1]:
            row, value = positions[place[0]] + first_row, amounts[tuple(place)]
            raise ValueError(f"The {what} {value:g} in row {row} {problem}; correct it.")
    return amounts


def with_response(
    model: Regression, y: Any, weights: Any, n_input: int, target: str | None, first_row: int = 0
) -> Regression:
    """Attach labels or counts, and weights, given for every row of the input."""
    table = model.table
    positions = np.arange(table.X.shape[0]) if table.positions is None else table.positions
    values, gaps = response(y, n_input)
    if weights is not None:
        weights = arrays.label_vector(weights, n_input)
        gaps = gaps | (
            (weights != weights) if weights.dtype != object else arrays.missing_labels(weights)
        )
    used = np.flatnonzero(~gaps[positions])
    n_complete = len(used)
    if weights is not None:
        used = used[_amounts(weights[positions[used]], "weight", positions[used], first_row) > 0]
    if values.ndim == 2:
        counts = _amounts(values[positions[used]], "count", positions[used], first_row)
        for place in np.flatnonzero((counts % 1).any(axis=1))[:1]:
            row = positions[used[place]] + first_row
            raise ValueError(f"The counts in row {row} are not whole numbers; {NOT_BINARY}.")
        places, column = np.nonzero(counts)
        used, codes, classes = used[places], (1 - column).astype(np.int32), ("0", "1")
        outcomes = ["only failures", "only successes"]
    else:
        found, codes = arrays.encode_labels(values[positions[used]])
        classes = tuple(found.tolist())
        outcomes = [f"{target or 'y'} = {plain_label(label)}" for label in classes]
    same = len(used) == len(positions) and values.ndim == 1
    schema = replace(table.schema, classes=classes, target=target)
    lines = None if table.lines is None else table.lines[used]
    X = table.X if same else table.X[used]
    return replace(
        model,
        table=replace(
            table, X=X, codes=codes, schema=schema, positions=positions[used], lines=lines
        ),
        used=used,
        outcomes=outcomes,
        n_missing=n_input - n_complete,
        n_empty=n_complete - int(np.count_nonzero(np.diff(used, prepend=-1))),
    )


def _variable(
    X: Matrix, name: str, columns: list[int], levels: tuple[str, ...]
) -> dict[str, Array]:
    part = X[:, columns]
    if levels:
        return {name: np.array(levels)[np.ravel(part.argmax(axis=1))]}
    return {name: np.ravel(part if isinstance(part, np.ndarray) else part.toarray())}


def check_width(n_features: int) -> None:
    if n_features > MOST_COLUMNS:
        raise ValueError(
            f"The model has {n_features:,} columns, over the limit of {MOST_COLUMNS:,} for "
            "separation; use fewer terms, or ask only whether the data is separable."
        )


def from_table(table: Table, intercept: bool) -> Regression:
    """Every column is a term. A category's first level is its reference, as in a formula."""
    schema, terms = table.schema, {}
    names: dict[int, str] = {}
    check_width(schema.n_features)
    start, spanned = 0, intercept
    for k in range(len(schema.columns or ()) or schema.n_features):
        column = schema.columns[k] if schema.columns else None
        name, levels = (column.name, column.levels) if column else (schema.feature_name(k), ())
        columns = list(range(start, start + (len(levels) or 1)))
        mark = "T." * spanned
        labels = [f"{name}[{mark}{plain_label(level)}]" for level in levels] or [name]
        names.update(list(zip(columns, labels))[bool(levels and spanned) :])
        terms[name] = Term(columns, partial(_variable, table.X, name, columns, levels))
        start, spanned = columns[-1] + 1, spanned or bool(levels)
    return Regression(table, names, terms, intercept, np.arange(len(table.codes)), [], 0)


def from_arrays(X: Any, y: Any, weights: Any, intercept: bool) -> Regression:
    if arrays.is_frame(X):
        from novikoff.tables.coding import code_sheet
        from novikoff.tables.frames import frame_sheet

        table = code_sheet(frame_sheet(X), ReadOptions(missing="drop"), labelled=False)
        n_input = len(X)
    else:
        X = arrays.numeric_matrix(X)
        n_input, dense = X.shape[0], isinstance(X, np.ndarray)
        gaps = np.isnan(X).any(axis=1) if dense else np.isnan(abs(X).sum(axis=1))
        positions = np.flatnonzero(~gaps)
        X, codes = X[positions] if gaps.any() else X, np.zeros(len(positions), np.int32)
        table = Table(X, codes, Schema(X.shape[1], ()), X.dtype == np.float32, positions)
    name = getattr(y, "name", None)
    target = name if name and isinstance(name, str) else None
    return with_response(from_table(table, intercept), y, weights, n_input, target)


def not_binary(classes: list[str]) -> ValueError:
    values = listing(map(quoted, classes), 5)
    return ValueError(f"The response is not binary, since it holds {values}; {NOT_BINARY}.")
