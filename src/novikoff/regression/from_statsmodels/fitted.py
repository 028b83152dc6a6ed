"""A regression from a statsmodels model or result: its design, names, weights and family."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from novikoff.core.schema import Column, Schema, Table, plain_labels
from novikoff.core.types import Array
from novikoff.core.words import quoted
from novikoff.reading.coding.arrays import numeric_matrix
from novikoff.regression.families.response import Response
from novikoff.regression.formulas.text import without_quoted, words_in
from novikoff.regression.from_statsmodels.known_models import (
    check_result,
    class_name,
    family_and_link,
    statsmodels_model,
)
from novikoff.regression.model import (
    NewDesign,
    Origin,
    Regression,
    Term,
    check_width,
    design_as_given,
    distinct_names,
    with_roles,
)


def _positions(model: Any) -> tuple[Array, int]:
    """Of the model's rows in the data that it was given, and how many that had."""
    dropped = getattr(model.data, "missing_row_idx", None)
    dropped = [] if dropped is None else list(dropped)
    n_input = len(model.endog) + len(dropped)
    return np.delete(np.arange(n_input), dropped), n_input


def _spec(model: Any) -> Any:
    return getattr(model.data, "model_spec", None) or getattr(model.data, "design_info", None)


def _term_columns(model: Any, names: list[str]) -> dict[str, list[int]]:
    spec = _spec(model)
    slices = getattr(spec, "term_name_slices", None) or getattr(spec, "term_slices", None)
    if not slices:
        return {name: [j] for j, name in enumerate(names)}
    own = list(spec.column_names)  # some models drop the formula's intercept
    places = {name: j for j, name in enumerate(model.exog_names[: len(names)])}
    if len(own) == len(names):
        return {str(term): list(range(len(names)))[part] for term, part in slices.items()}
    terms = {str(t): [places[n] for n in own[part] if n in places] for t, part in slices.items()}
    return {term: columns for term, columns in terms.items() if columns}


def _design_of(spec: Any, names: list[str], new: Any) -> NewDesign:
    """As statsmodels makes it, by patsy or by formulaic."""
    import pandas as pd

    if spec is None or isinstance(new, np.ndarray | list):
        has_names = isinstance(new, pd.DataFrame) and set(names) <= set(new.columns)
        return design_as_given(new[names] if has_names else new)
    frame = pd.DataFrame(new).reset_index(drop=True)
    if hasattr(spec, "get_model_matrix"):
        X = spec.get_model_matrix(frame)
    else:
        import patsy

        X = patsy.dmatrix(spec, frame, return_type="dataframe")
    return design_as_given(pd.DataFrame(X)[names].reindex(frame.index))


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


def _check_endog(model: Any, family: str, positions: Array) -> None:
    """statsmodels takes the numbers as they are, and then maximises no likelihood of ours."""
    if family == "multinomial":
        wrong = ~np.isclose(np.sum(model.wendog, axis=1), 1)
        wanted = "shares that sum to 1; for counts, give X and y with family='multinomial'"
    elif class_name(model) == "Probit":
        wrong = ~np.isin(model.endog, (0, 1))
        wanted = "0 or 1; for shares, use a GLM with the probit link"
    else:
        wrong = (family == "binomial") & ((model.endog < 0) | (model.endog > 1))
        wanted = "between 0 and 1; statsmodels does not recode it, so make it 0 or 1"
    if wrong.any():
        raise ValueError(
            f"The model's response in row {positions[wrong.argmax()]} is not {wanted}."
        )


def _classes(model: Any, positions: Array, n_input: int) -> Response:
    """The likelihood uses `wendog`, which may hold shares. `endog` has only the largest."""
    shares = np.full((n_input, model.J), np.nan)
    shares[positions] = model.wendog
    spelled = getattr(model, "_ynames_map", None) or {k: k for k in range(model.J)}
    order = [str(spelled[k]) for k in range(model.J)]
    if not (occurs := shares[positions].any(axis=0)).all():
        raise ValueError(
            f"No row is of the model's class {quoted(order[occurs.argmin()])}, so its fit is not "
            "finite; remove that class from the response."
        )
    name = model.endog_names if isinstance(model.endog_names, str) else None
    if not np.isin(shares[positions], (0, 1)).all():
        return Response(shares, name, columns=order, are_shares=True)
    return Response(shares @ np.arange(model.J), name, order, is_coded=True)


def _outcomes(model: Any, positions: Array, n_input: int) -> Response:
    values, weights = np.full(n_input, np.nan), np.ones(n_input)
    values[positions] = model.endog
    for kind in ("freq_weights", "var_weights", "n_trials"):
        weights[positions] *= getattr(model, kind, 1)
    names = model.endog_names  # of two, statsmodels counts the first as success
    return Response(values, names if isinstance(names, str) else str(names[0]), None, weights)


def _roles(model: Any, family: str) -> dict[str, tuple[str, Array]]:
    import pandas as pd

    roles, strata = {}, model.groups if family == "conditional" else getattr(model, "strata", None)
    if strata is not None:
        roles["stratum"] = (
            "groups" if family == "conditional" else "strata",
            pd.factorize(np.asarray(strata))[0],
        )
    if family == "cox" and model.entry is not None:
        # PHReg takes a row to be at risk at its very entry. Halfway to the time before says so.
        times = np.unique(np.r_[model.entry, model.endog, model.entry.min() - 1])
        before = times[np.searchsorted(times, model.entry) - 1]
        roles["start"] = (
            "entry",
            np.minimum((before + model.entry) / 2, np.nextafter(model.entry, -np.inf)),
        )
    if family == "cox":
        roles["stop"] = str(model.endog_names), np.array(model.endog, dtype=np.float64)
    return roles


def _ranked(model: Any, family: str, positions: Array, n_input: int) -> Response:
    values = np.full(n_input, np.nan)
    if family == "cox":
        if not np.isin(model.status, (0, 1)).all():
            raise ValueError("PHReg takes only a status of 1 as an event; make it 0 or 1.")
        values[positions] = model.status
        return Response(values, "status")
    values[positions] = model.endog
    order = plain_labels(list(model.labels))
    return Response(values, str(model.endog_names), order, is_coded=True, is_ordered=True)


def _row_labels(model: Any, positions: Array) -> Array | None:
    """The frame's own, unless they are the positions. Of a subset, only they tell the rows."""
    labels = model.data.row_labels
    return None if labels is None or np.array_equal(labels, positions) else np.asarray(labels)


def from_statsmodels(given: Any) -> tuple[Regression, Response, int]:
    """Also gives the number of rows in the input. A column of ones stands for the intercept."""
    from novikoff.regression.from_statsmodels.refit import Refit  # which needs pandas

    model = statsmodels_model(given)
    family, link = family_and_link(model)
    if model.exog is None:
        raise ValueError("The model has no design, as after remove_data(); build it again.")
    if given is not model:
        check_result(given)
    X = numeric_matrix(model.exog).copy()
    names = distinct_names(model.exog_names[: X.shape[1]])  # a dispersion may be named too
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
    _check_endog(model, family, positions)
    regression = replace(
        regression, offset=offset, link=link, row_labels=_row_labels(model, positions)
    )
    frame: Any = getattr(model.data, "frame", None)
    origin = Origin(
        frame.copy(deep=False) if hasattr(frame, "iloc") and len(frame) == n_input else None,
        partial(_design_of, _spec(model), list(model.exog_names[: len(names)])),
    )
    refit = Refit.of(model, None if given is model else given, np.asarray(X), offset, link)
    if family == "cox" and model.strata is not None:
        regression = replace(regression, stratum_names=np.array(list(dict.fromkeys(model.strata))))
    regression = with_roles(replace(regression, refit=refit, origin=origin), _roles(model, family))
    if family == "multinomial":
        return regression, _classes(model, positions, n_input), n_input
    if family in ("cox", "ordinal"):
        return regression, _ranked(model, family, positions, n_input), n_input
    return regression, _outcomes(model, positions, n_input), n_input
