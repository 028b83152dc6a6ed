import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import sparse
from support import IRIS, SQUARE, WDBC, XOR, arrays, chain, grids, planted, shared

from novikoff import NotSeparable, mistake_bound, separability


def setosa():
    X, y = arrays(IRIS, "species")
    return X, y == "setosa"


@pytest.mark.parametrize(
    ("data", "margin", "radius", "bound"),
    [
        (lambda: ([[1], [2]], [0, 1]), 0.27735, 2.23607, 65),
        (lambda: ([[0.01], [0.02]], [0, 1]), 0.00499944, 1.0002, 40_025),
        (setosa, 0.749117, 11.1562, 221.784),
        (lambda: arrays(shared("sonar.csv"), "class"), 0.00107931, 4.05347, 1.41045e7),
        (lambda: arrays(WDBC, "diagnosis"), 4.13707e-5, 4974.7, 1.44593e16),
    ],
)
def test_known_values(data, margin, radius, bound):
    found = mistake_bound(*data())
    assert (found.margin, found.radius, found.bound) == pytest.approx((margin, radius, bound), 6e-6)
    assert found.margin <= found.margin_upper <= found.margin * (1 + 1e-6)


@pytest.mark.parametrize("d", [2, 3, 7, 50])
def test_safe_side_where_the_bound_is_tight(d):
    found = mistake_bound(np.eye(d), np.arange(d) % 2, fit_intercept=False)
    assert d <= found.bound < d + 1e-6 and found.radius == 1
    assert found.margin == pytest.approx(d**-0.5)


@given(grids(), st.booleans())
def test_bracket_is_tight_on_both_paths(data, intercept):
    X, y = data
    assume(separability(X, y, fit_intercept=intercept).separable)
    wide = sparse.hstack([sparse.csr_array(X), sparse.csr_array((len(y), 2000))])
    one, other = (mistake_bound(M, y, fit_intercept=intercept) for M in (X, wide))
    assert max(one.margin, other.margin) <= min(one.margin_upper, other.margin_upper)
    assert all(b.margin_upper <= b.margin * (1 + 1e-6) for b in (one, other))


def test_wide_and_ill_conditioned():
    X, y = planted(1500, 40)
    wide = sparse.hstack([sparse.csr_array(X), sparse.csr_array((1500, 2000))])
    assert mistake_bound(wide, y).margin == pytest.approx(mistake_bound(X, y).margin, 1e-6)


def test_beyond_floats():
    found = mistake_bound(*chain(26, 7))
    assert 0 < found.margin < 1e-20 and found.margin_upper <= found.margin * (1 + 1e-6)
    assert mistake_bound([[0.0], [5e-324]], [0, 1]).bound == math.inf
    assert mistake_bound([[-1.7e308], [1.7e308]], [0, 1]).bound == pytest.approx(1)


def test_inseparable_data_carries_its_conflict():
    with pytest.raises(NotSeparable) as raised:
        mistake_bound(SQUARE, XOR)
    assert raised.value.conflict.rows == [0, 1, 2, 3]
