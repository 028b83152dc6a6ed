"""Loops give the same bits as Python and compiled, and their size chooses between the two."""

import copy
import pickle
from unittest.mock import Mock

import numpy as np
import pytest
from scipy import sparse
from support import planted

import novikoff
from novikoff.core.budget import clock
from novikoff.core.compiled import jit, notice, numpy_scan, scan, size
from novikoff.core.compiled.primitives import SHORT_ROW, frozen, operand
from novikoff.perceptron import screen
from novikoff.separable.prove import exact_sum

LAYOUTS = [np.asarray, sparse.csr_array]
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
by_size = jit.Loop.__call__


@pytest.fixture(autouse=True)
def own_allowance_and_short_pieces(monkeypatch):
    monkeypatch.setattr(size, "allowance", size.Allowance())
    monkeypatch.setattr(numpy_scan, "CELLS_AT_ONCE", 50)


def in_python(loop, *args):
    """As if the allowance had no end, and nothing had been compiled."""
    size.allowance.left = 1e15
    loop.is_compiled = False
    return by_size(loop, *args)


def compiled(loop, *args):
    return loop.machine_code(*args)


def both_ways(loop, inputs, outputs):
    """For each way, the result and then the arrays that were written."""
    for run in (loop.as_python, loop.machine_code):
        written = copy.deepcopy(outputs)
        yield run(*inputs, *written), *written


def awkward(seed):
    """Columns of short and long decimals, and of floats of every magnitude."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((40, 12))
    for j in range(8):
        X[:, j] = [round(x * 10.0 ** rng.integers(j + 1), rng.integers(2 * j + 1)) for x in X[:, j]]
    X[:, 8] *= 10.0 ** rng.integers(-323, 308, 40)
    X[:, 9] = rng.choice([5e-324, -1.7e308, 1.7e308, -0.0, 1e15, 1e-22], 40)
    X[:, 10] = rng.choice([1e-22, 3e-22, 1e14 + 0.5][: 2 + seed % 2], 40)
    X[rng.random(X.shape) < 0.3] = 0
    X[-1] = 0
    return X, frozen(rng.integers(3, size=40).astype(np.int32))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("seed", range(10))
def test_exact_scans_agree(layout, dtype, seed):
    X, codes = awkward(seed)
    X[3, 11] = [1.0, np.inf, np.nan][seed % 3]
    with np.errstate(over="ignore"):
        X = operand(layout(X.astype(dtype)))

    ours, theirs = both_ways(scan.hash_rows, (X, codes, seed * 10**10), ())
    assert ours == theirs and type(ours[0]) is int
    ours, theirs = both_ways(scan.column_peaks, (X, 40), (np.zeros(12, dtype=np.int64),))
    assert np.array_equal(ours[1], theirs[1])
    decimals = np.zeros(12, dtype=np.int8)
    decimals[seed] = scan.BINARY
    ours, theirs = both_ways(scan.count_decimals, (X, 40), (decimals, np.empty(12)))
    assert np.array_equal(ours[1], theirs[1])


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("seed", range(5))
def test_exact_sums_agree(layout, seed):
    X, codes = awkward(seed)
    sides, powers = np.array([1, -1, 0], dtype=np.int8), np.ones(12)
    powers[1] = 100
    outputs = np.zeros((12, exact_sum.LIMBS), dtype=np.int64), np.zeros(12, dtype=np.int8)
    inputs = operand(layout(X)), codes, sides, powers
    ours, theirs = both_ways(exact_sum.signed_column_sums, inputs, outputs)
    assert np.array_equal(ours[1], theirs[1]) and ours[1].any()
    assert np.array_equal(ours[2], theirs[2])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_scores_agree_and_overflow_shows(layout):
    X = np.random.default_rng(0).integers(-9, 9, (40, 5)).astype(float)
    X[0], X[1], X[-1] = 1e308, -1e308, 0
    X, codes = operand(layout(X)), frozen(np.arange(40, dtype=np.int32) % 3)
    inputs = X, codes, np.array([1, -1, 0], dtype=np.int8), frozen(np.arange(5.0)), 0.5
    ours, theirs = both_ways(scan.signed_scores, inputs, (np.empty(40),))
    assert np.array_equal(ours[1], theirs[1], equal_nan=True)
    assert np.isnan(ours[1][:2]).all() and ours[1][2] == np.inf
    ours, theirs = both_ways(scan.squared_norms, (X,), (np.empty(40),))
    assert np.array_equal(ours[1], theirs[1]) and ours[1][0] == np.inf


def in_each_way(monkeypatch, work):
    for run in (in_python, compiled):
        monkeypatch.setattr(jit.Loop, "__call__", run)
        yield work()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    "model",
    [
        novikoff.Perceptron(max_iter=60, tol=None, shuffle=False),
        novikoff.Perceptron(max_iter=20, random_state=0, average=True),
        novikoff.Perceptron(max_iter=5, random_state=0, penalty="elasticnet", alpha=0.01),
        novikoff.VotedPerceptron(max_iter=5, random_state=0),
        novikoff.KernelPerceptron(max_iter=5, random_state=0),
        novikoff.MulticlassPerceptron(max_iter=5, random_state=0),
    ],
    ids=repr,
)
def test_perceptrons_make_the_same_updates(monkeypatch, layout, model):
    X, y = planted(150, 6, seed=3)
    X = layout(X.round(1))  # which makes near ties

    def scores():
        return copy.deepcopy(model).fit(X, y).decision_function(X)

    ours, theirs = in_each_way(monkeypatch, scores)
    assert np.array_equal(ours, theirs)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("seed", range(6))
def test_verdicts_agree(monkeypatch, layout, seed):
    X, y = planted(60, 2 + 15 * seed, noise=0.1, seed=seed)
    ours, theirs = in_each_way(monkeypatch, lambda: novikoff.separability(layout(X), y).separable)
    assert ours == theirs


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("width", [3, 17, SHORT_ROW - 2, SHORT_ROW, SHORT_ROW + 1])
@pytest.mark.parametrize("noise", [0.0, 0.3])
def test_witnesses_and_margins_have_the_same_bits(monkeypatch, layout, width, noise):
    X, y = planted(120, width, noise=noise)

    def witness():
        result = novikoff.separability(layout(X), y)
        if result.separable:
            bound = novikoff.mistake_bound(layout(X), y)
            return list(result.hyperplane.coef), bound.margin, bound.radius
        return result.conflict.rows, result.conflict.weights

    ours, theirs = in_each_way(monkeypatch, witness)
    assert ours == theirs


@pytest.mark.parametrize("width", [5, SHORT_ROW, SHORT_ROW + 1])
def test_a_stream_makes_the_same_updates(monkeypatch, width):
    X, y = planted(100, width, noise=0.1)

    def weights():
        model = novikoff.MulticlassPerceptron()
        for row, label in zip(X.tolist(), y.tolist()):
            model.learn_one(dict(enumerate(row)), label)
        return model.coef_

    ours, theirs = in_each_way(monkeypatch, weights)
    assert np.array_equal(ours, theirs)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_screened_run_makes_the_same_updates(monkeypatch):
    X, y = planted(200, 4)
    spy = Mock(wraps=screen.screened_sweep.body)
    monkeypatch.setattr(screen.screened_sweep, "body", spy)

    def weights():
        return novikoff.Perceptron(max_iter=100, tol=None, shuffle=False).fit(X, y).coef_

    ours, theirs = in_each_way(monkeypatch, weights)
    assert spy.called and np.array_equal(ours, theirs)


@pytest.mark.parametrize("run", [in_python, compiled])
def test_overflow_in_training_is_named(monkeypatch, run):
    monkeypatch.setattr(jit.Loop, "__call__", run)
    with pytest.raises(ValueError, match="overflow"):
        novikoff.Perceptron().fit([[1e200, 1e200], [1e200, -2e200], [1e200, 0]], [0, 1, 1])


def add_up(values, totals):
    for i in range(len(values)):
        for _ in range(10):
            totals[0] += values[i]
    return totals[0]


def new_loop(monkeypatch, tmp_path, allowed):
    """One that no cache holds."""
    monkeypatch.setattr("numba.core.config.CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(add_up, "__qualname__", "add_up")
    monkeypatch.setattr(size, "allowance", size.Allowance(allowed))
    return jit.compiled_unless_small(lambda values, totals: 10 * len(values))(add_up)


def test_a_large_call_is_compiled(monkeypatch, tmp_path):
    loop, totals = new_loop(monkeypatch, tmp_path, allowed=1000), np.zeros(1)
    assert loop(np.ones(3), totals) == 30 and not jit.is_compiled(loop)
    assert loop(np.ones(100), totals) == 1030 and jit.is_compiled(loop)


def test_many_small_calls_are_compiled_and_leave_room_for_other_loops(monkeypatch, tmp_path):
    loop, totals = new_loop(monkeypatch, tmp_path, allowed=1000), np.zeros(1)
    for _ in range(100):
        loop(np.ones(3), totals)
    assert totals[0] == 3000 and jit.is_compiled(loop)
    assert size.allowance.left >= 500


def test_the_clock_stands_still_while_compiling_and_notice_is_given_once(monkeypatch, tmp_path):
    from numba.core import event

    pauses, notices = [], []

    class Watcher(event.Listener):
        def on_start(self, _):
            pauses.append(clock.n_pauses)

        def on_end(self, _):
            pass

    loop = new_loop(monkeypatch, tmp_path, allowed=0)
    notice.tell_once(notices.append)
    with event.install_listener("numba:run_pass", Watcher()):
        loop(np.ones(3), np.zeros(1))
        n_passes = len(pauses)
        loop(np.ones(3, dtype=np.int32), np.zeros(1))  # other types are compiled anew
    assert 0 < n_passes < len(pauses) and min(pauses) > 0
    assert clock.n_pauses == 0
    assert len(notices) == 1 and "only once" in notices[0]


def test_loops_are_pickled_by_name():
    assert pickle.loads(pickle.dumps(scan.hash_rows)) is scan.hash_rows
