"""Each stored value of each estimator is damaged in turn: `load` refuses it, or it does no harm."""

import copy

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from support import IRIS

import novikoff as nv
from novikoff.estimators.sequence import SequencePerceptron
from novikoff.estimators.stored import file_state, restore
from novikoff.estimators.training.archive import SIGNS_OF_DAMAGE, write_archive
from novikoff.estimators.training.parameters import check_parameters
from novikoff.models.catalogue import ESTIMATORS, estimator_named
from novikoff.models.files import FORMAT

pytestmark = pytest.mark.filterwarnings("ignore")

FRAME = pd.read_csv(IRIS)[::10]
X, SPECIES = FRAME.drop(columns="species"), FRAME["species"].to_numpy(object)
SENTENCES, TAGS = [[["New"], ["York"], ["is"]]], [["B", "I", "O"]]
NEVER_RIGHT = [np.nan, "nonsense", [[1.0]], {"a": "b"}, np.ones((1, 1, 1))]
SOMETIMES_RIGHT = [None, -1, 0, 2.5, True, np.inf, [], [1.0]]


def with_first(array, value):
    changed = array.copy()
    changed.flat[:1] = value
    return changed


def wrong_forms(value):
    """Values that no model could hold in this one's place."""
    yield from NEVER_RIGHT
    if sparse.issparse(value):
        yield from (value * np.nan, value[:, :-1], value.astype(complex))
    elif isinstance(value, np.ndarray) and value.size:
        yield from (value[None], np.full(value.shape, -np.inf))
        if value.dtype.kind == "f":
            yield from (with_first(value, np.nan), value.astype(str), value[..., :-1])
    elif isinstance(value, list) and isinstance(value[0], np.ndarray):
        yield from ([form, *value[1:]] for form in wrong_forms(value[0]))


def doubtful_forms(value):
    yield from SOMETIMES_RIGHT
    if isinstance(value, np.ndarray):
        yield from (value[:-1], value.tolist(), value[::-1], np.zeros_like(value))
        if value.dtype.kind in "if":
            yield from (-value, value + 1000, value.astype(np.float32), value.astype(np.int8))
        if value.dtype.kind == "f" and value.ndim == 2:
            yield sparse.csr_array(value)
        if value.dtype == object:
            yield from (with_first(value, other) for other in (None, 1, np.nan, value[-1]))


def rebuilt(model, sections):
    """What `load` makes of the sections, without the cost of a file; None if it refuses."""
    try:
        new = type(model)(**sections["parameters"])
        check_parameters(new)
        restore(new, copy.deepcopy(sections["state"]))
    except SIGNS_OF_DAMAGE:
        return None
    return new


def survivors(model, state):
    """The models that load in spite of doubtful damage. Plain damage must not load."""
    whole = {"parameters": model.get_params(), "state": state}
    assert rebuilt(model, whole) is not None
    for title, section in whole.items():
        for key, value in section.items():
            for form in wrong_forms(value):
                assert rebuilt(model, whole | {title: section | {key: form}}) is None, (key, form)
            for form in doubtful_forms(value):
                new = rebuilt(model, whole | {title: section | {key: form}})
                if new is not None:
                    yield key, new


@pytest.mark.parametrize("y", [SPECIES, SPECIES == "setosa"], ids=["three", "two"])
@pytest.mark.parametrize("name", [*ESTIMATORS, "precomputed", "sparse"])
def test_a_classifier(name, y):
    rows, model = X, nv.KernelPerceptron()
    if name == "precomputed":
        rows, model = X.to_numpy() @ X.to_numpy().T, nv.KernelPerceptron(kernel=name)
    elif name == "sparse":
        rows = sparse.csr_array(X.to_numpy())
    else:
        model = estimator_named(name)(**{"C": 1.0} if name == "max-margin" else {})
    for key, new in survivors(model.fit(rows, y), file_state(model)):
        is_renamed = key == "feature_names_in" and rows is X
        given = X.to_numpy() if is_renamed else rows
        assert np.isfinite(new.decision_function(given)).all(), key
        assert len(new.predict(given)) == len(y), key


def test_a_tagger():
    tagger = SequencePerceptron().fit(SENTENCES, TAGS)
    for key, new in survivors(tagger, file_state(tagger)):
        assert len(new.predict(SENTENCES)[0]) == 3, key


@pytest.mark.parametrize("title", ["parameters", "state"])
def test_load_refuses_it_as_damage(title, tmp_path):
    model = nv.KernelPerceptron().fit(X, SPECIES)
    sections = {"parameters": model.get_params(), "state": file_state(model)}
    sections[title]["gamma"] = [0.5, 0.5]
    write_archive(tmp_path / "model", FORMAT, sections, estimator="KernelPerceptron", table=None)
    with pytest.raises(ValueError, match=r"damaged.*gamma"):
        nv.load(tmp_path / "model")
