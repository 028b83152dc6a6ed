import json
import os
import signal
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from support import IRIS, WDBC, arrays, dot, planted, shared, signed


@pytest.mark.parametrize(
    ("name", "target", "answers"),
    [
        ("iris.csv", "species", [True, False, False]),
        ("wdbc.csv", "diagnosis", [True]),
        ("wine.csv", "cultivar", [True] * 3),
        ("sonar.csv", "class", [True]),
        ("banknote.csv", "class", [False]),
        ("ionosphere.csv", "class", [False]),
        ("spambase.csv", "type", [False]),
        ("mushroom.csv", "type", [True]),
        ("heart_scale", None, [False]),
        ("sms_spam.svm", None, [True]),
        ("mnist_3v5_1000.csv", "digit", [True]),
        ("endometrial.csv", "HG", [False]),
        ("agresti_complete.csv", "y", [True]),
        ("agresti_quasi.csv", "y", [False]),
    ],
)
def test_real_data(cli, tmp_path, name, target, answers):
    proof, options = tmp_path / "proof.json", ["--target", target] * bool(target)
    tasks = cli.json("check", shared(name), *options, "--certificate", proof)["tasks"]
    assert [task["separable"] for task in tasks] == answers
    assert all(t["margin_upper"] <= t["margin"] * (1 + 1e-6) for t in tasks if t["separable"])
    cli("verify", proof, shared(name))
    cli("verify", proof, shared(name), "--strict")


def test_text(cli):
    text = cli("check", IRIS, "--target", "species", "--detail").stdout
    assert "γ = 0.749117, radius R = 11.1562, mistake bound (R/γ)² = 221.784" in text
    assert "took 5 updates in 4 epochs" in text and "row 84 (line 85)" in text


def test_the_printed_hyperplane_separates(cli):
    X, y = arrays(WDBC, "diagnosis")
    Z = signed(X, y, exact=lambda value: Fraction(repr(value)))
    text = cli("check", WDBC, "--target", "diagnosis").stdout
    intercept, *coef = (
        Fraction(line.split()[1]) for line in text.splitlines() if line[:4] == "    "
    )
    plane = cli.json("check", WDBC, "--target", "diagnosis")["tasks"][0]["hyperplane"]
    spelled = [Fraction(repr(value)) for value in [*plane["coef"].values(), plane["intercept"]]]
    assert all(dot(z, [*coef, intercept]) > 0 and dot(z, spelled) > 4.137e-5 for z in Z)
    assert "had not finished within its budget of" in text and "Rescaling helps" in text


def test_tasks_and_expectations(cli):
    check = ("check", IRIS, "--target", "species")
    (task,) = cli.json(*check, "--positive", "Virginica", "--negative", "setosa")["tasks"]
    assert (task["positive"], task["negative"], task["separable"]) == ("virginica", "setosa", True)
    cli(*check, "--positive", "setosa", "--expect", "separable")
    cli(*check, "--expect", "separable", code=1)
    cli(*check, "--expect", "not-separable", code=1)
    assert "Undecided" in cli(*check, "--time-limit", 0, code=3).stderr
    assert "'setosa'" in cli.refusal(*check, "--positive", "rose")


def test_intercept_numbers_and_range(cli, write):
    def task(text, *options):
        return cli.json("check", write(text), "--target", "y", *options)["tasks"][0]

    assert task("x,y\n1,0\n2,1\n")["perceptron"]["updates"] == 13
    assert task("x,y\n1,0\n\n2,1\n", "--no-intercept")["conflict_rows"] == [1, 2]
    line = "a,b,y\n0.1,0.2,0\n0.3,0,0\n0.2,0.1,1\n"
    assert not task(line)["separable"] and task(line, "--numbers", "binary")["separable"]
    assert task("x,y\n0,0\n5e-324,1\n")["mistake_bound"] is None
    assert task("x,y\n1e308,0\n1.7e308,1\n")["perceptron"]["overflowed"]


def test_bad_input(cli, write, tmp_path):
    assert "'petal_width' and 'species'" in cli.refusal("check", IRIS, "--target", "kind")
    assert "--target" in cli.refusal("check", IRIS)
    assert "No such file" in cli.refusal("check", tmp_path / "none.csv", "--target", "y")
    assert "one class" in cli.refusal("check", write("x,y\n1,a\n2,a\n"), "--target", "y")
    data = write("x,y\n1,a\n2,b\n")
    assert "another name" in cli.refusal("check", data, "--target", "y", "--certificate", data)
    assert "No such" in cli.refusal(
        "check", data, "--target", "y", "--certificate", tmp_path / "a/b"
    )


def test_verify_rejects(cli, write, tmp_path):
    proof, text = tmp_path / "proof.json", IRIS.read_text()
    cli("check", IRIS, "--target", "species", "--certificate", proof)
    for other in (
        text.replace("setosa", "virginica", 1),
        text.replace("setosa", "rose"),
        WDBC.read_text(),
    ):
        cli("verify", proof, write(other), code=1)
    document = json.loads(proof.read_text())
    for damaged in (
        proof.read_text()[:300],
        "[]",
        "[" * 10**5,
        json.dumps({**document, "data": 1}),
    ):
        assert "damaged" in cli.refusal("verify", write(damaged, "p.json"), IRIS)
    newer = write(json.dumps({**document, "version": 4}), "p.json")
    assert "upgrade" in cli.refusal("verify", newer, IRIS)


def test_column_names_do_nothing_in_a_terminal(cli, write):
    result = cli("check", write("\x1b[2J[red]x,y\n1,\x1b]0;a\x07\n2,b\n"), "--target", "y")
    assert "\x1b" not in result.output and "\\x1b[2J[red]x" in result.stdout


def test_check_does_not_import_scikit_learn():
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "novikoff",
        "check",
        IRIS,
        "--target",
        "species",
    ]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "numpy" in imports and "sklearn" not in imports


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_progress_and_ctrl_c_on_a_terminal(tmp_path):
    X, y = planted(6000, 900, gap=0.001)
    np.savez(tmp_path / "slow.npz", X=X, y=y)
    screen, terminal = os.openpty()
    command = [sys.executable, "-m", "novikoff", "check", tmp_path / "slow.npz"]
    environment = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=environment) as process:
        os.close(terminal)
        seen = b""
        while b"Deciding" not in seen:
            seen += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        while b"Interrupted." not in seen:
            seen += os.read(screen, 4096)
    assert process.returncode == 130 and b"Traceback" not in seen


def test_weights_of_zero_are_counted(cli, tmp_path):
    (path := tmp_path / "data.csv").write_text("a,b,y\n1,0,0\n2,0,0\n3,0,1\n4,0,1\n")
    assert "Not listed: 1 column with a weight of 0." in cli("check", path, "--target", "y").stdout
