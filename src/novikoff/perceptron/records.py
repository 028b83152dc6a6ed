"""The records in which the compiled loops keep their settings and their state."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from novikoff.core.compiled.primitives import Operand
from novikoff.core.types import Array

Record: TypeAlias = Any  # one entry of an array of such a dtype; loops read fields as attributes

RULE = np.dtype(
    [
        ("eta", "f8"),
        ("margin", "f8"),
        ("constant", "f8"),  # the value appended to each row; 0 without an intercept
        ("inverse", "?"),  # the k-th update takes the step eta / k
        ("average", "?"),
        ("stop_when_clean", "?"),
        ("tol", "f8"),
    ],
    align=True,
)
MODEL = np.dtype(
    [
        ("intercept", "f8"),
        ("lagged_intercept", "f8"),
        ("positive", "i8"),  # the class code on the positive side
        ("positive_weight", "f8"),
        ("negative_weight", "f8"),
        ("updates", "i8"),
        ("seen", "i8"),  # rows presented so far
        ("epochs", "i8"),
        ("mistakes", "i8"),  # in this epoch
        ("loss", "f8"),  # in this epoch
        ("last_mistakes", "i8"),
        ("last_loss", "f8"),
        ("best_loss", "f8"),
        ("stalls", "i8"),  # epochs in a row without improvement
        ("patience", "i8"),  # how many are a cause to stop; 0 if the loss is not tracked
    ],
    align=True,
)
CURSOR = np.dtype(
    [
        ("offset", "i8"),  # within the epoch
        ("reach", "f8"),  # the largest Σ|x| so far
        ("measured", "?"),  # whether `reach` covers every row
        ("fault", "i8"),  # 1 + the row at which a number was not finite
        ("screened", "?"),
        ("reads", "i8"),  # since the screen was built
        ("built", "i8"),  # the epoch in which it was, or before which it may not be
    ],
    align=True,
)


class LabelledRows(NamedTuple):
    X: Operand
    codes: Array  # the class of each row
    weights: Array  # empty for ones


class Learners(NamedTuple):
    """Models that share a pass over the rows."""

    rules: Array  # one RULE
    models: Array  # of MODEL
    active: Array  # the indices of those that take part
    W: Array
    lagged: Array
    ceilings: Array  # ceilings[m] ≥ max |W[m]|, which the loops keep true
