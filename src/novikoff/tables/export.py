"""CSV output that a spreadsheet shows as text and numbers, never as formulas."""

import csv
import io
import os
from collections.abc import Iterable, Sequence
from typing import Any

from novikoff._base.atomic import atomic_write
from novikoff.tables.cells import marks_of
from novikoff.tables.files import DataFile
from novikoff.tables.schema import ReadOptions, Table


def as_text(cell: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from evaluating a cell. Numbers need none."""
    risky = isinstance(cell, str) and cell.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if risky and not marks_of(cell) else cell


def csv_text(rows: Iterable[Sequence[Any]]) -> str:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(map(as_text, row) for row in rows)
    return out.getvalue()


def write_csv(
    path: str | os.PathLike[str], header: list[str], rows: Iterable[Sequence[Any]]
) -> None:
    with atomic_write(path) as file:
        file.write(csv_text([header, *rows]).encode())


def original_rows(
    data: str, options: ReadOptions, table: Table, rows: list[int], distances: list[float]
) -> tuple[list[str], list[list[Any]]]:
    """These rows as the file spells them, each after its number, line and distance."""
    file, positions = DataFile(data, options, keep_text=True), [table.position(k) for k in rows]
    if file.is_libsvm():
        lines = file.text().split("\n")
        names, cells = ["text"], [[lines[(table.line(k) or 1) - 1]] for k in rows]
    else:
        frame = file.sheet().frame
        names, cells = frame.columns, [list(frame.row(position)) for position in positions]
    added = [
        name if name not in names else f"novikoff_{name}" for name in ("row", "line", "distance")
    ]
    leads = zip(positions, map(table.line, rows), distances, cells)
    return [*added, *names], [[p + 1, line, distance, *rest] for p, line, distance, rest in leads]
