"""Joins a response and its weights to a model matrix."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from novikoff.core.types import Array
from novikoff.reading.coding import arrays
from novikoff.regression.families.family import Family, Labels, Tallies, amounts
from novikoff.regression.model import Regression, check_width


@dataclass(frozen=True)
class Response:
    """The outcome of every row of the input."""

    values: Any  # labels, or columns of counts
    name: str | None = None
    order: list[Any] | None = None  # of the labels, if it is not that of their size
    weights: Any = None
    first_row: int = 0  # what a message calls the first row
    is_coded: bool = False  # whether `values` holds places in `order`
    columns: list[str] | None = None  # the names of the columns of counts
    are_shares: bool = False  # whether those columns need not be whole
    out_of: bool = False  # whether they were written as events/trials
    is_ordered: bool = False  # whether the input says that `order` means something


def declared_order(column: Any) -> list[Any] | None:
    """The levels of a pandas Categorical or a polars Enum."""
    levels = getattr(getattr(column, "dtype", None), "categories", None)
    return list(levels.to_list()) if levels is not None and hasattr(levels, "to_list") else None


def declares_order(column: Any) -> bool:
    """pandas says whether its categories are ordered, and those of a polars Enum always are."""
    return declared_order(column) is not None and getattr(column.dtype, "ordered", True)


def _values_and_gaps(y: Any, n_rows: int) -> tuple[Array, Array]:
    values = np.asarray(arrays.safe_after_fork(y))
    if values.ndim == 2 and len(values) == n_rows and values.shape[1] > 1:
        return values, np.any([arrays.missing_labels(column) for column in values.T], axis=0)
    labels = arrays.label_vector(y, n_rows)
    return labels, arrays.missing_labels(labels)


def _tallies(values: Array, response: Response, row_numbers: Array) -> Tallies:
    counts = amounts(values, "count", row_numbers)
    fractional = (counts % 1).any(axis=1)
    if fractional.any() and not response.are_shares:
        raise ValueError(
            f"The counts in row {row_numbers[fractional.argmax()]} are not whole numbers; "
            "give counts, or one column of shares with the trials as weights."
        )
    return Tallies(counts, response.columns or list(map(str, range(counts.shape[1]))))


def _labels(values: Array, response: Response, row_numbers: Array) -> Labels:
    found, codes = arrays.encode_labels(values)
    classes, order = found.tolist(), response.order
    if order is not None and response.is_coded:
        classes = [order[int(code)] for code in classes]
    elif order is not None:
        ordered = sorted(classes, key=order.index)
        codes = np.array([ordered.index(label) for label in classes], dtype=np.int32)[codes]
        classes = ordered
    return Labels(classes, codes, order, row_numbers, response.name, response.is_ordered)


def with_response(
    model: Regression, response: Response, family: Family, n_input: int
) -> Regression:
    table = model.table
    positions = np.arange(table.X.shape[0]) if table.positions is None else table.positions
    values, gaps = _values_and_gaps(response.values, n_input)
    if response.weights is not None and np.shape(response.weights)[:1] != (n_input,):
        raise ValueError(f"There are {n_input:,} rows, and weights must hold a number for each.")
    weights = None if response.weights is None else arrays.label_vector(response.weights, n_input)
    if weights is not None:
        is_object = weights.dtype == object
        gaps = gaps | (arrays.missing_labels(weights) if is_object else weights != weights)
    used = np.flatnonzero(~gaps[positions])
    n_complete = len(used)
    if weights is not None:
        weights = amounts(weights[positions[used]], "weight", positions[used] + response.first_row)
        used, weights = used[weights > 0], weights[weights > 0]
    has_unclear_weights = False
    if response.out_of and weights is not None:
        trials = values[positions[used]].sum(axis=1)
        if np.array_equal(weights, trials):  # R's way to give a proportion its trials
            weights = None
        has_unclear_weights = weights is not None and bool((trials > 1).any())
    read = _tallies if values.ndim == 2 else _labels
    given = read(values[positions[used]], response, positions[used] + response.first_row)
    if isinstance(given, Labels):
        given = replace(given, has_times="stop" in model.roles)
    outcomes = family.outcomes(given, is_weighted=weights is not None) if len(used) else None
    if outcomes is None or not len(outcomes.rows):
        raise ValueError("There are no rows to work on; give at least one with an outcome.")
    if weights is not None:
        weights = weights[outcomes.rows]
    if outcomes.shares is not None:
        weights = outcomes.shares if weights is None else weights * outcomes.shares
    used = used[outcomes.rows]
    is_unchanged = len(used) == len(positions) and outcomes.shares is None
    labelled = replace(
        table,
        X=table.X if is_unchanged else table.X[used],
        codes=outcomes.codes,
        schema=replace(table.schema, classes=outcomes.classes, target=response.name),
        positions=positions[used],
        lines=None if table.lines is None else table.lines[used],
        reading=replace(table.reading, n_missing=n_input - n_complete),
    )
    if not family.has_intercept:  # though its terms were coded as beside one
        check_width(
            {name: len(t.columns) for name, t in model.terms.items()}, factors_allowed=False
        )
        model = replace(model, intercept=False, factors=[])
    return replace(
        model,
        table=labelled,
        first_row=response.first_row,
        described_positions=positions,
        used=used,
        grouped=outcomes.shares is not None,
        counted=response.columns[0] if response.columns else None,
        weights=weights,
        has_unclear_weights=has_unclear_weights,
        counts=outcomes.counts,
        n_complete=n_complete,
        n_missing=n_input - n_complete,
        n_empty=n_complete - 1 - int(np.count_nonzero(np.diff(used))),
    )
