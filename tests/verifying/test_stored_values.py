"""An earlier model keeps its conversions, and an earlier certificate holds only if it is true.

Version 2 wrote the certificates, models and predictions in fixtures/tables-v2 from the files beside
them. Each certificate is named for its file, and then for its target or its question.
"""

import json

import pandas as pd
import pytest
from support import FIXTURES

import novikoff
from novikoff import checker

V2 = FIXTURES / "tables-v2"
PREDICTIONS = json.loads((V2 / "predictions.json").read_text())
DATA = {
    "parts": "parts/*/*.parquet",
    "periods": "periods.dta",
    "cp1251": "cp1251.dta",
    "devanagari": "devanagari.csv",
}
FORMULAS = {"periods.threshold": "y ~ I(ty > 2004)", "periods.trend": "y ~ ty"}
FALSE = [
    *(f"hours-{kind}.{target}" for kind in ("sav", "xpt", "xlsx") for target in "yw"),
    "hours-sav.removals",
    "hours-sav.separation",
    "int96-parquet.y",
    "parts.y",
    "periods.month-and-count",
    "periods.threshold",
]
TRUE_OF_THE_SAME_NUMBERS = ["cp1251", "devanagari", "parts.z", "periods.days"]
TRUE_OF_OTHER_NUMBERS = sorted(
    {path.stem for path in V2.glob("*.json")} - {*FALSE, *TRUE_OF_THE_SAME_NUMBERS, "predictions"}
)
IN_BLOCKS = ("--memory", "500MB")


def verifying(name):
    stem = name.split(".")[0]
    formula = ("--formula", FORMULAS[name]) if name in FORMULAS else ()
    return "verify", V2 / f"{name}.json", V2 / DATA.get(stem, stem.replace("-", ".")), *formula


@pytest.mark.parametrize("model", PREDICTIONS)
def test_a_model_predicts_as_it_did(cli, model):
    stored = PREDICTIONS[model]
    answer = cli.json("predict", V2 / model, V2 / stored["data"], "--scores")
    assert answer["prediction"] == stored["prediction"]
    assert answer["score"] == pytest.approx(stored["score"], rel=1e-9)


@pytest.mark.parametrize("name", FALSE)
def test_a_claim_that_a_conversion_made_is_rejected(cli, name):
    assert "misread" in cli(*verifying(name), code=1).stderr


@pytest.mark.parametrize("name", TRUE_OF_THE_SAME_NUMBERS)
def test_a_true_claim_needs_no_solver_where_nothing_was_misread(cli, name):
    assert "decided again" not in cli(*verifying(name)).stdout


@pytest.mark.parametrize("name", TRUE_OF_OTHER_NUMBERS)
def test_a_true_claim_is_decided_again_where_something_was(cli, name):
    assert "decided again" in cli(*verifying(name)).stdout


def test_in_blocks_and_from_a_pipe(cli):
    cli(*verifying("int96-parquet.y"), *IN_BLOCKS, code=1)
    cli(*verifying("int96-parquet.w"), *IN_BLOCKS)
    cli("verify", V2 / "periods.all.json", "-", input=(V2 / "periods.dta").read_bytes())


def test_the_user_may_leave_out_a_folders_column(cli):
    assert "Columns left out: 'w', 'z', 'site'" in cli(*verifying("parts.y"), "--features=x").stdout


def test_a_true_claim_is_still_bound_to_its_own_file(cli):
    assert (
        "other values" in cli("verify", V2 / "hours-sav.w.json", V2 / "hours.xlsx", code=1).stderr
    )


def test_format_version_3_opens(cli):
    certificate = FIXTURES / "certificate-v3.json"
    assert json.loads(certificate.read_text())["version"] == 3
    assert ": separable" in cli("verify", certificate, V2 / "parts").stdout


@pytest.fixture
def as_version_1(cli, write, tmp_path):
    def as_version_1(text, command="check", *options):
        path = tmp_path / "proof.json"
        cli(command, write(text), *(options or ["--target=y"]), "--certificate", path)
        path.write_text(json.dumps(json.loads(path.read_text()) | {"version": 1}))
        return path

    return as_version_1


TIME = "2023-05-06T07:08:09.000001"
NEAR = {"digits": ("0.1", "0.100000000000000000007"), "nanoseconds": (TIME, TIME + "001")}
CSV = "x,y\n{},0\n{},1\n"


@pytest.mark.parametrize("near", NEAR)
@pytest.mark.parametrize(
    "command, memory", [("check", ()), ("check", IN_BLOCKS), ("removals", ()), ("separation", ())]
)
def test_a_version_1_conflict_between_values_that_differ(
    cli, write, as_version_1, near, command, memory
):
    same, other = NEAR[near]
    proof = as_version_1(CSV.format(same, same), command)
    cli("verify", proof, write(CSV.format(same, same)), *memory)
    refusal = cli("verify", proof, write(CSV.format(same, other)), *memory, code=1).stderr
    assert "a float would" in refusal


def test_likewise_in_the_checker_a_formula_and_libsvm(cli, write, as_version_1):
    same, other = NEAR["digits"]
    proof = as_version_1(CSV.format(same, same))
    assert checker.main([str(proof), str(write(CSV.format(same, other)))]) == 1
    proof = as_version_1(CSV.format(same, same), "separation", "--formula=y~x")
    data = write(CSV.format(same, other))
    assert "a float would" in cli.refusal("verify", proof, data, "--formula=y~x")
    proof = as_version_1(f"0 1:{same}\n1 1:{same}\n")
    assert (
        "a float would" in cli("verify", proof, write(f"0 1:{same}\n1 1:{other}\n"), code=1).stderr
    )


@pytest.mark.parametrize("later, step", [(10**18, 1), (0, 1)], ids=["rounded", "held exactly"])
def test_likewise_in_a_frame(later, step):
    def frame(*nanoseconds):
        return pd.DataFrame({"x": pd.to_timedelta(list(nanoseconds))})

    proof = novikoff.separability(frame(later, later), [0, 1]).certificate.to_dict()
    proof["version"] = 1
    novikoff.verify(proof, frame(later, later), [0, 1])
    with pytest.raises(novikoff.InvalidCertificate):
        novikoff.verify(proof, frame(later, later + step), [0, 1])


@pytest.mark.parametrize("memory", [(), IN_BLOCKS], ids=["whole", "in blocks"])
@pytest.mark.parametrize("near, far", [("digits", "7"), ("nanoseconds", "2024-01-01T01:00:00")])
def test_a_true_version_1_conflict_beside_such_values(cli, write, as_version_1, near, far, memory):
    same, other = NEAR[near]
    text = "x,y\n{},0\n{},0\n" + f"{far},0\n{far},1\n"
    cli("verify", as_version_1(text.format(same, same)), write(text.format(same, other)), *memory)
