"""Model files. See docs/models.md."""

import math
from itertools import filterfalse

import numpy as np
from sklearn.utils.validation import check_is_fitted

from novikoff import migrations
from novikoff.estimators.base import Classifier
from novikoff.estimators.sequence import SequencePerceptron
from novikoff.estimators.stored import file_state, restore
from novikoff.estimators.training.archive import Archive, FilePath, read_archive, write_archive
from novikoff.estimators.training.expect import is_storable
from novikoff.estimators.training.parameters import check_parameters
from novikoff.models.catalogue import ESTIMATORS, estimator_named
from novikoff.models.coding import Coding
from novikoff.models.table_model import TableModel

FORMAT = "novikoff-model"


def save(model: Classifier | SequencePerceptron | TableModel, path: FilePath) -> None:
    """Write a fitted model to a file, atomically and with no pickle.

    Parameters
    ----------
    model : estimator or TableModel
        One of novikoff's estimators, fitted, or a model that `load` returned.
    path : str or path-like
        The file to write. An earlier one is replaced only once the new one is whole.

    Raises
    ------
    ValueError
        If the model is not fitted, is of another class, or holds a value that the format has no
        form for, such as a callable kernel.

    See Also
    --------
    load : Reads the file.

    Examples
    --------
    >>> import tempfile, novikoff
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(novikoff.Perceptron().fit([[1], [2]], ["no", "yes"]), f"{folder}/model.nvk")
    ...     load(f"{folder}/model.nvk").predict([[3]]).tolist()
    ['yes']
    """
    if isinstance(model, SequencePerceptron):
        _write_tagger(model, path)
    else:
        _write_classifier(model, path)


def load(path: FilePath) -> Classifier | SequencePerceptron | TableModel:
    """Read a model from `save` or `novikoff fit`. Nothing in the file is executed.

    Parameters
    ----------
    path : str or path-like
        The model file.

    Returns
    -------
    estimator or TableModel
        The estimator that was saved, which predicts the same bits and can resume `partial_fit`.
        A model from `novikoff fit` comes as a `TableModel`, which also codes and scales its input.

    Raises
    ------
    ValueError
        If the file is damaged, or comes from a newer version of the format.

    See Also
    --------
    save : Writes such a file.
    fit : Makes a model from a frame, as the command does from a file.
    """
    return read_archive(path, FORMAT, _build)


def _write_classifier(model: Classifier | TableModel, path: FilePath) -> None:
    estimator = model.estimator if isinstance(model, TableModel) else model
    name = type(estimator).__name__
    if name not in ESTIMATORS.values() or type(estimator) is not estimator_named(name):
        raise ValueError(f"save takes a novikoff estimator, not a {name}.")
    check_is_fitted(estimator)
    for feature in filterfalse(is_storable, getattr(estimator, "feature_names_in_", ())):
        raise ValueError(
            f"A model file cannot hold the feature {feature!r}; name features by text, numbers or "
            "tuples of those."
        )
    parameters = estimator.get_params(deep=False)
    if parameters.get("C") == math.inf:  # JSON has no infinity, and None means the same
        parameters["C"] = None
    sections = {"parameters": parameters, "state": file_state(estimator)}
    table = None
    if isinstance(model, TableModel):
        table, sections["scaler"] = model.coding.stored()
        sections["judgement"] = model.judgement()
    write_archive(path, FORMAT, sections, estimator=name, table=table)


def _write_tagger(tagger: SequencePerceptron, path: FilePath) -> None:
    check_is_fitted(tagger, "classes_")
    if not all(isinstance(tag, str | int | float | np.generic) for tag in tagger.classes_):
        raise ValueError("A model file holds only tags that are text or numbers.")
    sections = {"parameters": tagger.get_params(), "state": file_state(tagger)}
    write_archive(path, FORMAT, sections, estimator=SequencePerceptron.__name__, table=None)


def read_model(path: FilePath) -> Classifier | TableModel:
    stored = read_archive(path, FORMAT, _build)
    if isinstance(stored, SequencePerceptron):
        raise ValueError(f"{path} tags sentences, not rows; open it with novikoff.load in Python.")
    return stored


def _build(archive: Archive) -> Classifier | SequencePerceptron | TableModel:
    document = archive.document
    name, version = document["estimator"], document["version"]
    kind = SequencePerceptron if name == SequencePerceptron.__name__ else estimator_named(name)
    estimator = kind(**archive.section("parameters"))
    check_parameters(estimator)
    restore(estimator, migrations.upgraded_state(archive.section("state"), version))
    if isinstance(estimator, SequencePerceptron) or document["table"] is None:
        return estimator
    table = migrations.upgraded_table(document["table"], version)
    coding = Coding.from_stored(table, archive.section("scaler"), estimator.n_features_in_)
    if not 0 <= estimator.classes_.min() <= estimator.classes_.max() < len(coding.schema.classes):
        raise ValueError("its labels do not fit its classes")
    model = TableModel(estimator, coding)
    if "judgement" in document:
        model.restore_judgement(archive.section("judgement"))
    return model
