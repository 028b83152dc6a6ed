"""novikoff predict"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from novikoff.cli import console
from novikoff.cli.options import Data, Json, Reading, Scale, option


def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="From fit, or novikoff.save.")],
    data: Data,
    reading: Reading,
    scale: Scale,
    output: Annotated[
        Path | None, option("Write the CSV here, not to stdout.", metavar="F")
    ] = None,
    scores: Annotated[bool, option("Add the scores.", "--scores")] = False,
    as_json: Json = False,
) -> None:
    """Write a CSV with a prediction for each row of a file."""
    from novikoff._base.atomic import atomic_write
    from novikoff.cli import loading
    from novikoff.cli.predicting import Predictor
    from novikoff.tables.export import csv_text

    loading.check_outputs([data, model], output)
    predictor = Predictor(model, scores)
    batches = predictor.batches(data, loading.read_options(reading), loading.plan_for(scale))
    if as_json:
        rows = [row for batch in batches for row in batch]
        batches = iter([rows])
        console.print_json(
            {name: [row[j] for row in rows] for j, name in enumerate(predictor.header)}
        )
    if output:
        with atomic_write(output) as file:
            file.write(csv_text([predictor.header]).encode())
            for batch in batches:
                file.write(csv_text(batch).encode())
    elif not as_json:
        for k, batch in enumerate(batches):
            text = csv_text([predictor.header] * (k == 0) + batch)
            console.say(text.removesuffix("\n")) if sys.stdout.isatty() else sys.stdout.write(text)
