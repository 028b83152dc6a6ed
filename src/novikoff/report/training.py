"""The sentences about a training run: for a Python caller, or with flags for a terminal."""

from dataclasses import dataclass

from novikoff._base.words import count, count_above, listing, quoted
from novikoff.training import notices
from novikoff.training.notices import Notice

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


def _errors(left: notices.ErrorsLeft) -> str:
    wrong = f"{count(left.wrong, 'error')} left"
    if left.due is None:
        return wrong
    return f"{wrong}, but {count(left.due, 'row')} still due an update"


def _on_separable(notice: notices.UnfinishedOnSeparable, remedies: Remedies) -> str:
    options = [remedies.scale, remedies.raise_max_iter]
    if notice.penalised:
        options.append("weaken the penalty")
    return (
        f"{_ended(notice.max_iter)} with {_errors(notice.left)}, though the data is separable: "
        f"the plain rule's mistake bound is {count_above(notice.mistake_bound, 3)} updates. "
        f"{', '.join(options)}, or take the separator from {remedies.separator}."
    )


def _rounded_conflict(notice: notices.ConflictOfRoundedValues) -> str:
    cell = notice.cell
    return (
        f"The conflict among rows {listing(notice.positions)} is about values rounded to floats, "
        f"so the data as given may be separable: column {cell.column} holds {cell.spelling} in "
        f"row {cell.position}. Subtract an offset from that column or rescale it; "
        "or, if the lost digits do not matter, convert it to floats yourself."
    )


def _by_class(notice: notices.ByClass, in_terminal: bool) -> str:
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
        case notices.NotConverged(max_iter):
            return (
                f"{_ended(max_iter)} before convergence. {remedies.scale} or "
                f"{remedies.raise_max_iter}; {remedies.check} tells whether a separator exists."
            )
        case notices.StillImproving(max_iter):
            return f"{_ended(max_iter)} before convergence; {remedies.raise_max_iter}."
        case notices.SeparabilityUndecided(left):
            return (
                f"Training stopped with {_errors(left)}, and separability is undecided: "
                f"the proof's budget ran out. {remedies.check} settles it."
            )
        case notices.UnfinishedOnInseparable(max_iter, left):
            return (
                f"{_ended(max_iter)} with {_errors(left)}. "
                f"The data is not separable; {remedies.see_conflict}."
            )
        case notices.UnfinishedOnSeparable():
            return _on_separable(notice, remedies)
        case notices.MarginTooThin():
            return (
                "The data is separable, but its margin is too thin for floats to find the widest "
                f"separator. {remedies.separator} is an exact one."
            )
        case notices.SoftMarginUnfinished():
            return f"The soft margin stopped short of its optimum. {remedies.scale} or lower C."
        case notices.ConflictOfRoundedValues():
            return _rounded_conflict(notice)
        case notices.ByClass():
            return _by_class(notice, in_terminal)
        case notices.ForeignWarning(text):
            return text
    raise TypeError(f"There are no words for a {type(notice).__name__}.")
