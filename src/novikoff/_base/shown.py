"""The one route from a finding to its words. It is lazy, since `report` is a layer above."""


def worded(finding: object) -> str:
    """The summary of a result, or the text of a warning, for a Python caller."""
    from novikoff.report.results import summary

    return summary(finding)


def noted(result: object) -> list[str]:
    """The sentences that qualify a result."""
    from novikoff.report.results import notes

    return notes(result)


class Shown:
    """A result that prints as its summary, and shows a table too in a notebook."""

    def __repr__(self) -> str:
        return worded(self)

    def _repr_html_(self) -> str:
        from novikoff.report.results import as_html

        return as_html(self)
