"""fixest's i(): a 0/1 column for each level, perhaps times another variable."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from novikoff.regression.formulas.columns import as_integers
from novikoff.regression.formulas.operators import Unclear
from novikoff.regression.model import check_width


def _by_level(values: Any, left_out: Any) -> dict[str, pd.Series]:
    column = as_integers(pd.Series(getattr(values, "__wrapped__", values)))
    levels = column.astype("category").cat.remove_unused_categories().cat.categories.tolist()
    check_width({f"i({column.name})": len(levels) - 1})
    wanted = [] if left_out is None else np.ravel(left_out).tolist()
    if absent := [level for level in wanted if level not in levels]:
        raise Unclear(
            f"In i({column.name}), no row has {absent[0]!r}; give ref= one of its levels."
        )
    return {
        str(level): (column == level).fillna(False).astype(np.float64).where(column.notna())
        for level in levels
        if level not in wanted
    }


def indicators(
    as_levels: Callable[[Any], Any], factor: Any, var: Any = None, ref: Any = None, ref2: Any = None
) -> Any:
    """Alone and with no `ref`, it is C(). Beside `var`, every level but `ref` has a column."""
    if var is None and ref is None:
        return as_levels(factor)
    columns = _by_level(factor, ref)
    if var is None:
        return columns
    if type(var) is pd.Series and var.dtype.kind in "iufb":
        return {level: column * var.astype(np.float64) for level, column in columns.items()}
    others = _by_level(var, ref2)
    check_width({"i()": len(columns) * len(others)})
    return {f"{a}:{b}": columns[a] * others[b] for a in columns for b in others}
