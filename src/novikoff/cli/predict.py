"""novikoff predict"""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from novikoff._base.words import count
from novikoff.cli import console
from novikoff.cli.options import Data, Json, ReadingFlags, ScaleFlags, as_flags, option

if TYPE_CHECKING:
    from novikoff.models.predicting import Batch

MOST_NOTES = 20


class Totals:
    """What the batches add up to, as they pass on their way out."""

    def __init__(self) -> None:
        self.sum: Batch | None = None
        self.n_rows = 0

    def counting(self, batches: Iterable["Batch"]) -> Iterator["Batch"]:
        for batch in batches:
            self.n_rows += len(batch.rows)
            self.sum = replace(batch, rows=[]) if self.sum is None else self._plus(self.sum, batch)
            yield batch

    @staticmethod
    def _plus(total: "Batch", batch: "Batch") -> "Batch":
        notes = tuple(dict.fromkeys(total.reading.notes + batch.reading.notes))[:MOST_NOTES]
        n_missing = total.reading.n_missing + batch.reading.n_missing
        return replace(
            total,
            reading=replace(total.reading, notes=notes, n_missing=n_missing),
            n_labelled=total.n_labelled + batch.n_labelled,
            n_right=total.n_right + batch.n_right,
            n_unknown=total.n_unknown + batch.n_unknown,
        )

    def tell(self) -> None:
        from novikoff.report.reading import reading_lines

        total = self.sum
        assert total is not None
        n_empty = total.reading.n_missing
        for line in reading_lines(self.n_rows - n_empty, total.schema, total.reading):
            console.note(line)
        if total.remembered:
            flags = " ".join(as_flags(dict(total.remembered), quote=True))
            console.note(f"Read as the model's own file was, with {flags}.")
        if total.has_new_columns:
            console.note("Columns past the model's last are new, and count as zero.")
        if n_empty:
            console.note(f"The output has an empty prediction for {count(n_empty, 'row')}.")
        if total.n_unknown:
            console.note(f"The model does not know the label of {count(total.n_unknown, 'row')}.")
        if total.n_labelled > total.n_unknown:
            share, labelled = total.n_right / total.n_labelled, count(total.n_labelled, "row")
            console.note(f"Accuracy: {share:.2%} ({total.n_right:,} of {labelled} with a label).")


def _csv_pieces(batches: Iterable["Batch"]) -> Iterator[str]:
    from novikoff.tables.export import csv_text

    for k, batch in enumerate(batches):
        yield csv_text([batch.header, *batch.rows] if k == 0 else batch.rows)


def _print_json(batches: list["Batch"], with_accuracy: bool) -> None:
    document: dict[str, object] = {}
    for j, name in enumerate(batches[0].header):
        cells = [row[j] for batch in batches for row in batch.rows]
        document[name] = list(map(console.json_cell, cells))
    n_labelled = sum(batch.n_labelled for batch in batches)
    if with_accuracy and n_labelled > sum(batch.n_unknown for batch in batches):
        document.setdefault("accuracy", sum(batch.n_right for batch in batches) / n_labelled)
    console.print_json(document)


def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="From fit, or novikoff.save.")],
    data: Data,
    reading: ReadingFlags,
    scale: ScaleFlags,
    output: Annotated[
        Path | None, option("Write the CSV here, not to stdout.", metavar="F")
    ] = None,
    scores: Annotated[bool, option("Add the scores.", "--scores")] = False,
    keep_columns: Annotated[
        bool, option("Carry the input's columns along.", "--keep-columns")
    ] = False,
    as_json: Json = False,
) -> None:
    """Write a CSV with a prediction for each row of a file, and score it if it has labels."""
    from novikoff._base.atomic import atomic_write
    from novikoff.cli import loading
    from novikoff.models.predicting import Predictor, load_table_model

    loading.check_outputs([data, model, reading.labels], output)
    predictor, totals = Predictor(*load_table_model(model), scores, keep_columns), Totals()
    options, plan = loading.read_options(reading), loading.plan_for(scale)
    batches: Iterable[Batch] = totals.counting(predictor.batches(data, options, plan))
    if as_json:
        batches = list(batches)
        _print_json(batches, with_accuracy=bool(reading.target or reading.labels))
    if output:
        with atomic_write(output) as file:
            file.writelines(piece.encode() for piece in _csv_pieces(batches))
    elif not as_json:
        for piece in _csv_pieces(batches):
            if sys.stdout.isatty():
                console.say(piece.removesuffix("\n"))
            else:
                sys.stdout.write(piece)
    totals.tell()
