"""What `fit` and `predict` say about their results. Importing this loads scikit-learn."""

from collections import Counter
from pathlib import Path

from novikoff.core.words import count, listing
from novikoff.estimators.training.notices import FEW_CLASSES
from novikoff.models.fitting import Fitted
from novikoff.models.predicting import Totals


def fitted_sentence(fitted: Fitted, path: Path) -> str:
    rows = count(fitted.training.rows, "row")
    if fitted.sample < 1:
        rows = f"{100 * fitted.sample:.3g}% of {rows}, since the blocks are sorted by class"
    return f"Fitted {fitted.name} on {rows}; saved {path}."


def fitted_table(fitted: Fitted) -> list[tuple[str, str]]:
    lines = [("Training accuracy", f"{fitted.training.accuracy:.2%}")]
    if fitted.holdout.rows:
        score = f"{fitted.holdout.accuracy:.2%} of {count(fitted.holdout.rows, 'row')}"
        lines.append(("Holdout accuracy", score))
    reasons = fitted.stop_reasons
    if fitted.name == "MulticlassPerceptron":
        lines.append(("Stop reason", next(iter(reasons.values()))))
    elif len(reasons) > FEW_CLASSES:
        times = Counter(reasons.values()).most_common()
        summary = listing(f"{reason} for {count(n, 'class', 'classes')}" for reason, n in times)
        lines.append(("Stop reasons", summary))
    else:
        lines += [(f"Stop reason, {label}", reason) for label, reason in reasons.items()]
    return lines


def no_hard_margin_sentence(row_names: list[str]) -> str:
    return f"No hard margin exists, since {listing(row_names)} conflict; give --param C=1."


def resume_sentence(checkpoint: Path) -> str:
    if checkpoint.exists():
        return f"The same command resumes from {checkpoint}."
    return "No epoch had ended, so there is no checkpoint yet."


def prediction_notes(totals: Totals, remembered_flags: list[str]) -> list[str]:
    """`remembered_flags` spells the choices of reading that came from the model."""
    lines = []
    if totals.is_list:
        lines.append("Each line was taken as one text.")
    elif remembered_flags:
        lines.append(f"Read as the model's own file was, with {' '.join(remembered_flags)}.")
    if totals.has_new_columns:
        lines.append("Columns that the model lacks count as zero.")
    if n_empty := totals.reading.n_missing:
        lines.append(f"The output has an empty prediction for {count(n_empty, 'row')}.")
    labels = totals.labels
    if labels.unknown:
        lines.append(f"The model does not know the label of {count(labels.unknown, 'row')}.")
    if labels.accuracy is not None:
        lines.append(
            f"Accuracy: {labels.accuracy:.2%} "
            f"({labels.right:,} of {count(labels.labelled, 'row')} with a label)."
        )
    return lines
