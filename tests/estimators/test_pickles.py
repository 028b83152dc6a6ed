"""Pickles that release 0.1.0 wrote. They name modules and private attributes, which must last."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from support import FIXTURES, IRIS

import novikoff

FOLDER = FIXTURES / "pickles-v1"
SCORES = json.loads((FOLDER / "scores.json").read_text())
FRAME = pd.read_csv(IRIS)
X, y = FRAME.drop(columns="species"), FRAME["species"]


def unpickled(name):
    return pickle.loads((FOLDER / f"{name}.pkl").read_bytes())


def assert_scores(model, expected):
    np.testing.assert_allclose(model.decision_function(X[::50]), expected, 1e-9, 1e-9)


@pytest.mark.parametrize("name", SCORES)
def test_it_predicts_and_can_be_saved(name, tmp_path):
    model = unpickled(name)
    assert_scores(model, SCORES[name]["loaded"])
    novikoff.save(model, tmp_path / "model")
    assert_scores(novikoff.load(tmp_path / "model"), SCORES[name]["loaded"])


@pytest.mark.parametrize("name", ["perceptron", "adaline", "table"])
def test_it_resumes_as_that_release_did(name):
    assert_scores(unpickled(name).partial_fit(X[::7], y[::7]), SCORES[name]["resumed"])
