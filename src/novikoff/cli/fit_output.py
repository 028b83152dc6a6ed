"""What `fit` prints and writes, beside the model."""

from pathlib import Path

from novikoff.cli import console
from novikoff.cli.evaluation_output import print_evaluation
from novikoff.cli.loading import Loaded
from novikoff.models.doubtful import Doubtful
from novikoff.models.fitting import Fitted
from novikoff.models.wording import fitted_sentences
from novikoff.reading.export import beside, write_csv

DOUBTFUL_COLUMNS = ["row", "likelier_label", "likelier_probability", "label_probability"]


def print_json(fitted: Fitted) -> None:
    evaluation = fitted.model.evaluation_
    console.print_json(
        {
            "evaluation": evaluation and evaluation.to_json(),
            "model": fitted.name,
            "rows": fitted.training.rows,
            "features": fitted.n_features,
            "chosen_C": fitted.chosen_C,
            "chosen_epochs": fitted.chosen_epochs,
            "training_accuracy": fitted.training.accuracy,
            "holdout_rows": fitted.holdout.rows,
            "holdout_accuracy": fitted.holdout.accuracy,
            "stop_reason": fitted.stop_reasons,
        }
    )


def print_text(fitted: Fitted, output: Path) -> None:
    if fitted.model.evaluation_ is not None:
        print_evaluation(fitted.model.evaluation_)
    for line in fitted_sentences(fitted, output):
        console.paragraph(line)


def write_doubtful(doubtful: Doubtful, loaded: Loaded, path: Path) -> None:
    """Each row as the file spells it, after its number and the label that is likelier."""
    labels = loaded.source.schema.classes
    positions = [loaded.locator.position(row) for row in doubtful.positions.tolist()]
    cells = loaded.own_rows(positions or [0]).head(len(positions))
    ours = zip(
        [position + 1 for position in positions],
        [labels[code] for code in doubtful.likelier.tolist()],
        [float(f"{value:.4g}") for value in doubtful.likelier_probabilities],
        [float(f"{value:.4g}") for value in doubtful.own_probabilities],
    )
    rows = [[*own, *theirs] for own, theirs in zip(ours, cells.iter_rows())]
    write_csv(path, beside(DOUBTFUL_COLUMNS, cells.columns), rows)
