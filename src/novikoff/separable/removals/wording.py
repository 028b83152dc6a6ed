"""What `removals` found, in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from novikoff.core.rows.tasks import Task
from novikoff.core.schema import Table
from novikoff.core.words import count, figure, listing
from novikoff.reading.wording import closing_lines
from novikoff.separable.names import row_name, task_title

if TYPE_CHECKING:
    from novikoff.separable.removals.result import Removals

ROOM = (
    "The rows are few enough for the hyperplane to have room to absorb wrong labels: a row can be "
    "mislabelled and still not have to go. To look for wrong labels, run {}."
)


def headline(result: Removals) -> str:
    if not result.removed_rows:
        return "The data is separable as it is: no row needs to go."
    fewer = "no fewer will do" if result.optimal else f"at least {result.lower_bound:,} must go"
    n_rows = count(result.details.facts.n_rows, "row")
    return (
        f"Without {len(result.removed_rows):,} of its {n_rows} the data is separable, "
        f"and it is proved that {fewer}."
    )


def named_headline(result: Removals, task: Task, file: str) -> str:
    return f"In {file}, {task_title(task)}. {headline(result)}"


def notes(result: Removals, in_terminal: bool = False) -> list[str]:
    details, lines = result.details, []
    if not result.optimal:
        option = "--time-limit" if in_terminal else "time_limit"
        lines.append(
            f"The time limit of {details.time_limit:g} s ran out, so fewer rows may do, and other "
            f"ones; a longer {option} may find them."
        )
    if details.is_one_class:
        lines.append(
            "These rows are simply one whole class: no hyperplane was found that beats putting "
            "every row on one side. They say nothing about which labels are wrong."
        )
    if details.has_room:
        how = "--doubtful FILE" if in_terminal else "with its option for doubtful labels"
        lines.append(ROOM.format(f"the command novikoff fit {how}"))
    return lines


def proof_scope(result: Removals) -> str:
    """What the certificate proves of the headline."""
    certified = result.details.certified_bound
    if certified == result.lower_bound:
        return "This proves the whole headline."
    return (
        f"This proves that the other rows are separable, and that at least {certified:,} must go. "
        f"That {result.lower_bound:,} must go was proved by an exhaustive search, which a "
        "certificate does not record."
    )


def removals_summary(result: Removals) -> str:
    lines = [headline(result)]
    if result.removed_rows:
        order = "Rows" if result.details.is_one_class else "Furthest on the wrong side first"
        lines.append(f"{order}, counting from 0: {listing(result.removed_rows)}.")
    closing = closing_lines(result.details.facts, result.details.hangs_on_reading)
    return "\n".join(lines + notes(result) + closing)


def distance_table(result: Removals) -> list[list[str]]:
    pairs = zip(result.removed_rows, result.distances)
    return [["row", "on the wrong side by"], *([str(row), figure(far)] for row, far in pairs)]


def terminal_table(result: Removals, table: Table, most: int) -> list[list[str]]:
    lines, labels = [["", "label", "on the wrong side by"]], table.schema.short_class_names(32)
    for row, distance in zip(result.removed_rows[:most], result.distances):
        lines.append([row_name(table, row), labels[table.codes[row]], figure(distance, 3)])
    return lines
