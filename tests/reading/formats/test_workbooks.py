"""A worksheet's typed cells are never parsed again."""

import datetime

import pytest
import xlsxwriter

from novikoff.reading.files import DataFile
from novikoff.reading.formats.options import ReadOptions


def workbook(path, rows, first_column_format="General"):
    with xlsxwriter.Workbook(path) as book:
        sheet, shown = book.add_worksheet(), book.add_format({"num_format": first_column_format})
        for k, (first, *rest) in enumerate(rows):
            sheet.write(k, 0, first, shown)
            sheet.write_row(k, 1, rest)
    return path


def coded(path, **options):
    return DataFile(str(path), ReadOptions(target="y", **options)).table().X.tolist()


@pytest.mark.parametrize("note", ["3,4", "1.234,5", "0,75 %"])
def test_an_ignored_cell_does_not_change_the_numbers(cli, tmp_path, note):
    rows = [["x", "note", "y"], [2, note, "a"], [2.375, "", "b"], [3, "", "a"]]
    path = workbook(tmp_path / "book.xlsx", rows)
    assert coded(path, ignore=("note",)) == [[2], [2.375], [3]]
    cli("check", path, "--target", "y", "--ignore", "note", "--expect", "not-separable")


def test_decimal_commas_in_text_cells_leave_number_cells_alone(tmp_path):
    rows = [["x", "z", "y"], [2.375, "0,5", "a"], [4, 1.625, "b"], ["7,25", "2,5", "a"]]
    assert coded(workbook(tmp_path / "book.xlsx", rows)) == [[2.375, 0.5], [4, 1.625], [7.25, 2.5]]


def test_an_ignored_column_of_a_csv_has_no_say_in_the_decimal_mark(write):
    path = write("x;note;y\n2;3,4;a\n2.375;;b\n3.5;;a\n")
    assert coded(path, ignore=("note",)) == [[2], [2.375], [3.5]]


@pytest.mark.parametrize("shown", ["[h]:mm", "[h]:mm:ss", "[mm]:ss"])
def test_durations_become_seconds(tmp_path, shown):
    rows = [["x", "y"], [datetime.timedelta(hours=1.5), "a"], [datetime.timedelta(hours=54), "b"]]
    assert coded(workbook(tmp_path / "book.xlsx", rows, shown)) == [[5400], [54 * 3600]]


def test_times_of_day_become_seconds(tmp_path):
    rows = [["x", "y"], [datetime.time(6), "a"], [datetime.time(18, 45), "b"]]
    assert coded(workbook(tmp_path / "book.xlsx", rows, "hh:mm")) == [[21600], [67500]]
