"""A statsmodels object is answered as the model that it is, or refused."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

from novikoff import detect_separation, verify

pytestmark = pytest.mark.filterwarnings("ignore:::statsmodels")
LINKS = sm.families.links


def panel():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"id": np.arange(120) // 6, "x": rng.normal(50, 9, 120).round()})
    frame["site"], frame["w"] = np.where(frame["id"] < 17, "a", "b"), rng.integers(1, 4, 120)
    frame["y"] = rng.integers(2, size=120) * (frame["site"] == "a")
    frame["n"] = rng.poisson(rng.gamma(2, 2, 20)[frame["id"]]) * (frame["site"] == "a")
    return frame.assign(misses=rng.integers(1, 5, 120))


def glm(response, family, **columns):
    def build(right, frame):
        given = {name: frame[column] for name, column in columns.items()}
        return smf.glm(f"{response} ~ {right}", frame, family=family(), **given)

    return build


MODELS = {
    "logit": lambda right, frame: smf.logit(f"y ~ {right}", frame),
    "probit": lambda right, frame: smf.probit(f"y ~ {right}", frame),
    "poisson": lambda right, frame: smf.poisson(f"n ~ {right}", frame, exposure=frame["w"]),
    "glm counts": glm("n", sm.families.Poisson, freq_weights="w"),
    "glm trials": glm("n + misses", sm.families.Binomial),
    "glm cloglog": glm("y", lambda: sm.families.Binomial(LINKS.CLogLog()), var_weights="w"),
}
COVARIANCES = {
    "plain": lambda frame: {},
    "HC0": lambda frame: {"cov_type": "HC0"},
    "cluster": lambda frame: {"cov_type": "cluster", "cov_kwds": {"groups": frame["id"]}},
    "two ways": lambda frame: {
        "cov_type": "cluster",
        "cov_kwds": {"groups": frame[["id", "misses"]].to_numpy(), "use_correction": False},
    },
    "X2": lambda frame: {"scale": "X2"},
    "dev": lambda frame: {"scale": "dev"},
    "fixed": lambda frame: {"scale": 2.5},
}
PAIRS = [
    (model, covariance)
    for model in MODELS
    for covariance in COVARIANCES
    if model.startswith("glm") or covariance not in ("X2", "dev", "fixed")
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("model", "covariance"), PAIRS)
def test_the_covariance_is_kept(model, covariance):
    def fit(right, frame):
        built = MODELS[model](right, frame)
        result = built.fit(disp=False, **COVARIANCES[covariance](frame))
        built.fit(disp=False)  # a later fit changes what the model remembers
        return result

    frame = panel()
    limit = fit("x", frame[frame["site"] == "a"])
    for result in (limit, fit("x + site", frame)):
        found = detect_separation(result).estimates().loc[["Intercept", "x"]]
        np.testing.assert_allclose(found[["ml", "ml_se"]], np.c_[limit.params, limit.bse], 1e-4)
    if covariance != "plain":
        assert found[["firth_se", "firth_low", "firth_high", "firth_p"]].isna().all(axis=None)


class Ridge(sm.Logit):
    def loglike(self, params):
        return super().loglike(params) - params @ params


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda f: smf.logit("y ~ x", f).fit_constrained("x = 0"), "no plain.*has constraints"),
        (lambda f: smf.poisson("n ~ x", f).fit_constrained("x = 0"), "no plain.*has constraints"),
        (
            lambda f: MODELS["glm counts"]("x", f).fit_constrained("x = 0"),
            "no plain.*has constraints",
        ),
        (
            lambda f: smf.logit("y ~ x", f).fit_regularized(alpha=1, disp=0),
            "no plain.*has a penalty",
        ),
        (
            lambda f: MODELS["glm trials"]("x", f).fit_regularized(alpha=0.1),
            "no plain.*has a penalty",
        ),
        (
            lambda f: MODELS["glm trials"]("x", f).fit_regularized(refit=True),
            "no plain.*has a penalty",
        ),
        (
            lambda f: smf.logit("y ~ x", f).fit(method="lbfgs", bounds=[(0, 1)] * 2),
            "no plain.*has bounds",
        ),
        (lambda f: Ridge(f["y"], f[["x"]]), "Ridge"),
        (lambda f: smf.glm("I(y + 1) ~ x", f, family=sm.families.Binomial()), "not recode"),
        (lambda f: sm.MNLogit(f[["n", "misses"]], f[["x"]]), "sum to 1"),
        (lambda f: sm.MNLogit(np.c_[f["y"], 1 - f["y"], 0 * f["y"]], f["x"].values), "class '2'"),
    ],
)
def test_another_likelihood_is_refused(build, message):
    given = build(panel())
    with pytest.raises(ValueError, match=message):
        detect_separation(given)


def test_a_covariance_that_is_not_reproduced_leaves_the_verdict():
    fit = smf.poisson("n ~ x", panel()).fit(disp=0, cov_type="HAC", cov_kwds={"maxlags": 2})
    result = detect_separation(fit)
    assert result.finite
    with pytest.raises(ValueError, match="cov_type='HAC'"):
        result.estimates()


def test_multinomial_shares():
    shares = [[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]]
    model = sm.MNLogit(np.array(shares), sm.add_constant([1.0, 2, 3]))
    result = detect_separation(model)
    assert result.kind == "overlap"
    verify(result.certificate, model)
    with pytest.raises(ValueError, match="MNLogit") as refusal:
        result.estimates()
    assert "one class at a time" not in str(refusal.value)


def test_a_subset_is_named_by_its_index():
    frame = panel()
    result = detect_separation(smf.logit("y ~ site", frame, subset=frame["id"].between(10, 17)))
    assert result.separated_rows == list(range(42, 48))
    assert "index: 102, 103, 104, 105, 106 and 107." in str(result)


def test_a_repeated_name():
    frame = panel()
    X = sm.add_constant(frame[["x", "w"]]).set_axis(["const", "x", "x"], axis=1)
    fit = sm.Logit(frame["y"], X).fit(disp=0)
    result = detect_separation(fit)
    assert list(result.coefficients) == ["const", "x", "x (2)"]
    np.testing.assert_allclose(result.estimates()["ml"], fit.params)
    verify(result.certificate, fit)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("method", ["newton", "nm", "bfgs", "lbfgs", "powell", "cg", "minimize"])
@pytest.mark.parametrize("model", ["logit", "poisson", "glm trials"])
def test_every_optimiser_is_a_plain_fit(model, method):
    built = MODELS[model]("x", panel())
    found = detect_separation(built.fit(method=method, disp=0)).estimates()
    np.testing.assert_allclose(found["ml_se"], built.fit(disp=0).bse, 1e-4)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("variance", ["nb1", "nb2", "geometric"])
def test_every_negative_binomial(variance):
    model = smf.negativebinomial("n ~ site", panel(), loglike_method=variance)
    assert detect_separation(model.fit(disp=0)).separated_rows == list(range(102, 120))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("response", ["truth", "word", "y + I(1 - y)"])
def test_a_response_that_statsmodels_makes_two_columns(response):
    frame = panel().assign(truth=lambda f: f["y"] == 1, word=lambda f: f["y"].map("ny".__getitem__))
    build = glm(response, sm.families.Binomial)
    limit = build("x", frame[frame["site"] == "a"]).fit()
    found = detect_separation(build("x + site", frame).fit()).estimates().loc[["Intercept", "x"]]
    np.testing.assert_allclose(found[["ml", "ml_se"]], np.c_[limit.params, limit.bse], 1e-4)
