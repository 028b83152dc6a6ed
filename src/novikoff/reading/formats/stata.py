"""Stata's .dta, through pandas."""

import datetime
import io
import re
import struct
import warnings
from dataclasses import dataclass
from typing import Any

from novikoff.reading.formats.counted_times import DAY, MILLISECOND, Count
from novikoff.reading.formats.input_file import Damaged, InputFile, check_encoding
from novikoff.reading.formats.labelled import labelled_sheet
from novikoff.reading.formats.options import ReadOptions
from novikoff.reading.formats.sheet import Sheet

MAGIC = rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00"
_IN_UNICODE = rb"<stata_dta><header><release>(?!117)"  # since Stata 14
_EPOCH = datetime.datetime(1960, 1, 1)


def _count_of(shown_as: str) -> Count | None:
    """Years, halves, quarters, months and weeks stay as stored, and so does %tC with its leaps."""
    if re.match(r"%-?t?d", shown_as):
        return Count(DAY, _EPOCH)
    if clock := re.match(r"%-?tc(.*)", shown_as):
        shows_a_date = not clock[1] or re.search("[CYNDJcyndj]", clock[1])
        return Count(MILLISECOND, _EPOCH if shows_a_date else None)
    return None


@dataclass(frozen=True)
class _Contents:
    frame: Any
    value_labels: list[dict[float, str]]  # for each column
    formats: list[str]
    is_undecoded: bool  # whether pandas gave text as Latin-1, which is a character for each byte


def _contents(content: bytes, convert_dates: bool) -> _Contents:
    import pandas as pd

    reader = pd.read_stata(
        io.BytesIO(content), iterator=True, convert_categoricals=False, convert_dates=convert_dates
    )
    with reader, warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always", UnicodeWarning)
        frame, label_sets = reader.read(), reader.value_labels()
    # pandas has no public way to say which labels and which format a column has.
    set_names, formats = reader._lbllist, reader._fmtlist  # noqa: SLF001
    is_unicode = re.match(_IN_UNICODE, content) and not any(
        warning.category is UnicodeWarning for warning in warned
    )
    return _Contents(frame, [label_sets.get(key, {}) for key in set_names], formats, not is_unicode)


def _decoded(found: _Contents, encoding: str) -> _Contents:
    def decode(cell: Any) -> Any:
        return cell.encode("latin-1").decode(encoding) if isinstance(cell, str) else cell

    frame = found.frame.rename(columns=decode)
    for name in frame.select_dtypes(exclude=["number", "datetime"]):
        frame[name] = frame[name].map(decode)
    labels = [{code: decode(text) for code, text in own.items()} for own in found.value_labels]
    return _Contents(frame, labels, found.formats, is_undecoded=False)


def read(file: InputFile, options: ReadOptions) -> Sheet:
    content = file.content()
    try:
        found = _contents(content, convert_dates=options.rules.libraries_convert_times)
    except (ValueError, LookupError, OverflowError, StopIteration, struct.error) as error:
        raise Damaged(error) from None
    if found.is_undecoded and options.encoding and not options.rules.stata_ignores_encoding:
        check_encoding(options.encoding)
        try:
            found = _decoded(found, options.encoding)
        except UnicodeError:
            raise file.not_text(options.encoding) from None
    names = list(found.frame.columns)
    labels, formats = dict(zip(names, found.value_labels)), dict(zip(names, found.formats))
    return labelled_sheet(found.frame, labels, formats, _count_of, options)
