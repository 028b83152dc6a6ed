import re
from datetime import UTC, datetime

import pytest
from support import shared

from novikoff.reading.files import DataFile
from novikoff.reading.formats.options import ReadOptions

DENSE = """\
% A comment may come first.
@RELATION seeds

@ATTRIBUTE 'seed length' REAL
@attribute\tmass\tnumeric
@attribute y {oat, rye, 'wild rice'}

@DATA
2, 0.5, oat
3,0.5,oat
% and among the rows
6,7,rye
7,7,rye
12,1,'wild rice'
12,2,'wild rice'
"""


def arff(kind, *cells):
    rows = "".join(f"{cell},{'ab'[k % 2]}\n" for k, cell in enumerate(cells))
    return f"@relation r\n@attribute x {kind}\n@attribute y {{a,b}}\n@data\n{rows}"


def read(path, **options):
    return DataFile(str(path), ReadOptions(target="y", **options)).table()


@pytest.mark.parametrize("line_end", ["\n", "\r\n"], ids=["lf", "crlf"])
def test_dense(cli, write, line_end):
    path = write(DENSE.replace("\n", line_end), "seeds")
    table = read(path)
    assert table.X.tolist() == [[2, 0.5], [3, 0.5], [6, 7], [7, 7], [12, 1], [12, 2]]
    assert [column.name for column in table.schema.columns] == ["seed length", "mass"]
    answer = cli.json("check", path, "--target", "y")
    assert answer["rows"] == 6
    assert [task["positive"] for task in answer["tasks"]] == ["oat", "rye", "wild rice"]


def test_sparse_rows_leave_out_zeros_and_first_levels(write):
    header = "@relation r\n@attribute p real\n@attribute q real\n@attribute y {no,yes}\n@data\n"
    table = read(write(header + "{0 2.5, 2 yes}\n{1 -4}\n{}\n"))
    assert table.X.tolist() == [[2.5, 0], [0, -4], [0, 0]]
    assert [table.schema.classes[code] for code in table.codes] == ["yes", "no", "no"]


def test_an_integer_attribute_keeps_its_fractions(write):
    assert read(write(arff("INTEGER", 1.5, 1, -2.75))).X.tolist() == [[1.5], [1], [-2.75]]


@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        ("date", ["2022-02-03T04:05:06", "2022-02-04T00:00:00"]),
        ('DATE "yyyy-MM-dd HH:mm:ss"', ['"2022-02-03 04:05:06"', '"2022-02-04 00:00:00"']),
        ("date 'MM/dd/yyyy HH:mm:ss'", ["'02/03/2022 04:05:06'", "'02/04/2022 00:00:00'"]),
        (
            "date \"yyyy-MM-dd'T'HH:mm:ssXXX\"",
            ["2022-02-03T06:05:06+02:00", "2022-02-04T00:00:00Z"],
        ),
    ],
)
def test_dates(write, kind, cells):
    instants = datetime(2022, 2, 3, 4, 5, 6, tzinfo=UTC), datetime(2022, 2, 4, tzinfo=UTC)
    assert read(write(arff(kind, *cells))).X.tolist() == [[t.timestamp()] for t in instants]


def test_nominal_numbers_are_levels(write):
    table = read(write(arff("{1,2,3}", 1, 3, 2)))
    assert table.X.tolist() == [[1, 0, 0], [0, 0, 1], [0, 1, 0]]


@pytest.mark.parametrize("kind", ["numeric", "{1,2}", "string"])
def test_a_question_mark_is_missing(write, kind):
    path = write(arff(kind, 1, 2, "?", 1))
    with pytest.raises(ValueError, match=r"3, column 'x'.* is missing"):
        read(path)
    assert read(path, missing="drop").positions.tolist() == [0, 1, 3]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (arff("numeric", 1, "tall"), "'tall' among numbers"),
        (arff("{p,q}", "p", "r"), "line 6"),
        (arff("numeric", 1, "2,3"), "line 6"),
        (arff("date yyyy-MM-dd", "2022-01-01", "soon"), "'x'"),
    ],
    ids=["a word", "an undeclared level", "a long row", "no date"],
)
def test_a_bad_row_is_named(cli, write, content, cause):
    assert cause in cli.refusal("check", write(content), "--target", "y")


@pytest.mark.parametrize(
    ("name", "n_rows"),
    [
        ("haberman", 306),
        ("heart.statlog", 270),
        ("iris", 150),
        ("labor", 57),
        ("tic-tac-toe", 958),
        ("zoo", 101),
    ],
)
def test_files_from_weka(name, n_rows):
    path = shared(f"arff/{name}.arff")
    last = re.findall(r"(?im)^@attribute\s+'?([^\s']+)", path.read_text())[-1]
    table = DataFile(str(path), ReadOptions(target=last, missing="drop")).table()
    assert len(table.codes) + table.reading.n_missing == n_rows
    assert (table.reading.n_missing > 0) == (name == "labor")
