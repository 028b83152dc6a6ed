"""Formulas, through formulaic. A formula is code, so it only ever comes from the caller."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from formulaic.transforms import TRANSFORMS

from novikoff._base.types import Array
from novikoff.regression.model import check_width
from novikoff.regression.terms import cause, is_arithmetic, mentioned


@dataclass(frozen=True)
class Variables:
    frame: pd.DataFrame  # its index gives the rows' positions in the input
    names: list[str]  # of all the columns on offer, of which `frame` has those in use
    n_input: int
    orders: dict[str, list[Any]]  # of the levels, where the input declares one
    version: int  # of the stored formats, whose rules apply
    first_row: int = 0  # what a message calls the first row
    context: Mapping[str, Any] = field(default_factory=dict)  # the caller's own names
    other_types: dict[str, type] = field(default_factory=dict)  # that a file's floats may stand for


@dataclass(frozen=True)
class Evaluated:
    """formulaic's two matrices, for their names, and their values."""

    lhs: Any
    rhs: Any
    left_values: Array
    right_values: Array


def _bounded_levels(data: Any, *args: Any, **settings: Any) -> Any:
    """formulaic's C(), which would make the columns dense before anyone had counted them."""
    check_width({str(getattr(data, "name", None) or "C()"): pd.Series(data).nunique() - 1})
    return TRANSFORMS["C"](data, *args, **settings)


def _offset(values: Any) -> Any:
    """The term is known by its name, and taken out of the design."""
    return values


OWN_FUNCTIONS = {"C": _bounded_levels, "factor": _bounded_levels, "offset": _offset}
RESERVED = {*TRANSFORMS, *OWN_FUNCTIONS}  # a caller's C = 1.0 must not hide the function


def _once(parsed: Any, frame: pd.DataFrame, variables: Variables) -> Evaluated:
    context = {**OWN_FUNCTIONS, **variables.context}
    try:
        with np.errstate(all="ignore"):
            lhs, rhs = parsed.get_model_matrix(frame, context=context, na_action="drop")
        return Evaluated(lhs, rhs, lhs.to_numpy(np.float64), rhs.to_numpy(np.float64))
    except Exception as error:  # the formula's own code can raise anything
        raise ValueError(f"The formula cannot be evaluated ({cause(error)}); correct it.") from None


def _as_given_or_typed(parsed: Any, frame: pd.DataFrame, variables: Variables) -> Evaluated:
    try:
        return _once(parsed, frame, variables)
    except ValueError:
        types = {name: kind for name, kind in variables.other_types.items() if name in frame}
        with suppress(ValueError):
            return _once(parsed, frame.astype(types), variables)
        raise


def _without_wrapping(parsed: Any, frame: pd.DataFrame, variables: Variables) -> Evaluated:
    """Integers name their levels, but arithmetic on them would wrap, so floats give the values."""
    arithmetic = [term for term in (*parsed.lhs, *parsed.rhs) if is_arithmetic(term, frame)]
    integers = [
        name for name in mentioned(arithmetic, list(frame)) if frame[name].dtype.kind in "iu"
    ]
    if not integers or variables.version == 1:
        return _as_given_or_typed(parsed, frame, variables)
    try:
        in_floats = _once(parsed, frame.astype(dict.fromkeys(integers, np.float64)), variables)
    except ValueError:  # as for k & 1
        return _once(parsed, frame, variables)
    with suppress(ValueError):  # as for k ** -1
        named = _once(parsed, frame, variables)
        if named.rhs.shape == in_floats.rhs.shape and named.lhs.shape == in_floats.lhs.shape:
            return Evaluated(named.lhs, named.rhs, in_floats.left_values, in_floats.right_values)
    return in_floats


def evaluate(parsed: Any, frame: pd.DataFrame, variables: Variables) -> Evaluated:
    """On all the rows, as formulaic does, which then drops those whose terms have a gap."""
    if variables.version > 1:
        has_gaps = frame.isna().any(axis=None)
        with suppress(*([ValueError] if has_gaps else [])):
            found = _without_wrapping(parsed, frame, variables)
            if len(found.rhs):
                return found
    # Some functions, such as scale(), make one gap into a whole column of them.
    complete = frame.dropna()
    found = _without_wrapping(parsed, complete, variables) if len(complete) else None  # type: ignore[assignment]
    if found is None or not len(found.rhs):
        raise ValueError("No row is complete in the formula's columns; fill some in.")
    return found
