import pickle
import tracemalloc
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import novikoff
from novikoff import Perceptron
from novikoff.perceptron import epochs, orders

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
FITTED = ["coef_", "intercept_", "n_updates_", "n_iter_", "stop_reason_", "t_"]


def documents(n_rows=120, width=60, n_classes=7, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows, width)) * (rng.random((n_rows, width)) < 0.15)
    return X, np.arange(n_rows) % n_classes


def hashed(X, width):
    X = sparse.csr_array(X)
    step = width // X.shape[1]
    return sparse.csr_array((X.data, X.indices * step, X.indptr), (X.shape[0], width)), step


def assert_same_fit(ours, theirs):
    for name in FITTED:
        assert np.array_equal(getattr(ours, name), getattr(theirs, name)), name


@settings(max_examples=40)
@given(
    st.integers(0, 99),
    st.sampled_from([4, 7, 40]),
    st.fixed_dictionaries(
        {
            "tol": st.sampled_from([None, 1e-3, "auto"]),
            "shuffle": st.booleans(),
            "average": st.booleans(),
            "update_margin": st.sampled_from([0, 1]),
            "learning_rate": st.sampled_from(["constant", "inverse"]),
            "class_weight": st.sampled_from([None, "balanced"]),
        }
    ),
)
def test_sparse_rows_give_the_bits_of_dense_ones(seed, n_classes, parameters):
    X, y = documents(n_classes=n_classes, seed=seed)
    weights = np.random.default_rng(seed).integers(0, 3, len(y))
    dense = Perceptron(max_iter=30, **parameters).fit(X, y, sample_weight=weights)
    with (
        mock.patch.object(orders, "WORK_PER_CALL", 4000),  # so that calls end mid-epoch
        mock.patch.object(epochs, "WORK_PER_CALL", 4000),  # and so do turns
    ):
        model = Perceptron(max_iter=30, **parameters)
        assert_same_fit(model.fit(sparse.csr_array(X), y, sample_weight=weights), dense)


@pytest.mark.parametrize("parameters", [{}, {"average": True}, {"penalty": "elasticnet"}])
def test_empty_columns_change_nothing(parameters, tmp_path):
    X, y = documents()
    wide, step = hashed(X, 6000)
    narrow = Perceptron(**parameters).fit(sparse.csr_array(X), y)
    model = Perceptron(**parameters).fit(wide, y)
    assert np.array_equal(model.coef_[:, ::step], narrow.coef_)
    assert np.count_nonzero(model.coef_) == np.count_nonzero(narrow.coef_)
    assert np.array_equal(model.predict(wide), narrow.predict(X))
    novikoff.save(model, tmp_path / "model")
    copies = [novikoff.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))]
    model.partial_fit(wide[:9], y[1:10])
    for copy in copies:
        assert np.array_equal(copy.partial_fit(wide[:9], y[1:10]).coef_, model.coef_)


def test_a_bad_value_is_named_by_its_own_column():
    X, y = documents()
    X[5, 7] = np.nan
    for rows, column in ((sparse.csr_array(X), 7), (hashed(X, 6000)[0], 700)):
        with pytest.raises(ValueError, match=rf"\b5\b.*\b{column}\b"):
            Perceptron().fit(rows, y)


@pytest.mark.parametrize("average", [False, True])
def test_sparse_rows_one_at_a_time(average):
    X, y = documents()
    X[3] = 0
    rows, model = sparse.csr_array(X), Perceptron(average=average)
    for i in range(len(y)):
        model.partial_fit(rows[[i]], y[[i]], classes=range(7))
    whole = Perceptron(average=average, shuffle=False).partial_fit(X, y, classes=range(7))
    assert_same_fit(model, whole)
    with pytest.raises(ValueError, match="NaN"):
        model.partial_fit(rows[[0]] * np.nan, y[[0]])
    assert_same_fit(model, whole)


def test_one_sparse_row_copies_no_row_of_weights():
    X, y = documents()
    wide = hashed(X, 600_000)[0]
    model = Perceptron().partial_fit(wide[[0]], y[[0]], classes=range(7))
    row = wide[[1]]
    model.predict(row)
    tracemalloc.start()
    model.partial_fit(row, y[[1]])
    model.predict(row)
    allocated = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert allocated < 600_000
