"""A formula's design for new rows.

The formula is evaluated on the old rows and the new together. That may change what scale() or
poly() gives, or the reference level, but not the span. So the old rows show the way back.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from novikoff.core.rows.block import dense
from novikoff.core.words import listing, quoted
from novikoff.migrations import PRESENT_RULES
from novikoff.regression.families.family import Family
from novikoff.regression.formulas.formula import from_formula
from novikoff.regression.formulas.terms import mentioned, parse
from novikoff.regression.formulas.text import FormulaText
from novikoff.regression.formulas.variables import frame_variables
from novikoff.regression.model import NewDesign, Regression
from novikoff.regression.row_space import NEGLIGIBLE, RowSpace


def _as_pandas(frame: Any) -> pd.DataFrame:
    frame = frame.to_pandas() if hasattr(frame, "to_pandas") else pd.DataFrame(frame)
    return frame.reset_index(drop=True).rename(columns=str)


def _below_the_old(model: Regression, text: FormulaText, old: Any, new: Any) -> pd.DataFrame:
    """Whatever is no predictor is taken from a complete old row."""
    old, new = _as_pandas(old), _as_pandas(new)
    terms = [term for term in parse(text, list(old)).rhs if not str(term).startswith("Surv(")]
    predictors = mentioned(terms, list(old))
    if absent := [name for name in predictors if name not in new]:
        raise ValueError(f"The rows lack {listing(map(quoted, absent))}; give every predictor.")
    for name in predictors:
        if (
            is_numeric_dtype(old[name])
            and not is_numeric_dtype(new[name].infer_objects())
            and new[name].count()
        ):
            raise ValueError(f"Column {quoted(name)} held numbers; convert the new rows' to those.")
    filled = old.iloc[[model.table.position(0)] * len(new)].reset_index(drop=True)
    return pd.concat([old, filled.assign(**new[predictors])], ignore_index=True)


def design_of_frame(
    model: Regression,
    text: FormulaText,
    old: Any,
    context: Mapping[str, Any],
    intercept: bool,
    family: Family,
    new: Any,
) -> NewDesign:
    if isinstance(new, np.ndarray | list):
        raise ValueError("The model has a formula; give the rows as a frame with its columns.")
    frame = _below_the_old(model, text, old, new)
    variables = frame_variables(text, frame, PRESENT_RULES, context)
    both = from_formula(text, variables, np.ones(len(frame)), intercept, family)
    X, offset = np.full((len(frame), len(both.names)), np.nan), np.zeros(len(frame))
    X[both.table.positions] = dense(both.table.X)[:, list(both.names)]
    if both.offset is not None:
        offset[both.table.positions] = both.offset[both.used]
    n_old, wanted = len(_as_pandas(old)), dense(model.table.X)[:, list(model.names)]
    known, fresh = X[model.table.positions], X[n_old:]
    space = RowSpace.of(known, with_constant=True)
    back = space.solve(known, wanted)
    if (
        np.abs(space.scaled(known) @ back - wanted) > NEGLIGIBLE * np.abs(wanted).max(axis=0)
    ).any():
        raise ValueError(
            "A term of the formula changes with the rows, as a spline's knots or a median do; fix "
            "its numbers in the formula, or make it a column first."
        )
    design = np.zeros((len(fresh), model.table.X.shape[1] - len(model.roles)))
    design[:, list(model.names)] = space.scaled(fresh) @ back
    design[space.outside(fresh).any(axis=1)] = np.nan  # as for a new level
    return NewDesign(design, None if model.offset is None else offset[n_old:])
