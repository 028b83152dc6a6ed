"""The float bounds, where floats are wrong: cancellation, underflow and overflow."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from support import dot, signed

from novikoff.core.rows.tasks import two_class_task
from novikoff.reading.inputs import as_source
from novikoff.separable.propose.nearest import Proposal
from novikoff.separable.propose.preconditioner import Preconditioner
from novikoff.separable.prove.conflict import weights_are_positive
from novikoff.separable.prove.hyperplane import SideTest, vector_of
from novikoff.separable.prove.margin import _hull_distance, squared_radius
from novikoff.separable.prove.numbers import float_above, float_below, integer_columns
from novikoff.separable.prove.rounding import score_error

FLOATS = st.floats(allow_nan=False, allow_infinity=False) | st.sampled_from(
    [5e-324, -5e-324, 1.7e308, -1.7e308, 1.0, 1 + 2**-52, 2.0**-537, 1e-170]
)
Y = [0, 1, 0, 1]


def task(X, y=Y, numbers="binary"):
    return two_class_task(as_source(X, y, numbers), True)


@given(arrays(float, (4, 3), elements=FLOATS), arrays(float, 4, elements=FLOATS))
def test_bounds_hold_over_the_whole_range(X, w):
    rows, Z = task(X), signed(X, Y)
    block, exact = rows.source.whole, [dot(z, list(map(Fraction, w))) for z in Z]
    signs = SideTest.of(rows, vector_of(w)).signs(block)
    assert signs.tolist() == [(s > 0) - (s < 0) for s in exact]
    error = score_error(w, rows.peaks)
    for score, truth in zip(block.scores(rows.sides, w), exact):
        assert np.isnan(score) or error == np.inf or abs(Fraction(score) - truth) <= error
    largest = max(dot(z, z) for z in Z)
    assert largest <= squared_radius(rows) <= largest * (1 + Fraction(1, 10**12))


@pytest.mark.parametrize("numbers", ["binary", "auto"])
def test_signs_under_cancellation(numbers):
    X = np.random.default_rng(0).integers(1, 999, (400, 40)) / 100
    X[:, -1] = X[:, :-1].sum(axis=1).round(2)
    y, w = np.arange(400) % 2, np.r_[np.ones(39), -1, 0]
    Z = signed(X, y, exact=Fraction if numbers == "binary" else lambda v: Fraction(repr(v)))
    rows = task(X, y, numbers)
    exact = [dot(z, list(map(Fraction, w))) for z in Z]
    assert (np.sign(rows.source.whole.scores(rows.sides, w)) != np.sign(exact)).any()
    assert (SideTest.of(rows, vector_of(w)).signs(rows.source.whole) == np.sign(exact)).all()


@pytest.mark.parametrize("seed", range(30))
def test_enclosure_never_accepts_a_zero_weight(seed):
    rng = np.random.default_rng(seed)
    Z = rng.integers(-(2**40), 2**40, (12, 11)).astype(float)
    Z[-1] = -Z[:-1].sum(axis=0)
    assert weights_are_positive(Z)
    Z[-1] = -Z[1:-1].sum(axis=0)
    assert not weights_are_positive(Z)


def test_enclosure_allows_for_decimals():
    """In these tenths the first row has weight zero. In their floats it may have a little."""
    for digits in np.random.default_rng(0).integers(-30, 30, (3000, 4, 3)):
        digits[-1] = -digits[1:-1].sum(axis=0)
        assert not weights_are_positive(digits / 10)


def test_hull_distance_allows_for_cancellation():
    tiny = 2.0**-60
    rows = two_class_task(as_source([[1, 0], [tiny, tiny], [1, 0]], [1, 1, 0], "binary"), False)
    evenly = Proposal(rows.source.whole, np.arange(3), np.ones(3), None)
    assert (
        _hull_distance(rows, Preconditioner.uniform(rows), evenly) ** 2
        >= 2 * (Fraction(tiny) / 3) ** 2
    )


@given(arrays(float, (3, 2), elements=FLOATS))
def test_integer_columns_are_exact(X):
    M, units = integer_columns(X, np.zeros(2, dtype=np.int8))
    assert [[m * u for m, u in zip(row, units)] for row in M.tolist()] == X.tolist()


@given(st.fractions(0), st.integers(-1200, 1200))
def test_directed_conversions(fraction, exponent):
    value = fraction * Fraction(2) ** exponent
    assert float_below(value) <= value <= float_above(value)
