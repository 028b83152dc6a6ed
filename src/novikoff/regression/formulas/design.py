"""A model matrix, put together from blocks of numbers and from factors."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from novikoff.core.schema import Column
from novikoff.core.types import Array, Matrix
from novikoff.regression.formulas.columns import as_integers
from novikoff.regression.model import NO_COLUMN, Factor


def _level_names(values: Array) -> list[str]:
    """The same whether whole numbers came as integers or as floats."""
    if values.dtype.kind == "f":
        return [str(int(value) if value.is_integer() else value) for value in values.tolist()]
    return list(map(str, pd.Index(values)))


def combined_levels(columns: list[pd.Series]) -> tuple[Array, list[str]]:
    """Codes and names for the combinations that occur, in order of their first rows."""
    codes, parts = np.zeros(len(columns[0]), dtype=np.int64), list[tuple[Array, Array]]()
    for column in columns:
        own, values = pd.factorize(column)
        codes = pd.factorize(codes * len(values) + own)[0] if parts else own
        parts.append((own, np.array(_level_names(np.asarray(values)), dtype=object)))
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
    names = list(map("^".join, zip(*(spelled[own[firsts]] for own, spelled in parts))))
    if len(set(names)) < len(names):
        names = [f"{name} ({k + 1})" for k, name in enumerate(names)]
    return codes, names


@dataclass
class Design:
    """Its methods add columns on the right, and return them."""

    n_rows: int
    names: dict[int, str] = field(default_factory=dict)
    columns: list[Column] = field(default_factory=list)
    factors: list[Factor] = field(default_factory=list)
    numbers: dict[int, Array] = field(default_factory=dict)
    width: int = 0

    def _named(self, labels: list[str]) -> list[int]:
        added = list(range(self.width, self.width + len(labels)))
        self.names.update(zip(added, labels))
        self.columns += map(Column, labels)
        self.width += len(labels)
        return added

    def add_numbers(self, labels: list[str], values: Array) -> list[int]:
        added = self._named(labels)
        self.numbers.update(zip(added, values.T))
        return added

    def add_levels(self, term: str, column: pd.Series, has_reference: bool) -> list[int]:
        """With the columns and names that formulaic would give."""
        coded = as_integers(column).astype("category").cat
        levels = list(map(str, coded.categories))
        if has_reference:
            added = self._named([f"{term}[T.{level}]" for level in levels[1:]])
        else:
            added = self._named([f"{term}[{level}]" for level in levels])
        by_level = np.array([NO_COLUMN, *added] if has_reference else added)
        spelled = _level_names(np.asarray(coded.categories))
        self.factors.append(Factor(term, coded.codes.to_numpy(np.intp), spelled, by_level))
        return added

    def add_absorbed(self, name: str, columns: list[pd.Series]) -> list[int]:
        codes, levels = combined_levels(columns)
        added = np.arange(self.width, self.width + len(levels))
        self.columns.append(Column(name, "category", tuple(levels)))
        self.factors.append(Factor(name, codes, levels, added, is_absorbed=True))
        self.width += len(levels)
        return list(added.tolist())

    def matrix(self) -> Matrix:
        if not self.factors:
            return np.column_stack([np.empty((self.n_rows, 0)), *self.numbers.values()])
        from scipy import sparse

        # Every row has the same cells, in the same order, until the zeros go.
        cells: list[tuple[int, Array | int, Array]] = [
            (j, j, values) for j, values in self.numbers.items()
        ]
        for factor in self.factors:
            columns = factor.columns[factor.codes]
            cells.append((factor.columns[-1], np.maximum(columns, 0), columns != NO_COLUMN))
        indices = np.empty((self.n_rows, len(cells)), dtype=np.int32)
        data = np.empty(indices.shape)
        for k, (_, places, values) in enumerate(sorted(cells, key=lambda cell: cell[0])):
            indices[:, k], data[:, k] = places, values
        starts = np.arange(0, data.size + 1, len(cells))
        X = sparse.csr_array((data.ravel(), indices.ravel(), starts), (self.n_rows, self.width))
        X.eliminate_zeros()
        return X
