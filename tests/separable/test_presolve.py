import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from support import SQUARE, XOR, assert_witness, feasible, grids, shared, signed

import novikoff
from novikoff.core.budget import Budget
from novikoff.core.rows.tasks import two_class_task
from novikoff.reading.inputs import as_source
from novikoff.separable.prove.decide import find_conflict
from novikoff.separable.prove.presolve import Presolved


def rows_left(X, y):
    return Presolved.of(two_class_task(as_source(X, y), True), Budget()).positions.tolist()


@given(grids(most_rows=8, most_columns=4), st.booleans())
def test_peeling_keeps_the_verdict(data, intercept):
    X, y = data
    X = np.where(np.abs(X) == 2, 0, X)
    result = novikoff.separability(sparse.csr_array(X), y, fit_intercept=intercept)
    assert result.separable == feasible(signed(X, y, intercept))
    assert_witness(result, X, y, intercept)
    task = two_class_task(as_source(sparse.csr_array(X), y), intercept)
    assert (find_conflict(task, Budget()) is None) == result.separable


def test_a_conflict_among_the_rows_left_names_the_given_rows():
    own_words = sparse.eye_array(500)
    X = sparse.block_diag([own_words, SQUARE], format="csr")
    y = np.r_[np.arange(500) % 2, XOR]
    assert rows_left(X, y) == [500, 501, 502, 503]
    assert novikoff.separability(X, y).conflict.rows == [500, 501, 502, 503]


def test_a_chain_of_peels_whose_weights_outgrow_floats():
    n = 170
    X = sparse.diags_array([np.ones(n), np.full(n - 1, -100.0)], offsets=[0, 1], format="csr")
    X = sparse.vstack([X, -X], format="csr")
    y = np.repeat([1, 0], n)
    result = novikoff.separability(X, y, fit_intercept=False)
    assert result.separable
    novikoff.verify(result.certificate, X, y)


def test_a_verdict_that_hangs_on_the_last_bits_says_so():
    a, b = np.array([1 / 3, 1 / 7]), np.array([1 / 11, 5 / 13])
    X = np.array([a, b, (a + b) / 2 + [0, 2.0**-54]])
    result = novikoff.separability(X, [0, 0, 1])
    assert result.separable and result.hangs_on_last_bits
    assert "hangs on the last bits" in repr(result)
    clear = novikoff.separability(np.array([a, b, (a + b) / 3]), [0, 0, 1])
    assert not clear.hangs_on_last_bits and "last bits" not in repr(clear)


def test_tf_idf_rows_that_conflict_to_within_rounding():
    frame = pd.read_csv(shared("text/banking20_labels.csv"))
    X = TfidfVectorizer(ngram_range=(1, 2)).fit_transform(frame.text)
    y = np.array(frame.label.str.contains("card"))
    y[np.random.default_rng(0).permutation(3523)[:176]] ^= True
    keep = np.arange(3523) != 1721
    X, y = X[keep], y[keep]
    assert len(rows_left(X, y)) <= 16
    result = novikoff.separability(X, y)
    assert result.separable and result.hangs_on_last_bits
    novikoff.verify(result.certificate, X, y)
