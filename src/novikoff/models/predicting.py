"""The work of `predict`: a model and a file in, and a row of output for each row of input."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from novikoff.core.budget import report_progress
from novikoff.core.rows.block import is_dense
from novikoff.core.schema import Schema, Table
from novikoff.core.types import Array
from novikoff.core.words import quoted
from novikoff.models.answers import Answers, Wanted
from novikoff.models.batches import Batch, Totals
from novikoff.models.explaining import Rows
from novikoff.models.new_files import as_list, ways_to_read
from novikoff.models.scorer import Scorer
from novikoff.models.table_model import TableModel
from novikoff.models.tally import Tally
from novikoff.reading.coding.levels import code_levels
from novikoff.reading.coding.texts import in_parts
from novikoff.reading.export import beside, own_cells
from novikoff.reading.files import DataFile, code_file_sheet
from novikoff.reading.formats.folders import find_parts
from novikoff.reading.formats.input_file import InputFile
from novikoff.reading.formats.options import ReadOptions
from novikoff.reading.formats.sheet import Sheet, match_name
from novikoff.reading.streaming.plan import Plan
from novikoff.reading.streaming.shards import can_stream
from novikoff.reading.streaming.streams import CodedShard

TEXT_BYTES = 2**22  # that are coded at a time
MOST_TEXT_BYTES = 2**25  # of a file that is read whole, if it can be read in blocks


def _spread(column: Array, positions: Array, n_rows: int) -> Array:
    """With a masked cell for each row that was left out."""
    spread: Array = np.ma.masked_all(n_rows, dtype=column.dtype)
    spread[positions] = column
    return spread


@dataclass(frozen=True)
class Predictor:
    scorer: Scorer
    wanted: Wanted
    keeps_columns: bool

    @classmethod
    def load(cls, path: Path, wanted: Wanted, keeps_columns: bool) -> "Predictor":
        scorer = Scorer.load(path)
        wanted.check(scorer)
        return cls(scorer, wanted, keeps_columns)

    @property
    def schema(self) -> Schema:
        return self.scorer.schema

    @property
    def _first_index(self) -> int | None:
        """Of its LIBSVM file, if it was fitted on one."""
        is_from_file = isinstance(self.scorer.model, TableModel)
        return self.schema.first_index if is_from_file and not self.schema.columns else None

    @property
    def _has_text(self) -> bool:
        return any(column.kind == "text" for column in self.schema.columns or ())

    def _is_much_text(self, data: str, options: ReadOptions) -> bool:
        path = Path(data)
        is_large = path.is_file() and path.stat().st_size > MOST_TEXT_BYTES
        is_alone = self._has_text and not options.labels
        return is_large and is_alone and can_stream(InputFile(data), options)

    def _label_column(self, sheet: Sheet, options: ReadOptions) -> str | None:
        wanted = options.target or (sheet.default_target if options.labels else None)
        features = {column.name for column in self.schema.columns or ()}
        for name in (wanted, self.schema.target, sheet.default_target):
            found = match_name(name, sheet.frame.columns) if name else None
            if found and found not in features and found not in sheet.unreadable:
                return found
        return None

    def _check_coding(self, used: Schema) -> None:
        """Levels or units that the new file settled would make each row depend on the others."""
        for column in () if self.schema.columns else used.columns or ():
            if column.kind != "number":
                raise ValueError(
                    f"Column {quoted(column.name)} is not numbers, and the model has no coding "
                    "for it; leave it out with --ignore, or name it with --target."
                )

    def _batch(self, sheet: Sheet, table: Table, options: ReadOptions) -> Batch:
        self._check_coding(table.schema)
        positions = np.arange(len(sheet)) if table.positions is None else table.positions
        answers = Answers(self.scorer, Rows(sheet, options, positions, table.X))
        ours = answers.columns(self.wanted)
        header = list(ours)
        columns: list[Array | pl.Series]
        columns = [_spread(column, positions, len(sheet)) for column in ours.values()]
        if self.keeps_columns:
            cells = own_cells(sheet)
            header, columns = beside(header, cells.columns), [*columns, *cells.get_columns()]
        is_wider = not is_dense(table.X) and table.X.shape[1] > self.schema.n_features
        tally = None
        if (target := self._label_column(sheet, options)) is not None:
            names = self.scorer.class_names
            truth = code_levels(sheet, target, list(self.scorer.labels), options).codes[positions]
            tally = Tally.of(names, truth, answers.predicted, answers.log_probabilities)
        totals = Totals(len(sheet), table.schema, table.reading, tally, has_new_columns=is_wider)
        return Batch(header, columns, totals)

    def _of_file(self, file: DataFile, options: ReadOptions) -> Iterator[Batch]:
        report_progress("reading")
        sheet = file.sheet(options, self.schema)
        for_features = options
        if sheet.matrix is None and (target := self._label_column(sheet, options)):
            for_features = replace(options, ignore=(*options.ignore, target))
        report_progress(f"scoring {len(sheet):,} rows")
        for part in in_parts(sheet, TEXT_BYTES) if self._has_text else [sheet]:
            table = code_file_sheet(
                part, for_features, self.schema, labelled=False, predicting=True
            )
            yield self._batch(part, table, options)

    def _of_shard(self, shard: CodedShard) -> list[Batch]:
        coder = shard.coder
        return [self._batch(sheet, coder.code(sheet), coder.options) for sheet in shard.sheets()]

    def _of_stream(self, data: str, options: ReadOptions, plan: Plan) -> Iterator[Batch]:
        stream = plan.open(data, options, self.schema, predicting=True)
        jobs = [self._of_shard for _ in stream.shards]
        header = None
        for batches in plan.runner.run(jobs, stream.shards, bulky=True):
            for batch in batches:
                header = header or batch.header
                reading = replace(batch.totals.reading, parts=stream.reading.parts)
                yield replace(batch.in_order(header), totals=replace(batch.totals, reading=reading))

    def batches(self, data: str, given: ReadOptions, plan: Plan) -> Iterator[Batch]:
        """In the order of the input."""
        if self.schema.columns and (given.features or given.ignore):
            raise ValueError("The model names its own columns; leave out --features and --ignore.")
        given = replace(given, keep_empty_rows=True, keep_text=self.keeps_columns)
        if given.target and not given.labels:
            given = replace(given, ignore=(*given.ignore, given.target))
        if given.first_index is None:
            given = replace(given, first_index=self._first_index)
        file = None
        failures = []
        for options in ways_to_read(given, self.schema):
            try:
                if plan.streams(data, options) or self._is_much_text(data, options):
                    part = InputFile(find_parts(data).taken[0])
                    options = as_list(part, options, given, self.schema) or options
                    batches = self._of_stream(data, options, plan)
                else:
                    file = file or DataFile(data, options)
                    options = as_list(file.file, options, given, self.schema) or options
                    batches = self._of_file(file, options)
                first = next(batches)
            except ValueError as error:
                failures.append(error)
                continue
            remembered = tuple(
                (name, choice)
                for name, choice in options.choices().items()
                if name not in given.choices()
            )
            totals = replace(first.totals, remembered=remembered, is_list=bool(options.list_of))
            yield replace(first, totals=totals)
            yield from batches
            return
        raise failures[0]
