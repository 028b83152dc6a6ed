"""What `fit` says about its results. Importing this loads scikit-learn."""

from collections import Counter
from pathlib import Path

from novikoff.core.words import count, listing
from novikoff.models.evaluation import Method
from novikoff.models.fitting import Fitted


def fitted_sentences(fitted: Fitted, path: Path) -> list[str]:
    rows = count(fitted.training.rows, "row")
    chosen = "" if fitted.chosen_C is None else f", with C = {fitted.chosen_C:g}"
    if fitted.chosen_epochs:
        chosen = f", in {count(fitted.chosen_epochs, 'epoch')}"
    lines = [f"Fitted {fitted.name} on {rows}{chosen}; saved {path}."]
    return [*lines, " ".join([*_origin(fitted), _training_sentence(fitted)])]


def _origin(fitted: Fitted) -> list[str]:
    """Of the held-out figures."""
    evaluation = fitted.model.evaluation_
    if evaluation is None:
        return ["The rows are too few to hold any out, so it has no evaluation or probabilities."]
    if evaluation.method is Method.folds and fitted.judged:
        return [f"The figures are from {fitted.judged.held_out.n_folds} folds."]
    if evaluation.method is Method.part:
        return ["The figures are from a first fit without those rows."]
    return ["The figures are from the holdout, which the model has not seen."]


def _training_sentence(fitted: Fitted) -> str:
    """Epochs that ran out are no news: a learner for which that is a failure has a notice."""
    reasons = Counter(fitted.stop_reasons.values())
    sentence = f"Training accuracy: {fitted.training.accuracy:.1%}"
    if "not_separable" in reasons and fitted.model.coding.schema.n_flags:
        return f"{sentence}."  # a proof about filled values says nothing of the user's own
    if len(reasons) > 1:
        parts = (f"{reason} for {count(n, 'class', 'classes')}" for reason, n in reasons.items())
        return f"{sentence}; stop reasons: {listing(parts)}."
    if reasons.keys() - {"max_iter"} and fitted.name != "MulticlassPerceptron":
        return f"{sentence}; stop reason: {next(iter(reasons))}."
    return f"{sentence}."


def doubtful_sentence(n_rows: int, path: Path) -> str:
    return f"Wrote {count(n_rows, 'row')} whose label the held-out scores dispute to {path}."


def no_hard_margin_sentence(row_names: list[str]) -> str:
    return f"No hard margin exists, since {listing(row_names)} conflict; give --param C=1."


def resume_sentence(checkpoint: Path) -> str:
    if checkpoint.exists():
        return f"The same command resumes from {checkpoint}."
    return "No epoch had ended, so there is no checkpoint yet."
