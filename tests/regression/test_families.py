import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from cones import answer, summary
from hypothesis import assume, given
from support import grids, shared

from novikoff import InvalidCertificate, checker, detect_separation, verify
from novikoff.regression.families.catalogue import FAMILIES
from novikoff.regression.families.family import one_each
from novikoff.regression.families.poisson import Poisson

COUNTS = pd.DataFrame({"closed": [1, 1, 0, 0, 0, 0], "visits": [0, 0, 0, 1, 2, 3]})
CLASSES = pd.DataFrame({"x": [1, 2, 3, 4, 5, 6], "y": list("aabcbc")})
SHARES = pd.DataFrame({"dose": [1, 2, 3, 4], "share": [0, 0, 0.5, 0.5], "n": 10})
TRIALS = pd.DataFrame({"dead": [3, 5, 10], "n": 10, "arm": list("abc")})


@pytest.mark.parametrize("family", ["poisson", "multinomial"])
@given(data=grids(most_rows=9, most_columns=2, classes=3))
def test_against_linear_programs(family, data):
    X, y = data
    assume(not (X == 1).all(axis=0).any())  # which would be the intercept
    result = detect_separation(X, y, family=family)
    design = np.c_[np.ones(len(y)), X]
    assert summary(result) == answer(family, design, y, range(len(result.coefficients)))
    assert result.kind in str(result).lower()
    verify(result.certificate, X, y)


@pytest.mark.parametrize("given", [["--formula", "visits ~ closed"], ["--target", "visits"]])
def test_counts(cli, tmp_path, given):
    path, proof = tmp_path / "counts.csv", tmp_path / "proof.json"
    COUNTS.to_csv(path, index=False)
    assert "--family poisson" in cli("separation", path, *given, code=2).stderr
    found = cli.json("separation", path, *given, "--family", "poisson", "--certificate", proof)
    assert found["separated_rows"] == [1, 2] and found["blamed"] == ["closed"]
    assert found["coefficients"] == {"Intercept": "finite", "closed": "-inf"}
    again = given if "--formula" in given else []
    assert "2 rows, in a Poisson model" in cli("verify", proof, path, *again).stdout
    alone = subprocess.run([sys.executable, checker.__file__, proof, path], capture_output=True)
    assert b"in a Poisson model" in alone.stdout


@pytest.mark.parametrize("given", [["--formula", "y ~ x"], ["--target", "y"]])
def test_three_classes(cli, tmp_path, given):
    path, proof, page = tmp_path / "three.csv", tmp_path / "proof.json", tmp_path / "page.html"
    CLASSES.to_csv(path, index=False)
    assert "--family multinomial" in cli("separation", path, *given, code=2).stderr
    options = "--family", "multinomial", "--certificate", proof, "--report", page
    found = cli.json("separation", path, *given, *options)
    assert (found["kind"], found["coefficients"]["c: x"]) == ("quasi-complete", "+inf")
    assert "against y = a" in page.read_text()
    again = given if "--formula" in given else []
    assert "multinomial model" in cli("verify", proof, path, *again).stdout


def test_a_column_of_counts_for_each_class():
    counts = pd.get_dummies(CLASSES["y"]) * 2
    by_counts = detect_separation(CLASSES[["x"]], counts, family="multinomial")
    by_labels = detect_separation("y ~ x", CLASSES, family="multinomial")
    assert by_counts.coefficients == by_labels.coefficients
    verify(by_counts.certificate, CLASSES[["x"]], counts)


@pytest.mark.parametrize("given", [["--formula", "share ~ dose"], ["--target", "share"]])
def test_shares(cli, tmp_path, given):
    path, proof = tmp_path / "shares.csv", tmp_path / "proof.json"
    SHARES.to_csv(path, index=False)
    assert "--weights" in cli("separation", path, *given, code=2).stderr
    found = cli.json("separation", path, *given, "--weights", "n", "--certificate", proof)
    assert found["kind"] == "overlap"
    cli("verify", proof, path, *(given if "--formula" in given else []), "--weights", "n")


def test_a_target_of_many_amounts(cli, tmp_path):
    path, proof, x = tmp_path / "amounts.csv", tmp_path / "proof.json", np.arange(60)
    pd.DataFrame({"x": x, "shut": x < 3, "y": (x >= 3) * x / 64, "n": 5}).to_csv(path, index=False)
    asked = "separation", path, "--target", "y", "--certificate", proof
    assert "shares" in cli(*asked, code=2).stderr
    assert cli.json(*asked, "--weights", "n")["separated_rows"] == [1, 2, 3]
    cli("verify", proof, path, "--weights", "n")
    assert cli.json(*asked, "--family", "poisson")["separated_rows"] == [1, 2, 3]
    cli("verify", proof, path)


@pytest.mark.parametrize("response", ["dead/n", "dead + (n - dead)", "cbind(dead, n - dead)"])
def test_events_and_trials(response):
    result = detect_separation(f"{response} ~ arm", TRIALS)
    assert summary(result) == ("quasi-complete", [2], ["finite", "finite", "+inf"])
    assert "Success is what dead counts." in result.notes
    verify(result.certificate, f"{response} ~ arm", TRIALS)


@pytest.mark.parametrize(
    ("y", "intercept", "success"),
    [
        ([0, 0, 0], "-inf", "y = 1"),
        ([1, 1, 1], "+inf", "y = 1"),
        ([False] * 3, "-inf", "y = True"),
        (["ill"] * 3, "+inf", "y = ill"),
        (pd.Categorical(["low"] * 3, ["low", "high"]), "-inf", "y = high"),
    ],
)
def test_one_outcome_is_completely_separated(y, intercept, success):
    X = [[-1], [0], [2]]
    result = detect_separation(X, y)
    assert summary(result) == ("complete", [0, 1, 2], [intercept, "undetermined"])
    assert result.blamed == [] and f"Success is {success}." in result.notes
    verify(result.certificate, X, y)
    assert detect_separation(X, y, fit_intercept=False).finite


def test_one_outcome_in_a_file(cli, tmp_path):
    path, proof = tmp_path / "none.csv", tmp_path / "proof.json"
    path.write_text("x,y\n1,0\n2,0\n")
    options = "--target", "y", "--certificate", proof, "--report", tmp_path / "page.html"
    assert cli.json("separation", path, *options)["kind"] == "complete"
    cli("verify", proof, path)


@pytest.mark.parametrize(
    ("y", "family", "message"),
    [
        ([0, -1, 2], "poisson", "count -1 in row 1 is negative"),
        (["a", "b", "a"], "poisson", 'family="binomial"'),
        ([[1, 2]] * 3, "poisson", "offset"),
        ([0, 1, 2], "binomial", 'family="poisson".*family="multinomial"'),
        ([0, 0.5, 0], "binomial", "shares.*weights="),
        ([[1, 2, 3]] * 3, "binomial", 'family="multinomial"'),
        ([0.5, 1.5, 2.5], "multinomial", 'family="poisson"'),
        ([1, 1, 1], "multinomial", "only one class"),
        ([0, 1, 0], "gamma", "no family 'gamma'"),
    ],
)
def test_a_response_of_another_family(y, family, message):
    with pytest.raises(ValueError, match=message):
        detect_separation([[1], [2], [3]], y, family=family)


def test_too_many_classes_are_refused_by_name():
    frame = pd.DataFrame({"x": np.arange(1500), "who": np.arange(1500)})
    with pytest.raises(ValueError, match="1,500 classes of 'who'"):
        detect_separation("who ~ x", frame, family="multinomial")


@pytest.mark.parametrize(
    ("family", "change"),
    [
        ("poisson", {"separated": [0]}),
        ("poisson", {"separated": [0, 1, 2]}),
        ("poisson", {"separated": [0, 1, 3]}),
        ("poisson", {"rows": [], "weights": []}),
        ("poisson", {"base": "0x0", "rows": [], "weights": []}),
        ("poisson", {"multiples": ["0x0"] * 4, "rows": [], "weights": []}),
        ("poisson", {"kind": "separation", "positive": 1, "negative": 0}),
        ("multinomial", {"separated": []}),
        ("multinomial", {"separated": [[0, 0]]}),
        ("multinomial", {"base": "0x0", "rows": [], "rivals": [], "weights": []}),
        ("multinomial", {"rows": [], "rivals": [], "weights": []}),
    ],
)
def test_false_claims_are_rejected(family, change):
    formula, data = ("visits ~ closed", COUNTS) if family == "poisson" else ("y ~ x", CLASSES)
    document = detect_separation(formula, data, family=family).certificate.to_dict()
    verify(document, formula, data)
    document["claims"][0].update(change)
    with pytest.raises(InvalidCertificate):
        verify(document, formula, data)


def test_alligators():
    frame = pd.read_csv(shared("alligators_div3.csv"))
    asked = {"formula": "foodchoice ~ size + lake", "data": frame, "weights": "freq"}
    result = detect_separation(**asked, family="multinomial")
    assert (result.kind, len(result.separated_rows)) == ("quasi-complete", 17)
    assert "17 of 39 rows" in str(result)
    verify(result.certificate, **asked)


def test_a_certificate_about_counts_verifies_beside_a_date(cli, write, tmp_path):
    data = write("day,x,n\n2020-01-01,1,0\n2020-01-05,2,3\n2020-02-01,1,2\n2020-03-01,5,0\n")
    proof = tmp_path / "proof.json"
    cli("separation", data, "--target", "n", "--family", "poisson", "--certificate", proof)
    assert cli.json("verify", proof, data)["valid"]


class Censored(Poisson):
    """Another coding of the response, for a kind of claim that the checker has."""

    name, fit_name, row_fate, glm_name = "censored", "Tobit", "can be sent below zero", None

    def outcomes(self, response, is_weighted):
        return one_each(response.numbers[response.codes] > 0, self.own_classes)

    def response_sentence(self, model, cone):
        return f"{model.response_name} is censored at zero."


def test_a_new_family_takes_a_class_and_a_line(cli, write, tmp_path, monkeypatch):
    monkeypatch.setitem(FAMILIES, Censored.name, Censored())
    X, y = [[0], [0], [1], [1]], [-1.5, 2, -3, 0]
    result = detect_separation(X, y, family="censored")
    assert "2 of 4 rows can be sent below zero, so the Tobit fit" in str(result)
    verify(result.certificate, X, y)
    with pytest.raises(ValueError, match="has no estimates"):
        result.estimates()
    data, proof = write("x,y\n0,-1.5\n0,2\n1,-3\n1,0\n"), tmp_path / "proof.json"
    asked = "--target", "y", "--family", "censored", "--certificate", proof
    assert "y is censored at zero." in cli.json("separation", data, *asked)["notes"]
    cli("verify", proof, data)


@pytest.mark.parametrize("family", ["poisson", "unheard of", ["binomial"]])
def test_a_certificate_names_a_family_with_its_kind_of_claim(family):
    X, y = [[0], [0], [1]], [0, 1, 1]
    document = detect_separation(X, y).certificate.to_dict()
    document["data"]["family"] = family
    with pytest.raises(InvalidCertificate, match="no family"):
        verify(document, X, y)
