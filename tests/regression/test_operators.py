"""A formula means what it would in R, or is refused, and means the same from a file."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf

from novikoff import detect_separation, verify

FRAME = pd.DataFrame(
    {
        "y": [0, 1, 0, 1, 1, 1, 0, 1],
        "x": [1.5, 2, 3, 1, 2, 5, 4, 3],
        "k": [1, 1, 2, 2, 3, 3, 1, 2],
        "male": [1, 0, 0, 1, 1, 0, 1, 0],
        "a": [True, False] * 4,
        "b": [True, True, False, False] * 2,
        "g": ["a", "a", "B", "B", "01", "01", "a", "B"],
        "answer": ["no", "Yes", "no", "Yes", "Yes", "Yes", "no", "no"],
        "gappy": [1, None, 3, 4, None, 1, 3, 2],
        "day": pd.date_range("2024-01-01", periods=8),
        "stamp": pd.date_range("2024-02-01 06:00", periods=8, freq="2D"),
    }
)


def design(formula, frame=FRAME, **options):
    table = detect_separation(formula, frame, **options).details.model.table
    return table.positions.tolist(), table.X.tolist(), table.codes.tolist()


@pytest.fixture
def path(tmp_path):
    FRAME.to_csv(tmp_path / "in.csv", index=False)
    return tmp_path / "in.csv"


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ I(k^2)", r"write \*\*"),
        ("y ~ I(k^2 > 4)", r"write \*\*"),
        ("y ~ poly(k^2, degree=2)", r"write \*\*"),
        ("y ~ I(a ^ b)", r"write \*\*"),
        ("y ~ x + offset(np.log(k^2))", r"write \*\*"),
        ("k^2 > 3 ~ x", r"write \*\*"),
        ("y ~ x + x^2", r"I\(x \*\* 2\)"),
        ("y ~ g * (k + np.log(x)**2)", r"I\(np.log\(x\) \*\* 2\)"),
        ("y ~ I(x > 2 & male)", "in brackets"),
        ("y ~ np.where(a | k == 1, 1, 0)", "in brackets"),
        ("x > 2 & male ~ k", "in brackets"),
        ("y ~ I(k & 2)", "other than 0 and 1"),
        ("y ~ I(~k)", "other than 0 and 1"),
        ("y ~ I(1 < x < 3)", "chained"),
        ("y ~ I(k in [1, 2])", "isin"),
        ("y ~ I(x - x[1])", "from 1"),
        ("y ~ I(!male)", "write ~"),
        ("y ~ I(k %% 2)", "write %"),
        ("y ~ I(g == 1)", "text is compared with a number"),
        ("y ~ I(g > 1)", "text is compared with a number"),
        ("y ~ I(k != '1')", "text is compared with a number"),
        ("y ~ I(g.isin([1, 2]))", "text is compared with a number"),
        ("y ~ I(day > '1/3/2024')", "no ISO date"),
        ("y ~ as.ordered(k)", r"write factor\(x\)"),
        ("y ~ I(a == TRUE)", "write True"),
        ("y ~ I(x - mean(x))", r"write x.mean\(\)"),
        ("y ~ ifelse(x > 2, 1, 0)", "write np.where"),
        ("y ~ relevel(factor(g), ref='a')", "contr.treatment"),
        ("y ~ cut(x, c(0, 2, 9))", "np.digitize"),
        ("y ~ is.na(gappy)", "x.isna"),
        ("y ~ k + (x>2)", r"inside I\(\)"),
        ("y ~ k * (g == 'a')", r"inside I\(\)"),
        ("y ~ x > 2", r"inside I\(\)"),
        ("y ~ log(x.1)", "backticks"),
        ("y ~ C(k, levels=['1', '2'])", "No row has any of the levels"),
        ("male / k * 100 ~ x", "not clear"),
    ],
)
def test_what_could_be_misread_is_refused(cli, path, formula, message):
    with pytest.raises(ValueError, match=message):
        detect_separation(formula, FRAME)
    cli.refusal("separation", path, "--formula", formula)


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("I(a + b)", [2, 1, 1, 0] * 2),
        ("I(a - b)", [0, -1, 1, 0] * 2),
        ("I(-a)", [-1, 0] * 4),
        ("I((x > 2) + (k > 1))", [0, 0, 2, 1, 1, 2, 1, 2]),
        ("I(~male)", [0, 1, 1, 0, 0, 1, 0, 1]),
        ("I((x > 2) & male)", [0, 0, 0, 0, 0, 0, 1, 0]),
        ("I((a & b) == 0)", [0, 1, 1, 1] * 2),
        ("I(g == '01')", [0, 0, 0, 0, 1, 1, 0, 0]),
        ("I(gappy > 2)", [0, 1, 1, 0, 1, 0]),
        ("np.where(gappy > 2, 5, 0)", [0, 5, 5, 0, 5, 0]),
        ("I(gappy.isna() | (gappy > 2))", [0, 1, 1, 1, 1, 0, 1, 0]),
        ("I(np.array([0, 7, 8, 9])[k])", [7, 7, 8, 8, 9, 9, 7, 8]),
        ("exp10(male)", [10, 1, 1, 10, 10, 1, 10, 1]),
        ("sqrt(k * k)", [1, 1, 2, 2, 3, 3, 1, 2]),
        ("I(day > '2024-01-03')", [0, 0, 0, 1, 1, 1, 1, 1]),
        ("I('2024-02-03 06:00' == stamp)", [0, 1, 0, 0, 0, 0, 0, 0]),
        ("I((day <= '2024-01-03') & (stamp > '2024-02-03'))", [0, 1, 1, 0, 0, 0, 0, 0]),
        ("I(day.between('2024-01-02', '2024-01-03'))", [0, 1, 1, 0, 0, 0, 0, 0]),
        ("I(day.isin(['2024-01-02']))", [0, 1, 0, 0, 0, 0, 0, 0]),
        ("C(np.digitize(x, [2], right=True))", [0, 0, 1, 0, 0, 1, 1, 1]),
        ("day", list(range(19723, 19731))),
        ("I((stamp - day) / 86400)", [31.25 + k for k in range(8)]),
    ],
)
def test_values(term, expected):
    assert np.ravel(design(f"y ~ {term}")[1]).tolist() == expected


def test_powers_of_sums_and_comparisons_of_sums():
    assert design("y ~ (x + k)^2") == design("y ~ x * k")
    assert design("male + k > 2 ~ x") == design("I(male + k > 2) ~ x")


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ I(a + b) + C(a) + C(k):x",
        "y ~ C(gappy) + day",
        "y ~ 0 + a + x:b + I(day > '2024-01-03')",
        "y ~ C(g, levels=['a', 'B'])",
        "y ~ I(stamp - day) + I(gappy > 2)",
        "answer ~ g + I(g + answer == 'ano')",
        "a ~ g + np.log(2.5 - k)",
        "C(y) ~ C(k, contr.treatment(2))",
    ],
)
def test_one_design_from_python_and_from_files(cli, path, formula):
    result, proof = detect_separation(formula, FRAME), path.with_name("proof.json")
    result.certificate.save(proof)
    assert design(formula, pl.from_pandas(FRAME)) == design(formula)
    FRAME.to_parquet(path.with_suffix(".parquet"))
    for file in (path, path.with_suffix(".parquet")):
        found = cli.json("separation", file, "--formula", formula)
        assert list(found["coefficients"].items()) == list(result.coefficients.items())
        assert next(note for note in found["notes"] if note.startswith("Success")) in result.notes
        cli("verify", proof, file, "--formula", formula)


def test_levels():
    def names(term, column):
        return list(detect_separation(f"y ~ {term}", FRAME.assign(v=column)).coefficients)[1:]

    assert names("C(v)", FRAME["k"] * 1.0) == ["C(v)[T.2]", "C(v)[T.3]"]
    assert names("v", ["1", "10", "2", "2"] * 2) == ["v[T.2]", "v[T.10]"]
    assert names("v", FRAME["x"].astype(object)) == ["v"]
    unused = pd.Categorical(["low", "high"] * 4, ["none", "low", "mid", "high"], ordered=True)
    assert names("v", unused) == ["v[T.high]"]
    assert design("y ~ I(v >= 'mid')", FRAME.assign(v=unused))[1] == [[0], [1]] * 4
    of_numbers = FRAME.astype({"k": "category"})
    assert design("y ~ I(k > 1) + C(k, contr.treatment(2))", of_numbers) == design(
        "y ~ I(k > 1) + C(k, contr.treatment(2))"
    )


@pytest.mark.parametrize(
    "right",
    ["g:I(x >= 2)", "a/x", "x:a", "0 + a", "0 + x + a + b", "a:b", "a * b", "0 + g + a", "x * a"],
)
def test_a_truth_has_two_levels(right):
    ours = detect_separation(f"y ~ {right}", FRAME)
    theirs = smf.logit(f"y ~ {right}", FRAME)
    model = ours.details.model
    X = np.c_[model.table.X, np.full(8, model.intercept)]
    assert len(ours.coefficients) == theirs.exog.shape[1]
    assert len({np.linalg.matrix_rank(M) for M in (X, theirs.exog, np.c_[X, theirs.exog])}) == 1
    assert ours.separated_rows == detect_separation(theirs).separated_rows


def test_a_truth_of_one_column_keeps_its_name(cli, write):
    def names(right):
        return list(detect_separation(f"y ~ {right}", FRAME).coefficients)

    assert names("a * I(x > 2)") == ["Intercept", "a", "I(x > 2)", "a:I(x > 2)"]
    assert names("a/x") == ["Intercept", "a", "a[False]:x", "a[True]:x"]
    assert names("x:I(1 * a) + I(x > 99)") == ["Intercept", "I(x > 99)", "x:I(1 * a)"]
    file = write("y,t\n0,NA\n0,TRUE\n1,TRUE\n1,FALSE\n0,\n")
    found = cli.json("separation", file, "--formula", "y ~ 0 + t")
    assert found["coefficients"] == {"t[False]": "+inf", "t[True]": "finite"}


@pytest.mark.parametrize(
    "term", ["C(k, levels=[2, 1])", "factor(v, levels=['2', '1'])", "C(w, levels=[2, 1])"]
)
def test_a_level_that_is_not_listed_is_missing(term):
    frame = FRAME.assign(v=FRAME["k"].astype(str), w=FRAME["k"].astype("category"))
    assert design(f"y ~ {term}", frame)[:2] == ([0, 1, 2, 3, 6, 7], [[1], [1], [0], [0], [1], [0]])
    assert detect_separation(f"y ~ {term}", frame).n_missing == 2


def test_a_dotted_name_inside_a_call(cli, tmp_path):
    frame = FRAME.rename(columns={"x": "sun.R", "gappy": "sun", "day": "first.day"})
    formula = "y ~ log(sun.R) + I(sun.R > sun.R.median()) + I(stamp - first.day)"
    assert design(formula, frame) == design("y ~ log(x) + I(x > x.median()) + I(stamp - day)")
    frame.to_csv(tmp_path / "in.csv", index=False)
    found = cli.json("separation", tmp_path / "in.csv", "--formula", formula)
    assert "log(sun.R)" in found["coefficients"]


def test_a_time_with_a_zone_is_compared_with_another(cli, tmp_path):
    frame = FRAME.assign(stamp=FRAME["stamp"].dt.tz_localize("Asia/Tokyo"))
    assert design("y ~ I(stamp <= '2024-02-02T21:00Z')", frame)[1] == [[1]] * 2 + [[0]] * 6
    with pytest.raises(ValueError, match="time zone"):
        design("y ~ I(stamp > '2024-02-03')", frame)
    frame.to_csv(tmp_path / "in.csv", index=False)
    asked = "separation", tmp_path / "in.csv", "--formula", "y ~ I(stamp > '2024-02-03')"
    assert "time zone" in cli(*asked, code=2).stderr


def test_weights_beside_events_out_of_trials(cli, tmp_path):
    frame = FRAME.assign(n=FRAME["k"] + [3, 1, 4, 1, 5, 9, 2, 6])
    plain = detect_separation("k/n ~ x", frame).estimates()
    for weights in ("n", frame["n"].tolist()):
        assert detect_separation("k/n ~ x", frame, weights=weights).estimates().equals(plain)
    frame.to_csv(tmp_path / "in.csv", index=False)
    asked = "separation", tmp_path / "in.csv", "--formula", "k/n ~ x", "--estimates"
    found = cli.json(*asked, "--weights", "n")["estimates"]
    assert found["x"]["ml_se"] == pytest.approx(plain["ml_se"]["x"])
    unclear = detect_separation("k/n ~ x", frame, weights="x")
    assert unclear.finite  # on either reading
    with pytest.raises(ValueError, match="SAS"):
        unclear.estimates()
    for response in ("I(k / n)", "cbind(k, n - k)"):
        detect_separation(f"{response} ~ x", frame, weights="x").estimates()


def test_a_python_certificate_of_columns_with_gaps(cli, tmp_path):
    FRAME[["y", "x", "gappy"]].to_csv(tmp_path / "in.csv", index=False)
    detect_separation(FRAME[["x", "gappy"]], FRAME["y"]).certificate.save(tmp_path / "proof.json")
    assert cli.json("verify", tmp_path / "proof.json", tmp_path / "in.csv")["rows_left_out"] == 2


def test_a_level_that_no_row_has(cli, path):
    formula, said = "y ~ x + I(g == 'typo')", "no row has 'typo'; the levels are '01', 'B' and 'a'"
    result = detect_separation(formula, FRAME)
    assert result.coefficients["I(g == 'typo')"] == "aliased" and said in str(result)
    assert any(said in note for note in cli.json("separation", path, "--formula", formula)["notes"])


@pytest.mark.parametrize(
    ("labelled", "plain"),
    [
        ("I(died==1) ~ x", "y ~ x"),
        ("I(died == 'dead') ~ x", "y ~ x"),
        ("died ~ I(grade > 1) + np.log(grade)", "y ~ I(k > 1) + np.log(k)"),
        ("died ~ I(grade.isin([1, 3]))", "y ~ I(k != 2)"),
        ("died ~ I(grade.isin(['low', 'high']))", "y ~ I(k != 2)"),
        ("died ~ grade + I(2 * grade)", "y ~ C(k) + I(2 * k)"),
        ("died ~ C(grade, contr.treatment('mid'))", "y ~ C(k, contr.treatment(2))"),
        ("died ~ C(grade, contr.treatment(2))", "y ~ C(k, contr.treatment(2))"),
        ("died ~ male + I(male == 'yes'):x", "y ~ male + I(male == 1):x"),
    ],
)
def test_a_labelled_column_is_its_codes_beside_a_number(cli, tmp_path, labelled, plain):
    path, proof = tmp_path / "in.dta", tmp_path / "proof.json"
    labels = {"died": {0: "alive", 1: "dead"}, "grade": {1: "low", 2: "mid", 3: "high"}}
    frame = FRAME[["y", "x", "k", "male"]].rename(columns={"y": "died", "k": "grade"})
    frame.to_stata(path, write_index=False, value_labels={**labels, "male": {1: "yes"}})
    cli("separation", path, "--formula", labelled, "--certificate", proof)
    ours = detect_separation(plain, FRAME).certificate.to_dict()
    assert json.loads(proof.read_text())["data"]["hash"] == ours["data"]["hash"]


@pytest.mark.parametrize(
    ("response", "name"), [("Q('is.ok')", "is.ok"), ("is.ok", "is.ok"), ("I(`a b` > 0)", "a b")]
)
def test_a_dot_leaves_out_the_response_and_the_weights(cli, tmp_path, response, name):
    frame, formula = pd.DataFrame({name: FRAME["y"], "x": FRAME["x"], "w": 2}), f"{response} ~ ."
    for weights in ("w", frame["w"]):
        result = detect_separation(formula, frame, weights=weights)
        assert list(result.coefficients) == ["Intercept", "x"]
    verify(result.certificate, formula, frame, weights="w")
    frame.to_csv(tmp_path / "in.csv", index=False)
    found = cli.json("separation", tmp_path / "in.csv", "--formula", formula, "--weights", "w")
    assert found["coefficients"] == result.coefficients


def test_the_reading_note_speaks_of_the_predictors(cli, path):
    said = cli("separation", path, "--formula", "answer ~ x + g").stderr
    assert "2 columns; one-hot coded 'g' as 3 columns" in said
    assert "one-hot" not in cli("separation", path, "--formula", "answer ~ I(g == 'a')").stderr
