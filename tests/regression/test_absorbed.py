import subprocess
import sys
from unittest import mock

import numpy as np
import pandas as pd
import polars as pl
import pytest
from cones import answer, summary
from hypothesis import given, settings
from hypothesis import strategies as st
from support import shared

from novikoff import Undecided, checker, detect_separation, verify
from novikoff.regression.fixed_effects import peeling as absorbed
from novikoff.separable.prove.numbers import IntegerColumns


def without_the_dense_method():
    return mock.patch.object(absorbed, "MOST_WRITTEN_OUT", 0)


def panel(seed, family, n_rows, n_levels):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({name: rng.integers(n_levels, size=n_rows) for name in "fgh"})
    frame["a"] = rng.integers(-2, 3, n_rows) / 10
    frame["b"] = rng.random(n_rows) < 0.15
    frame["y"] = (rng.random(n_rows) < 0.4) * (1 if family == "binomial" else 3)
    return frame


@pytest.mark.parametrize("family", ["binomial", "poisson"])
@pytest.mark.parametrize("factors", [["f"], ["f", "g"], ["f", "g", "h"], ["f^g", "h"]])
@settings(max_examples=25)
@given(st.integers(0, 10**6), st.integers(3, 40), st.integers(1, 6))
def test_against_dummies_and_linear_programs(family, factors, seed, n_rows, n_levels):
    frame = panel(seed, family, n_rows, n_levels)
    formula = f"y ~ a + b | {' + '.join(factors)}"
    with without_the_dense_method():
        result = detect_separation(formula, frame, family=family)
        found = summary(result)
    groups = [frame.groupby(factor.split("^")).ngroup() for factor in factors]
    X = np.column_stack([*map(pd.get_dummies, groups), frame["a"] * 10, frame["b"]]).astype(float)
    assert found == answer(family, X, frame["y"].to_numpy(), [X.shape[1] - 2, X.shape[1] - 1])
    assert detect_separation(X, frame["y"], family=family).separated_rows == result.separated_rows
    verify(result.certificate, formula, frame)
    terms = [term for term in result.blamed if term in "ab"] or ["1"]
    kept = [term for term in result.blamed if term in factors] or ["0"]
    fewer = f"y ~ {' + '.join(terms)} | {' + '.join(kept)}"
    assert detect_separation(fewer, frame, family=family).separated_rows == result.separated_rows


@given(st.lists(st.tuples(st.floats(-1e300, 1e300), st.integers(-(2**61), 2**61)), min_size=1))
def test_weighted_sums_are_exact(pairs):
    X = np.array([[value] for value, _ in pairs])
    weights = np.array([weight for _, weight in pairs])
    columns = IntegerColumns.of(X, np.zeros(1, np.int8))
    (unit,), integers = columns.units, columns.integers(X)[:, 0].astype(object)
    assert [integer * unit for integer in integers] == X[:, 0].tolist()
    assert columns.weighted_sums(weights, X)[0] == weights.astype(object) @ integers


@pytest.mark.parametrize("number", range(1, 19))
def test_ppmlhdfe(number):
    frame = pd.read_csv(shared(f"ppmlhdfe/{number:02}.csv"))
    covariates, factors = (" + ".join(frame.filter(regex=start)) for start in ("^x", "^id"))
    formula = f"y ~ {covariates or 1} | {factors or 0}"
    result = detect_separation(formula, frame, family="poisson")
    assert result.separated_rows == np.flatnonzero(frame["separated"]).tolist()
    assert not result.fragile
    verify(result.certificate, formula, frame)


def groups_frame(n_groups, size=6):
    """Every tenth group, and so the reference, has only successes."""
    rng, ids = np.random.default_rng(0), np.repeat(np.arange(n_groups), size)
    frame = pd.DataFrame({"id": ids, "x": rng.standard_normal(len(ids))})
    frame["y"] = np.where(ids % 10 == 0, 1, np.where(ids == 7, 0, np.arange(len(ids)) % 2))
    return frame


@pytest.mark.parametrize("right", ["x + C(id)", "C(id) + x", "0 + C(id) + x", "C(id) + I(id > 30)"])
def test_a_large_factor_has_the_coefficients_of_its_dummies(right):
    frame = groups_frame(60)
    result = detect_separation(f"y ~ {right}", frame)
    with mock.patch("novikoff.regression.formulas.terms.MANY_LEVELS", 100):
        dense = detect_separation(f"y ~ {right}", frame)
    assert list(result.coefficients.items()) == list(dense.coefficients.items())
    assert result.separated_rows == dense.separated_rows
    verify(dense.certificate, f"y ~ {right}", frame)
    verify(result.certificate, f"y ~ {right}", frame)


@pytest.mark.parametrize("formula", ["y ~ x + C(id)", "y ~ x | id"])
def test_groups_are_named(formula):
    result = detect_separation(formula, groups_frame(250))
    (levels,) = result.separated_groups.values()
    assert sorted(map(int, levels)) == sorted([7, *range(0, 250, 10)])
    assert "26 have one outcome" in str(result) and "With y = 0: 7." in str(result)
    assert "230 and 240." in str(result) and "inf" not in str(result).replace("finite", "")


@pytest.mark.parametrize("as_text", [False, True])
def test_very_many_levels(as_text):
    frame = groups_frame(50_000, size=2)
    if as_text:
        result = detect_separation(
            frame[["x"]].assign(id="g" + frame["id"].astype(str)), frame["y"]
        )
    else:
        result = detect_separation("y ~ x + C(id)", frame)
    assert len(result.separated_rows) == 2 * 5001 and len(result.coefficients) == 50_001
    assert (result.coefficients["x"], result.coefficients["Intercept"]) == ("finite", "+inf")


@pytest.mark.parametrize("right", ["x:C(id)", "C(id, contr.sum)", "C(id + 1)"])
def test_too_many_columns_are_refused_by_name(right):
    with pytest.raises(ValueError, match=r"over the limit of 2,000.*id.* makes 49,999; absorb it"):
        detect_separation(f"y ~ {right}", groups_frame(50_000, size=2))


def test_a_covariate_that_separates_within_groups():
    frame = groups_frame(3000, size=2).assign(y=lambda f: (f["x"] > f["id"] % 3 - 1).astype(int))
    result = detect_separation("y ~ x | id", frame)
    assert (result.kind, result.coefficients) == ("complete", {"x": "+inf"})
    assert result.blamed == ["x", "id"]
    verify(result.certificate, "y ~ x | id", frame)


def test_a_long_chain_of_levels():
    """Each row is left alone in its group only once the row before it has gone."""
    rows = np.arange(300)
    frame = pd.DataFrame({"f": rows // 2, "g": (rows + 1) // 2, "y": rows % 2})
    with without_the_dense_method():
        result = detect_separation("y ~ 1 | f + g", frame)
    assert result.kind == "complete"
    verify(result.certificate, "y ~ 1 | f + g", frame)


def test_the_dense_method_takes_over_where_floats_cannot_see():
    frame = pd.DataFrame({"g": [0, 0, 0, 1, 1], "y": [0, 1, 0, 0, 1]})
    frame["a"], frame["b"] = [1, 2, 3, 1, 1], [1, np.nextafter(2, 3), 3, 1, 1]
    result = detect_separation("y ~ a + b | g", frame)
    assert result.separated_rows == [0, 1, 2] and result.fragile
    verify(result.certificate, "y ~ a + b | g", frame)


def test_no_room_is_undecided():
    with (
        without_the_dense_method(),
        mock.patch("novikoff.regression.fixed_effects.span.MOST_REDUCED_COLUMNS", 0),
        pytest.raises(Undecided, match="drop a factor"),
    ):
        detect_separation("y ~ x | id", groups_frame(20))


def test_a_file_gives_the_rows_to_fit(cli, tmp_path):
    frame = groups_frame(20).assign(firm=lambda f: "F" + f["id"].astype(str), note="kept")
    frame.loc[8, "firm"] = None
    path, proof, output = (tmp_path / name for name in ("in.csv", "proof.json", "out.csv"))
    frame.to_csv(path, index=False)
    formula = "--formula", "y ~ x | firm"
    options = "--certificate", proof, "--output", output, "--report", tmp_path / "page.html"
    found = cli.json("separation", path, *formula, *options)
    assert found["separated_groups"] == {"firm": ["F0", "F7", "F10"]} and found["n_missing"] == 1
    expected = frame.drop([8, *(row - 1 for row in found["separated_rows"])])
    assert output.read_text() == expected.to_csv(index=False)
    cli("verify", proof, path, *formula)
    verify(proof, formula[1], pl.read_csv(path))
    alone = subprocess.run([sys.executable, checker.__file__, proof, path], capture_output=True)
    assert b"quasi-complete separation of 18 rows" in alone.stdout, alone.stderr
    assert "--output" in cli("separation", path, *formula, "--estimates", code=2).stderr


def test_two_classes_of_three(cli, tmp_path):
    path, proof = tmp_path / "in.csv", tmp_path / "proof.json"
    path.write_text("g,y\n1,c\n1,a\n1,b\n2,a\n2,c\n")
    asked = "--formula", "y ~ 1 | g"
    sides = "--positive", "a", "--negative", "b"
    found = cli.json("separation", path, *asked, *sides, "--certificate", proof)
    assert found["separated_rows"] == [4]
    cli("verify", proof, path, *asked)


@pytest.mark.parametrize(
    ("formula", "family", "message"),
    [
        ("y ~ x | id[x]", "binomial", "cannot be absorbed"),
        ("y ~ x | firm", "binomial", "'firm' is not a column"),
        ("y ~ x | id | x", "binomial", "one right side"),
        ("y ~ x | id", "multinomial", "cannot absorb"),
    ],
)
def test_bad_factors(formula, family, message):
    with pytest.raises(ValueError, match=message):
        detect_separation(formula, groups_frame(5), family=family)
