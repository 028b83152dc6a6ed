"""A certificate cannot choose its own question, whichever verifier reads it."""

import contextlib
import copy
import io
import json
import warnings
from fractions import Fraction

import pandas as pd
import pytest
from conftest import Cli
from forging import coded, records, rehashed
from hypothesis import event, given, settings
from hypothesis import strategies as st
from support import FIXTURES, feasible

import novikoff
from novikoff import checker

FOLDER = FIXTURES / "certificates"
VALID, FORGED = (sorted((FOLDER / name).iterdir()) for name in ("valid", "forged"))
FORMULAS = {
    "spells.cox-separation": "Surv(s, t, y) ~ x + z | g",
    "spells.conditional-separation": "y ~ x + z | g",
    "spells.ordinal-separation": "y ~ x + z",
}


def data_of(certificate):
    return FOLDER / "data" / f"{certificate.name.split('.')[0]}.csv"


def run_checker(certificate, data):
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
        code = checker.main([str(certificate), str(data)])
    return code, printed.getvalue()


def verify_frame(certificate, data):
    frame = pd.read_csv(data)
    novikoff.verify(certificate, frame, frame["y"])


def test_every_kind_of_claim_has_a_valid_certificate():
    assert {path.suffixes[0][1:] for path in VALID} == set(checker.CLAIMS)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("path", VALID, ids=lambda path: path.stem)
def test_valid(cli, path):
    if formula := FORMULAS.get(path.stem):
        novikoff.verify(path, formula, pd.read_csv(data_of(path)))
        claim = cli("verify", path, data_of(path), "--formula", formula).stdout.splitlines()[1]
        code, printed = run_checker(path, data_of(path))
        assert code == 0 and claim in printed and "quasi-complete" in claim
        return
    verify_frame(path, data_of(path))
    assert run_checker(path, data_of(path)) == (0, cli("verify", path, data_of(path)).stdout)


@pytest.mark.parametrize("path", FORGED, ids=lambda path: path.stem)
def test_forged(cli, path):
    """Each has the right hash, so it must fail for another reason."""
    code, refusal = run_checker(path, data_of(path))
    with pytest.raises(novikoff.InvalidCertificate) as raised:
        verify_frame(path, data_of(path))
    refusals = [refusal, str(raised.value), cli("verify", path, data_of(path), code=1).stderr]
    assert code == 1
    assert not any("other values" in text or "damaged" in text for text in refusals)


TWO_COLUMNS = "a,b,y\n1,0,0\n1,1,1\n2,0,0\n"


@pytest.fixture
def prove(cli, write, tmp_path):
    def prove(text, *options, command="check"):
        data, proof = write(text), tmp_path / "proof.json"
        cli(command, data, "--target", "y", "--certificate", proof, *options)
        return proof, data

    return prove


@pytest.mark.parametrize("command", ["check", "separation", "removals"])
def test_columns_left_out_are_stated_and_options_bind(cli, prove, command):
    proof, data = prove(TWO_COLUMNS, "--features", "a", command=command)
    assert "Columns left out: 'b'." in cli("verify", proof, data).stdout
    assert "Columns left out: 'b'." in run_checker(proof, data)[1]
    assert cli.json("verify", proof, data)["columns_left_out"] == ["b"]
    with pytest.warns(UserWarning, match="leaves out 'b'"):
        verify_frame(proof, data)
    cli("verify", proof, data, "--features", "A")
    cli("verify", proof, data, "--ignore", "b")
    assert "leaves out 'b'" in cli("verify", proof, data, "--features", "a,b", code=1).stderr
    assert "leaves out 'b'" in cli("verify", proof, data, "--ignore", "a", code=1).stderr
    assert "as levels" in cli("verify", proof, data, "--categorical", "a", code=1).stderr
    cli("verify", proof, data, "--target", "b", code=0)  # which holds the same labels
    cli("verify", proof, data, "--target", "a", code=1)


@pytest.mark.parametrize("name", ["a", "Y"])
def test_options_bind_a_certificate_about_counts(cli, prove, name):
    text = f"{name},b,y\n1,2,0\n2,1,3\n3,5,0\n4,1,7\n5,2,2\n"
    proof, data = prove(text, "--family", "poisson", "--features", name, command="separation")
    cli("verify", proof, data)
    cli("verify", proof, data, "--ignore", "b")
    assert "leaves out 'b'" in cli("verify", proof, data, "--features", f"{name},b", code=1).stderr
    assert "leaves out 'b'" in cli("verify", proof, data, "--ignore", name, code=1).stderr
    assert "as levels" in cli("verify", proof, data, "--categorical", name, code=1).stderr


def test_numbers_taken_as_levels_are_stated(cli, prove):
    proof, data = prove("x,y\n1,0\n2,1\n3,0\n", "--categorical", "x")
    for text in cli("verify", proof, data).stdout, run_checker(proof, data)[1]:
        assert "Column 'x' is taken as levels: '1', '2', '3'." in text
    with pytest.warns(UserWarning, match="numbers in 'x' as levels"):
        verify_frame(proof, data)


def test_a_choice_of_reading_is_stated_and_can_be_overruled(cli, prove):
    proof, data = prove("x,y\n1,0\n1.500,1\n2,0\n", "--decimal", ",")
    text = cli("verify", proof, data).stdout
    assert ": separable" in text and "decimal mark: ','" in text
    assert cli.json("verify", proof, data)["read"] == {"decimal": ","}
    cli("verify", proof, data, "--decimal", ".", code=1)
    assert run_checker(proof, data)[0] == 1


def test_rows_left_out_and_merges_are_stated(cli, prove):
    text = "x,k,y\n1,a,0\n2,A,1\n3,a,0\n4,b,1\n"
    proof, data = prove(text, "--na-values", "3", "--missing", "drop")
    for stated in cli("verify", proof, data).stdout, run_checker(proof, data)[1]:
        assert "Rows: 3; 1 more were left out." in stated
        assert "missing value: ['3']" in stated and "'A' = 'a'" in stated
    cli("verify", proof, data, "--missing", "error", code=1)
    cli("verify", proof, data, "--na-values", "", code=1)
    cli("verify", proof, data, "--case-sensitive", code=1)


def test_the_checker_states_the_whole_claim(prove):
    assert run_checker(*prove("x,y\n0.5,no\n1.5,yes\n", "--no-intercept"))[1].splitlines() == [
        "The certificate holds (decimal numbers, no intercept). It proves:",
        "  'yes' (1 row) against 'no' (1 row): not separable",
        "Classes, from column 'y': 'no', 'yes'.",
        "Rows: 2.",
        "Columns used: 'x'.",
        "Columns left out: none.",
        "Numbers are taken as decimals in 1 of 1 columns, and as their floats in any others.",
    ]


@pytest.mark.parametrize("repeats", [1, 20_000])
def test_a_class_whose_rows_were_all_dropped(cli, prove, repeats):
    proof, data = prove("x,y\n" + "0,a\n1,b\n2,c\n" * repeats + ",d\n", "--missing", "drop")
    assert "one linear machine" in cli("verify", proof, data).stdout
    assert repeats > 1 or "one linear machine" in run_checker(proof, data)[1]


def test_a_regression_may_have_one_outcome():
    X, counts = [[1], [2]], [[3, 0], [1, 0]]
    result = novikoff.detect_separation(X, counts)
    assert result.kind == "complete"
    novikoff.verify(result.certificate, X, counts)


def test_a_conflict_made_by_rounding_is_not_accepted(cli, prove, write):
    proof, _ = prove("x,y\n0.1,0\n0.1,1\n")
    data = write("x,y\n0.1,0\n0.100000000000000001,1\n")
    assert run_checker(proof, data)[0] == 1
    assert "0.100000000000000001" in cli.refusal("verify", proof, data)


def test_a_coordinate_may_share_the_name_of_the_labels():
    X, y = pd.DataFrame({"y": [5, 6]}), pd.Series([0, 1], name="y")
    novikoff.verify(novikoff.separability(X, y).certificate, X, y)


@st.composite
def mutations(draw):
    """A valid certificate with some entries changed, its hash made right again, and its data."""
    path = draw(st.sampled_from([path for path in VALID if path.stem not in FORMULAS]))
    document, text = json.loads(path.read_text()), data_of(path).read_text()
    data, claim, table = document["data"], document["claims"][0], records(text)
    small = st.integers(-2, 2).map(hex)
    plane = st.fixed_dictionaries(
        {"coef": st.dictionaries(st.just("0"), small), "intercept": small}
    )

    def column(name, as_levels):
        levels = sorted({record[name] for record in table})
        if as_levels or not levels[0].isdigit():
            return {"name": name, "kind": "category", "levels": levels}
        return {"name": name, "kind": "number"}

    names, rows = st.sampled_from(list(table[0])), st.integers(0, len(table) - 1)
    codes = st.integers(0, len(data["classes"]) + 1)
    more_classes = st.lists(st.sampled_from(["0", "1.0", "A", "z", "9"]), max_size=2)
    changes = {
        "classes": (data, more_classes.map(lambda more: data["classes"] + more)),
        "columns": (
            data,
            st.lists(st.builds(column, names, st.booleans()), min_size=1, max_size=3),
        ),
        "fit_intercept": (document, st.booleans()),
        "version": (document, st.just(1)),
        "kind": (claim, st.sampled_from(list(checker.CLAIMS))),
        "positive": (claim, codes),
        "negative": (claim, st.none() | codes),
        "hyperplane": (claim, plane),
        "hyperplanes": (claim, st.lists(plane, min_size=2, max_size=6)),
        "separated": (claim, st.lists(rows, unique=True)),
        "removed": (claim, st.lists(rows, unique=True)),
        "lower_bound": (claim, st.integers(0, 3)),
        "rivals": (claim, st.lists(codes, min_size=3, max_size=4)),
    }
    for key in draw(st.lists(st.sampled_from(list(changes)), min_size=1, max_size=4, unique=True)):
        changes[key][0][key] = draw(changes[key][1])
    if draw(st.booleans()):  # the same claim, with no witness to speak of
        claim.update(draw(st.sampled_from([{}, {"rows": [], "weights": []}, {"conflicts": []}])))
    return rehashed(copy.deepcopy(document), text), data_of(path)


def leads(X, labels):
    """For each row, its lead over each rival class."""
    classes = sorted(set(labels))[1:]  # the first class can score 0
    return [
        [
            [((c == own) - (c == rival)) * value for c in classes for value in x]
            for rival in set(labels) - {own}
        ]
        for x, own in zip(X, labels)
    ]


def assert_separated(words, rows, equalities=()):
    """Each row is a list of its inequalities."""
    weak = [z for row in rows for z in row]
    weak += [[sign * v for v in x] for x in equalities for sign in (1, -1)]
    strict = [[feasible([z], weak) for z in row] for row in rows]
    if words.startswith("complete"):
        assert all(map(all, strict))
    else:
        numbers = [int(word) for word in words.split() if word.isdigit()]
        assert sum(map(any, strict)) == (0 if words.startswith("overlap") else numbers[0])


def assert_true(stated, text):
    """Of the data, by brute force, and from the verifier's words alone."""
    (claim,), table = stated["claims"], records(text)
    assert stated["target"] not in [column["name"] for column in stated["columns"]]
    constant = [Fraction(stated["fit_intercept"])]
    X = [list(map(Fraction, coded(stated["columns"], record))) + constant for record in table]
    labels, words = [record[stated["target"]] for record in table], claim["statement"]
    if "machine" in words:
        assert feasible([z for row in leads(X, labels) for z in row]) == words.startswith("one")
        return
    if "multinomial" in words:
        assert_separated(words, leads(X, labels))
        return
    if "Poisson" in words:
        zeros = [[[-v for v in x]] for x, label in zip(X, labels) if label == "0"]
        assert_separated(words, zeros, [x for x, label in zip(X, labels) if label != "0"])
        return
    positives = [x for x, label in zip(X, labels) if label == claim["positive"]]
    others = [(x, label) for x, label in zip(X, labels) if label != claim["positive"]]
    negatives = [[-v for v in x] for x, label in others if claim["negative"] in (None, label)]
    Z = positives + negatives
    assert positives and negatives and claim["rows"] == len(Z)
    numbers = [int(word) for word in words.split() if word.isdigit()]
    if words in ("separable", "not separable"):
        assert feasible(Z) == (words == "separable")
    elif "must go" in words:
        subsets = ([z for k, z in enumerate(Z) if keep >> k & 1] for keep in range(2 ** len(Z)))
        fewest = len(Z) - max(len(kept) for kept in subsets if feasible(kept))
        assert numbers[1] <= fewest <= numbers[0]
    else:
        assert_separated(words, [[z] for z in Z])


@settings(max_examples=400)
@given(mutations())
def test_whatever_is_accepted_is_true(tmp_path_factory, mutation):
    document, data = mutation
    path = tmp_path_factory.getbasetemp() / "mutated.json"
    path.write_text(json.dumps(document))
    code, words = run_checker(path, data)
    event("accepted" if code == 0 else "rejected")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        with pytest.raises(novikoff.InvalidCertificate) if code else contextlib.nullcontext():
            verify_frame(path, data)
    printed = Cli()("verify", path, data, code=code).stdout
    if code == 0:
        assert printed == words
        assert_true(Cli().json("verify", path, data), data.read_text())
