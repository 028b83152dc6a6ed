"""Notices as Python warnings, and back."""

import warnings

from sklearn.exceptions import ConvergenceWarning

from novikoff._base.shown import worded
from novikoff._base.types import Array
from novikoff.training.notices import ByClass, ForeignWarning, Notice


def warn(notice: Notice, category: type[Warning] = ConvergenceWarning) -> None:
    """The warning is of exactly that category, and carries the notice."""
    warning = category(worded(notice))
    vars(warning)["notice"] = notice
    warnings.warn(warning, stacklevel=3)


def warn_by_class(classes: Array, notices: list[Notice | None]) -> None:
    """At most one warning, from the notices of all the two-class models."""
    if len(notices) == 1:
        if notices[0]:
            warn(notices[0])
    elif named := tuple((label, notice) for label, notice in zip(classes, notices) if notice):
        warn(ByClass(named))


def notice_of(warning: Warning | str) -> Notice:
    notice = getattr(warning, "notice", None)
    return notice if isinstance(notice, Notice) else ForeignWarning(str(warning))
