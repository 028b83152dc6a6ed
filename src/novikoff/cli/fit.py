"""novikoff fit"""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

from novikoff.cli import console
from novikoff.cli.options import Data, Json, ReadingFlags, ReportPath, ScaleFlags, Text, option
from novikoff.cli.watching import watched
from novikoff.core.budget import Budget
from novikoff.core.errors import Undecided
from novikoff.models.catalogue import ESTIMATORS, estimator_named

MODELS = f"{', '.join(ESTIMATORS)}. The default is multiclass."


def fit(
    data: Data,
    output: Annotated[Path, option("Write the model to this file.", metavar="MODEL")],
    reading: ReadingFlags,
    size: ScaleFlags,
    text: Text = None,
    model: Annotated[str | None, option(MODELS, metavar="NAME")] = None,
    update: Annotated[
        Path | None, option("Go on from this model; the file may add classes.", metavar="MODEL")
    ] = None,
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
    doubtful: Annotated[
        Path | None, option("Write the rows whose labels seem wrong to this CSV.", metavar="F")
    ] = None,
    checkpoint: Annotated[
        Path | None, option("Save each epoch here, and resume from it if it exists.", metavar="F")
    ] = None,
    time_limit: Annotated[
        float | None, option("In seconds, for reading and training.", metavar="S", min=0)
    ] = None,
    report: ReportPath = None,
    as_json: Json = False,
) -> None:
    """Train a model on a file, evaluate it on rows that it had not seen, and save it."""
    from novikoff.cli import fit_output, loading
    from novikoff.cli.reporting import Reporter
    from novikoff.estimators.training.notices import notice_sentence
    from novikoff.models.configuring import configured, is_given
    from novikoff.models.files import save
    from novikoff.models.fitting import NoHardMargin, fit_table
    from novikoff.models.options import FitOptions
    from novikoff.models.wording import doubtful_sentence, no_hard_margin_sentence, resume_sentence
    from novikoff.separable.names import row_name

    if update:
        from novikoff.cli.update import refuse_options, update_file

        if report:
            raise ValueError("Only a new model has a page; leave out --report, or --update.")
        refuse_options(size, model=model, param=param, no_scale=not scale, checkpoint=checkpoint)
        given = loading.update_options(reading, text)
        update_file(update, data, given, output, holdout, doubtful, Budget(time_limit), as_json)
        return
    loading.check_outputs([data, reading.labels], output, checkpoint, doubtful, report)
    reporter = report and Reporter.of(report, "fit")
    estimator = configured(estimator_named(model or "multiclass")(), param or [])
    if checkpoint and size == ScaleFlags():
        size = ScaleFlags(memory="2GB")
    budget = Budget(time_limit)
    choices = loading.training_options(reading, text)
    choices = replace(choices, rounds_text=model is None, text_in_blocks=True)
    loaded = loading.load(data, choices, size, budget=budget)
    options = FitOptions(
        scale=scale,
        holdout=holdout,
        checkpoint=checkpoint,
        bounded=loaded.bounded,
        chooses_C=not is_given("C", param or []),
        chooses_epochs=not is_given("max_iter", param or []),
        every_row=doubtful is not None,
    )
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
        save(fitted.model, output)
    if checkpoint:
        checkpoint.unlink(missing_ok=True)

    loading.tell(loaded)
    for notice in fitted.notices:
        console.note(notice_sentence(notice, in_terminal=True))
    if as_json:
        fit_output.print_json(fitted)
    else:
        fit_output.print_text(fitted, output)
    if doubtful and fitted.doubtful:
        fit_output.write_doubtful(fitted.doubtful, loaded, doubtful)
        console.note(doubtful_sentence(len(fitted.doubtful.positions), doubtful))
    if reporter:
        from novikoff.pages.fit import fit_page

        reporter.write(loaded, partial(fit_page, fitted, loading.bare_name(output)))
