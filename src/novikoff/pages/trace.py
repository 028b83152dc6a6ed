"""The page of `novikoff trace`, on which a reader steps through the run."""

from collections.abc import Callable
from functools import partial
from typing import TypedDict

import numpy as np

from novikoff.core.rows.block import dense
from novikoff.core.types import Array
from novikoff.pages import terms
from novikoff.pages.page import Page, Section, picture
from novikoff.pages.row_tables import Input
from novikoff.pages.table import PageTable
from novikoff.plot.moments import lap, moment_of, wrong_sentence
from novikoff.plot.proof import convergence
from novikoff.plot.scene import SPREAD_AXIS, Scene
from novikoff.separable.names import row_number, task_title
from novikoff.theorem import trace_wording as words
from novikoff.theorem.steps import Step
from novikoff.theorem.trace import Trace

STEPPER_VALUES = 30_000  # the most that a page holds of the rows, and again of the weights
_OTHER_CELLS = 12  # in a line of the table, beside the weights
_FEWEST_STEPS, _MOST_STEPS = 4, 1000
_MOST_LISTED = 100  # steps in the tables, which are also printed
_FEWEST_ROWS, _MOST_ROWS = 10, 400
PADDING = 0.12  # around the rows, as a share of their range
RULE = (
    "The perceptron takes the rows in turn. It adds to its weights each row that it gets wrong, or "
    "subtracts it if its class is the negative one: an update. An epoch is one pass over the rows."
)
BATCH_RULE = (
    "In each epoch, or pass over the rows, the batch rule adds to its weights all the rows that it "
    "gets wrong, subtracting those of the negative class: one update."
)
START = (
    "These are the first weights. A row's score is the intercept plus each weight times its value."
)
TABLE = "Each line has a row, its score under the weights of the line above, and the new weights."
CEILING = "‖w‖ is the length of the weights, which the proof holds under a ceiling."
FLOOR = (
    "w·u is their progress along the best separator u, which it holds above a floor. Since w·u "
    "cannot exceed ‖w‖, the run must end before the floor passes the ceiling. ‖w−αu‖ is the "
    "distance to a fixed multiple of u, which shrinks with each update."
)
SCOPE = (
    "This proves only that the data is {}. The updates, and their number, come from the run "
    "itself, which the command under “How this page was made” repeats."
)


class Stepper(TypedDict):
    """What templates/trace.js reads."""

    heading: list[str]
    table_style: str
    column_widths: list[int]
    first_weight: int  # among the columns
    # These have an entry for the start, and one for each step.
    lines: list[list[str]]
    weights: list[list[float]]
    added: list[list[int]]  # indices into `rows`
    wrong: list[str]  # a 0 or a 1 for each of `rows`
    status: list[str]
    told: list[str]  # what the update did
    moves: list[str]  # the legend's words for its rows
    in_cycle: list[bool]
    flat: bool  # whether `rows` are points on the page; if not, the script scores them
    rows: list[list[float]]  # none, if they are too wide to draw
    heights: list[float]  # of rows that are not flat
    view: list[list[float]]  # the range of each axis; that of the scores is set at each step
    sides: list[int]
    axes: list[str]
    classes: list[str]
    notes: list[str]


def _two_tables(
    trace: Trace, steps: list[Step], number: Callable[[int], int]
) -> tuple[list[list[str]], list[list[str]]]:
    """The updates, and the quantities of the proof, which has none at the start."""
    table = words.step_table(trace, steps, number)
    split = len(table[0]) - len(words.proof_heading(trace))
    heading, _, *lines = ([line[0], *line[split:]] for line in table)
    return [line[:split] for line in table], [heading, *lines]


def trace_page(trace: Trace, data: Input) -> Page:
    is_separable, details = trace.margin is not None, trace.details
    rule = "batch" if details.batch else "single-sample"
    subject = (
        f"In {data.name}, {task_title(details.task)}, by the {rule} rule{words.with_step(trace)}."
    )
    paragraphs = [terms.MARGIN, words.theorem_sentence(trace)]
    paragraphs.append(f"{CEILING} {FLOOR}" if is_separable else CEILING)
    proof = picture(lambda ax: convergence(trace, ax=ax), height=5.4)
    most_steps = STEPPER_VALUES // (details.task.n_features + 1 + _OTHER_CELLS)
    steps = words.first_and_last(trace.steps, int(np.clip(most_steps, _FEWEST_STEPS, _MOST_STEPS)))
    number = partial(row_number, data.locator)
    listed = words.first_and_last(trace.steps, min(len(steps), _MOST_LISTED) or 1)
    updates, of_proof = _two_tables(trace, listed, number)
    cut = f"These are {len(listed):,} of the {trace.n_updates:,} updates, from both ends."
    meaning = [TABLE, cut if len(listed) < trace.n_updates else ""]
    return Page(
        headline=f"{subject} {words.ending(trace)}",
        meaning=f"{terms.SEPARABLE} {BATCH_RULE if details.batch else RULE}",
        sections=[
            Section("The updates", None, meaning, PageTable.of(updates, left=0)),
            Section("The proof", proof, paragraphs, PageTable.of(of_proof, left=0)),
        ],
        proof_scope=SCOPE.format("separable" if is_separable else "not separable"),
        stepper=_stepper(trace, steps, _two_tables(trace, steps, number)[0]),
    )


def _rounded(values: Array) -> Array:
    """Finite, and to ten digits, so that wide rows are short in JSON. Flat ones need them all."""
    to_ten_digits = np.vectorize(lambda value: float(f"{value:.10g}"), otypes=[float])
    return np.asarray(to_ten_digits(np.nan_to_num(values)))


def _notes(trace: Trace, steps: list[Step], scene: Scene, is_drawn: bool) -> list[str]:
    """What the stepper leaves out."""
    notes = []
    if not is_drawn:
        notes.append("There are too many columns for a picture.")
    elif not scene.flat:
        notes.append(
            "With more than two columns, the line stays put and each row moves to its score."
        )
    if scene.note:
        notes.append(f"This shows {scene.note}.")
    if len(steps) < trace.n_updates:
        notes.append(
            f"The slider has {len(steps):,} of the {trace.n_updates:,} updates, from both ends."
        )
    if cut := words.cut_weights_sentence(trace):
        notes.append(f"{cut}.")
    return notes


def _cycle_sentence(trace: Trace, n_updates: int) -> str:
    updates = lap(trace)
    before = f"update {updates.start - 1:,}" if updates.start > 1 else "the start"
    if n_updates == updates[-1]:
        return f"↻ These are the weights of {before} again, so the cycle repeats for ever."
    return f"↻ In the cycle: step {updates.index(n_updates) + 1:,} of {len(updates):,}."


def _range(values: Array) -> list[float]:
    low, high = float(values.min()), float(values.max())
    pad = PADDING * high - PADDING * low or 1
    return [float(end) for end in np.nan_to_num([low - pad, high + pad])]


def _stepper(trace: Trace, steps: list[Step], table: list[list[str]]) -> Stepper:
    task = trace.details.task
    width = task.n_features + 1
    most_rows = int(np.clip(STEPPER_VALUES // width, _FEWEST_ROWS, _MOST_ROWS))

    heading, *lines = (line for line in table if line[0] != words.GAP)
    added_positions = sorted({step.rows[0] for step in steps})
    scene = Scene.of(task, added_positions[:most_rows], most=most_rows)
    added = [np.flatnonzero(scene.mask_of(step.rows)).tolist() for step in steps]

    rows, heights = [], []
    if scene.flat:
        points, *axes = scene.own_view()
        rows, view = points.tolist(), [_range(points[:, 0]), _range(points[:, 1])]
    else:
        if width * _FEWEST_ROWS <= STEPPER_VALUES:
            rows = _rounded(dense(scene.X)).tolist()
        heights = _rounded(scene.heights()).tolist()
        axes, view = ["score", SPREAD_AXIS], [[-1, 1], _range(np.array(heights))]

    box = np.array([[x, y] for x in view[0] for y in view[1]])
    start = trace.details.rule.start if trace.details.exact else trace.details.envelope.start
    states = [(0, list(start)), *((step.step, [*step.coef, step.intercept]) for step in steps)]
    moments = [moment_of(trace, scene, box, n_updates, w) for n_updates, w in states]
    status = []
    for (n_updates, _), moment in zip(states, moments):
        cycle = _cycle_sentence(trace, n_updates) if moment.is_in_cycle else ""
        status.append(
            " ".join(filter(None, [wrong_sentence(moment, scene), moment.sight.value, cycle]))
        )

    widest = PageTable(heading, [[f"↻ {line[0]}", *line[1:]] for line in lines])
    return Stepper(
        heading=heading,
        table_style=widest.style,
        column_widths=widest.column_widths,
        first_weight=len(words.ROW_HEADING),
        lines=lines,
        weights=(np.nan_to_num if scene.flat else _rounded)(trace.details.path(steps)).tolist(),
        added=[[], *added],
        wrong=["".join(np.where(moment.wrong, "1", "0")) for moment in moments],
        status=status,
        told=[START, *(words.step_sentence(trace, line) for line in lines[1:])],
        moves=["", *(f"just {words.move_of(trace, step)}" for step in steps)],
        in_cycle=[moment.is_in_cycle for moment in moments],
        flat=scene.flat,
        rows=rows,
        heights=heights,
        view=view,
        sides=scene.sides.tolist(),
        axes=axes,
        classes=scene.class_labels,
        notes=_notes(trace, steps, scene, is_drawn=bool(rows)),
    )
