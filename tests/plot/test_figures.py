import importlib.util

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.path import Path as Outline
from PIL import Image
from scipy import sparse
from sklearn.svm import SVC
from support import EXAMPLES, IRIS, SQUARE, WDBC, XOR, arrays, planted

import novikoff as nv
from novikoff import plot
from novikoff.plot.blame import draw_blame

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def drawn(ax, gid):
    (artist,) = ax.figure.findobj(lambda a: a.get_gid() == gid)
    getter = next(
        filter(None, (getattr(artist, n, None) for n in ("get_xydata", "get_xy", "get_offsets")))
    )
    return np.asarray(getter())


def test_line_band_and_support_rows():
    X, y = planted(5000, 2, gap=0.2)
    model, given = nv.MaxMarginClassifier().fit(X, y), pyplot.subplots()[1]
    ax = plot.boundary(X, y, model, ax=given)
    assert ax is given and "a sample of" in ax.get_xlabel()
    np.testing.assert_allclose(model.decision_function(drawn(ax, "hyperplane")), [0, 0], atol=1e-9)
    np.testing.assert_allclose(np.abs(model.decision_function(drawn(ax, "margin"))).max(), 1)
    assert sorted(drawn(ax, "marked").tolist()) == sorted(X[model.support_].tolist())


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_projection_keeps_the_verdict(form):
    X, y = arrays(WDBC, "diagnosis")
    ax = plot.boundary(form(X), y)
    assert drawn(ax, "negative")[:, 0].max() < 0 < drawn(ax, "positive")[:, 0].min()
    assert drawn(ax, "hyperplane")[:, 0].tolist() == [0, 0]


def test_no_band_where_rows_are_on_the_wrong_side():
    X, y = planted(60, 2, noise=0.1)
    removals = nv.fewest_removals(X, y)
    ax = plot.boundary(X, y, removals)
    assert not ax.findobj(lambda artist: artist.get_gid() == "margin")
    assert drawn(ax, "marked").tolist() == X[sorted(removals.removed_rows)].tolist()


def test_regions_of_a_kernel_model():
    ax = plot.boundary(SQUARE, XOR, nv.KernelPerceptron().fit(SQUARE, XOR))
    (region,) = ax.findobj(lambda a: a.get_gid() == "region-1")
    assert region.get_paths()[0].contains_points(SQUARE).tolist() == [False, True, True, False]


@pytest.mark.parametrize("intercept", [True, False])
def test_conflict_rows_and_shared_point(intercept):
    X, y = planted(60, 2, noise=0.2)
    found = nv.separability(X, y, fit_intercept=intercept).conflict
    ax = plot.conflict(X, y, fit_intercept=intercept)
    assert drawn(ax, "marked").tolist() == X[found.rows].tolist()
    weights = np.array(found.weights, float)
    by_class = [weights * (y[found.rows] == k) for k in (0, 1)]
    for part in by_class:
        np.testing.assert_allclose(
            drawn(ax, "shared")[0], part @ X[found.rows] / max(map(sum, by_class))
        )
    with pytest.raises(ValueError, match="is separable"):
        plot.conflict([[0], [1]], [0, 1])


def test_solution_region():
    X, y = planted(25, 1, gap=0.3)
    ax, Z = plot.solution_region(X, y, margin=0.5), np.c_[X, np.ones(25)] * (2 * y - 1)[:, None]
    for gid, level in (("cone", 0), ("margin", 0.5)):
        scores = drawn(ax, gid) @ Z.T
        assert scores.min() == pytest.approx(level, abs=1e-9) and scores.mean(axis=0).min() > level
    assert (Z @ drawn(ax, "path")[-1] > 0).all() and not drawn(ax, "path")[0].any()
    with pytest.raises(ValueError, match="two weights"):
        plot.solution_region(SQUARE, XOR)


def test_convergence_meets_at_the_bound():
    run = nv.trace([[1], [2]], [0, 1])
    ax = plot.convergence(run)
    (K, ceiling), (_, floor) = drawn(ax, "ceiling").T, drawn(ax, "floor").T
    np.testing.assert_allclose([ceiling, floor], [np.sqrt(5 * K), K / np.sqrt(13)])
    np.testing.assert_allclose(drawn(ax, "bound"), [[65, 65 / np.sqrt(13)]])
    assert drawn(ax, "norm")[:, 1].tolist() == [step.norm for step in run.steps]
    assert drawn(ax, "mistakes")[:, 1].sum() == 13


def test_animation(tmp_path):
    run = nv.trace(*nv.datasets.logic_gate("and"))
    ax = plot.animate(run, tmp_path / "run.gif", frames=5)
    assert Image.open(tmp_path / "run.gif").n_frames == 5
    np.testing.assert_allclose(
        drawn(ax, "hyperplane") @ run.coef + run.intercept, [0, 0], atol=1e-12
    )


@pytest.mark.filterwarnings("ignore:Glyph")
def test_text_is_literal_and_inside_the_figure():
    X, y = arrays(IRIS, "species")
    named = pd.DataFrame({r"$\broken{$": [0, 1, 2], "价格": [1, 0, 2]}), ["_a", r"$\b$", "_a"]
    axes = (
        plot.boundary(*named),
        plot.conflict(X[50:], y[50:]),
        plot.convergence(nv.trace(SQUARE, XOR)),
    )
    assert axes[0].get_xlabel() == r"$\broken{$"
    assert {"_a", r"$\b$"} <= {text.get_text() for text in axes[0].get_legend().get_texts()}
    for figure in (ax.figure for ax in axes):
        figure.canvas.draw()
        assert all(
            figure.bbox_inches.padded(0.01).contains(*c) for c in figure.get_tightbbox().corners()
        )


def test_without_the_extra(cli, monkeypatch, tmp_path):
    monkeypatch.setattr(
        "novikoff.core.extras.find_spec",
        lambda name: (name != "jinja2" and importlib.util.find_spec(name)) or None,
    )
    message = cli.refusal("check", IRIS, "--target", "species", "--report", tmp_path / "page.html")
    assert 'pip install ".[plot]"' in message


def test_the_widest_separator_is_the_widest_in_the_picture():
    X, y = planted(80, 2, gap=0.3)
    X += 5  # far from the origin, where γ and the band differ most
    ax, svm = plot.boundary(X, y), SVC(kernel="linear", C=1e8, tol=1e-9).fit(X, y)
    assert ax.get_title("left") == "The widest separator"
    np.testing.assert_allclose(svm.decision_function(drawn(ax, "hyperplane")), [0, 0], atol=1e-3)
    np.testing.assert_allclose(np.abs(svm.decision_function(drawn(ax, "margin"))).max(), 1, 1e-3)


def test_an_animation_tints_the_sides_and_crosses_out_wrong_rows(tmp_path):
    X, y = planted(30, 2, noise=0.2)
    run = nv.trace(X, y, max_iter=2)
    ax = plot.animate(run, tmp_path / "run.gif", frames=2)
    scores = X @ run.coef + run.intercept
    assert drawn(ax, "wrong").tolist() == X[scores * (2 * y - 1) <= 0].tolist() != []
    for name, side in (("positive-side", scores > 0), ("negative-side", scores < 0)):
        assert Outline(drawn(ax, name)).contains_points(X).tolist() == side.tolist()


def test_an_animation_says_that_there_is_no_line_and_a_cycle(tmp_path):
    title = plot.animate(nv.trace(SQUARE, XOR), tmp_path / "run.gif").get_title("left")
    assert "There is no line" in title and "cycle" in title


@pytest.mark.parametrize("exponentiate", [False, True])
def test_estimates_have_intervals_and_an_arrow(exponentiate):
    result = nv.detect_separation("cured ~ dose + site", pd.read_csv(EXAMPLES / "trial.csv"))
    logs = result.estimates().drop("Intercept")
    ax = plot.estimates(result.estimates(exponentiate=exponentiate))
    assert [name.get_text() for name in ax.get_yticklabels()] == list(logs.index)
    assert ax.get_xlabel() == "odds ratio"
    is_finite = np.isfinite(logs["ml"])
    np.testing.assert_allclose(drawn(ax, "ml")[:, 0], logs["ml"][is_finite])
    np.testing.assert_allclose(drawn(ax, "firth")[:, 0], logs["firth"])
    bars = [bar[:, 0] for bar in ax.collections[2].get_segments()]
    np.testing.assert_allclose(bars, logs[["firth_low", "firth_high"]])
    (arrow,) = ax.texts
    assert arrow.xy[0] == ax.get_xlim()[1] and logs.index[round(arrow.xy[1])] == "site[T.north]"
    for place, label in zip(ax.get_xticks(), ax.get_xticklabels()):
        assert np.exp(place) == pytest.approx(float(label.get_text()))


def test_a_key_beside_long_names_stays_in_the_figure():
    trial = pd.read_csv(EXAMPLES / "trial.csv")
    trial["site"] += "ern general hospital"
    result = nv.detect_separation("Surv(days, died) ~ dose + site", trial)
    figure, ax = pyplot.subplots(figsize=(4.6, 3.8), layout="constrained")
    draw_blame(ax, result.details, "site")
    figure.draw_without_rendering()
    assert len(ax.get_legend().get_texts()) == 3
    assert ax.get_legend().get_window_extent().x1 <= figure.bbox.x1
