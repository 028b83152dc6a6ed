"""Streams and Dask. Needs 5 GB of temporary disk, and Linux for the memory figure."""

import json
import logging
import pickle
import subprocess
import sys
import tempfile
import time
import tracemalloc
from unittest.mock import patch

import dask
import dask.array as da
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from distributed import Client, LocalCluster, wait
from harness import heading, race, report
from sklearn import linear_model

import novikoff
from novikoff.core.rows.source import Source
from novikoff.reading.streaming.dask_runner import OnDask

NORMAL = np.random.default_rng(0).standard_normal(50)
# The command line, with its passes over the shards counted and its peak memory printed.
COUNTED = """
import atexit, re, sys
from novikoff import cli
from novikoff.reading.streaming.runner import Here
passes, run = [], Here.run
Here.run = lambda *arguments, **options: passes.append(1) or run(*arguments, **options)
peak = lambda: re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
atexit.register(lambda: print(len(passes), peak(), file=sys.stderr))
cli.main()
"""


def write_parquet(path, millions):
    """In row groups of a million, pyarrow's default."""
    rng, writer = np.random.default_rng(1), None
    for _ in range(millions):
        columns = rng.standard_normal((50, 1_000_000))
        clean = NORMAL @ columns > 0.5
        labels = {"clean": clean, "noisy": clean ^ (rng.random(len(clean)) < 1e-5)}
        table = pa.table({**{f"x{j}": column for j, column in enumerate(columns)}, **labels})
        writer = writer or pq.ParquetWriter(path, table.schema, use_dictionary=False)
        writer.write_table(table)
    writer.close()


def check(path, target):
    ignored = "noisy" if target == "clean" else "clean"
    options = "--target", target, "--ignore", ignored, "--memory", "800MB", "--json"
    start = time.perf_counter()
    command = [
        sys.executable,
        "-c",
        COUNTED,
        "check",
        path,
        *options,
        "--certificate",
        f"{path}.json",
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    if json.loads(done.stdout)["tasks"][0]["separable"] != (target == "clean"):
        raise SystemExit("novikoff gave a wrong answer")
    passes, kilobytes = map(int, done.stderr.split()[-2:])
    return time.perf_counter() - start, passes, kilobytes * 1024 / 1e6


def streams():
    with tempfile.TemporaryDirectory() as folder:
        write_parquet(small := f"{folder}/1.parquet", 1)
        write_parquet(large := f"{folder}/10.parquet", 10)
        check(small, "clean")
        for target, kind in (("clean", "separable"), ("noisy", "1 label in 100,000 flipped")):
            tenth, (seconds, passes, megabytes) = check(small, target)[0], check(large, target)
            print(
                f"| `check --memory 800MB`, 10,000,000 × 50 in Parquet, {kind} | {seconds:.0f} s, "
                f"{passes} passes, {megabytes:.0f} MB | {seconds / tenth:.1f}× the time of a tenth "
                "of the rows | 10 passes, 1 GB, 12× |",
                flush=True,
            )


def in_workers(client, n_rows=4_000_000):
    X = da.random.default_rng(0).standard_normal((n_rows, 50), chunks=(n_rows // 16, 50))
    X = client.persist(X)
    y = client.persist((X @ NORMAL > 0.5).astype(np.int8))
    wait([X, y])
    client.rebalance()
    return X, y


def traffic(X, y, working_set_cells):
    """The rounds of one `separability`, the most bytes that one returns, and the driver's peak."""
    sizes, run = [], OnDask.run

    def measured(*arguments, **options):
        results = list(run(*arguments, **options))
        sizes.append(len(pickle.dumps(results)))
        return results

    with (
        patch.object(OnDask, "run", measured),
        patch.object(Source, "working_set_cells", working_set_cells),
    ):
        tracemalloc.start()
        if not novikoff.separability(X, y).separable:
            raise SystemExit("novikoff gave a wrong answer")
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    return f"{len(sizes)} rounds, at most {max(sizes) / 1e6:.1f} MB each; peak {peak / 1e6:.0f} MB"


def cluster(workers):
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    return LocalCluster(n_workers=workers, silence_logs=logging.ERROR, **options)


def on(client, job):
    def run():
        with client.as_current(), dask.config.set(scheduler=client):
            return job()

    return run


def dask_clusters():
    with cluster(1) as one, cluster(2) as two, Client(one) as alone, Client(two) as pair:
        data = {}
        for client in (alone, pair):
            data[client] = on(client, lambda c=client: in_workers(c))()
        model = novikoff.Perceptron(tol=None, max_iter=10, shuffle=False)
        jobs = {
            "`separability`": lambda X, y: novikoff.separability(X, y).separable,
            "10 epochs": lambda X, y: model.fit(X, y).coef_[0] @ NORMAL > 0,
        }
        for work, job in jobs.items():
            contenders = {
                name: on(client, lambda c=client, j=job: j(*data[c]))
                for name, client in (("novikoff", pair), ("one worker", alone))
            }
            report(
                f"{work}, 4,000,000 × 50 in two workers",
                race(contenders, lambda _, ok: ok, 5, 9),
                1.5,
            )
        # The small working set stands to this data as the largest does to 10⁹ × 100.
        for size, cells in (
            ("its own working set", Source.working_set_cells),
            ("3,700 rows", 3700 * 51),
        ):
            figures = on(pair, lambda c=cells: traffic(*data[pair], c))()
            print(f"| `separability` there with {size}, on the driver | {figures} | | |")
        contenders = {
            "novikoff": on(pair, lambda: model.fit(*data[pair]).coef_[0]),
            "dask-ml's `Incremental`": on(pair, lambda: incremental(*data[pair], model.max_iter)),
        }
        report("10 epochs there", race(contenders, lambda _, w: w @ NORMAL > 0, 3, 9), 3)


def incremental(X, y, epochs):
    from dask_ml.wrappers import Incremental

    model = Incremental(linear_model.Perceptron(shuffle=False), shuffle_blocks=False)
    for _ in range(epochs):
        model.partial_fit(X, y, classes=[0, 1])
    return model.coef_[0]


def main():
    heading("Scale")
    streams()
    dask_clusters()


if __name__ == "__main__":
    main()
