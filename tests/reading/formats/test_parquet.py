"""Parquet's types, pandas' metadata, vector columns and page checksums."""

from datetime import UTC, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

from novikoff.reading.files import DataFile
from novikoff.reading.formats.options import ReadOptions
from novikoff.reading.streaming.plan import Plan

MEMORY = "--memory", "500MB"
whole_and_in_blocks = pytest.mark.parametrize("memory", [(), MEMORY], ids=["whole", "in blocks"])
LABELS = ["a", "b"]
NOON = datetime(2021, 3, 4, 12, tzinfo=UTC).timestamp()
VECTORS = np.random.default_rng(0).integers(-40, 40, (90, 3)) / 8
VECTOR_TYPES = {
    "list": pa.list_(pa.float64()),
    "large list": pa.large_list(pa.float64()),
    "fixed size": pa.list_(pa.float64(), 3),
    "float32": pa.list_(pa.float32()),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data.parquet"


def read(path, **options):
    return DataFile(str(path), ReadOptions(target="y", **options)).table()


def feature_names(cli, path, *options):
    (task,) = cli.json("check", path, "--target", "y", *options)["tasks"]
    return list(task["hyperplane"]["coef"])


@whole_and_in_blocks
@pytest.mark.parametrize("names", [[None, None], ["site", "visit"], ["site", None]], ids=str)
def test_a_pandas_index_is_left_out(cli, path, names, memory):
    index = pd.MultiIndex.from_arrays([["p", "q"], [3, 8]], names=names)
    pd.DataFrame({"x": [1.5, 4], "y": LABELS}, index).to_parquet(path)
    assert feature_names(cli, path, *memory) == ["x"]


def test_an_index_can_be_asked_for(path):
    pd.DataFrame({"x": [1.5, 4], "y": LABELS}, pd.Index([30, 11], name="age")).to_parquet(path)
    assert read(path, features=("x", "age")).X.tolist() == [[1.5, 30], [4, 11]]


@whole_and_in_blocks
@pytest.mark.parametrize("codes", [[10, 20, 30], [0.5, 1.5, 2.5]], ids=str)
def test_a_categorical_of_numbers_is_levels(cli, path, codes, memory):
    pd.DataFrame({"ward": pd.Categorical(codes), "y": ["a", "b", "a"]}).to_parquet(path)
    assert feature_names(cli, path, *memory) == [f"ward={code}" for code in codes]


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pd.period_range("1970-02", periods=2, freq="M"), [31, 59]),
        (pd.period_range("1971-01-01", periods=2, freq="D"), [365, 366]),
        (pd.to_datetime(["2021-03-04 17:30+05:30", "2021-03-04 17:31+05:30"]), [NOON, NOON + 60]),
        (pd.to_datetime(["2021-03-04 08:30-03:30", "2021-03-04 08:31-03:30"]), [NOON, NOON + 60]),
        (pd.to_timedelta(["90s", "2D"]), [90, 172_800]),
    ],
    ids=["months", "days", "+05:30", "-03:30", "durations"],
)
def test_times_from_pandas(path, column, expected):
    pd.DataFrame({"x": column, "y": LABELS}).to_parquet(path)
    assert read(path).X[:, 0].tolist() == expected


@pytest.mark.parametrize("kind", [pa.decimal128(9, 2), pa.decimal256(50, 2)], ids=str)
def test_decimals(path, kind):
    column = pa.array([Decimal("-1.10"), Decimal("20.35")], kind)
    parquet.write_table(pa.table({"x": column, "y": LABELS}), path)
    assert read(path).X.tolist() == [[-1.1], [20.35]]


def test_128_bit_integers(path):
    frame = pl.DataFrame({"x": pl.Series([-7, 2**70], dtype=pl.Int128), "y": LABELS})
    try:
        frame.write_parquet(path)
    except pl.exceptions.ComputeError:
        pytest.skip("this polars cannot write them")
    assert read(path).X.tolist() == [[-7], [2**70]]


@pytest.mark.parametrize(
    "cells",
    [[b"\x00", b"\xff"], [{"a": 1}, {"a": 2}], [["p"], ["q"]], [[1.0], [1.0, 2.0]]],
    ids=["bytes", "structs", "lists of text", "ragged vectors"],
)
def test_a_column_that_cannot_be_coded_is_named_and_can_be_left_out(cli, path, cells):
    parquet.write_table(pa.table({"x": [1, 2], "odd": cells, "y": LABELS}), path)
    message = cli.refusal("check", path, "--target", "y")
    assert "'odd'" in message and "damaged" not in message
    assert feature_names(cli, path, "--ignore", "odd") == ["x"]


def save_vectors(path, kind):
    columns = {"e": pa.array(VECTORS.tolist(), kind), "x": VECTORS[:, 0] ** 2}
    parquet.write_table(pa.table({**columns, "y": VECTORS[:, 1] > 0}), path, row_group_size=25)


@pytest.mark.parametrize("kind", VECTOR_TYPES)
def test_vectors_become_columns_whole_and_in_blocks(cli, path, tmp_path, kind, monkeypatch):
    monkeypatch.setattr(Plan, "block_bytes", 600)
    save_vectors(path, VECTOR_TYPES[kind])
    assert read(path).X.tolist() == np.c_[VECTORS, VECTORS[:, 0] ** 2].tolist()
    proof = tmp_path / "proof.json"
    names = feature_names(cli, path, *MEMORY, "--certificate", proof)
    assert names == ["e[0]", "e[1]", "e[2]", "x"]
    cli("verify", proof, path)  # so the blocks held the same values


@whole_and_in_blocks
def test_a_bare_name_stands_for_every_entry(cli, path, memory):
    save_vectors(path, VECTOR_TYPES["list"])
    assert feature_names(cli, path, "--features", "e", *memory) == ["e[0]", "e[1]", "e[2]"]
    assert cli.json("check", path, "--target", "y", "--ignore", "e", *memory)["features"] == 1


@whole_and_in_blocks
def test_a_missing_vector_is_a_missing_value(cli, path, memory):
    parquet.write_table(pa.table({"e": [[1, 2], None, [3, 5]], "y": ["a", "a", "b"]}), path)
    command = "check", path, "--target", "y", *memory
    assert "missing" in cli.refusal(*command)
    assert cli.json(*command, "--missing", "drop")["rows"] == 2


def test_vectors_whose_length_changes_in_a_later_block_are_refused(cli, path, monkeypatch):
    monkeypatch.setattr(Plan, "block_bytes", 600)
    table = pa.table({"e": [[1.0, 2.0]] * 150 + [[1.0, 2.0, 3.0]] * 150, "y": LABELS * 150})
    parquet.write_table(table, path, row_group_size=150)
    for memory in [(), MEMORY]:
        assert "'e" in cli.refusal("check", path, "--target", "y", *memory)


@whole_and_in_blocks
def test_a_flipped_bit_is_damage(cli, path, tmp_path, memory):
    table, model = pa.table({"x": [-8.0, -3.5, 6.25, 9.0], "y": list("aabb")}), tmp_path / "model"
    plain = {"compression": "none", "use_dictionary": False, "write_statistics": False}
    parquet.write_table(table, path, write_page_checksum=True, **plain)
    cli("fit", path, "--target", "y", "--output", model)
    before, after = np.float64(6.25).tobytes(), np.float64(-6.25).tobytes()
    path.write_bytes(path.read_bytes().replace(before, after))
    assert "damaged" in cli.refusal("predict", model, path, *memory)
    assert "damaged" in cli.refusal("check", path, "--target", "y", *memory)
