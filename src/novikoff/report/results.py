"""Where a result's `repr`, a warning's text and a notebook's table come from."""

from functools import singledispatch


@singledispatch
def summary(finding: object) -> str:
    raise TypeError(f"There are no words for a {type(finding).__name__}.")


def as_html(result: object) -> str:
    raise NotImplementedError
