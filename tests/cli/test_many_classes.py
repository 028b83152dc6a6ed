from unittest import mock

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from support import IRIS, planted

from novikoff.core.budget import Budget
from novikoff.core.errors import Undecided
from novikoff.separable.check import findings as check
from novikoff.separable.prove import decide, machine


def table(X, y):
    return pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(index=False)


@pytest.fixture
def no_kesler():
    with mock.patch.object(machine, "_by_kesler", side_effect=AssertionError):
        yield


def test_a_learner_finds_the_machine_for_a_hundred_clusters(cli, write, tmp_path, no_kesler):
    X, y = make_blobs(2000, 20, centers=100, cluster_std=3, random_state=0)
    path, proof = write(table(X.round(3), y)), tmp_path / "proof.json"
    found = cli.json("check", path, "--target", "y", "--certificate", proof)
    assert sum(not task["separable"] for task in found["tasks"]) > 1
    assert len(found["tasks"]) == 100 and found["linear_machine"] is True
    cli("verify", proof, path)


def test_two_classes_in_conflict_settle_the_machine_for_a_thousand(cli, write, no_kesler):
    X = np.random.default_rng(0).standard_normal((5000, 1)).round(4)
    found = cli.json("check", write(table(X, np.arange(5000) % 1000)), "--target", "y")
    assert len(found["tasks"]) == 1000 and found["linear_machine"] is False


def test_verdicts_that_came_in_time_are_printed(cli, tmp_path):
    proof = tmp_path / "proof.json"

    def first_only(task, budget):
        if task.positive > 0:
            raise Undecided("Undecided: out of time.")
        return decide.decide_whole(task, budget)

    with mock.patch.object(decide, "decide", first_only):
        result = cli("check", IRIS, "--target", "species", "--certificate", proof, code=3)
    assert "1 of the 3 verdicts were proved in time. No file was written." in result.stderr
    assert not proof.exists()
    output = result.stdout
    assert (
        "2 are undecided" in output and "setosa  separable" in output and "versicolor" not in output
    )


def test_a_margin_that_the_limit_cut_short_says_so(cli):
    arguments = "check", IRIS, "--target", "species"
    with mock.patch.object(Budget, "share", lambda *_: Budget(0)):
        assert "the time limit cut short" in cli(*arguments).stdout
    assert "cut short" not in cli(*arguments).stdout


def test_a_verdict_stands_when_time_runs_out_before_its_rows(cli, write):
    X, y = planted(1800, 512, noise=0.3)
    arguments = "check", write(table(X.round(2), y)), "--target", "y"
    with mock.patch.object(check, "find_rows", side_effect=Undecided):
        assert "time ran out before the rows" in cli(*arguments).stdout
        (task,) = cli.json(*arguments)["tasks"]
    assert task["separable"] is False and task["conflict_rows"] is None


def test_a_level_for_every_two_rows_leaves_no_core_to_solve(cli, write):
    lines = [f"a{i % 5000},{i % 5000 % 7 % 2}" for i in range(10_000)]
    path = write("\n".join(["id,y", *lines]))
    with mock.patch.object(decide, "decide_whole", side_effect=AssertionError):
        (task,) = cli.json("check", path, "--target", "y", "--categorical", "id")["tasks"]
    assert task["separable"]
