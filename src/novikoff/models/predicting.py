"""The work of `predict`: a model and a file in, and a row of output for each row of input."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from novikoff._base.types import Array
from novikoff.estimators.files import load
from novikoff.estimators.table_model import TableModel
from novikoff.formats.options import Choice, ReadOptions
from novikoff.formats.sheet import Sheet, match_name
from novikoff.rows.block import is_dense
from novikoff.rows.plan import Plan
from novikoff.rows.streams import CodedShard
from novikoff.tables.export import beside, own_cells
from novikoff.tables.files import DataFile, code_file_sheet
from novikoff.tables.levels import MISSING, UNSEEN, code_levels
from novikoff.tables.notes import Reading
from novikoff.tables.schema import Column, Schema, Table

LAYOUT_CHOICES = ("separator", "decimal", "header", "encoding", "sheet")


@dataclass(frozen=True)
class Batch:
    """The output for some rows. One that could not be predicted has empty cells."""

    header: list[str]
    rows: list[list[object]]
    schema: Schema
    reading: Reading
    n_labelled: int = 0  # among the rows that were predicted
    n_right: int = 0
    n_unknown: int = 0  # rows whose label is none of the model's
    has_new_columns: bool = False  # past the model's last, in sparse data
    remembered: tuple[tuple[str, Choice], ...] = ()  # the model's choices of reading that were used


def load_table_model(path: Path) -> tuple[TableModel, list[str]]:
    """The model, and how each class that it predicts is spelled."""
    model = load(path)
    if isinstance(model, TableModel):
        return model, [model._schema.classes[code] for code in model.estimator.classes_]
    # Saved from Python, so it knows at most the names of its columns.
    labels = [str(label) for label in model.classes_.tolist()]
    columns = tuple(Column(str(name)) for name in vars(model).pop("feature_names_in_", ()))
    schema = Schema(model.n_features_in_, tuple(labels), columns or None, first_index=1)
    return TableModel(model, schema, None), labels


def _ways_to_read(given: ReadOptions, schema: Schema) -> list[ReadOptions]:
    """As `fit` read its file; and then, for a file that is laid out otherwise, afresh."""
    meaning = {name: value for name, value in schema.read.items() if name not in LAYOUT_CHOICES}
    as_in_fit = given.with_defaults(schema.read, schema.version)
    if schema.version == 1:  # which was always read afresh
        ways = [given.with_defaults({}, 1), as_in_fit]
    else:
        ways = [as_in_fit, given.with_defaults(meaning, schema.version)]
    return list(dict.fromkeys(ways))


@dataclass(frozen=True)
class Predictor:
    model: TableModel
    labels: list[str]
    with_scores: bool
    keeps_columns: bool

    @property
    def schema(self) -> Schema:
        return self.model._schema

    def _header(self) -> list[str]:
        if not self.with_scores:
            return ["prediction"]
        if len(self.labels) <= 2:
            return ["prediction", "score"]
        return ["prediction", *(f"score_{label}" for label in self.labels)]

    def _choose(self, table: Table) -> tuple[Array, Array]:
        """Each row's class, as a place in `labels`, and its scores."""
        if not len(table.codes):
            return np.empty(0, dtype=np.intp), np.empty((0, 1))
        X = table.X if is_dense(table.X) else table.X[:, : self.schema.n_features]
        scores = self.model.decision_function(X).reshape(X.shape[0], -1)
        if scores.shape[1] > 1:
            return scores.argmax(axis=1), scores
        return np.where(scores[:, 0] > 0, len(self.labels) - 1, 0), scores

    def _label_column(self, sheet: Sheet, options: ReadOptions) -> str | None:
        wanted = options.target or (sheet.default_target if options.labels else None)
        features = {column.name for column in self.schema.columns or ()}
        for name in (wanted, self.schema.target, sheet.default_target):
            found = match_name(name, sheet.frame.columns) if name else None
            if found and found not in features and found not in sheet.unreadable:
                return found
        return None

    def _batch(self, sheet: Sheet, table: Table, options: ReadOptions) -> Batch:
        header, (chosen, scores) = self._header(), self._choose(table)
        positions = np.arange(len(sheet)) if table.positions is None else table.positions
        rows: list[list[object]] = [[None] * len(header)] * len(sheet)
        shown = scores[:, : len(header) - 1].tolist()
        for position, code, values in zip(positions.tolist(), chosen.tolist(), shown):
            rows[position] = [self.labels[code], *values]
        if self.keeps_columns:
            cells = own_cells(sheet)
            header = beside(header, cells.columns)
            rows = [[*ours, *theirs] for ours, theirs in zip(rows, cells.iter_rows())]
        is_wider = not is_dense(table.X) and table.X.shape[1] > self.schema.n_features
        batch = Batch(header, rows, table.schema, table.reading, has_new_columns=is_wider)
        target = self._label_column(sheet, options)
        if target is None:
            return batch
        truth = code_levels(sheet, target, self.labels, options).codes[positions]
        n_labelled, n_right = int((truth != MISSING).sum()), int((truth == chosen).sum())
        n_unknown = int((truth == UNSEEN).sum())
        return replace(batch, n_labelled=n_labelled, n_right=n_right, n_unknown=n_unknown)

    def _of_file(self, file: DataFile, options: ReadOptions) -> Iterator[Batch]:
        sheet = file.sheet(options, self.schema)
        coding = options
        if sheet.matrix is None and (target := self._label_column(sheet, options)):
            coding = replace(options, ignore=(*options.ignore, target))
        table = code_file_sheet(sheet, coding, self.schema, labelled=False, predicting=True)
        yield self._batch(sheet, table, options)

    def _of_shard(self, shard: CodedShard) -> list[Batch]:
        coder = shard.coder
        return [self._batch(sheet, coder.code(sheet), coder.options) for sheet in shard.sheets()]

    def _of_stream(self, data: str, options: ReadOptions, plan: Plan) -> Iterator[Batch]:
        stream = plan.open(data, options, self.schema, predicting=True)
        jobs, header = [self._of_shard] * len(stream.shards), None
        for batches in plan.runner.run(jobs, stream.shards, bulky=True):
            for batch in batches:
                header = header or batch.header
                rows = batch.rows
                if batch.header != header:  # parts may order their columns differently
                    order = [batch.header.index(name) for name in header]
                    rows = [[row[j] for j in order] for row in rows]
                reading = replace(batch.reading, parts=stream.reading.parts)
                yield replace(batch, header=header, rows=rows, reading=reading)

    def batches(self, data: str, given: ReadOptions, plan: Plan) -> Iterator[Batch]:
        """In the order of the input."""
        given = replace(given, keep_empty_rows=True, keep_text=self.keeps_columns)
        if given.target and not given.labels:
            given = replace(given, ignore=(*given.ignore, given.target))
        file, failures = None, []
        for options in _ways_to_read(given, self.schema):
            try:
                if plan.streams(data, options):
                    batches = self._of_stream(data, options, plan)
                else:
                    file = file or DataFile(data, options)
                    batches = self._of_file(file, options)
                first = next(batches)
            except ValueError as error:
                failures.append(error)
                continue
            remembered = options.choices().items()
            made_in_fit = tuple(item for item in remembered if item[0] not in given.choices())
            yield replace(first, remembered=made_in_fit)
            yield from batches
            return
        raise failures[0]
