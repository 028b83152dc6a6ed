"""The markers of a missing value, and --na-values."""

import pandas as pd
import pytest

import novikoff
from novikoff.reading.files import DataFile
from novikoff.reading.formats.options import ReadOptions

COMMON = [".", "N/A", "NULL", "#N/A"]
OTHERS = ["", "NA", "na", "Na", "n/a", "N/a", "<NA>", "#N/A N/A", "#NA", "null", "Null", "\\N"]
NANS = ["NaN", "nan", "NAN", "-nan", "-NaN", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"]
ZONES = "age,zone,y\n2,SA,0\n5,SA,1\n7,SA,0\n2,OC,1\n5,OC,0\n7,OC,1\n3,{0},1\n6,{0},1\n"


def read(path, **options):
    return DataFile(str(path), ReadOptions(target="y", **options)).table()


def separation(cli, path, *options):
    answer = cli.json("separation", path, "--target", "y", *options)
    return answer["kind"], answer["n_missing"]


@pytest.mark.parametrize("marker", COMMON + OTHERS + NANS)
def test_a_marker_is_missing_in_a_column_of_any_kind(write, marker):
    rows = ["1.5,p,1970-01-02,a", "@,p,1970-01-02,a", "2,@,1970-01-02,b", "2,q,@,b"]
    rows += ["2,q,1970-01-02,@", "3,q,1970-01-05,b"]
    path = write("x,g,day,y\n" + "\n".join(rows).replace("@", marker))
    table = read(path, missing="drop")
    assert table.X.tolist() == [[1.5, 1, 0, 1], [3, 0, 1, 4]]
    assert table.schema.classes == ("a", "b")
    with pytest.raises(ValueError, match=r"(?i)line 3.*'x'.* is missing"):
        read(path)


@pytest.mark.parametrize("marker", [*COMMON, "?"])
def test_among_numbers(cli, write, marker):
    path = write(f"age,y\n20,1\n30,0\n{marker},0\n40,1\n50,0\n60,1\n")
    assert separation(cli, path) == ("overlap", 1)


@pytest.mark.parametrize("marker", [*COMMON, "?"])
def test_numbers_stay_numbers_where_most_are_missing(cli, write, marker):
    path = write("age,y\n20,1\n30,0\n40,1\n20,1\n" + f"{marker},0\n" * 7)
    assert separation(cli, path) == ("overlap", 7)


@pytest.mark.parametrize("marker", COMMON)
def test_a_marker_is_no_level(cli, write, marker):
    assert separation(cli, write(ZONES.format(marker))) == ("overlap", 2)


@pytest.mark.parametrize("word", ["None", "?", "-", "nil"])
def test_other_words_are_levels(cli, write, word):
    assert separation(cli, write(ZONES.format(word))) == ("quasi-complete", 0)


@pytest.mark.parametrize("marker", [*COMMON, "?"])
def test_a_marker_is_no_class(cli, write, marker):
    path = write(f"age,y\n20,0\n20,{marker}\n30,0\n40,1\n50,1\n50,{marker}\n")
    answer = cli.json("check", path, "--target", "y", "--missing", "drop")
    assert answer["rows"] == 4
    assert [task["separable"] for task in answer["tasks"]] == [True]


def test_na_can_be_a_region(cli, write):
    path = write(ZONES.format("NA"))
    assert "--na-values ''" in cli.refusal("check", path, "--target", "y")
    assert separation(cli, path) == ("overlap", 2)
    assert separation(cli, path, "--na-values", "") == ("quasi-complete", 0)


def test_given_markers_replace_the_usual_ones_but_an_empty_cell_stays_missing(cli, write):
    path = write(ZONES.format("NA") + "4,unknown,0\nlost,SA,0\n4,,0\n")
    assert separation(cli, path, "--na-values", "unknown,lost") == ("quasi-complete", 3)


@pytest.mark.parametrize("memory", [(), ("--memory", "500MB")], ids=["whole", "in blocks"])
@pytest.mark.parametrize("save", [pd.DataFrame.to_csv, pd.DataFrame.to_parquet])
def test_a_number_can_be_a_marker_in_any_format(cli, tmp_path, save, memory):
    columns = {"x": [1.5, -999, 2, 3, 8], "k": [1, 1, -999, 1, 2], "y": [0, 1, 1, -999, 1]}
    save(pd.DataFrame(columns), tmp_path / "data", index=False)
    options = "--target", "y", "--na-values=-999", "--missing", "drop", *memory
    assert cli.json("check", tmp_path / "data", *options)["rows"] == 2


def test_typed_text_is_a_value_unless_it_is_listed(cli, write, tmp_path):
    frame, path = pd.read_csv(write(ZONES.format("NA")), keep_default_na=False), tmp_path / "typed"
    frame.to_parquet(path)
    assert novikoff.detect_separation(frame[["age", "zone"]], frame.y).kind == "quasi-complete"
    assert separation(cli, path) == ("quasi-complete", 0)
    assert "--na-values 'NA'" in cli("check", path, "--target", "y").stderr
    assert separation(cli, path, "--na-values", "NA") == ("overlap", 2)
