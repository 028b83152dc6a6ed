"""The real process, with an empty Numba cache."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from support import IRIS, planted, shared

# Stands in for a library call that was left behind, and a shutdown that it would disturb.
ABANDONING = """
import atexit, threading
from novikoff.core.budget import WATCHED
from novikoff.cli import main
atexit.register(print, "shutting down")
threading.Thread(target=threading.Event().wait, name=WATCHED, daemon=True).start()
main()
"""

FOUR_ROWS = """
import sys, novikoff
square = [[0, 0], [0, 1], [1, 0], [1, 1]]
print(novikoff.Perceptron().fit(square, [1, 1, 1, 0]).stop_reason_)
print(novikoff.separability(square, [0, 1, 1, 0]).conflict.rows)
print("numba" in sys.modules)
"""


@pytest.fixture
def uncompiled(tmp_path):
    """Runs a command that must not import the compiler, and returns its output."""

    def run(*arguments, unwanted=("numba", "llvmlite", "sklearn")):
        command = [sys.executable, "-X", "importtime", "-m", "novikoff", *map(str, arguments)]
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
        imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
        assert "typer" in imported and not imported & set(unwanted)
        return done.stdout

    return run


@pytest.mark.parametrize(
    "command", ["", "check", "verify", "separation", "removals", "trace", "fit", "predict"]
)
def test_help(uncompiled, command):
    assert "Usage" in uncompiled(*command.split(), "--help")


def test_four_rows_from_python():
    printed = subprocess.check_output([sys.executable, "-c", FOUR_ROWS], text=True)
    assert printed.splitlines() == ["separated", "[0, 1, 2, 3]", "False"]


def test_check_and_verify(uncompiled, cli, tmp_path):
    proof = tmp_path / "proof.json"
    text = uncompiled("check", IRIS, "--target", "species", "--detail", "--certificate", proof)
    assert "γ = 0.749117" in text and "took 5 updates in 4 epochs" in text
    assert uncompiled("verify", proof, IRIS) == cli("verify", proof, IRIS).stdout


def test_separation_and_its_strict_check(uncompiled, cli, tmp_path):
    data, proof = shared("endometrial.csv"), tmp_path / "proof.json"
    question = "separation", data, "--target", "HG", "--certificate", proof
    assert uncompiled(*question) == cli(*question).stdout
    uncompiled("verify", proof, data, "--strict")


def test_removals(uncompiled):
    text = uncompiled("removals", shared("banknote.csv"), "--target", "class", "--time-limit", 200)
    assert " 7 " in text.splitlines()[0]


def test_strict_verify_of_a_file_beyond_the_allowance(uncompiled, cli, tmp_path):
    X, y = planted(40_000, 50, noise=0.1)
    data, proof = tmp_path / "large.npz", tmp_path / "proof.json"
    np.savez(data, X=X.astype(np.float32), y=y)
    cli("check", data, "--certificate", proof)
    assert json.loads(uncompiled("verify", proof, data, "--strict", "--json"))["valid"]


@pytest.mark.parametrize(("target", "code"), [("species", 0), ("absent", 2)])
def test_abandoned_work_skips_the_shutdown_but_keeps_output_and_code(target, code):
    command = [sys.executable, "-c", ABANDONING, "check", IRIS, "--target", target]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == code
    assert "shutting down" not in done.stdout
    assert "absent" in done.stderr if code else "virginica" in done.stdout


def test_fit_and_predict(uncompiled, cli, tmp_path):
    model = tmp_path / "model"
    fit = "fit", IRIS, "--target", "species", "--output", model
    assert uncompiled(*fit, unwanted=["numba"]) == cli(*fit).stdout
    predict = "predict", model, IRIS
    assert uncompiled(*predict, unwanted=["numba"]) == cli(*predict).stdout
