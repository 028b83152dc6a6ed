"""Limiting models of choice. A multinomial's is a conditional logit on the rivals that remain."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.linalg import block_diag
from statsmodels.discrete.conditional_models import ConditionalLogit

from novikoff.core.types import Array
from novikoff.regression.details import SeparationDetails
from novikoff.regression.estimates.basis import Basis
from novikoff.regression.estimates.limit import (
    Limit,
    by_two_optimisers,
    full_design,
    labelled,
    repeated,
    within,
)
from novikoff.regression.estimates.request import Request
from novikoff.regression.families.contests import Contests

LARGEST_SET = 600  # statsmodels recurses once for each of a set's rows


class _ChoiceLimit(Limit):
    """Its X is less the first row of each set, which changes no likelihood."""

    sets: Array  # numbered in the order of their first rows
    is_chosen: Array

    def _clusters(self) -> Array | None:
        """By set."""
        covariance = self.request.covariance
        if covariance.kind == "nonrobust":
            return None
        if covariance.groups is None:
            return np.arange(self.sets.max() + 1)
        groups = covariance.groups[self.rows]
        by_set = groups[np.unique(self.sets, return_index=True)[1]]
        if groups.ndim > 1 or (by_set[self.sets] != groups).any():
            raise ValueError(
                "Each set must lie in one cluster; name one column that groups the sets."
            )
        return np.asarray(by_set)

    def fit_on(self, X: Any, start: Array | None) -> Any:
        if np.bincount(self.sets).max() > LARGEST_SET:
            raise ValueError(
                f"statsmodels cannot fit sets of over {LARGEST_SET} rows. Large sets bias nothing, "
                "so use the binomial family, with C(set) as a term."
            )
        clusters, offset = self._clusters(), {} if self.offset is None else {"offset": self.offset}
        y = labelled(self.is_chosen.astype(np.float64), X, self.model.response_name)
        model = ConditionalLogit(y, X, groups=self.sets, **offset)
        result = by_two_optimisers(model, start)
        if result is not None and clusters is not None:  # which its fit() does not offer
            at = np.asarray(result.params)
            scores = pd.DataFrame([model.score_grp(k, at) for k in range(len(clusters))])
            moves = scores.groupby(clusters).sum().to_numpy() @ np.asarray(result.cov_params())
            vars(result).get("_results", result).normalized_cov_params = moves.T @ moves
        return result


class ConditionalLimit(_ChoiceLimit):
    def __init__(self, details: SeparationDetails, fates: dict[int, str], request: Request) -> None:
        super().__init__(details, fates, request)
        cone = details.problem.cone
        assert isinstance(cone, Contests)
        rows, self.sets = cone.rows[self.tight], pd.factorize(cone.contests[self.tight])[0]
        self.rows, self.is_chosen = self.model.used[rows], cone.signs[self.tight] > 0

        def design(columns: list[int]) -> Array:
            return within(full_design(details, rows, columns), self.sets)

        self.columns = self.independent_columns(design)
        if self.columns:
            self.X = design(self.columns)
            self.basis = Basis.of(self.X)
            if (refit := self.model.refit) and refit.parameters is not None:
                self.own_scores = within(refit.X[self.rows], self.sets) @ refit.parameters


class RivalsLimit(_ChoiceLimit):
    """Each observation is a set: its own class, and the rivals that tie with it."""

    def __init__(self, details: SeparationDetails, fates: dict[int, str], request: Request) -> None:
        super().__init__(details, fates, request)
        cone, tight = details.problem.cone, np.flatnonzero(self.tight)
        owners, first, n_rivals = np.unique(cone.rows[tight], return_index=True, return_counts=True)
        sets = repeated(self.model, owners)
        self.sets = np.repeat(np.arange(len(sets)), n_rivals[sets] + 1)
        places = np.arange(len(self.sets)) - np.searchsorted(self.sets, self.sets)
        self.rows, self.is_chosen = self.model.used[owners[sets][self.sets]], places == 0
        Z = cone.constraints.matrix(cone.constraints.in_memory().whole.take(tight))
        self.columns = self.independent_columns(lambda columns: Z[:, columns])
        if self.columns:
            against = Z[:, self.columns][first[sets][self.sets] + places - 1]
            self.X = np.where(self.is_chosen[:, None], 0, -against)
            self.basis = Basis.of(self.X)


class MultinomialLimit(Limit):
    """With overlap, the model itself. X and the basis's columns are those of one class."""

    def __init__(self, details: SeparationDetails, fates: dict[int, str], request: Request) -> None:
        super().__init__(details, fates, request)
        problem, self.table_rows = (
            details.problem,
            repeated(self.model, np.arange(len(self.model.used))),
        )
        width = problem.source.n_features + 1
        self.own = [j for j in problem.columns if j < width and fates[j] != "aliased"]
        self.rows, self.columns = self.model.used[self.table_rows], problem.in_every_block(self.own)
        if self.columns:
            self.X = full_design(details, self.table_rows, self.own)
            basis = Basis.of(self.X)
            self.basis = replace(basis, back=block_diag(*[basis.back] * len(problem.cone.blocks)))

    def names(self) -> list[str]:
        problem = self.details.problem
        return [problem.names[j].removeprefix(f"{problem.cone.blocks[0]}: ") for j in self.own]

    def fit_on(self, X: Any, start: Array | None) -> Any:
        schema, codes = self.model.table.schema, self.model.table.codes[self.table_rows]
        y: Any = np.eye(len(schema.classes))[codes]
        if isinstance(X, pd.DataFrame):
            y = pd.DataFrame(y, X.index, schema.class_names)
        keywords = self.request.covariance.keywords(self.rows)
        return by_two_optimisers(sm.MNLogit(y, X), start, **keywords)
