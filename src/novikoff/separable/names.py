"""How rows, tasks and margins are named in every report."""

from novikoff.core.rows.tasks import Task
from novikoff.core.schema import Locator
from novikoff.core.words import figure_above, figure_below
from novikoff.separable.prove.margin import Margin


def task_title(task: Task) -> str:
    negative, positive = task.names
    title = f"{positive} against {negative}"
    return title if task.fit_intercept else f"{title}, with no intercept"


def row_number(locator: Locator, row: int) -> int:
    """As the command line counts: from 1, in the whole input."""
    return locator.position(row) + 1


def row_name(locator: Locator, row: int) -> str:
    name, location = f"row {row_number(locator, row)}", locator.location(row)
    return f"{name} ({location})" if location else name


def margin_words(margin: Margin) -> str:
    lower, upper = figure_below(margin.lower), figure_above(margin.upper)
    return f"γ = {lower}" if margin.tight else f"{lower} ≤ γ ≤ {upper}"
