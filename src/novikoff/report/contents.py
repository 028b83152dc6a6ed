"""What each command's page says and shows."""

from functools import partial
from typing import Any

import numpy as np

from novikoff._base.budget import Budget
from novikoff._base.words import count, figure
from novikoff.diagnosis.check import Checked, Finding
from novikoff.diagnosis.removals import Removals
from novikoff.diagnosis.separation import Separation
from novikoff.plot.hulls import draw_conflict
from novikoff.plot.proof import convergence
from novikoff.plot.scene import Scene
from novikoff.plot.separator import draw_plane, draw_widest
from novikoff.proofs.decide import decide
from novikoff.report import wording
from novikoff.report.page import Section, picture
from novikoff.rows.block import dense
from novikoff.rows.tasks import Task
from novikoff.tables.schema import Locator
from novikoff.theorem.step_table import ends, step_table
from novikoff.theorem.trace import Trace

MOST_PICTURES, MOST_LISTED, MOST_COLUMNS = 4, 1000, 6
STEPPER_VALUES = 30_000  # of the rows, and again of the weights


def _rows_section(title: str, task: Task, table: Locator, chosen: Any, **extra: Any) -> Section:
    """Chosen rows with their labels and first columns, and a column for each of `extra`."""
    listed, schema = list(map(int, chosen))[: max(MOST_LISTED, task.n_features + 2)], table.schema
    block = task.source.take(listed)
    block = block.take(np.searchsorted(block.positions, listed))
    shown = range(task.n_features if task.n_features <= MOST_COLUMNS else 0)
    lines = [["", "label", *extra, *map(schema.feature_name, shown)]]
    for k, (row, values) in enumerate(zip(listed, dense(block.X[:, : len(shown)]).tolist())):
        lead = [wording.row_name(table, row), schema.class_names[block.codes[k]]]
        lines.append(
            [*lead, *(figure(v[k], 4) for v in extra.values()), *(figure(v, 15) for v in values)]
        )
    cut = [f"These are the first {len(listed):,} of {len(chosen):,}."] * (len(listed) < len(chosen))
    return Section(title, None, cut, lines, left=2)


def _numbered(table: Locator) -> Any:
    return lambda row: table.position(row) + 1


def _finding_sections(finding: Finding, table: Locator, title: str, drawn: bool) -> list[Section]:
    rows, conflict, remarks = finding.rows, finding.verdict.conflict, wording.remarks(finding)
    if conflict is not None:
        draw = partial(draw_conflict, task=rows, found=conflict, name=_numbered(table))
        meaning = f"{count(len(conflict.rows), 'row conflicts', 'rows conflict')}. "
        lead = Section(
            title,
            picture(draw) if drawn else None,
            [meaning + wording.conflict_meaning(finding), *remarks],
        )
        return [
            lead,
            _rows_section("The conflict", rows, table, conflict.rows, weight=conflict.weights),
        ]
    assert finding.geometry is not None
    image = picture(partial(draw_widest, task=rows, geometry=finding.geometry)) if drawn else None
    terms, caveat = wording.hyperplane_terms(finding, most=200)
    sections = [
        Section(
            title, image, [wording.bound_sentence(finding), wording.run_sentence(finding), *remarks]
        ),
        Section(
            "The hyperplane",
            None,
            [caveat] * bool(caveat),
            [["column", "weight"], *map(list, terms)],
        ),
    ]
    if support := finding.geometry.margin.support:
        sections.append(_rows_section("The support rows", rows, table, np.sort(support.positions)))
    return sections


def check_page(checked: Checked, table: Locator) -> tuple[str, list[Section]]:
    findings, sections = checked.findings, []
    for k, finding in enumerate(findings):
        title = wording.verdict_sentence(finding) * (len(findings) > 1)
        sections += _finding_sections(finding, table, title, drawn=k < MOST_PICTURES)
    if checked.pairs:
        pairs = [["class", "against", ""], *wording.pair_table(checked)]
        sections.append(Section("Pairs of classes", table=pairs, left=3))
    if checked.several:
        sections.append(
            Section("All classes at once", None, [wording.machine_sentence(checked, table)])
        )
    if len(findings) == 1:
        return wording.verdict_sentence(findings[0]), sections
    separable = sum(finding.geometry is not None for finding in findings)
    against = findings[0].rows.names[0]
    return f"Of {len(findings):,} classes, {separable:,} can be separated from {against}.", sections


def separation_page(result: Separation) -> tuple[str, list[Section]]:
    rows, table, separated = result._rows, result._model.table, np.flatnonzero(result._separated)
    if result.kind == "overlap":
        found = decide(rows, Budget()).conflict
        assert found is not None
        draw = partial(draw_conflict, task=rows, found=found, name=_numbered(table))
    else:
        marked = (separated[:MOST_LISTED], "separated rows") if result.kind != "complete" else ()
        draw = partial(
            draw_plane,
            task=rows,
            vector=result._vector,
            title="The direction in which the fit runs off",
        )
        draw = partial(draw, **dict(zip(("marked", "ring"), marked)))
    sections = [
        Section("", picture(draw), result._explanation()),
        Section("The coefficients", table=result._table(), left=2),
    ]
    if result.kind == "quasi-complete":
        sections.append(_rows_section("The separated rows", rows, table, separated))
    return result._headline(), sections


def removals_page(result: Removals, task: Task, table: Locator) -> tuple[str, list[Section]]:
    removed, vector = result.removed_rows, result.hyperplane._vector
    title, marked = "A separator of the other rows", removed[:MOST_LISTED]
    sections = [
        Section("", picture(lambda ax: draw_plane(ax, task, vector, title, marked, "removed rows")))
    ]
    if removed:
        sections.append(
            _rows_section("The rows to look at", task, table, removed, distance=result.distances)
        )
    return result._headline(), sections


def trace_page(trace: Trace, table: Locator) -> tuple[str, list[Section], dict[str, Any]]:
    """Also returns what the page's script needs to step through the run."""
    rows, width = trace._rows, trace._rows.n_features + 1
    steps = ends(trace.steps, int(np.clip(STEPPER_VALUES // (width + 9), 4, 1000)))
    most = int(np.clip(STEPPER_VALUES // width, 10, 400))
    scene = Scene.of(rows, sorted({step.rows[0] for step in steps})[:most], most)
    W = np.array([trace._start, *([*s.coef, s.intercept] for s in steps)], dtype=np.float64)
    flat = rows.n_features <= 2
    points, x_name, y_name = (
        scene.own_axes() if flat else (None, "score", "direction of widest spread")
    )
    heading, *lines = step_table(trace, steps, _numbered(table))

    def rounded(values: Any) -> Any:
        return np.vectorize(lambda v: float(f"{v:.10g}"), otypes=[float])(
            np.nan_to_num(values)
        ).tolist()

    stepper = {
        "heading": heading,
        "lines": [line for line in lines if line[0] != "..."],
        "weights": rounded(W),
        "added": [
            [],
            *(np.flatnonzero(np.isin(scene.block.positions, s.rows)).tolist() for s in steps),
        ],
        "flat": flat,
        "rows": rounded(points if flat else dense(scene.X))
        if width <= STEPPER_VALUES // 10
        else [],
        "heights": [] if flat else rounded(scene.heights()),
        "sides": scene.sides.tolist(),
        "axes": [x_name, y_name],
        "classes": list(rows.names),
        "note": "; ".join(
            filter(
                None,
                [
                    scene.note,
                    (len(steps) < trace.n_updates)
                    * f"{len(steps):,} of the {trace.n_updates:,} updates, from both ends",
                ],
            )
        ),
    }
    return (
        repr(trace),
        [Section("The proof", picture(lambda ax: convergence(trace, ax=ax), 5.6))],
        stepper,
    )
