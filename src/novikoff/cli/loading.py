"""From a command's arguments to rows. Commands import this late, so that --help is quick."""

import errno
import os
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from novikoff._base.words import listing, quoted
from novikoff.cli.command import resources
from novikoff.cli.console import note, progress
from novikoff.cli.options import Reading, Scale, Task
from novikoff.cli.scale import Plan, planned
from novikoff.rows.inputs import source_from_table, wants_binary
from novikoff.rows.signed import SignedRows, chosen_tasks
from novikoff.rows.source import Source
from novikoff.tables.coding import dropped_rows
from novikoff.tables.files import DataFile, describe_table
from novikoff.tables.regression import Regression
from novikoff.tables.regression_files import read_regression
from novikoff.tables.schema import Places, ReadOptions, Schema, Table
from novikoff.tables.shards import part_paths


def read_options(reading: Reading, **defaults: str) -> ReadOptions:
    given: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else str(value)
        for name, value in asdict(reading).items()
        if value is not None
    }
    return ReadOptions(**{**defaults, **given})


def options_like(options: ReadOptions, schema: Schema) -> ReadOptions:
    """Options that choose the columns of a regression's certificate again."""
    if schema.from_formula:
        raise ValueError("The certificate was made with a formula; give it again with --formula.")
    columns = schema.columns or ()
    return replace(
        options,
        target=options.target or schema.target,
        features=tuple(column.name for column in columns),
        categorical=tuple(column.name for column in columns if column.levels),
    )


def check_outputs(inputs: list[str | Path], *outputs: Path | None) -> None:
    """Refuse, before any work, an output that cannot be written or would replace an input."""
    taken = [Path(path).resolve() for name in inputs for path in part_paths(str(name))]
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise ValueError(f"{path} is already an input or output; choose another name.")
        if path.is_dir() or not path.resolve().parent.is_dir():
            code = errno.EISDIR if path.is_dir() else errno.ENOENT
            raise OSError(code, os.strerror(code), str(path))
        taken.append(path.resolve())


@dataclass(frozen=True)
class Loaded:
    places: Places
    source: Source
    notes: list[str]  # how the file was read
    bounded: bool = False  # whether the user asked that the rows not be gathered


def plan_for(scale: Scale) -> Plan:
    return resources.get().enter_context(planned(scale))


def load_table(
    data: str, options: ReadOptions, numbers: str = "auto", like: Schema | None = None
) -> tuple[Table, Loaded]:
    with progress("Reading"):
        table = DataFile(data, options, like).table()
    notes = [describe_table(len(table.codes), table.schema, table.left_out), *table.notes]
    return table, Loaded(table, source_from_table(table, numbers), notes)


def load(
    data: str, options: ReadOptions, scale: Scale, numbers: str = "auto", like: Schema | None = None
) -> Loaded:
    plan = plan_for(scale)
    if not plan.streams(data, options):
        return load_table(data, options, numbers, like)[1]
    with progress("Reading"):
        stream = plan.open(data, options, like)
        source = stream.source(wants_binary(numbers))
        left_out = stream.left_out + dropped_rows(source.n_dropped)
    source.pool_cells = plan.pool_cells
    read = describe_table(source.n_rows, source.schema, left_out)
    return Loaded(source, source, [read, *stream.notes], plan.bounded)


def tell(loaded: Loaded) -> None:
    for line in loaded.notes:
        note(line)


def load_regression(
    data: str, options: ReadOptions, formula: str | None, weights: str | None, task: Task
) -> tuple[Regression, Loaded]:
    if formula and (options.target or options.features):
        raise ValueError("A formula names its own columns; leave out --target and --features.")
    with progress("Reading"):
        model, notes = read_regression(
            DataFile(data, options), formula, weights, not task.no_intercept
        )
    return model, Loaded(model.table, source_from_table(model.table, task.numbers), notes)


def tasks_of(source: Source, task: Task, intercept: bool = True) -> list[SignedRows]:
    return chosen_tasks(source, task.positive, task.negative, intercept and not task.no_intercept)


def only_task(source: Source, task: Task, intercept: bool = True) -> SignedRows:
    first, *others = tasks_of(source, task, intercept)
    if others:
        labels = listing(map(quoted, source.schema.class_names), most=30)
        raise ValueError(f"There are more than two classes ({labels}); pick one with --positive.")
    return first
