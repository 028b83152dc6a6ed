"""SPSS's .sav and .zsav. Values that the file declares missing are missing."""

import datetime
import re

from novikoff.reading.formats.counted_times import SECOND, Count
from novikoff.reading.formats.input_file import InputFile
from novikoff.reading.formats.labelled import read_with_readstat
from novikoff.reading.formats.options import ReadOptions
from novikoff.reading.formats.sheet import Sheet

MAGIC = rb"\$FL[23]@\(#\)"
_INSTANTS = r"([AEJS]?DATE|DATETIME|YMDHMS)[0-9.]*"


def _count_of(shown_as: str) -> Count | None:
    """Durations and times of day are stored as seconds already."""
    if re.fullmatch(_INSTANTS, shown_as):
        return Count(SECOND, datetime.datetime(1582, 10, 14))
    return None


def read(file: InputFile, options: ReadOptions) -> Sheet:
    return read_with_readstat("read_sav", _count_of, file, options)
