"""How results appear in a notebook."""

from typing import Any


class Shown:
    def _table(self) -> list[list[Any]]:
        """A heading and rows, to show below the summary."""
        return []

    def _repr_html_(self) -> str:
        from novikoff.report.notebook import as_html

        return as_html(repr(self), self._table())
