"""Formulas as R and fixest spell them."""

import numpy as np
import pandas as pd
import pytest

from novikoff import detect_separation

RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "y": RANDOM.integers(2, size=120),
        "x": RANDOM.integers(1, 9, size=120),
        "year": RANDOM.integers(2001, 2004, size=120),
        "g": RANDOM.choice(["a", "b"], 120),
        "i": RANDOM.integers(5, size=120),
    }
)


@pytest.mark.parametrize(
    ("pasted", "own"),
    [
        ("as.factor(year) + sqrt(x)", "C(year) + np.sqrt(x)"),
        ("i(year) + I(i + 1)", "C(year) + I(i + 1)"),
        ("i(year, ref=2002)", "C(year, contr.treatment(2002))"),
        ("i(g, ref='b')", "I(g == 'a')"),
        ("i(year, x)", "C(year):x"),
        ("i(year, x, ref=2002)", "I(x * (year == 2001)) + I(x * (year == 2003))"),
        ("i(g, i.year, ref='a', ref2=[2001, 2002])", "I((g == 'b') & (year == 2003))"),
    ],
)
def test_it_is_the_same_model(cli, tmp_path, pasted, own):
    FRAME.to_csv(data := tmp_path / "data.csv", index=False)
    found = cli.json("separation", data, "--formula", f"y ~ {pasted}", "--estimates")["estimates"]
    expected = detect_separation(f"y ~ {own}", FRAME).refit().params
    np.testing.assert_allclose([row["ml"] for row in found.values()], expected, rtol=1e-6)


def test_a_gap_in_the_levels_of_i_leaves_the_row_out():
    frame = FRAME.assign(year=FRAME.year.where(FRAME.index > 2))
    assert detect_separation("y ~ i(year, x)", frame).n_missing == 3


def test_several_strata_are_crossed():
    found = [
        detect_separation(f"y ~ x {sets}", FRAME, family="conditional").certificate.to_dict()
        for sets in ("| g^year", "+ strata(g, year)", "+ strata(g) + strata(as.factor(year))")
    ]
    assert found[0] == found[1] == found[2]


@pytest.mark.parametrize(
    ("right_side", "words"),
    [
        ("x + (1|g)", r"random effect.*'\| g'"),
        ("x + (1 + x || g)", r"C\(g\):x \| g"),
        ("x | g[x]", r"varying slope.*C\(g\):x"),
        ("x + cluster(g)", r"cluster='g'"),
        ("x * strata(g)", r"x:C\(g\) \+ strata\(g\)"),
        ("ns(x, 3)", r"cr\(x"),
        ("l(x, 1)", "lags"),
        ("floor(x)", r"np\.floor"),
        ("mystery(x)", "make it a column"),
        ("i(year, ref=1999)", "no row has 1999"),
    ],
)
def test_what_to_write_instead(right_side, words):
    with pytest.raises(ValueError, match=words):
        detect_separation(f"y ~ {right_side}", FRAME)
