"""Text whose separator or header is easy to misjudge."""

import re

import pytest

from novikoff.reading.files import DataFile
from novikoff.reading.formats.options import ReadOptions

XOR = [["0.2", "0.3", "-1"], ["0.2", "0.7", "1"], ["0.6", "0.3", "1"], ["0.6", "0.7", "-1"]]
GAPS = {
    "spaces, then a tab": "{} {}\t{}\n",
    "a tab, then spaces": "{}\t{}  {}\n",
    "doubled tabs": "{}\t\t{}\t\t{}\n",
    "a space beside each tab": "{} \t{}\t {}\n",
    "indented": "  {} {}\t{}\n",
}
HEADER, QUESTIONS = "sleep,coffee,passed\n", "How long?,How many cups?,Did you pass?\n"
FAILED, PASSED = "3,2,no\n4,0,no\n", "8,1,yes\n7,3,yes\n"
LONG_HEADERS = {
    "a line of questions": (HEADER + QUESTIONS + FAILED + PASSED, "1,2"),
    "a line of units": (HEADER + "hours,cups,grade\n" + FAILED + PASSED, "1,2"),
    "two files joined": (HEADER + FAILED + HEADER + PASSED, "1,4"),
    "two surveys joined": (HEADER + QUESTIONS + FAILED + HEADER + QUESTIONS + PASSED, "1,2"),
}


@pytest.mark.parametrize("gaps", GAPS)
def test_any_run_of_blanks_splits_columns(cli, write, gaps):
    path = write("".join(GAPS[gaps].format(*row) for row in XOR), "xor.dat")
    answer = cli.json("check", path, "--target", 3)
    assert (answer["rows"], answer["features"]) == (4, 2)
    assert not answer["tasks"][0]["separable"]


def test_tabs_alone_split_cells_that_hold_spaces(write):
    path = write("town\tsize\ty\nLa Paz\t2\ta\nSan Juan\t3\tb\nLa Paz\t5\ta\n")
    table = DataFile(str(path), ReadOptions(target="y")).table()
    assert table.X.tolist() == [[1, 0, 2], [0, 1, 3], [1, 0, 5]]


@pytest.mark.parametrize("memory", [(), ("--memory", "500MB")], ids=["whole", "in blocks"])
@pytest.mark.parametrize("case", LONG_HEADERS)
def test_the_refusal_of_a_long_header_names_the_way_on(cli, write, case, memory):
    content, lines = LONG_HEADERS[case]
    command = "check", write(content), "--target", "passed", *memory
    assert re.findall(r"--header ([\d,]*\d)", cli.refusal(*command)) == [lines]
    clean = cli.json("check", write(HEADER + FAILED + PASSED, "clean"), *command[2:])
    assert clean["rows"] == 4
    assert cli.json(*command, "--header", lines) == clean


@pytest.mark.parametrize(
    "cells",
    [
        ["town", "Las Vegas", "El Paso"],
        ["town", "Las Vegas", "Reno", "Salt Lake City"],
        ["town", "Reno", "El Paso", "Las Vegas"],
    ],
)
def test_one_column_is_not_split_on_blanks(write, cells):
    sheet = DataFile(str(write("\n".join(cells) + "\n")), ReadOptions()).sheet()
    assert sheet.frame.to_dict(as_series=False) == {cells[0]: cells[1:]}


def test_a_model_of_one_text_column_predicts_a_file_of_that_column(cli, write, tmp_path):
    training, model = write("town,y\nLas Vegas,dry\nSan Diego,wet\n"), tmp_path / "model"
    cli("fit", training, "--target", "y", "--output", model)
    new = write("town\nSan Diego\nLas Vegas\n", "new.csv")
    assert cli.json("predict", model, new) == {"prediction": ["wet", "dry"]}


@pytest.mark.parametrize(
    "content",
    [
        "0,4 1:5 2:1\n4 1:2\n0 2:3\n",
        "1 1:5 2:1\n2 1:2\n1,2 2:3\n",
        "1 1:5\n2 1:2\n" * 3000 + "1,2 2:3\n",
        "1,2,3 1:5\n2,3 1:2\n",
    ],
    ids=["first line", "later line", "far down", "every line"],
)
def test_libsvm_with_several_labels_a_row_is_refused(cli, write, content):
    assert "multi-label" in cli.refusal("check", write(content, "data.svm"))
