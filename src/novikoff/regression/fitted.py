"""A regression from a statsmodels model or result: its design, names, weights and family."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from novikoff._base.types import Array
from novikoff.regression.formula_text import without_quoted, words_in
from novikoff.regression.model import Regression, Term, check_width
from novikoff.regression.response import Response
from novikoff.tables.arrays import numeric_matrix
from novikoff.tables.schema import Column, Schema, Table

# By class: the family whose constraints hold, and the link or variance where it is not the usual.
MODELS = {
    "Logit": ("binomial", None),
    "Probit": ("binomial", "Probit"),
    "MNLogit": ("multinomial", None),
    "Poisson": ("poisson", None),
    "NegativeBinomial": ("poisson", "NegativeBinomial"),
    "NegativeBinomialP": ("poisson", "NegativeBinomial"),
}
# By a GLM's family and link. Other links reach the edge of the range at a finite score.
GLM_LINKS = {
    ("binomial", "logit"): ("binomial", None),
    ("binomial", "probit"): ("binomial", "Probit"),
    ("binomial", "cloglog"): ("binomial", "CLogLog"),
    ("binomial", "loglog"): ("binomial", "LogLog"),
    ("binomial", "cauchy"): ("binomial", "Cauchy"),
    ("poisson", "log"): ("poisson", None),
    ("negativebinomial", "log"): ("poisson", "NegativeBinomial"),
}


def statsmodels_model(given: Any) -> Any:
    """The model, if this is one or its result; else None."""
    is_theirs = any(kind.__module__.startswith("statsmodels.") for kind in type(given).__mro__)
    return getattr(given, "model", given) if is_theirs else None


def family_and_link(model: Any) -> tuple[str, str | None]:
    # GEE and the penalised models derive from these, but maximise something else.
    what = next(k.__name__ for k in type(model).__mro__ if k.__module__.startswith("statsmodels."))
    found = MODELS.get(what)
    if what == "GLM":
        family, link = type(model.family).__name__, type(model.family.link).__name__
        what = f"GLM of the {family} family with the {link} link"
        found = GLM_LINKS.get((family.lower(), link.lower()))
    if found is None:
        raise ValueError(
            f"Separation is not defined here for statsmodels' {what}; give a logit, probit, "
            "Poisson, negative binomial or multinomial model."
        )
    return found


def _positions(model: Any) -> tuple[Array, int]:
    """Of the model's rows in the data that it was given, and how many that had."""
    dropped = getattr(model.data, "missing_row_idx", None)
    dropped = [] if dropped is None else list(dropped)
    n_input = len(model.endog) + len(dropped)
    return np.delete(np.arange(n_input), dropped), n_input


def _term_columns(model: Any, names: list[str]) -> dict[str, list[int]]:
    spec = getattr(model.data, "model_spec", None) or getattr(model.data, "design_info", None)
    slices = getattr(spec, "term_name_slices", None) or getattr(spec, "term_slices", None)
    if not slices:
        return {name: [j] for j, name in enumerate(names)}
    return {str(term): list(range(len(names)))[part] for term, part in slices.items()}


def _variables(model: Any, term: str, positions: Array) -> dict[str, Array]:
    """Only a model that was built from a formula still has them."""
    frame: Any = getattr(model.data, "frame", None)
    if not hasattr(frame, "iloc") or len(frame) <= positions[-1]:
        return {}
    return {
        name: frame[name].to_numpy()[positions]
        for name in words_in(without_quoted(term))
        if name in frame
    }


def _response(model: Any, family: str, positions: Array, n_input: int) -> Response:
    values, weights = np.full(n_input, np.nan), np.ones(n_input)
    values[positions] = model.endog
    for kind in ("freq_weights", "var_weights", "n_trials"):
        weights[positions] *= getattr(model, kind, 1)
    name = model.endog_names if isinstance(model.endog_names, str) else None
    if family == "multinomial":
        spelled = getattr(model, "_ynames_map", None) or {k: k for k in range(model.J)}
        order = [str(spelled[k]) for k in range(model.J)]
        return Response(values, name, order, weights, is_coded=True)
    if name is None and len(model.endog_names) == 2:  # statsmodels counts the first as success
        name = str(model.endog_names[0])
    return Response(values, name, None, weights)


def from_statsmodels(model: Any) -> tuple[Regression, Response, int]:
    """Also gives the number of rows in the input. A column of ones stands for the intercept."""
    family, link = family_and_link(model)
    X = numeric_matrix(model.exog).copy()
    names = list(map(str, model.exog_names))[: X.shape[1]]  # a dispersion may be named too
    columns = _term_columns(model, names)
    check_width({term: len(places) for term, places in columns.items()})
    positions, n_input = _positions(model)
    if np.isnan(X).any():
        raise ValueError("The model's design has missing values; build it with missing='drop'.")
    schema = Schema(len(names), (), tuple(map(Column, names)), read={"case_sensitive": True})
    table = Table(X, np.zeros(len(X), np.int32), schema, False, positions)
    terms = {
        term: Term(places, partial(_variables, model, term, positions))
        for term, places in columns.items()
    }
    regression = Regression(table, dict(enumerate(names)), terms, False, np.arange(len(X)))
    offsets = [getattr(model, name, None) for name in ("offset", "exposure")]  # both as logs
    offset = sum((np.asarray(part) for part in offsets if part is not None), np.zeros(len(X)))
    response = _response(model, family, positions, n_input)
    return replace(regression, offset=offset, link=link), response, n_input
