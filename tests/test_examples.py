import os
import subprocess
import sys

import pytest
from support import EXAMPLES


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
