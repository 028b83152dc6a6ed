"""Whole processes with an empty Numba cache, against one that only imports scikit-learn."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import SHARED, heading, race, report

EXAMPLES = Path(__file__).parents[1] / "examples"
README_EXAMPLE = """
import novikoff
square = [[0, 0], [0, 1], [1, 0], [1, 1]]
print(novikoff.Perceptron().fit(square, [1, 1, 1, 0]).stop_reason_)
print(novikoff.separability(square, [0, 1, 1, 0]).conflict.rows)
"""


def python(*arguments):
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(command, env=environment, capture_output=True, text=True)


def compare(work, arguments, expected, aim=1 / 2, program=("-m", "novikoff")):
    contenders = {
        "novikoff": lambda: python(*program, *arguments),
        "`import sklearn.linear_model`": lambda: python("-c", "import sklearn.linear_model"),
    }

    def is_right(name, done):
        return done.returncode == 0 and (name != "novikoff" or expected in done.stdout)

    report(work, race(contenders, is_right, rounds=3), aim)


def main():
    heading("The first run")
    compare("the README's Python example", [], "[0, 1, 2, 3]", program=("-c", README_EXAMPLE))
    iris = EXAMPLES / "iris.csv"
    compare("`--help`", ["--help"], "verify")
    with tempfile.TemporaryDirectory() as folder:
        proof = Path(folder) / "proof.json"
        check = ["check", iris, "--target", "species", "--certificate", proof]
        compare("`check`, iris", check, "setosa")
        compare("`verify`, iris", ["verify", proof, iris], "setosa")
        compare("`verify --strict`, iris", ["verify", proof, iris, "--strict"], "setosa")
    if (SHARED / "endometrial.csv").exists():
        separation = ["separation", SHARED / "endometrial.csv", "--target", "HG"]
        compare("`separation`, endometrial", separation, "NV")
    check = ["check", EXAMPLES / "wdbc.csv", "--target", "diagnosis"]
    compare("`check`, wdbc, whose long perceptron run is compiled", check, "Separable", aim=None)


if __name__ == "__main__":
    main()
