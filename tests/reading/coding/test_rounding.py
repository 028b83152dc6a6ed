"""Values that differ are never proved to conflict: they are kept, or the cell is refused."""

from decimal import Decimal
from fractions import Fraction

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest

import novikoff
from novikoff.reading.files import DataFile
from novikoff.reading.formats.options import ReadOptions

TWINS = [
    ("0.1", "0.100000000000000001"),
    ("0.7", "0.70000000000000000003"),
    ("9007199254740992.0", "9007199254740993.0"),
    ("18014398509481984", "18014398509481985"),
    ("0", "1e-400"),
    ("-3e-500", "0.0"),
    ("2.5e30", "2.50000000000000000001e30"),
]
TIMES = ("2023-05-06T07:08:09.000000001", "2023-05-06T07:08:09.000000002")
TEXT_FORMS = {
    "CSV": "x,y\n{},a\n{},b\n",
    "JSON lines": '{{"x": {}, "y": "a"}}\n{{"x": {}, "y": "b"}}\n',
    "ARFF": "@relation r\n@attribute x real\n@attribute y {{a,b}}\n@data\n{},a\n{},b\n",
    "LIBSVM": "0 1:{}\n1 1:{}\n",
}
DECIMALS = [Decimal("0.3"), Decimal("0.30000000000000000001")]
COLUMNS = {
    "nanoseconds": pd.to_datetime(TIMES),
    "nanoseconds in a zone": pd.to_datetime(TIMES).tz_localize("Asia/Kolkata"),
    "long durations": pd.to_timedelta([10**18, 10**18 + 1]),
    "Decimal": DECIMALS,
    "int64": [2**61, 2**61 + 1],
}
ROUNDS = "a float would"


@pytest.mark.parametrize("form", TEXT_FORMS)
@pytest.mark.parametrize("twins", TWINS, ids=" and ".join)
def test_numbers_in_text(cli, write, form, twins):
    assert ROUNDS in cli.refusal("check", write(TEXT_FORMS[form].format(*twins)), "--target", "y")


@pytest.mark.parametrize(
    "command", [("separation", "--target=y"), ("separation", "--formula=y~x"), ("removals",)]
)
def test_other_commands_name_the_cell(cli, write, command):
    path = write(TEXT_FORMS["CSV"].format(*TWINS[0]))
    message = cli.refusal(command[0], path, *command[1:] or ["--target=y"])
    assert "ine 3" in message and "'x'" in message and "0.100000000000000001" in message


@pytest.mark.parametrize("twins", [*TWINS, TIMES], ids=" and ".join)
def test_in_different_parts_of_a_folder(cli, write, tmp_path, twins):
    write(f"x,y\n{twins[0]},a\n", "part-1.csv")
    write(f"x,y\n{twins[1]},b\n", "part-2.csv")
    message = cli.refusal("check", tmp_path, "--target", "y")
    assert ROUNDS in message and "'x'" in message


def test_a_true_conflict_between_parts_stands(cli, write, tmp_path):
    write("x,y\n0.1,a\n", "part-1.csv")
    write("x,y\n0.100000000000000000,b\n", "part-2.csv")
    cli("check", tmp_path, "--target", "y", "--expect", "not-separable")


def test_nanoseconds_in_text(cli, write):
    for content in (TEXT_FORMS["CSV"], TEXT_FORMS["JSON lines"].replace("{},", '"{}",')):
        assert ROUNDS in cli.refusal("check", write(content.format(*TIMES)), "--target", "y")


@pytest.mark.parametrize("memory", [(), ("--memory", "500MB")], ids=["whole", "in blocks"])
@pytest.mark.parametrize("column", COLUMNS)
def test_typed_columns_in_parquet(cli, tmp_path, column, memory):
    pd.DataFrame({"x": COLUMNS[column], "y": [0, 1]}).to_parquet(tmp_path / "data")
    assert ROUNDS in cli.refusal("check", tmp_path / "data", "--target", "y", *memory)


def on_dask(frame):
    with dask.config.set({"dataframe.convert-string": False}):  # or a Decimal becomes text
        return dd.from_pandas(frame, npartitions=2)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, on_dask])
@pytest.mark.parametrize("column", COLUMNS)
def test_typed_columns_in_a_frame(column, convert):
    X = convert(pd.DataFrame({"x": COLUMNS[column]}))
    with dask.config.set(scheduler="synchronous"), pytest.raises(ValueError, match=ROUNDS):
        novikoff.separability(X, [0, 1])


@pytest.mark.parametrize("column", COLUMNS)
def test_typed_columns_in_a_formula(column):
    frame = pd.DataFrame({"x": COLUMNS[column], "y": [0, 1]})
    with pytest.raises(ValueError, match=ROUNDS):
        novikoff.detect_separation(formula="y ~ x", data=frame)


def test_fractions_and_128_bit_integers():
    thirds = pd.DataFrame({"x": [Fraction(1, 3), Fraction(1, 3) + Fraction(1, 10**30)]})
    for X in (thirds, pl.DataFrame({"x": pl.Series([2**80, 2**80 + 1], dtype=pl.Int128)})):
        with pytest.raises(ValueError, match=ROUNDS):
            novikoff.separability(X, [0, 1])


def test_a_merge_far_down_a_long_file(cli, write):
    values = np.random.default_rng(0).random(30_000).tolist()
    rows = "".join(f"{value!r},{'ab'[value > 0.5]}\n" for value in values)
    path = write(f"x,y\n{rows}0.5,a\n0.50000000000000000001,b\n")
    assert ROUNDS in cli.refusal("check", path, "--target", "y")


@pytest.mark.parametrize("form", ["%.18e", "%.17g", "%.25f"])
def test_floats_printed_at_length_are_those_floats(tmp_path, form):
    X = np.c_[np.random.default_rng(0).standard_normal(6), [0.1, 0.2, 0.1, 0.3, 0, 1e-3]]
    np.savetxt(tmp_path / "data", np.c_[X, [0, 1] * 3], form)
    table = DataFile(str(tmp_path / "data"), ReadOptions(target="3")).table()
    assert table.X.tolist() == X.tolist()


def test_long_numbers_that_stay_apart_are_rounded_with_a_note(cli, write):
    path = write("x,y\n3.14159265358979323846264,a\n2.71828182845904523536028,b\n")
    assert "rounded" in cli("check", path, "--target", "y", "--expect", "separable").stderr


def test_libsvm_refuses_a_long_number_that_would_become_a_short_decimal(cli, write):
    """As 0.3, the last row would be in line with the others, and the three would conflict."""
    data = write("0 1:0.1 2:1\n1 1:0.2 2:2\n0 1:0.3000000000000000000001 2:3\n")
    assert "would round to 0.3" in cli.refusal("check", data)
