import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale
from support import IRIS, WDBC, arrays, grids, planted, shared

from novikoff import detect_separation, verify

TIE = pd.DataFrame(
    {"a": [0, 0, 1, 1, 3, 3, 0, 3], "b": [3, 3, 2, 2, 0, 0, 1, 3], "y": [0, 1, 0, 1, 0, 1, 0, 1]}
)
TOTAL = pd.DataFrame({"a": [1, 2, 3, 4, 2, 1, 3, 0.1], "b": [2, 1, 1, 3, 3, 1, 3, 0.2]})
TOTAL = TOTAL.assign(total=TOTAL["a"] + TOTAL["b"], y=[0, 1, 0, 1, 0, 1, 0, 1])


def assert_same_or_fragile(result, exact):
    if not result.fragile:
        assert (result.kind, result.separated_rows) == (exact.kind, exact.separated_rows)
    assert set(result.nearly_separated_rows) == {*exact.separated_rows, *result.separated_rows}
    first_sentence = str(result).split("\n")[0].lower()
    assert f" {exact.kind}" in f" {first_sentence}"
    assert exact.kind == "overlap" or "every estimate is finite" not in str(result)
    assert exact.kind == "overlap" or not result.finite


def rotated(X, seed, dtype=np.float64):
    rng = np.random.default_rng(seed)
    rotation = np.linalg.qr(rng.standard_normal((X.shape[1],) * 2))[0]
    return ((X + rng.standard_normal(X.shape[1])) @ rotation).astype(dtype)


@pytest.mark.parametrize("family", ["binomial", "poisson", "multinomial"])
@given(grids(most_rows=14), st.integers(0, 99), st.sampled_from([np.float32, np.float64]))
def test_a_rotation_gives_the_same_answer_or_is_fragile(family, data, seed, dtype):
    X, y = data
    result = detect_separation(rotated(X, seed, dtype), y, family=family)
    assert_same_or_fragile(result, detect_separation(X, y, family=family))


@pytest.mark.parametrize("family", ["binomial", "poisson"])
@settings(max_examples=60)
@given(grids(most_rows=20), st.integers(0, 99))
def test_so_it_does_beside_absorbed_factors(family, data, seed):
    X, y = data
    groups = np.random.default_rng(seed).integers(3, size=len(y))
    frames = [
        pd.DataFrame(values).add_prefix("x").assign(y=y, g=groups)
        for values in (rotated(X, seed), X)
    ]
    assert_same_or_fragile(
        *(detect_separation("y ~ . | g", frame, family=family) for frame in frames)
    )


def test_a_tie_after_scaling():
    result = detect_separation(scale(TIE[["a", "b"]]), TIE["y"])
    assert (result.kind, result.fragile, result.nearly_separated_rows) == ("overlap", True, [6, 7])
    assert str(result).startswith("To within rounding, there is quasi-complete separation: 2 of 8")
    verify(result.certificate, scale(TIE[["a", "b"]]), TIE["y"])
    by_formula = detect_separation("y ~ scale(a) + scale(b)", TIE)
    assert_same_or_fragile(by_formula, detect_separation("y ~ a + b", TIE))


def test_on_the_command_line(cli, tmp_path):
    path, output = tmp_path / "scaled.csv", tmp_path / "out.csv"
    TIE.assign(a=scale(TIE["a"]), b=scale(TIE["b"])).to_csv(path, index=False)
    found = cli.json("separation", path, "--target", "y", "--output", output)
    assert (found["fragile"], found["finite"], found["nearly_separated_rows"]) == (
        True,
        False,
        [7, 8],
    )
    assert len(pd.read_csv(output)) == 6
    assert cli("separation", path, "--target", "y").stdout.startswith("To within rounding")


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_endometrial_after_pca(dtype):
    X, y = arrays(shared("endometrial.csv"), "HG")
    result = detect_separation(PCA().fit_transform(X.astype(dtype)), y)
    assert_same_or_fragile(result, detect_separation(X, y))
    assert not detect_separation(scale(X), y).fragile  # equal values stay equal


@pytest.mark.parametrize("formula", ["y ~ a + b + total", "y ~ b + a + I(a * 0.4536)"])
def test_a_rounded_sum_is_aliased(formula):
    result = detect_separation(formula, TOTAL)
    assert result.fragile and result.finite
    assert f"the other terms determine {formula.split(' + ')[-1]};" in str(result)
    assert result.estimates()["ml"].isna().tolist() == [False, False, False, True]


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_a_covariate_that_factors_absorb_to_within_rounding(family):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"i": rng.integers(2500, size=20_000), "j": rng.integers(9, size=20_000)})
    frame["mass"] = np.log(rng.uniform(1, 9, 2500)[frame["i"]] * rng.uniform(1, 9, 9)[frame["j"]])
    frame["x"], frame["y"] = rng.standard_normal(20_000), rng.integers(2, size=20_000)
    sound = detect_separation("y ~ x | i + j", frame, family=family)
    result = detect_separation("y ~ x + mass | i + j", frame, family=family)
    assert result.fragile and not sound.fragile
    assert result.nearly_separated_rows == sound.separated_rows
    assert "Aliased to within rounding: mass." in str(result)


@pytest.mark.parametrize("coding", ["poly", "diff", "helmert"])
@settings(max_examples=25)
@given(st.integers(0, 999))
def test_contrasts(coding, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"g": list("abc") * 4, "x": rng.integers(4, size=12) / 10})
    frame["y"] = rng.integers(2, size=12)
    result = detect_separation(f"y ~ C(g, contr.{coding})*x", frame)
    assert_same_or_fragile(result, detect_separation("y ~ g*x", frame))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("n", "d", "noise"), [(30, 2, 0), (3000, 8, 0.1), (50, 80, 0), (900, 40, 0)]
)
def test_sound_data_raises_no_alarm(dtype, n, d, noise):
    X, y = planted(n, d, noise)
    rare = np.arange(n) < 3
    assert not detect_separation(X.astype(dtype), y).fragile
    assert not detect_separation(np.c_[X, rare, rare].astype(dtype), y | rare).fragile


@pytest.mark.parametrize("gap", [1e-6, 1e-9, 1e-11, -1e-6, -1e-9, -1e-11])
def test_a_thin_gap_is_no_rounding(gap):
    X = np.c_[[0, 1, 2, 2 + gap, 3, 4]] / 3
    result = detect_separation(X, [0, 0, 0, 1, 1, 1])
    assert (result.kind, result.fragile) == ("complete" if gap > 0 else "overlap", False)


def test_float32_that_has_lost_its_type():
    X, y = planted(60, 2, noise=0.3)
    exact = np.c_[X.round(1), np.arange(60) < 5], y | (np.arange(60) < 5)
    single = rotated(exact[0], 0, np.float32)
    for values in (single.astype(float), single.astype(str).astype(float)):
        assert_same_or_fragile(detect_separation(values, exact[1]), detect_separation(*exact))


def test_a_column_of_mere_rounding_gets_a_note():
    X, y = planted(60, 3, noise=0.3)
    result = detect_separation(X * [1, 1, 1e-15], y)
    assert result.finite and "x2 could be mere rounding" in str(result)


def test_scaled_wdbc_is_sound():
    X, y = arrays(WDBC, "diagnosis")
    assert not detect_separation(scale(X), y).fragile


def test_overlap_that_hangs_on_one_row():
    X, y = arrays(IRIS, "species")
    result = detect_separation(X[50:], y[50:])
    assert result.finite
    assert "leaving out row 33 or row 83 (counting from 0) would separate all" in result.notes[0]


@pytest.mark.parametrize("family", ["binomial", "poisson", "multinomial"])
@given(grids(most_rows=12, most_columns=2))
def test_lone_rows_against_trying_each(family, data):
    X, y = data
    result = detect_separation(X, y, family=family)
    judge = "binomial" if family == "multinomial" else family
    lone = {
        i
        for i in range(len(y) * result.finite)
        if not detect_separation(np.delete(X, i, 0), np.delete(y, i), family=judge).finite
    }
    found = {one.row for one in result.details.lone_rows}
    assert found <= lone and len(found) == min(3, len(lone))
