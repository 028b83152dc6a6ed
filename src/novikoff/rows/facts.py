"""What a result remembers of its data, once the rows themselves are gone."""

from dataclasses import dataclass

from novikoff.rows.profile import Profile
from novikoff.rows.tasks import Task
from novikoff.tables.notes import Note
from novikoff.tables.schema import Schema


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
