"""What training has to tell the user: as data, in words, and as Python warnings."""

import warnings
from dataclasses import dataclass
from fractions import Fraction

from sklearn.exceptions import ConvergenceWarning

from novikoff.core.types import Array
from novikoff.core.words import count, count_above, listing, quoted


@dataclass(frozen=True)
class Notice:
    """The base of them all."""


@dataclass(frozen=True)
class ErrorsLeft:
    """Among the training rows that have weight."""

    wrong: int
    due: int | None = None  # rows on which the rule would still update; counted if none is wrong


@dataclass(frozen=True)
class NotConverged(Notice):
    """A learner other than the perceptron ran out of iterations."""

    max_iter: int


@dataclass(frozen=True)
class StillImproving(Notice):
    """The perceptron ran out of epochs before its own test of progress ended the run."""

    max_iter: int


@dataclass(frozen=True)
class SeparabilityUndecided(Notice):
    """The perceptron stopped short, and the proof's budget ran out."""

    left: ErrorsLeft


@dataclass(frozen=True)
class UnfinishedOnInseparable(Notice):
    """The perceptron ran out of epochs, on data that no hyperplane separates."""

    max_iter: int
    left: ErrorsLeft


@dataclass(frozen=True)
class UnfinishedOnSeparable(Notice):
    """The perceptron ran out of epochs, though a separator exists."""

    max_iter: int
    left: ErrorsLeft
    mistake_bound: Fraction
    penalised: bool


@dataclass(frozen=True)
class MarginTooThin(Notice):
    """Floats could not find the widest separator."""


@dataclass(frozen=True)
class SoftMarginUnfinished(Notice):
    """The soft margin's solver stopped short of the optimum."""


@dataclass(frozen=True)
class GivenCell:
    """One value as the caller gave it."""

    column: str  # its number, or its name in quotes
    position: int
    spelling: str


@dataclass(frozen=True)
class ConflictOfRoundedValues(Notice):
    """A conflict was proved for the floats, and `cell` is not the float that stood for it."""

    positions: tuple[int, ...]
    cell: GivenCell


@dataclass(frozen=True)
class ByClass(Notice):
    """With several classes: a label and its notice, for each class that has one."""

    notices: tuple[tuple[object, Notice], ...]


@dataclass(frozen=True)
class ForeignWarning(Notice):
    """A warning from another library, which has only its text."""

    text: str


FEW_CLASSES = 5  # that get a line each


@dataclass(frozen=True)
class Remedies:
    """What to do next, as each kind of user would do it."""

    scale: str
    raise_max_iter: str
    check: str
    separator: str
    see_conflict: str


IN_PYTHON = Remedies(
    scale="Scale the columns",
    raise_max_iter="raise max_iter",
    check="novikoff.separability(X, y)",
    separator="novikoff.separability(X, y).hyperplane",
    see_conflict="see conflict_",
)
IN_TERMINAL = Remedies(
    scale="Leave out any --no-scale",
    raise_max_iter="raise --param max_iter",
    check="novikoff check",
    separator="novikoff check",
    see_conflict="novikoff check names the conflict",
)


def _ended(max_iter: int) -> str:
    return f"max_iter={max_iter} ended the run"


def _errors(left: ErrorsLeft) -> str:
    wrong = f"{count(left.wrong, 'error')} left"
    if left.due is None:
        return wrong
    return f"{wrong}, but {count(left.due, 'row')} still due an update"


def _on_separable(notice: UnfinishedOnSeparable, remedies: Remedies) -> str:
    options = [remedies.scale, remedies.raise_max_iter]
    if notice.penalised:
        options.append("weaken the penalty")
    return (
        f"{_ended(notice.max_iter)} with {_errors(notice.left)}, though the data is separable: "
        f"the plain rule's mistake bound is {count_above(notice.mistake_bound, 3)} updates. "
        f"{', '.join(options)}, or take the separator from {remedies.separator}."
    )


def _rounded_conflict(notice: ConflictOfRoundedValues) -> str:
    cell = notice.cell
    return (
        f"The conflict among rows {listing(notice.positions)} is about values rounded to floats, "
        f"so the data as given may be separable: column {cell.column} holds {cell.spelling} in "
        f"row {cell.position}. Subtract an offset from that column or rescale it; "
        "or, if the lost digits do not matter, convert it to floats yourself."
    )


def _by_class(notice: ByClass, in_terminal: bool) -> str:
    opening = "For" if in_terminal else "Class"
    shown, rest = notice.notices, notice.notices[1:]
    if len(shown) > FEW_CLASSES:
        shown = shown[:1]
    lines = [
        f"{opening} {quoted(label)}: {notice_sentence(own, in_terminal)}" for label, own in shown
    ]
    if len(shown) < len(notice.notices):
        labels = listing((quoted(label) for label, _ in rest), FEW_CLASSES)
        lines.append(f"Training also stopped short for {len(rest):,} more classes: {labels}.")
    return "\n".join(lines)


def notice_sentence(notice: Notice, in_terminal: bool = False) -> str:
    """The text of a warning. With a few classes it has a line for each."""
    remedies = IN_TERMINAL if in_terminal else IN_PYTHON
    match notice:
        case NotConverged(max_iter):
            return (
                f"{_ended(max_iter)} before convergence. {remedies.scale} or "
                f"{remedies.raise_max_iter}; {remedies.check} tells whether a separator exists."
            )
        case StillImproving(max_iter):
            return f"{_ended(max_iter)} before convergence; {remedies.raise_max_iter}."
        case SeparabilityUndecided(left):
            return (
                f"Training stopped with {_errors(left)}, and separability is undecided: "
                f"the proof's budget ran out. {remedies.check} settles it."
            )
        case UnfinishedOnInseparable(max_iter, left):
            return (
                f"{_ended(max_iter)} with {_errors(left)}. "
                f"The data is not separable; {remedies.see_conflict}."
            )
        case UnfinishedOnSeparable():
            return _on_separable(notice, remedies)
        case MarginTooThin():
            return (
                "The data is separable, but its margin is too thin for floats to find the widest "
                f"separator. {remedies.separator} is an exact one."
            )
        case SoftMarginUnfinished():
            return f"The soft margin stopped short of its optimum. {remedies.scale} or lower C."
        case ConflictOfRoundedValues():
            return _rounded_conflict(notice)
        case ByClass():
            return _by_class(notice, in_terminal)
        case ForeignWarning(text):
            return text
    raise TypeError(f"There are no words for a {type(notice).__name__}.")


def warn(notice: Notice, category: type[Warning] = ConvergenceWarning) -> None:
    """The warning is of exactly that category, and carries the notice."""
    warning = category(notice_sentence(notice))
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
