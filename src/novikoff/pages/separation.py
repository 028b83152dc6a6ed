"""The page of `novikoff separation`."""

from dataclasses import replace
from functools import partial
from typing import Any

from novikoff.core.budget import Budget
from novikoff.core.rows.tasks import Task
from novikoff.pages import terms
from novikoff.pages.check import conflict_picture, hulls_caption
from novikoff.pages.page import Page, Section, picture
from novikoff.pages.row_tables import MOST_LISTED, Input, rows_section
from novikoff.pages.table import PageTable
from novikoff.plot import intervals
from novikoff.plot.blame import draw_blame
from novikoff.plot.intervals import shown_estimates
from novikoff.plot.plane import draw_plane
from novikoff.regression import wording as separation
from novikoff.regression.estimates.wording import closing_lines, titled_tables
from novikoff.regression.separation import Separation
from novikoff.separable.prove.decide import decide

INTERVALS = (
    "An arrow stands for an estimate that is infinite. The grey line is no effect, but each "
    "estimate is for one unit of its term, so a term in small units always lies near it."
)
MOST_BLAMED = 2  # terms that get a picture
DIRECTION = (
    f"{terms.HYPERPLANE} Here no row is on the wrong side of it, so the fit gains without end by "
    "making it ever steeper. The rows that lie off it are the separated ones."
)
OVERLAP = (
    f"{terms.HYPERPLANE} {terms.CONFLICT} The picture has one. The proof of overlap says more: "
    "that no hyperplane separates even some of the rows, with all the others lying on it."
)
FATES = "+inf and -inf say which way a coefficient runs off; an undetermined one can go either way."


def _plane_sections(result: Separation) -> list[Section]:
    details = result.details
    task = details.problem.cone.written_out
    is_drawable = isinstance(task, Task) and not details.model.factors and all(task.counts)
    if not is_drawable or not details.model.table.X.shape[1] or separation.known_fragility(result):
        return []
    assert isinstance(task, Task)
    if result.kind == "overlap":
        conflict = decide(task, Budget()).conflict
        assert conflict is not None
        image = conflict_picture(task, conflict, details.model.table)
        return [Section("", image, [f"{OVERLAP} {hulls_caption(task)}"])]
    is_complete = result.kind == "complete"
    draw = partial(
        draw_plane,
        task=task,
        vector=details.analysis.peeled.vector,
        title="The direction in which the fit runs off",
        show_margin=False,
        marked=[] if is_complete else details.table_rows(details.separated)[:MOST_LISTED],
        marked_label="separated rows",
    )
    return [Section("", picture(draw), [DIRECTION])]


def _picture_sections(result: Separation) -> list[Section]:
    """One term shows little where several separate only together, so a plane then comes too."""
    blamed = [] if separation.known_fragility(result) else separation.known_blame(result)
    if not blamed:
        return _plane_sections(result)
    sections = []
    for term in blamed[:MOST_BLAMED]:
        caption = f"This sets {term} against the outcome, on the rows that bear on the fit."
        image = picture(partial(draw_blame, details=result.details, term=term), height=3.8)
        sections.append(Section("", image, [caption]))
    return sections if len(blamed) == 1 else [*_plane_sections(result), *sections]


def _estimates_sections(estimates: Any) -> list[Section]:
    sections = []
    for heading, (title, rows) in zip(("Estimates", "Firth's estimates"), titled_tables(estimates)):
        sections.append(Section(heading, None, [title], PageTable.of(rows)))
    if n_shown := len(shown_estimates(estimates)):
        draw = partial(intervals.estimates, estimates)
        sections[0].picture = picture(lambda ax: draw(ax=ax), height=1.7 + 0.33 * n_shown)
        sections[0].paragraphs.insert(0, INTERVALS)
    sections[0].paragraphs += closing_lines(estimates)
    return sections


def _proof_scope(result: Separation) -> str:
    if separation.known_fragility(result):
        return (
            f"This does not prove the headline, which allows for rounding. It proves "
            f"{result.kind}, of the numbers exactly as they are given."
        )
    return (
        "This proves the headline: which rows are separated. It does not check the coefficients' "
        "signs, the terms to blame or any estimates."
    )


def separation_page(result: Separation, estimates: Any, data: Input) -> Page:
    sections, details = _picture_sections(result), result.details
    if named := separation.rows_to_name(result).tolist():
        data = replace(data, source=details.problem.source, used=details.model.source_schema)
        sections.append(rows_section("The separated rows", data, named))
    if advice := separation.explanation(result):
        sections.append(Section("The cure", paragraphs=advice))
    if estimates is not None:
        sections += _estimates_sections(estimates)
    if len(coefficients := separation.coefficient_table(result)) > 1:
        meaning = [] if result.kind == "overlap" else [FATES]
        sections.append(Section("The coefficients", None, meaning, PageTable.of(coefficients, 2)))
    return Page(
        headline=f"{data.name}: {separation.headline(result)}",
        lead=[separation.cause(result)],
        meaning=terms.SEPARATION,
        sections=sections,
        proof_scope=_proof_scope(result),
        warnings=separation.notes(result, in_terminal=True),
    )
