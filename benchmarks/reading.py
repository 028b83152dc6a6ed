"""The reader, with all its checks and the matrix built, against a bare polars.read_csv."""

import tempfile

import numpy as np
import polars as pl
from harness import heading, planted, race, report

from novikoff.reading.files import DataFile
from novikoff.reading.formats.options import ReadOptions


def main():
    heading("Reading")
    X, y = planted(1_000_000, 50)
    for work, values in (("full precision", X), ("four decimals", X.round(4))):
        with tempfile.TemporaryDirectory() as folder:
            path = f"{folder}/data.csv"
            pl.DataFrame(values).with_columns(y=y).write_csv(path)
            contenders = {
                "novikoff": lambda p=path: DataFile(p, ReadOptions(target="y")).table().X,
                "`polars.read_csv`": lambda p=path: pl.read_csv(p),
            }
            times = race(contenders, lambda _, read, v=values: np.array_equal(read[:, 7], v[:, 7]))
            report(f"CSV, 1,000,000 × 50, {work}", times, 1 / 1.5)


if __name__ == "__main__":
    main()
