"""Large data trains for as many epochs as improve its held-out part."""

from unittest import mock

import numpy as np
import pandas as pd
import pytest

import novikoff
from novikoff.core.rows.block import Block
from novikoff.estimators.training.checkpoints import Checkpoint
from novikoff.models.early_stopping import hinge_sums, mean_hinge
from novikoff.perceptron.linear_machine import LinearMachine


@pytest.fixture(autouse=True)
def everything_is_large(monkeypatch):
    monkeypatch.setattr("novikoff.models.held_out.MOST_FOR_THREE_FOLDS", 0)
    monkeypatch.setattr("novikoff.models.held_out.LEAST_LARGE", 0)
    monkeypatch.setattr("novikoff.models.in_blocks.LEAST_LARGE", 0)


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    y = random.integers(4, size=3000)
    X = random.normal(size=(3000, 30)) + 0.6 * random.normal(size=(4, 30))[y]
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


def test_the_loss_counts_each_class_once_and_skips_an_unknown_one():
    machine = LinearMachine.zeros(1, 2)
    machine.W[0] = [1, 0]
    part = Block(np.array([[3.0], [0.5], [1], [9]]), np.array([0, 0, 2, 1]), range(4))
    sums = hinge_sums(part, machine, present=np.array([0, 2]))
    assert sums.tolist() == [[0.5, 2], [2, 1]] and mean_hinge([sums, sums]) == (0.25 + 2) / 2


def test_it_stops_early_and_the_model_is_that_of_so_many_epochs(frame):
    early, full = novikoff.fit(frame, "y"), novikoff.fit(frame, "y", max_iter=10)
    n_epochs = early.estimator.max_iter
    assert 2 <= n_epochs < full.estimator.n_iter_
    assert early.evaluation_.accuracy > full.evaluation_.accuracy - 0.01
    assert np.array_equal(early.coef_, novikoff.fit(frame, "y", max_iter=n_epochs).coef_)


def test_it_goes_on_while_the_part_improves(frame):
    with mock.patch("novikoff.models.held_out.mean_hinge", side_effect=[0.9, 0.7, 0.5, 0.495]):
        assert novikoff.fit(frame, "y").estimator.max_iter == 4


@pytest.mark.parametrize("scale", [[], ["--memory", "1GB"]])
def test_given_epochs_are_kept(cli, frame, tmp_path, scale):
    frame.to_csv(tmp_path / "data.csv", index=False)
    fit = "fit", tmp_path / "data.csv", "--target", "y", "--output", tmp_path / "model", *scale
    chosen = cli.json(*fit)["chosen_epochs"]
    assert 2 <= chosen < 10 and f"in {chosen} epochs" in cli(*fit).stdout
    assert cli.json(*fit, "--param", "max_iter=7")["chosen_epochs"] is None
    assert novikoff.load(tmp_path / "model").estimator.max_iter == 7


@pytest.mark.parametrize("n_saves", [1, 2])
def test_a_resumed_run_stops_where_an_unbroken_one_does(cli, frame, tmp_path, n_saves):
    frame.to_csv(tmp_path / "data.csv", index=False)
    model, save, saves = tmp_path / "model", Checkpoint.save_machine, []
    fit = "fit", tmp_path / "data.csv", "--target", "y", "--output", model
    fit += ("--checkpoint", tmp_path / "checkpoint")
    cli(*fit)
    unbroken = novikoff.load(model)

    def save_and_fail(*arguments):
        saves.append(save(*arguments))
        if len(saves) == n_saves:
            raise ValueError("interrupted")

    with mock.patch.object(Checkpoint, "save_machine", save_and_fail):
        assert "interrupted" in cli.refusal(*fit)
    cli(*fit)
    assert np.array_equal(novikoff.load(model).coef_, unbroken.coef_)
