"""The work of `predict`: a model file and a table in, rows of output out."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from novikoff.cli.console import note
from novikoff.cli.scale import Plan
from novikoff.estimators.files import load
from novikoff.estimators.table_model import TableModel
from novikoff.tables.coding import dropped_rows
from novikoff.tables.files import DataFile, describe_table
from novikoff.tables.schema import Column, ReadOptions, Schema, Table


class Predictor:
    def __init__(self, path: Path, with_scores: bool) -> None:
        model = load(path)
        if isinstance(model, TableModel):
            self.labels = [model._schema.classes[code] for code in model.estimator.classes_]
        else:  # saved from Python, so it knows at most the names of its columns
            self.labels = [str(label) for label in model.classes_.tolist()]
            columns = tuple(Column(str(name)) for name in vars(model).pop("feature_names_in_", ()))
            schema = Schema(
                model.n_features_in_, tuple(self.labels), columns or None, first_index=1
            )
            model = TableModel(model, schema, None)
        self.model = model
        names = ["score"] if len(self.labels) <= 2 else [f"score_{label}" for label in self.labels]
        self.header = ["prediction", *names * with_scores]

    def _rows(self, table: Table) -> list[list[Any]]:
        """One for each row of the input, with empty cells where it was left out."""
        rows: list[list[Any]] = [[None] * len(self.header)] * (len(table.codes) + table.n_dropped)
        if not len(table.codes):
            return rows
        X, width = table.X, self.model._schema.n_features
        if not isinstance(X, np.ndarray) and X.shape[1] > width:
            note(f"Columns past the model's {width:,} are new, and count as zero.")
            X = X[:, :width]
        scores = self.model.decision_function(X).reshape(X.shape[0], -1)
        chosen = scores.argmax(axis=1) if scores.shape[1] > 1 else -(scores[:, 0] > 0).astype(int)
        shown = scores[:, : len(self.header) - 1].tolist()
        for k, (code, values) in enumerate(zip(chosen.tolist(), shown)):
            rows[table.position(k)] = [self.labels[code], *values]
        return rows

    def _of_shard(self, shard: Any) -> list[tuple[list[list[Any]], tuple[str, ...], int]]:
        return [(self._rows(table), table.notes, table.n_dropped) for table in shard.tables()]

    def batches(self, data: str, options: ReadOptions, plan: Plan) -> Iterator[list[list[Any]]]:
        if options.target:
            options = replace(options, target=None, ignore=(*options.ignore, options.target))
        if not plan.streams(data, options):
            table = DataFile(data, options, self.model._schema).table(False, allow_unseen=True)
            yield self._rows(table)
            notes = [describe_table(len(table.codes), table.schema, table.left_out), *table.notes]
        else:
            stream, notes, n_dropped = plan.open(data, options, self.model._schema, True), [], 0
            jobs = [self._of_shard] * len(stream.shards)
            for rows, more, dropped in chain.from_iterable(
                plan.runner.run(jobs, stream.shards, True)
            ):
                notes, n_dropped = list(dict.fromkeys([*notes, *more]))[:20], n_dropped + dropped
                yield rows
            left_out = stream.left_out + dropped_rows(n_dropped)
            notes.insert(
                0, describe_table(sum(stream.sizes) - n_dropped, stream.coder.schema, left_out)
            )
        for line in notes:
            note(line)
