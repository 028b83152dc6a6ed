"""A forked child gives its parent's answers, though polars' threads do not survive the fork."""

import datetime
import multiprocessing
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

import novikoff as nv

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely"),
    pytest.mark.filterwarnings("ignore:.*fork"),
]
GUARD = 60  # seconds, against a hang
COLUMNS = {
    "x": [k % 7 / 2 for k in range(600)],
    "count": list(range(600)),
    "day": [datetime.datetime(2024, 1, 1 + k % 5) for k in range(600)],
    "group": list("abc") * 200,
    "level": list("uuvv") * 150,
    "y": ["yes", "no", "no", "yes", "yes", "no"] * 100,
}


def answers(frame):
    X, y = frame[["x", "count", "day", "group", "level"]], frame["y"]
    result = nv.separability(X, y)
    nv.verify(result.certificate, X, y)
    numbers = frame[["x", "count"]]
    return [
        repr(result),
        repr(nv.separability(numbers, np.array(COLUMNS["y"]))),
        repr(nv.detect_separation(X, y)),
        repr(nv.detect_separation(formula="y ~ x + count + day + group + level", data=frame)),
        nv.LeastSquaresClassifier().fit(numbers, y).predict(numbers).tolist(),
    ]


def in_a_forked_child(function, *arguments):
    """The arguments are inherited, and not pickled."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()

    def run():
        try:
            theirs.send(function(*arguments))
        except Exception as error:
            theirs.send(error)

    child = context.Process(target=run, daemon=True)
    child.start()
    try:
        assert ours.poll(GUARD)
        return ours.recv()
    finally:
        child.kill()
        child.join()


def pandas_frame():
    return pd.DataFrame(COLUMNS).astype({"level": "category"})


def polars_frame():
    frame = pl.DataFrame(COLUMNS).cast({"level": pl.Enum(["v", "u"]), "group": pl.Categorical})
    return pl.concat([frame[:250], frame[250:]], rechunk=False)


@pytest.mark.parametrize("make", [pandas_frame, polars_frame])
def test_a_child_gives_the_same_answers(make):
    expected = answers(make())
    assert in_a_forked_child(answers, make()) == expected


def test_a_refusal_keeps_its_words():
    frame = pd.DataFrame({"group": ["a", None, "b"]})
    assert "is missing" in str(in_a_forked_child(nv.separability, frame, [0, 1, 1]))


def test_objects_that_cannot_be_passed_on_are_refused():
    class Local:
        pass

    frame = pd.DataFrame({"thing": [Local(), Local()]})
    assert "'spawn'" in str(in_a_forked_child(nv.separability, frame, [0, 1]))


LATE_IMPORT = """
import multiprocessing, polars as pl
frame = pl.DataFrame({"group": ["a", "b", "a"]})
frame.group_by("group").len()

def work():
    import novikoff
    return novikoff.separability(frame, [0, 1, 0]).separable

with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply_async(work).get(50))
"""


def test_a_child_that_is_the_first_to_import_us():
    run = subprocess.run([sys.executable, "-c", LATE_IMPORT], capture_output=True, timeout=GUARD)
    assert run.stdout.strip() == b"True", run.stderr
