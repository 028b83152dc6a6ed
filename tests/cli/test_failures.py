"""What goes wrong at the end of a run."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from support import EXAMPLES, IRIS

NOVIKOFF = [sys.executable, "-m", "novikoff"]
CHECK = ["check", EXAMPLES / "xor.csv", "--target", "y"]
GUARD = 120  # seconds, against a hang
needs_a_full_disk = pytest.mark.skipif(not Path("/dev/full").exists(), reason="no /dev/full")


def run(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE):
    command = [*NOVIKOFF, *map(str, arguments)]
    return subprocess.run(command, stdout=stdout, stderr=stderr, text=True, timeout=GUARD)


@needs_a_full_disk
@pytest.mark.parametrize(
    ("command", "option", "verdict"),
    [
        ("check", "--certificate", "Not separable"),
        ("check", "--report", "Not separable"),
        ("removals", "--output", "Without 1 of its 4 rows"),
        ("separation", "--certificate", "finite"),
    ],
)
def test_a_full_disk_names_the_file_after_the_verdict(cli, command, option, verdict):
    result = cli(command, *CHECK[1:], option, "/dev/full", code=2)
    assert verdict in result.stdout
    assert result.stderr.endswith("Cannot write /dev/full: No space left on device.\n")


def test_a_disk_that_fills_leaves_the_earlier_file(cli, write, monkeypatch):
    def no_space(descriptor):
        raise OSError(28, os.strerror(28))

    monkeypatch.setattr(os, "fsync", no_space)
    proof = write("earlier", "proof.json")
    assert f"Cannot write {proof}: No space" in cli(*CHECK, "--certificate", proof, code=2).stderr
    assert list(proof.parent.iterdir()) == [proof] and proof.read_text() == "earlier"


@needs_a_full_disk
@pytest.mark.parametrize(("expected", "code"), [("not-separable", 0), ("separable", 1)])
def test_a_full_standard_error_keeps_the_verdicts_code(expected, code):
    with open("/dev/full", "w") as full:
        result = run(*CHECK, "--expect", expected, stderr=full)
    assert result.returncode == code and result.stdout.startswith("Not separable")


@needs_a_full_disk
def test_a_full_standard_output_is_named():
    with open("/dev/full", "w") as full:
        result = run(*CHECK, stdout=full)
    assert result.returncode == 2
    assert result.stderr.endswith("Cannot write standard output: No space left on device.\n")


@pytest.mark.parametrize("command", ["check", "removals", "separation"])
def test_a_closed_pipe_loses_no_file(command, tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    page, proof = tmp_path / "page.html", tmp_path / "proof.json"
    with open(writing, "w") as pipe:
        result = run(command, *CHECK[1:], "--report", page, "--certificate", proof, stdout=pipe)
    assert result.returncode == 141 and "pipe" not in result.stderr
    assert page.exists() and proof.exists()


def test_ctrl_c_on_a_cluster_prints_one_line(tmp_path):
    run_file = tmp_path / "run"
    endless = "--param", "max_iter=100000000", "--param", "tol=null", "--checkpoint", run_file
    fit = "fit", IRIS, "--target", "species", *endless, "--workers", 2, "--output", tmp_path / "m"
    with subprocess.Popen(
        [*NOVIKOFF, *map(str, fit)], stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        try:
            deadline = time.monotonic() + GUARD
            while not run_file.exists() and process.poll() is None and time.monotonic() < deadline:
                time.sleep(0.1)
            os.killpg(process.pid, signal.SIGINT)  # as a terminal does, to every process
            assert process.communicate(timeout=GUARD)[1] == "Interrupted.\n"
            assert process.returncode == 130
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def test_labels_are_escaped_in_files_and_not_on_a_pipe(cli, write, tmp_path):
    data, model = write("x,y\n0,-\n1,+\n"), tmp_path / "model"
    cli("fit", data, "--target", "y", "--output", model)
    assert run("predict", model, data).stdout.split() == ["prediction", "-", "+"]
    cli("predict", model, data, "--output", named := tmp_path / "named.csv")
    with open(redirected := tmp_path / "redirected.csv", "w") as file:
        run("predict", model, data, stdout=file)
    for path in (named, redirected):
        assert path.read_text().split() == ["prediction", "'-", "'+"]
