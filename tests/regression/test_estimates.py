from unittest import mock

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.special import expit
from sklearn.preprocessing import scale
from support import IRIS, WDBC, arrays, planted, shared

from novikoff import detect_separation


def trial():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(50, 20, 60).round(), "site": list("abc") * 20})
    frame["y"] = ((rng.random(60) < 0.5) | (frame["site"] == "a")).astype(int)
    frame["visits"] = rng.poisson(2, 60) * (frame["site"] != "c")
    return frame.assign(days=rng.integers(1, 9, 60))


@pytest.mark.parametrize(("name", "target"), [("endometrial", "HG"), ("sex2", "case")])
def test_firth_matches_logistf(name, target):
    theirs = pd.read_csv(shared(f"answers/{name}.csv"))
    formula = f"{target} ~ {' + '.join(theirs['term'][1:])}"
    ours = detect_separation(formula, pd.read_csv(shared(f"{name}.csv"))).estimates()
    np.testing.assert_allclose(
        ours[["firth", "firth_se"]], theirs[["logistf", "se_logistf"]], atol=1e-4
    )
    found = ours[["firth_low", "firth_high", "firth_p"]]
    np.testing.assert_allclose(found, theirs[["pl_lo", "pl_hi", "p_plr"]], atol=1e-3)
    if name == "endometrial":
        expected = [[np.inf, np.nan], [-0.042183, 0.044332], [-2.902606, 0.845552]]
        np.testing.assert_allclose(ours[["ml", "ml_se"]][1:], expected, atol=1e-6)


def test_firth_adds_a_half_to_each_cell_of_a_table():
    frame = pd.DataFrame({"x": [0, 1], "dead": [3, 7], "n": [10, 7]})
    found = detect_separation("dead/n ~ x", frame).estimates()
    base = np.log(3.5 / 7.5)
    np.testing.assert_allclose(found["firth"], [base, np.log(7.5 / 0.5) - base], atol=1e-5)
    np.testing.assert_allclose(found["ml"], [np.log(3 / 7), np.inf])
    shares = detect_separation("I(dead / n) ~ x", frame, weights="n").estimates()
    pd.testing.assert_frame_equal(shares, found)


def test_one_outcome():
    found = detect_separation("y ~ 1", {"y": [0] * 4}).estimates().loc["Intercept"]
    assert (found["ml"], found["firth"]) == (-np.inf, pytest.approx(np.log(0.5 / 4.5), abs=1e-5))


@pytest.mark.parametrize("build", [smf.logit, smf.probit])
def test_the_limiting_model_when_the_reference_is_separated(build):
    frame = trial()
    found = detect_separation(build("y ~ x + site", frame)).estimates()
    limit = build("y ~ x + site", frame[frame["site"] != "a"]).fit(disp=0)
    assert found["ml"].tolist() == [
        np.inf,
        -np.inf,
        -np.inf,
        pytest.approx(limit.params["x"], 1e-4),
    ]
    assert found["ml_se"]["x"] == pytest.approx(limit.bse["x"], rel=1e-6)
    assert found["firth"].notna().all() == (build is smf.logit)


def test_poisson_with_an_offset():
    frame = trial()
    formula = "visits ~ x + site + offset(np.log(days))"
    found = detect_separation(formula, frame, family="poisson").estimates()
    kept = frame[frame["site"] != "c"]
    limit = smf.poisson("visits ~ x + site", kept, exposure=kept["days"]).fit(disp=0)
    names = limit.params.index
    np.testing.assert_allclose(
        found.loc[names, ["ml", "ml_se"]], np.c_[limit.params, limit.bse], 1e-5
    )
    assert found["ml"]["site[T.c]"] == -np.inf and found["firth"].isna().all()
    model = smf.glm(
        "visits ~ x + site", frame, family=sm.families.Poisson(), exposure=frame["days"]
    )
    pd.testing.assert_frame_equal(detect_separation(model).estimates(), found, check_like=True)


def test_fragile_data_gets_the_practical_limit():
    a, b = scale([0, 0, 1, 1, 3, 3, 0, 3]), scale([3, 3, 2, 2, 0, 0, 1, 3])
    found = detect_separation(np.c_[a, b], [0, 1] * 4).estimates()
    assert found["ml"].tolist() == [np.inf] * 3 and np.isfinite(found["firth"]).all()


def test_the_levels_of_a_large_factor_are_not_profiled():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"id": np.arange(300) % 50, "x": rng.random(300), "y": rng.random(300) > 0.5}
    )
    with pytest.warns(UserWarning, match="small groups"):
        found = detect_separation("y ~ x + C(id)", frame).estimates()
    assert found["firth"].notna().all() and found["firth_p"].dropna().index.tolist() == ["x"]


def test_on_the_command_line(cli, tmp_path):
    path, page = tmp_path / "trial.csv", tmp_path / "page.html"
    trial().to_csv(path, index=False)
    asked = "separation", path, "--formula", "y ~ x + site + I(2 * x)", "--estimates"
    found = cli.json(*asked, "--report", page)["estimates"]
    assert found["Intercept"]["ml"] is None and found["Intercept"]["firth"] > 0
    assert set(found["I(2 * x)"].values()) == {None}
    printed = cli(*asked).stdout
    assert "profile intervals" in printed and "profile intervals" in page.read_text()
    assert "the other estimates will then move" in printed
    with mock.patch("novikoff.core.extras.find_spec", return_value=None):
        assert 'pip install ".[stats]"' in cli(*asked, code=2).stderr


def test_absorbed_factors_are_handed_over():
    with pytest.raises(ValueError, match="pyfixest"):
        detect_separation("y ~ x | site", trial()).estimates()


def setosa():
    X, y = arrays(IRIS, "species")
    return X, (y == "setosa").astype(int)


def malignant():
    X, y = arrays(WDBC, "diagnosis")
    return X, (y == y[0]).astype(int)


@pytest.mark.filterwarnings("ignore:For .* several peaks")
@pytest.mark.parametrize(
    "data", [setosa(), malignant(), *(planted(100, 4, seed=k) for k in range(4))]
)
def test_firth_solves_its_equations_under_complete_separation(data):
    X, y = data
    table = detect_separation(X, y).estimates()
    design = np.c_[np.ones(len(y)), X]
    p = expit(design @ table["firth"].to_numpy())
    Q, R = np.linalg.qr(design * np.sqrt(p * (1 - p))[:, None])
    score = design.T @ (y - p + (Q**2).sum(axis=1) * (0.5 - p))
    assert np.linalg.norm(np.linalg.solve(R.T, score)) < 1e-3  # in standard errors
    assert table["firth_p"].notna().mean() > 0.9 and not (table["firth_p"] == 1).any()
    assert not (table["firth_low"] >= table["firth"]).any()
    assert not (table["firth_high"] <= table["firth"]).any()


def test_a_fit_that_fails_is_named(cli, monkeypatch):
    monkeypatch.setattr("novikoff.regression.estimates.firth.FIRTH_TOLERANCES", [(1e-300, 1e-300)])
    with pytest.warns(UserWarning, match="Firth's fit did not converge"):
        assert detect_separation(*setosa()).estimates()["firth"].isna().all()
    command = "separation", IRIS, "--target", "species", "--positive", "setosa", "--estimates"
    printed = cli(*command).stdout
    assert "Firth's fit did not converge" in printed and "firth is" not in printed
    assert "Firth's fit did not converge" in cli.json(*command)["notes"][-1]


@pytest.mark.parametrize("extra", ["", " + site"])
@pytest.mark.parametrize(
    ("start", "degree", "span"), [(2000, 4, 21), (2015, 4, 8), (1_700_000_000, 1, 60)]
)
def test_far_from_zero_gives_what_centred_columns_give(start, degree, span, extra):
    frame = trial().assign(t=np.arange(60) * 11 % span)
    powers = [f"I(t ** {k})" for k in range(1, degree + 1)]
    formula = f"y ~ x + {' + '.join(powers)}{extra}"
    centred = detect_separation(formula, frame).estimates()
    raw = detect_separation(formula, frame.assign(t=frame["t"] + start)).estimates()
    same = ["x", powers[-1]]
    np.testing.assert_allclose(raw.loc[same], centred.loc[same], rtol=2e-3)
    assert raw.loc[powers].notna().all(axis=None)


@pytest.mark.parametrize("n_sets", [20, 60])
def test_matched_sets_are_sent_to_a_conditional_logit(n_sets):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"stratum": np.arange(3 * n_sets) // 3, "case": [1, 0, 0] * n_sets})
    frame["x"] = rng.integers(3, size=len(frame))
    absorbed = detect_separation("case ~ x | stratum", frame)
    with pytest.raises(ValueError, match=r"small groups of stratum.*'case ~ x \| stratum'"):
        absorbed.estimates()
    written_out = detect_separation(smf.probit("case ~ x + C(stratum)", frame))
    with pytest.warns(UserWarning, match="small groups of C.stratum. bias.*conditional logit"):
        written_out.estimates()
    for result in (absorbed, written_out, detect_separation("case ~ x + C(stratum)", frame)):
        assert "biases" in str(result) and "conditional logit" in str(result)
    counts = detect_separation("case ~ x | stratum", frame, family="poisson")
    assert "conditional" not in str(counts) + str(detect_separation("y ~ x + site", trial()))
