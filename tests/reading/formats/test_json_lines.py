import json

import pytest

from novikoff.reading.files import DataFile
from novikoff.reading.formats.options import ReadOptions


def lines(*cells):
    return "".join(json.dumps({"x": cell, "y": k % 2}) + "\n" for k, cell in enumerate(cells))


def read(path, **options):
    return DataFile(str(path), ReadOptions(target="y", **options)).table()


def test_three_classes(cli, write):
    points = [(0, 1, "ash"), (1, 1, "ash"), (4, 8, "elm"), (5, 8, "elm"), (9, 0, "oak")]
    records = [{"p": p, "q": q, "y": y} for p, q, y in [*points, (9, 2, "oak")]]
    answer = cli.json("check", write("\n".join(map(json.dumps, records))), "--target", "y")
    assert (answer["rows"], answer["features"]) == (6, 2)
    assert [task["positive"] for task in answer["tasks"]] == ["ash", "elm", "oak"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([1, 2.5], [[1], [2.5]]),
        ([True, False], [[1], [0]]),
        ([[1, 0.5], [-2, 4]], [[1, 0.5], [-2, 4]]),
        (["1970-01-03", "1970-02-01"], [[2], [31]]),
        (["1970-01-01T02:00:30+02:00", "1970-01-01T00:01:00Z"], [[30], [60]]),
        (["10", "20"], [[1, 0], [0, 1]]),
        (["EU", "NA"], [[1, 0], [0, 1]]),
    ],
    ids=["numbers", "truths", "vectors", "days", "zones", "text of numbers", "the text NA"],
)
def test_values_keep_their_types(write, cells, expected):
    assert read(write(lines(*cells))).X.tolist() == expected


def test_keys_may_come_in_any_order_and_an_absent_one_is_missing(write):
    content = '{"p":1,"q":2,"y":0}\n\n{"y":1,"q":4,"p":3}\n{"p":5,"y":0}\n{"p":6,"q":null,"y":1}'
    with pytest.raises(ValueError, match=r"(?i)line 4.*'q'.* is missing"):
        read(write(content))
    assert read(write(content), missing="drop").X.tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lines(1, 2) + '{"x": 3, "y"', "Line 3"),
        ('[{"x": 1, "y": 0}, {"x": 2, "y": 1}]', "JSON lines"),
        (lines({"a": 1}, {"a": 2}), "'x'"),
        (lines([1, 2], [3]), "differ in length"),
        (lines(1, 2, "tall"), "'tall' among numbers"),
    ],
    ids=["cut short", "one array", "objects", "ragged vectors", "a word"],
)
def test_the_cause_is_named(cli, write, content, cause):
    assert cause in cli.refusal("check", write(content), "--target", "y")
