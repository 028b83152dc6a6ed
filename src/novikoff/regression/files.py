"""A regression from a file."""

import re
from dataclasses import replace

import numpy as np

from novikoff._base.types import Array
from novikoff.formats.options import ReadOptions
from novikoff.formats.sheet import Sheet
from novikoff.regression.model import Regression, Response, from_table, with_response
from novikoff.tables.coding import code_sheet
from novikoff.tables.files import DataFile, code_file_sheet
from novikoff.tables.roles import assign_roles, find_name
from novikoff.tables.schema import Schema, Table


def _spread(values: Array, table: Table, n_input: int) -> Array:
    """A table's values at their positions in the input, with NaN between."""
    spread = np.full(n_input, np.nan)
    spread[slice(None) if table.positions is None else table.positions] = values
    return spread


def _weights(sheet: Sheet, name: str, options: ReadOptions) -> Array:
    options = replace(options, features=(name,), ignore=(), categorical=(), missing="drop")
    table = code_sheet(sheet, options, labelled=False)
    if [column.kind for column in table.schema.columns or ()] != ["number"]:
        raise ValueError(f"Column {name!r} is not numbers; name another with --weights.")
    return _spread(table.X[:, 0], table, len(sheet))


def _by_columns(
    sheet: Sheet, options: ReadOptions, weights: Array | None, intercept: bool, like: Schema | None
) -> Regression:
    table = code_file_sheet(sheet, options, like, in_declared_order=True)
    response = Response(_spread(table.codes, table, len(sheet)), weights=weights, first_row=1)
    model = with_response(from_table(table, intercept), response, len(sheet))
    # The response was given as codes, of which some may have no row left.
    codes = np.array(model.table.schema.classes, dtype=np.int32)[model.table.codes]
    return replace(model, table=replace(model.table, codes=codes, schema=table.schema))


def _by_formula(
    sheet: Sheet, options: ReadOptions, formula: str, weights: Array | None, intercept: bool
) -> Regression:
    from novikoff.regression import formula as formulas  # formulaic is slow to import
    from novikoff.regression.variables import table_variables

    offered = assign_roles(sheet.heading, options, labelled=False).features
    offered += [name for name in sheet.index if name and name in _words(formula)]
    used = formulas.formula_columns(formula, offered)
    options = replace(options, features=tuple(used), ignore=())
    table = code_sheet(sheet, options, labelled=False, in_declared_order=True)
    model = formulas.from_formula(formula, table_variables(table, sheet), weights, intercept)
    located = replace(
        model.table,
        lines=None if sheet.lines is None else sheet.lines[model.table.positions],
        schema=replace(model.table.schema, read=table.schema.read, version=options.version),
        reading=replace(table.reading, target=model.table.schema.target, n_missing=model.n_missing),
    )
    return replace(model, table=located, source_schema=table.schema)


def _words(formula: str) -> list[str]:
    """Whatever may be a column's name."""
    return re.findall(r"\w+", formula) + [
        text for _, text in re.findall(r"([`'\"])(.+?)\1", formula)
    ]


def _formula_sheet(file: DataFile, formula: str, weights: str | None) -> Sheet:
    from novikoff.regression.formula import respellings

    is_open = re.search(r"(?<![\w)])\.(?!\w)", formula)  # a lone dot stands for all the others
    named = () if is_open else (*_words(formula), weights or "")
    target = None
    if file.label_file:
        left_side = formula.partition("~")[0]
        target = next(reversed(_words(left_side)), None)
    expected = tuple(word for word in _words(formula) if not word.isdigit())
    sheet = file.sheet(replace(file.options, features=named, target=target, expected=expected))
    return (
        sheet
        if sheet.matrix is not None
        else sheet.renamed(respellings(formula, sheet.frame.columns))
    )


def read_regression(
    file: DataFile,
    formula: str | None,
    weights: str | None,
    intercept: bool,
    like: Schema | None = None,
) -> Regression:
    """`like` is the coding that a certificate records. A formula needs none."""
    options = file.options
    sheet = _formula_sheet(file, formula, weights) if formula else file.sheet(like=like)
    if sheet.matrix is not None and (formula or weights):
        raise ValueError("A LIBSVM file has no named columns for --formula or --weights.")
    row_weights = None
    if weights:
        weights = find_name(weights, sheet.frame.columns)
        row_weights = _weights(sheet, weights, options)
        sheet = replace(sheet, frame=sheet.frame.drop(weights))
    if formula:
        return _by_formula(sheet, options, formula, row_weights, intercept)
    return _by_columns(sheet, options, row_weights, intercept, like)
