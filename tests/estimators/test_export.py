import pickle

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from skl2onnx import to_onnx
from support import IRIS, arrays

import novikoff

LINEAR = [
    novikoff.Perceptron(average=True),
    novikoff.MulticlassPerceptron(),
    novikoff.BatchPerceptron(),
    novikoff.Adaline(),
    novikoff.SquaredHingeClassifier(),
    novikoff.LeastSquaresClassifier(fit_intercept=False),
    novikoff.HoKashyap(),
    novikoff.MaxMarginClassifier(C=1),
]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("first_row", [0, 50])
@pytest.mark.parametrize("model", LINEAR, ids=repr)
def test_through_onnx(model, first_row):
    X, y = (part[first_row:] for part in arrays(IRIS, "species"))
    exported = model.fit(X, y).to_sklearn()
    scores = model.decision_function(X)
    np.testing.assert_allclose(exported.decision_function(X), scores, atol=1e-9)
    assert b"novikoff" not in pickle.dumps(exported)
    rows = X.astype(np.float32)
    session = onnxruntime.InferenceSession(to_onnx(exported, rows).SerializeToString())
    labels, raw = session.run(None, {"X": rows})
    assert labels.tolist() == model.predict(X).tolist()
    raw = raw if scores.ndim == 2 else raw[:, -1]
    np.testing.assert_allclose(raw, scores, atol=1e-5 * np.abs(scores).max())


def test_a_tables_model_takes_its_scaling_along(cli, tmp_path):
    path, frame = tmp_path / "model.nvk", pd.read_csv(IRIS).drop(columns="species")
    cli("fit", IRIS, "--target", "species", "--scale", "--model", "multiclass", "--output", path)
    model = novikoff.load(path)
    assert model.to_sklearn().predict(frame.to_numpy()).tolist() == model.predict(frame).tolist()
    np.testing.assert_allclose(
        model.to_sklearn().decision_function(frame.to_numpy()), model.decision_function(frame)
    )
