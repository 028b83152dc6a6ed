"""What it takes to fit a caller's statsmodels model again, with its own kind of covariance."""

from copy import copy, deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from novikoff.core.types import Array
from novikoff.regression.from_statsmodels.known_models import class_name, fit_method

BY_ROW = ("hc0", "hc1", "hc2", "hc3")
BY_CLUSTER = ("cluster", "cluster-crv3", "cluster-jk")


@dataclass(frozen=True)
class Covariance:
    """How standard errors are worked out, in the words of statsmodels' fit()."""

    kind: str = "nonrobust"
    settings: tuple[tuple[str, Any], ...] = ()
    groups: Array | None = None  # by row of the model
    scale: str | float | None = None
    use_t: bool = False
    unknown: str | None = None  # what it is, if it cannot be reproduced

    @property
    def is_plain(self) -> bool:
        return self.kind == "nonrobust" and self.scale is None

    def keywords(self, rows: Array) -> dict[str, Any]:
        groups = {} if self.groups is None else {"groups": self.groups[rows]}
        settings = {**dict(self.settings), **groups}
        return {"cov_type": self.kind, "cov_kwds": settings, "use_t": self.use_t}


def _scale(result: Any) -> str | float | None:
    """From its value, since the model remembers only how its latest fit was scaled."""
    if result.scale == 1:
        return None
    model = copy(result.model)
    for kind in ("x2", "dev"):
        model.scaletype = kind
        if np.isclose(model.estimate_scale(np.asarray(result.mu)), result.scale, 1e-5, 0):
            return kind
    return float(result.scale)


def _group_codes(groups: Any) -> Array:
    columns = np.asarray(groups).reshape(len(groups), -1).T
    return np.column_stack([pd.factorize(c, use_na_sentinel=False)[0] for c in columns]).squeeze()


def covariance_of(result: Any, link: str | None) -> Covariance:
    if class_name(result.model) == "PHReg" and result.groups is not None:
        return Covariance("cluster", groups=_group_codes(result.groups))
    if class_name(result.model) in ("PHReg", "ConditionalLogit"):
        return Covariance()
    kind, is_glm = result.cov_type, class_name(result.model) == "GLM"
    if kind.lower() not in ("nonrobust", *BY_ROW, *BY_CLUSTER):
        return Covariance(kind, unknown=f"cov_type={kind!r}")
    if kind == "nonrobust" and hasattr(result, "cov_params_default"):
        return Covariance(unknown="a covariance that was set by hand")
    if is_glm and link and fit_method(result) != "irls":
        # The observed and the expected information then differ, and the result names neither.
        return Covariance(kind, unknown=f"a {link} GLM that was not fitted by IRLS")
    known = ("use_correction", "scaling_factor")
    settings = tuple((name, result.cov_kwds[name]) for name in known if name in result.cov_kwds)
    groups = _group_codes(result.cov_kwds["groups"]) if kind.lower() in BY_CLUSTER else None
    return Covariance(
        kind, settings, groups, _scale(result) if is_glm else None, bool(result.use_t)
    )


def _converged_parameters(result: Any, width: int) -> Array | None:
    ending = getattr(result, "mle_retvals", None) or {
        "converged": getattr(result, "converged", True)
    }
    parameters = np.array(result.params, dtype=np.float64)
    is_usable = parameters.shape == (width,) and np.isfinite(parameters).all()
    return parameters if is_usable and ending.get("converged") else None


@dataclass(frozen=True)
class Refit:
    """A copy of all that the model's likelihood needs. Arrays go by its rows."""

    model_class: Any
    family: Any  # of a GLM
    X: Array
    y: Array
    by_row: dict[str, Array]  # the offset, and a GLM's weights
    covariance: Covariance
    parameters: Array | None  # of the caller's own fit, if that converged
    ties: str | None  # of a Cox model

    @classmethod
    def of(cls, model: Any, result: Any, X: Array, offset: Array, link: str | None) -> "Refit":
        """`result` may be None."""
        covariance = Covariance() if result is None else covariance_of(result, link)
        parameters = None if result is None else _converged_parameters(result, X.shape[1])
        y, by_row, family = np.array(model.endog, np.float64), {"offset": offset}, None
        if class_name(model) == "GLM":
            family = deepcopy(model.family)
            family.n = 1  # a binomial remembers the trials, by row, of its last pair of columns
            if np.any(model.n_trials != 1):
                y = np.c_[y, 1 - y] * np.reshape(model.n_trials, (-1, 1))
            for name in ("freq_weights", "var_weights"):
                by_row[name] = np.array(getattr(model, name))
        ties = getattr(model, "ties", None)
        return cls(type(model), family, X, y, by_row, covariance, parameters, ties)

    def on_rows(self, y: Any, X: Any, rows: Array) -> Any:
        """The model. y and X hold those rows, and X may be in any basis."""
        by_row = {name: values[rows] for name, values in self.by_row.items()}
        family = {} if self.family is None else {"family": deepcopy(self.family)}
        return self.model_class(y, X, **family, **by_row)
