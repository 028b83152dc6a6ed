"""The page of `novikoff fit`."""

from functools import partial
from pathlib import Path

from novikoff.models import evaluation_wording as words
from novikoff.models.evaluation import Evaluation, Method
from novikoff.models.feature_names import signed
from novikoff.models.fitting import Fitted
from novikoff.models.inspecting import Inspection, unit_sentence
from novikoff.models.scorer import Scorer
from novikoff.models.wording import fitted_sentences
from novikoff.pages.page import Page, Section, picture
from novikoff.pages.row_tables import Input
from novikoff.pages.table import PageTable
from novikoff.plot.judging import MOST_CONFUSED, draw_calibration, draw_confusions, draw_weights

MOST_PICTURED, MOST_LISTED = 4, 200  # classes
MEANING = (
    "A held-out row was scored by a model that had not seen it. A class's precision is how many of "
    "the rows given to it belong to it, its recall how many of its rows were found, and F1 their "
    "harmonic mean. Balanced accuracy is the mean recall, and log loss is lower the more "
    "probability the true classes got."
)
CALIBRATION = (
    "The held-out rows are grouped by the probability that they were given. Where the points lie "
    "on the dashed line, a probability of 0.8 comes true four times in five."
)


def _confusions(evaluation: Evaluation) -> list[Section]:
    lines = words.confusion_lines(evaluation) or ["No held-out row was taken for another class."]
    if len(evaluation.labels) > MOST_CONFUSED:
        lines.append(f"The picture has the {MOST_CONFUSED} classes that are most often confused.")
    table = PageTable.of(words.class_table(evaluation, MOST_LISTED))
    height = 3.4 + 0.22 * min(len(evaluation.labels), MOST_CONFUSED)
    image = picture(partial(draw_confusions, evaluation=evaluation), height)
    return [Section("The confusions", image, lines), Section("Each class", table=table)]


def _calibration(fitted: Fitted, labels: list[str]) -> list[Section]:
    if fitted.judged is None:
        return []
    has_holdout = fitted.model.evaluation_ and fitted.model.evaluation_.method is Method.holdout
    lines = [CALIBRATION, "These are training rows, and not the holdout." if has_holdout else ""]
    image = picture(partial(draw_calibration, judged=fitted.judged, labels=labels))
    return [Section("The probabilities", image, lines)]


def _features(scorer: Scorer) -> list[Section]:
    title = "The heaviest features"
    try:
        inspection = Inspection(scorer)
    except ValueError as error:
        return [Section(title, paragraphs=[str(error)])]
    labels = inspection.labels[:MOST_LISTED]
    heaviest = {label: inspection.heaviest(label, 8) for label in labels}
    heaviest = {label: weights for label, weights in heaviest.items() if weights}
    meaning = [unit_sentence([w for own in heaviest.values() for w in own])] if heaviest else []
    if len(labels) > MOST_PICTURED:
        lines = [
            [label, ", ".join(f"{w.feature} {signed(w.weight)}" for w in weights[:5])]
            for label, weights in heaviest.items()
        ]
        return [Section(title, None, meaning, PageTable(["class", "features"], lines, left=2))]
    pictures = [
        picture(partial(draw_weights, label=label, weights=weights), 1.1 + 0.3 * len(weights))
        for label, weights in heaviest.items()
    ]
    return [Section(title, paragraphs=meaning), *(Section(picture=image) for image in pictures)]


def fit_page(fitted: Fitted, model_name: str, data: Input) -> Page:
    scorer, evaluation = Scorer.of(fitted.model), fitted.model.evaluation_
    made = fitted_sentences(fitted, Path(model_name))
    first, *others = words.opening_lines(evaluation) if evaluation else made
    sections = _confusions(evaluation) if evaluation else []
    sections += _calibration(fitted, list(scorer.class_names)) + _features(scorer)
    return Page(
        headline=f"{data.name}: {first}",
        lead=[*others, *made] if evaluation else others,
        meaning=MEANING,
        sections=sections,
        proof_scope=None,
    )
