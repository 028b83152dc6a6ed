"""Rows on which the vector sum and the serial sum differ in sign. The serial one must decide."""

import numpy as np
import pytest

from novikoff.estimators.training.scores import linear_scores
from novikoff.perceptron.online import Examples, Models, make_rule
from novikoff.perceptron.orders import ROW
from novikoff.perceptron.screen import Screen, build_screen

W = np.r_[np.ones(39), -1.0]


@pytest.fixture
def ties():
    """Each row scores exactly zero as decimals, and a few units of rounding as floats."""
    X = np.random.default_rng(0).integers(1, 999, (400, 40)) / 100
    X[:, -1] = X[:, :-1].sum(axis=1).round(2)
    return X


def test_prediction_sums_as_training_does(ties):
    serial = np.cumsum(ties * W, axis=1)[:, -1]
    assert linear_scores(ties, W[None], np.zeros(1))[:, 0].tolist() == serial.tolist()


def test_the_screen_hides_none_of_them(ties):
    ties[0, 0] += 1
    model, codes = Models.zeros([1], 40, W.dtype).records[0], np.ones(400, dtype=np.int32)
    slack = np.empty(400, dtype=np.float32)
    screen = Screen(np.empty(41), slack, np.empty(0, dtype=ROW))
    build_screen(Examples(ties, codes).labelled(), make_rule()[0], model, W, screen)
    assert np.flatnonzero(slack).tolist() == [0]
