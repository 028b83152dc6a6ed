"""What `inspect` prints."""

from dataclasses import asdict

from rich.cells import cell_len

from novikoff.cli import console
from novikoff.core.words import count, quoted
from novikoff.models.evaluation import Evaluation
from novikoff.models.evaluation_wording import opening_lines
from novikoff.models.feature_names import signed
from novikoff.models.inspecting import Weight, unit_sentence
from novikoff.models.scorer import Scorer
from novikoff.models.table_model import TableModel

MOST_TABLES = 5  # past so many classes, each gets a line in place of a table
WIDTH = 78  # of such a line, after its indent


def room_for(n_classes: int) -> int:
    """How many features to list for each."""
    return 20 if n_classes == 1 else 8 if n_classes <= MOST_TABLES else 4


def _evaluation(scorer: Scorer) -> Evaluation | None:
    return scorer.model.evaluation_ if isinstance(scorer.model, TableModel) else None


def print_json(scorer: Scorer, heaviest: dict[str, list[Weight]]) -> None:
    evaluation = _evaluation(scorer)
    console.print_json(
        {
            "model": type(scorer.estimator).__name__,
            "target": scorer.schema.target,
            "features": scorer.schema.n_features,
            "classes": {label: list(map(asdict, own)) for label, own in heaviest.items()},
            "evaluation": evaluation and evaluation.to_json(),
        }
    )


def _opening(scorer: Scorer) -> list[str]:
    schema, evaluation = scorer.schema, _evaluation(scorer)
    classes = count(len(scorer.met), "class", "classes")
    target = f" of {quoted(schema.target)}" if schema.target else ""
    columns = count(len(schema.columns or ()) or schema.n_features, "column")
    if schema.columns and len(schema.columns) != schema.n_features:
        columns += f", coded as {schema.n_features:,}"
    first = f"{type(scorer.estimator).__name__} for {classes}{target}, on {columns}."
    return [first, *(opening_lines(evaluation) if evaluation else ["It stores no evaluation."])]


def print_text(scorer: Scorer, heaviest: dict[str, list[Weight]]) -> None:
    lines = _opening(scorer)
    if weights := [weight for own in heaviest.values() for weight in own]:
        lines.append(unit_sentence(weights))
    for line in lines:
        console.paragraph(line)
    for k, (label, own) in enumerate(heaviest.items()):
        has_table = len(heaviest) <= MOST_TABLES
        if has_table or k == 0:
            console.say()
        console.table([[f"{label}:"]], indent=0)
        if not own:
            console.paragraph("No feature weighs in its favour.", 2)
        elif has_table:
            _print_table(own)
        else:
            _print_lines(own)


def _print_lines(weights: list[Weight]) -> None:
    """A line breaks between features, and never within one."""
    first, *others = (f"{weight.feature} {signed(weight.weight)}" for weight in weights)
    lines = [first]
    for entry in others:
        if cell_len(f"{lines[-1]}, {entry},") <= WIDTH:
            lines[-1] += f", {entry}"
        else:
            lines[-1] += ","
            lines.append(entry)
    console.table([[line] for line in lines])


def _print_table(weights: list[Weight]) -> None:
    """Names come last, so that a long one moves no figure."""
    figures = [signed(weight.weight) for weight in weights]
    width = max(map(len, figures))
    rows = [[figure.rjust(width), weight.feature] for figure, weight in zip(figures, weights)]
    console.table(rows, left=2)
