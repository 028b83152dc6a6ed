"""What Stata, SPSS and SAS share: value labels, counted times, and '' for missing text."""

import io
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import polars as pl

from novikoff.core.extras import require_extra
from novikoff.reading.formats import limits
from novikoff.reading.formats.counted_times import Count
from novikoff.reading.formats.frames import frame_sheet
from novikoff.reading.formats.input_file import Damaged, InputFile
from novikoff.reading.formats.options import ReadOptions
from novikoff.reading.formats.sheet import Origin, Sheet

CountOf = Callable[[str], Count | None]  # by a column's format; None leaves its numbers as they are


def _with_times(sheet: Sheet, formats: dict[str, str], count_of: CountOf) -> Sheet:
    columns = []
    for values in sheet.frame:
        count = count_of(formats.get(values.name) or "")
        if count is not None and values.dtype.is_numeric():
            columns.append(count.column(values))
    times = Sheet.of(columns, sheet.origin)
    unreadable = sheet.unreadable | times.unreadable
    return replace(sheet, frame=sheet.frame.with_columns(times.frame), unreadable=unreadable)


def labelled_sheet(
    frame: Any,
    value_labels: dict[str, dict[float, str]],
    formats: dict[str, str],
    count_of: CountOf,
    options: ReadOptions,
) -> Sheet:
    """From a pandas frame of the stored values. A labelled column keeps its codes."""
    sheet = frame_sheet(frame, Origin.TYPED_FILE)
    if not options.rules.libraries_convert_times:
        sheet = _with_times(sheet, formats, count_of)
    kinds = sheet.frame.schema
    labels = {name: found for name, found in value_labels.items() if found and name in kinds}
    labels = {name: found for name, found in labels.items() if kinds[name].is_numeric()}
    without_marks = [pl.col(pl.String).replace("", None)]
    for name, found in labels.items():
        marks = [code for code, label in found.items() if label in (options.na_values or ())]
        codes = pl.col(name).cast(pl.Float64)
        is_missing = codes.is_in([*map(float, marks), *options.numeric_markers])
        without_marks.append(pl.when(~is_missing).then(pl.col(name)))
    return replace(sheet, frame=sheet.frame.with_columns(without_marks), value_labels=labels)


def read_with_readstat(
    reader_name: str, count_of: CountOf, file: InputFile, options: ReadOptions
) -> Sheet:
    require_extra("formats", only="pyreadstat")
    import pyreadstat

    reader: Callable[..., Any] = getattr(pyreadstat, reader_name)
    content = file.content()
    try:
        declared = reader(io.BytesIO(content), metadataonly=True, encoding=options.encoding)[1]
        n_values = (declared.number_rows or 0) * declared.number_columns
        limits.check_unpacked(8 * n_values, file.size, file.title)
        frame, described = reader(
            io.BytesIO(content),
            encoding=options.encoding,
            disable_datetime_conversion=not options.rules.libraries_convert_times,
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, OverflowError) as error:
        raise Damaged(error) from None
    except UnicodeError:
        raise file.not_text(options.encoding) from None
    labels, formats = described.variable_value_labels, described.original_variable_types
    return labelled_sheet(frame, labels, formats, count_of, options)
