"""`fit` and `predict` can be stopped, and show on a terminal that they are at work."""

import contextlib
import os
import signal
import subprocess
import sys
import threading

import pytest
from support import IRIS, WDBC

from novikoff.core.budget import WATCHED, clock, progress_listener
from novikoff.estimators.training.checkpoints import Checkpoint
from novikoff.models import fitting
from novikoff.models.catalogue import ESTIMATORS, estimator_named

GUARD = 120  # seconds, against a hang
FIT = ["fit", WDBC, "--target", "diagnosis"]


@pytest.fixture
def run_out(monkeypatch):
    """A function that moves the clock on by a day."""
    return lambda: monkeypatch.setattr(clock, "time_lost", clock.time_lost - 86_400)


def join_abandoned_work():
    for thread in threading.enumerate():
        if thread.name == WATCHED:
            thread.join(GUARD)
            assert not thread.is_alive()


@pytest.mark.parametrize("model", ESTIMATORS)
def test_no_time_leaves_the_earlier_model(cli, write, model):
    output = write("earlier", "model")
    result = cli(*FIT, "--model", model, "--output", output, "--time-limit", 0, code=3)
    assert "time limit of 0 s ran out" in result.stderr and not result.stdout
    assert output.read_text() == "earlier"


def test_the_limit_ends_a_call_that_never_looks_up(cli, tmp_path, monkeypatch, run_out):
    released = threading.Event()

    def deaf(*arguments):
        run_out()
        released.wait(GUARD)

    monkeypatch.setattr(fitting, "fit_table", deaf)
    cli(*FIT, "--output", tmp_path / "model", "--time-limit", 1000, code=3)
    released.set()
    join_abandoned_work()
    assert not list(tmp_path.iterdir())


def test_a_run_out_of_time_resumes_to_the_same_model(cli, tmp_path, monkeypatch, run_out):
    fit = [*FIT, "--param", "max_iter=30", "--checkpoint", tmp_path / "run", "--output"]
    cli(*fit, tmp_path / "unbroken")
    saves, save, released = [], Checkpoint.save, threading.Event()

    def save_and_stall(*arguments):
        saves.append(save(*arguments))
        if len(saves) == 2:
            run_out()
            released.wait(GUARD)

    monkeypatch.setattr(Checkpoint, "save", save_and_stall)
    result = cli(*fit, tmp_path / "resumed", "--time-limit", 1000, code=3)
    released.set()
    join_abandoned_work()
    assert len(saves) == 2 and "resumes from" in result.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["run", "unbroken"]
    cli(*fit, tmp_path / "resumed", "--time-limit", 1000)
    unbroken, resumed = (
        cli("predict", tmp_path / name, WDBC, "--scores").stdout for name in ("unbroken", "resumed")
    )
    assert unbroken == resumed


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("model", sorted(set(ESTIMATORS) - {"least-squares"}))
def test_every_iterative_model_reports_progress(model):
    heard = []
    token = progress_listener.set(heard.append)
    try:
        estimator = estimator_named(model)(**{"C": 1} if model == "max-margin" else {})
        estimator.fit([[0], [1], [2], [3]], [0, 1, 0, 1])
    finally:
        progress_listener.reset(token)
    assert heard


def on_a_terminal(*arguments, interrupt_at=None):
    """The exit code, what was piped from stdout, and what the terminal got from stderr."""
    terminal, its_end = pytest.importorskip("pty").openpty()
    command = [sys.executable, "-m", "novikoff", *map(str, arguments)]
    environment = {**os.environ, "TERM": "xterm"}
    shown = b""
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=its_end, env=environment
    ) as child:
        os.close(its_end)
        guard = threading.Timer(GUARD, child.kill)
        guard.start()
        with contextlib.suppress(OSError), open(terminal, "rb", buffering=0) as screen:
            while piece := screen.read(4096):
                shown += piece
                if interrupt_at and interrupt_at in shown:
                    child.send_signal(signal.SIGINT)
                    interrupt_at = None
        guard.cancel()
        return child.wait(), child.stdout.read().decode(), shown.decode()


def test_ctrl_c_ends_a_fit_that_shows_its_steps(tmp_path):
    endless = ["--model", "batch", "--param", "max_iter=1000000000", "--output", tmp_path / "model"]
    code, _, shown = on_a_terminal(
        "fit", IRIS, "--target", "species", *endless, interrupt_at=b"step"
    )
    assert code == 130 and "Training: step" in shown and "Interrupted." in shown
    assert not list(tmp_path.iterdir())


def test_predict_shows_progress_apart_from_its_output(cli, tmp_path):
    cli(*FIT, "--output", tmp_path / "model")
    code, printed, shown = on_a_terminal("predict", tmp_path / "model", WDBC)
    assert code == 0 and "Predicting" in shown
    assert printed == cli("predict", tmp_path / "model", WDBC).stdout
