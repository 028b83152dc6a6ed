"""An object's state: the plain values, by name, that a model file or a pickle holds of it.

The names are part of the format. Neither kind of file names a module, so code is free to move.
"""

# ruff: noqa: SLF001 (the functions here are the only callers of the private methods of `Stored`)

import copyreg
from importlib import import_module
from typing import Any, ClassVar, SupportsIndex, TypeAlias

import numpy as np
from scipy import sparse

import novikoff
from novikoff import migrations
from novikoff.core.rows.block import is_dense
from novikoff.estimators.training.archive import VERSION
from novikoff.separable.prove.conflict import (
    Conflict,
    PendingConflict,
    conflict_from_state,
    conflict_state,
)

State: TypeAlias = dict[str, Any]

PICKLED = "_novikoff_state"  # where a pickle has the version and the state
# The modules of the stored classes that `novikoff` does not export.
UNEXPORTED = {
    "TableModel": "novikoff.models.table_model",
    "RiverClassifier": "novikoff.estimators.river_adapter",
}


class Stored:
    """By default the state is every attribute that ends in an underscore."""

    _stored: ClassVar[tuple[str, ...]] = ()  # or else these, which a model file must then have
    _rebuilt: ClassVar[tuple[str, ...]] = ()  # attributes that `_set_state` makes from the state
    _mostly_zero: ClassVar[tuple[str, ...]] = ()  # matrices of the state that a file keeps sparse

    def _stored_attributes(self) -> list[str]:
        if self._stored:
            return [name for name in self._stored if name in vars(self)]
        return [name for name in vars(self) if name.endswith("_") and not name.startswith("_")]

    def _state(self) -> State:
        """Attributes lose their outer underscores. There may be none yet."""
        return {name.strip("_"): vars(self)[name] for name in self._stored_attributes()}

    def _set_state(self, state: State) -> None:
        """Undo `_state`, on an object that has its parameters."""
        for name in self._stored or [f"{key}_" for key in state]:
            if name.strip("_") in state:
                vars(self)[name] = state[name.strip("_")]

    def _check_state(self, state: State) -> None:
        """Refuse a model file's state if it is not whole, or not safe to use."""
        for name in self._stored:
            if name.strip("_") not in state:
                raise ValueError(f"it has no {name.strip('_')}")

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        name = type(self).__name__
        if _class_named(name) is not type(self):  # a user's subclass goes by its own name
            return super().__reduce_ex__(protocol)
        return unpickle, (name,), self.__getstate__()

    def __getstate__(self) -> dict[str, Any]:
        """The state, beside the parameters and whatever else a user has set."""
        state = self._state()
        covered = {*self._stored_attributes(), *self._rebuilt}
        others = {name: value for name, value in vars(self).items() if name not in covered}
        return others | {PICKLED: (VERSION, state)}

    def __setstate__(self, pickled: dict[str, Any]) -> None:
        attributes = dict(pickled)
        if PICKLED in attributes:
            version, state = attributes.pop(PICKLED)
            _check_version(version)
            state = migrations.upgraded_state(state, version)
        else:
            attributes, state = migrations.upgraded_pickle(attributes)
        vars(self).update(attributes)
        self._set_state(state)


# Model files


def file_state(model: Stored) -> State:
    state = model._state()
    for name in model._mostly_zero:
        if is_dense(state[name]) and np.count_nonzero(state[name]) < state[name].size / 2:
            state[name] = sparse.csr_array(state[name])
    return state


def restore(model: Stored, state: State) -> None:
    """Make a new estimator the fitted one that `file_state` saw, unless the state is damaged."""
    for name in model._mostly_zero:
        if not is_dense(state[name]):
            state[name] = state[name].toarray()
    model._check_state(state)
    model._set_state(state)


# Pickles


def _class_named(name: str) -> Any:
    home = import_module(UNEXPORTED[name]) if name in UNEXPORTED else novikoff
    return getattr(home, name, None)


def _check_version(version: int) -> None:
    if version > VERSION:
        raise ValueError(
            f"The pickle has format version {version}, and this novikoff reads up to {VERSION}; "
            "upgrade novikoff."
        )


def unpickle(name: str, version: int = VERSION, state: State | None = None) -> Any:
    """Make the object that a pickle names. It is for `pickle` to call; use `pickle.load`.

    Parameters
    ----------
    name : str
        The object's class.
    version : int, default=the present one
        The format of `state`.
    state : dict, default=None
        A conflict's rows and weights. Other objects get their state afterwards.

    Returns
    -------
    object
        A conflict, or a blank instance of the class.
    """
    _check_version(version)
    if name == "Conflict" and state is not None:
        return conflict_from_state(state)
    kind = _class_named(name)
    if kind is None:
        raise ValueError(f"The pickle holds a {name}, which this novikoff lacks; upgrade novikoff.")
    return kind.__new__(kind)


unpickle.__module__ = "novikoff"  # the one name that pickles hold


def _reduce_conflict(conflict: Conflict) -> Any:
    return unpickle, ("Conflict", VERSION, conflict_state(conflict))


copyreg.pickle(Conflict, _reduce_conflict)
copyreg.pickle(PendingConflict, _reduce_conflict)
