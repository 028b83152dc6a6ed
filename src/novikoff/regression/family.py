"""What a family's likelihood asks of a direction in which the fit could run off."""

from novikoff._base.words import listing, quoted
from novikoff.regression.model import NOT_BINARY, Regression
from novikoff.rows.inputs import source_from_table
from novikoff.rows.tasks import Task, classes_present


def binomial_task(model: Regression, numbers: str) -> Task:
    """x·w ≥ 0 on a success, and x·w ≤ 0 on a failure. A row with both is held once as each."""
    source = source_from_table(model.table, numbers)
    present = [0, 1] if model.grouped and source.n_rows else classes_present(source)
    if len(present) > 2:
        values = listing((quoted(source.schema.class_names[code]) for code in present), 5)
        raise ValueError(f"The response is not binary, since it holds {values}; {NOT_BINARY}.")
    return Task.of(source, present[1], present[0], model.intercept)
