"""Printed bounds lie on the safe side of values worked out in fractions."""

import math
import re
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from sklearn.exceptions import ConvergenceWarning

import novikoff as nv
from novikoff.core.words import count_above, figure_above, figure_below
from novikoff.plot import boundary, convergence
from novikoff.theorem.trace_wording import step_table

VALUES = st.floats(allow_nan=False, allow_infinity=False) | st.fractions()


def after(words, text):
    return Fraction(re.search(re.escape(words) + r"([\d.]*\d(e[+-]\d+)?)", text)[1])


def neighbours(a):
    """The rows a and a + 1, with their γ² and R²."""
    return ([[a], [a + 1]], [0, 1]), Fraction(1, (2 * a + 1) ** 2 + 4), (a + 1) ** 2 + 1


def legend(ax):
    return " ".join(text.get_text() for text in ax.get_legend().get_texts())


@given(VALUES, st.integers(1, 8))
def test_figures_enclose_the_value_closely(value, digits):
    low, high = Fraction(figure_below(value, digits)), Fraction(figure_above(value, digits))
    assert low <= value <= high
    assert high - low <= abs(Fraction(value)) / 10 ** (digits - 1)


@given(VALUES.map(abs), st.integers(1, 8))
def test_no_count_within_the_bound_exceeds_its_figure(bound, digits):
    assert Fraction(count_above(bound, digits)) >= math.floor(bound)


def test_tidy_figures():
    assert figure_above(0.5) == figure_below(Fraction(1, 2)) == "0.5"
    assert figure_below(-0.0) == "0"
    assert count_above(65 + 1e-12) == count_above(65 - 1e-12) == "65"
    assert count_above(65.00001) == "65.0001"
    assert count_above(math.inf) == "inf"
    assert count_above(Fraction(10**400 + 1, 3)) == "3.33334e+399"


@given(st.integers(1, 3000))
def test_results(a):
    data, squared_margin, squared_radius = neighbours(a)
    for result, words in (
        (nv.mistake_bound(*data), "At most "),
        (nv.trace(*data, max_iter=1), "allows "),
    ):
        text = repr(result)
        assert after(words, text) >= squared_radius / squared_margin
        assert after("R = ", text) ** 2 >= squared_radius
        assert after("γ = ", text) ** 2 <= squared_margin


@given(st.integers(1, 3000))
def test_one_pass(a):
    data, _, squared_radius = neighbours(a)
    result = nv.one_pass_bound(*data, coef=[1], margin=1 / 3)
    text = repr(result)
    assert after("At most ", text) >= math.floor(result.bound)
    assert after("R = ", text) ** 2 >= squared_radius
    assert after("D = ", text) >= a + Fraction(1 / 3)


@pytest.mark.parametrize("a", [1, 2, 5, 33])
def test_step_table(a):
    data, squared_margin, squared_radius = neighbours(a)
    run = nv.trace(*data, max_iter=20)
    heading, _, *lines = step_table(run, run.steps, int)
    assert len(lines) == run.n_updates > 0
    for k, line in enumerate(lines, 1):
        cells = dict(zip(heading, line))
        assert Fraction(cells["ceiling"]) ** 2 >= k * squared_radius
        assert Fraction(cells["floor"]) ** 2 <= k**2 * squared_margin


def test_command(cli, write):
    def sentence(a):
        output = cli("check", write(f"x,y\n{a},0\n{a + 1},1\n"), "--target", "y").stdout
        return " ".join(output.split())

    assert "mistake bound (R/γ)² = 5.19841e+6." in sentence(33)  # 5,198,401
    assert "mistake bound ⌊(R/γ)²⌋ = 65." in sentence(1)


def test_warning():
    with pytest.warns(ConvergenceWarning, match="mistake bound") as caught:
        nv.Perceptron(max_iter=2).fit([[3], [4], [-4.8]], [0, 1, 0])
    assert after("bound is ", str(caught[0].message)) >= (Fraction("4.8") ** 2 + 1) * 53


def test_legends():
    data, squared_margin, squared_radius = neighbours(33)
    ax = convergence(nv.trace(*data, max_iter=2), ax=Figure().subplots())
    assert after("bound ", legend(ax)) >= squared_radius / squared_margin
    ax = boundary([[-0.66666], [0.66666]], [0, 1], ax=Figure().subplots())
    assert after("margin ±", legend(ax)) == Fraction("0.6666")
