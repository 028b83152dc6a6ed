import os
import re
import subprocess
import sys

import pytest
from support import EXAMPLES, shared


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("theorem", "Separated after 13 updates in 9 epochs"),
        ("logistic_blow_up", "rows with site = north have cured = 1"),
        ("trade_model", "Goes to -inf: embargo."),
        ("wrong_labels", "Without 5 of its 1,000 rows"),
    ],
)
def test_walk_through(name, line, tmp_path):
    command = [sys.executable, EXAMPLES / f"{name}.py", tmp_path]
    done = subprocess.run(
        command, capture_output=True, text=True, env={**os.environ, "MPLBACKEND": "agg"}
    )
    assert line in done.stdout and done.returncode == 0, done.stderr


def figure_of(name, train, test):
    done = subprocess.run(
        [sys.executable, EXAMPLES / f"{name}.py", train, test], capture_output=True
    )
    assert done.returncode == 0, done.stderr
    return float(re.search(rb": ([\d.]+)%", done.stdout)[1])


@pytest.mark.parametrize("name", ["tag_english", "segment_chinese"])
def test_sequences_on_a_small_treebank(name, write):
    lines = [
        "# text",
        "1-2\t我们去\t_\t_",
        "1\t我们\t_\tPRON",
        "2\t去\t_\tVERB",
        "3\t图书馆\t_\tNOUN",
        "",
    ]
    path = write("\n".join(lines * 3), "small.conllu")
    assert figure_of(name, path, path) == 100


@pytest.mark.parametrize(
    ("name", "train", "test", "least"),
    [
        ("tag_english", "ewt_train", "ewt_test", 94.3),
        ("segment_chinese", "gsdsimp_dev", "gsdsimp_test", 83.3),
    ],
)
def test_sequences_on_real_treebanks(name, train, test, least):
    assert figure_of(name, *(shared(f"text/{part}.conllu.gz") for part in (train, test))) >= least
