"""The kernel bound, against kernels worked out to 200 digits."""

from decimal import Context, Decimal, localcontext

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import novikoff as nv
from novikoff.core.rows.constraints import WIDE
from novikoff.perceptron.dual import Kernel, resolve_gamma
from novikoff.reading.inputs import as_source
from novikoff.theorem.kernel_values import kernel_matrix

CLOSE = [[3e7], [3e7 + 0.1]]


@pytest.fixture(autouse=True)
def many_digits():
    with localcontext(Context(prec=200)):
        yield


def wide(X):
    """Sparse, with too many columns in use to be made dense."""
    return sparse.csr_array(np.c_[X, np.ones((len(X), WIDE))])


def true_matrix(X, numbers, kernel, gamma, degree=1, coef0=0.0):
    cells = X.toarray() if sparse.issparse(X) else np.asarray(X)
    read = Decimal if numbers == "binary" else lambda value: Decimal(repr(value))
    rows = [[read(value) for value in row] for row in cells.tolist()]

    def value(a, b):
        if kernel == "rbf":
            return (-Decimal(gamma) * sum((p - q) ** 2 for p, q in zip(a, b))).exp()
        base = Decimal(gamma) * sum(p * q for p, q in zip(a, b)) + Decimal(coef0)
        return base**degree if degree else Decimal(1)

    return [[value(a, b) for b in rows] for a in rows]


def true_squares(K):
    """γ² and R² for two rows of opposite classes: γ is the distance from 0 to a segment."""
    aa, bb, ab = K[0][0] + 1, K[1][1] + 1, -(K[0][1] + 1)
    t = min(max((aa - ab) / (aa + bb - 2 * ab), 0), 1)
    return (1 - t) ** 2 * aa + 2 * t * (1 - t) * ab + t**2 * bb, max(aa, bb)


def assert_encloses(found, K):
    squared_margin, squared_radius = true_squares(K)
    assert Decimal(found.margin) ** 2 <= squared_margin <= Decimal(found.margin_upper) ** 2
    assert Decimal(found.radius) ** 2 >= squared_radius
    assert Decimal(found.bound) >= squared_radius / squared_margin


@st.composite
def close_pairs(draw):
    """Two rows of short decimals, which are near to each other or nearly orthogonal."""
    offset, places = 10 ** draw(st.integers(0, 13)), draw(st.integers(0, 8))
    width = draw(st.integers(1, 3))
    steps = st.lists(st.integers(-30, 30), min_size=width, max_size=width)
    X = (offset + np.array([draw(steps), draw(steps)])) / 10**places
    X[1, -1] *= draw(st.sampled_from([1, 1, -1]))
    return X


FORMS = st.sampled_from([np.array, sparse.csr_array, wide])
READINGS = st.sampled_from(["auto", "binary"])
GAMMAS = st.sampled_from([1e-20, 1e-9, 0.01, 0.3, 1.0, 700.0, 1e12])
KERNELS = st.fixed_dictionaries(
    {
        "kernel": st.sampled_from(["rbf", "poly"]),
        "gamma": GAMMAS,
        "degree": st.integers(0, 6),
        "coef0": st.sampled_from([0.0, 0.1, 1.0]),
    }
)


@given(close_pairs(), FORMS, READINGS, KERNELS, st.booleans())
def test_each_value_is_within_its_error(X, form, numbers, settings, cancel):
    X = form(X)
    if cancel:
        settings["coef0"] = -settings["gamma"] * float((X @ X.T)[0, 1])
    kernel = Kernel(settings["kernel"], settings["degree"], settings["gamma"], settings["coef0"])
    found = kernel_matrix(kernel, X, as_source(X, [0, 1], numbers).decimals)
    K = true_matrix(X, numbers, **settings)
    for i, j in np.ndindex(2, 2):
        assert abs(Decimal(found.values[i, j]) - K[i][j]) <= Decimal(found.errors[i, j])


@given(close_pairs(), FORMS, READINGS, KERNELS)
def test_the_bracket_holds_or_the_call_is_undecided(X, form, numbers, settings):
    K = true_matrix(form(X), numbers, **settings)
    try:
        assert_encloses(nv.kernel_mistake_bound(form(X), [0, 1], numbers=numbers, **settings), K)
    except nv.NotSeparable:
        assert K[0] == K[1]
    except nv.Undecided:
        squared_margin, squared_radius = true_squares(K)
        assert squared_margin < squared_radius * Decimal("1e-10")


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, wide])
@pytest.mark.parametrize("numbers", ["auto", "binary"])
@pytest.mark.parametrize("X", [CLOSE, [[3e13], [3e13 + 0.1]]])
def test_close_rows_far_from_the_origin(X, form, numbers):
    found = nv.kernel_mistake_bound(form(X), [0, 1], gamma=1, numbers=numbers)
    assert_encloses(found, true_matrix(X, numbers, "rbf", 1))
    assert found.margin_upper <= found.margin * (1 + 1e-6)
    if X is CLOSE or numbers == "auto":
        assert round(found.margin, 6) == 0.070534


@pytest.mark.parametrize("degree", [50, 1000, 10**6])
def test_high_degrees(degree):
    X, settings = [[0.6, 0.8], [0.8, 0.6]], {"kernel": "poly", "gamma": 1, "degree": degree}
    found = nv.kernel_mistake_bound(X, [0, 1], **settings)
    assert_encloses(found, true_matrix(X, "auto", **settings))


@pytest.mark.parametrize(
    ("X", "gamma"), [([[0], [2e154]], 1e-308), ([[0], [1e-160]], 1e308), ([[0], [1e200]], 1)]
)
def test_distances_beyond_the_range_of_floats(X, gamma):
    found = nv.kernel_mistake_bound(X, [0, 1], gamma=gamma, numbers="binary")
    assert_encloses(found, true_matrix(X, "binary", "rbf", gamma))


@pytest.mark.parametrize("kernel", ["rbf", "poly"])
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_rows_of_zeros_conflict(kernel, form):
    with pytest.raises(nv.NotSeparable):
        nv.kernel_mistake_bound(form(np.zeros((2, 2))), [0, 1], kernel=kernel)


@pytest.mark.parametrize("settings", [{"gamma": -1}, {"degree": -1}, {"degree": 0.5}])
def test_parameters_without_a_feature_space(settings):
    with pytest.raises(ValueError, match="from 0 up"):
        nv.kernel_mistake_bound([[1], [2]], [0, 1], kernel="poly", **settings)


@pytest.mark.parametrize("gamma", [1, "scale"])
def test_the_perceptron_tells_close_sparse_rows_apart(gamma):
    X = np.array(CLOSE)
    expected = nv.KernelPerceptron(gamma=gamma).fit(X, [0, 1]).decision_function(X)
    assert expected[0] < 0 < expected[1]
    for trained_on in (X, sparse.csr_array(X)):
        model = nv.KernelPerceptron(gamma=gamma).fit(trained_on, [0, 1])
        for form in (np.array, sparse.csr_array, sparse.csr_matrix):
            assert model.decision_function(form(X)) == pytest.approx(expected)


def test_scale_counts_the_zeros_of_sparse_rows():
    X = np.array([[0, 3.0, 0], [1, 0, 0]])
    assert resolve_gamma("scale", sparse.csr_array(X)) == pytest.approx(1 / (3 * X.var()))
