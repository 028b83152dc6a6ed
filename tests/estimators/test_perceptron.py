import os
import pickle
import subprocess
import sys
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sklearn
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn import linear_model
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_svmlight_file
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import IRIS, SQUARE, WDBC, XOR, arrays, grids, planted, shared

import novikoff
from novikoff import Perceptron
from novikoff.estimators.training import outcome

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@st.composite
def problems(draw, penalties):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    classes, d = draw(st.sampled_from([2, 2, 3])), draw(st.sampled_from([1, 3, 37]))
    X = rng.standard_normal((60, d)).round(draw(st.sampled_from([0, 1, 15])))
    X *= rng.random(X.shape) < 0.7
    y = (
        X @ rng.standard_normal((d, classes))
        + draw(st.sampled_from([0, 1])) * rng.random((60, classes))
    ).argmax(1)
    y[: 2 * classes] = np.arange(2 * classes) // 2
    choices = {
        "penalty": penalties,
        "alpha": [1e-4, 0.02, 2.0],
        "fit_intercept": [True, False],
        "max_iter": [1, 7, 60],
        "tol": [None, 1e-3, 0.0, 0.5],
        "shuffle": [classes == 2, False],
        "eta0": [1.0, 0.37],
        "random_state": [0, 12345],
        "early_stopping": [False, False, True],
        "n_iter_no_change": [1, 5],
        "class_weight": [None, "balanced", {0: 0.3, 1: 2.0}],
    }
    parameters = {name: draw(st.sampled_from(values)) for name, values in choices.items()}
    extras = {}
    if draw(st.booleans()):
        extras["sample_weight"] = rng.random(60) * (rng.random(60) < 0.9)
    if draw(st.booleans()):
        size = classes if classes > 2 else 1
        extras |= {"coef_init": rng.standard_normal((size, d)), "intercept_init": rng.random(size)}
    return X, y, parameters, extras


def both(X, y, parameters, extras):
    ours = Perceptron(**parameters).fit(X, y, **extras)
    copies = {name: value.copy() for name, value in extras.items()}  # scikit-learn overwrites them
    return ours, linear_model.Perceptron(**parameters).fit(X, y, **copies)


def same_bits(one, other):
    return np.array_equal(one.coef_, other.coef_) and np.array_equal(
        one.intercept_, other.intercept_
    )


@settings(max_examples=300)
@given(problems([None]))
def test_scikit_learns_weights_bit_for_bit(problem):
    ours, theirs = both(*problem)
    assert same_bits(ours, theirs) and (ours.n_iter_, ours.t_) == (theirs.n_iter_, theirs.t_)


@settings(max_examples=300)
@given(problems(["l2", "l1", "elasticnet"]))
def test_penalised_fits_agree(problem):
    if tuple(map(int, sklearn.__version__.split(".")[:2])) < (1, 8):
        problem[2]["tol"] = None  # earlier versions leave the penalty out of their test of progress
    ours, theirs = both(*problem)
    assert ours.n_iter_ == theirs.n_iter_
    np.testing.assert_allclose(ours.coef_, theirs.coef_, rtol=1e-9, atol=1e-9)
    np.testing.assert_allclose(ours.intercept_, theirs.intercept_, rtol=1e-9, atol=1e-9)


@given(problems([None, "l2", "elasticnet"]), st.sampled_from([np.int32, np.int64]), st.booleans())
def test_sparse_gives_the_dense_result(problem, index, average):
    X, y, parameters, extras = problem
    S = sparse.csr_matrix(X)
    S.indices, S.indptr = S.indices.astype(index), S.indptr.astype(index)
    assert same_bits(
        *(Perceptron(**parameters, average=average).fit(M, y, **extras) for M in (X, S))
    )


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize("digits", [1, 15])
def test_long_screened_runs_keep_every_update(shuffle, digits):
    X, y = planted(3000, 12, seed=digits)
    assert same_bits(
        *both(X.round(digits), y, {"tol": None, "max_iter": 400, "shuffle": shuffle}, {})
    )


def test_many_classes_in_one_pass_and_any_threads():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((12_000, 100))
    y = (X @ rng.standard_normal((100, 5))).argmax(axis=1)
    assert same_bits(*both(X, y, {"tol": 0.1, "shuffle": False, "n_iter_no_change": 2}, {}))
    assert same_bits(*(Perceptron(max_iter=3, tol=None, n_jobs=n).fit(X, y) for n in (1, 2)))


@given(grids(), st.booleans(), st.sampled_from([0, 1.5]), st.sampled_from([1, 0.25]))
def test_updates_stay_within_the_bound(data, shuffle, margin, eta):
    assume(novikoff.separability(*data).separable)
    model = Perceptron(shuffle=shuffle, update_margin=margin, eta0=eta, max_iter=10**6).fit(*data)
    bound = novikoff.mistake_bound(*data)
    assert model.stop_reason_ == "separated" and model.score(*data) == 1
    assert model.n_updates_ <= bound.bound + 2 * margin / eta / bound.margin**2


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, np.float32])
@pytest.mark.parametrize(
    ("X", "y"),
    [
        (SQUARE, [1, 1, 1, 0]),
        (SQUARE, [0, 0, 0, 1]),
        (SQUARE, [0, 1, 1, 1]),
        (np.c_[1.0:7], [0, 0, 0, 1, 1, 1]),
    ],
)
def test_defaults_finish(X, y, form):
    model = Perceptron().fit(form(X), y)
    assert model.score(form(X), y) == 1 and model.stop_reason_ == "separated"
    assert model.coef_.dtype == model.intercept_.dtype == form(X).dtype


def test_says_why_it_stopped(monkeypatch):
    with warnings.catch_warnings(action="error"):
        model = Perceptron().fit(*arrays(IRIS, "species"))
        assert model.stop_reason_.tolist() == ["separated", "not_separable", "not_separable"]
        assert [conflict is None for conflict in model.conflict_] == [True, False, False]
        assert Perceptron().fit(SQUARE, XOR).stop_reason_ == "not_separable"
        weightless = Perceptron().fit(SQUARE, XOR, sample_weight=[1, 1, 1, 0])
        assert weightless.stop_reason_ == "separated"
    X, y = arrays(WDBC, "diagnosis")
    with pytest.warns(
        ConvergenceWarning, match=r"errors left.*separable.*1\.45e\+16.*Scale"
    ) as heard:
        model = Perceptron().fit(X, y)
    assert model.stop_reason_ == "max_iter"
    assert f"{(model.predict(X) != y).sum()} errors" in str(heard[0].message)
    assert same_bits(model, linear_model.Perceptron(tol=None).fit(X, y))
    monkeypatch.setattr(outcome, "LEAST_PROOF_WORK", 1)
    monkeypatch.setattr(outcome, "PROOF_SHARE", 0)
    with pytest.warns(ConvergenceWarning, match="undecided"):
        model = Perceptron().fit(X, y)
    assert model.stop_reason_ == "no_improvement"
    assert same_bits(model, linear_model.Perceptron().fit(X, y))


@pytest.mark.parametrize(
    "load",
    [
        lambda: arrays(shared("sonar.csv"), "class"),
        lambda: arrays(shared("wine.csv"), "cultivar"),
        lambda: arrays(shared("mnist_3v5_1000.csv"), "digit"),
        lambda: load_svmlight_file(shared("sms_spam.svm")),
    ],
)
def test_no_silent_errors_on_separable_data(load):
    X, y = load()
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        score = Perceptron().fit(X, y).score(X, y)
    assert score == 1 or "the data is separable" in str(heard[0].message)


def test_heart_scale_and_sonar():
    assert (
        Perceptron().fit(*load_svmlight_file(shared("heart_scale"))).stop_reason_ == "not_separable"
    )
    model = Perceptron(shuffle=False, max_iter=300_000).fit(*arrays(shared("sonar.csv"), "class"))
    assert (model.n_updates_, model.n_iter_) == (2_729_231, 275_227)


def test_pocket_keeps_the_best_epoch():
    X, y = (part[50:] for part in arrays(IRIS, "species"))
    pocket = Perceptron(pocket=True, tol=None, max_iter=40).fit(X, y).score(X, y)
    epochs = [Perceptron(tol=None, max_iter=k).fit(X, y).score(X, y) for k in range(1, 41)]
    assert pocket == max(epochs) > epochs[-1]


@pytest.mark.parametrize("decay", [0, 0.01])
@pytest.mark.parametrize("noise", [0, 0.1])
def test_variants_against_a_plain_loop(decay, noise):
    X, y = planted(30, 3, noise, gap=1)
    w, b, k, history = np.zeros(3), 0.0, 0, []
    for x, side in list(zip(X, 2 * y - 1)) * 25:
        due, step = side * (x @ w + b) <= 0.5, 2 / (k + 1)
        w = w * (1 - step * decay) + due * step * side * x
        b, k = b + due * step * side * 9, k + due
        history.append([*w, b])
    model = Perceptron(
        tol=None,
        max_iter=25,
        shuffle=False,
        eta0=2,
        learning_rate="inverse",
        update_margin=0.5,
        intercept_scaling=3,
        average=True,
        penalty="l2" if decay else None,
        alpha=decay,
    ).fit(X, y)
    assert model.n_updates_ == k
    np.testing.assert_allclose([*model.coef_[0], *model.intercept_], np.mean(history, axis=0))


def test_works_in_scikit_learns_tools():
    X, y = arrays(IRIS, "species")
    search = GridSearchCV(
        make_pipeline(StandardScaler(), Perceptron()), {"perceptron__average": [False, True]}
    )
    assert pickle.loads(pickle.dumps(search.fit(X, y))).score(X, y) > 0.8
    assert CalibratedClassifierCV(Perceptron()).fit(X, y).predict_proba(X).shape == (150, 3)
    parameters = {"warm_start": True, "tol": None, "max_iter": 2, "shuffle": False}
    ours, theirs = (model.fit(X, y) for model in both(X, y, parameters, {}))
    assert same_bits(ours, theirs) and set(theirs.get_params()) <= set(ours.get_params())
    assert (ours.sparsify().predict(X) == theirs.predict(X)).all() and sparse.issparse(ours.coef_)


def test_mapped_input_is_not_copied(tmp_path):
    X, y = planted(20_000, 200, noise=0.1)
    np.save(tmp_path / "X.npy", X)
    mapped, expected = np.load(tmp_path / "X.npy", mmap_mode="r"), Perceptron(tol=0.1).fit(X, y)
    tracemalloc.start()
    model = Perceptron(tol=0.1).fit(mapped, y)
    assert tracemalloc.get_traced_memory()[1] < X.nbytes / 10 and same_bits(model, expected)
    tracemalloc.stop()


@pytest.mark.parametrize("penalty", [None, "l1"])
@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[0, 1], [np.nan, 1]], [0, 1], "NaN in row 1, column 0"),
        (sparse.csr_array([[0, 1], [1, np.inf]]), [0, 1], "infinity in row 1, column 1"),
        (np.float32([[1, 1], [-np.inf, 1]]), [0, 1], "infinity in row 1, column 0"),
        (np.float32([[0, 1], [np.nan, 1]]), [0, 1], "NaN in row 1, column 0"),
        ([[1e200], [2e200]], [0, 1], "overflow"),
        (np.float32([[1e30], [2e30]]), [0, 1], "overflow"),
        ([[1], [2]], [1, 1], "one class"),
    ],
)
def test_bad_input(X, y, message, penalty):
    model = Perceptron(penalty=penalty)
    with pytest.raises(ValueError, match=message):
        model.fit(X, y)
    assert not hasattr(model, "classes_")


def test_threads():
    X, y = planted(20_000, 60, noise=0.05)
    y += X[:, 0] > 1
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(lambda _: Perceptron().fit(X, y), range(4))
    assert all(same_bits(first, other) for other in others)


SCRIPT = """
import os, signal, threading, numba.core.caching, numpy as np
numba.core.caching._CacheLocator.ensure_cache_path = lambda self: os.mkdir("/dev/null/cache")
from novikoff import Perceptron
rng = np.random.default_rng(0)
X, y = rng.random((20_000, 60)), rng.integers(3, size=20_000)
before = Perceptron(tol=0.1).fit(X, y).coef_
if not os.fork():
    os._exit(int((Perceptron(tol=0.1).fit(X, y).coef_ != before).any()))
assert os.wait()[1] == 0
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    Perceptron(tol=None, max_iter=10**9).fit(X, y)
except KeyboardInterrupt:
    print("stopped")
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_no_cache_folder_then_fork_then_ctrl_c():
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], capture_output=True, text=True, timeout=600
    )
    assert done.stdout == "stopped\n", done.stderr
