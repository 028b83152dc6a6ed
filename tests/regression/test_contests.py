"""Conditional logit, ordinal and Cox, against linear programs on every pair of rows."""

import io
import json
from contextlib import nullcontext, suppress
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog
from support import shared

from novikoff import InvalidCertificate, checker, detect_separation, verify

FORMULAS = {
    "conditional": "y ~ a + b + c | g",
    "ordinal": "k ~ a + b + c",
    "cox": "Surv(stop, y) ~ a + b + c",
    "cox strata": "Surv(stop, y) ~ a + b + c | g",
    "cox entry": "Surv(start, stop, y) ~ a + b + c",
    "cox both": "Surv(start, stop, y) ~ a + b + c + strata(g)",
}
FATES = {(0, 0): "finite", (1, 0): "+inf", (0, 1): "-inf", (1, 1): "undetermined"}


def random_frame(seed, n_rows):
    """Full of ties. The outcome often follows a, and c is rare."""
    random = np.random.default_rng(seed)
    a, b = random.integers(-2, 3, size=(2, n_rows))
    score = a * random.choice([0, 1, 9]) + random.integers(3, size=n_rows)
    start = random.integers(-3, 4, size=n_rows)
    return pd.DataFrame(
        {
            "a": a,
            "b": b * random.choice([0, 0.1, 1, 1]),
            "c": (random.random(n_rows) < 2 / n_rows).astype(int),
            "g": random.integers(max(2, n_rows // 5), size=n_rows),
            "y": (score > 1).astype(int),
            "k": np.digitize(score, [1, 2, 10]),
            "start": start + random.choice([0, 0.1, 0.5]),
            "stop": start + random.integers(1, 5, size=n_rows),
        }
    ).round(1)


def every_pair(frame, name):
    """The mask of (i, j) for which i must score at least as j does."""

    def grid(column):
        return frame[column].to_numpy()[:, None], frame[column].to_numpy()[None, :]

    same = np.equal(*grid("g")) if "g" in FORMULAS[name] else True
    if name == "ordinal":
        return np.greater(*grid("k"))
    if name == "conditional":
        return np.greater(*grid("y")) & same
    at_risk = np.less_equal(*grid("stop")) & ~np.eye(len(frame), dtype=bool)
    if "start" in FORMULAS[name]:
        at_risk &= grid("start")[1] < grid("stop")[0]
    return (grid("y")[0] == 1) & at_risk & same


def by_linear_programs(frame, name):
    X, (i, j) = frame[["a", "b", "c"]].to_numpy(float), np.nonzero(every_pair(frame, name))
    Z, places = np.unique((X[i] - X[j]).round(1), axis=0, return_inverse=True)
    kept = []
    for k in range(3):
        if len(Z) and np.linalg.matrix_rank(Z[:, [*kept, k]]) > len(kept):
            kept.append(k)
    fates, Z = dict.fromkeys("abc", "aliased"), Z[:, kept]
    if not kept:
        return fates, i, j, np.zeros(len(i), dtype=bool)
    for k, unit in zip(kept, np.eye(len(kept))):
        ends = [linprog(-s * unit, -Z, np.zeros(len(Z)), bounds=(-1, 1)).fun for s in (1, -1)]
        fates["abc"[k]] = FATES[tuple(int(end < -1e-7) for end in ends)]
    bounds = [(None, None)] * len(kept) + [(0, 1)] * len(Z)
    costs = np.r_[np.zeros(len(kept)), -np.ones(len(Z))]
    slack = linprog(costs, np.c_[-Z, np.eye(len(Z))], np.zeros(len(Z)), bounds=bounds).x
    return fates, i, j, (slack[len(kept) :] > 0.5)[places.ravel()]


def expected_rows(frame, name, i, j, strict):
    if name.startswith("cox"):
        return set(j[strict])
    if name == "conditional":  # those in no pair that ties
        return {*i, *j} - {*i[~strict], *j[~strict]}
    ranks = frame.k.rank(method="dense").to_numpy()
    near = ranks[i] == ranks[j] + 1
    return (set(i[near]) - set(i[near & ~strict])) | (set(j[near]) - set(j[near & ~strict]))


def with_tiny_samples():
    tiny = {"LEAST_SAMPLE": 2, "SAMPLE_A_COLUMN": 1, "RARE": 1}
    return mock.patch.multiple("novikoff.regression.contests.analysis", **tiny)


@pytest.mark.parametrize("name", FORMULAS)
@settings(max_examples=40)
@given(seed=st.integers(0, 10**6), n_rows=st.sampled_from([4, 7, 12, 40]), samples=st.booleans())
def test_it_agrees_with_every_pair(name, seed, n_rows, samples):
    frame = random_frame(seed, n_rows)
    assume(every_pair(frame, name).any())
    fates, i, j, strict = by_linear_programs(frame, name)
    with with_tiny_samples() if samples else nullcontext():
        result = detect_separation(FORMULAS[name], frame, family=name.split()[0])
    kind = "complete" if strict.all() else "quasi-complete" if strict.any() else "overlap"
    assert (result.kind, result.coefficients) == (kind, fates)
    assert set(result.separated_rows) == expected_rows(frame, name, i, j, strict)
    assert bool(result.blamed) == (kind != "overlap") and not result.fragile
    verify(result.certificate, FORMULAS[name], frame)


@pytest.mark.parametrize("name", FORMULAS)
@pytest.mark.parametrize("is_separated", [False, True])
def test_many_rows_of_long_numbers(name, is_separated):
    frame, random = random_frame(3, 3000), np.random.default_rng(0)
    frame[["a", "b"]] = random.normal(size=(3000, 2))
    frame["c"] = (random.random(3000) < 0.02) & ((frame.y + frame.k == 0) | (not is_separated))
    result = detect_separation(FORMULAS[name], frame, family=name.split()[0])
    assert result.coefficients == {"a": "finite", "b": "finite", "c": FATES[0, is_separated]}
    assert result.finite != is_separated
    verify(result.certificate, FORMULAS[name], frame)


@pytest.mark.parametrize("name", FORMULAS)
def test_the_checker_alone_says_what_verify_does(cli, tmp_path, capsys, name):
    data, proof = tmp_path / "data.csv", tmp_path / "proof.json"
    frame = random_frame(5, 30)
    frame.assign(g="site " + frame.g.astype(str)).to_csv(data, index=False)
    formula = "--formula", FORMULAS[name]
    found = cli.json(
        "separation", data, *formula, "--family", name.split()[0], "--certificate", proof
    )
    (claim,) = cli.json("verify", proof, data, *formula)["claims"]
    assert claim["statement"].startswith(found["kind"])
    assert checker.main([str(proof), str(data)]) == 0
    assert claim["statement"] in capsys.readouterr().out


@pytest.mark.parametrize("name", FORMULAS)
@settings(max_examples=25)
@given(seed=st.integers(0, 10**6), column=st.sampled_from(["a", "c", "g", "y", "k", "stop"]))
def test_a_claim_that_holds_of_changed_rows_is_true_of_them(name, seed, column):
    frame, formula, family = random_frame(seed, 8), FORMULAS[name], name.split()[0]
    changed = frame.copy()
    changed.loc[0, column] = 1 - frame.y[0] if column == "y" else frame[column][0] + 1
    assume(every_pair(frame, name).any() and every_pair(changed, name).any())
    first, own = (detect_separation(formula, rows, family=family) for rows in (frame, changed))
    forged = own.certificate.to_dict() | {"claims": first.certificate.to_dict()["claims"]}
    with suppress(InvalidCertificate):
        verify(forged, formula, changed)
        assert first.separated_rows == own.separated_rows


def test_a_certificate_is_bound_to_its_times_and_to_its_order():
    frame = random_frame(5, 30)
    document = detect_separation(FORMULAS["cox both"], frame).certificate.to_dict()
    with pytest.raises(InvalidCertificate):
        verify(document, FORMULAS["cox both"], frame.assign(stop=frame.stop[::-1].to_numpy() + 9))
    del document["data"]["columns"][-2]["role"]
    with pytest.raises(InvalidCertificate, match="other strata or times"):
        verify(document, FORMULAS["cox both"], frame)
    shuffled = "C(k, levels=[1, 0, 2]) ~ a"
    frame["k"] = frame.index % 3
    document = detect_separation(shuffled, frame, family="ordinal").certificate.to_dict()
    with pytest.raises(InvalidCertificate, match="another order"):
        verify(document, "k ~ a", frame)


def test_only_a_claim_of_contests_gives_a_column_a_role():
    frame = random_frame(5, 30)
    document = detect_separation("y ~ a", frame).certificate.to_dict()
    document["data"]["columns"][0]["role"] = "stratum"
    with pytest.raises(InvalidCertificate, match="role"):
        verify(json.loads(json.dumps(document)), "y ~ a", frame)


def test_rounding_that_hides_a_separation_is_seen():
    frame = random_frame(3, 3000)
    is_lost = (frame.index % 50 == 0) & (frame.y == 0)
    frame["a"] = np.random.default_rng(0).normal(size=3000)
    frame["b"] = frame.a / 3 + is_lost
    result = detect_separation("Surv(stop, y) ~ a + b", frame)
    assert result.fragile and not result.finite
    assert set(result.nearly_separated_rows) <= set(np.flatnonzero(is_lost))


SMALL = pd.read_csv(
    io.StringIO("t,s,e,x,g,k\n-3,-9,1,1,a,low\n-2,-9,0,2,a,high\n1,0,1,3,b,mid\n2,0,1,1,b,low\n")
)


@pytest.mark.parametrize(
    ("formula", "family", "words"),
    [
        ("Surv(t, s, e) ~ x", None, "Row 0 stops no later than it starts"),
        ("Surv(t, e == 7) ~ x", None, "There are no events"),
        ("Surv(t, x) ~ s", None, r"as in Surv\(time, x == 3\)"),
        ("Surv(t, k) ~ x", None, "k == 'mid'"),
        ("Surv(k, e) ~ x", None, "not numbers or dates"),
        ("Surv(s, t, e, type='interval') ~ x", None, "Only right-censored"),
        ("Surv(t, e) ~ x", "poisson", 'family="cox"'),
        ("e ~ x", "cox", r"Surv\(time, event\)"),
        ("k ~ x", "ordinal", r"C\(k, levels=\[...\]\), and list 'high', 'low' and 'mid'"),
        ("ordered(k) ~ x", "ordinal", r"C\(k, levels"),
        ("C(k, levels=['low', 'med', 'high'], ordered=True) ~ x", "ordinal", "'med', and 'mid'"),
        ("x ~ t | g", "ordinal", r"write \+ C\(g\)"),
        ("e ~ x", "conditional", "needs its sets"),
        ("e ~ x | t", "conditional", "No set of t has both"),
        ("e ~ x | g + k", "conditional", r"g\^k"),
        ("k ~ x | g", "conditional", "not binary"),
    ],
)
def test_one_sentence_says_what_to_write(formula, family, words):
    with pytest.raises(ValueError, match=words):
        detect_separation(formula, SMALL, family=family)


def test_negative_times_and_other_spellings_of_an_event():
    expected = detect_separation("Surv(t + 10, e) ~ x", SMALL).estimates().ml
    spellings = "t, e", "t, e + 1", "event=e == 1, time=t", "t - 99, t, e > 0"
    for spelling in spellings:
        found = detect_separation(f"Surv({spelling}) ~ x", SMALL).estimates().ml
        np.testing.assert_allclose(found, expected)
    assert list(detect_separation("Surv(t, e) ~ .", SMALL[["t", "e", "x"]]).coefficients) == ["x"]
    assert "in 4 rows" in str(detect_separation("Surv(t) ~ x", SMALL))


def test_a_labelled_event_is_its_codes(cli, tmp_path):
    labels = {"e": {1: "censored", 2: "dead"}}
    SMALL.assign(e=SMALL.e + 1).to_stata(tmp_path / "data.dta", value_labels=labels)
    told = cli("separation", tmp_path / "data.dta", "--formula", "Surv(t, e) ~ x").stdout
    assert "The event is e = 2, in 3 rows" in told


def test_an_order_may_be_declared_in_three_ways():
    levels, order = ["low", "mid", "high"], "low < mid < high"
    declared = SMALL.assign(k=pd.Categorical(SMALL.k, levels))
    assert order in str(detect_separation("k ~ x", declared, family="ordinal"))
    assert order in str(detect_separation(declared[["x"]], declared.k, family="ordinal"))
    assert order in str(detect_separation(f"C(k, levels={levels}) ~ x", SMALL, family="ordinal"))
    grades = SMALL.assign(k=pd.Categorical(list("ACBA"), ordered=True))
    assert "A < B < C" in str(detect_separation("k ~ x", grades, family="ordinal"))
    with pytest.raises(ValueError, match="no order"):
        detect_separation("k ~ x", SMALL.astype({"k": "category"}), family="ordinal")


def test_a_set_with_no_case_is_no_separation():
    frame = pd.DataFrame({"y": [1, 0, 0, 1, 0, 0], "x": [1, 2, 1, 2, 5, 9], "g": list("aabbcc")})
    result = detect_separation("y ~ x + strata(g)", frame)
    assert result.kind == "overlap" and "Left out 1 more set, with 2 rows" in str(result)


def test_a_cone_past_the_limit_is_refused():
    """Every short row breaks the chain, and every long one stands at each break."""
    start = np.r_[np.arange(5000), np.zeros(5000)]
    frame = pd.DataFrame({"s": start, "t": np.r_[start[:5000] + 1, np.full(5000, 9999)], "x": 1})
    with pytest.raises(ValueError, match=r"25,00\d,\d+ constraints.*round the times"):
        detect_separation("Surv(s, t, t < 9999) ~ x", frame)


RESPONSES = {
    "breast": "Surv(TIME, CENS)",
    "rats": "Surv(time, status)",
    "pbc": "Surv(time, status == 1)",
    "cgd": "Surv(tstart, tstop, status)",
    "heart": "Surv(start, stop, event)",
}
CASES = {"litter": "status", "stratum": "case", "individual": "choice"}


def test_the_known_fates():
    for (name, model), known in pd.read_csv(shared("families/fates.csv")).groupby(
        ["data", "model"]
    ):
        formula, family = model, "ordinal"
        if case := CASES.get(model.partition("| ")[2]):
            formula, family = f"{case} ~ {model}", "conditional"
        elif "~" not in model:
            formula, family = f"{RESPONSES[name]} ~ {model}", "cox"
        frame = pd.read_csv(shared(f"families/{name}.csv"))
        found = detect_separation(formula, frame, family=family).coefficients
        assert {term: found[term] for term in known.term} == dict(zip(known.term, known.fate))


def test_the_estimates_are_those_of_r():
    fits, n_compared = pd.read_csv(shared("families/r_fits.csv")), 0
    for (name, call), known in fits.groupby(["data", "call"]):
        function, _, rest = call.partition("(")
        if "nominal" in call or name == "mtcars" or (name, function) == ("cgd", "coxphf"):
            continue
        formula = rest.rpartition(", d")[0].removesuffix(", data =")
        frame = pd.read_csv(shared(f"families/{name}.csv"))
        result = detect_separation(formula, frame, family="ordinal" if function == "clm" else None)
        table = result.estimates(ties="breslow" if "breslow" in call else None)
        ours, theirs = table[["ml", "ml_se"]].to_numpy(), known.tail(len(table))
        if function == "coxphf":
            ours = table[["firth", "firth_se", "firth_low", "firth_high", "firth_p"]].to_numpy()
        is_finite = np.isfinite(ours).all(axis=1)
        expected = theirs[["coef", "se", "low", "high", "p"][: ours.shape[1]]].to_numpy()
        np.testing.assert_allclose(ours[is_finite], expected[is_finite], atol=1e-4)
        n_compared += is_finite.sum()
    assert n_compared > 45
