"""The files of Stata, SPSS and SAS."""

import datetime
from functools import partial

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from novikoff.reading.files import DataFile
from novikoff.reading.formats.options import ReadOptions


def stata(frame, path, labels=None, version=118):
    frame.to_stata(path, write_index=False, value_labels=labels, version=version)


def readstat(writer, frame, path, labels=None, **options):
    writer(frame, path, variable_value_labels=labels, **options)


LABELLING = {
    "Stata 114": partial(stata, version=114),
    "Stata 118": stata,
    "Stata by ReadStat": partial(readstat, pyreadstat.write_dta),
    "sav": partial(readstat, pyreadstat.write_sav),
    "zsav": partial(readstat, pyreadstat.write_sav, compress=True),
}
WRITERS = {  # a transport file has no place for value labels
    **LABELLING,
    "xport 5": partial(pyreadstat.write_xport, file_format_version=5),
    "xport 8": pyreadstat.write_xport,
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data"


def read(path, **options):
    return DataFile(str(path), ReadOptions(target="y", **options)).table()


@pytest.mark.parametrize("writer", WRITERS)
def test_same_answer_as_a_csv(cli, write, path, writer):
    frame = pd.DataFrame({"x": [0, -2.5, 0.1, 7], "g": list("pqqp"), "y": [0, 0, 1, 1]})
    WRITERS[writer](frame, path)
    assert read(path).X.tolist() == [[0, 1, 0], [-2.5, 0, 1], [0.1, 0, 1], [7, 1, 0]]
    expected = cli.json("check", write(frame.to_csv(index=False)), "--target", "y")
    assert cli.json("check", path, "--target", "y") == expected


@pytest.mark.parametrize("writer", WRITERS)
def test_missing_numbers_and_empty_text(path, writer):
    frame = pd.DataFrame({"x": [1, np.nan, 3, 4], "g": ["p", "p", "", "q"], "y": [0, 1, 0, 1]})
    WRITERS[writer](frame, path)
    assert read(path, missing="drop").X.tolist() == [[1, 1, 0], [4, 0, 1]]


@pytest.mark.parametrize("writer", LABELLING)
def test_value_labels_become_levels_where_every_value_has_one(path, writer):
    frame = pd.DataFrame({"diet": [1, 2, 3], "age": [31, 99, 45], "y": [1, 0, 1]})
    diets = {1: "fish", 2: "meat", 3: "plants"}
    labels = {"diet": diets, "age": {99: "not told"}, "y": {0: "ill", 1: "well"}}
    LABELLING[writer](frame, path, labels)
    table = read(path)
    assert table.X.tolist() == [[1, 0, 0, 31], [0, 1, 0, 99], [0, 0, 1, 45]]
    assert table.schema.columns[0].levels == ("fish", "meat", "plants")
    assert [table.schema.classes[code] for code in table.codes] == ["well", "ill", "well"]


@pytest.mark.parametrize("writer", ["Stata by ReadStat", "sav"])
def test_two_codes_with_one_label_stay_apart(path, writer):
    frame = pd.DataFrame({"diet": [1, 2], "y": [0, 1]})
    LABELLING[writer](frame, path, {"diet": {1: "other", 2: "other"}})
    assert read(path).X.tolist() == [[1, 0], [0, 1]]


def test_what_spss_declares_missing_is_missing(path):
    frame = pd.DataFrame({"age": [31, -9, 45], "y": [0, 1, 1]})
    pyreadstat.write_sav(frame, path, missing_ranges={"age": [-9]})
    assert read(path, missing="drop").X.tolist() == [[31], [45]]


@pytest.mark.parametrize("writer", ["Stata by ReadStat", "sav", "xport 8"])
def test_dates_count_from_1970(path, writer):
    days = [datetime.date(1970, 1, 11), datetime.date(1969, 12, 30)]
    WRITERS[writer](pd.DataFrame({"day": days, "y": [0, 1]}), path)
    assert read(path).X.tolist() == [[10], [-2]]


@pytest.mark.parametrize("writer", WRITERS)
def test_a_file_cut_short_is_damaged(cli, path, writer):
    WRITERS[writer](pd.DataFrame({"x": np.arange(400) / 7, "y": [0, 1] * 200}), path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3 | 1])
    assert "damaged" in cli.refusal("check", path, "--target", "y")


def in_bytes(text, encoding="cp1251"):
    return text.encode(encoding).decode("latin-1")


@pytest.mark.parametrize("version", [114, 117])
@pytest.mark.parametrize(
    "encoding, name, yes, no", [("cp1251", "город", "да", "нет"), ("gbk", "城市", "是的", "不是")]
)
def test_an_old_stata_file_is_in_the_encoding_given(path, version, encoding, name, yes, no):
    words = [in_bytes(yes, encoding), in_bytes(no, encoding)]
    placeholder = "n" * len(name.encode(encoding))
    frame = pd.DataFrame({placeholder: words, "y": [1, 2]})
    stata(frame, path, {"y": dict(zip([1, 2], words))}, version)
    path.write_bytes(path.read_bytes().replace(placeholder.encode(), name.encode(encoding)))
    schema = read(path, encoding=encoding).schema
    assert schema.columns[0].name == name
    assert set(schema.classes) == set(schema.columns[0].levels) == {yes, no}
    with pytest.raises(ValueError, match="is not ascii text"):
        read(path, encoding="ascii")


def test_a_new_stata_file_is_in_unicode_unless_it_cannot_be(path):
    stata(pd.DataFrame({"x": [1, 2], "y": ["да", "XYZ"]}), path)
    assert set(read(path, encoding="cp1251").schema.classes) == {"да", "XYZ"}
    stata(pd.DataFrame({"x": [1, 2], "y": ["no", "XYZ"]}), path)
    path.write_bytes(path.read_bytes().replace(b"XYZ", "нет".encode("cp1251")))
    assert set(read(path, encoding="cp1251").schema.classes) == {"no", "нет"}
