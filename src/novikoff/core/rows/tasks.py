"""Tasks: the constraints that set one class against another, or against the rest."""

from dataclasses import dataclass

import numpy as np

from novikoff.core.notes import Note
from novikoff.core.rows.constraints import Constraints
from novikoff.core.rows.profile import Profile
from novikoff.core.rows.source import Source
from novikoff.core.schema import Schema
from novikoff.core.words import listing, quoted


@dataclass(frozen=True, eq=False)
class Task(Constraints):
    positive: int
    negative: int | None  # None for all the other classes

    @classmethod
    def of(cls, source: Source, positive: int, negative: int | None, fit_intercept: bool) -> "Task":
        sides = np.zeros(len(source.schema.classes), dtype=np.int8)
        sides[slice(None) if negative is None else negative] = -1
        sides[positive] = 1
        return cls(source, sides, bool(fit_intercept), positive, negative)

    def between(self, positive: int, negative: int | None) -> "Task":
        """Another task on the same rows."""
        return Task.of(self.source, positive, negative, self.fit_intercept)

    @property
    def names(self) -> tuple[str, str]:
        """The negative side and the positive side, in words."""
        labels = self.source.schema.short_class_names(60)
        negative = "the rest" if self.negative is None else quoted(labels[self.negative])
        return negative, quoted(labels[self.positive])


def classes_present(source: Source) -> list[int]:
    """The codes of the classes that have rows, which must be at least two."""
    present = np.flatnonzero(source.class_counts).tolist()
    if not present:
        raise ValueError("There are no rows to work on; give at least one row of each class.")
    if len(present) == 1:
        where = f"Column {quoted(source.schema.target)}" if source.schema.target else "y"
        label = quoted(source.schema.class_names[present[0]])
        raise ValueError(f"{where} has only one class, {label}; give rows of at least two.")
    return present


def two_class_task(source: Source, fit_intercept: bool) -> Task:
    """The task whose positive side is the larger of exactly two labels."""
    present = classes_present(source)
    if len(present) > 2:
        labels = listing(quoted(source.schema.class_names[code]) for code in present)
        raise ValueError(
            f"y has {len(present):,} classes ({labels}), and this needs two; "
            "pass y == label to set one class against the rest."
        )
    return Task.of(source, present[1], present[0], bool(fit_intercept))


def chosen_tasks(
    source: Source, positive: str | None, negative: str | None, fit_intercept: bool
) -> list[Task]:
    """The tasks that two optional labels pick: by default, each class against the rest."""
    present, schema = classes_present(source), source.schema

    def code_of(label: str) -> int:
        code = schema.class_code(label)
        if code is None or code not in present:
            known = listing((quoted(schema.class_names[k]) for k in present), most=30)
            raise ValueError(f"There is no class {quoted(label)}; choose from {known}.")
        return code

    against = None if negative is None else code_of(negative)
    positives = [k for k in present if k != against] if positive is None else [code_of(positive)]
    if against in positives:
        raise ValueError("--positive and --negative name the same class; change one.")
    if len(present) == 2:
        positives = positives[-1:]
        against = sum(present) - positives[0]
    return [Task.of(source, k, against, fit_intercept) for k in positives]


@dataclass(frozen=True)
class TaskFacts:
    n_rows: int
    names: tuple[str, str]  # of the negative side and the positive
    fit_intercept: bool
    schema: Schema
    profile: Profile
    notes: tuple[Note, ...]

    @classmethod
    def of(cls, task: Task) -> "TaskFacts":
        source = task.source
        return cls(
            n_rows=len(task),
            names=task.names,
            fit_intercept=task.fit_intercept,
            schema=source.schema,
            profile=source.profile,
            notes=source.reading.notes,
        )
