"""A table on a page. Where it has no room for its columns, each row wraps, with its names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from rich.cells import cell_len

from novikoff.core.words import inert

TABLE_WIDTHS = range(20, 171, 2)  # in digits; the style sheet has a rule for each
PADDING = 1.5  # of a cell, in digits
BOLDNESS = 1  # what a heading needs beyond its letters' count
NARROWEST_TEXT = 14  # longer text wraps within its cell


def _word_width(word: str) -> int:
    """A number is never broken."""
    is_number = not word.strip("0123456789+-.,/e()")
    return min(cell_len(word), 30 if is_number else NARROWEST_TEXT)


def _least_width(text: str, breaks: str) -> int:
    """A text breaks between its words, and a long one keeps some room."""
    widest = max(map(_word_width, re.split(breaks, inert(text))))
    return max(widest, NARROWEST_TEXT if len(text) > 4 * NARROWEST_TEXT else 0)


@dataclass(frozen=True)
class PageTable:
    heading: Sequence[str]
    rows: Sequence[Sequence[str]]  # one may stop short of the last columns
    left: int = 1  # how many of the columns are set to the left

    @classmethod
    def of(cls, lines: Sequence[Sequence[str]], left: int = 1) -> "PageTable":
        """From lines with the heading first."""
        return cls(lines[0], lines[1:], left)

    @cached_property
    def column_widths(self) -> list[int]:
        """The least that each can have."""
        widths = [_least_width(name, "(?<=[_=])| ") + BOLDNESS for name in self.heading]
        for row in self.rows:
            for j, cell in enumerate(row):
                widths[j] = max(widths[j], _least_width(cell, " "))
        return widths

    @property
    def style(self) -> str:
        """The class that has it wrap below the width that it needs."""
        needed = sum(width + PADDING for width in self.column_widths)
        return next((f"needs-{w}" for w in TABLE_WIDTHS if w >= needed), "needs-more")
