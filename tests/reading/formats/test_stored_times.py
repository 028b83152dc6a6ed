"""Times are read from the numbers that a file stores, whatever its library would make of them."""

import datetime

import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
import xlsxwriter
from pyarrow import parquet

from novikoff.reading.files import DataFile
from novikoff.reading.formats.options import ReadOptions

HOURS = [-26, -1, 0, 1.5, 23, 25, 1000]
FAR = [datetime.date(1600, 2, 29), datetime.date(2020, 1, 1), datetime.date(9999, 12, 31)]
WRITERS = {"sav": pyreadstat.write_sav, "xpt": pyreadstat.write_xport, "dta": pyreadstat.write_dta}
IN_BLOCKS = ("--memory", "500MB")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data"


def save(path, kind, shown_as, values):
    labels = [k % 2 for k in range(len(values))]
    if kind in WRITERS:
        frame = pd.DataFrame({"t": map(float, values), "x": range(len(values)), "y": labels})
        WRITERS[kind](frame, path, variable_format={"t": shown_as})
        return
    with xlsxwriter.Workbook(path, {"date_1904": kind == "xlsx 1904"}) as book:
        sheet, style = book.add_worksheet(), book.add_format({"num_format": shown_as})
        sheet.write_row(0, 0, ["t", "x", "y"])
        for k, value in enumerate(values):
            sheet.write(k + 1, 0, value, style)
            sheet.write_row(k + 1, 1, [k, labels[k]])


def times(path):
    return DataFile(str(path), ReadOptions(target="y", features=("t",))).table().X[:, 0].tolist()


def days_since(year, month, day):
    return [(date - datetime.date(year, month, day)).days for date in FAR]


@pytest.mark.parametrize(
    "kind, shown_as, hour",
    [
        ("sav", "TIME8", 3600),
        ("sav", "DTIME11", 3600),
        ("xpt", "TIME8", 3600),
        ("xpt", "HHMM5", 3600),
        ("dta", "%tcHH:MM:SS", 3_600_000),
        ("xlsx", "h:mm", 1 / 24),
        ("xlsx", "[h]:mm", 1 / 24),
        ("xlsx", 'hh:mm:ss "a day" AM/PM', 1 / 24),
        ("xlsx 1904", "mm:ss.0", 1 / 24),
    ],
)
def test_durations_do_not_wrap(path, kind, shown_as, hour):
    save(path, kind, shown_as, [hours * hour for hours in HOURS])
    assert times(path) == [hours * 3600 for hours in HOURS]


@pytest.mark.parametrize(
    "shown_as", ["%ty", "%th", "%tq", "%tm", "%tw", "%tmCCYY_Mon", "%tg", "%tC"]
)
def test_statas_periods_are_their_numbers(path, shown_as):
    save(path, "dta", shown_as, [-3, 2000, 2001, 9999])
    assert times(path) == [-3, 2000, 2001, 9999]


def test_a_formula_compares_years(cli, path):
    frame = pd.DataFrame({"year": [1999, 2000, 2000, 2001, 2002], "y": [0, 0, 1, 1, 1]})
    pyreadstat.write_dta(frame, path, variable_format={"year": "%ty"})
    assert cli.json("separation", path, "--formula=y ~ I(year > 2000)")["kind"] == "quasi-complete"


@pytest.mark.parametrize(
    "kind, shown_as, epoch, day",
    [
        ("sav", "ADATE10", (1582, 10, 14), 86_400),
        ("sav", "DATETIME20", (1582, 10, 14), 86_400),
        ("xpt", "DATE9", (1960, 1, 1), 1),
        ("xpt", "DATETIME20", (1960, 1, 1), 86_400),
        ("xpt", "DTDATE9", (1960, 1, 1), 86_400),
        ("dta", "%td", (1960, 1, 1), 1),
        ("dta", "%-tdDD/NN/CCYY", (1960, 1, 1), 1),
        ("dta", "%tc", (1960, 1, 1), 86_400_000),
        ("dta", "%tcCCYY-NN-DD_HH:MM", (1960, 1, 1), 86_400_000),
        ("xlsx", "yyyy-mm-dd", (1899, 12, 30), 1),
        ("xlsx", "d mmm hh:mm", (1899, 12, 30), 1),
        ("xlsx 1904", "yyyy-mm-dd", (1904, 1, 1), 1),
    ],
)
def test_far_dates(cli, path, kind, shown_as, epoch, day):
    save(path, kind, shown_as, [days * day for days in days_since(*epoch)])
    assert times(path) == days_since(1970, 1, 1)
    cli("check", path, "--target=y", "--ignore=t")


@pytest.mark.parametrize(
    "kind, shown_as, start, day",
    [("dta", "%td", 3653, 1), ("xpt", "DATE9", 3653, 1), ("sav", "DATE11", 141_428, 86_400)],
)
def test_a_date_keeps_its_time_of_day(path, kind, shown_as, start, day):
    save(path, kind, shown_as, [(start + part) * day for part in (-0.25, 0, 0.5)])
    assert times(path) == [-21_600, 0, 43_200]


def test_a_workbook_keeps_microseconds_and_sheds_the_noise_of_its_digits(path):
    save(path, "xlsx", "yyyy-mm-dd hh:mm:ss", [25_569.5208333333, 25_569 + 0.00025 / 86_400])
    assert times(path) == [45_000, 0.00025]


@pytest.mark.parametrize("days, holds", [([0, 1e15], "200,000 years"), ([0, 1e-14], "microsecond")])
def test_what_no_time_can_hold_matters_only_if_it_is_used(cli, path, days, holds):
    save(path, "dta", "%td", days)
    assert holds in cli.refusal("check", path, "--target=y")
    cli("check", path, "--target=y", "--ignore=t")


def save_int96(path, ticks, unit):
    labels = [int(k >= len(ticks) / 2) for k in range(len(ticks))]
    table = pa.table({"t": pa.array(ticks, pa.timestamp(unit)), "y": labels})
    parquet.write_table(table, path, use_deprecated_int96_timestamps=True, row_group_size=2)


@pytest.mark.parametrize("memory", [(), IN_BLOCKS], ids=["whole", "in blocks"])
@pytest.mark.parametrize("last", [datetime.datetime(9999, 12, 31), datetime.datetime.max])
def test_sparks_far_times(cli, path, last, memory):
    early = [datetime.datetime(year, 1, 1) for year in (1, 2001, 2002)]
    save_int96(path, [*early, last], "us")
    cli("check", path, "--target=y", "--expect=separable", *memory)


def test_int96_keeps_its_nanoseconds(cli, path):
    save_int96(path, [-3000, None, 1, 2], "ns")
    table = DataFile(str(path), ReadOptions(target="y", missing="drop")).table()
    assert table.X[:, 0].tolist() == [-3e-6, 1e-9, 2e-9]
    save_int96(path, [10**18, 10**18 + 1], "ns")
    assert "a float would" in cli.refusal("check", path, "--target=y", *IN_BLOCKS)


def test_far_dates_in_json_and_nanoseconds_in_arff(cli, write):
    lines = '{"t": "9999-01-01", "y": 0}\n{"t": "2020-01-01T00:00:00.000000001", "y": 1}\n'
    assert "nanoseconds" in cli.refusal("check", write(lines), "--target=y")
    header = "@relation r\n@attribute t date\n@attribute y {a,b}\n@data\n"
    assert times(write(header + "1970-01-01T00:00:00.000000001,a\n1970-01-01,b\n")) == [1e-9, 0]
