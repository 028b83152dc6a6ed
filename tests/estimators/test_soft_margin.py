"""The soft margin reaches its optimum in few steps, whatever the scales of the columns."""

import math
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC
from support import SQUARE, WDBC, XOR, arrays, planted, shared

import novikoff as nv
from novikoff.separable.propose import soft_margin as solver


def age_and_income(n=300):
    rng = np.random.default_rng(0)
    X = np.c_[rng.integers(18, 80, n), rng.normal(50_000, 20_000, n).round()]
    return X, (X[:, 0] / 20 + X[:, 1] / 20_000 + rng.normal(size=n) > 5).astype(int)


def beside_levels(X, n_levels=1200):
    """Wide and sparse, with the columns of X still unscaled."""
    hot = sparse.random_array(
        (len(X), n_levels), density=0.02, random_state=np.random.default_rng(0)
    )
    return sparse.csr_array(sparse.hstack([X, hot]))


def assert_no_duality_gap(model, X, y, weights=1.0):
    signs, prices = np.where(y == model.classes_[1], 1, -1), model.C * weights * np.ones(len(y))
    signed = model.dual_coef_[0]
    multipliers = signed * signs[model.support_]
    assert (multipliers > 0).all() and (multipliers <= prices[model.support_]).all()
    assert abs(signed.sum()) < 1e-9 * multipliers.sum()
    losses = np.maximum(0, 1 - signs * model.decision_function(X))
    primal = (model.coef_**2).sum() / 2 + prices @ losses
    dual = multipliers.sum() - ((signed @ model.support_vectors_) ** 2).sum() / 2
    assert model.stop_reason_ == "converged" and dual == pytest.approx(primal, rel=1e-7)


@pytest.mark.parametrize("C", [1e-4, 1, 1e4])
@pytest.mark.parametrize(
    "load",
    [
        age_and_income,
        lambda: arrays(WDBC, "diagnosis"),
        lambda: arrays(shared("spambase.csv"), "type"),
    ],
)
def test_unscaled_columns_reach_the_optimum(load, C):
    X, y = load()
    weights = np.arange(len(y)) % 4 / 2
    assert_no_duality_gap(nv.MaxMarginClassifier(C=C).fit(X, y, weights), X, y, weights)


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6, 1e12])
def test_the_steps_do_not_grow_with_the_scale(scale):
    X, y = age_and_income()
    found = solver.soft_margin(X * scale, 2.0 * y - 1, np.ones(len(y)))
    assert found.converged and found.steps <= 30


@pytest.mark.parametrize(("shape", "C"), [((120, 4), 1), ((120, 4), 1e-4), ((30, 90), 0.02)])
def test_it_agrees_with_libsvm(shape, C):
    X, y = planted(*shape, noise=0.1)
    weights = 1 + np.random.default_rng(0).random(len(y))
    ours = nv.MaxMarginClassifier(C=C).fit(X, y, weights)
    theirs = SVC(kernel="linear", C=C, tol=1e-7).fit(X, y, weights)
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-4)
    np.testing.assert_allclose(ours.dual_coef_ @ ours.support_vectors_, ours.coef_, atol=1e-9)
    assert ours.support_.tolist() == sorted(theirs.support_)


def test_sparse_rows_that_stay_sparse(monkeypatch):
    monkeypatch.setattr(solver, "FEW_CELLS", 0)
    X, y = age_and_income()
    X = sparse.csr_array(X)
    assert_no_duality_gap(nv.MaxMarginClassifier(C=1).fit(X, y), X, y)


def test_wide_unscaled_rows_are_solved_or_warned_of(monkeypatch):
    X, y = age_and_income()
    X = beside_levels(X)
    assert_no_duality_gap(nv.MaxMarginClassifier(C=1).fit(X, y), X, y)
    monkeypatch.setattr(solver, "MOST_DENSE_CELLS", 0)
    with pytest.warns(ConvergenceWarning, match="stopped short") as heard:
        assert nv.MaxMarginClassifier(C=1).fit(X, y).stop_reason_ == "precision"
    assert len(heard) == 1


def test_an_infinite_price_is_the_hard_margin(tmp_path):
    with pytest.raises(nv.NotSeparable):
        nv.MaxMarginClassifier(C=math.inf).fit(SQUARE, XOR)
    X, y = planted(50, 3, gap=0.2)
    nv.save(nv.MaxMarginClassifier(C=math.inf).fit(X, y), tmp_path / "model")
    assert (nv.load(tmp_path / "model").coef_ == nv.MaxMarginClassifier().fit(X, y).coef_).all()
    with zipfile.ZipFile(tmp_path / "model") as archive:
        assert b"Infinity" not in archive.read("model.json")


def test_the_advice_of_the_command_works(cli, tmp_path):
    X, y = age_and_income()
    pd.DataFrame(X, columns=["age", "income"]).assign(y=y).to_csv(tmp_path / "a.csv", index=False)
    fit = ["fit", tmp_path / "a.csv", "--target", "y", "--model", "max-margin"]
    fit += ["--output", tmp_path / "model"]
    assert "--param C=1" in cli.refusal(*fit, "--param", "C=inf")
    assert cli.json(*fit, "--param", "C=1")["stop_reason"] == {"1": "converged"}
