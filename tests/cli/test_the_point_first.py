"""What a person sees first, and how much of it."""

import contextlib
import os
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from support import IRIS, planted, shared

COMMANDS = ["check", "verify", "separation", "removals", "trace", "fit", "predict"]


def test_ten_classes_fit_on_a_screen(cli, tmp_path):
    digits = load_digits(as_frame=True).frame
    digits.to_csv(path := tmp_path / "digits.csv", index=False)
    headline, heading, *lines = cli("check", path, "--target", "target").stdout.splitlines()
    assert headline == "Of 10 classes in digits.csv, 8 can be separated from the rest."
    assert heading.split()[:2] == ["class", "verdict"] and len(lines) <= 18
    assert [line.split()[0] for line in lines[:10]] == list("0123456789")
    assert ["not separable" in line for line in lines[:10]] == [False] * 8 + [True] * 2
    assert max(map(len, lines[:10])) <= 80


def test_the_detail_is_an_option(cli):
    short, long = (
        cli("check", IRIS, "--target", "species", *more).stdout for more in ([], ["--detail"])
    )
    assert "--detail" in short and "petal_width" not in short
    assert long.splitlines()[:5] == short.splitlines()[:5] and "petal_width" in long


@pytest.mark.parametrize("noise", [0, 0.3])
def test_long_lists_are_cut_with_a_count(cli, tmp_path, noise):
    X, y = planted(400, 50, noise)
    np.savez(path := tmp_path / "data.npz", X=X, y=y)
    short, long = cli("check", path).stdout, cli("check", path, "--detail").stdout
    if noise:
        n_counted = sum(map(int, re.findall(r"and (\d+) more", short)))
        assert short.count("row ") == 20 and 20 + n_counted == long.count("row ") == 52
    else:
        assert "the 12 strongest of 51 weights" in short and short.count("    x") <= 12
        assert long.count("    x") == 50


def test_long_class_names_stay_distinct(cli, write):
    names = [f"a very long name that many classes share, {k}, and a long ending too" for k in "abc"]
    path = write("x,y\n" + "".join(f'{k},"{name}"\n' for k, name in enumerate(names)))
    lines = cli("check", path, "--target", "y").stdout.splitlines()[2:5]
    assert len({line.strip().split("  ")[0] for line in lines}) == 3
    assert max(map(len, lines)) <= 80


def test_a_terminal_wraps_sentences_between_words(cli):
    pty = pytest.importorskip("pty")
    arguments = ["check", str(IRIS), "--target", "species", "--positive", "virginica"]
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [sys.executable, "-m", "novikoff", *arguments],
        stdout=theirs,
        env={**os.environ, "COLUMNS": "44", "PYTHONIOENCODING": "utf-8"},
    ):
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):
            while piece := os.read(ours, 4096):
                shown += piece
    os.close(ours)
    piped = cli(*arguments).stdout
    assert max(map(len, shown.decode().splitlines())) <= 44 < max(map(len, piped.splitlines()))
    assert shown.decode().split() == piped.split()


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)])
def test_help_shows_no_types_for_flags(cli, command):
    shown = cli(*command, "--help").stdout
    assert "--help" in shown and "<bool" not in shown.lower()


def test_a_rounded_measurement_as_the_target(cli, write):
    frame = pd.read_csv(IRIS).drop(columns="species")
    frame["sepal_length"] = (10 * frame["sepal_length"]).round().astype(int)
    result = cli("check", write(frame.to_csv(index=False)), "--target", "sepal_length")
    assert "'sepal_length' holds 35 different numbers in 150 rows" in result.stderr
    assert "different numbers" not in cli("check", IRIS, "--target", "species").stderr


def test_sentences_without_the_option(cli, tmp_path):
    path = shared("text/banking77_train.csv")
    fit = "fit", path, "--target", "category", "--holdout", 0.2, "--output", tmp_path / "m"
    assert cli.json(*fit)["holdout_accuracy"] > 0.88
