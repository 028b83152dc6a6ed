"""Which files of a folder are its data."""

import pytest

LEFTOVERS = [
    "_temporary/0/part-7.csv",
    "first.csv~",
    "first.csv.bak",
    "#first.csv#",
    ".first.csv.swp",
    ".ipynb_checkpoints/first-checkpoint.csv",
    "~$first.xlsx",
    "_SUCCESS",
    "README.md",
]


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "_exports" / "parts"  # only the steps below the folder count
    (folder / "more").mkdir(parents=True)
    (folder / "first.csv").write_text("x,y\n1,a\n2,a\n")
    (folder / "more" / "second.csv").write_text("x,y\n7,b\n")
    return folder


def add_conflict(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("x,y\n1,b\n")


@pytest.mark.parametrize("name", LEFTOVERS)
def test_a_leftover_is_skipped_and_named(cli, folder, name):
    add_conflict(folder / name)
    told = cli("check", folder, "--target", "y", "--expect", "separable").stderr
    assert "Read 3 rows" in told and "Took 2 parts" in told
    assert f"Skipped 1 other file: {name}." in told and str(folder) not in told


def test_the_skipped_files_are_counted(cli, folder):
    for name in LEFTOVERS:
        add_conflict(folder / name)
    assert f"Skipped {len(LEFTOVERS)} other files" in cli("check", folder, "--target", "y").stderr


def test_a_glob_skips_them_too(cli, folder):
    add_conflict(folder / "_temporary" / "0" / "part-7.csv")
    add_conflict(folder / "first.csv~")
    assert cli.json("check", folder / "**" / "*", "--target", "y")["rows"] == 3
