"""The columns that folders named key=value hold, as Spark, Hive and pyarrow write them."""

from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from novikoff.reading.formats.folders import root_of
from novikoff.reading.formats.objects import exact_numbers, with_iso_dates
from novikoff.reading.formats.options import ReadOptions
from novikoff.reading.formats.sheet import Origin, Sheet, TypedColumn, match_name


def _key(folder: str) -> str:
    """Empty for a folder that holds no column."""
    key, sign, _ = folder.partition("=")
    return unquote(key) if sign else ""


def _asked_for(root: Path, options: ReadOptions) -> list[str]:
    """The folders around the data have one value in all its rows, so they count only if named."""
    entries = (options.target or "", *options.features, *options.ignore, *options.categorical)
    named = [name for entry in entries for name in (entry, *entry.split(","))]
    around = takewhile(_key, reversed(root.absolute().parts))
    return [folder for folder in around if match_name(_key(folder), named)]


def _cells(folders: list[str], part: str) -> dict[str, str | None]:
    keys = [key for key in map(_key, folders) if key]
    if not keys:
        return {}
    import pyarrow
    from pyarrow import dataset

    if len(set(keys)) < len(keys):
        raise ValueError(f"Two folders above {part} name one column; rename one.")
    partitioning = dataset.HivePartitioning(pyarrow.schema((key, pyarrow.string()) for key in keys))
    try:
        found = dataset.get_partition_keys(partitioning.parse("/".join([*folders, ""])))
    except pyarrow.ArrowInvalid:
        raise ValueError(f"A folder above {part} is not named in UTF-8; rename it.") from None
    return {key: found[key] or None for key in keys}


def _typed(text: pl.Series) -> TypedColumn:
    """Over all the parts at once, so that each gets the same type."""
    are_numbers = text.cast(pl.Float64, strict=False).null_count() == text.null_count()
    return exact_numbers(text) if are_numbers else with_iso_dates(TypedColumn(text))


def folder_cells(data: str, parts: list[str], options: ReadOptions) -> dict[str, list[TypedColumn]]:
    """For each part, its columns of one cell."""
    root = root_of(data)
    around = _asked_for(root, options)
    rows = [_cells([*around, *Path(part).relative_to(root).parts[:-1]], part) for part in parts]
    found: dict[str, list[TypedColumn]] = {part: [] for part in parts}
    for key in dict.fromkeys(key for row in rows for key in row):
        column = _typed(pl.Series(key, [row.get(key) for row in rows], dtype=pl.String))
        for k, (part, row) in enumerate(zip(parts, rows)):
            if key in row:
                found[part].append(_taken(column, k, 1))
    return found


def _taken(column: TypedColumn, row: int, times: int) -> TypedColumn:
    spelled = None if column.spelled is None else column.spelled.new_from_index(row, times)
    return replace(column, values=column.values.new_from_index(row, times), spelled=spelled)


def with_folder_cells(sheet: Sheet, cells: list[TypedColumn]) -> Sheet:
    """A column that the part itself holds stays as it is."""
    lacking = [cell for cell in cells if cell.values.name not in sheet.frame.columns]
    if not lacking:
        return sheet
    more = Sheet.of((_taken(cell, 0, len(sheet)) for cell in lacking), Origin.TYPED_FILE)
    return replace(
        sheet,
        frame=sheet.frame.hstack(more.frame),
        spelled=sheet.spelled | more.spelled,
        unreadable=sheet.unreadable | more.unreadable,
        other_origins=dict.fromkeys(more.frame.columns, more.origin),
    )
