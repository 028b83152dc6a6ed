from decimal import Decimal

import formulaic
import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from cones import summary

from novikoff import detect_separation, verify

TRIAL = pd.DataFrame(
    {
        "y": [0, 1, 0, 1, 1, 1, 0, 1],
        "x": [1.0, 2, 3, 1, 2, 5, 4, 3],
        "k": [1, 1, 2, 2, 3, 3, 1, 2],
        "g": ["a", "a", "B", "B", "c", "c", "a", "B"],
    }
)


def design(result):
    model = result.details.model
    return model.table.positions.tolist(), model.table.X.tolist()


def test_one_reading_for_a_column_and_its_interactions():
    frame = pd.DataFrame({"g": list("aabbb"), "x": [1 / 3, 1 / 3, 0.1, 0.2, 0.3]})
    frame["y"] = [0, 1, 0, 1, 0]
    result = detect_separation("y ~ x*g", frame)
    assert result.finite
    verify(result.certificate, "y ~ x*g", frame)


@pytest.mark.parametrize("right", ["a:b", "I(a * b)", "I(a ** 3)", "I(a ** -1)", "C(k):I(b * b)"])
def test_integers_do_not_wrap(right):
    frame = TRIAL.assign(a=4 * 10**9 + TRIAL["k"], b=(10**9 * TRIAL["x"]).astype(int))
    in_floats = frame.astype({"a": float, "b": float})
    assert design(detect_separation(f"y ~ {right}", frame)) == design(
        detect_separation(f"y ~ {right}", in_floats)
    )


def test_other_types_of_column():
    expected = summary(detect_separation("y ~ x + g", TRIAL))
    decimals = pl.from_pandas(TRIAL).with_columns(x=pl.Series([Decimal(v) for v in TRIAL["x"]]))
    for frame in (decimals, TRIAL.convert_dtypes(), TRIAL.convert_dtypes(dtype_backend="pyarrow")):
        assert summary(detect_separation("y ~ x + g", frame)) == expected
    times = pd.date_range("2024-10-27 00:15", periods=4, freq="30min", tz="UTC")
    across = pd.DataFrame({"t": times.tz_convert("Europe/Berlin"), "y": [0, 0, 1, 1]})
    assert detect_separation("y ~ t", across).kind == "complete"


@pytest.mark.parametrize(
    "right", ["C(g, contr.treatment('c'))", "I(x > x.median())", "k + g", "I(c.fillna(0))", "c + g"]
)
def test_the_design_is_formulaics_in_python_and_from_a_file(cli, tmp_path, right):
    frame = TRIAL.assign(c=[1, 2, 3, 4, None, None, 1, 2], y=[0, 1, None, 1, 1, 0, None, 0])
    _, theirs = formulaic.model_matrix(f"y ~ {right}", frame)
    result = detect_separation(f"y ~ {right}", frame)
    assert design(result) == (theirs.index.tolist(), theirs.to_numpy(float)[:, 1:].tolist())
    frame.to_csv(tmp_path / "in.csv", index=False)
    result.certificate.save(tmp_path / "proof.json")
    asked = tmp_path / "in.csv", "--formula", f"y ~ {right}"
    assert cli.json("separation", *asked)["coefficients"] == result.coefficients
    cli("verify", tmp_path / "proof.json", *asked)


def test_truths_and_whole_numbers_in_a_file(cli, tmp_path):
    TRIAL.assign(flag=TRIAL["k"] == 3).to_csv(tmp_path / "in.csv", index=False)
    found = cli.json("separation", tmp_path / "in.csv", "--formula", "y ~ I(~flag) + I(k % 2)")
    assert found["coefficients"]["I(~flag)"] == "-inf"


def test_a_gap_does_not_empty_a_scaled_column():
    frame = TRIAL.assign(x=TRIAL["x"].where(TRIAL.index > 0))
    assert detect_separation("y ~ scale(x)", frame).n_missing == 1


def test_what_could_pass_unseen_is_said():
    with pytest.warns(UserWarning, match="y has the data's index in another order"):
        detect_separation(TRIAL[["x"]], TRIAL["y"][::-1])
    with pytest.raises(ValueError, match="offset can only be added"):
        detect_separation("y ~ k - offset(x)", TRIAL)
    with pytest.raises(ValueError, match="weights must hold a number for each"):
        detect_separation("y ~ k", TRIAL, weights=[1, 2])
    assert "Some rows lack x and are kept" in str(detect_separation("y ~ I(x.fillna(0))", GAPPY))


def test_the_callers_names():
    frame = TRIAL.set_axis(list("stuvwxyz"))
    cutoff, C, shuffled = 2, 1.0, frame["x"].sort_values()  # noqa: F841

    def above(values):
        return values > cutoff

    result = detect_separation("y ~ above(k) + shuffled + C(g == 'a')", frame)
    assert design(result) == design(detect_separation("y ~ I(k > 2) + x + C(g == 'a')", frame))
    verify(result.certificate, "y ~ above(k) + shuffled + C(g == 'a')", frame)


def test_factor_and_offset():
    result = detect_separation("y ~ factor(k) + offset(np.log(x))", data=TRIAL)
    assert result.coefficients == {
        "Intercept": "finite",
        "factor(k)[T.2]": "finite",
        "factor(k)[T.3]": "+inf",
    }
    with pytest.raises(ValueError, match=r"Row 0, term 'offset.*not finite"):
        detect_separation("y ~ k + offset(np.log(x - 1))", TRIAL)


def test_a_design_with_its_own_column_of_ones():
    X = sm.add_constant(TRIAL[["x"]].assign(c=TRIAL["k"] // 3), prepend=False)
    result = detect_separation(X, TRIAL["y"])
    assert result.coefficients == {"x": "finite", "c": "+inf", "const": "finite"}
    assert result.blamed == ["c"]
    verify(result.certificate, X, TRIAL["y"])


def test_later_changes_to_the_array_change_no_answer():
    X = np.c_[[1.0, 2, 3]]
    result = detect_separation(X, [0, 1, 1])
    X *= -1
    assert result.coefficients["x0"] == "+inf"
    verify(result.certificate, -X, [0, 1, 1])


GAPPY = TRIAL.assign(x=TRIAL["x"].where(TRIAL.index != 1), n=3, z=[1, 2, 0, 1, 0, 0, 2, 1])


@pytest.mark.parametrize(
    ("build", "formula", "family"),
    [
        (smf.logit, "y ~ g + x", "binomial"),
        (smf.probit, "y ~ g + x", "binomial"),
        (smf.poisson, "z ~ g + x", "poisson"),
        (smf.negativebinomial, "z ~ g + x", "poisson"),
        (smf.mnlogit, "z ~ g + x", "multinomial"),
        (lambda f, d: smf.glm(f, d, family=sm.families.Poisson()).fit(), "z ~ g + x", "poisson"),
        (
            lambda f, d: smf.glm(f, d, family=sm.families.Binomial()),
            "z + I(n - z) ~ g + x",
            "binomial",
        ),
    ],
)
def test_a_statsmodels_model(build, formula, family):
    model = build(formula, GAPPY)
    result, expected = detect_separation(model), detect_separation(formula, GAPPY, family=family)
    assert result.separated_rows and result.separated_rows == expected.separated_rows
    assert result.coefficients == expected.coefficients
    assert (result.n_missing, result.blamed) == (1, expected.blamed)
    verify(result.certificate, model)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (smf.ols("y ~ x", TRIAL), {}, "not defined here for statsmodels' OLS"),
        (smf.gee("y ~ x", "g", TRIAL, family=sm.families.Binomial()), {}, "GEE"),
        (smf.glm("y ~ x", TRIAL), {}, "Gaussian family"),
        (smf.logit("y ~ x", TRIAL), {"family": "poisson"}, "leave out family"),
        (smf.logit("y ~ x", TRIAL), {"weights": TRIAL["x"]}, "give it alone"),
    ],
)
def test_other_models_are_refused(model, options, message):
    with pytest.raises(ValueError, match=message):
        detect_separation(model, **options)
