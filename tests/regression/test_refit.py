"""The limiting model as a statsmodels result, and the table that is a view of it."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from statsmodels.discrete.conditional_models import ConditionalLogit
from statsmodels.miscmodels.ordinal_model import OrderedModel
from support import IRIS, shared

from novikoff import detect_separation, verify

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture
def trial():
    """At the north site all are cured, none has a count, and none has an event."""
    random, n = np.random.default_rng(0), 240
    frame = pd.DataFrame({"dose": random.normal(5, 1, n).round(2)}, index=np.arange(n) + 1000)
    frame["site"] = random.choice(["east", "west", "north"], n, p=[0.5, 0.4, 0.1])
    frame["ward"], frame["pair"] = np.arange(n) // 12, np.arange(n) // 4
    is_north = frame.site == "north"
    frame["cured"] = ((random.logistic(frame.dose - 5) > 0) | is_north).astype(int)
    frame["visits"] = random.poisson(np.exp(frame.dose - 5)) * ~is_north
    frame["days"] = random.exponential(20 * np.exp(5 - frame.dose)).round() + 1
    frame["entry"] = (frame.days * random.random(n)).astype(int)
    frame["died"] = ((random.random(n) < 0.7) & ~is_north).astype(int)
    frame["grade"] = np.digitize(random.logistic(frame.dose - 5), [-1, 1])
    return frame


def close(first, second, tolerance=1e-6):
    np.testing.assert_allclose(first, second, rtol=tolerance, atol=tolerance)


def test_it_is_the_fit_on_the_other_rows(trial):
    result, rest = detect_separation("cured ~ dose + site", trial), trial[trial.site != "north"]
    fit, theirs = result.refit(), smf.logit("cured ~ dose + site", rest).fit(disp=False)
    close(fit.params, theirs.params[fit.params.index])
    close(fit.fittedvalues[rest.index], theirs.predict(rest))
    close(fit.t_test("dose = 1").pvalue, theirs.t_test("dose = 1").pvalue)
    close(sorted(fit.get_margeff().margeff), sorted(theirs.get_margeff().margeff))
    assert fit.limits.to_dict() == dict.fromkeys(trial.index[trial.site == "north"], 1)
    table = result.estimates(level=0.9).loc[fit.params.index]
    close(table[["ml_low", "ml_high"]], fit.conf_int(0.1))
    close(table.ml_p, fit.pvalues)


@pytest.mark.parametrize("how", ["formula", "scaled", "frame", "array", "model", "fit"])
def test_a_separated_row_is_predicted_as_its_limit(trial, how):
    rows, is_north = trial, (trial.site == "north").to_numpy()
    if how in ("formula", "scaled"):
        dose = "dose" if how == "formula" else "scale(dose)"
        result = detect_separation(f"cured ~ {dose} + site", trial)
    elif how in ("frame", "array"):
        rows = trial[["dose", "site"]]
        if how == "array":
            rows = pd.get_dummies(rows, drop_first=True).to_numpy(float)
        result = detect_separation(rows, trial.cured)
    else:
        model = smf.logit("cured ~ dose + site", trial)
        result = detect_separation(model if how == "model" else model.fit(disp=False))
    fit = result.refit()
    theirs = smf.logit("cured ~ dose + site", trial[~is_north]).fit(disp=False).predict()
    close(np.asarray(fit.predict(rows))[~is_north], theirs)
    close(np.asarray(fit.predict(rows[:40]))[is_north[:40]], 1)
    close(fit.get_prediction(rows[~is_north][:9]).summary_frame().iloc[:, 0], theirs[:9])
    with pytest.raises(ValueError, match="is separated"):
        fit.get_prediction(rows)
    with pytest.raises(ValueError, match=r"Give all|as a frame"):
        fit.predict(fit.model.exog[:, 1:])


def test_new_rows_that_the_data_cannot_speak_for(trial):
    fit = detect_separation("visits ~ site + offset(dose)", trial, family="poisson").refit()
    new = pd.DataFrame({"site": ["north", "abroad", None, "east"], "dose": [1, 1, 1, 2]})
    expected = [0, np.nan, np.nan, np.exp(2 + fit.params["Intercept"])]
    close(fit.predict(new), expected)
    assert fit.predict(new, which="linear")[0] == -np.inf
    close(fit.predict(new.iloc[3]), expected[3])
    with pytest.raises(ValueError, match="held numbers"):
        fit.predict(new.astype(str))
    with pytest.raises(ValueError, match="lack 'dose'"):
        fit.predict(new[["site"]])


def test_a_column_that_runs_off_is_marked(trial):
    formula = "cured ~ dose + C(site, contr.treatment('north'))"
    names = detect_separation(formula, trial).refit().params.index
    assert [name.endswith("(not finite)") for name in names] == [True, False, True]


def test_clusters_and_ratios(trial):
    result, rest = detect_separation("cured ~ dose + site", trial), trial[trial.site != "north"]
    groups = {"groups": rest.ward}
    theirs = smf.glm("cured ~ dose + site", rest, family=sm.families.Binomial())
    theirs = theirs.fit(cov_type="cluster", cov_kwds=groups)
    for cluster in ("ward", trial.ward.to_numpy(), trial.ward[::-1]):
        close(result.estimates(cluster=cluster).ml_se["dose"], theirs.bse["dose"])
    close(result.refit(cluster="ward").bse["dose"], theirs.bse["dose"])
    plain, ratios = result.estimates(), result.estimates(exponentiate=True)
    close(ratios[["ml", "ml_low", "firth_high"]], np.exp(plain[["ml", "ml_low", "firth_high"]]))
    close(ratios[["ml_se", "ml_p"]], plain[["ml_se", "ml_p"]])
    assert result.estimates(level=0.8).firth_high["dose"] < plain.firth_high["dose"]


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ({"level": 95}, "between 0 and 1"),
        ({"cluster": "wards"}, "wards"),
        ({"cluster": [1, 2, 3]}, "240 labels"),
        ({"cluster": [None] * 240}, "Row 0 has no cluster"),
        ({"cluster": [1] * 240}, "one cluster"),
        ({"ties": "efron"}, "Only a Cox model"),
    ],
)
def test_a_bad_request(trial, asked, words):
    with pytest.raises(ValueError, match=words):
        detect_separation("cured ~ dose", trial).estimates(**asked)


def test_a_probit_has_no_ratios(trial):
    result = detect_separation(smf.probit("cured ~ dose", trial))
    assert result.estimates().attrs["scale"] == "probit"
    with pytest.raises(ValueError, match="no ratio"):
        result.estimates(exponentiate=True)


def test_a_second_optimiser_takes_over_where_irls_swings():
    random = np.random.default_rng(1)
    x = np.r_[random.normal(size=300), 4]
    y = np.r_[random.logistic(2 * x[:-1] - 2) > 0, 0]
    model = sm.GLM(y, sm.add_constant(x), sm.families.Binomial(sm.families.links.CLogLog()))
    assert not model.fit(maxiter=200).converged
    close(model.score(detect_separation(model).estimates().ml.to_numpy()), 0, 1e-4)


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_the_limiting_cox_model_is_where_the_fit_runs_to(trial, ties):
    X = pd.get_dummies(trial[["dose", "site"]], drop_first=True, dtype=float)
    model = sm.PHReg(trial.days, X, trial.died, trial.entry + 0.5, trial.ward % 2, ties=ties)
    theirs = model.fit(method="bfgs", gtol=1e-9)
    formula = "Surv(entry, days, died) ~ dose + site | half"
    by_formula = detect_separation(formula, trial.assign(half=trial.ward % 2)).estimates(ties=ties)
    for table in (by_formula, detect_separation(theirs).estimates()):
        close(table.ml.iloc[[0, 2]], theirs.params[[0, 2]], 1e-4)
        assert table.ml.iloc[1] == -np.inf and table.firth.isna().all()
    verify(detect_separation(model).certificate, model)
    with pytest.raises(ValueError, match="predicts none"):
        detect_separation(model).refit().predict(exog=X)


def test_phreg_has_a_row_at_risk_at_its_entry():
    model = sm.PHReg(*map(np.array, ([1.0, 2], [[0.0], [1]], [1, 0], [0, 1])))
    assert detect_separation(model).kind == "complete"


def test_a_finite_cox_model_predicts_and_clusters(trial):
    theirs = sm.PHReg(trial.days, trial[["dose"]], trial.died).fit(groups=trial.ward)
    result = detect_separation("Surv(days, died) ~ dose", trial)
    close(result.estimates(cluster="ward", ties="breslow").ml_se, theirs.bse)
    close(detect_separation(theirs).estimates().ml_se, theirs.bse)
    predicted = result.refit(ties="breslow").predict(exog=trial[:3]).predicted_values
    close(predicted, trial.dose[:3] * theirs.params[0])


def test_a_cox_fit_keeps_the_strata_and_the_rows(trial):
    trial["arm"] = 2 - trial.ward % 2
    trial.loc[1000, ["days", "died"]] = 0.5, 0
    theirs = sm.PHReg(trial.days, trial[["dose"]], trial.died, strata=trial.arm, ties="efron").fit()
    asked = {"endog": np.array([9.0]), "strata": np.array([1]), "pred_type": "surv"}
    expected = theirs.predict(exog=np.array([[5.0]]), **asked).predicted_values
    for result in (
        detect_separation("Surv(days, died) ~ dose | arm", trial),
        detect_separation(theirs),
    ):
        fit = result.refit()
        close(fit.predict(exog=pd.DataFrame({"dose": [5.0]}), **asked).predicted_values, expected)
        close(fit.predict().predicted_values, theirs.predict().predicted_values)
        close(fit.predict(trial[:3]).predicted_values, theirs.predict().predicted_values[:3])
    with pytest.raises(ValueError, match="negative times"):
        detect_separation("Surv(days - 9, died) ~ dose", trial).refit()


def test_an_ordinal_level_of_only_the_top_class_leaves_the_other_rows(trial):
    trial.loc[trial.site == "north", "grade"] = 2
    theirs = OrderedModel.from_formula("grade ~ dose + site", trial, distr="logit")
    theirs = theirs.fit(method="bfgs", gtol=1e-9, disp=False).params
    result = detect_separation("grade ~ dose + site", trial, family="ordinal")
    names = ["dose", "site[T.west]"]
    close(result.estimates().ml[names], theirs[names], 1e-4)
    assert result.refit().predict(trial).isna().all(axis=1).equals(trial.site == "north")


def test_a_conditional_logit(trial):
    X = pd.get_dummies(trial[["dose", "site"]], drop_first=True, dtype=float)
    theirs = ConditionalLogit(trial.cured, X, groups=trial.pair).fit(method="newton", maxiter=22)
    result = detect_separation("cured ~ dose + site | pair", trial, family="conditional")
    for table in (result.estimates(), detect_separation(theirs).estimates()):
        close(table[["ml", "ml_se"]].iloc[0], [theirs.params.iloc[0], theirs.bse.iloc[0]], 1e-4)
    doubled = pd.concat([trial, trial.assign(pair=trial.pair + 999)])
    twice = detect_separation("cured ~ dose + site | pair", doubled, family="conditional")
    robust = result.estimates(cluster="ward").ml_se["dose"]
    close(twice.refit(cluster="ward").bse["dose"], robust, 1e-4)  # copies add nothing
    assert robust != result.estimates().ml_se["dose"]
    with pytest.raises(ValueError, match="one cluster"):
        result.estimates(cluster="site")
    with pytest.raises(ValueError, match="makes no predictions"):
        result.refit().predict(trial)


@pytest.mark.parametrize("distribution", ["logit", "probit"])
def test_an_ordinal_model(trial, distribution):
    model = OrderedModel.from_formula("grade ~ dose + site", trial, distr=distribution)
    theirs = model.fit(method="newton", disp=False)
    fit = detect_separation(theirs).refit()
    close(fit.params, theirs.params, 1e-5)
    close(fit.predict(trial[:5]), theirs.predict(trial[:5]), 1e-5)


def test_weights_of_an_ordinal_model_are_counts(trial):
    counted = trial.groupby(["grade", "site"]).size().reset_index(name="n")
    table = detect_separation("grade ~ site", counted, family="ordinal", weights="n").estimates()
    close(table, detect_separation("grade ~ site", trial, family="ordinal").estimates(), 1e-5)
    assert list(table.attrs["thresholds"]) == ["0|1", "1|2"]


def test_a_multinomial_and_its_limit(trial):
    theirs = smf.mnlogit("grade ~ dose", trial).fit(disp=False)
    result = detect_separation("grade ~ dose", trial, family="multinomial")
    close(result.estimates().ml_se, np.ravel(theirs.bse, order="F"))
    close(result.refit().predict(trial[:5]), theirs.predict(trial[:5]))
    trial = trial[(trial.site != "north") | (trial.grade < 2)]
    theirs = smf.mnlogit("grade ~ site + dose", trial).fit(disp=False, maxiter=22)
    result = detect_separation("grade ~ site + dose", trial, family="multinomial")
    table = result.estimates()
    is_finite = np.isfinite(table.ml)
    assert list(table.index[~is_finite]) == ["2: site[T.north]"]
    close(table.ml_se[is_finite], np.ravel(theirs.bse, order="F")[is_finite], 1e-4)
    assert "site = north has no 2" in str(result).splitlines()[1]


def test_the_terminal_names_the_scale_and_gives_ratios(cli, trial, tmp_path):
    trial.to_csv(data := tmp_path / "trial.csv", index=False)
    ratios = {
        "cured ~ dose + site": ("binomial", "log odds", "odds ratio"),
        "visits ~ dose + site": ("poisson", "log rate", "rate ratio"),
        "Surv(days, died) ~ dose + site": ("cox", "log hazard", "hazard ratio"),
    }
    for formula, (family, scale, ratio) in ratios.items():
        asked = "separation", data, "--formula", formula, "--family", family
        text = cli(*asked, "--estimates", "--report", tmp_path / "page.html").stdout
        for shown in (text, (tmp_path / "page.html").read_text()):
            assert scale in shown and ratio in shown
        assert "site = north" in text.splitlines()[1]
        found = cli.json(*asked, "--exponentiate", "--cluster", "WARD", "--level", "0.9")
        result = detect_separation(formula, trial, family=family)
        expected = result.estimates(0.9, True, "ward").ml_low["dose"]
        close(found["estimates"]["dose"]["ml_low"], expected)
        assert found["scale"] == ratio


def test_a_cluster_is_no_predictor_unless_it_is_named(cli, trial, tmp_path):
    trial[["cured", "dose", "ward"]].to_csv(data := tmp_path / "trial.csv", index=False)
    for asked in (["--target", "cured"], ["--formula", "cured ~ ."]):
        found = cli.json("separation", data, *asked, "--cluster", "ward")
        assert list(found["estimates"]) == ["Intercept", "dose"]


def test_output_is_refused_unless_it_is_the_limiting_model(cli, trial, tmp_path):
    trial.to_csv(data := tmp_path / "trial.csv", index=False)
    asked = "separation", data, "--output", tmp_path / "rest.csv", "--formula"
    assert "limiting Cox" in cli.refusal(*asked, "Surv(days, died) ~ site")
    assert "limiting ordinal" in cli.refusal(*asked, "grade ~ site", "--family", "ordinal")
    cli(*asked, formula := "cured ~ dose + site + strata(pair)")
    rest = detect_separation(formula, pd.read_csv(tmp_path / "rest.csv"))
    assert rest.kind == "overlap"
    close(rest.estimates().ml["dose"], detect_separation(formula, trial).estimates().ml["dose"])


def advised(cli, data, *options):
    text = " ".join(cli("separation", data, *options).stdout.split())
    found = re.search(r"""--family \w+ --formula ("[^"]*"|('[^']*'|"'")+)""", text)
    return cli.json("separation", data, *shlex.split(found[0]), "--estimates")


def test_advice_runs_as_it_is_printed(cli, trial, tmp_path):
    others = advised(cli, IRIS, "--target", "species", "--family", "multinomial")
    assert others["kind"] == "overlap" and "virginica: petal_width" in others["estimates"]
    trial["top grade"] = (trial.grade == 2) | ((trial.grade == 1) & (trial.index % 2 == 0))
    trial.rename(columns={"dose": "the dose"}).to_csv(data := tmp_path / "trial.csv", index=False)
    matched = advised(cli, data, "--formula", "cured ~ `the dose` + C(pair)")
    assert matched["family"] == "conditional" and list(matched["estimates"]) == ["the dose"]
    formula = "grade ~ `the dose` + `top grade`"
    assert advised(cli, data, "--formula", formula, "--family", "ordinal")["kind"] == "overlap"


def test_the_class_that_splits_off_is_in_the_headline():
    headline = str(detect_separation("species ~ .", pd.read_csv(IRIS), family="multinomial"))
    assert "setosa splits off" in headline.splitlines()[0] and "150 of 150" not in headline


def test_a_treatment_has_a_lack_of_overlap(trial):
    assert "lack of overlap, which no penalty" in str(detect_separation("cured ~ site", trial))


def test_only_the_predictors_are_said_to_be_coded(cli, write):
    data = write("y,g,firm,x\nno,a,p,1\nyes,b,p,2\nno,b,q,3\nyes,a,q,5\n")
    told = cli("separation", data, "--formula", "y ~ g + x | firm").stderr
    assert "3 columns" in told and "'g'" in told and "'y'" not in told and "'firm'" not in told


def test_endometrial_and_the_alligators(cli):
    asked = "separation", shared("endometrial.csv"), "--target", "HG", "--estimates"
    assert re.search(r"2\.93 \(0\.61 to 7\.85\).*18\.7 \(1\.84 to 2,578\)", cli(*asked).stdout)
    gators = pd.read_csv(shared("alligators_div3.csv"))
    result = detect_separation("foodchoice ~ lake", gators, family="multinomial", weights="freq")
    assert "Oklawaha has no Bird" in str(result).splitlines()[1]


@pytest.mark.parametrize("link", ["Logit", "Probit", "CLogLog"])
@pytest.mark.parametrize("cluster", [None, "ward"])
def test_a_row_that_is_fitted_as_certain_changes_nothing(trial, link, cluster):
    def estimates(frame):
        family = sm.families.Binomial(getattr(sm.families.links, link)())
        result = detect_separation(smf.glm("cured ~ dose", frame, family=family))
        return result.estimates(cluster=cluster and frame.ward.to_numpy())[["ml", "ml_se"]]

    with_far_row = pd.concat([trial, trial[:1].assign(dose=300, cured=1)], ignore_index=True)
    close(estimates(with_far_row), estimates(trial), 1e-4)
    plain = detect_separation("cured ~ dose", with_far_row)
    close(plain.refit().params, smf.logit("cured ~ dose", trial).fit().params)


@pytest.mark.parametrize(
    ("formula", "family"), [("cured ~ site", "binomial"), ("visits ~ site", "poisson")]
)
def test_whole_weights_are_rows_in_clustered_errors_too(trial, formula, family):
    trial = trial[["site", "cured", "visits"]].assign(ward=trial.ward % 4)
    counted = trial.value_counts().reset_index()
    short = detect_separation(formula, counted, family=family, weights=counted["count"])
    long = detect_separation(formula, trial, family=family)
    close(short.estimates(cluster="ward").ml_se, long.estimates(cluster="ward").ml_se)
    close(short.refit(cluster="ward").bse, long.refit(cluster="ward").bse)


def test_printed_ratios_near_one_keep_their_digits_and_gaps_their_reason(cli, trial, write):
    data = write(trial.assign(dose=trial.dose * 1e6, twice=trial.dose * 2e6).to_csv(index=False))
    text = cli("separation", data, "--formula", "cured ~ dose + twice", "--exponentiate").stdout
    ratio, low, high = map(float, re.search(r"dose +(\S+) \((\S+) to (\S+)\)", text).groups())
    fit = smf.logit("cured ~ dose", trial).fit()
    close(1e6 * np.log([ratio, low, high]), [fit.params.dose, *fit.conf_int().loc["dose"]], 0.05)
    assert re.search(r"twice +aliased", text.split("Maximum likelihood")[1])


def test_verify_asks_for_weights_that_were_left_out(cli, write, tmp_path):
    data, proof = write("x,y,n\n1,0,2\n2,1,0\n3,0,1\n4,1,5\n"), tmp_path / "proof.json"
    cli("separation", data, "--formula", "y ~ x", "--weights", "n", "--certificate", proof)
    assert "made with weights" in cli("verify", proof, data, "--formula", "y ~ x", code=1).output
    cli("verify", proof, data, "--formula", "y ~ x", "--weights", "n")
