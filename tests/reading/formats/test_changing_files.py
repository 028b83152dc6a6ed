"""A file that changes between two readings stops the run."""

import pytest

from novikoff.cli import loading

ROWS = "x,y\n1,a\n2,a\n3,b\n4,a\n5,b\n6,b\n"


def replace_it(path):
    other = path.with_suffix(".new")
    other.write_text(ROWS.replace("3,b", "9,b"))
    other.replace(path)


CHANGES = {
    "replaced, at the same size": replace_it,
    "shortened": lambda path: path.write_text(ROWS[:-8]),
    "lengthened": lambda path: path.write_text(ROWS + "7,b\n"),
    "deleted": lambda path: path.unlink(),
}


@pytest.fixture(params=CHANGES)
def path(request, write, monkeypatch):
    """It changes once the command has said what it read."""
    path = write(ROWS)
    monkeypatch.setattr(loading, "tell", lambda loaded: CHANGES[request.param](path))
    return path


def test_removals_writes_no_other_rows(cli, path, tmp_path):
    output = tmp_path / "removed.csv"
    assert f"{path} changed" in cli.refusal("removals", path, "--target", "y", "--output", output)
    assert not output.exists()


def test_a_streamed_check_gives_no_verdict(cli, path):
    assert f"{path} changed" in cli.refusal("check", path, "--target", "y", "--memory", "500MB")
