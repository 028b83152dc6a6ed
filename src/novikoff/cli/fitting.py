"""The work of `fit`: parameters from text, the holdout, and the scores."""

import json
import re
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from novikoff._base.errors import NotSeparable
from novikoff._base.types import Array
from novikoff._base.words import listing, quoted
from novikoff.cli.loading import Loaded
from novikoff.estimators.catalogue import estimator_named
from novikoff.estimators.parameters import check_parameters
from novikoff.estimators.parted import Checkpoint
from novikoff.estimators.table_model import TableModel
from novikoff.report.names import row_name
from novikoff.rows.block import Block, join
from novikoff.rows.parted import PartedSource
from novikoff.rows.source import MemorySource, Source
from novikoff.rows.tasks import classes_present
from novikoff.solvers.standardising import Scaler, scaler_of_source
from novikoff.tables.schema import Schema

GOLDEN = (5**0.5 - 1) / 2
# The estimators' remedies, as they are spelled in a terminal.
IN_A_TERMINAL = {
    "Scale the columns": "Give --scale",
    "raise max_iter": "raise --param max_iter",
    "novikoff.separability(X, y).hyperplane": "novikoff check",
    "novikoff.separability(X, y)": "novikoff check",
    "see conflict_": "novikoff check names the conflict",
}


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


def _held_out(block: Block, share: float) -> Array:
    """Multiples of the golden ratio spread evenly, so sorted classes each give about that share."""
    return ((block.positions + 1) * GOLDEN) % 1 < share


def _for_training(share: float, block: Block) -> Block:
    return block.take(np.flatnonzero(~_held_out(block, share))) if share else block


def _scaled(scaler: Scaler, block: Block) -> Block:
    return replace(block, X=scaler(block.X))


def _among(present: Array, block: Block) -> Block:
    return replace(block, codes=np.searchsorted(present, block.codes).astype(np.int32))


def _tally(block: Block, model: TableModel, share: float) -> Array:
    """Rows, and rows right; each for training and for the holdout."""
    held = _held_out(block, share)
    right = model.estimator.predict(model._matrix(block.X)) == block.codes if len(block) else held
    return np.array([np.bincount(held, minlength=2), np.bincount(held[right], minlength=2)])


def _summary(model: TableModel, source: Source, share: float) -> dict[str, Any]:
    estimator, labels = model.estimator, model._schema.class_names
    tallies = (
        source.map(_tally, model, share)
        if source.distributed
        else (_tally(b, model, share) for b in source.blocks())
    )
    totals, right = np.sum(list(tallies), axis=0)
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


def _fit_in_memory(estimator: Any, loaded: Loaded, scale: bool, share: float) -> Scaler | None:
    source = loaded.source
    whole = source.whole if isinstance(source, MemorySource) else join(list(source.blocks()))
    block = _for_training(share, whole)
    training = MemorySource(block, source.schema)
    classes_present(training)
    scaler = (
        scaler_of_source(training, getattr(estimator, "fit_intercept", True)) if scale else None
    )
    try:
        estimator.fit(scaler(block.X) if scaler else block.X, block.codes)
    except NotSeparable as error:
        rows = listing(row_name(loaded.locator, int(block.index[k])) for k in error.conflict.rows)
        raise ValueError(
            f"No hard margin exists, since {rows} conflict; give --param C=1."
        ) from None
    return scaler


def _fit_in_blocks(
    estimator: Any, source: PartedSource, scale: bool, share: float, path: Path | None
) -> Scaler | None:
    layout = [look.size for look in source.looks] if estimator.shuffle or source.distributed else 0
    run = json.dumps(
        [hex(source.digest), layout, source.distributed, scale, share, estimator.get_params()]
    )
    source = source.transformed(partial(_for_training, share)) if share else source
    present = np.array(classes_present(source))
    scaler = scaler_of_source(source, estimator.fit_intercept) if scale else None
    source = source.transformed(partial(_scaled, scaler)) if scaler else source
    if len(present) < len(source.schema.classes):
        source = source.transformed(partial(_among, present), tuple(present.tolist()))
    estimator._fit_parted(source, present, checkpoint=path and Checkpoint(path, run))
    return scaler


def _reworded(warning: str, schema: Schema) -> str:
    for phrase, spelling in IN_A_TERMINAL.items():
        warning = warning.replace(phrase, spelling)
    labels = schema.class_names  # the estimator knows the classes by their codes
    return re.sub(r"^Class '(\d+)'", lambda m: f"For {quoted(labels[int(m[1])])}", warning)


def train(
    estimator: Any, loaded: Loaded, scale: bool, holdout: float, checkpoint: Path | None
) -> tuple[TableModel, dict[str, Any], list[str]]:
    """The model, a summary for JSON, and the warnings."""
    source, schema, name = loaded.source, loaded.source.schema, type(estimator).__name__
    _weigh_by_code(estimator, schema)
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always", UserWarning)
        if isinstance(source, PartedSource) and name == "Perceptron":
            scaler = _fit_in_blocks(estimator, source, scale, holdout, checkpoint)
        elif loaded.bounded or checkpoint:
            raise ValueError(
                f"{name} here has no distributed or streamed form, which only the perceptron "
                "on CSV or Parquet has; leave out --memory, --checkpoint and the cluster."
            )
        else:
            scaler = _fit_in_memory(estimator, loaded, scale, holdout)
    model = TableModel(estimator, schema, scaler)
    lines = [line for warning in heard for line in str(warning.message).split("\n")]
    return model, _summary(model, source, holdout), [_reworded(line, schema) for line in lines]
