"""novikoff fit"""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from novikoff.cli import console
from novikoff.cli.options import Data, Json, ReadingFlags, ScaleFlags, Text, option
from novikoff.cli.watching import watched
from novikoff.core.budget import Budget
from novikoff.core.errors import Undecided
from novikoff.models.catalogue import ESTIMATORS, estimator_named

if TYPE_CHECKING:
    from novikoff.models.fitting import Fitted

MODELS = f"{', '.join(ESTIMATORS)}. The default is multiclass, and in blocks perceptron."


def _as_json(fitted: "Fitted") -> dict[str, object]:
    return {
        "model": fitted.name,
        "rows": fitted.training.rows,
        "features": fitted.n_features,
        "training_accuracy": fitted.training.accuracy,
        "holdout_rows": fitted.holdout.rows,
        "holdout_accuracy": fitted.holdout.accuracy,
        "stop_reason": fitted.stop_reasons,
    }


def fit(
    data: Data,
    output: Annotated[Path, option("Write the model to this file.", metavar="MODEL")],
    reading: ReadingFlags,
    size: ScaleFlags,
    text: Text = None,
    model: Annotated[str | None, option(MODELS, metavar="NAME")] = None,
    param: Annotated[
        list[str] | None, option("A parameter of the model; repeat it for more.", metavar="K=V")
    ] = None,
    scale: Annotated[
        bool, option("Standardise the columns (the default).", "--scale/--no-scale")
    ] = True,
    holdout: Annotated[
        float,
        option("Keep this share of the rows out, to score on.", metavar="SHARE", min=0, max=0.9),
    ] = 0.0,
    checkpoint: Annotated[
        Path | None, option("Save each epoch here, and resume from it if it exists.", metavar="F")
    ] = None,
    time_limit: Annotated[
        float | None, option("In seconds, for reading and training.", metavar="S", min=0)
    ] = None,
    as_json: Json = False,
) -> None:
    """Train a model on a file, and save it."""
    from novikoff.cli import loading
    from novikoff.estimators.training.notices import notice_sentence
    from novikoff.models.configuring import configured
    from novikoff.models.defaults import default_training
    from novikoff.models.files import write_model
    from novikoff.models.fitting import FitOptions, NoHardMargin, fit_table
    from novikoff.models.wording import (
        fitted_sentence,
        fitted_table,
        no_hard_margin_sentence,
        resume_sentence,
    )
    from novikoff.separable.names import row_name

    loading.check_outputs([data, reading.labels], output, checkpoint)
    # A named model is checked before the file is read. The default depends on what is in it.
    estimator = configured(estimator_named(model)(), param or []) if model else None
    if checkpoint and size == ScaleFlags():
        size = ScaleFlags(memory="2GB")
    budget = Budget(time_limit)
    loaded = loading.load(data, loading.read_options_with_text(reading, text), size, budget=budget)
    options = FitOptions(scale, holdout, checkpoint, loaded.bounded)
    if estimator is None:
        choose = partial(default_training, loaded.source, options)
        estimator, options = watched("Reading", choose, budget)
        configured(estimator, param or [])
    try:
        fitted = watched("Training", partial(fit_table, estimator, loaded.source, options), budget)
    except Undecided as error:
        if checkpoint:
            raise Undecided(f"{error} {resume_sentence(checkpoint)}") from None
        raise
    except NoHardMargin as error:
        names = [row_name(loaded.locator, position) for position in error.positions]
        raise ValueError(no_hard_margin_sentence(names)) from None
    with console.progress("Saving"):
        write_model(fitted.model, output)
    if checkpoint:
        checkpoint.unlink(missing_ok=True)

    loading.tell(loaded)
    for notice in fitted.notices:
        console.note(notice_sentence(notice, in_terminal=True))
    if as_json:
        console.print_json(_as_json(fitted))
    else:
        console.paragraph(fitted_sentence(fitted, output))
        console.table(fitted_table(fitted), left=2)
