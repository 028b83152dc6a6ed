"""novikoff fit"""

from pathlib import Path
from typing import Annotated

from novikoff._base.words import count
from novikoff.cli import console
from novikoff.cli.options import Data, Json, ReadingFlags, ScaleFlags, option

MODELS = (
    "perceptron (the default), voted, kernel, batch, adaline, squared-hinge, least-squares, "
    "ho-kashyap or max-margin."
)


def fit(
    data: Data,
    output: Annotated[Path, option("Write the model to this file.", metavar="MODEL")],
    reading: ReadingFlags,
    size: ScaleFlags,
    model: Annotated[str, option(MODELS, metavar="NAME")] = "perceptron",
    param: Annotated[
        list[str] | None, option("A parameter of the model; repeat it for more.", metavar="K=V")
    ] = None,
    scale: Annotated[bool, option("Standardise the columns.", "--scale")] = False,
    holdout: Annotated[
        float,
        option("Keep this share of the rows out, to score on.", metavar="SHARE", min=0, max=0.9),
    ] = 0.0,
    checkpoint: Annotated[
        Path | None, option("Save each epoch here, and resume from it if it exists.", metavar="F")
    ] = None,
    as_json: Json = False,
) -> None:
    """Train a model on a file, and save it."""
    from novikoff.cli import fitting, loading
    from novikoff.estimators.files import save

    loading.check_outputs([data, reading.labels], output, checkpoint)
    estimator = fitting.configured(model, param or [])
    if checkpoint and size == ScaleFlags():
        size = ScaleFlags(memory="2GB")
    loaded = loading.load(data, loading.read_options(reading), size)
    with console.progress("Training"):
        fitted, summary, warnings = fitting.train(estimator, loaded, scale, holdout, checkpoint)
    save(fitted, output)
    if checkpoint:
        checkpoint.unlink(missing_ok=True)
    loading.tell(loaded)
    for warning in warnings:
        console.note(warning)
    if as_json:
        console.print_json(summary)
        return
    console.paragraph(
        f"Fitted {summary['model']} on {count(summary['rows'], 'row')}; saved {output}."
    )
    lines = [("Training accuracy", f"{summary['training_accuracy']:.2%}")]
    if summary["holdout_rows"]:
        held = f"{summary['holdout_accuracy']:.2%} of {count(summary['holdout_rows'], 'row')}"
        lines.append(("Holdout accuracy", held))
    lines += [(f"Stop reason, {label}", reason) for label, reason in summary["stop_reason"].items()]
    console.table(lines, left=2)
