"""What the files of Stata, SPSS and SAS share: value labels, and '' for missing text."""

import io
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from novikoff._base.extras import require_extra
from novikoff.formats import limits
from novikoff.formats.frames import ordered_levels, pandas_columns
from novikoff.formats.input_file import Damaged, InputFile
from novikoff.formats.options import ReadOptions
from novikoff.formats.sheet import Origin, Sheet, TypedColumn


def _as_levels(name: str, column: Any, labels: dict[Any, str]) -> TypedColumn | None:
    """None unless every value has a label: one on 99 alone does not make ages into levels."""
    codes = sorted(column.dropna().unique())
    if not codes or not all(code in labels for code in codes):
        return None
    names = [labels[code] for code in codes]
    if len(set(names)) < len(names):
        names = [f"{labels[code]} ({code})" for code in codes]
    places = column.map({code: k for k, code in enumerate(codes)}).fillna(-1)
    return ordered_levels(name, places.to_numpy(np.int64), names)


def labelled_sheet(frame: Any, value_labels: dict[str, dict[Any, str]]) -> Sheet:
    """From a pandas frame of the stored values. Levels stand in the order of their codes."""
    columns: list[TypedColumn] = []
    for name in frame.columns:
        if levels := _as_levels(name, frame[name], value_labels.get(name, {})):
            columns.append(levels)
        else:
            columns += pandas_columns(name, frame[name])
    sheet = Sheet.of(columns, Origin.TYPED_FILE)
    return replace(sheet, frame=sheet.frame.with_columns(pl.col(pl.String).replace("", None)))


def read_with_readstat(reader_name: str, file: InputFile, options: ReadOptions) -> Sheet:
    require_extra("formats", only="pyreadstat")
    import pyreadstat

    reader: Callable[..., Any] = getattr(pyreadstat, reader_name)
    content = file.content()
    try:
        declared = reader(io.BytesIO(content), metadataonly=True, encoding=options.encoding)[1]
        n_values = (declared.number_rows or 0) * declared.number_columns
        limits.check_unpacked(8 * n_values, file.size, file.title)
        frame, described = reader(io.BytesIO(content), encoding=options.encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, OverflowError) as error:
        raise Damaged(error) from None
    except UnicodeError:
        raise file.not_text(options.encoding) from None
    return labelled_sheet(frame, described.variable_value_labels)
