"""The model matrix of a regression, with its terms and factors."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from novikoff.core.rows.block import dense, is_dense
from novikoff.core.schema import Column, Schema, Table, plain_labels
from novikoff.core.types import Array, Matrix
from novikoff.core.words import quoted

if TYPE_CHECKING:
    from novikoff.regression.from_statsmodels.refit import Refit

MOST_COLUMNS = 2000  # outside the factors; each coefficient's sign takes exact linear algebra
MANY_LEVELS = 50  # from which a term of levels is treated as a factor
NO_COLUMN = -1


@dataclass(frozen=True)
class Term:
    columns: list[int]
    variables: Callable[[], dict[str, Array]]  # the input's own values, for the rows described


@dataclass(frozen=True)
class Factor:
    """A term whose levels are groups of rows. Its columns stay sparse."""

    name: str
    codes: Array  # for the rows described
    levels: list[str]
    columns: Array  # by level; `NO_COLUMN` for a reference that the matrix leaves out
    is_absorbed: bool = False  # written after |, so that its coefficients are of no interest


@dataclass(frozen=True)
class AbsentLevel:
    """Text that a formula looks for in a column, and that no row has."""

    expression: str
    wanted: list[str]
    levels: list[str]


@dataclass(frozen=True)
class Origin:
    """What a fit needs of the caller's own data."""

    data: Any  # a frame, for its index and for a column of clusters; or None
    design_of: Callable[[Any], "NewDesign"]  # takes new rows in the form that the data had


class NewDesign(NamedTuple):
    X: Array  # in the columns of the table; NaN in a row that they cannot describe
    offset: Array | None = None


@dataclass(frozen=True)
class Regression:
    """A row of the input with several outcomes is one row of the table for each."""

    table: Table
    names: dict[int, str]  # of the coefficients; a reference level has none
    terms: dict[str, Term]
    intercept: bool
    used: Array  # for each row of the table, its place among the rows that terms describe
    factors: list[Factor] = field(default_factory=list)
    offset: Array | None = None  # for the rows described
    link: str | None = None  # where it is not the family's usual one
    rounded: list[str] = field(default_factory=list)  # the columns that a formula computed
    kept_gaps: list[str] = field(default_factory=list)  # columns whose gaps a formula filled
    absent_levels: list[AbsentLevel] = field(default_factory=list)
    date_units: dict[str, str] = field(default_factory=dict)  # of a formula's columns of dates
    source_schema: Schema | None = None  # of the predictors that a formula drew on, in a file
    refit: "Refit | None" = None  # of a statsmodels model
    row_labels: Array | None = None  # of that model's frame, for the rows described
    stratum_names: Array | None = None  # by code, as the input spells them
    left_side: str | None = None  # as a formula would write the response, if the input has names
    first_row: int = 0  # what a message calls the first row
    origin: Origin | None = None  # of a Python caller's
    # What the response adds:
    described_positions: Array = field(default_factory=lambda: np.empty(0, dtype=np.intp))
    grouped: bool = False  # whether it counts outcomes
    counted: str | None = None  # the name of its first column of counts
    weights: Array | None = None  # for each row of the table, how many observations it is
    counts: Array | None = None  # likewise, a Poisson response
    has_unclear_weights: bool = False  # beside events/trials, where only their zeros are clear
    n_complete: int = 0  # rows of the input
    n_missing: int = 0
    n_empty: int = 0  # rows with no trials or no weight

    @property
    def response_name(self) -> str:
        return self.table.schema.target or "y"

    def labels_of(self, positions: Array) -> Any:
        """By the caller's index, if there is one."""
        data = self.origin.data if self.origin else None
        if hasattr(data, "iloc"):
            return data.index[positions]  # type: ignore[union-attr]
        if self.row_labels is None:
            return positions
        return self.row_labels[np.searchsorted(self.described_positions, positions)]

    @cached_property
    def roles(self) -> dict[str, int]:
        """The table's last columns, which have no coefficient."""
        columns, width = self.table.schema.columns or (), self.table.X.shape[1]
        places = range(width - len(columns), width)
        return {column.role: j for column, j in zip(columns, places) if column.role}

    def role(self, name: str) -> Array | None:
        place = self.roles.get(name)
        return None if place is None else np.ravel(dense(self.table.X[:, [place]]))

    def role_name(self, name: str) -> str:
        return next(c.name for c in self.table.schema.columns or () if c.role == name)

    @property
    def strata(self) -> Array:
        codes = self.role("stratum")
        return np.zeros(len(self.used), dtype=np.int64) if codes is None else codes.astype(np.int64)

    @property
    def has_absorbed(self) -> bool:
        return any(factor.is_absorbed for factor in self.factors)

    @property
    def covariates(self) -> list[int]:
        """The columns with a coefficient that belong to no factor."""
        in_factor = np.zeros(self.table.X.shape[1] + 1, dtype=bool)
        for factor in self.factors:
            in_factor[factor.columns] = True
        return [j for j in self.names if not in_factor[j]]


def design_as_given(X: Any) -> NewDesign:
    return NewDesign(dense(X if hasattr(X, "toarray") else np.asarray(X)))


def distinct_names(names: Iterable[object]) -> list[str]:
    """A name that comes again is numbered: x, x (2)."""
    found: dict[str, None] = {}
    for name in map(str, names):
        numbered, times = name, 1
        while numbered in found:
            times += 1
            numbered = f"{name} ({times})"
        found[numbered] = None
    return list(found)


def with_roles(model: Regression, roles: dict[str, tuple[str, Array]]) -> Regression:
    """Gives the table a last column for each role, from its name and its values."""
    if not roles:
        return model
    table, columns = model.table, model.table.schema.columns or ()
    names = distinct_names([*(c.name for c in columns), *(name for name, _ in roles.values())])
    added = [Column(name, role=role) for name, role in zip(names[len(columns) :], roles)]
    X = np.column_stack([dense(table.X), *(values for _, values in roles.values())])
    binary = np.append(np.broadcast_to(table.binary, table.X.shape[1]), np.zeros(len(roles), bool))
    schema = replace(table.schema, n_features=X.shape[1], columns=(*columns, *added))
    return replace(model, table=replace(table, X=X, schema=schema, binary=binary))


def check_width(widths: dict[str, int], factors_allowed: bool = True) -> None:
    """`widths` gives the columns that each term or variable makes."""
    total = sum(widths.values())
    if total <= MOST_COLUMNS:
        return
    problem = f"The model has {total:,} columns, over the limit of {MOST_COLUMNS:,} for separation"
    widest = max(widths, key=widths.__getitem__)
    if widths[widest] == 1:
        raise ValueError(f"{problem}; use fewer terms, or ask only whether the data is separable.")
    remedy = "absorb it, as in 'y ~ x | a + b^c', or drop it" if factors_allowed else "drop it"
    raise ValueError(f"{problem}, and {quoted(widest)} makes {widths[widest]:,}; {remedy}.")


def level_codes(indicators: Matrix) -> Array:
    """For 0/1 columns with a single 1 in each row."""
    return np.asarray(indicators.argmax(axis=1) if is_dense(indicators) else indicators.indices)


def _variable(X: Matrix, column: Column, indices: list[int]) -> dict[str, Array]:
    part = X[:, indices]
    if column.levels:
        return {column.name: np.array(column.levels)[level_codes(part)]}
    return {column.name: np.ravel(dense(part))}


def from_table(table: Table, intercept: bool) -> Regression:
    """Every column is a term. A category's first level is its reference, as in a formula."""
    schema = table.schema
    if schema.columns is None:
        check_width(dict.fromkeys(map(str, range(schema.n_features)), 1))
    columns = schema.columns or [Column(schema.feature_name(j)) for j in range(schema.n_features)]
    check_width({column.name: column.width for column in columns if column.width < MANY_LEVELS})
    names, terms, factors = dict[int, str](), {}, []
    start, spans_constant = 0, intercept
    for column in columns:
        indices, levels = list(range(start, start + column.width)), plain_labels(column.levels)
        if not levels:
            names[start] = column.name
        elif spans_constant:
            names |= {j: f"{column.name}[T.{level}]" for j, level in zip(indices[1:], levels[1:])}
        else:
            names |= {j: f"{column.name}[{level}]" for j, level in zip(indices, levels)}
            spans_constant = True
        if len(levels) >= MANY_LEVELS:
            codes = level_codes(table.X[:, start : start + column.width])
            factors.append(Factor(column.name, codes, levels, np.array(indices)))
        terms[column.name] = Term(indices, partial(_variable, table.X, column, indices))
        start += column.width
    return Regression(table, names, terms, intercept, np.arange(len(table.codes)), factors)
