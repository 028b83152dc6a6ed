"""How a result shows itself: as its summary, and in a notebook with a table too."""

from html import escape

MOST_ROWS = 40


def _text(value: str) -> str:
    return escape(value).replace("$", "<span>$</span>")  # or MathJax would pair them up


def _as_html(summary: str, table: list[list[str]]) -> str:
    lead, *rest = summary.split("\n")
    parts = [f"<p><strong>{_text(lead)}</strong></p>", *(f"<p>{_text(line)}</p>" for line in rest)]
    if len(table) > 1:
        head = "".join(f"<th>{_text(cell)}</th>" for cell in table[0])
        rows = (
            "".join(f"<td>{_text(cell)}</td>" for cell in row) for row in table[1 : MOST_ROWS + 1]
        )
        body = "".join(f"<tr>{row}</tr>" for row in rows)
        parts.append(f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>")
    if len(table) > MOST_ROWS + 1:
        parts.append(f"<p>Only the first {MOST_ROWS} rows are shown.</p>")
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


class Shown:
    """A result whose `repr` is its summary."""

    def _table(self) -> list[list[str]]:
        """A heading and rows, to show under the summary in a notebook."""
        return []

    def _repr_html_(self) -> str:
        return _as_html(repr(self), self._table())
