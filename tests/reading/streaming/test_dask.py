import itertools
import os
import signal
import threading

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support import IRIS, WDBC, arrays, chain, grids, hard_cases, planted

import novikoff as nv
from novikoff.reading.streaming.dask_runner import OnDask

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as client:
        yield client


def cut(X, y, pieces):
    """Uneven blocks, one of them empty, with the labels cut elsewhere."""
    edges = np.unique(np.linspace(0, len(y), pieces + 1) ** 2 // len(y)).astype(int)
    return da.from_array(X, ((0, *np.diff(edges).tolist()), 3)), da.from_array(y, len(y) // 2 + 1)


def assert_same_verdict(X, y, pieces, **options):
    blocks = cut(X, y, pieces)
    result, expected = nv.separability(*blocks, **options), nv.separability(X, y, **options)
    assert result.separable == expected.separable
    assert result.certificate.to_dict()["data"] == expected.certificate.to_dict()["data"]
    nv.verify(result.certificate, X, y)
    return blocks, expected


@pytest.mark.parametrize("pieces", [2, 7])
def test_hard_cases(client, pieces):
    for case in hard_cases(0):
        assert_same_verdict(case.X, case.y, pieces, numbers="binary")


@pytest.mark.parametrize("pieces", [1, 9])
@pytest.mark.parametrize(
    "load",
    [
        lambda: arrays(WDBC, "diagnosis"),
        lambda: [part[50:] for part in arrays(IRIS, "species")],
        lambda: chain(26, 7),
        lambda: planted(30_000, 6),
        lambda: planted(30_000, 6, noise=0.0005),
    ],
)
def test_verdicts_bounds_and_certificates(client, load, pieces):
    X, y = load()
    blocks, expected = assert_same_verdict(X, y, pieces)
    nv.verify(expected.certificate, *blocks)
    with pytest.raises(nv.InvalidCertificate):
        nv.verify(expected.certificate, blocks[0], y[::-1])
    if expected.separable:
        assert nv.mistake_bound(*blocks).margin == pytest.approx(
            nv.mistake_bound(X, y).margin, rel=1e-6, abs=0
        )


def test_frames_and_unknown_sizes(client):
    frame = pd.read_csv(IRIS).assign(
        side=np.repeat(["a", "b", "c"], 50)[::-1], odd=np.arange(150) % 2
    )
    lazy = dd.from_pandas(frame, npartitions=6)
    lazy, frame = lazy[lazy.species != "setosa"], frame[50:]
    for target, separable in (("species", True), ("odd", False)):
        result = nv.separability(lazy.drop(columns=target), lazy[target])
        assert result.separable == separable
        nv.verify(result.certificate, frame.drop(columns=target), frame[target])
    X = lazy.iloc[:, :4]
    assert not nv.separability(X.to_dask_array(), lazy.species.to_dask_array()).separable
    model = nv.Perceptron().fit(X, lazy.species)
    assert model.stop_reason_ == "not_separable" and list(model.feature_names_in_) == list(
        X.columns
    )
    assert model.predict(X).compute().tolist() == model.predict(frame.iloc[:, :4]).tolist()


def test_errors_name_the_row_of_the_whole(client):
    X, y = planted(100, 2)
    X[77, 1] = np.nan
    with pytest.raises(ValueError, match="row 77, column 1"):
        nv.separability(*cut(X, y, 5))


@pytest.mark.parametrize(
    "call",
    [
        nv.Adaline().fit,
        nv.Perceptron(average=True).fit,
        nv.trace,
        nv.fewest_removals,
        nv.detect_separation,
    ],
)
def test_nothing_gathers_in_silence(client, call):
    with pytest.raises(ValueError, match="no distributed form"):
        call(*cut(*planted(20, 2), 3))


def test_a_killed_worker_changes_nothing(client, monkeypatch):
    X, y = planted(20_000, 5, gap=0.02)
    blocks = cut(X, y, 8)

    def answers():
        model = nv.Perceptron().fit(*blocks)
        return nv.separability(*blocks).hyperplane.coef, model.coef_.tolist(), model.stop_reason_

    expected, run, rounds, killed = answers(), OnDask.run, itertools.count(), []

    def run_and_kill(self, *arguments, **options):
        if next(rounds) in (3, kill_again):
            client.wait_for_workers(2)
            killed.append(min(client.run(os.getpid).values()))
            threading.Timer(0.01, os.kill, (killed[-1], signal.SIGKILL)).start()
        return run(self, *arguments, **options)

    kill_again = nv.Perceptron().fit(*blocks).n_iter_ + 5
    monkeypatch.setattr(OnDask, "run", run_and_kill)
    assert answers() == expected and len(set(killed)) == 2


@settings(max_examples=60)
@given(grids(), st.integers(1, 5), st.booleans())
def test_mixing_keeps_the_bound(data, size, shuffle):
    X, y = data
    assume(nv.separability(X, y).separable)
    with dask.config.set(scheduler="synchronous"):
        mixed, whole = (
            nv.Perceptron(shuffle=shuffle, max_iter=10**5).fit(da.from_array(X, (rows, -1)), y)
            for rows in (size, len(y))
        )
    assert mixed.stop_reason_ == "separated" and mixed.score(X, y) == 1
    assert mixed.n_iter_ - 1 <= nv.mistake_bound(X, y).bound
    assert np.array_equal(
        whole.coef_, nv.Perceptron(shuffle=shuffle, max_iter=10**5).fit(X, y).coef_
    )


def test_mixing_is_in_proportion_to_mistakes():
    X, y = np.array([[1.0, 0], [0, 1], [3, 3]]), np.array([1, 0, 1])
    model = nv.Perceptron(shuffle=False, tol=None, max_iter=1, fit_intercept=False)
    with dask.config.set(scheduler="synchronous"):
        model.fit(da.from_array(X, ((2, 1), 2)), y)
    np.testing.assert_allclose(model.coef_[0], np.array([1, -1]) * 2 / 3 + X[2] / 3)


@pytest.mark.parametrize("names", [[False, True], [1, 2], [-1, 1], [0.0, 1.0], ["no", "yes"]])
def test_the_spelling_of_labels_changes_no_weight(names):
    X, codes = np.array([[1.0], [3.0], [4.0], [2.0]]), np.array([0, 1, 1, 0])
    with dask.config.set(scheduler="synchronous"):
        plain, spelled = (
            nv.Perceptron(shuffle=False).fit(da.from_array(X, chunks=1), labels)
            for labels in (codes, np.array(names)[codes])
        )
    assert np.array_equal(spelled.coef_, plain.coef_)
    assert spelled.predict(X).tolist() == [names[code] for code in codes]
