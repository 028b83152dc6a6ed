"""What `removals` found, in words."""

from novikoff._base.words import count, figure, listing
from novikoff.diagnosis.removals import Removals
from novikoff.report.names import row_name
from novikoff.report.reading import closing_lines
from novikoff.tables.schema import Table


def headline(result: Removals) -> str:
    if not result.removed_rows:
        return "The data is separable as it is: no row needs to go."
    fewer = "no fewer will do" if result.optimal else f"at least {result.lower_bound:,} must go"
    n_rows = count(result.details.facts.n_rows, "row")
    return (
        f"Without {len(result.removed_rows):,} of its {n_rows} the data is separable, "
        f"and it is proved that {fewer}."
    )


def removals_summary(result: Removals) -> str:
    lines = [headline(result)]
    if result.removed_rows:
        rows = listing(result.removed_rows)
        lines.append(f"Furthest on the wrong side first, counting from 0: {rows}.")
    return "\n".join(lines + closing_lines(result.details.facts))


def distance_table(result: Removals) -> list[list[str]]:
    pairs = zip(result.removed_rows, result.distances)
    return [["row", "on the wrong side by"], *([str(row), figure(far)] for row, far in pairs)]


def terminal_table(result: Removals, table: Table, most: int) -> list[list[str]]:
    lines, labels = [["", "label", "on the wrong side by"]], table.schema.class_names
    for row, distance in zip(result.removed_rows[:most], result.distances):
        lines.append([row_name(table, row), labels[table.codes[row]], figure(distance, 3)])
    return lines
