"""The model matrix of a logistic regression, with its response and its terms."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from novikoff._base.types import Array, Matrix
from novikoff.rows.block import dense
from novikoff.tables import arrays
from novikoff.tables.schema import Column, Schema, Table, plain_labels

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
    grouped: bool = False  # whether the response counts successes and failures
    source_schema: Schema | None = None  # of the columns that a formula drew on, in a file
    n_complete: int = 0  # rows of the input
    n_missing: int = 0
    n_empty: int = 0  # rows with no trials or no weight
    rounded: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Response:
    """The outcome of every row of the input."""

    values: Any  # labels, or two columns of counts
    name: str | None = None
    order: list[Any] | None = None  # of the labels, if it is not that of their size
    weights: Any = None
    first_row: int = 0  # what a message calls the first row


def declared_order(column: Any) -> list[Any] | None:
    """The levels of a pandas Categorical or a polars Enum."""
    levels = getattr(getattr(column, "dtype", None), "categories", None)
    return list(levels.to_list()) if levels is not None and hasattr(levels, "to_list") else None


def _values_and_gaps(y: Any, n_rows: int) -> tuple[Array, Array]:
    values = np.asarray(arrays.safe_after_fork(y))
    if values.ndim == 2 and values.shape == (n_rows, 2):
        return values, arrays.missing_labels(values[:, 0]) | arrays.missing_labels(values[:, 1])
    labels = arrays.label_vector(y, n_rows)
    return labels, arrays.missing_labels(labels)


def _amounts(values: Array, what: str, row_numbers: Array) -> Array:
    try:
        amounts = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"The {what}s are not all numbers; correct them.") from None
    for wrong, problem in ((amounts < 0, "is negative"), (np.isinf(amounts), "is infinite")):
        if wrong.any():
            cell = tuple(np.argwhere(wrong)[0])
            row = row_numbers[cell[0]]
            raise ValueError(f"The {what} {amounts[cell]:g} in row {row} {problem}; correct it.")
    return amounts


def _whole_counts(values: Array, row_numbers: Array) -> Array:
    counts = _amounts(values, "count", row_numbers)
    fractional = (counts % 1).any(axis=1)
    if fractional.any():
        row = row_numbers[fractional.argmax()]
        raise ValueError(f"The counts in row {row} are not whole numbers; {NOT_BINARY}.")
    return counts


def _classes(labels: Array, order: list[Any] | None) -> tuple[tuple[Any, ...], Array]:
    found, codes = arrays.encode_labels(labels)
    classes = found.tolist()
    if order is None:
        return tuple(classes), codes
    ordered = sorted(classes, key=order.index)
    new_codes = np.array([ordered.index(label) for label in classes], dtype=np.int32)
    return tuple(ordered), new_codes[codes]


def with_response(model: Regression, response: Response, n_input: int) -> Regression:
    table = model.table
    positions = np.arange(table.X.shape[0]) if table.positions is None else table.positions
    row_numbers = positions + response.first_row
    values, gaps = _values_and_gaps(response.values, n_input)
    weights = None if response.weights is None else arrays.label_vector(response.weights, n_input)
    if weights is not None:
        is_object = weights.dtype == object
        gaps = gaps | (arrays.missing_labels(weights) if is_object else weights != weights)
    used = np.flatnonzero(~gaps[positions])
    n_complete, grouped = len(used), values.ndim == 2
    if weights is not None:
        used = used[_amounts(weights[positions[used]], "weight", row_numbers[used]) > 0]
    if grouped:
        rows, is_failure = np.nonzero(_whole_counts(values[positions[used]], row_numbers[used]))
        used, codes, classes = used[rows], (1 - is_failure).astype(np.int32), ("0", "1")
    else:
        classes, codes = _classes(values[positions[used]], response.order)
    labelled = replace(
        table,
        X=table.X if len(used) == len(positions) and not grouped else table.X[used],
        codes=codes,
        schema=replace(table.schema, classes=classes, target=response.name),
        positions=positions[used],
        lines=None if table.lines is None else table.lines[used],
        reading=replace(table.reading, n_missing=n_input - n_complete),
    )
    return replace(
        model,
        table=labelled,
        used=used,
        grouped=grouped,
        n_complete=n_complete,
        n_missing=n_input - n_complete,
        n_empty=n_complete - len(np.unique(used)),
    )


def _variable(X: Matrix, column: Column, indices: list[int]) -> dict[str, Array]:
    part = X[:, indices]
    if column.levels:
        return {column.name: np.array(column.levels)[np.ravel(part.argmax(axis=1))]}
    return {column.name: np.ravel(dense(part))}


def check_width(n_features: int) -> None:
    if n_features > MOST_COLUMNS:
        raise ValueError(
            f"The model has {n_features:,} columns, over the limit of {MOST_COLUMNS:,} for "
            "separation; use fewer terms, or ask only whether the data is separable."
        )


def from_table(table: Table, intercept: bool) -> Regression:
    """Every column is a term. A category's first level is its reference, as in a formula."""
    schema = table.schema
    check_width(schema.n_features)
    unnamed = [Column(schema.feature_name(j)) for j in range(schema.n_features)]
    names, terms = dict[int, str](), {}
    start, spans_constant = 0, intercept
    for column in schema.columns or unnamed:
        indices, levels = list(range(start, start + column.width)), plain_labels(column.levels)
        if not levels:
            names[start] = column.name
        elif spans_constant:
            names |= {j: f"{column.name}[T.{level}]" for j, level in zip(indices[1:], levels[1:])}
        else:
            names |= {j: f"{column.name}[{level}]" for j, level in zip(indices, levels)}
            spans_constant = True
        terms[column.name] = Term(indices, partial(_variable, table.X, column, indices))
        start += column.width
    return Regression(table, names, terms, intercept, np.arange(len(table.codes)))
