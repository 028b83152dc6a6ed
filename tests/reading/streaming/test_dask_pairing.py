import itertools

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import novikoff as nv
from novikoff.reading.streaming.dask_join import paired_partitions

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ROWS = 240
_rng = np.random.default_rng(0)
TABLE = pd.DataFrame({"x": _rng.permutation(ROWS) - 119.5, "k": _rng.integers(0, 30, ROWS)})
TABLE = TABLE.assign(y=TABLE.x > 0, id=_rng.permutation(ROWS))
LOOKUP = pd.DataFrame({"k": range(30), "z": range(30)})
_seeds = itertools.count()


def lazy(table=TABLE):
    return dd.from_pandas(table, npartitions=4)


def reordered(part):
    """In another order on each call."""
    return part.sample(frac=1, random_state=next(_seeds))


def quarter(k, columns=None):
    return reordered(TABLE.iloc[k::4])[columns or list(TABLE)]


def merged():
    return lazy().merge(dd.from_pandas(LOOKUP, npartitions=3), on="k", broadcast=False)


def reworked():
    frame = merged()
    return frame[frame.z > 3].assign(w=1).repartition(npartitions=2)


FRAMES = {
    "merge": merged,
    "merge, filter, assign, repartition": reworked,
    "merge with a small table": lambda: lazy().merge(LOOKUP, on="k"),
    "shuffle": lambda: lazy().shuffle("k"),
    "shuffle by tasks": lambda: lazy().shuffle("k", shuffle_method="tasks"),
    "set_index": lambda: lazy().set_index("k"),
    "sort_values": lambda: lazy().sort_values("k"),
    "drop_duplicates": lambda: lazy().drop_duplicates("k"),
    "groupby": lambda: lazy().groupby("id").max(split_out=3),
    "map_partitions": lambda: lazy().map_partitions(reordered),
    "shuffle, map_partitions": lambda: lazy().shuffle("k").map_partitions(reordered),
    "map_partitions, shuffle": lambda: lazy().map_partitions(reordered).shuffle("k"),
    "from_map": lambda: dd.from_map(lambda k: quarter(k), range(4)),
    "from_delayed": lambda: dd.from_delayed([dask.delayed(quarter)(k) for k in range(4)]),
}
FORMS = {
    "columns": lambda df: (df[["x"]], df.y),
    "derived": lambda df: (df.drop(columns=[c for c in df.columns if c != "x"]), df.x > 0),
    "arrays": lambda df: (df[["x"]].to_dask_array(lengths=True), df.y.values),
    "frame and array": lambda df: (df[["x"]], df.y.values),
}


@pytest.fixture(scope="module")
def cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster:
        yield cluster


@pytest.fixture(params=["threads", "synchronous", "distributed"])
def scheduler(request, threads):
    if request.param == "distributed":
        cluster = request.getfixturevalue("cluster")
        with Client(cluster), dask.config.set({"dataframe.shuffle.method": "p2p"}):
            yield
    else:
        with dask.config.set(scheduler=request.param):
            yield


@pytest.fixture(autouse=True)
def threads():
    """Whatever client another module has left active."""
    with dask.config.set({"scheduler": "threads", "dataframe.shuffle.method": None}):
        yield


def assert_separated_at_zero(X, y):
    result = nv.separability(X, y)
    assert result.separable
    assert result.hyperplane.coef[0] > 0


@pytest.mark.parametrize("frame", FRAMES)
def test_rows_keep_their_labels(frame):
    assert_separated_at_zero(*FORMS["columns"](FRAMES[frame]()))


@pytest.mark.parametrize("frame", ["merge, filter, assign, repartition", "groupby", "from_delayed"])
def test_labels_that_are_derived(frame):
    assert_separated_at_zero(*FORMS["derived"](FRAMES[frame]()))


@pytest.mark.parametrize("form", ["arrays", "frame and array"])
def test_arrays_that_share_a_function(form):
    assert_separated_at_zero(*FORMS[form](FRAMES["from_delayed"]()))


@pytest.mark.parametrize("form", ["arrays", "frame and array"])
@pytest.mark.parametrize("frame", ["merge, filter, assign, repartition", "groupby"])
def test_arrays_of_a_shuffled_frame_need_it_persisted(frame, form):
    with pytest.raises(ValueError, match=r"X is shuffled.*df.persist\(\)"):
        nv.separability(*FORMS[form](FRAMES[frame]()))
    assert_separated_at_zero(*FORMS[form](FRAMES[frame]().persist()))


@pytest.mark.parametrize("frame", ["merge", "from_map"])
def test_on_each_scheduler(scheduler, frame):
    frame = FRAMES[frame]()
    assert_separated_at_zero(*FORMS["columns"](frame))
    with pytest.raises(ValueError, match="cannot be paired"):
        nv.separability(*FORMS["arrays"](frame))
    assert_separated_at_zero(*FORMS["arrays"](frame.persist()))


def test_bounds_training_and_certificates(scheduler):
    frame = merged()
    X, y = frame[["x"]], frame.y
    expected = nv.mistake_bound(TABLE[["x"]], TABLE.y)
    assert nv.mistake_bound(X, y).margin == pytest.approx(expected.margin)
    assert nv.Perceptron().fit(X, y).score(TABLE[["x"]], TABLE.y) == 1
    nv.verify(nv.separability(X, y).certificate, X, y)

    overlap = nv.separability(X, frame.z > 10)
    assert not overlap.separable
    nv.verify(overlap.certificate, X, frame.z > 10)


def test_a_reader_that_is_told_its_columns():
    frame = dd.from_map(quarter, range(4))
    assert_separated_at_zero(frame[["x"]], frame.y)


def test_blocks_of_an_array_in_random_order():
    def permuted(block):
        return np.random.default_rng(next(_seeds)).permutation(block)

    rows = da.from_array(TABLE[["x"]].to_numpy(), chunks=60).map_blocks(permuted, dtype=float)
    assert_separated_at_zero(rows * 2, (rows > 0)[:, 0])


def test_partitions_of_two_rows():
    for _ in range(5):
        frame = dd.from_pandas(TABLE.nsmallest(122, "x").tail(4), 2).map_partitions(reordered)
        assert_separated_at_zero(frame[["x"]], frame.y)


@pytest.mark.parametrize("frame", ["shuffle", "map_partitions"])
def test_a_repeatable_function_of_x_alone(scheduler, frame):
    frame = FRAMES[frame]()
    assert_separated_at_zero(frame.map_partitions(lambda part: part[["x"]] * 2), frame.y)


def test_a_distinct_index_pairs_different_frames():
    X = lazy().set_index("id")[["x"]]
    assert_separated_at_zero(X, lazy(TABLE.sort_values("x", ignore_index=True)).set_index("id").y)
    assert_separated_at_zero(X, TABLE.sort_values("id").y)


@pytest.mark.parametrize(
    ("frame", "cause"),
    [("merge", "is shuffled"), ("set_index", "is shuffled"), ("from_map", "comes from a function")],
)
def test_labels_from_elsewhere_are_refused(scheduler, frame, cause):
    frame = FRAMES[frame]()
    with pytest.raises(ValueError, match=f"X {cause}.*y is in memory. Keep the labels"):
        nv.separability(frame[["x"]], TABLE.y)
    with pytest.raises(ValueError, match=f"X {cause}.*y does not come from the same"):
        nv.Perceptron().fit(frame[["x"]], lazy().y)
    with pytest.raises(ValueError, match=f"y {cause}.*X does not come from the same"):
        nv.mistake_bound(lazy()[["x"]], frame.y)


def test_different_shuffles_are_refused(scheduler):
    X = lazy().shuffle("k")[["x"]]
    y = lazy(TABLE.sort_values("x", ignore_index=True)).shuffle("k").y
    for pair in ((X, y), (X.values, y.values)):
        with pytest.raises(ValueError, match="X is shuffled"):
            nv.separability(*pair)


def test_shuffled_labels_for_rows_in_memory_are_refused():
    with pytest.raises(ValueError, match=r"y is shuffled.*X is in memory"):
        nv.separability(TABLE[["x"]], merged().y)
    assert_separated_at_zero(TABLE[["x"]], lazy().y)


def test_merges_of_parquet_files_that_are_cut_by_the_columns_read(tmp_path):
    dd.from_pandas(TABLE.assign(a=1.0, b=2.0, c=3.0), npartitions=12).to_parquet(tmp_path)
    rows, columns = dd.read_parquet(tmp_path), ["x", "a", "b", "c"]
    left = rows.merge(LOOKUP, on="k")
    right = dd.from_pandas(LOOKUP, npartitions=1).merge(rows, on="k")
    broadcast = rows.merge(dd.from_pandas(LOOKUP, npartitions=2), on="k", broadcast=True)
    for frame in (left, right, broadcast):
        assert_separated_at_zero(frame[columns], frame.y)
        with pytest.raises(ValueError, match="X comes from a merge"):
            nv.separability(frame[columns].values, frame.y.values)


def test_reordering_x_alone_is_refused():
    frame = merged()
    with pytest.raises(ValueError, match="X comes from a function"):
        nv.separability(frame[["x"]].map_partitions(reordered), frame.y)


def test_rows_that_change_late_give_no_verdict():
    calls = itertools.count()

    def read(k):
        return TABLE if next(calls) < 3 else reordered(TABLE)

    frame = dd.from_map(read, [0], meta=TABLE[:0])
    with pytest.raises(ValueError, match="when Dask computed it again"):
        nv.separability(frame[["x"]], frame.y)


def test_a_repeatable_function_stays_lazy_and_keeps_its_positions():
    calls = []

    def counted(part):
        calls.append(len(part))
        return part

    frame = lazy().map_partitions(counted, meta=TABLE[:0])
    X_parts, y_parts = paired_partitions(frame[["x"]], frame.y)
    calls.clear()
    dask.compute(*X_parts, *y_parts)
    assert calls == [60] * 4
    for y in (frame.y, lazy().y, TABLE.y):
        nv.verify(nv.separability(frame[["x"]], y).certificate, TABLE[["x"]], TABLE.y)


def test_plain_input_stays_lazy(tmp_path, monkeypatch):
    def never(*args, **kwargs):
        raise AssertionError("persisted")

    TABLE.to_csv(tmp_path / "rows.csv", index=False)
    lazy().to_parquet(tmp_path / "rows")
    pairs = []
    for frame in (
        lazy(),
        lazy().persist(),
        dd.read_csv(tmp_path / "rows.csv"),
        dd.read_parquet(tmp_path / "rows"),
    ):
        frame = frame[frame.k > 2].assign(w=np.exp(frame.x) - frame.x.mean())
        frame = frame.astype({"k": float}).fillna(0).repartition(npartitions=2)
        pairs += [(frame[["x", "w"]], frame.y), (frame[["x"]].values, frame.y.values)]
    rows = da.random.default_rng(0).normal(size=(40, 4), chunks=(10, 2))
    pairs.append(((rows - rows.mean(axis=0)) / rows.std(axis=0), rows @ np.ones(4) > 0))
    monkeypatch.setattr(dask, "persist", never)
    for X, y in pairs:
        X_parts, y_parts = dask.compute(*paired_partitions(X, y))
        np.testing.assert_array_equal(np.concatenate(X_parts), X.compute())
        np.testing.assert_array_equal(np.concatenate(y_parts), y.compute())


def test_parquet_files_that_are_cut_by_the_columns_read(tmp_path):
    dd.from_pandas(TABLE.assign(a=1.0, b=2.0, c=3.0), npartitions=12).to_parquet(tmp_path)
    rows, columns = dd.read_parquet(tmp_path), ["x", "a", "b", "c"]
    for frame in (rows, rows[rows.k > 2], rows.assign(a=rows.b - rows.b.mean()).fillna(0)):
        assert_separated_at_zero(frame[columns], frame.y)
        assert_separated_at_zero(frame.drop(columns=["y", "k", "id"]), frame.x > 0)
        assert_separated_at_zero(frame[columns].values, frame.y.values)
