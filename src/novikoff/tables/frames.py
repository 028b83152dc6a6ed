"""A caller's pandas or polars frame as a coded table."""

import warnings
from dataclasses import replace
from typing import Any

from novikoff._base.words import quoted
from novikoff.formats.frames import frame_sheet
from novikoff.formats.options import ReadOptions
from novikoff.tables.arrays import is_frame, labelled, numeric_matrix, refuse_dask
from novikoff.tables.coding import code_sheet
from novikoff.tables.notes import Note, TextOfValues
from novikoff.tables.schema import Schema, Table


def frame_options(like: Schema | None) -> ReadOptions:
    """A caller's values are taken as they are, unless an earlier coding merged spellings."""
    if like is None:
        return ReadOptions(case_sensitive=True)
    return ReadOptions(case_sensitive=like.case_sensitive, version=like.version)


def warn_of_spelled_values(notes: tuple[Note, ...]) -> None:
    """Levels make most data separable, so this must not pass unseen."""
    for note in notes:
        if isinstance(note, TextOfValues):
            warnings.warn(
                f"Column {quoted(note.column)} is text that spells {note.spells}, and is coded as "
                f"levels; convert it to {note.spells}, or to a Categorical if levels are meant.",
                stacklevel=2,
            )


def code_frame(
    frame: Any, like: Schema | None = None, predicting: bool = False, for_regression: bool = False
) -> Table:
    """With no labels yet. A regression drops rows with gaps, and keeps a Categorical's order."""
    refuse_dask(frame)
    options = replace(frame_options(like), missing="drop" if for_regression else None)
    table = code_sheet(
        frame_sheet(frame),
        options,
        like,
        labelled=False,
        predicting=predicting,
        in_declared_order=for_regression,
    )
    warn_of_spelled_values(table.reading.notes)
    return table


def table_from_arrays(X: Any, y: Any, like: Schema | None = None) -> Table:
    if not is_frame(X):
        return labelled(numeric_matrix(X), y, like)
    coded = code_frame(X, like)
    table = labelled(coded.X, y, like)
    schema = replace(table.schema, columns=coded.schema.columns, read=coded.schema.read)
    return replace(table, schema=schema, binary=coded.binary, reading=coded.reading)
