"""A verdict of separable says when it means little."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Perceptron
from sklearn.svm import LinearSVC
from support import feasible, planted, shared, signed

from novikoff import fewest_removals, separability, verify
from novikoff.separable.chance import cover


def rare_class(n=300, d=45, n_rare=4):
    return np.random.default_rng(0).standard_normal((n, d)), np.arange(n) < n_rare


def test_covers_formula_counts_the_labellings():
    X = [[0, 0], [7, 1], [3, 9], [-4, 5], [2, 3], [-6, -8]]  # no three on a line
    n_separable = sum(feasible(signed(X, y)) for y in product([0, 1], repeat=6))
    assert cover(6, 3) == n_separable / 64
    assert cover(4001, 2000) == pytest.approx(cover(4000, 2000), abs=0.01)


def test_a_rare_class_separates_by_luck():
    result = separability(*rare_class())
    assert cover(300, 46) < 1e-30 and result.separable and result.chance > 0.9
    assert "random labels would probably separate too" in repr(result)


def test_the_control_is_repeatable_and_near_the_truth():
    X, _ = rare_class(120, 12)
    y = X[:, 0] >= np.sort(X[:, 0])[-4]
    shuffled = (np.random.default_rng(seed).permutation(y) for seed in range(1, 101))
    share = np.mean([separability(X, labels).separable for labels in shuffled])
    assert 0.2 < share < 0.95
    assert separability(X, y).chance == separability(X, y).chance == pytest.approx(share, abs=0.25)


def test_real_structure_raises_no_alarm():
    result = separability(*planted(400, 5))
    assert result.chance < 1e-50 and "random labels" not in repr(result)


def test_the_command_gives_the_controls_figure(cli, tmp_path):
    X, y = rare_class()
    np.savez(path := tmp_path / "rare.npz", X=X, y=y)
    assert cli.json("check", path)["tasks"][0]["chance"] == separability(X, y).chance
    assert "shuffles did), so this says little" in cli("check", path).stdout


def test_random_positives_among_embeddings():
    X = np.load(shared("text/banking20_minilm.npy"))[:2723]
    result = separability(X, np.random.default_rng(0).permutation(2723) < 26)
    assert result.separable and result.chance > 0.5 and "shuffles did" in repr(result)


@pytest.mark.parametrize(("n", "has_room"), [(60, True), (3000, False)])
def test_removals_say_when_wrong_labels_have_room(cli, tmp_path, n, has_room):
    X, y = planted(n, 30, gap=0.3)
    y[:2] ^= 1
    result = fewest_removals(X, y, time_limit=None)
    assert len(result.removed_rows) == (0 if has_room else 2)
    assert ("room to absorb wrong labels" in repr(result)) == bool(result.notes) == has_room
    np.savez(path := tmp_path / "data.npz", X=X, y=y)
    assert cli.json("removals", path, "--time-limit", 600)["has_room"] == has_room


def test_eighteen_rows_for_each_weight_leave_room():
    X, y = load_breast_cancer(return_X_y=True)
    y[:8] ^= 1
    assert "room to absorb wrong labels" in repr(fewest_removals(X, y, time_limit=2))


def test_embeddings_absorb_flipped_labels():
    X = np.load(shared("text/banking20_minilm.npy"))
    labels = pd.read_csv(shared("text/banking20_labels.csv"))["label"].to_numpy(str)
    rows = np.random.default_rng(0).permutation(len(X))[:345]
    y = np.char.find(labels[rows], "card") >= 0
    y[:17] ^= True
    result = fewest_removals(X[rows], y)
    assert result.removed_rows == [] and "room to absorb wrong labels" in repr(result)


def test_removals_on_text_do_not_hand_over_a_class():
    frame = pd.read_csv(shared("text/banking20_labels.csv"))
    X = TfidfVectorizer(ngram_range=(1, 2)).fit_transform(frame.text)
    y = np.array(frame.label.str.contains("card"))
    y[np.random.default_rng(0).permutation(3523)[:176]] ^= True
    result = fewest_removals(X, y, time_limit=120)
    assert 1 <= len(result.removed_rows) <= 2
    verify(result.certificate, X, y)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("seed", range(3))
def test_the_starts_alone_do_as_well_as_the_plain_learners(monkeypatch, seed):
    monkeypatch.setattr(
        "novikoff.separable.removals.search.RemovalSearch.run", lambda search: search._start()
    )
    X, y = planted(600, 8, noise=0.05, seed=seed)
    errors = [(model.fit(X, y).predict(X) != y).sum() for model in (Perceptron(), LinearSVC())]
    assert len(fewest_removals(X, y, time_limit=None).removed_rows) <= min(errors)


def test_removals_say_that_time_ran_out_and_that_a_class_is_no_answer():
    result = fewest_removals(*planted(300, 4, noise=0.2), time_limit=0)
    assert "time limit of 0 s ran out" in result.notes[0]
    assert "simply one whole class" in result.notes[1]
    assert "Furthest" not in repr(result)
