"""A logistic regression's model matrix, from a file."""

from dataclasses import replace
from typing import Any

import numpy as np

from novikoff._base.types import Array
from novikoff.tables.coding import code_sheet, dropped_rows
from novikoff.tables.files import DataFile, describe_table
from novikoff.tables.regression import Regression, from_table, with_response
from novikoff.tables.schema import Table, find_name, plain_label
from novikoff.tables.sheet import Sheet, assign_roles


def _spread(values: Array, table: Table, n_input: int) -> Array:
    """A table's values at their positions in the input, with None or NaN between."""
    spread = np.full(n_input, np.nan, dtype=object if values.dtype == object else float)
    spread[slice(None) if table.positions is None else table.positions] = values
    return spread


def _weights(file: DataFile, sheet: Sheet, name: str) -> Array:
    options = replace(file.options, features=(name,), ignore=(), categorical=())
    table = code_sheet(sheet, options, labelled=False)
    if table.schema.n_features != 1 or (table.schema.columns or ())[0].kind != "number":
        raise ValueError(f"Column {name!r} is not numbers; name another with --weights.")
    return _spread(table.X[:, 0], table, len(sheet.frame))


def _typed_frame(table: Table, n_input: int) -> Any:
    """The coded columns as formulaic wants them: numbers, and categories with their levels."""
    import pandas as pd

    columns: dict[str, Any] = {}
    start = 0
    for column in table.schema.columns or ():
        part, start = table.X[:, start : start + column.width], start + column.width
        if column.levels:
            levels = [plain_label(level) for level in column.levels]
            coded = pd.Categorical.from_codes(np.ravel(part.argmax(axis=1)), levels)
            columns[column.name] = coded.remove_unused_categories()
        else:
            columns[column.name] = np.ravel(
                part if isinstance(part, np.ndarray) else part.toarray()
            )
    return pd.DataFrame(
        columns, index=np.arange(n_input) if table.positions is None else table.positions
    )


def read_regression(
    file: DataFile, formula: str | None, weights: str | None, intercept: bool
) -> tuple[Regression, list[str]]:
    """The model, and notes on how the file was read."""
    if formula:
        from novikoff.tables import formula as formulas  # formulaic is slow to import

    row_weights, sheet = None, None
    if file.is_libsvm():
        if formula or weights:
            raise ValueError("A LIBSVM file has no named columns for --formula or --weights.")
        table = file.table()
        n_input = len(table.codes) + table.n_dropped
    else:
        sheet = file.sheet()
        if formula:
            renamed = formulas.respellings(formula, sheet.frame.columns)
            sheet = replace(sheet, frame=sheet.frame.rename(renamed))
        names, options, n_input = sheet.frame.columns, file.options, len(sheet.frame)
        if weights:
            weights = find_name(weights, names)
            row_weights = _weights(file, sheet, weights)
            options = replace(options, ignore=(*options.ignore, weights))
        if formula:
            offered = assign_roles(names, options, labelled=False).features
            used = formulas.formula_columns(formula, offered)
            options = replace(options, features=tuple(used), ignore=())
        table = code_sheet(sheet, options, labelled=not formula)
    if formula:
        frame = _typed_frame(table, n_input)
        model = formulas.from_formula(formula, frame, row_weights, intercept, 1, n_input)
        lines = None if sheet is None or sheet.lines is None else sheet.lines[model.table.positions]
        schema = replace(model.table.schema, read=table.schema.read)
        model = replace(model, table=replace(model.table, lines=lines, schema=schema))
    else:
        codes = _spread(table.codes, table, n_input)
        model = with_response(from_table(table, intercept), codes, row_weights, n_input, None, 1)
        found = np.array(model.table.schema.classes, dtype=np.int32)
        labelled = replace(model.table, codes=found[model.table.codes], schema=table.schema)
        outcomes = [f"{table.schema.target or 'y'} = {name}" for name in table.schema.class_names]
        model = replace(model, table=labelled, outcomes=outcomes)
    left_out = tuple(part for part in table.left_out if not part.endswith("missing values"))
    read = describe_table(
        n_input - model.n_missing, table.schema, left_out + dropped_rows(model.n_missing)
    )
    return model, [read, *table.notes]
