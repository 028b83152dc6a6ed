"""Each estimator against something independent."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import optimize, sparse
from sklearn.linear_model import SGDClassifier
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC
from support import IRIS, SQUARE, WDBC, XOR, arrays, chain, grids, planted, shared

import novikoff as nv

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def vector(model):
    return np.append(model.coef_, model.intercept_)


def widened(X):
    return sparse.hstack([sparse.csr_array(X), sparse.csr_array((len(X), 1500))], format="csr")


@pytest.mark.parametrize(
    "model",
    [
        nv.BatchPerceptron(max_iter=20),
        nv.SquaredHingeClassifier(),
        nv.LeastSquaresClassifier(),
        nv.HoKashyap(max_iter=20),
        nv.Adaline(max_iter=20),
        nv.Adaline(mode="batch", max_iter=20),
        nv.KernelPerceptron(gamma=0.5),
        nv.VotedPerceptron(),
        nv.MaxMarginClassifier(C=1.0),
    ],
    ids=repr,
)
def test_dense_sparse_and_wide_agree(model):
    X, y = planted(90, 4, noise=0.15)
    y += X[:, 0] > 0.8
    weights = np.arange(90) % 4 / 2
    dense, *others = (
        model.fit(M, y, weights).decision_function(M) for M in (X, sparse.csr_array(X), widened(X))
    )
    assert dense.shape == (90, 3)
    np.testing.assert_allclose(others, [dense, dense], atol=1e-4)


@given(grids(classes=3) | grids(), st.booleans(), st.booleans())
def test_linear_kernel_is_the_perceptron(data, shuffle, average):
    X, y = data
    common = {"shuffle": shuffle, "average": average, "max_iter": 12}
    dual = nv.KernelPerceptron(kernel="linear", cache_size=1e-4, **common).fit(X, y)
    primal = nv.Perceptron(n_iter_no_change=99, **common).fit(X, y)
    assert np.array_equal(dual.alpha_.sum(axis=-1), primal.n_updates_)
    np.testing.assert_allclose(dual.decision_function(X), primal.decision_function(X), atol=1e-12)


def test_kernels():
    assert nv.KernelPerceptron(kernel="poly", degree=2).fit(SQUARE, XOR).score(SQUARE, XOR) == 1
    X, y = planted(80, 3, noise=0.1)
    K = rbf_kernel(X, gamma=1 / (3 * X.var()))
    expected = nv.KernelPerceptron().fit(X, y).decision_function(X)
    given = nv.KernelPerceptron(kernel="precomputed").fit(K, y)
    called = nv.KernelPerceptron(kernel=lambda A, B: rbf_kernel(A, B, 1 / (3 * X.var()))).fit(X, y)
    by_hand = (K + 1) @ (given.alpha_ * (2 * y - 1))
    np.testing.assert_allclose(
        [given.decision_function(K), called.decision_function(X), by_hand],
        [expected] * 3,
        atol=1e-9,
    )


@pytest.mark.parametrize(
    "model",
    [nv.KernelPerceptron(cache_size=8, max_iter=1), nv.VotedPerceptron(max_iter=2)],
    ids=repr,
)
def test_no_square_matrix(model):
    X, y = planted(50_000, 3, noise=0.003)
    model.fit(X[:99], y[:99]).predict(X[:9])
    tracemalloc.start()
    assert model.fit(X, y).score(X, y) > 0.9
    assert tracemalloc.get_traced_memory()[1] < 50_000 * len(model.support_) * 8 / 5
    tracemalloc.stop()


@given(grids())
def test_votes_against_a_plain_loop(data):
    X, y = data
    A, w, total = np.c_[X, np.ones(len(X))], 0, 0
    for a, side in list(zip(A, 2 * y - 1)) * 4:
        w = w + side * a * (side * (a * w).sum() <= 0)
        total += np.where(A @ w > 0, 1, -1)
    model = nv.VotedPerceptron(max_iter=4, shuffle=False).fit(X, y)
    np.testing.assert_allclose(model.decision_function(X), total / (4 * len(X)))


@given(grids(), st.booleans())
def test_least_squares_is_lstsq(data, intercept):
    X, y = data
    expected = np.linalg.lstsq(np.c_[X, np.full(len(X), intercept)], 2 * y - 1, rcond=1e-12)[0]
    model = nv.LeastSquaresClassifier(fit_intercept=intercept).fit(X, y)
    np.testing.assert_allclose(vector(model), expected, atol=1e-9)


def test_fishers_direction_and_large_offsets():
    X, y = (part[50:130] for part in arrays(IRIS, "species"))
    groups = [X[y == label] for label in np.unique(y)]
    scatter = sum(np.cov(group.T) * (len(group) - 1) for group in groups)
    direction = np.linalg.solve(scatter, groups[1].mean(0) - groups[0].mean(0))
    model = nv.LeastSquaresClassifier(b="fisher").fit(X + 1e7, y)
    np.testing.assert_allclose(model.coef_[0] / model.coef_[0, 0], direction / direction[0], 1e-6)
    assert model.decision_function([X.mean(0) + 1e7])[0] == pytest.approx(0, abs=1e-6)


def test_ho_kashyap_repairs_least_squares():
    X, y = [[0], [1], [2], [3], [4], [30]], [0, 0, 0, 1, 1, 1]
    assert (nv.LeastSquaresClassifier().fit(X, y).predict(X) != y).sum() == 2
    assert nv.HoKashyap().fit(X, y).stop_reason_ == "separated"
    assert nv.HoKashyap().fit(SQUARE, XOR).conflict_.rows == [0, 1, 2, 3]


@given(grids(most_rows=14))
def test_squared_hinge_minimum(data):
    X, y = data
    Z = np.c_[X, np.ones(len(X))] * (2 * y - 1)[:, None]

    def loss(w):
        return (np.maximum(1 - Z @ w, 0) ** 2).sum()

    model = nv.SquaredHingeClassifier().fit(X, y)
    assert model.stop_reason_ == "converged"
    assert loss(vector(model)) <= optimize.minimize(loss, np.zeros(Z.shape[1])).fun + 1e-9


def test_squared_hinge_separates_unscaled_wdbc():
    X, y = arrays(WDBC, "diagnosis")
    assert nv.SquaredHingeClassifier().fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("mode", ["online", "batch"])
def test_adaline(mode):
    X, y = planted(400, 3, noise=0.1)
    best = vector(nv.LeastSquaresClassifier().fit(X, y))
    np.testing.assert_allclose(vector(nv.Adaline(mode=mode).fit(X, y)), best, atol=0.15)
    X, y = arrays(WDBC, "diagnosis")
    scores = nv.Adaline(mode=mode).fit(X * 1e6, y).decision_function(X * 1e6)
    assert np.mean((scores - np.where(y == "benign", -1, 1)) ** 2) < 1
    with pytest.raises(ValueError, match="diverged"):
        nv.Adaline(mode=mode, eta0=0.01).fit(X, y)


def test_online_adaline_is_sgd_on_squared_error():
    X, y = planted(100, 3, noise=0.1)
    common = {"eta0": 0.01, "tol": None, "max_iter": 3, "random_state": 1}
    theirs = SGDClassifier("squared_error", penalty=None, learning_rate="constant", **common)
    ours = nv.Adaline(**common)
    np.testing.assert_allclose(vector(ours.fit(X, y)), vector(theirs.fit(X, y)))
    np.testing.assert_allclose(vector(ours.partial_fit(X, y)), vector(theirs.partial_fit(X, y)))


def assert_optimal(model, X, y, tolerance):
    signs = np.where(y == model.classes_[1], 1, -1)
    scores, dual = signs * model.decision_function(X), model.dual_coef_[0]
    assert model.stop_reason_ == "converged" and scores.min() > 1 - tolerance
    np.testing.assert_allclose(scores[model.support_], 1, atol=tolerance)
    assert (dual * signs[model.support_] > 0).all()
    assert abs(dual.sum()) < tolerance * np.abs(dual).sum()
    size = np.abs(dual) @ np.abs(model.support_vectors_)
    assert np.abs(dual @ model.support_vectors_ - model.coef_[0]).max() <= tolerance * size.max()
    assert model.geometric_margin_ == pytest.approx(1 / np.linalg.norm(model.coef_))


@given(grids())
def test_hard_margin_is_optimal(data):
    assume(nv.separability(*data).separable)
    model = nv.MaxMarginClassifier().fit(*data)
    assert_optimal(model, *data, 1e-7)
    svc = SVC(kernel="linear", C=1e6, tol=1e-9).fit(*data)
    np.testing.assert_allclose(vector(model), vector(svc), atol=1e-4)


@pytest.mark.parametrize(
    "load",
    [
        lambda: arrays(WDBC, "diagnosis"),
        lambda: arrays(shared("sonar.csv"), "class"),
        lambda: planted(9000, 20),
    ],
)
def test_hard_margin_on_thin_margins(load):
    X, y = load()
    assert_optimal(nv.MaxMarginClassifier().fit(X, y), X, y, 1e-5)


def test_hard_margin_edges():
    with pytest.raises(nv.NotSeparable) as raised:
        nv.MaxMarginClassifier().fit(SQUARE, XOR)
    assert raised.value.conflict.rows == [0, 1, 2, 3]
    dropped = nv.MaxMarginClassifier().fit(SQUARE, XOR, sample_weight=[1, 5, 1, 0])
    assert dropped.geometric_margin_ == pytest.approx(8**-0.5)
    X, y = planted(200, 5, gap=0.1)
    margins = [
        nv.MaxMarginClassifier().fit(M, y).geometric_margin_ for M in (X, X + 1e6, widened(X))
    ]
    assert margins == pytest.approx([margins[0]] * 3, 1e-5)
    assert nv.MaxMarginClassifier().fit(np.eye(3), [0, 1, 2]).geometric_margin_.shape == (3,)
    with pytest.warns(UserWarning, match="too thin"):
        assert nv.MaxMarginClassifier().fit(*chain(26, 7)).stop_reason_ == "precision"


def test_batch_margin_and_schedule():
    X, y = planted(40, 2, gap=0.3)
    model = nv.BatchPerceptron(update_margin=2, learning_rate="inverse", eta0=0.5).fit(X, y)
    Z, w = np.c_[X, np.ones(40)] * (2 * y - 1)[:, None], np.zeros(3)
    for k in range(1, model.n_updates_ + 1):
        w += 0.5 / k * Z[Z @ w <= 2].sum(axis=0)
    assert model.stop_reason_ == "separated" and (Z @ w > 2).all()
    np.testing.assert_allclose(vector(model), w)
