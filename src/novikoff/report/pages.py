"""What the pages of `check`, `separation` and `removals` say and show."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from markupsafe import Markup

from novikoff._base.budget import Budget
from novikoff._base.words import figure
from novikoff.diagnosis.check import Checked, Finding
from novikoff.diagnosis.removals import Removals
from novikoff.diagnosis.separation import Separation
from novikoff.plot.hulls import draw_conflict
from novikoff.plot.plane import draw_plane, draw_widest
from novikoff.proofs.conflict import Conflict
from novikoff.proofs.decide import decide
from novikoff.report import check, removals, separation
from novikoff.report.names import row_name, row_number
from novikoff.report.page import Section, picture
from novikoff.rows.block import dense
from novikoff.rows.source import Source
from novikoff.rows.tasks import Task
from novikoff.tables.schema import Locator
from novikoff.theorem.bounds import Geometry

MOST_PICTURES, MOST_LISTED, MOST_COLUMNS = 4, 1000, 6


@dataclass(frozen=True)
class Figures:
    """One more column for a table of rows."""

    heading: str
    values: Sequence[float | Fraction]


def _rows_section(
    title: str, source: Source, locator: Locator, rows: list[int], figures: Figures | None = None
) -> Section:
    """Some rows with their labels, and with their values if those are few."""
    listed, schema = rows[: max(MOST_LISTED, source.n_features + 2)], locator.schema
    block = source.take(listed)
    block = block.take(np.searchsorted(block.positions, listed))
    n_shown = source.n_features if source.n_features <= MOST_COLUMNS else 0
    heading = ["", "label", figures.heading] if figures else ["", "label"]
    lines = [heading + [schema.feature_name(j) for j in range(n_shown)]]
    for k, values in enumerate(dense(block.X[:, :n_shown]).tolist()):
        line = [row_name(locator, listed[k]), schema.class_names[block.codes[k]]]
        if figures:
            line.append(figure(figures.values[k], 4))
        lines.append(line + [figure(value, 15) for value in values])
    is_cut = len(listed) < len(rows)
    notes = [f"These are the first {len(listed):,} of {len(rows):,}."] if is_cut else []
    return Section(title, paragraphs=notes, table=lines, left=2)


def _conflict_picture(task: Task, conflict: Conflict, locator: Locator) -> Markup:
    return picture(lambda ax: draw_conflict(ax, task, conflict, partial(row_number, locator)))


def _conflict_sections(
    finding: Finding, conflict: Conflict, locator: Locator, title: str, is_drawn: bool
) -> list[Section]:
    image = _conflict_picture(finding.task, conflict, locator) if is_drawn else None
    meaning = f"{check.conflict_size(conflict)}. {check.conflict_meaning(finding)}"
    weights = Figures("weight", conflict.weights)
    return [
        Section(title, image, [meaning, *check.remarks(finding)]),
        _rows_section("The conflict", finding.task.source, locator, conflict.rows, weights),
    ]


def _separator_sections(
    finding: Finding, geometry: Geometry, locator: Locator, title: str, is_drawn: bool
) -> list[Section]:
    task = finding.task
    image = picture(lambda ax: draw_widest(ax, task, geometry)) if is_drawn else None
    paragraphs = [check.bound_sentence(finding), check.run_sentence(finding)]
    terms, caveat = check.hyperplane_terms(finding, most=200)
    weights = [["column", "weight"], *map(list, terms)]
    sections = [
        Section(title, image, paragraphs + check.remarks(finding)),
        Section("The hyperplane", paragraphs=[caveat] if caveat else [], table=weights),
    ]
    if support := geometry.margin.support:
        rows = sorted(support.positions.tolist())
        sections.append(_rows_section("The support rows", task.source, locator, rows))
    return sections


def check_page(checked: Checked, locator: Locator) -> tuple[str, list[Section]]:
    """The headline and the sections."""
    findings, sections = checked.findings, []
    for k, finding in enumerate(findings):
        title = check.verdict_sentence(finding.task, finding.verdict) if len(findings) > 1 else ""
        is_drawn, conflict = k < MOST_PICTURES, finding.verdict.conflict
        if conflict is not None:
            sections += _conflict_sections(finding, conflict, locator, title, is_drawn)
        elif finding.geometry is not None:
            sections += _separator_sections(finding, finding.geometry, locator, title, is_drawn)
    if checked.pairs:
        pairs = [["class", "against", ""], *check.pair_table(checked)]
        sections.append(Section("Pairs of classes", table=pairs, left=3))
    if checked.several:
        machine = check.machine_sentence(checked, locator)
        sections.append(Section("All classes at once", paragraphs=[machine]))
    if len(findings) == 1:
        return check.verdict_sentence(findings[0].task, findings[0].verdict), sections
    separable = sum(finding.geometry is not None for finding in findings)
    against = findings[0].task.names[0]
    return f"Of {len(findings):,} classes, {separable:,} can be separated from {against}.", sections


def _separation_picture(result: Separation, separated: list[int]) -> Markup | None:
    """For two outcomes, and columns few enough to be dense."""
    details = result.details
    task = details.problem.cone.constraints
    if not isinstance(task, Task) or details.model.factors or not all(task.counts):
        return None
    if result.kind == "overlap":
        conflict = decide(task, Budget()).conflict
        assert conflict is not None
        return _conflict_picture(task, conflict, details.model.table)
    is_complete = result.kind == "complete"
    draw = partial(
        draw_plane,
        task=task,
        vector=details.analysis.peeled.vector,
        title="The direction in which the fit runs off",
        show_margin=is_complete,
        marked=[] if is_complete else separated[:MOST_LISTED],
        marked_label="separated rows",
    )
    return picture(draw)


def separation_page(result: Separation, estimates: Any = None) -> tuple[str, list[Section]]:
    details = result.details
    separated = details.table_rows(details.separated).tolist()
    paragraphs = separation.explanation(result) + separation.notes(result)
    sections = [Section("", _separation_picture(result, separated), paragraphs)]
    if len(coefficients := separation.coefficient_table(result)) > 1:
        sections.append(Section("The coefficients", table=coefficients, left=2))
    if estimates is not None:
        meaning = separation.estimates_meaning(result)
        sections.append(Section("Estimates", None, meaning, separation.estimates_table(estimates)))
    shown = separation.rows_to_name(result)
    if len(shown):
        source, table = details.problem.source, details.model.table
        sections.append(_rows_section("The separated rows", source, table, shown.tolist()))
    return separation.headline(result), sections


def removals_page(result: Removals, task: Task, locator: Locator) -> tuple[str, list[Section]]:
    removed, vector = result.removed_rows, result.details.vector
    draw = partial(
        draw_plane,
        task=task,
        vector=vector,
        title="A separator of the other rows",
        show_margin=False,
        marked=removed[:MOST_LISTED],
        marked_label="removed rows",
    )
    sections = [Section("", picture(draw))]
    if removed:
        distances = Figures("distance", result.distances)
        sections.append(
            _rows_section("The rows to look at", task.source, locator, removed, distances)
        )
    return removals.headline(result), sections
