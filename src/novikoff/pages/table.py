"""A table on a page. Where it has no room for its columns, each row wraps, with its names."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.cells import cell_len

from novikoff.core.words import inert

TABLE_WIDTHS = range(30, 111, 5)  # in digits; the style sheet has a rule for each
PADDING = 2  # of a cell, in digits
NARROWEST_TEXT = 14  # longer text wraps within its cell


@dataclass(frozen=True)
class PageTable:
    heading: Sequence[str]
    rows: Sequence[Sequence[str]]  # one may stop short of the last columns
    left: int = 1  # how many of the columns are set to the left

    @classmethod
    def of(cls, lines: Sequence[Sequence[str]], left: int = 1) -> "PageTable":
        """From lines with the heading first."""
        return cls(lines[0], lines[1:], left)

    @property
    def column_widths(self) -> list[int]:
        """The least that each can have. A number is never broken, and a long name may be."""
        widths = [min(cell_len(inert(name)), NARROWEST_TEXT) for name in self.heading]
        for row in self.rows:
            for j, cell in enumerate(row):
                width = cell_len(inert(cell))
                is_number = not cell.strip("0123456789+-.,/e")
                widths[j] = max(widths[j], min(width, 30 if is_number else NARROWEST_TEXT))
        return widths

    @property
    def style(self) -> str:
        """The class that has it wrap below the width that it needs."""
        needed = sum(width + PADDING for width in self.column_widths)
        return next((f"needs-{w}" for w in TABLE_WIDTHS if w >= needed), "needs-more")
