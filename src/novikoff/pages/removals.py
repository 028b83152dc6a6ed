"""The page of `novikoff removals`."""

from functools import partial

from novikoff.core.rows.tasks import Task
from novikoff.core.words import figure
from novikoff.pages import terms
from novikoff.pages.page import Page, Section, picture
from novikoff.pages.row_tables import MOST_LISTED, Input, rows_section
from novikoff.plot.plane import draw_plane
from novikoff.separable.removals import wording as removals
from novikoff.separable.removals.result import Removals

DISTANCE = "Each lies on the wrong side of the hyperplane, by the distance given."
CURE = (
    "Look at the farthest rows first, since a wrong label is likeliest there. Other sets of rows "
    "may serve as well as these. With --output, the command writes them as a CSV."
)
UNREPEATABLE = "The search was cut short, so a certificate from another run may have other figures."


def removals_page(result: Removals, task: Task, data: Input) -> Page:
    removed = result.removed_rows
    draw = partial(
        draw_plane,
        task=task,
        vector=result.details.vector,
        title="A separator of the other rows" if removed else "A separator",
        show_margin=False,
        marked=removed[:MOST_LISTED],
        marked_label="removed rows",
    )
    if result.details.is_one_class:
        sections = [Section(paragraphs=["There is no picture, since there is no line to draw."])]
    else:
        cut = [f"Only the first {MOST_LISTED:,} removed rows are ringed."]
        sections = [Section("", picture(draw), cut if len(removed) > MOST_LISTED else [])]
    distances = {"distance": [figure(distance, 4) for distance in result.distances]}
    if removed:
        sections.append(rows_section("The removed rows", data, removed, DISTANCE, distances))
        sections.append(Section("The cure", paragraphs=[CURE]))
    scope = removals.proof_scope(result)
    return Page(
        headline=removals.named_headline(result, task, data.name),
        meaning=terms.SEPARABLE,
        sections=sections,
        proof_scope=scope if result.optimal else f"{scope} {UNREPEATABLE}",
        warnings=removals.notes(result, in_terminal=True),
    )
