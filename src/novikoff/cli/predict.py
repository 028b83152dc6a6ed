"""novikoff predict"""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from novikoff.cli import console
from novikoff.cli.options import READING, Data, FileFlags, Json, ScaleFlags, as_flags, option
from novikoff.cli.watching import each_watched

if TYPE_CHECKING:
    from novikoff.models.predicting import Batch, Totals


def _csv_pieces(batches: Iterable["Batch"], for_spreadsheet: bool) -> Iterator[str]:
    from novikoff.reading.export import csv_text

    for k, batch in enumerate(batches):
        with console.progress("Writing"):
            piece = csv_text([batch.header, *batch.rows] if k == 0 else batch.rows, for_spreadsheet)
        yield piece


def _print_json(batches: list["Batch"], accuracy: float | None) -> None:
    document: dict[str, object] = {}
    with console.progress("Writing"):
        for j, name in enumerate(batches[0].header):
            cells = [row[j] for batch in batches for row in batch.rows]
            document[name] = [console.json_cell(cell) for cell in cells]
    if accuracy is not None:
        document.setdefault("accuracy", accuracy)
    console.print_json(document)


def _tell(totals: "Totals") -> None:
    from novikoff.models.wording import prediction_notes
    from novikoff.reading.wording import reading_lines

    n_predicted = totals.n_rows - totals.reading.n_missing
    for line in reading_lines(n_predicted, totals.schema, totals.reading):
        console.note(line)
    for line in prediction_notes(totals, as_flags(dict(totals.remembered), quote=True)):
        console.note(line)


def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="From fit, or novikoff.save.")],
    data: Data,
    reading: FileFlags,
    scale: ScaleFlags,
    output: Annotated[
        Path | None, option("Write the CSV here, not to stdout.", metavar="F")
    ] = None,
    scores: Annotated[bool, option("Add the scores.", "--scores")] = False,
    keep_columns: Annotated[
        bool, option("Carry the input's columns along.", "--keep-columns")
    ] = False,
    first_index: Annotated[
        int | None,
        option(
            "What LIBSVM data calls the first column.", panel=READING, metavar="0|1", min=0, max=1
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Write a CSV with a prediction for each row of a file, and score it if it has labels."""
    from novikoff.cli import loading
    from novikoff.core.atomic import atomic_write, is_on_disk
    from novikoff.models.predicting import Counted, Predictor

    loading.check_outputs([data, model, reading.labels], output)
    with console.progress("Loading the model"):
        predictor = Predictor.load(model, with_scores=scores, keeps_columns=keep_columns)
    options = replace(loading.file_options(reading), first_index=first_index)
    plan = loading.plan_for(scale)
    counted = Counted(each_watched("Predicting", predictor.batches(data, options, plan)))
    batches: Iterable[Batch] = counted
    if as_json:
        batches = list(batches)
        names_labels = reading.target or reading.labels
        _print_json(batches, counted.totals.labels.accuracy if names_labels else None)
    if output:
        with atomic_write(output) as file:
            file.writelines(piece.encode() for piece in _csv_pieces(batches, is_on_disk(file)))
    elif not as_json:
        for piece in _csv_pieces(batches, is_on_disk(sys.stdout)):
            if sys.stdout.isatty():
                console.say(piece.removesuffix("\n"))
            else:
                console.write_utf8(piece)
            if console.reader_left.is_set():
                return
    _tell(counted.totals)
