from dataclasses import FrozenInstanceError
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import sparse
from support import IRIS, SQUARE, XOR, arrays, feasible, grids, planted, signed

import novikoff as nv
from novikoff import datasets, trace
from novikoff.theorem import runs

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def took(*data, **options):
    run = trace(*data, **options)
    assert run.stop_reason == "separated" and len(run.steps) == run.n_updates
    return run.n_updates, run.n_epochs


def test_known_runs():
    X, y = arrays(IRIS, "species")
    assert took([[1], [2]], [0, 1]) == took([[1], [2]], ["a", "b"], exact=True) == (13, 9)
    assert took([[1], [2]], [0, 1], ties="negative")[0] == 5
    assert took(*datasets.make_slow(0.01)) == (10_003, 5_003)
    assert took(*datasets.make_slow(0.01), exact=True) == (10_005, 5_004)
    assert took(*datasets.make_tight(7), fit_intercept=False)[0] == 7
    assert took(X, y == "setosa") == (5, 4)


@pytest.mark.parametrize("exact", [False, True])
def test_the_batch_example(exact):
    run = trace([[-1, -2], [0, 0], [0, -1]], [1, 0, 0], "batch", exact=exact)
    assert [step.rows for step in run.steps] == [[0, 1, 2], [2], [0], [2]]
    weights = [[step.intercept, *step.coef] for step in run.steps]
    assert weights == [[-1, -1, -1], [-2, -1, 0], [-1, -2, -2], [-2, -2, -1]]
    assert (run.coef, run.intercept, run.n_epochs) == ([-2, -1], -2, 5)
    assert list(run.to_frame())[:7] == ["step", "epoch", "rows", "score", "intercept", "x0", "x1"]


@given(
    grids(),
    st.sampled_from(["single", "batch"]),
    st.sampled_from(["mistake", "negative"]),
    st.sampled_from([1, 0.25]),
    st.sampled_from([0, 1.5]),
    st.just([0] * 4) | st.lists(st.integers(-5, 5), min_size=4, max_size=4),
)
def test_both_proofs_at_every_step(data, rule, ties, eta, margin, start):
    X, y = data
    settings = {
        "coef_init": start[: X.shape[1]],
        "intercept_init": start[-1],
        "eta0": eta,
        "update_margin": margin,
    }
    run = trace(X, y, rule, ties=ties, max_iter=60, **settings)
    exact = trace(X, y, rule, ties=ties, max_iter=60, exact=True, **settings)
    assert run.steps == exact.steps and run.stop_reason == exact.stop_reason
    assert all(step.norm <= step.norm_ceiling for step in run.steps)
    assert (run.margin is not None) == feasible(signed(X, y))
    if run.margin is not None:
        assert run.n_updates <= run.bound and run.period is None
        rows_per_update = len(y) if rule == "batch" else 1
        alpha = (eta * rows_per_update * run.radius**2 + margin) / run.margin
        for step in run.steps:
            assert step.alignment_floor <= step.alignment
            by_cosines = step.norm**2 - 2 * alpha * step.alignment + alpha**2
            assert step.distance**2 == pytest.approx(by_cosines, abs=1e-9 * alpha**2)
        falls = -np.diff([step.distance**2 for step in run.steps])
        assert (falls >= (eta * run.radius) ** 2 * (1 - 1e-6)).all()
        if rule == "single":
            assert run.bound == nv.mistake_bound(X, y, **settings).bound


def test_a_trace_is_frozen_and_makes_its_steps_on_demand():
    run = trace([[1], [2]], [0, 1])
    assert "13 updates" in repr(run) and "steps" not in vars(run)
    assert run.steps is run.steps
    with pytest.raises(FrozenInstanceError):
        run.n_updates = 0


def test_a_cycle_is_a_real_repeat():
    run = trace(SQUARE, XOR)
    assert run.stop_reason == "cycle" and run.steps[0].distance is None
    states = [[0, 0, 0], *([step.intercept, *step.coef] for step in run.steps)]
    assert states[-1] == states[-1 - run.period] and (run.period, run.period_epochs) == (4, 1)
    assert trace(*planted(50, 3, noise=0.2), max_iter=20).stop_reason == "max_iter"
    assert (
        trace([[1], [2]], [0, 1], coef_init=[1e30], intercept_init=1e30).stop_reason == "rounding"
    )


def test_a_long_run_keeps_its_ends_and_still_finds_cycles(monkeypatch):
    X, y = [[1], [9], [4], [7.5]], [0, 1, 1, 0]
    period = trace(X, y).period
    monkeypatch.setattr(runs, "KEPT_VALUES", 60)
    assert trace(X, y).period == period is not None
    run = trace(*datasets.make_slow(0.01))
    assert len(run.steps) < 20 and (run.steps[0].step, run.steps[-1].step) == (1, 10_003)


def test_exact_steps_read_decimals():
    assert trace([[0.1], [0.3]], [0, 1], exact=True, eta0=0.1).steps[0].coef == [Fraction(-1, 100)]


def test_bounds_with_a_margin_and_a_start():
    assert nv.mistake_bound([[1], [2]], [0, 1], update_margin=1, eta0=0.5).bound == pytest.approx(
        117
    )
    # αu = 5·(2, −3), and ‖(1, 1) − αu‖² / R² = (81 + 256) / 5.
    assert nv.mistake_bound(
        [[1], [2]], [0, 1], coef_init=[1], intercept_init=1
    ).bound == pytest.approx(67.4)


@given(grids(), st.sampled_from(["rbf", "poly", "linear"]))
def test_kernel_bound(data, kernel):
    settings = {"kernel": kernel, "gamma": 0.5, "degree": 2, "coef0": 1}
    model = nv.KernelPerceptron(max_iter=20_000, **settings)
    try:
        bound = nv.kernel_mistake_bound(*data, **settings)
    except nv.NotSeparable:
        assert model.set_params(max_iter=30).fit(*data).stop_reason_ == "max_iter"
    else:
        assert model.fit(*data).n_updates_ <= bound.bound
        assert bound.margin <= bound.margin_upper <= bound.margin * (1 + 1e-6)


@pytest.mark.parametrize("kernel", ["rbf", "poly"])
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_rounded_kernel_values_prove_no_conflict(kernel, form):
    settings = {"kernel": kernel, "gamma": 1, "degree": 2, "coef0": 1}
    with pytest.raises(nv.Undecided):  # separable, but the first two rows round to the same values
        nv.kernel_mistake_bound(form([[0], [1e-20], [1]]), [0, 1, 1], **settings)
    with pytest.raises(nv.NotSeparable) as twins:
        nv.kernel_mistake_bound(form([[0.1], [0.1], [1]]), [0, 1, 1], **settings)
    assert twins.value.conflict.rows == [0, 1]


def test_a_parabola_cannot_change_sign_three_times():
    with pytest.raises(nv.NotSeparable) as raised:
        nv.kernel_mistake_bound(
            [[0], [0.5], [1], [1.5]], [0, 1, 0, 1], kernel="poly", degree=2, gamma=1, coef0=1
        )
    assert raised.value.conflict.weights == [Fraction(k, 8) for k in (1, 3, 3, 1)]


@given(grids(most_rows=30), st.floats(0.1, 3))
def test_one_pass_bound(data, margin):
    X, y = data
    mistakes = nv.Perceptron(tol=None, max_iter=1).fit(X, y).n_updates_
    given = nv.one_pass_bound(X, y, coef=np.ones(X.shape[1]), intercept=1, margin=margin)
    best = nv.one_pass_bound(X, y)
    assert mistakes <= best.bound <= given.bound * 1.05
    assert given.bound == pytest.approx(((given.radius + given.deviation) / margin) ** 2)


@given(st.integers(3, 60), st.integers(1, 6), st.floats(0.01, 2), st.integers(0, 99))
def test_planted_margin_and_radius(n, d, margin, seed):
    assume(margin**2 + 1 < 4.9)
    found = nv.mistake_bound(
        *datasets.make_separable(n, d, margin=margin, radius=2.5, random_state=seed)
    )
    assert (found.margin, found.radius) == pytest.approx((margin, 2.5))


def test_noise_and_gates():
    clean, noisy = (datasets.make_separable(200, noise=p, random_state=1)[1] for p in (0, 0.1))
    assert (clean != noisy).sum() == 20
    gates = ["AND", "or", "nand", "nor", "xor", "xnor"]
    assert [nv.separability(*datasets.logic_gate(g, 3)).separable for g in gates] == [True] * 4 + [
        False
    ] * 2
