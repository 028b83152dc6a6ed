import numpy as np
import pytest
from scipy import sparse

from novikoff.core.compiled.jit import compiled
from novikoff.core.compiled.primitives import operand
from novikoff.perceptron.linear_machine import add_scores


@compiled
def add_row(X, W, first, scores):
    add_scores(X, 0, W, first, scores)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("n_classes", [3, 15, 16, 17, 32, 33, 77])
def test_scores_have_the_bits_of_sums_from_left_to_right(dtype, n_classes):
    random = np.random.default_rng(n_classes)
    x, W = random.normal(size=(1, 23)).astype(dtype), random.normal(size=(23, 80)).astype(dtype)
    start = random.normal(size=n_classes).astype(dtype)
    expected = np.add.accumulate([start, *(x.T * W[:, 2 : 2 + n_classes])])[-1]
    for run in (add_row, add_row.as_python):
        padded = np.r_[start, dtype(7)]
        run(operand(sparse.csr_array(x)), W, 2, padded[:-1])
        assert padded.tolist() == [*expected, 7]
