import json
import os
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from support import FIXTURES, IRIS, arrays, planted

import novikoff as nv
from novikoff.models.catalogue import ESTIMATORS, estimator_named

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def reloaded(model, tmp_path):
    nv.save(model, tmp_path / "model")
    return nv.load(tmp_path / "model")


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, np.float32, pd.DataFrame])
@pytest.mark.parametrize("name", ESTIMATORS)
def test_every_estimator_survives(name, form, tmp_path):
    X, y = arrays(IRIS, "species")
    X = pd.DataFrame(X, columns=list("abcd")) if form is pd.DataFrame else form(X)
    model = estimator_named(name)(**{"C": 1.0} if name == "max-margin" else {})
    for labels in (y.astype(object), y == "setosa"):
        again = reloaded(model.fit(X, labels), tmp_path)
        assert np.array_equal(again.decision_function(X), model.decision_function(X))
        assert np.array_equal(again.predict(X), model.predict(X))
        assert again.get_params() == model.get_params()
        public = [key for key in vars(model) if key.endswith("_")]
        assert [repr(getattr(again, key)) for key in public] == [
            repr(getattr(model, key)) for key in public
        ]


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(
    "model",
    [
        nv.Perceptron(average=True, learning_rate="inverse", class_weight={1: 2.5}, eta0=0.3),
        nv.Perceptron(penalty="l1", random_state=np.random.RandomState(3)),
        nv.Perceptron(eta0=0.1),
        nv.Adaline(),
    ],
    ids=range(4),
)
def test_resumes_as_if_it_had_never_stopped(model, dtype, tmp_path):
    X, y = planted(90, 4, noise=0.1)
    unbroken, resumed = clone(model), clone(model)
    for part in np.split(np.arange(90), [30, 31, 60]):
        unbroken.partial_fit(dtype(X[part]), y[part], [0, 1])
        resumed = reloaded(resumed.partial_fit(dtype(X[part]), y[part], [0, 1]), tmp_path)
    assert np.array_equal(resumed.decision_function(X), unbroken.decision_function(X))


@pytest.mark.parametrize("name", [name for name in ESTIMATORS if name != "multiclass"])
def test_format_version_1_opens(name):
    expected = json.loads((FIXTURES / "models-v1" / "scores.json").read_text())[name]
    model = nv.load(FIXTURES / "models-v1" / f"{name}.nvk")
    np.testing.assert_allclose(
        model.decision_function(pd.read_csv(IRIS)[::50]), expected, 1e-9, 1e-9
    )


def test_a_failed_write_leaves_the_earlier_file(tmp_path, monkeypatch):
    X, y = planted(30, 2)
    reloaded(nv.Perceptron().fit(X, y), tmp_path)
    before = (tmp_path / "model").read_bytes()
    with pytest.raises(ValueError, match="named kernel"):
        nv.save(nv.KernelPerceptron(kernel=lambda A, B: A @ B.T).fit(X, y), tmp_path / "model")
    monkeypatch.setattr(os, "fsync", lambda _: os.stat(tmp_path / "a full disk"))
    with pytest.raises(OSError):
        nv.save(nv.Adaline().fit(X, y), tmp_path / "model")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_damage_is_refused_or_harmless(tmp_path, write):
    X, y = planted(30, 2)
    expected = reloaded(nv.Perceptron().fit(X, y), tmp_path).decision_function(X)
    whole, refused = (tmp_path / "model").read_bytes(), 0
    flipped = [whole[:k] + bytes([whole[k] ^ 16]) + whole[k + 1 :] for k in range(0, len(whole), 7)]
    for content in [b"", whole[:-30], pickle.dumps([1]), *flipped]:
        try:
            assert np.array_equal(nv.load(write(content)).decision_function(X), expected)
        except ValueError as error:
            refused += "damaged" in str(error)
    assert refused > len(flipped) / 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda document: document.update(version=4), "upgrade"),
        (lambda document: document.update(estimator="os.system"), "damaged"),
        (lambda document: document["state"].update(n_features_in=9), "do not fit"),
        (lambda document: document["state"].pop("t"), "damaged"),
    ],
)
def test_other_documents_are_refused(change, message, tmp_path):
    reloaded(nv.Perceptron().fit(*planted(30, 2)), tmp_path)
    with zipfile.ZipFile(tmp_path / "model") as old, zipfile.ZipFile(tmp_path / "new", "w") as new:
        change(document := json.loads(old.read("model.json")))
        for name in old.namelist():
            new.writestr(name, json.dumps(document) if name == "model.json" else old.read(name))
    with pytest.raises(ValueError, match=message):
        nv.load(tmp_path / "new")
