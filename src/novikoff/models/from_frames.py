"""`novikoff.fit`: what the command does, on a frame."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
from sklearn.base import clone

from novikoff.core.schema import Table
from novikoff.core.words import listing
from novikoff.estimators.base import Classifier
from novikoff.estimators.multiclass import MulticlassPerceptron
from novikoff.estimators.training.archive import FilePath
from novikoff.estimators.training.notices import notice_sentence
from novikoff.estimators.training.parameters import check_parameters
from novikoff.models.catalogue import estimator_named
from novikoff.models.files import read_model
from novikoff.models.fitting import NoHardMargin, fit_table
from novikoff.models.options import FitOptions
from novikoff.models.table_model import TableModel
from novikoff.models.update_rows import table_from_frame
from novikoff.models.updating import updatable, update_table
from novikoff.reading.coding.arrays import is_frame
from novikoff.reading.coding.frames import code_labelled_frame, frame_options, refuse_lazy
from novikoff.reading.formats.options import ReadOptions
from novikoff.reading.inputs import source_from_table

Names = str | Iterable[str]


def _names(given: Names) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(map(str, given))


def _learner(model: str | Classifier | None, parameters: dict[str, Any]) -> Classifier:
    if model is None or isinstance(model, str):
        learner = estimator_named(model)() if model else MulticlassPerceptron()
    elif isinstance(model, Classifier):
        learner = clone(model)
    else:
        raise ValueError(f"model takes a novikoff estimator or its name, not {model!r}.")
    check_parameters(learner.set_params(**parameters))
    return learner


def _own_labels(frame: Any, target: str, table: Table) -> Any:
    """Each class as the frame holds it, so that a prediction equals a label."""
    firsts = np.unique(table.codes, return_index=True)[1]
    name = next((name for name in frame.columns if str(name) == table.schema.target), target)
    column = frame[name].to_list()
    labels = [column[table.position(row)] for row in firsts.tolist()]
    is_plain = len({type(label) for label in labels}) == 1 and isinstance(
        labels[0], int | float | str
    )
    return np.array(labels) if is_plain and len(labels) == len(table.schema.classes) else None


def _updated(model: object, frame: Any, reading: ReadOptions, holdout: float) -> TableModel:
    start = updatable(read_model(model) if isinstance(model, str | PathLike) else model)
    table = table_from_frame(frame, reading, start.coding.schema)
    return update_table(start, table, FitOptions(holdout=holdout)).model


def fit(
    frame: Any,
    target: str | None = None,
    *,
    text: Names = (),
    categorical: Names = (),
    features: Names = (),
    ignore: Names = (),
    missing: str = "impute",
    model: str | Classifier | None = None,
    scale: bool = True,
    holdout: float = 0.0,
    update: TableModel | FilePath | None = None,
    **parameters: Any,
) -> TableModel:
    """Train a classifier on a frame, and evaluate and calibrate it on rows that it had not seen.

    Parameters
    ----------
    frame : pandas or polars frame
        The rows, with their labels.
    target : str
        The column of labels. An update needs it only if it is not the model's.
    text : str or list of str, default=()
        Columns to code as n-grams. Those that plainly hold sentences are, in any case.
    categorical : str or list of str, default=()
        Columns to code as levels, though they hold numbers or sentences.
    features : str or list of str, default=()
        The only columns to use. By default, all but the target.
    ignore : str or list of str, default=()
        Columns to leave out, such as identifiers.
    missing : {"impute", "drop", "error"}, default="impute"
        What becomes of a row that lacks a value. One with no label is never trained on.
    model : str or estimator, default=None
        A learner, or its name as `--model` takes it. None is `MulticlassPerceptron`, whose `C` is
        then chosen, unless it is given or the data is large. An estimator is copied as it is.
    scale : bool, default=True
        Whether to standardise the columns.
    holdout : float, default=0.0
        The share of the rows to keep from the model, and to evaluate it on. With 0 the evaluation
        is by folds, and the model then learns from every row.
    update : TableModel or path, default=None
        A model to go on from, which is not changed. The frame may bring new classes, and lack old
        ones. The coding and the scaling stay the model's, and `evaluation_` is of this frame alone.
    **parameters
        For the learner, such as `class_weight="balanced"`.

    Returns
    -------
    TableModel
        A fitted scikit-learn classifier, with `evaluation_`, `predict_proba` and `transform`.

    See Also
    --------
    save : Writes it to a file that `novikoff predict` and `novikoff inspect` take.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> frame = load_iris(as_frame=True).frame
    >>> model = fit(frame, "target")
    >>> model.evaluation_.accuracy > 0.9
    True
    >>> model.predict_proba(frame).shape
    (150, 3)
    """
    refuse_lazy(frame)
    if not is_frame(frame):
        raise ValueError("fit takes a pandas or polars frame; for arrays, use an estimator's fit.")
    if not (isinstance(target, str | int) or (target is None and update is not None)):
        raise ValueError("target names the frame's column of labels; put the labels in the frame.")
    if missing not in ("impute", "drop", "error"):
        raise ValueError(f"missing must be 'impute', 'drop' or 'error', not {missing!r}.")
    if not 0 <= holdout <= 0.9:
        raise ValueError(f"holdout must be a share from 0 to 0.9, not {holdout!r}.")
    reading = replace(
        frame_options(None),
        target=None if target is None else str(target),
        text=_names(text),
        categorical=_names(categorical),
        features=_names(features),
        ignore=_names(ignore),
        missing=missing,
        finds_text=True,
    )
    if update is not None:
        fixed = {"model": model is not None, "scale": not scale, "missing": missing != "impute"}
        if given := [*filter(fixed.get, fixed), *parameters]:
            raise ValueError(
                "An update keeps the model's learner, scaling and treatment of gaps; leave out "
                f"{listing(given)}, or fit a new model on all the rows."
            )
        return _updated(update, frame, reading, holdout)
    assert target is not None
    learner = _learner(model, parameters)
    table = code_labelled_frame(frame, replace(reading, rounds_text=model is None))
    given_parameters = model.get_params() if isinstance(model, Classifier) else parameters
    options = FitOptions(
        bool(scale),
        holdout,
        chooses_C="C" not in given_parameters,
        chooses_epochs="max_iter" not in given_parameters,
    )
    try:
        fitted = fit_table(learner, source_from_table(table), options)
    except NoHardMargin as error:
        rows = [table.position(row) for row in error.positions]
        raise ValueError(f"No hard margin exists, since rows {rows} conflict; give C=1.") from None
    for notice in fitted.notices:
        warnings.warn(notice_sentence(notice, in_terminal=False), stacklevel=2)
    if (labels := _own_labels(frame, target, table)) is not None:
        fitted.model.relabel(labels)
    return fitted.model
