"""Training never rounds different values into a conflict in silence."""

from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.exceptions import DataConversionWarning
from support import feasible, signed

import novikoff as nv

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.DataConversionWarning")

BIG = 2**60
PROVERS = [nv.Perceptron, nv.HoKashyap, nv.MaxMarginClassifier]
LONG = pytest.mark.skipif(np.finfo(np.longdouble).nmant < 63, reason="longdouble is float64")


def column(values, dtype=None):
    return np.array([[value] for value in values], dtype=dtype)


def in_pandas(values, dtype):
    return pd.DataFrame({"x": np.full(len(values), 0.5), "t": pd.Series(values, dtype=dtype)})


def in_polars(values, dtype):
    return pl.DataFrame({"x": np.full(len(values), 0.5), "t": pl.Series(values, dtype=dtype)})


FORMS = {
    "int64": column,
    "uint64": lambda v: column(v, np.uint64),
    "list": lambda v: [[k] for k in v],
    "list with floats": lambda v: [[0.5, k] for k in v],
    "objects": lambda v: column(v, object),
    "NumPy objects": lambda v: column(map(np.int64, v), object),
    "Decimal": lambda v: column(map(Decimal, v)),
    "Fraction": lambda v: column(map(Fraction, v)),
    "text": lambda v: column(map(str, v)),
    "bytes": lambda v: column(map(str, v), "S"),
    "text objects": lambda v: column(map(str, v), object),
    "datetime64": lambda v: column(v, "M8[ns]"),
    "csr": lambda v: sparse.csr_array(column(v)),
    "coo": lambda v: sparse.coo_matrix(column(v)),
    "pandas": lambda v: in_pandas(v, "int64"),
    "pandas nullable": lambda v: in_pandas(v, "Int64"),
    "pandas category": lambda v: in_pandas(v, "category"),
    "pandas Decimal": lambda v: in_pandas(list(map(Decimal, v)), object),
    "pandas text": lambda v: in_pandas(list(map(str, v)), "string"),
    "pandas sparse": lambda v: pd.DataFrame({"t": pd.arrays.SparseArray(v)}),
    "pandas times": lambda v: pd.DataFrame({"t": pd.to_datetime(v)}),
    "polars": lambda v: in_polars(v, pl.Int64),
    "polars Int128": lambda v: in_polars(v, pl.Int128),
    "polars Decimal": lambda v: in_polars(list(map(Decimal, v)), pl.Decimal(30, 2)),
    "polars times": lambda v: in_polars(v, pl.Datetime("ns")),
}
EVERY_FORM = pytest.mark.parametrize(
    "form",
    [
        *(pytest.param(form, id=name) for name, form in FORMS.items()),
        pytest.param(lambda v: column(v).astype(np.longdouble), id="longdouble", marks=LONG),
    ],
)


def conflict_of(estimator, X, y):
    try:
        return getattr(estimator().fit(X, y), "conflict_", None)
    except nv.NotSeparable as error:
        return error.conflict


@EVERY_FORM
def test_merged_values_are_refused(form):
    with pytest.raises(ValueError, match=r"Column (\d|'t') .* row 0 and .* row 2.*Subtract"):
        nv.Perceptron().fit(form([BIG, 5, BIG + 1]), [0, 0, 1])


@EVERY_FORM
def test_a_conflict_warns_only_if_its_own_rows_are_rounded(form):
    with pytest.warns(DataConversionWarning, match="rounded to floats.* in row 1"):
        assert conflict_of(nv.MaxMarginClassifier, form([1, BIG + 1, 2 * BIG]), [0, 1, 0])
    assert conflict_of(nv.MaxMarginClassifier, form([1, BIG, 2 * BIG]), [0, 1, 0])
    assert conflict_of(nv.MaxMarginClassifier, form([BIG + 1, BIG + 1]), [0, 1])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("estimator", PROVERS)
def test_each_prover(estimator):
    with pytest.raises(ValueError, match=f"Column 0 holds {BIG} in row 0 and {BIG + 1} in row 1"):
        estimator().fit(column([BIG, BIG + 1]), [0, 1])
    # The middle row is just off the line through the others, and rounds onto it.
    X = [[0, 0], [1, 1 + Fraction(1, 10**30)], [2, 2]]
    with pytest.warns(DataConversionWarning, match="column 1 holds Fraction"):
        assert conflict_of(estimator, X, [0, 1, 0])
    assert conflict_of(estimator, column(map(Decimal, ["0.1", "0.2", "0.3"])), [0, 1, 0])


def test_short_decimals_are_rounded_in_a_column_that_is_read_as_binary():
    X = [[Decimal("0.1"), 1], [Decimal("0.2"), 1], [Decimal("0.3"), 1], [Fraction(1, 3), 5]]
    with pytest.warns(DataConversionWarning, match="0.1"):
        assert conflict_of(nv.MaxMarginClassifier, X, [0, 1, 0, 0]).rows == [0, 1, 2]


@pytest.mark.parametrize(
    "tiny", [Decimal("1e-400"), Fraction(1, 10**400), "1e-999999999", "1e-" + "9" * 30]
)
def test_a_value_that_becomes_zero_is_refused(tiny):
    with pytest.raises(ValueError, match="row 1, which becomes 0"):
        nv.Perceptron().fit(column([1, tiny], object), [0, 1])


@LONG
def test_a_sparse_value_that_becomes_zero_is_refused():
    with pytest.raises(ValueError, match="row 1, which becomes 0"):
        nv.Perceptron().fit(sparse.csr_array(column(["0", "1e-400"], np.longdouble)), [0, 1])


def test_one_value_may_have_many_spellings():
    X = column(["1", "1.0", " 1e0 ", 1, 1.0, True, Fraction(1), np.float32(1), "-0.0"], object)
    assert nv.Perceptron().fit(X, [0] * 8 + [1]).stop_reason_ == "separated"


@pytest.mark.parametrize("gap", [None, float("nan"), Decimal("NaN")])
def test_gaps_keep_their_own_message(gap):
    with pytest.raises(ValueError, match="NaN in row 1"):
        nv.Perceptron().fit(column([Decimal(1), gap, gap], object), [0, 1, 1])


@pytest.mark.parametrize("estimator", [nv.Perceptron, nv.Adaline])
def test_partial_fit_checks_each_batch_and_predict_none(estimator):
    model, X = estimator(), column([BIG, BIG + 1])
    for _ in range(2):
        with pytest.raises(ValueError, match="same float64"):
            model.partial_fit(X, [0, 1], classes=[0, 1])
        model.partial_fit([[0], [1]], [0, 1], classes=[0, 1])
    assert len(model.predict(X)) == 2


def test_a_float32_model_has_fewer_digits():
    model = nv.Perceptron().fit(column([0, 1], np.float32), [0, 1])
    with pytest.raises(ValueError, match="same float32"):
        model.partial_fit(column([2**24, 2**24 + 1], np.int32), [0, 1])


CELLS = st.builds(
    lambda tenths, nudge: Fraction(tenths, 10) + Fraction(nudge, 10**30),
    st.integers(-6, 6),
    st.sampled_from([0, 0, 0, 0, 1]),
)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@given(st.lists(st.tuples(CELLS, CELLS), min_size=3, max_size=6))
def test_a_silent_conflict_is_a_true_one(X):
    y = [k % 2 for k in range(len(X))]
    columns = [{0, *values} for values in zip(*X)]
    if any(len(set(map(float, values))) < len(values) for values in columns):
        with pytest.raises(ValueError, match="Column"):
            nv.HoKashyap(max_iter=5).fit(X, y)
        return
    with suppress(DataConversionWarning):
        if conflict := nv.HoKashyap(max_iter=5).fit(X, y).conflict_:
            Z = signed(X, y)
            assert not feasible([Z[row] for row in conflict.rows])
