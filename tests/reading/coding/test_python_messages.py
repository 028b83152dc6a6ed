"""A Python caller has no command line, so no error or warning names a flag."""

import re
from decimal import Decimal

import dask
import dask.dataframe as dd
import pandas as pd
import pytest
from support import FIXTURES

import novikoff

FLAG = re.compile(r"--[a-z]")
Y = [0, 1, 0, 1]
BAD_COLUMNS = {
    "a missing number": [1, None, 3, 4],
    "a missing level": ["p", None, "q", "p"],
    "all missing": [float("nan")] * 4,
    "infinity": [1, float("inf"), 3, 4],
    "a word among numbers": [1, 2, 3, "tall"],
    "dicts": [{"a": 1}] * 4,
    "ragged vectors": [[1], [1, 2], [3], [4]],
    "a rounded integer": [1, 2, 3, 2**60 + 1],
    "merged decimals": [Decimal("0.1"), Decimal("0.100000000000000001")] * 2,
}


def on_dask(X):
    with dask.config.set({"scheduler": "synchronous", "dataframe.convert-string": False}):
        return novikoff.separability(dd.from_pandas(X, npartitions=2), Y)


CALLS = {
    "separability": lambda X: novikoff.separability(X, Y),
    "fewest_removals": lambda X: novikoff.fewest_removals(X, Y),
    "detect_separation": lambda X: novikoff.detect_separation(X, Y),
    "Dask": on_dask,
}


@pytest.mark.parametrize(
    ("call", "column"),
    [
        (call, column)
        for call in CALLS
        for column in BAD_COLUMNS
        if not (call == "detect_separation" and column.startswith("a missing"))  # it drops those
    ],
)
def test_bad_columns(call, column):
    with pytest.raises(ValueError, match="'x'") as caught:
        CALLS[call](pd.DataFrame({"x": BAD_COLUMNS[column]}))
    assert not FLAG.search(str(caught.value))


@pytest.mark.parametrize(
    "call",
    [
        lambda: novikoff.separability(pd.DataFrame(index=range(4)), Y),
        lambda: novikoff.separability(pd.DataFrame([[1, 2]] * 4, columns=["x", "x"]), Y),
        lambda: novikoff.separability([[1], [2], [3]], ["a", "b", "c"]),
        lambda: novikoff.detect_separation([[1], [2], [3]], ["a", "b", "c"], weights=[1, -1, 1]),
        lambda: novikoff.detect_separation(formula="y ~ z", data=pd.DataFrame({"x": Y, "y": Y})),
        lambda: novikoff.separability(
            pd.DataFrame({"x": [f"n{k}" for k in range(100_002)]}), [0, 1] * 50_001
        ),
    ],
    ids=["no columns", "one name twice", "three classes", "weights", "no such name", "many levels"],
)
def test_bad_tables(call):
    with pytest.raises(ValueError) as caught:
        call()
    assert not FLAG.search(str(caught.value))


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame.drop(columns="dose"),
        lambda frame: frame.assign(dose=float("nan")),
        lambda frame: frame.assign(dose="tall"),
        lambda frame: frame.assign(dose="1,500"),
        lambda frame: frame.assign(seen="01/02/2024"),
        lambda frame: frame.assign(seen=3),
    ],
    ids=["no column", "missing", "a word", "a comma", "which month", "no date"],
)
def test_a_model_from_the_command_line(change):
    model = novikoff.load(FIXTURES / "models-v2" / "table.nvk")
    frame = pd.DataFrame({"dose": [1], "zone": "EU", "gene": "BB", "seen": pd.Timestamp(0)})
    model.predict(frame)
    with pytest.raises(ValueError) as caught:
        model.predict(change(frame))
    assert not FLAG.search(str(caught.value))


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("cells", [["1", "2.5"], ["2020-01-05", "2020-03-07"]], ids=str)
def test_text_that_spells_values_warns(call, cells):
    with pytest.warns(UserWarning, match="coded as levels") as caught:
        CALLS[call](pd.DataFrame({"x": cells * 2}))
    assert not any(FLAG.search(str(warning.message)) for warning in caught)


@pytest.mark.parametrize("call", CALLS)
def test_a_summary_of_odd_levels(call):
    result = CALLS[call](pd.DataFrame({"x": ["NA", "p", "P", "p."]}))
    assert not FLAG.search(str(result))
