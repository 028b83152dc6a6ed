"""Stata's .dta, through pandas."""

import io
import struct
from typing import Any

from novikoff.formats.input_file import Damaged, InputFile
from novikoff.formats.labelled import labelled_sheet
from novikoff.formats.options import ReadOptions
from novikoff.formats.sheet import Sheet

MAGIC = rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00"


def _read_frame(content: bytes) -> tuple[Any, dict[str, dict[float, str]]]:
    import pandas as pd

    with pd.read_stata(io.BytesIO(content), iterator=True, convert_categoricals=False) as reader:
        frame, label_sets = reader.read(), reader.value_labels()
        # pandas has no public way to say which set of labels a column has.
        set_names = reader._lbllist  # noqa: SLF001
    return frame, {name: label_sets.get(key, {}) for name, key in zip(frame.columns, set_names)}


def read(file: InputFile, options: ReadOptions) -> Sheet:
    content = file.content()
    try:
        frame, value_labels = _read_frame(content)
    except (ValueError, LookupError, OverflowError, StopIteration, struct.error) as error:
        raise Damaged(error) from None
    return labelled_sheet(frame, value_labels, options)
