"""The work of `fit`: parameters from text, the holdout, and the scores."""

import json
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from novikoff._base.errors import NotSeparable
from novikoff._base.types import Array
from novikoff._base.words import listing, quoted
from novikoff.cli.loading import Loaded
from novikoff.estimators.catalogue import estimator_named
from novikoff.estimators.parameters import check_parameters
from novikoff.estimators.table_model import Scaler, TableModel
from novikoff.report.wording import row_name
from novikoff.rows.block import Block
from novikoff.rows.signed import classes_present
from novikoff.tables.schema import Schema


def _value(text: str) -> Any:
    try:
        words = {"none": "null", "true": "true", "false": "false"}
        return json.loads(words.get(text.lower(), "0" * text.startswith(".") + text))
    except (ValueError, RecursionError):
        return text


def configured(name: str, settings: list[str]) -> Any:
    estimator = estimator_named(name)()
    for setting in settings:
        key, equals, text = setting.partition("=")
        key = key.strip().replace("-", "_")
        if not equals or key not in estimator.get_params():
            known = listing(estimator.get_params(), most=30)
            raise ValueError(
                f"--param takes NAME=VALUE, not {quoted(setting)}; choose from {known}."
            )
        estimator.set_params(**{key: _value(text.strip())})
    check_parameters(estimator, estimator._allowed)
    if getattr(estimator, "kernel", None) == "precomputed":
        raise ValueError("A precomputed kernel works only from Python; choose another.")
    return estimator


def _weigh_by_code(estimator: Any, schema: Schema) -> None:
    if isinstance(weights := getattr(estimator, "class_weight", None), dict):
        by_code = {schema.class_code(label): weight for label, weight in weights.items()}
        if None in by_code or not all(isinstance(w, int | float) for w in by_code.values()):
            raise ValueError(
                f"class_weight maps labels to numbers; they are {listing(schema.class_names)}."
            )
        estimator.class_weight = by_code


def _held_out(codes: Array, share: float) -> Array:
    """That share of each class, at random but repeatably, leaving each at least one row."""
    held, random = np.zeros(len(codes), dtype=bool), np.random.default_rng(0)
    for rows in (np.flatnonzero(codes == code) for code in np.unique(codes) if share):
        held[random.permutation(rows)[: min(round(share * len(rows)), len(rows) - 1)]] = True
    if share and not held.any():
        raise ValueError("--holdout leaves no row to score on; raise it.")
    return held


def _summary(model: TableModel, parts: Iterable[tuple[Block, Array]]) -> dict[str, Any]:
    """`parts` pairs each block with the mask of its rows that were held out."""
    estimator, labels = model.estimator, model._schema.class_names
    totals, right = np.zeros((2, 2), dtype=np.int64)
    for block, held in parts:
        if len(block):
            totals += np.bincount(held, minlength=2)
            right += np.bincount(
                held[estimator.predict(model._matrix(block.X)) == block.codes], minlength=2
            )
    reasons = np.atleast_1d(getattr(estimator, "stop_reason_", [])).tolist()
    positives = [labels[code] for code in estimator.classes_[-len(reasons) :]]
    return {
        "model": type(estimator).__name__,
        "rows": int(totals[0]),
        "features": estimator.n_features_in_,
        "training_accuracy": float(right[0] / totals[0]),
        "holdout_rows": int(totals[1]),
        "holdout_accuracy": float(right[1] / totals[1]) if totals[1] else None,
        "stop_reason": dict(zip(positives, reasons)),
    }


def train(
    estimator: Any, loaded: Loaded, scale: bool, holdout: float
) -> tuple[TableModel, dict[str, Any], list[str]]:
    """The model, a summary for JSON, and the warnings."""
    table, schema = loaded.table, loaded.source.schema
    classes_present(loaded.source)
    _weigh_by_code(estimator, schema)
    held = _held_out(table.codes, holdout)
    whole = Block(table.X, table.codes, range(len(held)))
    training = whole.take(np.flatnonzero(~held)) if held.any() else whole
    scaler = Scaler.of([training.X], getattr(estimator, "fit_intercept", True)) if scale else None
    model = TableModel(estimator, schema, scaler)
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        try:
            estimator.fit(model._matrix(training.X), training.codes)
        except NotSeparable as error:
            rows = listing(row_name(table, int(training.index[k])) for k in error.conflict.rows)
            raise ValueError(
                f"No hard margin exists, since {rows} conflict; give --param C=1."
            ) from None
    lines = [line for warning in heard for line in str(warning.message).split("\n")]
    for code, label in enumerate(schema.class_names):  # the estimator knows classes by their codes
        lead = f"Class '{code}':"
        lines = [
            f"For {quoted(label)}:{t[len(lead) :]}" if t.startswith(lead) else t for t in lines
        ]
    return model, _summary(model, [(whole, held)]), lines
