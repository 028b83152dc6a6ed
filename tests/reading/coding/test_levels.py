"""Which spellings are one level, the order of levels, and columns that identify their rows."""

import pandas as pd
import polars as pl
import pytest

import novikoff

SPELLINGS = {
    "letter case": ["BB", "Bb", "bb"],
    "Unicode form": ["n\u00e9", "ne\u0301", "N\u00e9"],
    "outer spaces": ["b", "b ", " b"],
}
Y = [1, 0, 1, 0, 0, 0]  # the third spelling has only failures


def twice(levels):
    return [level for level in levels for _ in range(2)]


@pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])
@pytest.mark.parametrize("case", SPELLINGS)
def test_values_from_python_are_never_merged(library, case):
    frame = library.DataFrame({"g": twice(SPELLINGS[case]), "y": Y})
    by_columns = novikoff.detect_separation(frame[["g"]], frame["y"])
    for result in (by_columns, novikoff.detect_separation(formula="y ~ g", data=frame)):
        assert result.kind == "quasi-complete"
        assert list(result.separated_rows) == [4, 5]


def test_labels_from_python_are_never_merged():
    assert novikoff.separability([[1], [2]], ["Bb", "bb"]).separable


@pytest.mark.parametrize("model", [("--target", "y"), ("--formula", "y ~ g")], ids=str)
@pytest.mark.parametrize(
    ("save", "case"),
    [("write_csv", "letter case"), ("write_csv", "Unicode form")]
    + [("write_parquet", case) for case in SPELLINGS],
)
def test_a_files_spellings_are_merged_unless_case_sensitive(cli, tmp_path, save, case, model):
    path = tmp_path / "data"
    getattr(pl.DataFrame({"g": twice(SPELLINGS[case]), "y": Y}), save)(path)
    assert cli.json("separation", path, *model)["kind"] == "overlap"
    assert "--case-sensitive" in cli("separation", path, *model).stderr
    kept_apart = cli.json("separation", path, *model, "--case-sensitive")
    assert (kept_apart["kind"], kept_apart["separated_rows"]) == ("quasi-complete", [5, 6])


@pytest.mark.parametrize("memory", [(), ("--memory", "500MB")], ids=["whole", "in blocks"])
def test_case_sensitive_classes(cli, write, memory):
    command = "check", write("x,y\n1,BB\n2,Bb\n3,bb\n4,c\n"), "--target", "y", *memory
    assert len(cli.json(*command)["tasks"]) == 1
    tasks = cli.json(*command, "--case-sensitive")["tasks"]
    assert [task["positive"] for task in tasks] == ["BB", "Bb", "bb", "c"]


ORDERED = {
    "Categorical": lambda cells, order: pd.Series(pd.Categorical(cells, order)),
    "ordered Categorical": lambda cells, order: pd.Series(pd.Categorical(cells, order, True)),
    "Enum": lambda cells, order: pl.Series(cells, dtype=pl.Enum(order)),
}


def both_ways(x, y):
    frame = (pl if isinstance(x, pl.Series) else pd).DataFrame({"x": x, "y": y})
    yield novikoff.detect_separation(frame[["x"]], frame["y"])
    yield novikoff.detect_separation(formula="y ~ x", data=frame)


@pytest.mark.parametrize("kind", ORDERED)
@pytest.mark.parametrize(("order", "sign"), [(["mild", "bad"], "+inf"), (["bad", "mild"], "-inf")])
def test_the_last_level_of_a_response_is_success(kind, order, sign):
    y = ORDERED[kind](["mild", "mild", "bad", "bad"], order)
    for result in both_ways(type(y)([1, 2, 5, 6]), y):
        assert result.coefficients["x"] == sign


@pytest.mark.parametrize("kind", ORDERED)
def test_the_first_level_of_a_predictor_is_the_reference(kind):
    x = ORDERED[kind](twice(["small", "medium", "large"]), ["small", "medium", "large"])
    expected = {"Intercept": "finite", "x[T.medium]": "finite", "x[T.large]": "-inf"}
    for result in both_ways(x, type(x)(Y)):
        assert dict(result.coefficients) == expected


CORNERS = ["0,0,p", "3,3,p", "1,0.5,p", "2.5,2,p", "0,3,q", "3,0,q", "0.5,2,q", "2,1,q"]


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("header", ["", "1,2,3,4\n"], ids=["no header", "header"])
def test_a_column_that_counts_the_rows_gets_a_note(cli, write, header, first):
    path = write(header + "".join(f"{k},{row}\n" for k, row in enumerate(CORNERS, first)))
    command = "check", path, "--target", 4, *(["--header", 1] if header else [])
    assert "Column '1' looks like identifiers" in cli(*command, "--expect", "separable").stderr
    assert "identifiers" not in cli(*command, "--ignore", 1, "--expect", "not-separable").stderr
