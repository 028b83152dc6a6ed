"""The page of `novikoff check`."""

from functools import partial

from markupsafe import Markup

from novikoff.core.rows.tasks import Task
from novikoff.core.schema import Locator
from novikoff.core.words import figure, figure_below
from novikoff.pages import terms
from novikoff.pages.page import Page, Section, picture
from novikoff.pages.row_tables import MOST_VALUES, Input, rows_section
from novikoff.pages.table import PageTable
from novikoff.plot.hulls import draw_conflict
from novikoff.plot.widest import Widest, draw_widest, find_widest
from novikoff.separable.check import overview
from novikoff.separable.check import wording as check
from novikoff.separable.check.dependence_wording import rounding_lines
from novikoff.separable.check.findings import Checked, Finding
from novikoff.separable.names import row_number
from novikoff.separable.prove.conflict import Conflict
from novikoff.separable.prove.margin import Geometry

MOST_CLASSES = 12  # that have a picture and tables of their own
MOST_WEIGHTS, MOST_WEIGHTS_OF_MANY = 200, 32
SCOPE = (
    "This proves the headline, and every verdict on this page. It does not check the margins, the "
    "bounds or the notes."
)
CURE = (
    "If some labels may be wrong, novikoff removals finds the fewest rows that stand in the way. "
    "If the classes truly overlap, add columns, or let novikoff fit train a model that errs."
)
EXACT_SCOPE = (
    "This proves that the numbers, exactly as given, are separable. It does not check the "
    "headline, the margin or the notes."
)


def conflict_picture(task: Task, conflict: Conflict, locator: Locator) -> Markup:
    return picture(lambda ax: draw_conflict(ax, task, conflict, partial(row_number, locator)))


def hulls_caption(task: Task) -> str:
    seen = "" if task.n_features <= 2 else " The picture is a flat view of all the columns."
    return (
        "Each outline is a hull: every weighted average of one class's ringed rows. A separator "
        f"would have to keep the hulls apart, but they share the starred point.{seen}"
    )


def _conflict_sections(
    finding: Finding, conflict: Conflict, data: Input, n_tasks: int
) -> list[Section]:
    task = finding.task
    paragraphs = [f"{check.conflict_size(conflict)}. {check.conflict_meaning(finding)}"]
    paragraphs.append(hulls_caption(task))
    weights = {"proof weight": [figure(weight, 4) for weight in conflict.weights]}
    meaning = "With these weights the two classes' rows meet. They need not be wrongly labelled."
    return [
        Section("", conflict_picture(task, conflict, data.locator), paragraphs),
        rows_section("The conflict", data, conflict.rows, meaning, weights, MOST_VALUES // n_tasks),
        Section(
            "The cure" if n_tasks == 1 else "",
            paragraphs=[CURE if n_tasks == 1 else "", check.evidence_sentence(finding)],
        ),
    ]


def _band_sentence(task: Task, geometry: Geometry, widest: Widest) -> str:
    seen = "" if task.n_features <= 2 else "The picture shows the hyperplane edge on. "
    lead = (
        f"{seen}No row lies in the grey band, which reaches {figure_below(widest.reach, 4)} to "
        "each side"
    )
    if not widest.is_widest:
        return f"{lead}. A wider one may exist, since the search for it was cut short."
    if not task.fit_intercept:
        return f"{lead}. That is the margin γ, and no band is wider."
    return (
        f"{lead}: the geometric margin, than which none is wider. The theorem's margin, "
        f"γ = {figure_below(geometry.margin.lower, 3)}, is never larger, since it counts the "
        "intercept as one more weight. The hyperplane listed below is the one that attains γ."
    )


def _support_section(geometry: Geometry, widest: Widest, data: Input, n_tasks: int) -> Section:
    support = geometry.margin.support
    of_band, of_gamma = set(widest.support), set(support.positions.tolist() if support else ())
    rows, extra = sorted(of_band | of_gamma), {}
    meaning = "These rows lie nearest, and alone hold the separator in place."
    if of_band != of_gamma:
        both = of_band & of_gamma
        names = dict.fromkeys(of_band, "the band") | dict.fromkeys(of_gamma, "γ")
        extra["holds"] = ["both" if row in both else names[row] for row in rows]
        meaning += (
            " The picture's band and the margin γ have slightly different separators, and the "
            "column “holds” says on which of them a row bears."
        )
    return rows_section("The support rows", data, rows, meaning, extra, MOST_VALUES // n_tasks)


def _separator_sections(
    finding: Finding, geometry: Geometry, data: Input, n_tasks: int
) -> list[Section]:
    task = finding.task
    widest = find_widest(task, geometry)
    band = [_band_sentence(task, geometry, widest)]
    paragraphs = [*check.separator_sentences(finding), check.evidence_sentence(finding)]
    most = MOST_WEIGHTS if n_tasks == 1 else MOST_WEIGHTS_OF_MANY
    weights, caveat = check.hyperplane_terms(finding, most)
    meaning = [f"The score is positive on {task.names[1]}.", caveat]
    sections = [Section("", picture(lambda ax: draw_widest(ax, task, widest)), band)]
    if widest.support:
        sections.append(_support_section(geometry, widest, data, n_tasks))
    return [
        *sections,
        Section("The hyperplane", None, meaning, PageTable(["column", "weight"], weights)),
        Section("The margin and the evidence", paragraphs=paragraphs),
    ]


def _sections(finding: Finding, data: Input, n_tasks: int) -> list[Section]:
    if finding.geometry is not None:
        return _separator_sections(finding, finding.geometry, data, n_tasks)
    assert finding.verdict.conflict is not None
    return _conflict_sections(finding, finding.verdict.conflict, data, n_tasks)


def _pairs(checked: Checked) -> list[Section]:
    table = PageTable.of(check.pair_table(checked), left=3)
    return [Section("Pairs of classes", table=table)] if checked.pairs else []


def _one_task(checked: Checked, data: Input) -> Page:
    (finding,) = checked.findings
    sections = _sections(finding, data, n_tasks=1)
    is_separable = finding.geometry is not None
    sections[-1].paragraphs.append(terms.EVIDENCE)
    by_rounding = rounding_lines(finding.task.source.schema, finding.columns)
    return Page(
        headline=check.verdict_sentence(finding.task, finding.verdict, finding.columns, data.name),
        meaning=f"{terms.SEPARABLE} {terms.MARGIN if is_separable else terms.CONFLICT}",
        sections=[*sections, *_pairs(checked)],
        proof_scope=EXACT_SCOPE if by_rounding else SCOPE,
        warnings=[*by_rounding, *check.remarks(finding)],
    )


def _many_tasks(checked: Checked, data: Input) -> Page:
    findings = checked.findings
    lines = overview.class_table(findings, most_letters=60)
    paragraphs = [overview.key(lines), terms.EVIDENCE]
    if checked.several:
        paragraphs.append(check.machine_sentence(checked, data.locator))
    if len(findings) > MOST_CLASSES:
        paragraphs.append(
            f"The first {MOST_CLASSES} classes have a picture below. For any of the other "
            f"{len(findings) - MOST_CLASSES:,}, make a page with --positive and its name."
        )
    table = PageTable.of(lines, left=2)
    details = []
    for finding in findings[:MOST_CLASSES]:
        first, *tables = _sections(finding, data, min(len(findings), MOST_CLASSES))
        first.title = check.verdict_sentence(finding.task, finding.verdict, finding.columns)
        first.link = finding.task.names[1]
        first.paragraphs += check.remarks(finding)
        for section in tables:
            section.is_minor = True
        details += [first, *tables]
    return Page(
        headline=overview.headline(findings, [finding.task for finding in findings], data.name),
        meaning=f"{terms.SEPARABLE} {terms.MARGIN} {terms.CONFLICT}",
        sections=[Section(table=table), Section(paragraphs=paragraphs), *details, *_pairs(checked)],
        proof_scope=SCOPE,
        warnings=overview.notes(findings),
    )


def check_page(checked: Checked, data: Input) -> Page:
    return _one_task(checked, data) if len(checked.findings) == 1 else _many_tasks(checked, data)
