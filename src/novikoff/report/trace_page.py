"""The page of `novikoff trace`, on which a reader steps through the run."""

from functools import partial
from typing import NamedTuple, TypedDict

import numpy as np

from novikoff._base.types import Array
from novikoff.plot.proof import convergence
from novikoff.plot.scene import SPREAD_AXIS, Scene
from novikoff.report.names import row_number
from novikoff.report.page import Section, picture
from novikoff.report.trace import GAP, first_and_last, step_table, trace_summary
from novikoff.rows.block import dense
from novikoff.tables.schema import Locator
from novikoff.theorem.steps import Step
from novikoff.theorem.trace import Trace

STEPPER_VALUES = 30_000  # the most that a page holds of the rows, and again of the weights
_OTHER_CELLS = 9  # in a line of the table, beside the weights
_FEWEST_STEPS, _MOST_STEPS = 4, 1000
_FEWEST_ROWS, _MOST_ROWS = 10, 400


class Stepper(TypedDict):
    """What templates/trace.js reads."""

    heading: list[str]
    # These three have an entry for the start, and one for each step.
    lines: list[list[str]]
    weights: list[list[float]]
    added: list[list[int]]  # indices into `rows`
    flat: bool  # whether `rows` are points on the page; if not, the script scores them
    rows: list[list[float]]  # none, if they are too wide to draw
    heights: list[float]  # of rows that are not flat
    sides: list[int]
    axes: list[str]
    classes: list[str]
    note: str


class TracePage(NamedTuple):
    verdict: str
    sections: list[Section]
    stepper: Stepper


def trace_page(trace: Trace, locator: Locator) -> TracePage:
    proof = picture(lambda ax: convergence(trace, ax=ax), height=5.6)
    return TracePage(trace_summary(trace), [Section("The proof", proof)], _stepper(trace, locator))


def _rounded(values: Array) -> Array:
    """Finite, and to ten digits, so that they are short in JSON."""
    to_ten_digits = np.vectorize(lambda value: float(f"{value:.10g}"), otypes=[float])
    return np.asarray(to_ten_digits(np.nan_to_num(values)))


def _note(trace: Trace, steps: list[Step], scene: Scene) -> str:
    """What the stepper leaves out."""
    notes = []
    if scene.note:
        notes.append(scene.note)
    if len(steps) < trace.n_updates:
        notes.append(f"{len(steps):,} of the {trace.n_updates:,} updates, from both ends")
    return "; ".join(notes)


def _stepper(trace: Trace, locator: Locator) -> Stepper:
    task = trace.details.task
    width = task.n_features + 1
    most_steps = int(np.clip(STEPPER_VALUES // (width + _OTHER_CELLS), _FEWEST_STEPS, _MOST_STEPS))
    most_rows = int(np.clip(STEPPER_VALUES // width, _FEWEST_ROWS, _MOST_ROWS))

    steps = first_and_last(trace.steps, most_steps)
    heading, *lines = step_table(trace, steps, partial(row_number, locator))
    added_positions = sorted({step.rows[0] for step in steps})
    scene = Scene.of(task, added_positions[:most_rows], most=most_rows)
    added = [np.flatnonzero(scene.mask_of(step.rows)).tolist() for step in steps]

    rows, heights = [], []
    if scene.flat:
        view = scene.own_view()
        rows = _rounded(view.points).tolist()
        axes = [view.x_name, view.y_name]
    else:
        if width * _FEWEST_ROWS <= STEPPER_VALUES:
            rows = _rounded(dense(scene.X)).tolist()
        heights = _rounded(scene.heights()).tolist()
        axes = ["score", SPREAD_AXIS]

    return Stepper(
        heading=heading,
        lines=[line for line in lines if line[0] != GAP],
        weights=_rounded(trace.details.path(steps)).tolist(),
        added=[[], *added],
        flat=scene.flat,
        rows=rows,
        heights=heights,
        sides=scene.sides.tolist(),
        axes=axes,
        classes=list(task.names),
        note=_note(trace, steps, scene),
    )
