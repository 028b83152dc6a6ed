"""A regression from a file."""

import re
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from novikoff.checker import label_key
from novikoff.core.schema import Column, Schema, Table
from novikoff.core.types import Array
from novikoff.reading.coding.coding import code_sheet
from novikoff.reading.coding.roles import assign_roles, find_name, roles_like
from novikoff.reading.coding.settling import TooManyClasses
from novikoff.reading.export import file_cells
from novikoff.reading.files import DataFile, code_file_sheet, with_hints
from novikoff.reading.formats.options import ReadOptions
from novikoff.reading.formats.sheet import Sheet, match_name
from novikoff.regression.families.family import Family
from novikoff.regression.families.response import Response, with_response
from novikoff.regression.formulas.text import (
    FormulaText,
    as_term,
    refuse_idle_powers,
    split_formula,
    words_in,
)
from novikoff.regression.model import Regression, from_table


@dataclass(frozen=True)
class Asked:
    """The model that a command's options describe."""

    formula: str | None
    weights: str | None
    intercept: bool
    family: Family
    cluster: str | None = None  # a column that is no predictor, unless it is named as one


def _spread(values: Array, table: Table, n_input: int) -> Array:
    """A table's values at their positions in the input, with NaN between."""
    spread = np.full(n_input, np.nan)
    spread[slice(None) if table.positions is None else table.positions] = values
    return spread


def _numbers(sheet: Sheet, name: str, options: ReadOptions) -> Array | None:
    """A column for every row of the input. None if it is not numbers."""
    options = replace(options, features=(name,), ignore=(), categorical=(), missing="drop")
    table = code_sheet(sheet, options, labelled=False)
    if [column.kind for column in table.schema.columns or ()] != ["number"]:
        return None
    return _spread(table.X[:, 0], table, len(sheet))


def _with_measured_target(sheet: Sheet, options: ReadOptions) -> tuple[Table, Response] | None:
    """For counts, amounts and shares, which have too many values to be read as labels."""
    target = options.target if options.target and not options.labels else sheet.default_target
    if target is None or sheet.matrix is not None:
        return None
    target = find_name(target, sheet.frame.columns)
    if (values := _numbers(sheet, target, options)) is None:
        return None
    others = replace(options, ignore=(*options.ignore, target))
    table = code_sheet(sheet, others, labelled=False, in_declared_order=True)
    unused = tuple(name for name in table.reading.unused_columns if name != target)
    reading = replace(table.reading, target=target, unused_columns=unused)
    return replace(table, reading=reading), Response(values, target, first_row=1)


def _by_columns(
    sheet: Sheet, options: ReadOptions, asked: Asked, weights: Array | None, like: Schema | None
) -> Regression:
    if like is not None and like.classes == asked.family.own_classes:
        if like.columns is not None and sheet.matrix is None:
            # This refuses a certificate whose columns do not fit the file and the options.
            target = sheet.default_target if options.labels else options.target
            roles_like(sheet.heading, replace(options, target=target), like, labelled=True)
        levelled = tuple(column.name for column in like.columns or () if column.kind == "category")
        options = replace(with_hints(options, like), categorical=levelled)
        like = None  # its classes are not the column's own labels
    try:
        table = code_file_sheet(sheet, options, like, in_declared_order=True)
        codes, schema = _spread(table.codes, table, len(sheet)), table.schema
        response = Response(codes, schema.target, list(schema.classes), first_row=1, is_coded=True)
    except TooManyClasses:
        if (measured := _with_measured_target(sheet, options)) is None:
            raise
        table, response = measured
    model = from_table(table, asked.intercept or not asked.family.has_intercept)
    model = replace(model, left_side=response.name and as_term(response.name))
    return with_response(model, replace(response, weights=weights), asked.family, len(sheet))


def _by_formula(
    sheet: Sheet, options: ReadOptions, text: FormulaText, asked: Asked, weights: Array | None
) -> Regression:
    from novikoff.regression.formulas import (
        earlier,  # formulaic is slow to import
        terms,  # formulaic is slow to import
    )
    from novikoff.regression.formulas.columns import in_one_unit, sheet_columns
    from novikoff.regression.formulas.evaluating import Variables
    from novikoff.regression.formulas.formula import from_formula

    offered = assign_roles(sheet.heading, options, labelled=False).features
    offered += [name for name in sheet.index if name and name in words_in(asked.formula or "")]
    used, parsed = terms.formula_columns(text, offered, options.rules), terms.parse(text, offered)
    as_levels = tuple(name for name in options.categorical if match_name(name, used))
    chosen = replace(options, features=tuple(used), ignore=(), categorical=as_levels)
    table = code_sheet(sheet, chosen, labelled=False)  # for its refusals, kinds and notes
    together = terms.used_together([*parsed.lhs, *parsed.rhs], used)
    coded = in_one_unit(sheet, list(table.schema.columns or ()), together)
    columns = sheet_columns(sheet, coded, options)
    if options.rules.has_two_paths:
        columns = earlier.file_columns(columns, [term.strip("`") for term in text.response])
    variables = Variables(columns, offered, len(sheet), options.rules, sheet.first_row)
    model = from_formula(text, variables, weights, asked.intercept, asked.family)
    located = replace(
        model.table,
        lines=None if sheet.lines is None else sheet.lines[model.table.positions],
        schema=replace(model.table.schema, read=table.schema.read, rules=options.rules),
        reading=replace(table.reading, target=model.table.schema.target, n_missing=model.n_missing),
    )
    predictors = {*terms.mentioned(parsed.rhs, used), *text.absorbed_columns}
    as_dummies = terms.level_columns(parsed.rhs, variables.frame())
    shown = [
        column if column.is_one_number or column.name in as_dummies else Column(column.name)
        for column in coded
        if column.name in predictors
    ]
    source_schema = Schema(sum(column.width for column in shown), (), tuple(shown))
    return replace(model, table=located, source_schema=source_schema)


def _formula_sheet(file: DataFile, formula: str, weights: str | None) -> Sheet:
    from novikoff.regression.formulas.terms import respellings

    is_open = re.search(r"(?<![\w)])\.(?!\w)", formula)  # a lone dot stands for all the others
    named = () if is_open else (*words_in(formula), *re.findall(r"[\w.]+", formula), weights or "")
    target = None
    if file.label_file:
        left_side = formula.partition("~")[0]
        target = next(reversed(words_in(left_side)), None)
    expected = tuple(word for word in words_in(formula) if not word.isdigit())
    sheet = file.sheet(replace(file.options, features=named, target=target, expected=expected))
    if sheet.matrix is not None:
        return sheet
    return sheet.renamed(respellings(split_formula(formula), sheet.frame.columns))


def read_regression(file: DataFile, asked: Asked, like: Schema | None = None) -> Regression:
    """`like` is the coding that a certificate records. A formula needs none."""
    options, formula = file.options, asked.formula
    sheet = _formula_sheet(file, formula, asked.weights) if formula else file.sheet(like=like)
    if sheet.matrix is not None and (formula or asked.weights):
        raise ValueError("A LIBSVM file has no named columns for --formula or --weights.")
    weights, name = None, None
    if asked.weights:
        name = find_name(asked.weights, sheet.frame.columns)
        if (weights := _numbers(sheet, name, options)) is None:
            raise ValueError(f"Column {name!r} is not numbers; name another with --weights.")
        if name not in words_in(formula or ""):
            sheet = replace(sheet, frame=sheet.frame.drop(name))
    named = [*words_in(formula or ""), *options.features]
    cluster = asked.cluster and match_name(asked.cluster, sheet.frame.columns)
    if cluster and not match_name(cluster, named):
        options = replace(options, ignore=(*options.ignore, cluster))
    if not formula:
        return _by_columns(sheet, options, asked, weights, like)
    text = split_formula(formula, name)
    if like is None:
        refuse_idle_powers(text.right_side)
    return _by_formula(sheet, options, text, asked, weights)


def read_clusters(file: DataFile, name: str) -> Array:
    """A label for every row of the input, or None. Spellings of one label are one cluster."""
    cells, options = file_cells(file), file.options
    column = cells[find_name(name, cells.columns)]
    texts = column.cast(pl.String).str.strip_chars().to_list()
    keys = {
        text: text if options.case_sensitive else label_key(text)
        for text in set(texts) - {None, *options.markers}
    }
    return np.array([keys.get(text) for text in texts], dtype=object)
