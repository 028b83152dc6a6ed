"""Value labels, row names, and text that spells times."""

import pandas as pd
import polars as pl
import pytest

import novikoff

PARTIES = {1: "left", 2: "right"}


def stata(path, codes):
    frame = pd.DataFrame({"party": codes, "y": [code % 2 for code in codes]})
    frame.to_stata(path, write_index=False, value_labels={"party": PARTIES})
    return path


@pytest.mark.parametrize(("fitted", "given"), [([1, 2], [1, 2, 9]), ([1, 2, -1], [1, 2])])
def test_a_labelled_column_is_predicted_as_it_was_fitted(cli, tmp_path, fitted, given):
    cli("fit", stata(tmp_path / "a.dta", fitted), "--target", "y", "--output", tmp_path / "model")
    found = cli.json("predict", tmp_path / "model", stata(tmp_path / "b.dta", given))
    assert found["prediction"][:2] == ["1", "0"]


@pytest.mark.parametrize("marker", ["2", "right"])
def test_a_labelled_code_can_be_marked_missing(cli, tmp_path, marker):
    options = "--target", "y", "--missing", "drop", "--na-values", marker
    assert cli.json("check", stata(tmp_path / "a.dta", [1, 2, 2, 4]), *options)["rows"] == 2


@pytest.mark.parametrize("cells", [("10:30", "11:45"), ("2010-03", "2010-04"), ("2jan2020",) * 2])
def test_text_that_spells_times_gets_a_note(cli, write, cells):
    data = write("t,y\n{},0\n{},1\n".format(*cells))
    assert "seems to spell times" in cli("check", data, "--target", "y").stderr


def test_an_index_with_a_name_is_a_column(cli, tmp_path):
    frame = pd.DataFrame({"a": [1, 5, 6], "b": [0, 0, 0], "y": [0, 1, 1]})
    frame.set_index("a").to_parquet(tmp_path / "data")
    assert cli.json("check", tmp_path / "data", "--target", "y")["tasks"][0]["separable"]


def test_a_formula_finds_a_header_whose_name_is_also_a_level(cli, write):
    data = write("dose,treated,y\n1,control,no\n2,treated,yes\n3,control,yes\n4,treated,no\n")
    assert cli.json("separation", data, "--formula", "y ~ dose + treated")["kind"] == "overlap"


def test_row_names_are_carried_and_unknown_labels_counted(cli, write, tmp_path):
    cli("fit", write("x,y\n1,a\n2,b\n"), "--target", "y", "--output", tmp_path / "model")
    result = cli("predict", tmp_path / "model", write(",x,y\nS0,1,?\nS1,2,?\n"), "--keep-columns")
    assert result.stdout == "prediction,index,x,y\na,S0,1,?\nb,S1,2,?\n"
    assert "label of 2 rows" in result.stderr and "Accuracy" not in result.stderr


def test_a_new_level_is_a_warning_in_python(cli, write, tmp_path):
    cli("fit", write("k,y\np,a\nq,b\n"), "--target", "y", "--output", tmp_path / "model")
    with pytest.warns(UserWarning, match="new levels: 'r'"):
        novikoff.load(tmp_path / "model").predict(pd.DataFrame({"k": ["r"]}))


def test_what_holds_no_rows_is_named(cli, tmp_path, write):
    with pytest.raises(ValueError, match="collect"):
        novikoff.separability(pl.LazyFrame({"x": [1, 2]}), [0, 1])
    write("x,y\n1,a\n2,b\n")
    assert "in parts" in cli.refusal("separation", tmp_path, "--target", "y")
    assert "Line 3" in cli.refusal("check", write("x,y\n1,a\n2,b\0\n"), "--target", "y")
