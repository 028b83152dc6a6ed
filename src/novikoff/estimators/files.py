"""Model files. See docs/models.md."""

from collections.abc import Callable
from typing import Any

from sklearn.utils.validation import check_is_fitted

from novikoff.estimators.archive import FilePath, read_archive, write_archive
from novikoff.estimators.catalogue import ESTIMATORS, estimator_named
from novikoff.estimators.parameters import check_parameters
from novikoff.estimators.saved_state import restore, state_of
from novikoff.estimators.table_model import Scaler, TableModel
from novikoff.tables.schema import Schema

FORMAT = "novikoff-model"


def save(model: Any, path: FilePath) -> None:
    """Write a fitted novikoff estimator to a file, atomically and with no pickle.

    Examples
    --------
    >>> import tempfile, novikoff
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(novikoff.Perceptron().fit([[1], [2]], ["no", "yes"]), f"{folder}/model.nvk")
    ...     load(f"{folder}/model.nvk").predict([[3]]).tolist()
    ['yes']
    """
    estimator = model.estimator if isinstance(model, TableModel) else model
    if type(estimator) not in ESTIMATORS.values():
        raise ValueError(f"save takes a novikoff estimator, not a {type(estimator).__name__}.")
    check_is_fitted(estimator)
    sections = {"parameters": estimator.get_params(deep=False), "state": state_of(estimator)}
    table, version = None, 1  # version 2 changed only how a table is coded
    if isinstance(model, TableModel):
        table = {**model._schema.to_json(), "classes": list(model._schema.classes)}
        version = model._schema.version
        sections["scaler"] = vars(model._scaler) if model._scaler else {}
    name = type(estimator).__name__
    write_archive(path, FORMAT, sections, version=version, estimator=name, table=table)


def _build(document: Any, section: Callable[[str], Any]) -> Any:
    estimator = estimator_named(document["estimator"])(**section("parameters"))
    check_parameters(estimator, estimator._allowed)
    restore(estimator, section("state"))
    if document["table"] is None:
        return estimator
    schema = Schema.from_json(document["table"], estimator.n_features_in_, document["version"])
    scaling = section("scaler")
    if any(values.shape != (schema.n_features,) for values in scaling.values()):
        raise ValueError("its scaling does not fit its columns")
    if not 0 <= estimator.classes_.min() <= estimator.classes_.max() < len(schema.classes):
        raise ValueError("its labels do not fit its classes")
    return TableModel(estimator, schema, Scaler(**scaling) if scaling else None)


def load(path: FilePath) -> Any:
    """Read a model from `save` or `novikoff fit`. Nothing in the file is executed.

    Raises
    ------
    ValueError
        If the file is damaged, or comes from a newer version of the format.
    """
    return read_archive(path, FORMAT, _build)
